package pool_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// afterExit returns a pool of one JIT runner, whose container has just ended.
func afterExit(t *testing.T, hadJob bool, code int, cause runner.Cause) *fixture {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a", jit)
	f.setBusy("a", hadJob)
	f.expect(0)
	f.edit("a", func(p *runner.Pod) { p.Phase, p.ExitCode, p.Cause = runner.Ended, code, cause })
	return f
}

func TestAFinishedJobCostsNoCallToGitHub(t *testing.T) {
	afterExit(t, true, 0, "").expect(0, "delete a")
}

func TestExitZeroThatLeavesItsRegistrationIsAFailedStart(t *testing.T) {
	f := afterExit(t, false, 0, "")
	f.expect(0)
	f.answer(f.expect(10*time.Second, "deregister a"), removed)
	delete(f.runners, "a")
	f.expect(0)
	f.wantFault(v1alpha1.ReasonStartsFailing)
	f.expect(time.Second, "delete a")
}

func TestExitZeroWhoseRegistrationIsUsedUpIsAJobThatWeMissed(t *testing.T) {
	f := afterExit(t, false, 0, "")
	f.expect(0)
	f.expect(5 * time.Second)
	delete(f.runners, "a")
	f.expect(time.Second, "delete a")
	f.wantFault("")
}

func TestExitSevenNamesTheRunnersVersion(t *testing.T) {
	f := afterExit(t, false, 7, "")
	f.answer(f.expect(0, "deregister a"), removed)
	f.expect(0)
	f.wantFault(v1alpha1.ReasonRunnerVersionRefused)
}

func TestALostJobIsToldOnceAndIsNoFailedStart(t *testing.T) {
	f := afterExit(t, true, 137, runner.OOMKilled)
	f.expect(0, "delete a")
	f.expect(time.Second)
	if lost := f.events(pool.JobLost); len(lost) != 1 || lost[0].Cause != runner.OOMKilled {
		t.Errorf("the events are %+v, want one job lost to OOMKilled", lost)
	}
	f.wantFault("")
}

func TestAnIdleEvictionIsNoFailedStart(t *testing.T) {
	f := afterExit(t, false, 137, runner.Evicted)
	f.expect(0, "delete a")
	f.wantFault("")
}

func TestASleepingPoolRemembersItsRunnersVersion(t *testing.T) {
	f := newPool(t, pool.Size{Idle: 1, Max: 1})
	f.addRunner("a", jit)
	f.runners["a"] = github.Runner{ID: 1, Online: true, Version: "2.300.0"}
	f.after(0)
	f.deletePod("a")
	if f.after(time.Hour); f.plan.Summary.Version != "2.300.0" {
		t.Errorf("the version is %q", f.plan.Summary.Version)
	}
	f.Hash = "newer"
	if f.after(0); f.plan.Summary.Version != "" {
		t.Errorf("a new spec has the version %q", f.plan.Summary.Version)
	}
}

func TestAHintedVersionLastsUntilARunnerShowsAnotherOrADayHasPassed(t *testing.T) {
	restarted := func() *fixture {
		f := newPool(t, pool.Size{Max: 1})
		f.HintedVersion = "2.300.0"
		if f.after(23 * time.Hour); f.plan.Summary.Version != "2.300.0" {
			t.Errorf("after a restart the version is %q", f.plan.Summary.Version)
		}
		return f
	}
	f := restarted()
	if f.after(time.Hour); f.plan.Summary.Version != "" {
		t.Errorf("a day after the restart the version is %q", f.plan.Summary.Version)
	}
	f = restarted()
	f.addRunner("a", jit)
	f.runners["a"] = github.Runner{ID: 1, Online: true, Version: "2.301.0"}
	if f.after(0); f.plan.Summary.Version != "2.301.0" {
		t.Errorf("with a newer runner the version is %q", f.plan.Summary.Version)
	}
}

func (f *fixture) wantLost(want ...runner.Cause) {
	f.t.Helper()
	var got []runner.Cause
	for _, event := range f.events(pool.JobLost) {
		got = append(got, event.Cause)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("jobs were lost to %q, want %q", got, want)
	}
}

