package main

import (
	"context"
	"fmt"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	shortJob = 2 * time.Second
	// The target for short jobs is stated for ten runs: their median, and the slowest.
	shortJobRuns          = 10
	shortJobMedian        = 1.4
	shortJobSlowestTarget = 1.8
)

// shortJobBursts lets the first jobs end while the last runners start, so that the clean-up competes with the starts.
func (b *bench) shortJobBursts(ctx context.Context) error {
	ephemeralKinds, slowest := []kind{scaleSet, webhook}, map[kind]float64{}
	for range b.runs {
		baseline, err := b.baseline(ctx, burstSize)
		if err != nil {
			return err
		}
		b.figures.add("baseline", "last runner online", inSeconds, noTarget, baseline.Seconds())
		for _, k := range ephemeralKinds {
			c, err := b.measureJobs(ctx, "short jobs", layout{k, 1, burstSize}, (*trial).serveShortJobs)
			if err != nil {
				return err
			}
			ratio := c.lastStart.Seconds() / baseline.Seconds()
			slowest[k] = max(slowest[k], ratio)
			b.figures.add(k.name, "last start", inSeconds, noTarget, c.lastStart.Seconds())
			b.figures.add(k.name, "last start, to the baseline", asRatio, shortJobMedian, ratio)
			b.figures.add(k.name, "Kubernetes writes per job", asRate, maxWritesPerJob, c.perJob(c.writes))
			b.figures.add(k.name, "operator CPU", inSeconds, noTarget, c.cpu.Seconds())
		}
	}
	for _, k := range ephemeralKinds {
		b.figures.add(k.name, "slowest run, to the baseline", asRatio, shortJobSlowestTarget, slowest[k])
	}
	return nil
}

// serveShortJobs is the workload whose jobs end by themselves.
func (t *trial) serveShortJobs(ctx context.Context, perPool int) (lastStart time.Duration, err error) {
	began, jobs := time.Now(), perPool*len(t.pools)
	for _, pool := range t.pools {
		t.GitHub.QueueJobs(perPool, fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{pool}, Duration: shortJob})
	}
	err = t.WaitFor(ctx, fmt.Sprintf("%d jobs to end", jobs), func() (bool, error) { return t.GitHub.JobCounts().Succeeded >= jobs, nil })
	if err != nil {
		return 0, err
	}
	return t.lastStartSince(began), t.waitUntilEmpty(ctx)
}
