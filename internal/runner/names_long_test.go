package runner_test

import (
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestTheContainerHooksCutNothingOffAName(t *testing.T) {
	for length := 1; length <= 63; length++ {
		if name := runner.NewNames(strings.Repeat("x", length), "uid").New(); len(name) > 54 {
			t.Errorf("%q has %d characters", name, len(name))
		}
	}
}

func TestALongNamedPoolOwnsTheRunnersThatAnEarlierReleaseNamed(t *testing.T) {
	short := runner.NewNames("ci", "uid").New()
	for length := 1; length <= 63; length++ {
		pool := strings.Repeat("x", length)
		earlier := pool[:min(length, 47)] + strings.TrimPrefix(short, "ci")
		ours := runner.NewNames(pool, "uid")
		if !ours.Owns(earlier) || ours.Owns(earlier+"-workflow") || runner.NewNames(pool, "another").Owns(earlier) {
			t.Errorf("%q is claimed by the wrong pool", earlier)
		}
	}
}
