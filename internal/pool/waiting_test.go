package pool_test

import (
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func (f *fixture) wantLimitToSay(text string) {
	f.t.Helper()
	if limits := f.plan.Summary.Limits; len(limits) == 0 || !strings.Contains(limits[0].Error(), text) {
		f.t.Errorf("the limits %v do not say %q", limits, text)
	}
}

func TestASlowStartIsExplainedByThePodsOwnClock(t *testing.T) {
	for age, want := range map[time.Duration]v1alpha1.Reason{5 * time.Second: "", 31 * time.Second: v1alpha1.ReasonStartDelayed} {
		f := newPool(t, pool.Size{Min: 1, Max: 1})
		f.addPod("a", jit, func(p *runner.Pod) {
			p.Phase, p.Scheduled, p.Status = runner.Pending, f.now.Add(-age), "the mount hangs"
		})
		f.expect(0)
		f.wantLimit(want)
		f.expect(30 * time.Second)
		f.wantLimitToSay("the mount hangs")
		f.wantFault("")
	}
}

func TestWaitingForRoomIsAFaultOnlyAfterMinutesWithNoRunner(t *testing.T) {
	quota := problem.New(v1alpha1.ReasonQuotaExceeded, "no quota")
	for working, want := range map[bool]v1alpha1.Reason{false: quota.Reason, true: ""} {
		f := newPool(t, pool.Size{Min: 2, Max: 2})
		if working {
			f.addRunner("a")
		}
		f.answer(f.after(0), runner.Result{Problem: quota})
		f.expect(0)
		f.wantLimit(quota.Reason)
		f.answer(f.after(4*time.Minute), runner.Result{Problem: quota})
		f.wantFault("")
		f.after(2 * time.Minute)
		f.wantFault(want)
	}
}

func TestJobsThatIdleRunnersDoNotGetAreNotBlamedOnMaxRunners(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a", jit)
	f.Settings.HasSource, f.Demand.Queued = true, 5
	f.expect(0)
	f.expect(61 * time.Second)
	f.wantLimit(v1alpha1.ReasonJobsNotTaken)
}

func TestAnIdleRunnerBesideAWaitingJobIsWatchedForItsStart(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a", jit)
	f.Settings.HasSource = true
	f.expect(0)
	f.expect(time.Minute)
	f.Demand.Queued = 1
	if f.expect(time.Second); f.plan.RequeueAt.Sub(f.now) > 5*time.Second {
		t.Errorf("the next list is %s away", f.plan.RequeueAt.Sub(f.now))
	}
}

func TestAPodThatOutlivesItsGracePeriodCountsAndNamesItsContainer(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addPod("a", jit, func(p *runner.Pod) { p.Phase, p.Deadline, p.RunningContainers = runner.Ended, f.now, `"proxy"` })
	f.answer(f.expect(0, "deregister a"), removed)
	f.expect(time.Hour)
	f.wantLimitToSay(`"proxy"`)
}

func TestFailedStartsDoNotSlowALaterBurst(t *testing.T) {
	f := afterExit(t, false, 1, "")
	f.answer(f.expect(0, "deregister a"), removed)
	f.Settings.Size = pool.Size{Max: 12}
	f.deletePod("a")
	delete(f.runners, "a")
	f.expect(0)
	f.Settings.HasSource, f.Demand.Queued = true, 12
	f.made(f.expect(2*time.Minute, "create", "create"), runner.Pending)
	f.expect(0, "create", "create", "create", "create")
}

func TestAQueuePoolThatCannotStartRunnersGivesWayAndThenTriesAgain(t *testing.T) {
	f := newPool(t, pool.Size{Max: 5})
	f.Settings.HasSource, f.Settings.SharesJobs, f.Demand.Queued = true, true, 1
	wantCapacity := func(after time.Duration, want int) {
		t.Helper()
		if f.answer(f.after(after), runner.Result{Problem: failure}); f.plan.Capacity != want {
			t.Errorf("the capacity is %d, want %d", f.plan.Capacity, want)
		}
	}
	wantCapacity(0, 5)
	wantCapacity(time.Second, 5)
	wantCapacity(time.Minute, 0)
	f.Demand.Queued = 0
	wantCapacity(time.Minute, 0)
	wantCapacity(3*time.Minute, 5)
}

func TestAPoolWithoutItsSessionNeitherAddsNorRemovesRunners(t *testing.T) {
	for _, size := range []pool.Size{{Min: 3, Max: 3}, {Max: 3}} {
		f := newPool(t, size)
		f.addRunner("a", jit)
		f.Settings.HasSource, f.Demand.Standby = true, true
		f.expect(0)
		f.expect(time.Hour)
	}
}

func TestEachRunnerSaysWhatItWaitsFor(t *testing.T) {
	f := withSurplus(t)
	f.Explain, f.Settings.ScaleDownDelay = true, time.Minute
	f.setBusy("b", true)
	f.expect(0)
	idle, busy := f.plan.Runners[0], f.plan.Runners[1]
	if !strings.Contains(idle.WaitsFor, "scaleDownDelay") || !idle.Until.Equal(f.now.Add(time.Minute)) {
		t.Errorf("the surplus runner waits for %q until %s", idle.WaitsFor, idle.Until)
	}
	if busy.WaitsFor != "its job to end" {
		t.Errorf("the busy runner waits for %q", busy.WaitsFor)
	}
}

func TestFailingStartsStayShownWhileTheNextExitIsLookedInto(t *testing.T) {
	f := newPool(t, pool.Size{Max: 3})
	f.Settings.HasSource, f.Demand.Queued = true, 1
	f.addPod("a", jit)
	f.after(0)
	f.edit("a", func(p *runner.Pod) {
		p.Phase, p.ExitCode, p.Problem = runner.Ended, 1, problem.New(v1alpha1.ReasonStartsFailing, "exit 1")
	})
	f.after(time.Second)
	f.wantFault(v1alpha1.ReasonStartsFailing)

	f.addPod("b", jit)
	f.after(0)
	f.edit("b", func(p *runner.Pod) { p.Phase, p.ExitCode = runner.Ended, 1 })
	f.after(0)
	f.wantFault(v1alpha1.ReasonStartsFailing)
}

func TestARepairedPoolGivesItsNextPodTheUsualTimeToStart(t *testing.T) {
	for _, reason := range []v1alpha1.Reason{
		v1alpha1.ReasonConfigMissing, v1alpha1.ReasonImagePullFailed, v1alpha1.ReasonQuotaExceeded, v1alpha1.ReasonUnschedulable,
	} {
		t.Run(string(reason), func(t *testing.T) {
			n := onNodes(t, pool.Size{Max: 3})
			n.firstChoice, n.Demand.Queued = plenty, 2
			n.run(time.Minute)
			causesOfYielding[reason](n)
			n.Demand.Queued = 1
			n.run(2 * time.Minute)

			n.firstChoice, n.quota, n.broken, n.Frozen, n.startTime, n.Epoch = plenty, plenty, nil, nil, time.Hour, "repaired"
			n.within(time.Minute, "a pod gets a node", func() bool {
				return n.count(func(p runner.Pod) bool { return p.Phase == runner.Pending && !p.Scheduled.IsZero() }) > 0
			})
			n.run(25 * time.Second)
			n.wantLimit("")
			n.run(6 * time.Second)
			n.wantLimit(v1alpha1.ReasonStartDelayed)
		})
	}
}
