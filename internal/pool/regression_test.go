package pool_test

// Each test here holds a fault that the simulation or the chaos run has found.

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestATokenPodOnADeadNodeIsNotDeregisteredForEver(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.Deadline, p.NodeSilent = f.now.Add(time.Second), true })
	f.answer(f.expect(0, "deregister a"), notFound)
	f.expect(time.Minute)
}

func TestAPodThatWasDeletedDuringItsDeletionIsNotReadAgain(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.OneJob = true })
	f.answer(f.expect(0, "deregister a"), notFound)
	deleting := f.expect(0, "delete a")
	f.deletePod("a")
	f.expect(0)
	f.answer(deleting, runner.Result{})
	f.expect(time.Minute, "deregister a")
}

func TestAStepThatIsNoLongerTriedIsNoFault(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a")
	f.runners["a"] = github.Runner{ID: 1, Online: true, Busy: true}
	f.answer(f.expect(0, "mark a"), runner.Result{Problem: failure})
	f.answer(f.expect(time.Second, "mark a"), runner.Result{Problem: failure})
	f.expect(0)
	f.wantFault(failure.Reason)

	f.setBusy("a", false)
	f.expect(time.Minute)
	f.wantFault("")
}

func TestADeletedPoolOutlastsTwoListsThatSkipItsRunner(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.DeletedAt = f.now
	for range 2 {
		if f.expect(time.Second); f.plan.Release {
			t.Fatal("the pool was released")
		}
	}
	orphan := names.New()
	f.runners[orphan] = github.Runner{ID: 1}
	f.expect(time.Second, "confirm "+orphan)
}

func TestAPodThatWasDeletedBehindItsGateIsNotRegistered(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	created := f.expect(0, "create")
	name := created[0].Runner
	f.addPod(name, jit, func(p *runner.Pod) { p.Phase, p.RunnerID = runner.Gated, 0 })
	f.answer(created, runner.Result{Pod: &f.Pods[0]})
	registering := f.expect(0, "register "+name)
	f.deletePod(name)
	f.answer(registering, runner.Result{Gone: true, RunnerID: 7})
	f.expect(0, "create", "deregister "+name)
}

func TestScaleDownSparesTheRunnerThatProvesANewSpec(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 3})
	f.addRunner("a", outdated)
	f.addRunner("b", outdated)
	f.addPod("trial", jit, func(p *runner.Pod) { p.Phase = runner.Pending })
	f.expect(0, "deregister a")
}

func TestARunnerThatALookupMissedIsRemovedThoughItsPodNeverGoes(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.Phase, p.Deadline, p.NodeSilent = runner.Restarting, f.now, true })
	f.answer(f.expect(0, "deregister a"), notFound)
	f.runners["a"] = github.Runner{ID: 7}
	if id := f.expect(time.Minute, "deregister a")[0].RunnerID; id != 7 {
		t.Errorf("runner %d is removed, want 7", id)
	}
}

func TestAPoolThatTerminatingPodsFillSaysSo(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.Deadline = f.now.Add(time.Hour) })
	f.answer(f.expect(0, "deregister a"), notFound)
	if f.expect(0); len(f.plan.Summary.Limits) == 0 {
		t.Error("the pool gives no reason")
	}
}

func TestAJobWhoseRunnerAnUnseenJobTookGetsAnother(t *testing.T) {
	f := newPool(t, pool.Size{Max: 5})
	f.Settings.HasSource, f.Demand.Queued = true, 1
	f.addRunner("a", jit)
	f.expect(0)
	f.setBusy("a", true)
	f.expect(time.Second)
	f.expect(10*time.Second, "create")
}

func TestAPodThatRegistersByItselfIsDeletedOnlyAsItWasSeen(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a")
	f.answer(f.expect(0, "deregister a"), removed)
	deleting := f.expect(0, "delete a")
	if !deleting[0].IfUnchanged {
		t.Fatal("the pod would be deleted even if it had restarted and registered again")
	}
	restarted := f.Pods[0]
	restarted.Revision, restarted.Restarts = 9, 1
	f.answer(deleting, runner.Result{Pod: &restarted, Changed: true})
	f.expect(0, "deregister a")
}

func TestOneLookupThatMissesCostsNoPodThatLacksOurHook(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a", func(p *runner.Pod) { p.Hook = runner.NoHook })
	f.answer(f.expect(0, "deregister a"), notFound)
	delete(f.runners, "a")
	f.expect(0)
	f.answer(f.expect(f.Settings.StartTimeout, "deregister a"), notFound)
	f.expect(0, "delete a")
}

func TestABusyFlagDoesNotOutliveItsRegistration(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a")
	f.setBusy("a", true)
	f.expect(0)
	delete(f.runners, "a")
	f.answer(f.expect(f.Settings.StartTimeout, "deregister a"), notFound)
	f.expect(0, "delete a")
}

