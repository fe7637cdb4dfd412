package pool_test

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

const (
	fallbackAfter = 2 * time.Minute
	plenty        = 1000
)

var noNode = problem.New(v1alpha1.ReasonUnschedulable, "no node fits")

// nodes plays a cluster around a pool, second by second. It answers every action, and runs each job until the test ends it.
type nodes struct {
	*fixture
	// firstChoice and fallback are how many pods each kind of node has room for, and quota how many the namespace has.
	firstChoice, fallback, quota int
	// startTime is how long a pod takes from its node to GitHub. While broken is set, it gets that problem instead.
	startTime time.Duration
	broken    *problem.Problem
	// fallbackForbidden has admission refuse fallback pods, and fallbackBroken keeps them from starting.
	fallbackForbidden, fallbackBroken bool

	created []runner.Action
	// eachSecond, if set, checks what must always hold.
	eachSecond func()
}

func onNodes(t *testing.T, size pool.Size) *nodes {
	n := &nodes{fixture: newPool(t, size), quota: plenty, startTime: 3 * time.Second}
	n.Settings.HasSource, n.Settings.ScaleDownDelay = true, 30*time.Second
	return n
}

// withFallback returns a pool whose first choice has no node.
func withFallback(t *testing.T, size pool.Size) *nodes {
	n := onNodes(t, size)
	n.Settings.FallbackAfter, n.FallbackHash, n.fallback = fallbackAfter, "steady", plenty
	return n
}

func (n *nodes) run(duration time.Duration) {
	n.t.Helper()
	for end := n.now.Add(duration); n.now.Before(end); {
		n.second()
	}
}

func (n *nodes) within(limit time.Duration, what string, done func() bool) {
	n.t.Helper()
	for end := n.now.Add(limit); !done(); n.second() {
		if n.now.After(end) {
			n.t.Fatalf("%s: not within %s\n%+v\n%+v", what, limit, n.plan.Summary, n.Pods)
		}
	}
}

func (n *nodes) second() {
	n.t.Helper()
	n.now = n.now.Add(time.Second)
	for _, p := range n.Pods {
		n.advance(p)
	}
	for acted := true; acted; {
		actions := n.after(0)
		for _, a := range actions {
			n.answer([]runner.Action{a}, n.carryOut(a))
		}
		if acted = len(actions) > 0; n.Candidate.Hash != "" && n.plan.Summary.ProvenHash == n.Candidate.Hash {
			n.Hash, n.Candidate = n.Candidate.Hash, pool.Candidate{}
		}
	}
	if n.eachSecond != nil {
		n.eachSecond()
	}
}

func (n *nodes) advance(p runner.Pod) {
	room := n.firstChoice
	if p.Fallback != "" {
		room = n.fallback
	}
	switch entry := n.runners[p.Name]; {
	case p.Phase == runner.Gated, p.Nominated:
	case p.Scheduled.IsZero() && n.count(func(o runner.Pod) bool { return o.Fallback == p.Fallback && !o.Scheduled.IsZero() }) < room:
		n.edit(p.Name, func(p *runner.Pod) { p.Scheduled, p.Problem = n.now, nil })
	case p.Scheduled.IsZero():
		if p.Problem == nil {
			n.edit(p.Name, func(p *runner.Pod) { p.Problem = noNode })
		}
	case p.Phase != runner.Pending || n.now.Sub(p.Scheduled) < n.startTime:
		if entry.Online && !entry.Busy && n.Demand.Queued > 0 {
			n.Demand.Queued--
			n.Demand.Running++
			n.setBusy(p.Name, true)
		}
	case n.fallbackBroken && p.Fallback != "":
		n.edit(p.Name, func(p *runner.Pod) { p.Phase, p.Problem = runner.Blocked, failure })
	case n.broken != nil:
		n.edit(p.Name, func(p *runner.Pod) { p.Phase, p.Problem = runner.Blocked, n.broken })
	default:
		n.edit(p.Name, func(p *runner.Pod) { p.Phase = runner.Running })
		n.runners[p.Name] = github.Runner{ID: p.RunnerID, Name: p.Name, Online: true}
	}
}

