package pool_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// beginBurst returns a pool with the one-job runner "a", and the eight creates that it has in flight.
func beginBurst(t *testing.T, size pool.Size) (*fixture, []runner.Action) {
	f := newPool(t, size)
	f.addRunner("a", jit)
	f.made(f.after(0), runner.Pending)
	f.made(f.after(0), runner.Pending)
	creates := f.after(0)
	if len(creates) != 8 {
		t.Fatalf("the third batch has %d actions, want 8", len(creates))
	}
	return f, creates
}

// finishJob has the runner "a" take a job and end after it.
func (f *fixture) finishJob() {
	f.setBusy("a", true)
	f.expect(0)
	delete(f.runners, "a")
	f.edit("a", func(p *runner.Pod) { p.Phase, p.RunningContainers = runner.Ended, "" })
}

func TestABusyLabelGivesWayToABurstButNotForLong(t *testing.T) {
	f, _ := beginBurst(t, pool.Size{Min: 50, Max: 50})
	f.runners["a"] = github.Runner{ID: 1, Online: true, Busy: true}
	f.expect(0)
	f.expect(3*time.Second, "mark a")
}

func TestABurstOutlastsItsLastStartByASecond(t *testing.T) {
	f, creates := beginBurst(t, pool.Size{Min: 15, Max: 50})
	f.runners["a"] = github.Runner{ID: 1, Online: true, Busy: true}
	f.expect(0)
	f.made(creates, runner.Pending)
	f.expect(900 * time.Millisecond)
	f.expect(100*time.Millisecond, "mark a")
}

func TestAnEndedPodGivesWayToABurstButNotForLong(t *testing.T) {
	f, _ := beginBurst(t, pool.Size{Min: 20, Max: 50})
	f.finishJob()
	f.expect(0)
	f.expect(3*time.Second, "delete a")
}

func TestAnEndedPodWhosePlaceIsNeededGoesAtOnceInABurst(t *testing.T) {
	f, _ := beginBurst(t, pool.Size{Min: 15, Max: 15})
	f.finishJob()
	f.expect(0, "delete a")
}
