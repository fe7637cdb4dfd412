package pool_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestSuspendTakesIdleRunnersAndWaitsForBusyOnesWithoutEnd(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 5})
	f.addRunner("a", jit)
	f.addRunner("b", jit)
	f.setBusy("a", true)
	f.Settings.Suspend = true
	f.expect(0, "deregister b")
	f.expect(24 * time.Hour)
}

func TestADeletedPoolWaitsForAJobUntilDrainTimeout(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a", jit)
	f.setBusy("a", true)
	f.DeletedAt = f.now
	f.expect(59 * time.Minute)
	f.answer(f.expect(time.Minute, "deregister a"), refused)
	f.expect(0, "delete a")
	if !f.plan.Summary.DrainTimedOut {
		t.Error("the pool does not say that drainTimeout ran out")
	}
}

func TestADeletedPoolWithNoCredentialsAndNoPodsGoesWithAWarning(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.DeletedAt, f.Connected = f.now, false
	f.expect(0)
	if !f.plan.Release || !f.plan.Abandoned {
		t.Errorf("the plan is %+v", f.plan)
	}
}

func TestAnOperatorThatComesBackLateStillCleansUp(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.DeletedAt = f.now.Add(-48 * time.Hour)
	orphan := names.New()
	f.runners[orphan] = github.Runner{ID: 1}
	if f.expect(0, "confirm "+orphan); f.plan.Release {
		t.Error("the pool was released with its runner still registered")
	}
}

func TestASuspendedPoolDoesNotWaitForABusyRunnerThatFellSilent(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a", jit)
	f.setBusy("a", true)
	f.Settings.Suspend = true
	f.expect(0)
	delete(f.runners, "a")
	f.expect(f.Settings.StartTimeout, "deregister a")
}

var revoked = problem.New(v1alpha1.ReasonCredentialsRejected, "the token is revoked")

// deletedMidJob returns a deleted pool whose one runner has a job and a grace period of five seconds.
func deletedMidJob(t *testing.T) *fixture {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a", jit, func(p *runner.Pod) { p.Grace = 5 * time.Second })
	f.setBusy("a", true)
	f.expect(0)
	f.DeletedAt = f.now
	return f
}

func TestOneDenialDeletesNoPod(t *testing.T) {
	f := deletedMidJob(t)
	f.Listing.Problem = revoked
	f.expect(0)
	f.expect(5 * time.Second)
	f.Listing.Problem = nil
	f.expect(time.Minute)
}

func TestAJobHasAllOfDrainTimeoutWhenTheTokenIsRevoked(t *testing.T) {
	f := deletedMidJob(t)
	f.Listing.Problem = revoked
	f.expect(0)
	if ends := f.expect(time.Minute, "delete a")[0].Grace + time.Minute; ends < f.Settings.DrainTimeout {
		t.Errorf("the job is killed %s after the pool's deletion", ends)
	}
}

func TestListsThatHideARunnerWhileItsPodLingersDoNotReleaseThePool(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	name := names.New()
	f.addPod(name, func(p *runner.Pod) {
		p.Phase, p.RunningContainers, p.Deadline = runner.Ended, "", f.now.Add(10*time.Second)
	})
	f.DeletedAt = f.now
	for range 9 {
		f.answer(f.after(time.Second), notFound)
	}
	// The pod's node has died, so it is still there at its deadline.
	for range 2 {
		if f.after(time.Second); f.plan.Release {
			t.Fatal("the pool was released on lists from the time of its pod")
		}
	}
	if f.after(time.Second); !f.plan.Release || f.plan.Abandoned {
		t.Errorf("after three lists, the plan is %+v", f.plan)
	}
}
