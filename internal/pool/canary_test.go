package pool_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

const provenSpec, candidateSpec = "proven", "candidate"

var (
	noSuchImage = problem.New(v1alpha1.ReasonImagePullFailed, "no such tag")
	noSuchNode  = problem.New(v1alpha1.ReasonUnschedulable, "no node fits")
)

// newCanaryPool returns a pool with a source of demand whose spec has just changed, and which has these idle runners.
func newCanaryPool(t *testing.T, size pool.Size, idle ...string) *fixture {
	f := newPool(t, size)
	f.Settings.Canary, f.Settings.HasSource = true, true
	f.Hash, f.Proven, f.Candidate = provenSpec, true, pool.Candidate{Hash: candidateSpec, Admitted: true}
	for _, name := range idle {
		f.addRunner(name)
	}
	return f
}

// expectPods plays a reconcile that must create pods of exactly these specs, and has them appear as edited.
func (f *fixture) expectPods(wait time.Duration, edit func(*runner.Pod), hashes ...string) (made []string) {
	f.t.Helper()
	for i, a := range f.expect(wait, strings.Fields(strings.Repeat("create ", len(hashes)))...) {
		if a.Variant.Hash != hashes[i] {
			f.t.Fatalf("pod %d is of the spec %q, want %q", i, a.Variant.Hash, hashes[i])
		}
		f.addPod(a.Runner, func(p *runner.Pod) {
			p.UID, p.Hash, p.Created, p.Scheduled, p.Phase = types.UID(a.Runner), a.Variant.Hash, f.now, f.now, runner.Pending
		}, edit)
		f.state.Finish(a, runner.Result{Pod: new(f.Pods[len(f.Pods)-1])}, f.now)
		made = append(made, a.Runner)
	}
	return made
}

func asCreated(*runner.Pod)     {}
func cannotPull(p *runner.Pod)  { p.Phase, p.Problem = runner.Blocked, noSuchImage }
func findsNoNode(p *runner.Pod) { p.Scheduled, p.Problem = time.Time{}, noSuchNode }
func ofCandidate(p *runner.Pod) { p.Hash = candidateSpec }

func (f *fixture) comesOnline(name string) {
	f.edit(name, func(p *runner.Pod) { p.Phase, p.Problem = runner.Running, nil })
	f.runners[name] = github.Runner{ID: int64(1000 + len(f.runners)), Name: name, Online: true}
}

// expectRemoval plays a runner's removal to its end.
func (f *fixture) expectRemoval(wait time.Duration, name string) {
	f.t.Helper()
	f.answer(f.expect(wait, "deregister "+name), removed)
	delete(f.runners, name)
	f.answer(f.expect(0, "delete "+name), runner.Result{})
	f.deletePod(name)
}

func (f *fixture) wantCanaryFailure(want *problem.Problem) {
	f.t.Helper()
	if got := f.plan.Summary.Canary.Failure; got != want {
		f.t.Errorf("the canary's failure is %v, want %v", got, want)
	}
}

func TestAFailedCanaryIsNoCapacityAndSlowsNoOtherStart(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 5})
	f.expectPods(0, cannotPull, candidateSpec)
	f.Demand.Queued = 2
	f.expectPods(0, asCreated, provenSpec, provenSpec)
	f.wantCanaryFailure(noSuchImage)
	f.wantFault("")
}

func TestAStartingCanaryIsNoCapacity(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 5})
	f.Demand.Queued = 2
	f.expectPods(0, asCreated, candidateSpec, provenSpec, provenSpec)
	f.Demand.Queued = 3
	f.expectPods(0, asCreated, provenSpec)
}

func TestARefusedCanaryBacksOffAlone(t *testing.T) {
	denied := problem.New(v1alpha1.ReasonPodRefused, "the policy forbids it")
	f := newCanaryPool(t, pool.Size{Max: 5})
	for range 8 {
		f.answer(f.expect(5*time.Minute, "create"), runner.Result{Problem: denied})
	}
	f.Demand.Queued = 2
	f.expectPods(time.Minute, asCreated, provenSpec, provenSpec)
	f.wantCanaryFailure(denied)
	f.wantFault("")
}

