package pools

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
)

func TestFailedStarts(t *testing.T) {
	e := start(t)
	// A registration may outlive a good exit, so an exit 0 keeps its own for ten seconds, and its place in the pool.
	for code, limit := range map[int]string{0: "maxRunners: 2", 1: "maxRunners: 5"} {
		pool := fmt.Sprint("exit-", code)
		e.run(fmt.Sprintf("an exit %d with no job backs off, piles up no registration and never gives up", code), func(e *env) {
			e.Node.SetFault(pool, fakenode.Fault{ExitCode: &code})
			e.addPool(pool, "ephemeral: true", noPeriod, limit)
			e.waitForFault(pool, v1alpha1.ReasonStartsFailing, fmt.Sprint("exits with code ", code), "spec.podTemplateSpec")
			e.WaitFor("a fifth try", func() bool {
				if n := len(e.runners(pool)); n > 2 {
					e.T.Fatalf("the pool wants one runner, and has %d registrations", n)
				}
				return len(e.everMade(pool)) >= 5
			})
			e.Node.SetFault(pool, fakenode.Fault{})
			// The first pod is replaced before its exit is classified. Each later one waits a second or more.
			if tries := e.everMade(pool); tries[4].FirstSeen.Sub(tries[0].FirstSeen) < 3*time.Second {
				e.T.Errorf("five tries took only %s", tries[4].FirstSeen.Sub(tries[0].FirstSeen))
			}
			e.recovers(pool, 1)
			same(e, "failed starts were counted", true, e.metric(pool, "failed_starts_total", "reason", "StartsFailing") >= 3)
		})
	}
	e.run("a crash loop is reported, and ends by itself", func(e *env) {
		e.Node.SetFault("loop", fakenode.Fault{ExitCode: new(2)})
		e.addPool("loop", "maxRunners: 2", shrinkAtOnce)
		e.waitForFault("loop", v1alpha1.ReasonStartsFailing, "exits with code 2")
		e.WaitForPods("loop", 2)
		e.Node.SetFault("loop", fakenode.Fault{})
		e.recovers("loop", 1)
	})
	e.run("a pod that is not online after startTimeout is replaced", func(e *env) {
		e.Node.SetFault("hang", fakenode.Fault{Hang: true})
		e.addPool("hang", "{ephemeral: true, startTimeout: 2s}", noPeriod)
		first := e.WaitForPods("hang", 1)[0]
		e.waitForFault("hang", v1alpha1.ReasonStartsFailing, "within 2s", "spec.startTimeout")
		e.waitUntilPodGone(first)
		same(e, "still registered", false, e.registered(first.Name))
		e.Node.SetFault("hang", fakenode.Fault{})
		e.PatchSpec("hang", "startTimeout: 10m", image(newImage))
		e.recovers("hang", 1)
	})
	e.run("the eviction of an idle runner is no failed start", func(e *env) {
		e.addPool("evicted", "ephemeral: true", noPeriod)
		for range 6 {
			pod := e.settle("evicted", 1)[0]
			e.Must(e.Node.Evict(e.T.Context(), pod))
			e.waitUntilPodGone(pod)
		}
		e.recovers("evicted", 1)
		same(e, "failed starts and lost jobs", 0, e.metric("evicted", "failed_starts_total")+e.metric("evicted", "lost_jobs_total"))
		e.assertNoWarning("evicted")
	})
}