func (n *nodes) carryOut(a runner.Action) runner.Result {
	n.t.Helper()
	switch a.Type {
	case runner.Create:
		if len(n.Pods) >= n.quota {
			return fullQuota
		}
		if len(n.Pods) >= n.Settings.Size.Max {
			n.t.Fatalf("%s creates a pod at maxRunners", a.Rule)
		}
		if a.Variant.Fallback && n.fallbackForbidden {
			return runner.Result{Problem: problem.New(v1alpha1.ReasonPodRefused, "a policy forbids the toleration")}
		}
		p := runner.Pod{Name: a.Runner, UID: types.UID(a.Runner), Hash: a.Variant.Hash, Phase: runner.Gated, Kind: runner.JIT, OneJob: true, Created: n.now}
		if a.Variant.Fallback {
			p.Fallback = n.FallbackHash
		}
		n.Pods, n.created = append(n.Pods, p), append(n.created, a)
	case runner.Register:
		n.edit(a.Runner, func(p *runner.Pod) { p.Phase, p.RunnerID = runner.Pending, int64(len(n.created)) })
	case runner.Mark:
		n.edit(a.Runner, func(p *runner.Pod) { p.MarkedBusy = a.Busy })
	case runner.Deregister:
		delete(n.runners, a.Runner)
		return removed
	case runner.Delete:
		n.deletePod(a.Runner)
	}
	if i := n.indexOf(a.Runner); i >= 0 {
		return runner.Result{Pod: new(n.Pods[i])}
	}
	return runner.Result{Gone: true}
}

// endJob ends the oldest job, and its pod with it.
func (n *nodes) endJob() {
	name := n.Pods[slices.IndexFunc(n.Pods, func(p runner.Pod) bool { return n.runners[p.Name].Busy })].Name
	n.Demand.Running--
	delete(n.runners, name)
	n.deletePod(name)
}

func (n *nodes) restart() {
	n.state = newPool(n.t, n.Settings.Size).state
	n.WasYielding = n.plan.Summary.Yield.Notice != nil
}

func (n *nodes) count(fits func(runner.Pod) bool) int {
	return len(slices.DeleteFunc(slices.Clone(n.Pods), func(p runner.Pod) bool { return !fits(p) }))
}

func (n *nodes) probes() int {
	return n.count(func(p runner.Pod) bool { return p.Fallback == "" && p.Scheduled.IsZero() })
}

func (n *nodes) noJobWaits() bool { return n.Demand.Queued == 0 }

func (n *nodes) onFallback() bool {
	return n.plan.Summary.Fallback.Placement == v1alpha1.PlacementFallback
}

func (n *nodes) onFirstChoice() bool { return !n.onFallback() }

// fallBack queues jobs, and plays until they run on the fallback.
func (n *nodes) fallBack(jobs int) {
	n.t.Helper()
	n.Demand.Queued = jobs
	n.within(fallbackAfter+10*time.Second, "runners start on the fallback", func() bool {
		return n.onFallback() && n.noJobWaits() && n.plan.Summary.Ready == n.plan.Summary.Desired
	})
}

func TestPodsThatStayUnschedulableAreReplacedAndOneStaysAsAProbe(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 5})
	n.Demand.Queued = 3
	n.run(fallbackAfter - time.Second)
	if n.onFallback() || len(n.created) != 3 {
		t.Fatalf("before fallback.after, the pool has made %+v", n.created)
	}
	n.within(10*time.Second, "the jobs run", n.noJobWaits)
	n.run(30 * time.Minute)

	sum := n.plan.Summary
	if len(n.created) != 6 || n.probes() != 1 || sum.Current != 4 || sum.UpToDate != 4 || sum.Fallback.Pods != 3 || sum.Fallback.Notice == nil {
		t.Errorf("the pool has made %d pods, has %d probes, and says %+v", len(n.created), n.probes(), sum)
	}
	if sum.Progress.Reason != v1alpha1.ReasonSettled {
		t.Errorf("the pool is %s", sum.Progress.Reason)
	}
	n.Demand.Queued = 1
	n.eachSecond = func() { n.wantLimit("") }
	n.within(6*time.Second, "a later job runs with no wait for the first choice", n.noJobWaits)
}

