package pool_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestTheQuoteOfAFailedStartChangesOnlyOnceItRepeats(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addPod("a")
	for i, start := range []struct {
		code          int
		output, shown string
	}{
		{1, "try x1", "try x1"}, {1, "try k7", "try x1"}, {1, "no route", "try x1"}, {1, "no route", "no route"},
		{2, "no disk", "no disk"},
	} {
		f.edit("a", func(p *runner.Pod) {
			p.Phase, p.Restarts, p.ExitCode, p.Output = runner.Restarting, i, start.code, start.output
		})
		f.now = f.now.Add(time.Millisecond)
		faults := pool.Decide(f.state.Observe(f.Observed, f.now), f.now).Summary.Faults
		if !slices.ContainsFunc(faults, func(p *problem.Problem) bool {
			return p.Reason == v1alpha1.ReasonStartsFailing && p.Quote == start.shown
		}) {
			t.Fatalf("after %q the faults are %s, want the quote %q", start.output, fmt.Sprint(faults), start.shown)
		}
	}
}
