package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

// No figure has an upper bound here, since that would depend on the machine.
func TestASmallBurstIsMeasuredFromOutside(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads /proc, which only Linux has")
	}
	const jobs = 3
	e := rigtest.New(t)
	b := &bench{options: options{profiles: t.TempDir()}, cluster: e.Cluster, progress: io.Discard}
	baseline, err := b.baseline(t.Context(), jobs)
	e.Must(err)
	c, err := b.burst(t.Context(), layout{webhook, 1, jobs})
	e.Must(err)

	if least := gitHubLatency + startDelay; baseline < least || c.lastStart < least {
		t.Errorf("the baseline took %s and the operator %s, but the fakes alone take %s", baseline, c.lastStart, least)
	}
	// A pod is created, given a Secret, ungated, marked and deleted.
	if c.writes < 5*jobs || c.github.Total < jobs || c.peak < 1 {
		t.Errorf("part of the cost was missed: %+v", c)
	}
	for _, kind := range []string{"cpu", "heap"} {
		profile, err := os.ReadFile(filepath.Join(b.profiles, "burst-1x3-webhook."+kind))
		if err != nil || !strings.HasPrefix(string(profile), "\x1f\x8b") {
			t.Errorf("the %s profile is no gzip file (error: %v)", kind, err)
		}
	}
}

func TestUsageIsReadPastAnOddProgramName(t *testing.T) {
	const stat = "7 (a b) c) S 1 7 7 0 -1 4194560 900 0 3 0 120 30 8 9 20 0 11 0 5\n"
	got, err := parseUsage(stat, "Name:\ta\nVmHWM:\t   4096 kB\nVmRSS:\t   3072 kB\nRssAnon:\t    512 kB\n")
	if want := (usage{cpu: 1500 * time.Millisecond, resident: 3, private: 0.5, peak: 4}); err != nil || got != want {
		t.Errorf("got %+v (error: %v), want %+v", got, err, want)
	}
	if _, err := parseUsage(stat, "Name:\ta\nState:\tZ (zombie)\n"); err == nil {
		t.Error("a dead process passed for one that needs no memory")
	}
}

func TestATargetIsComparedWithTheMedian(t *testing.T) {
	var figures table
	for _, sample := range []float64{9, 1, 2} {
		figures.add("pool", "odd", asRatio, 2, sample)
	}
	for _, sample := range []float64{3, 2} {
		figures.add("pool", "even", asRatio, 2, sample)
	}
	got := strings.Join(strings.Fields(figures.String()), " ")
	want := "median least–most runs target pool odd 2.00× 1.00–9.00 3 ≤ 2× even 2.50× 2.00–3.00 2 ≤ 2× MISSED"
	if got != want || figures.missed() != 1 {
		t.Errorf("%d missed in:\n%s\nwant 1 in:\n%s", figures.missed(), got, want)
	}
}