func TestRemovingTheRegistrationOfAnEarlierRunProvesNothing(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a", func(p *runner.Pod) { p.Restarts = 1 })
	f.answer(f.expect(0, "deregister a"), removed)
	delete(f.runners, "a")
	f.expect(0)
	f.answer(f.expect(10*time.Second, "deregister a"), notFound)
	if f.expect(0, "delete a")[0].Grace == runner.ShortGrace {
		t.Error("the container may be about to register, yet its preStop hook would be cut short")
	}
}

func TestAPodThatIsGoneDoesNotComeBackFromAStaleCache(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a", jit, func(p *runner.Pod) { p.Phase, p.RunnerID = runner.Gated, 0 })
	f.answer(f.expect(0, "confirm a"), runner.Result{Gone: true})
	f.answer(f.expect(0, "deregister a"), notFound)
	f.expect(0)
	f.expect(0)
}

func TestACacheThatStaysBehindIsBypassedEverMoreRarely(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.made(f.expect(0, "create"), runner.Pending)
	reads := 0
	for range 120 {
		confirms := f.after(time.Second)
		f.made(confirms, runner.Pending)
		reads += len(confirms)
	}
	if reads == 0 || reads > 6 {
		t.Errorf("the pod was read %d times in two minutes", reads)
	}
}

func TestAPodThatOnlyAJobHasNamedIsReplacedWhenItFallsSilent(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.Hook = runner.TemplateHook })
	f.Settings.HasSource, f.Demand.Jobs = true, map[string]demand.Job{"a": {ID: "1", FinishedAt: f.now}}
	f.expect(0)
	f.expect(f.Settings.StartTimeout, "deregister a")
}

func TestAnEndedPodOnADeadNodeDoesNotKeepItsRegistration(t *testing.T) {
	f := afterExit(t, true, 0, "")
	f.Settings.Size.Min = 0
	f.answer(f.expect(0, "delete a"), runner.Result{})
	f.edit("a", func(p *runner.Pod) { p.Deadline = f.now.Add(runner.ShortGrace) })
	f.expect(time.Minute, "deregister a")
}

func TestADeregisteredPodIsDeletedBeforeMoreAreDeregistered(t *testing.T) {
	f := newPool(t, pool.Size{Max: 100})
	for range 100 {
		f.addRunner(names.New())
	}
	f.answer(f.after(0), removed)
	if first := f.after(0)[0]; first.Type != runner.Delete {
		t.Errorf("the pool goes on with %s", first.Type)
	}
}

func TestARunnerThatALookupMissedIsRemovedThoughItsDeadJobStillRuns(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.MarkedBusy = true })
	f.Settings.HasSource, f.Demand.Jobs = true, map[string]demand.Job{"a": {ID: "1"}}
	f.answer(f.expect(0, "mark a"), runner.Result{Pod: &f.Pods[0]})
	f.deletePod("a")
	f.answer(f.expect(0, "deregister a"), notFound)
	f.runners["a"] = github.Runner{ID: 7, Busy: true}
	f.expect(time.Second, "deregister a")
}

func TestAPodThatAlwaysRestartsKeepsTheGracePeriodThatItsHookNeeds(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a", func(p *runner.Pod) { p.Kind = runner.TokenAlways })
	f.answer(f.expect(0, "deregister a"), removed)
	deleting := f.expect(0, "delete a")
	if deleting[0].Grace == runner.ShortGrace {
		t.Error("a job that the restarted runner takes would be killed")
	}
	f.answer(deleting, runner.Result{})
	f.edit("a", func(p *runner.Pod) { p.Deadline = f.now.Add(time.Hour) })
	f.expect(time.Second)
}

func TestASurplusRunnerThatIsAboutToRegisterGoesOnlyOnceItHas(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 2})
	f.addRunner("a")
	f.addPod("b", func(p *runner.Pod) { p.Phase = runner.Pending })
	f.expect(0)
	f.edit("b", func(p *runner.Pod) { p.Phase = runner.Running })
	f.runners["b"] = github.Runner{ID: 2, Online: true}
	f.expect(time.Second, "deregister a")
}

func TestASurplusPodThatGetsANodeAsItIsRemovedIsAwaitedToo(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.Phase, p.Scheduled = runner.Pending, time.Time{} })
	f.answer(f.expect(0, "deregister a"), notFound)
	f.edit("a", func(p *runner.Pod) { p.Scheduled = f.now })
	f.expect(0)
}

func TestARunnerThatRegisteredAgainAsItEndedIsRemovedAgain(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a")
	f.answer(f.expect(0, "deregister a"), removed)
	f.answer(f.expect(0, "delete a"), runner.Result{})
	f.edit("a", func(p *runner.Pod) { p.Phase, p.Deadline = runner.Ended, f.now.Add(runner.ShortGrace) })
	f.runners["a"] = github.Runner{ID: 2}
	f.expect(time.Second, "deregister a")
}

func TestAPodThatAlwaysRestartsIsDeletedAtOnceOrNotYet(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a", func(p *runner.Pod) { p.Kind = runner.TokenAlways })
	f.Settings.Size.Min = 1
	f.expect(0)
	f.Settings.Size.Min = 0
	f.answer(f.expect(time.Hour, "deregister a"), removed)
	f.answer(f.expect(2*time.Second, "deregister a"), notFound)
	f.expect(0)
}

