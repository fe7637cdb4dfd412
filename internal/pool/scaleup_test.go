package pool_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestCreationDoublesWhileItWorks(t *testing.T) {
	f := newPool(t, pool.Size{Min: 20, Max: 20})
	var batches []int
	for range 5 {
		actions := f.after(0)
		f.made(actions, runner.Pending)
		batches = append(batches, len(actions))
	}
	if want := []int{2, 4, 8, 6, 0}; !slices.Equal(batches, want) {
		t.Errorf("the batches are %v, want %v", batches, want)
	}
}

func TestAnOverloadedOperatorStillGivesEachPoolOneStart(t *testing.T) {
	f := newPool(t, pool.Size{Min: 20, Max: 20})
	f.Overloaded = true
	f.made(f.expect(0, "create"), runner.Pending)
	f.expect(0, "create")
}

func TestARefusedCreateIsTriedAgainAloneAndEverMoreSlowly(t *testing.T) {
	f := newPool(t, pool.Size{Min: 20, Max: 20})
	f.answer(f.expect(0, "create", "create"), runner.Result{Problem: failure})
	for _, wait := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second, 8 * time.Second, 8 * time.Second} {
		f.expect(wait * 3 / 4)
		f.wantFault(failure.Reason)
		f.answer(f.expect(wait/4, "create"), runner.Result{Problem: failure})
	}
}

func TestACreateWithNoAnswerHoldsItsPlaceAndKeepsItsName(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	first := f.expect(0, "create")
	f.answer(first, runner.Result{Problem: failure, Ambiguous: true})
	f.expect(time.Second, "create "+first[0].Runner)
}

func TestPodsOfTheLastLeaderCountBeforeTheCacheShowsThem(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1}, "a")
	f.answer(f.expect(0, "confirm a"), runner.Result{Gone: true})
	f.expect(0, "create", "deregister a")
}

func TestAGatedPodIsRegisteredOnlyOnTheAPIServersWord(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addPod("a", jit, func(p *runner.Pod) { p.Phase, p.RunnerID = runner.Gated, 0 })
	f.answer(f.expect(0, "confirm a"), runner.Result{Pod: &f.Pods[0]})
	f.expect(0, "register a")
}

func TestAStuckPodIsNoCapacityButCountsAgainstMaxRunners(t *testing.T) {
	pull := problem.New(v1alpha1.ReasonImagePullFailed, "no such image")
	for maxRunners, want := range map[int][]string{1: nil, 2: {"create"}} {
		f := newPool(t, pool.Size{Min: 1, Max: maxRunners})
		f.addPod("a", func(p *runner.Pod) { p.Phase, p.Problem = runner.Blocked, pull })
		f.expect(0)
		f.expect(time.Second, want...)
		f.wantFault(pull.Reason)
	}
}

func TestAnUnschedulablePodIsLeftForTheNodeAutoscaler(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 5})
	f.addPod("a", func(p *runner.Pod) {
		p.Phase, p.Scheduled, p.Problem = runner.Pending, time.Time{}, problem.New(v1alpha1.ReasonUnschedulable, "no node")
	})
	f.expect(0)
	f.expect(time.Hour)
	f.wantFault(v1alpha1.ReasonUnschedulable)
}

func TestATerminatingPodOnASilentNodeCountsOnlyUntilItsDeadline(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a", jit, func(p *runner.Pod) { p.Deadline, p.NodeSilent = f.now.Add(10*time.Second), true })
	f.answer(f.expect(0, "deregister a"), removed)
	delete(f.runners, "a")
	f.expect(9 * time.Second)
	f.expect(time.Second, "create")
}

func TestAFullPoolSaysSo(t *testing.T) {
	f := newPool(t, pool.Size{Idle: 1, Max: 1})
	f.addRunner("a")
	f.setBusy("a", true)
	f.expect(0)
	if got := reasonOf(f.plan.Summary.Limits); got != v1alpha1.ReasonAtMaxRunners {
		t.Errorf("the limit is %q", got)
	}
}

func TestAPoolThatOfflineRunnersFillSaysSo(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a")
	f.expect(0)
	f.runners["a"] = github.Runner{ID: 1}
	f.expect(time.Minute)
	f.wantFault(v1alpha1.ReasonStartsFailing)
}

func TestAPodThatNoSchedulerLooksAtIsReported(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.Phase, p.Scheduled = runner.Pending, time.Time{} })
	f.expect(0)
	f.wantLimit("")
	f.expect(10 * time.Second)
	f.wantLimit(v1alpha1.ReasonUnschedulable)
}