func TestAPoolAtZeroKeepsItsProbeAndReturnsWhenThatGetsANode(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 3})
	n.fallBack(1)
	n.endJob()
	n.run(10 * time.Minute)
	n.wantFault("")
	if len(n.Pods) != 1 || n.probes() != 1 || !n.onFallback() {
		t.Fatalf("at zero, the pool has %+v", n.Pods)
	}
	n.firstChoice = plenty
	n.within(time.Second, "the pool returns", n.onFirstChoice)
	n.within(time.Minute, "the pool is at zero", func() bool { return len(n.Pods) == 0 })
}

func TestAProbeIsRenewedBeforeItsRegistrationExpires(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 3})
	n.fallBack(1)
	first := n.Pods[0].Name
	n.run(time.Hour + fallbackAfter)
	if n.indexOf(first) >= 0 || n.probes() != 1 || !n.onFallback() {
		t.Errorf("after an hour, the pool has %+v", n.Pods)
	}
}

func TestAProbeGivesItsPlaceToAJobAtOnce(t *testing.T) {
	for name, limit := range map[string]func(*nodes){
		"maxRunners": func(n *nodes) { n.Settings.Size.Max = 1 },
		"a quota":    func(n *nodes) { n.quota = 1 },
	} {
		t.Run(name, func(t *testing.T) {
			n := withFallback(t, pool.Size{Max: 5})
			limit(n)
			n.fallBack(1)
			n.endJob()
			n.within(6*fallbackAfter, "a probe is made", func() bool { return n.probes() == 1 })
			n.Demand.Queued = 1
			n.within(7*time.Second, "the job runs", n.noJobWaits)

			n.endJob()
			n.firstChoice = plenty
			n.within(6*fallbackAfter, "the pool returns", n.onFirstChoice)
		})
	}
}

func TestAProbeThatAQuotaRefusedIsTriedAgain(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 5})
	n.quota = 1
	n.fallBack(1)
	n.run(2 * fallbackAfter)
	n.quota, n.firstChoice = plenty, plenty
	n.within(fallbackAfter+10*time.Second, "the pool returns", n.onFirstChoice)
}

func TestAFullPoolProbesOnlyWhileNoJobWaits(t *testing.T) {
	n := withFallback(t, pool.Size{Min: 1, Max: 1})
	n.fallBack(1)
	n.Demand.Queued = 20
	for range 20 {
		n.run(time.Minute)
		n.endJob()
	}
	if i := slices.IndexFunc(n.created[1:], func(a runner.Action) bool { return !a.Variant.Fallback }); i >= 0 {
		t.Fatalf("with a backlog, pod %d was a probe", i+1)
	}

	n.run(time.Minute)
	n.endJob()
	var withoutRunner time.Duration
	n.eachSecond = func() {
		if n.plan.Summary.Ready == 0 {
			withoutRunner += time.Second
		}
	}
	n.run(25 * time.Minute)
	if withoutRunner > 30*time.Second {
		t.Errorf("probes left the pool with no runner for %s", withoutRunner)
	}
	n.firstChoice = plenty
	n.within(5*fallbackAfter+time.Second, "the pool returns", n.onFirstChoice)
}

