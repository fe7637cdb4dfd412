package pool_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
)

// afterExit returns a pool of one JIT runner, whose container has just ended.
func afterExit(t *testing.T, hadJob bool, code int, cause pool.Cause) *fixture {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a", jit)
	f.setBusy("a", hadJob)
	f.expect(0)
	f.edit("a", func(p *pool.Pod) { p.Phase, p.ExitCode, p.Cause = pool.Ended, code, cause })
	return f
}

func TestAFinishedJobCostsNoCallToGitHub(t *testing.T) {
	afterExit(t, true, 0, "").expect(0, "delete a")
}

func TestExitZeroThatLeavesItsRegistrationIsAFailedStart(t *testing.T) {
	f := afterExit(t, false, 0, "")
	f.answer(f.expect(0, "deregister a"), removed)
	f.expect(0)
	f.wantFault(v1alpha1.ReasonStartsFailing)
	f.expect(time.Second, "delete a")
}

func TestExitZeroWhoseRegistrationIsUsedUpIsAJobThatWeMissed(t *testing.T) {
	f := afterExit(t, false, 0, "")
	f.answer(f.expect(0, "deregister a"), noneOfThat)
	f.expect(0, "delete a")
	f.wantFault("")
}

func TestExitSevenNamesTheRunnersVersion(t *testing.T) {
	f := afterExit(t, false, 7, "")
	f.answer(f.expect(0, "deregister a"), removed)
	f.expect(0)
	f.wantFault(v1alpha1.ReasonRunnerVersionRefused)
}

func TestALostJobIsToldOnceAndIsNoFailedStart(t *testing.T) {
	f := afterExit(t, true, 137, pool.OOMKilled)
	f.expect(0, "delete a")
	f.expect(time.Second)
	if lost := f.news(pool.JobLost); len(lost) != 1 || lost[0].Cause != pool.OOMKilled {
		t.Errorf("the news is %+v, want one job lost to OOMKilled", lost)
	}
	f.wantFault("")
}

func TestAnIdleEvictionIsNoFailedStart(t *testing.T) {
	f := afterExit(t, false, 137, pool.Evicted)
	f.expect(0, "delete a")
	f.wantFault("")
}

func TestASleepingPoolRemembersItsRunnersVersion(t *testing.T) {
	f := newPool(t, pool.Size{Idle: 1, Max: 1})
	f.addRunner("a", jit)
	f.runners["a"] = github.Runner{ID: 1, Online: true, Version: "2.300.0"}
	f.after(0)
	f.vanish("a")
	if f.after(time.Hour); f.plan.Summary.Version != "2.300.0" {
		t.Errorf("the version is %q", f.plan.Summary.Version)
	}
	f.Hash = "newer"
	if f.after(0); f.plan.Summary.Version != "" {
		t.Errorf("a new spec has the version %q", f.plan.Summary.Version)
	}
}
