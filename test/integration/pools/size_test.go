package pools

import (
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestGrowth(t *testing.T) {
	e := start(t)
	for kind, field := range kinds {
		e.run("a pool that is "+kind+" grows while all are busy, up to maxRunners, and shrinks again", func(e *env) {
			e.addPool(kind, field, shrinkAtOnce, "maxRunners: 3")
			jobs := e.hold(1, kind)
			e.settle(kind, 2)
			jobs = append(jobs, e.hold(2, kind)...)
			waiting := e.HoldJobs(1, kind)[0]
			limit := e.WaitForCondition(kind, v1alpha1.ConditionScalingLimited, v1alpha1.ReasonAtMaxRunners)
			e.assertSays(limit.Message, "spec.maxRunners")
			e.keeps(kind, e.settle(kind, 3))
			same(e, "the fourth job", fakegithub.Queued, e.GitHub.Job(waiting).Status)

			e.finish(append(jobs, waiting)...)
			e.recovers(kind, 1)
			e.assertNoWarning(kind)
		})
	}
	e.run("idleRunners are kept on top of the busy ones", func(e *env) {
		e.addPool("spares", "{minRunners: 0, maxRunners: 9, scaling: {idleRunners: 2}}")
		e.settle("spares", 2)
		e.hold(2, "spares")
		e.keeps("spares", e.settle("spares", 4))
	})
	e.run("minRunners counts busy runners too", func(e *env) {
		e.addPool("minimum", "minRunners: 3")
		pods := e.settle("minimum", 3)
		e.hold(2, "minimum")
		e.waitForBusy("minimum", 2)
		e.keeps("minimum", pods)
	})
	e.run("with no source minRunners 0 keeps one runner, unless idleRunners is 0 too", func(e *env) {
		e.addPool("zero", "minRunners: 0", shrinkAtOnce)
		e.settle("zero", 1)
		e.PatchSpec("zero", "scaling: {idleRunners: 0}")
		e.keeps("zero", e.settle("zero", 0))
	})
}

// growOneByOne returns a new pool's three pods, oldest first, and lowers its minimum to one.
func (e *env) growOneByOne(pool string, fields ...string) (pods []*corev1.Pod) {
	e.T.Helper()
	e.addPool(pool, fields...)
	for size := 1; size <= 3; size++ {
		e.PatchSpec(pool, "minRunners: "+strconv.Itoa(size))
		pods = e.settle(pool, size)
		// Creation times count in seconds.
		time.Sleep(time.Until(pods[size-1].CreationTimestamp.Add(time.Second)))
	}
	e.PatchSpec(pool, "minRunners: 1")
	return pods
}

func TestScaleDown(t *testing.T) {
	e := start(t)
	e.run("LeastRecent removes the oldest first", func(e *env) {
		pods := e.growOneByOne("oldest", shrinkAtOnce)
		same(e, "the survivor", pods[2].Name, e.settle("oldest", 1)[0].Name)
	})
	e.run("MostRecent removes the newest first", func(e *env) {
		pods := e.growOneByOne("newest", shrinkAtOnce, "{deletionOrder: MostRecent, ephemeral: true}")
		same(e, "the survivor", pods[0].Name, e.settle("newest", 1)[0].Name)
	})
	e.run("no pod goes before minTtl", func(e *env) {
		e.addPool("ttl", shrinkAtOnce, "{minRunners: 2, minTtl: 1h}")
		pods := e.settle("ttl", 2)
		e.PatchSpec("ttl", "minRunners: 1")
		e.WaitForCondition("ttl", v1alpha1.ConditionProgressing, v1alpha1.ReasonScalingDown)
		e.keeps("ttl", pods)

		ttl := time.Since(pods[0].CreationTimestamp.Time).Truncate(time.Second) + 3*time.Second
		e.PatchSpec("ttl", "minTtl: "+ttl.String())
		e.WaitFor("a runner to go", func() bool { return len(e.runners("ttl")) == 1 })
		if age := time.Since(pods[0].CreationTimestamp.Time); age < ttl {
			e.T.Errorf("a runner went at the age of %s, under minTtl %s", age, ttl)
		}
		e.settle("ttl", 1)
	})
	e.run("a surplus lasts for scaleDownDelay", func(e *env) {
		const delay = 5 * time.Second
		e.addPool("delay", "minRunners: 3", "scaling: {scaleDownDelay: "+delay.String()+"}")
		e.settle("delay", 3)
		began := time.Now()
		e.PatchSpec("delay", "minRunners: 1")
		e.WaitFor("a runner to go", func() bool { return len(e.runners("delay")) < 3 })
		if waited := time.Since(began); waited < delay {
			e.T.Errorf("a runner went after %s", waited)
		}
		e.settle("delay", 1)
	})
	e.run("scaleDownDelay never causes a pod to be made", func(e *env) {
		e.addPool("linger", "{ephemeral: true, minRunners: 2, scaling: {scaleDownDelay: 1h}}")
		e.settle("linger", 2)
		e.PatchSpec("linger", "minRunners: 1")
		e.WaitForCondition("linger", v1alpha1.ConditionProgressing, v1alpha1.ReasonScalingDown)
		e.serve("linger")
		e.keeps("linger", e.settle("linger", 1))
		same(e, "pods made", 2, len(e.everMade("linger")))
	})
	e.run("a lowered maxRunners holds at once, and spares busy runners", func(e *env) {
		e.addPool("lowered", "{minRunners: 4, minTtl: 1h, scaling: {scaleDownDelay: 1h}}")
		e.settle("lowered", 4)
		jobs := e.hold(2, "lowered")
		e.PatchSpec("lowered", "minRunners: 1", "maxRunners: 1")
		e.WaitForPods("lowered", 2)
		e.keeps("lowered", []*corev1.Pod{e.podOfJob(jobs[0]), e.podOfJob(jobs[1])})
		e.finish(jobs...)
		e.settle("lowered", 1)
	})
}

func TestScaleDownKillsNoJobWhenTheBusyFlagLies(t *testing.T) {
	e := start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.BusyLie = fakegithub.BusyShownIdle })
	for kind, field := range kinds {
		e.run(kind, func(e *env) {
			e.addPool(kind, field, shrinkAtOnce, "minRunners: 2")
			pods := e.settle(kind, 2)
			jobs := e.hold(2, kind)
			e.PatchSpec(kind, "minRunners: 0", "scaling: {idleRunners: 0}")
			// Only GitHub's refusal to deregister can have told the pool.
			e.waitForBusy(kind, 2)
			e.keeps(kind, pods)
			for _, id := range jobs {
				same(e, "the pod's deletion", (*metav1.Time)(nil), e.podOfJob(id).DeletionTimestamp)
			}
			e.finish(jobs...)
			e.settle(kind, 0)
		})
	}
}