func TestACrashThatExitsZeroIsFoundByTheJobThatItLeaves(t *testing.T) {
	f := afterExit(t, true, 0, "")
	f.Settings.Size.Min = 0
	f.answer(f.expect(0, "delete a"), runner.Result{})
	f.deletePod("a")
	f.expect(time.Second)
	f.answer(f.expect(20*time.Second, "deregister a"), refused)
	f.wantLost(runner.Crashed)
}

func TestAJobThatIsReportedFailedJustBeforeItsEvictionIsLost(t *testing.T) {
	for succeeded, want := range map[bool][]runner.Cause{false: {runner.Evicted}, true: nil} {
		f := newPool(t, pool.Size{Min: 1, Max: 1})
		f.addRunner("a", jit)
		f.Settings.HasSource, f.Demand.Jobs = true, map[string]demand.Job{"a": {ID: "1", FinishedAt: f.now, Succeeded: succeeded}}
		f.expect(0)
		f.edit("a", func(p *runner.Pod) { p.Phase, p.ExitCode = runner.Ended, 143 })
		f.expect(time.Second)
		f.edit("a", func(p *runner.Pod) { p.Cause = runner.Evicted })
		f.after(time.Second)
		f.wantLost(want...)
	}
}

func TestAJobThatOutlastsItsPodsGracePeriodIsLost(t *testing.T) {
	for exitAfter, want := range map[time.Duration][]runner.Cause{time.Second: nil, 5 * time.Second: {runner.Deleted}} {
		f := newPool(t, pool.Size{Max: 1})
		f.addRunner("a", jit, func(p *runner.Pod) { p.Deadline = f.now.Add(5 * time.Second) })
		f.setBusy("a", true)
		f.after(0)
		f.edit("a", func(p *runner.Pod) { p.Phase = runner.Ended })
		f.after(exitAfter)
		f.wantLost(want...)
	}
}

func TestAJobStartIsReportedWhetherOrNotItsWaitIsKnown(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a", jit)
	f.Settings.HasSource, f.Demand.Jobs = true, map[string]demand.Job{"a": {ID: "1", StartedAt: f.now}}
	f.after(0)
	f.after(time.Second)
	if started := f.events(pool.JobStarted); len(started) != 1 || started[0].Timed {
		t.Errorf("the events are %+v, want one with no wait", started)
	}
}

func TestAKilledRunnerThatWouldRestartLosesItsJobToWhatComesNext(t *testing.T) {
	for want, next := range map[runner.Cause]func(*runner.Pod){
		runner.Evicted: func(p *runner.Pod) { p.Phase, p.Cause = runner.Ended, runner.Evicted },
		runner.Crashed: func(p *runner.Pod) { p.Phase, p.Restarts = runner.Running, 1 },
	} {
		f := newPool(t, pool.Size{Min: 1, Max: 1})
		f.addRunner("a")
		f.setBusy("a", true)
		f.expect(0)
		f.edit("a", func(p *runner.Pod) { p.Phase, p.ExitCode = runner.Restarting, 137 })
		f.after(0)
		f.edit("a", next)
		f.after(time.Second)
		f.wantLost(want)
	}
}