func TestPodsThatCannotStart(t *testing.T) {
	e := start(t)
	e.Node.SetUnpullable(absentImage)
	for kind, field := range kinds {
		e.run("a failed pull counts against maxRunners but not as capacity, in a pool that is "+kind, func(e *env) {
			e.addPool(kind, field, image(absentImage), "maxRunners: 2", noPeriod)
			e.waitForFault(kind, v1alpha1.ReasonImagePullFailed, absentImage, "imagePullSecrets")
			e.WaitForPods(kind, 2)
			e.PatchSpec(kind, image(newImage))
			e.recovers(kind, 1)
		})
	}
	e.run("an unschedulable pod is reported, and left for the node autoscaler", func(e *env) {
		e.Node.SetFault("large", fakenode.Fault{Unschedulable: fakenode.NoCPU})
		e.addPool("large", "{ephemeral: true, startTimeout: 1s}")
		e.assertSays(e.WaitForCondition("large", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonUnschedulable).Message, "Insufficient cpu")
		pod := e.Pods("large")[0]
		e.stays("large", "one pod waits", func() bool { return len(e.everMade("large")) == 1 })
		e.PatchSpec("large", "startTimeout: 10m")
		e.WaitUntilObserved("large")
		e.Node.SetFault("large", fakenode.Fault{})
		same(e, "the pod", pod.UID, e.settle("large", 1)[0].UID)
	})
	e.run("a runner under a name of its own is reported, and its job is spared", func(e *env) {
		e.addPool("alias", "podTemplateSpec: {spec: {containers: [{name: runner, image: myoung34/github-runner, "+
			"envFrom: [{secretRef: {name: alias-regtoken}}], "+
			"env: [{name: RUNNER_SCOPE, value: org}, {name: ORG_NAME, value: acme}, {name: LABELS, value: alias}]}]}}", "maxRunners: 1")
		job := e.hold(1, "alias")
		pod := e.Pods("alias")[0]
		e.PatchSpec("alias", "startTimeout: 1s")
		e.waitForFault("alias", v1alpha1.ReasonRunnerNameMismatch, "RUNNER_NAME")
		e.WaitFor("the pod's deletion", func() bool { return e.Get(pod.Name, pod) && pod.DeletionTimestamp != nil })
		e.stays("alias", "the pod keeps its whole grace period", func() bool {
			return e.Get(pod.Name, pod) && *pod.DeletionGracePeriodSeconds == 3600
		})
		e.PatchSpec("alias", "suspend: true")
		e.finish(job...)
		e.waitUntilPodGone(pod)
	})
}

func TestAnOldRunnerVersion(t *testing.T) {
	e := start(t)
	const refused, aging = "2.300.0", "2.301.0"
	e.GitHub.SetVersion(fakegithub.Version{Version: refused, JobsEnd: time.Now().Add(-time.Hour)})
	e.GitHub.SetVersion(fakegithub.Version{Version: aging, JobsEnd: time.Now().Add(72 * time.Hour)})
	for kind, field := range kinds {
		e.run("is named in a condition and a metric of a pool that is "+kind, func(e *env) {
			e.addPool(kind, field, image("ghcr.io/actions/actions-runner:"+refused))
			e.waitForFault(kind, v1alpha1.ReasonRunnerVersionRefused, "Set a current runner image")
			e.WaitFor("the metric", func() bool { return e.metric(kind, "scaling_limited", "reason", "RunnerVersionRefused") == 1 })
			e.PatchSpec(kind, image(newImage))
			e.recovers(kind, 1)
		})
	}
	e.run("is warned of ahead", func(e *env) {
		e.addPool("aging", image("ghcr.io/actions/actions-runner:"+aging))
		e.assertSays(e.WaitForCondition("aging", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonRunnerVersionAging).Message, aging)
		e.settle("aging", 1)
	})
}

func TestARunnerThatRestartsWithAnExpiredTokenGetsANewOne(t *testing.T) {
	e := start(t)
	e.applyGAROs("restarting-single-use")
	pod := e.settle("sandbox", 1)[0]

	// The token's hour passes while the operator is away.
	e.Must(e.Operator.Stop())
	e.GitHub.ExpireRegistrationTokens()
	var secret corev1.Secret
	e.Get("sandbox-regtoken", &secret)
	secret.Annotations[v1alpha1.AnnotationExpiry] = fmt.Sprint(time.Now().Unix())
	e.Must(e.Client.Update(t.Context(), &secret))
	e.serve("sandbox")
	e.WaitFor("a crash loop", func() bool { return e.Get(pod.Name, pod) && pod.Status.ContainerStatuses[0].RestartCount > 1 })

	e.Must(e.Operator.Start(t.Context()))
	e.serve("sandbox")
}

func TestPodEventsAreActedOnWithoutWaitingForThePeriod(t *testing.T) {
	e := start(t)
	for kind, field := range kinds {
		e.run("a deleted pod is deregistered and replaced in a pool that is "+kind, func(e *env) {
			e.addPool(kind, field, noPeriod)
			pod := e.settle(kind, 1)[0]
			e.Delete(pod)
			e.waitUntilPodGone(pod)
			e.recovers(kind, 1)
			e.assertNoWarning(kind)
		})
		pool := kind + "-removed"
		e.run("a runner that an admin removes at GitHub comes back in a pool that is "+kind, func(e *env) {
			e.addPool(pool, field, noPeriod, shrinkAtOnce)
			e.settle(pool, 1)
			e.GitHub.RemoveRunner(e.runners(pool)[0].ID)
			e.serve(pool)
		})
	}
}
