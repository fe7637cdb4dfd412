package pools

import (
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestAnIdleRunnerWhosePlainSidecarDiesIsReplaced(t *testing.T) {
	e := start(t)
	e.ApplyFile("testdata/faults/plain-sidecar.yaml")
	broken := e.settle("ci", 1)[0]
	e.Must(e.Node.CrashSidecar(t.Context(), broken, "dind", 1))
	e.waitUntilPodGone(broken)
	same(e, "still registered", false, e.registered(broken.Name))
	e.recovers("ci", 1)
}

func TestABusyRunnerWhosePlainSidecarDiesKeepsItsJob(t *testing.T) {
	e := start(t)
	e.ApplyFile("testdata/faults/plain-sidecar.yaml")
	job := e.hold(1, "ci")[0]
	e.Must(e.Node.CrashSidecar(t.Context(), e.podOfJob(job), "dind", 1))
	e.stays("ci", "the job runs on", e.untouched(job))
	e.finish(job)
	e.recovers("ci", 1)
}

// A kubelet that has begun to stop a pod ignores a shorter grace period (kubernetes#83916).
func TestATerminatingPodThatOutlivesItsShortenedGracePeriodStillCounts(t *testing.T) {
	t.Parallel()
	for kind, field := range kinds {
		t.Run(kind, func(t *testing.T) {
			e := start(t)
			e.Node.SetFault(kind, fakenode.Fault{StuckSidecars: true})
			e.addPool(kind, field, "maxRunners: 1", "podTemplateSpec: {spec: {containers: [{name: runner}, {name: exporter, image: exporter}]}}")
			pod := e.settle(kind, 1)[0]
			// The operator shortens the grace period too, which must not come before the kubelet has begun.
			e.Operator.Freeze()
			e.Delete(pod)
			e.WaitFor("the kubelet to begin", func() bool { return !e.Node.Record(pod).PreStopBegan.IsZero() })
			e.Delete(pod, client.GracePeriodSeconds(1))
			e.Operator.Resume()

			alone := func() bool { return len(e.everMade(kind)) == 1 }
			e.HoldsUntil("no second pod is made", alone, rig.Observed("the pod's deadline to pass", func() bool {
				return e.Get(pod.Name, pod) && time.Now().After(pod.DeletionTimestamp.Time)
			}), e.RunnerLists(3), e.Reconciled(kind))
			pool := e.Pool(kind)
			same(e, "currentSize", 1, pool.Status.CurrentSize)
			e.assertSays(rig.Condition(pool, v1alpha1.ConditionScalingLimited).Message, pod.Name, `"exporter"`)

			e.Node.SetFault(kind, fakenode.Fault{})
			e.waitUntilPodGone(pod)
			e.recovers(kind, 1)
		})
	}
}