func TestAFailedCanaryStaysUntilItsNextTry(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 2})
	canary := f.expectPods(0, cannotPull, candidateSpec)[0]
	f.expect(29 * time.Second)
	f.expectRemoval(time.Second, canary)
	f.expectPods(0, asCreated, candidateSpec)
	f.expect(0)
	f.wantCanaryFailure(noSuchImage)
}

func TestACanaryThatComesOnlineMakesItsSpecThePools(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 5})
	f.Demand.Queued = 1
	made := f.expectPods(0, asCreated, candidateSpec, provenSpec)
	f.comesOnline(made[0])
	f.Demand.Queued = 3
	// The pod of the earlier spec stays, because a job waits for it.
	f.expect(0)
	f.Hash, f.Candidate = candidateSpec, pool.Candidate{}
	f.expectPods(0, asCreated, candidateSpec)
	if sum := f.plan.Summary; sum.ProvenHash != candidateSpec || sum.Canary.Awaited != nil {
		t.Errorf("the proven spec is %q, and the pool awaits %v", sum.ProvenHash, sum.Canary.Awaited)
	}
}

func TestAProvenSpecReplacesAnIdleRunnerOnlyOnceItsSuccessorIsOnline(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 2, Max: 3}, "a", "b")
	f.comesOnline(f.expectPods(0, asCreated, candidateSpec)[0])
	f.Settings.ScaleDownDelay = time.Minute
	f.expect(0)
	f.Hash, f.Candidate = candidateSpec, pool.Candidate{}
	f.expectRemoval(0, "a")
	successor := f.expectPods(0, asCreated, candidateSpec)[0]
	f.expect(20 * time.Second)
	f.comesOnline(successor)
	f.expect(0, "deregister b")
}

func TestInAFullPoolACanaryTakesOnePlaceAndGivesItBackWhenItFails(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 2, Max: 2}, "older", "newer")
	f.Candidate.Admitted = false
	f.expect(0)
	f.Candidate.Admitted = true
	f.expectRemoval(0, "newer")
	canary := f.expectPods(0, asCreated, candidateSpec)[0]
	f.expect(10 * time.Second)

	f.edit(canary, cannotPull)
	f.expectRemoval(0, canary)
	replacement := f.expectPods(0, asCreated, provenSpec)[0]
	f.comesOnline(replacement)
	f.expect(4 * time.Minute)
	f.expect(time.Minute, "deregister "+replacement)
}

func TestAJobThatWaitsForTheCanarysPlaceIsExplained(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 1})
	f.expectPods(0, asCreated, candidateSpec)
	f.Demand.Queued = 1
	f.expect(0)
	f.wantLimit(v1alpha1.ReasonAtMaxRunners)
}

func TestACanaryWaitsForAOneJobRunnerToEndAndThenComesFirst(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 1})
	f.addRunner("a", jit)
	f.setBusy("a", true)
	f.Demand.Queued = 5
	f.expect(0)
	f.deletePod("a")
	if actions := f.expect(0, "create", "deregister a"); actions[0].Variant.Hash != candidateSpec {
		t.Errorf("the place goes to the spec %q", actions[0].Variant.Hash)
	}
}

func TestACanaryTakesThePlaceOfAPodThatCannotStart(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 2, Max: 2}, "works")
	f.addPod("stuck", cannotPull, func(p *runner.Pod) { p.Created = p.Created.Add(-time.Hour) })
	f.expect(0, "deregister stuck")
}

func TestACanaryRunsInAPoolWhoseProvenSpecIsUnusable(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 1, Max: 2})
	f.Frozen = problem.New(v1alpha1.ReasonConfigMissing, "the old ConfigMap was pruned")
	f.expectPods(0, asCreated, candidateSpec)
}

func TestACandidateThatCannotBeBuiltCostsNothing(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 2, Max: 2}, "a")
	f.Candidate.Problem = problem.New(v1alpha1.ReasonConfigMissing, "no such Secret")
	f.expectPods(0, asCreated, provenSpec)
	f.wantCanaryFailure(f.Candidate.Problem)
	f.expect(0)
}

