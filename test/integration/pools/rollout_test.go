package pools

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func withImage(pods []*corev1.Pod, image string) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return rig.RunnerContainer(&pod.Spec).Image != image })
}

func TestRollout(t *testing.T) {
	e := start(t)
	e.Node.SetUnpullable(absentImage)
	for kind, field := range kinds {
		e.run("a new image replaces idle runners, and a busy one after its job, in a pool that is "+kind, func(e *env) {
			e.addPool(kind, field, image(oldImage), "{minRunners: 3, minTtl: 1h}")
			e.settle(kind, 3)
			job := e.hold(1, kind)[0]
			e.PatchSpec(kind, image(newImage))
			e.WaitFor("only the busy runner to be old", func() bool {
				return slices.Equal(names(withImage(e.Pods(kind), oldImage)), []string{e.GitHub.Job(job).RunnerName})
			})
			e.WaitForCondition(kind, v1alpha1.ConditionProgressing, v1alpha1.ReasonRollingOut)
			e.finish(job)
			same(e, "pods with the new image", 3, len(withImage(e.settle(kind, 3), newImage)))
			e.assertNoWarning(kind)
		})
		full := kind + "-full"
		e.run("a pool at maxRunners rolls without going bare, when it is "+kind, func(e *env) {
			e.addPool(full, field, image(oldImage), "{minRunners: 2, maxRunners: 2}", noPeriod)
			e.settle(full, 2)
			e.PatchSpec(full, image(newImage))
			e.WaitFor("two new runners", func() bool {
				if len(e.online(full)) == 0 {
					e.T.Fatal("no runner is online")
				}
				return len(withImage(e.Pods(full), newImage)) == 2
			})
			e.recovers(full, 2)
		})
	}
	e.run("a bad image costs no runner, and going back costs none either", func(e *env) {
		e.addPool("bad", image(oldImage), shrinkAtOnce, "{ephemeral: true, minRunners: 2}")
		pods := e.settle("bad", 2)
		e.PatchSpec("bad", image(absentImage))
		e.waitForFault("bad", v1alpha1.ReasonImagePullFailed, absentImage)
		e.stays("bad", "the old runners stay", func() bool { return slices.Equal(e.online("bad"), names(pods)) })
		e.PatchSpec("bad", image(oldImage))
		same(e, "pods", names(pods), names(e.settle("bad", 2)))
	})
	e.run("at maxRunners a bad image costs one runner", func(e *env) {
		e.addPool("tight", image(oldImage), "{minRunners: 3, maxRunners: 3}")
		e.settle("tight", 3)
		e.PatchSpec("tight", image(absentImage))
		e.waitForFault("tight", v1alpha1.ReasonImagePullFailed, absentImage)
		e.stays("tight", "two old runners stay", func() bool { return len(e.online("tight")) == 2 })
		e.PatchSpec("tight", image(newImage))
		same(e, "pods with the new image", 3, len(withImage(e.settle("tight", 3), newImage)))
	})
	e.run("sizes and timers replace no runner", func(e *env) {
		e.addPool("sizes", "minRunners: 2")
		pods := e.settle("sizes", 2)
		e.PatchSpec("sizes", "maxRunners: 9", "minTtl: 1m", "deletionOrder: MostRecent", "startTimeout: 1h", "reconciliationPeriod: 2s", shrinkAtOnce)
		e.settle("sizes", 2)
		e.keeps("sizes", pods)
	})
	e.run("an annotation of the template replaces every runner", func(e *env) {
		e.addPool("restart")
		old := e.settle("restart", 1)[0]
		e.PatchSpec("restart", "podTemplateSpec: {metadata: {annotations: {restarted: '1'}}}")
		same(e, "the runner is new", true, e.settle("restart", 1)[0].UID != old.UID)
	})
	e.run("new labels reach GitHub", func(e *env) {
		e.addPool("relabel", "ephemeral: true")
		e.settle("relabel", 1)
		e.PatchSpec("relabel", "labels: [renamed]")
		e.settle("relabel", 1)
		e.serve("renamed")
	})
	e.run("a long-lived pool can become ephemeral and back", func(e *env) {
		e.addPool("convert")
		e.settle("convert", 1)
		for _, kind := range []string{"ephemeral", "long-lived"} {
			e.PatchSpec("convert", kinds[kind])
			e.settle("convert", 1)
			same(e, "JIT", kind == "ephemeral", e.runners("convert")[0].JIT)
		}
		e.assertNoWarning("convert")
	})
}

func TestAnUpgradeWithOtherDefaultsReplacesNoRunner(t *testing.T) {
	e := start(t)
	before := map[string][]*corev1.Pod{}
	var jobs []int64
	for kind, field := range kinds {
		e.addPool(kind, field, "minRunners: 2")
	}
	for kind := range kinds {
		before[kind] = e.settle(kind, 2)
		jobs = append(jobs, e.hold(1, kind)...)
	}
	e.Must(e.Operator.Stop())
	e.StartOperator(rig.OperatorOptions{Flags: []string{"--runner-image", newImage}})
	for kind := range kinds {
		e.PatchSpec(kind, "minRunners: 3")
		after := e.settle(kind, 3)
		same(e, "old pods", names(before[kind]), names(withImage(after, "ghcr.io/actions/actions-runner:latest")))
		same(e, "new pods", 1, len(withImage(after, newImage)))
	}
	e.finish(jobs...)
}
