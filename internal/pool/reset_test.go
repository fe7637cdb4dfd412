package pool_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestARunnerThatWentWithItsScaleSetIsNotTakenToHaveRunAWaitingJob(t *testing.T) {
	for name, setReplaced := range map[string]bool{"the same set": false, "a new set": true} {
		t.Run(name, func(t *testing.T) {
			f := newPool(t, pool.Size{Max: 2})
			f.Settings.HasSource, f.Demand.Queued = true, 1
			f.addRunner("a", jit)
			f.expect(0)
			want := []string{"delete a"}
			if setReplaced {
				f.Demand.ResetAt, want = f.now.Add(time.Millisecond), []string{"create", "delete a"}
			}
			delete(f.runners, "a")
			f.edit("a", func(p *runner.Pod) { p.Phase = runner.Ended })
			f.expect(time.Second, want...)
		})
	}
}