func TestAPodWhoseNodeArrivesDuringItsRemovalKeepsItsRegistration(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 1})
	n.Demand.Queued = 1
	n.run(time.Minute)
	name := n.Pods[0].Name
	deletion := n.expect(fallbackAfter, "delete "+name)
	if !deletion[0].IfUnchanged {
		t.Error("the pod is deleted whether or not it has changed")
	}
	n.answer(deletion, runner.Result{Problem: failure})
	deletion = n.expect(time.Second, "delete "+name)

	// The informer still shows the pod with no node.
	bound := n.Pods[0]
	bound.Revision, bound.Scheduled, bound.Problem = bound.Revision+1, n.now, nil
	n.answer(deletion, runner.Result{Pod: &bound, Changed: true})
	n.expect(0)
	n.Pods[0] = bound
	n.within(10*time.Second, "the job runs", n.noJobWaits)
	if len(n.created) != 1 || n.onFallback() {
		t.Errorf("the pool made %+v", n.created)
	}
}

func TestAPodForWhichTheSchedulerMakesRoomIsKept(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 1})
	n.Demand.Queued = 1
	n.run(time.Minute)
	n.edit(n.Pods[0].Name, func(p *runner.Pod) { p.Nominated = true })
	n.run(3 * fallbackAfter)
	if len(n.created) != 1 || n.onFallback() {
		t.Errorf("the pool made %+v", n.created)
	}
}

func TestWithNoNodeOfEitherKindAPoolTakesTheFirstThatComes(t *testing.T) {
	for _, maxRunners := range []int{1, 2, 5} {
		for kind, arrive := range map[string]func(*nodes){
			"first choice": func(n *nodes) { n.firstChoice = plenty },
			"fallback":     func(n *nodes) { n.fallback = plenty },
		} {
			n := withFallback(t, pool.Size{Max: maxRunners})
			n.fallback, n.Demand.Queued = 0, min(maxRunners, 2)
			n.run(8 * time.Minute)
			made := len(n.created)
			n.eachSecond = func() { n.wantFault(v1alpha1.ReasonUnschedulable) }
			n.run(20 * time.Minute)
			if more := len(n.created) - made; maxRunners > 1 && more > 0 || more > 10 {
				t.Errorf("with maxRunners %d, the pool made %d more pods while it waited", maxRunners, more)
			}
			n.eachSecond = nil
			arrive(n)
			n.within(fallbackAfter+10*time.Second, "the jobs run on the "+kind, n.noJobWaits)
		}
	}
}

func TestAFallbackThatCannotWorkDoesNotKeepAFullPoolFromReturning(t *testing.T) {
	for _, forbidden := range []bool{true, false} {
		for _, fix := range []func(*nodes){
			func(n *nodes) { n.firstChoice = plenty },
			func(n *nodes) { n.fallbackForbidden, n.fallbackBroken = false, false },
		} {
			n := withFallback(t, pool.Size{Max: 1})
			n.fallbackForbidden, n.fallbackBroken, n.Demand.Queued = forbidden, !forbidden, 1
			n.run(10 * time.Minute)
			n.eachSecond = func() {
				if sum := n.plan.Summary; len(sum.Faults)+len(sum.Limits) == 0 && n.probes() > 0 {
					t.Fatalf("the pool gives no reason, with %+v", n.Pods)
				}
			}
			n.run(10 * time.Minute)
			n.eachSecond = nil
			fix(n)
			n.within(2*fallbackAfter, "the job runs", n.noJobWaits)
		}
	}
}

func TestAPodThatItsCacheVolumeHoldsUpIsNoReasonToFallBackOrYield(t *testing.T) {
	for _, after := range []time.Duration{fallbackAfter, 0} {
		n := withFallback(t, pool.Size{Max: setSize})
		n.Settings.FallbackAfter, n.Settings.YieldAfter, n.Demand.Queued = after, yieldAfter, 1
		n.second()
		n.edit(n.Pods[0].Name, func(p *runner.Pod) { p.Cache.Claim, p.Cache.Blamed = "zonal", true })
		n.run(10 * time.Minute)
		if n.onFallback() || n.yields() {
			t.Errorf("the pool says %+v", n.plan.Summary)
		}
	}
}