func TestAJobThatEndsWhileItsKilledRunnerAwaitsARestartIsLost(t *testing.T) {
	evicted := func(p *runner.Pod) { p.Phase, p.Cause = runner.Ended, runner.Evicted }
	restarted := func(p *runner.Pod) { p.Phase, p.Restarts = runner.Running, 1 }
	for name, tt := range map[string]struct {
		// killedAfter is the time from the report of the job's end to the pod's showing the exit.
		killedAfter time.Duration
		succeeded   bool
		next        func(*runner.Pod)
		want        []runner.Cause
	}{
		"evicted, reported first":      {time.Second, false, evicted, []runner.Cause{runner.Evicted}},
		"evicted, exit shown first":    {-time.Second, false, evicted, []runner.Cause{runner.Evicted}},
		"crashed, exit shown first":    {-time.Second, false, restarted, []runner.Cause{runner.Crashed}},
		"crashed after a failure":      {time.Second, false, restarted, nil},
		"evicted after a success":      {time.Second, true, evicted, nil},
		"evicted long after a failure": {time.Minute, false, evicted, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newPool(t, pool.Size{Min: 1, Max: 1})
			f.addRunner("a")
			f.Settings.HasSource, f.Demand.Jobs = true, map[string]demand.Job{"a": {ID: "1", StartedAt: f.now}}
			f.after(0)
			first := func() { f.Demand.Jobs["a"] = demand.Job{ID: "1", FinishedAt: f.now, Succeeded: tt.succeeded} }
			second := func() { f.edit("a", func(p *runner.Pod) { p.Phase, p.ExitCode = runner.Restarting, 137 }) }
			if tt.killedAfter < 0 {
				first, second = second, first
			}
			first()
			f.after(time.Second)
			second()
			f.after(tt.killedAfter.Abs())
			// A node under pressure takes its time to give the cause.
			f.after(15 * time.Second)
			f.edit("a", tt.next)
			f.after(time.Second)
			f.wantLost(tt.want...)
		})
	}
}

func TestAnExitWithZeroAtTheEndOfAGracePeriodIsJudgedByTheSource(t *testing.T) {
	lost := []runner.Cause{runner.Deleted}
	for name, tt := range map[string]struct {
		ends, succeeds bool
		after          time.Duration
		want           []runner.Cause
	}{
		"a late success": {ends: true, succeeds: true, after: 55 * time.Second},
		"a failure":      {ends: true, after: time.Second, want: lost},
		"no word":        {after: time.Minute, want: lost},
	} {
		t.Run(name, func(t *testing.T) {
			f := newPool(t, pool.Size{Max: 1})
			f.addRunner("a", jit, func(p *runner.Pod) { p.Deadline = f.now.Add(5 * time.Second) })
			f.Settings.HasSource, f.Settings.Period = true, time.Hour
			f.setBusy("a", true)
			f.answer(f.expect(0, "deregister a"), refused)
			f.edit("a", func(p *runner.Pod) { p.Phase = runner.Ended })
			delete(f.runners, "a")
			f.answer(f.expect(5*time.Second, "deregister a"), removed)
			f.deletePod("a")
			f.after(0)
			f.wantLost()
			if limit := f.now.Add(time.Minute); f.plan.RequeueAt.After(limit) {
				t.Errorf("the pool sleeps until %s, which is after %s", f.plan.RequeueAt, limit)
			}
			if tt.ends {
				f.Demand.Jobs = map[string]demand.Job{"a": {ID: "1", FinishedAt: f.now, Succeeded: tt.succeeds}}
			}
			f.after(tt.after)
			f.wantLost(tt.want...)
		})
	}
}

func TestARestartingRunnerMayDoOneJobUnseen(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.Kind = runner.TokenAlways })
	for run, want := range []int{0, 1} {
		f.runners["a"] = github.Runner{ID: int64(run + 1), Name: "a"}
		f.after(time.Second)
		f.edit("a", func(p *runner.Pod) { p.Restarts++ })
		f.after(time.Second)
		if failed := f.events(pool.StartFailed); len(failed) != want {
			t.Errorf("run %d ends with the failed starts %+v, want %d", run, failed, want)
		}
	}
}

func TestAPodThatGetsItsImageAndThenHangsIsNoLongerBlamedOnTheImage(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addPod("a", cannotPull)
	f.after(0)
	f.wantFault(v1alpha1.ReasonImagePullFailed)
	f.edit("a", func(p *runner.Pod) { p.Phase, p.Problem = runner.Running, nil })
	f.after(time.Second)
	f.answer(f.expect(f.Settings.StartTimeout, "deregister a"), notFound)
	f.after(0)
	f.wantFault(v1alpha1.ReasonRunnerNameMismatch)
}