func TestNothingShrinksWithoutGitHubsAnswer(t *testing.T) {
	t.Parallel()
	for name, operation := range map[string]string{
		"while deregistration fails": fakegithub.OpDeleteRunner,
		"while the list is stale":    fakegithub.OpListRunners,
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			e.addPool("ci", shrinkAtOnce, "minRunners: 2")
			pods := e.settle("ci", 2)
			fix := e.GitHub.AddFault(fakegithub.Fault{Operation: operation, Status: 502})
			if operation == fakegithub.OpListRunners {
				e.waitForFault("ci", v1alpha1.ReasonGitHubUnreachable)
			}
			e.PatchSpec("ci", "minRunners: 1")
			e.waitForFault("ci", v1alpha1.ReasonGitHubUnreachable, "server error")
			e.keepsUntil("ci", pods, e.GitHubCalls(operation, 2), e.Reconciled("ci"))
			same(e, "deletions", nil, e.Proxy.Requests(rig.Match{Verb: "delete", Resource: "pods"}))
			fix()
			e.recovers("ci", 1)
		})
	}
}

func TestARunnerMissingFromTheListIsNeitherRemovedNorReplaced(t *testing.T) {
	e := start(t)
	e.addPool("ci", shrinkAtOnce, "minRunners: 2")
	pods := e.settle("ci", 2)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.EmptyLists = true })
	e.WaitForPool("ci", "no runner to be known online", func(p *v1alpha1.GithubActionRunner) bool { return p.Status.Ready == 0 })
	e.PatchSpec("ci", "minRunners: 1")
	e.keeps("ci", pods)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.EmptyLists = false })
	if kept := e.settle("ci", 1)[0]; !slices.Contains(names(pods), kept.Name) {
		t.Errorf("%s is new", kept.Name)
	}
}

func TestSuspendLetsJobsFinishThenHoldsZero(t *testing.T) {
	e := start(t)
	for kind, field := range kinds {
		e.run(kind, func(e *env) {
			e.addPool(kind, field, "{minRunners: 2, minTtl: 1h}")
			e.settle(kind, 2)
			job := e.hold(1, kind)[0]
			e.PatchSpec(kind, "suspend: true")
			e.assertSays(e.WaitForCondition(kind, v1alpha1.ConditionScalingLimited, v1alpha1.ReasonSuspended).Message, "spec.suspend")
			same(e, "the pod that is left", e.podOfJob(job).Name, e.WaitForPods(kind, 1)[0].Name)
			e.finish(job)
			e.settle(kind, 0)

			waiting := e.HoldJobs(1, kind)
			e.keeps(kind, nil)
			e.PatchSpec(kind, "suspend: false")
			e.finish(waiting...)
			e.recovers(kind, 2)
			e.assertNoWarning(kind)
		})
	}
}