func TestADeletedPoolStaysWhileAListNamesARunnerThatSeemedUsedUp(t *testing.T) {
	f := afterExit(t, true, 0, "")
	f.DeletedAt = f.now
	f.answer(f.expect(0, "delete a"), runner.Result{Gone: true})
	for range 5 {
		if f.after(time.Second); f.plan.Release {
			t.Fatal("the pool was released")
		}
	}
}

func TestADeletionThatWasCutOffHalfWayIsFinishedOnce(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a", jit, func(p *runner.Pod) { p.Phase, p.Scheduled, p.Deadline = runner.Gated, time.Time{}, f.now })
	f.answer(f.expect(0, "deregister a"), removed)
	f.answer(f.expect(time.Minute, "delete a"), runner.Result{})
	f.expect(time.Minute)
}

func TestAnActionThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	detached := newPool(t, pool.Size{Max: 1})
	detached.addRunner("a", jit, func(p *runner.Pod) { p.Detached = true })
	detached.answer(detached.expect(0, "adopt a"), runner.Result{Problem: failure})
	detached.answer(detached.expect(0, "deregister a"), removed)
	detached.expect(0, "delete a")

	busy := withBacklog(t)
	busy.Settings.Suspend = true
	busy.answer(busy.expect(0, "cordon a", "cordon b"), runner.Result{Problem: outage})
	busy.expect(0, "deregister a", "deregister b")
}

func TestADeadJobDoesNotMakeTheNextRunBusy(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a")
	f.setBusy("a", true)
	f.expect(0)
	f.runners["a"] = github.Runner{ID: 1, Busy: true}
	for restarts := 1; restarts <= 3; restarts++ {
		f.edit("a", func(p *runner.Pod) {
			p.Restarts, p.ExitCode, p.Cause, p.MarkedBusy = restarts, 70, runner.Crashed, false
		})
		f.after(time.Second)
		f.after(time.Second)
	}
	f.wantLost(runner.Crashed)
	f.wantFault(v1alpha1.ReasonStartsFailing)
}

func TestAJobThatTheTemplatesHookDidNotWaitForIsLost(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a", func(p *runner.Pod) { p.Hook, p.Deadline = runner.TemplateHook, f.now.Add(time.Minute) })
	f.Settings.HasSource, f.Demand.Jobs = true, map[string]demand.Job{"a": {ID: "1", FinishedAt: f.now}}
	f.after(0)
	f.edit("a", func(p *runner.Pod) { p.Phase, p.ExitCode = runner.Ended, 143 })
	f.after(time.Second)
	f.wantLost(runner.Deleted)
}

func TestAnEarlierRunsExitIsNotTheCauseOfALostJob(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a", func(p *runner.Pod) { p.Restarts, p.Cause = 1, runner.OOMKilled })
	f.setBusy("a", true)
	f.expect(0)
	f.deletePod("a")
	f.answer(f.expect(0, "deregister a"), refused)
	f.wantLost(runner.Deleted)
}

func TestAJITRunnerThatIsListedUnderAnotherIDIsLookedUpByName(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a", jit)
	f.runners["a"] = github.Runner{ID: 99, Online: true}
	if action := f.expect(0, "deregister a")[0]; action.HasFixedID() {
		t.Errorf("a DELETE of runner %d would pass for GitHub's agreement", action.RunnerID)
	}
}

func TestACreateWithNoAnswerHoldsItsPlaceThoughASecondTryHasComeAndGone(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	first := f.expect(0, "create")
	name := first[0].Runner
	f.answer(first, runner.Result{Problem: failure, Ambiguous: true})
	second := f.expect(time.Second, "create "+name)
	f.addPod(name)
	f.answer(second, runner.Result{Pod: &f.Pods[0]})
	f.deletePod(name)
	f.answer(f.expect(time.Second, "deregister "+name), notFound)
	f.expect(45 * time.Second)
	f.answer(f.expect(5*time.Second, "confirm "+name), runner.Result{Gone: true})
	f.expect(0, "create")
}

func TestACreateWithNoAnswerHoldsNoPlaceOnceItsOwnPodHasComeAndGone(t *testing.T) {
	for _, failsFirst := range []bool{true, false} {
		f := newPool(t, pool.Size{Min: 1, Max: 1})
		create := f.expect(0, "create")
		name, unanswered := create[0].Runner, runner.Result{Problem: failure, Ambiguous: true}
		if failsFirst {
			f.answer(create, unanswered)
		}
		f.addPod(name)
		f.expect(0)
		if !failsFirst {
			f.answer(create, unanswered)
		}
		f.deletePod(name)
		f.expect(2*time.Second, "create", "deregister "+name)
	}
}

func TestAPodThatHasJustGotANodeIsGivenTimeToRegister(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.Settings.Suspend = true
	f.addPod("a", func(p *runner.Pod) { p.Phase, p.Scheduled = runner.Pending, f.now })
	f.answer(f.expect(0, "deregister a"), notFound)
	f.expect(0)
	f.answer(f.expect(10*time.Second, "deregister a"), notFound)
	f.expect(0, "delete a")
}