func TestIdleRunnersLeaveTheFallbackWithoutAGap(t *testing.T) {
	for _, tt := range []struct{ maxRunners, firstChoice, leastReady, stay int }{{5, plenty, 3, 0}, {5, 2, 3, 1}, {3, plenty, 2, 0}} {
		n := withFallback(t, pool.Size{Min: 3, Max: tt.maxRunners})
		n.fallBack(0)
		n.firstChoice, n.startTime = tt.firstChoice, time.Minute
		n.eachSecond = func() {
			if n.plan.Summary.Ready < tt.leastReady {
				t.Fatalf("%+v: the pool has %+v", tt, n.plan.Summary)
			}
		}
		n.run(20 * time.Minute)
		made := len(n.created)
		n.run(20 * time.Minute)
		if sum := n.plan.Summary; sum.Fallback.Pods != tt.stay || sum.Ready != 3 || len(n.created) != made {
			t.Errorf("%+v: the pool made %d more pods, and has %+v", tt, len(n.created)-made, sum)
		}
	}
}

func TestAChangeOfTheFallbackReplacesOnlyItsOwnIdleRunners(t *testing.T) {
	n := withFallback(t, pool.Size{Min: 4, Max: 6})
	n.firstChoice = 2
	n.fallBack(3)
	before, made := slices.Clone(n.Pods), len(n.created)
	n.Settings.FallbackAfter *= 2
	n.run(10 * time.Minute)
	if len(n.created) != made {
		t.Fatalf("a new fallback.after made %+v", n.created[made:])
	}

	n.FallbackHash = "another"
	n.run(10 * time.Minute)
	for _, p := range before {
		if replaced := n.indexOf(p.Name) < 0; replaced != (p.Fallback != "" && !p.MarkedBusy) {
			t.Errorf("replaced: %t: %+v", replaced, p)
		}
	}
	if len(n.created) != made+1 {
		t.Errorf("a new placement made %+v", n.created[made:])
	}

	n.Settings.FallbackAfter, n.FallbackHash, n.firstChoice = 0, "", plenty
	n.within(time.Minute, "only the busy runner is left on a removed fallback", func() bool { return n.plan.Summary.Fallback.Pods == 1 })
}

func TestANewOperatorTellsThePlacementFromThePods(t *testing.T) {
	for name, tt := range map[string]struct {
		maxRunners int
		before     func(*nodes)
		want       v1alpha1.Placement
	}{
		"with only a probe":  {3, (*nodes).endJob, v1alpha1.PlacementFallback},
		"with no probe":      {1, func(*nodes) {}, v1alpha1.PlacementFallback},
		"after their return": {3, func(n *nodes) { n.firstChoice = plenty }, v1alpha1.PlacementFirstChoice},
	} {
		n := withFallback(t, pool.Size{Max: tt.maxRunners})
		n.fallBack(1)
		tt.before(n)
		n.run(10 * time.Second)
		made := len(n.created)
		n.restart()
		n.second()
		if got := n.plan.Summary.Fallback.Placement; got != tt.want || len(n.created) != made {
			t.Errorf("%s, the placement is %s, and the pool made %+v", name, got, n.created[made:])
		}
	}
}

func TestARolloutDoesNotWaitForTheProbe(t *testing.T) {
	for _, maxRunners := range []int{2, 3, 5} {
		n := withFallback(t, pool.Size{Min: 2, Max: maxRunners})
		n.fallBack(0)
		n.Hash, n.Epoch = "newer", "2"
		n.within(time.Minute, "the runners are replaced", func() bool {
			return n.count(func(p runner.Pod) bool { return p.Hash == n.Hash && p.Phase == runner.Running }) == 2
		})
	}
}