func TestACanaryWithNoNodeFailsAfterFiveMinutesAndKeepsWaiting(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 2})
	f.expectPods(0, findsNoNode, candidateSpec)
	f.expect(4 * time.Minute)
	f.wantCanaryFailure(nil)
	f.wantLimit("")
	f.expect(time.Minute)
	f.wantCanaryFailure(noSuchNode)
	f.expect(time.Hour)
}

func TestAFullQuotaFailsACanaryOnlyIfItLasts(t *testing.T) {
	full := problem.New(v1alpha1.ReasonQuotaExceeded, "exceeded quota")
	f := newCanaryPool(t, pool.Size{Min: 1, Max: 2}, "a")
	f.answer(f.expect(0, "create"), runner.Result{Problem: full})
	f.answer(f.expect(4*time.Minute, "create"), runner.Result{Problem: full})
	f.answer(f.expect(time.Minute, "create"), runner.Result{Problem: full})
	f.wantCanaryFailure(nil)
	f.expect(0)
	f.wantCanaryFailure(full)
}

func TestASecondChangeReplacesTheCanaryAndNeverHoldsTwoPlaces(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 5})
	first := f.expectPods(0, cannotPull, candidateSpec)[0]
	f.expect(0)
	f.Candidate.Hash = "second"
	f.expectRemoval(0, first)
	f.wantCanaryFailure(nil)
	f.expectPods(0, asCreated, "second")
}

func TestTheCanaryOfAnEarlierSpecIsNoFaultOfTheProvenOne(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 1, Max: 3})
	f.addPod("canary", ofCandidate, cannotPull)
	f.expectPods(0, asCreated, provenSpec)
	f.Candidate.Hash = "second"
	f.after(0)
	f.wantFault("")
}

func TestGoingBackToTheProvenSpecRemovesOnlyTheCanary(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 1, Max: 2}, "a")
	f.addPod("canary", ofCandidate, cannotPull)
	f.expect(0)
	f.Candidate = pool.Candidate{}
	f.expectRemoval(0, "canary")
	f.expect(0)
	if got := f.plan.Summary.Canary; got != (pool.CanarySummary{}) {
		t.Errorf("the pool still reports %+v", got)
	}
}

func TestASuspendedPoolRunsNoCanary(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 2})
	f.addPod("canary", ofCandidate, cannotPull)
	f.Settings.Suspend = true
	f.expectRemoval(0, "canary")
	f.expect(time.Hour)
	f.wantCanaryFailure(nil)
	f.Settings.Suspend = false
	f.expectPods(0, asCreated, candidateSpec)
}

func TestAFirstSpecIsProvenEvenAtZero(t *testing.T) {
	f := newPool(t, pool.Size{Max: 2})
	f.Settings.Canary, f.Settings.HasSource = true, true
	first := f.expectPods(0, asCreated, f.Hash)[0]
	if f.expect(time.Minute); f.plan.Summary.Canary.Awaited == nil || f.plan.Summary.ProvenHash != "" {
		t.Errorf("before a runner is online, the summary is %+v", f.plan.Summary)
	}
	f.comesOnline(first)
	f.expect(0, "deregister "+first)
}

func TestARolloutDoesNotWaitLongForASparePlaceThatASidecarHolds(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 2, Max: 3}, "successor")
	f.Candidate = pool.Candidate{}
	f.addRunner("old", outdated)
	f.addPod("lingers", outdated, func(p *runner.Pod) {
		p.Phase, p.Deadline, p.RunningContainers = runner.Ended, f.now.Add(time.Hour), "sidecar"
	})
	removesOld := func(wait time.Duration) bool {
		return slices.ContainsFunc(f.after(wait), func(a runner.Action) bool { return a.Runner == "old" })
	}
	if removesOld(0) || removesOld(59*time.Second) || !removesOld(time.Second) {
		t.Error("the old runner does not go after a minute")
	}
}