func TestACanaryWithNoNodeFallsBackAlone(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 3})
	n.Settings.Canary, n.Proven, n.Candidate = true, true, pool.Candidate{Hash: "candidate", Admitted: true}
	n.eachSecond = func() {
		if n.onFallback() {
			t.Fatal("the canary has made the pool fall back")
		}
	}
	n.within(fallbackAfter+10*time.Second, "the candidate is proven", func() bool { return n.plan.Summary.ProvenHash == "candidate" })
}

func TestACanaryGetsThePlaceOfAProbe(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 2})
	n.Settings.Canary, n.Proven = true, true
	n.fallBack(1)
	n.Candidate = pool.Candidate{Hash: "candidate", Admitted: true}
	n.within(10*time.Second, "the candidate is proven", func() bool { return n.plan.Summary.ProvenHash == "candidate" })
}

func TestANewFirstChoiceIsNotProvenOnTheFallback(t *testing.T) {
	for name, jobs := range map[string]int{"the pool is on its first choice": 0, "the pool is on its fallback": 1} {
		t.Run(name, func(t *testing.T) {
			n := withFallback(t, pool.Size{Max: 4})
			n.Settings.Canary, n.Proven = true, true
			if jobs > 0 {
				n.fallBack(jobs)
			}
			n.Candidate = pool.Candidate{Hash: "candidate", Admitted: true, ChangesFirstChoice: true}
			n.run(6 * time.Minute)
			n.wantCanaryFailure(noNode)
			n.firstChoice = plenty
			n.within(10*time.Second, "the candidate is proven", func() bool { return n.plan.Summary.ProvenHash == "candidate" })
		})
	}
}

func TestAFirstSpecIsProvenOnTheFallbackAndThenProtectsThePool(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 3})
	n.Settings.Canary = true
	n.within(fallbackAfter+10*time.Second, "the spec is proven", func() bool { return n.plan.Summary.ProvenHash == n.Hash })
	if n.run(10 * time.Minute); n.plan.Summary.Fallback.Notice == nil || n.probes() != 1 {
		t.Errorf("nothing shows that the first choice has no node: %+v", n.plan.Summary)
	}
}

func TestWhileStartsFailAProbeHasAJobsPlaceForOneTurnAtATime(t *testing.T) {
	for _, maxRunners := range []int{1, 2, 4} {
		n := withFallback(t, pool.Size{Max: maxRunners})
		n.fallbackBroken, n.Demand.Queued = true, maxRunners
		n.run(5 * time.Minute)
		turns := map[string]bool{}
		n.eachSecond = func() {
			for _, p := range n.Pods {
				if p.Fallback != "" {
					continue
				}
				if turns[p.Name] = true; n.now.Sub(p.Created) > fallbackAfter+2*time.Second {
					t.Fatalf("with maxRunners %d, the probe has had a job's place for %s", maxRunners, n.now.Sub(p.Created))
				}
			}
		}
		if n.run(20 * time.Minute); len(turns) < 3 {
			t.Errorf("with maxRunners %d, the first choice had only %d turns", maxRunners, len(turns))
		}
	}
}

func TestAFullPoolLeavesItsFallbackAsFastAsSuccessorsComeOnlineAndAQuarterAtMost(t *testing.T) {
	const size = 16
	n := withFallback(t, pool.Size{Min: size, Max: size})
	n.Demand.Queued = size
	n.within(2*fallbackAfter, "the jobs run", n.noJobWaits)
	n.Demand.Running = 0
	for _, p := range n.Pods {
		n.setBusy(p.Name, false)
		n.edit(p.Name, func(p *runner.Pod) { p.OneJob = false })
	}
	n.firstChoice, n.startTime = plenty, time.Minute

	var batches []int
	left := size
	n.within(30*time.Minute, "the pool leaves its fallback", func() bool {
		if now := n.count(func(p runner.Pod) bool { return p.Fallback != "" }); now < left {
			batches, left = append(batches, left-now), now
		}
		return left == 0
	})
	if want := []int{1, 1, 2, 4, 4, 4}; !slices.Equal(batches, want) {
		t.Errorf("the runners went in batches of %v, want %v", batches, want)
	}
}
