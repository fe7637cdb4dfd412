package pools

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// mutateNewPods installs a webhook that applies a JSON patch to the namespace's new pods, and waits until it is in force.
func (e *env) mutateNewPods(patch string) {
	hook := e.ServePodWebhook(nil, rig.PatchPod(patch))
	e.T.Cleanup(hook.Close)
	e.Must(e.Client.Create(e.T.Context(), hook.Configuration))
	e.WaitFor("the webhook to be called", func() bool {
		probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "probe"}, Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "probe", Image: "idle"}}, SchedulingGates: []corev1.PodSchedulingGate{{Name: v1alpha1.SchedulingGate}},
		}}
		return e.Client.Create(e.T.Context(), probe, client.DryRunAll) == nil && len(probe.Spec.Containers) != len(probe.Spec.SchedulingGates)
	})
}

func TestASidecarThatIsInjectedFirstIsNotTakenForTheRunner(t *testing.T) {
	e := start(t)
	e.mutateNewPods(`[{"op": "add", "path": "/spec/containers/0", "value": {"name": "proxy", "image": "mesh-proxy"}}]`)
	e.addPool("ci", "{ephemeral: true, maxRunners: 1}", "podTemplateSpec: {spec: {containers: [{name: main}]}}")
	pod := e.settle("ci", 1)[0]
	e.serve("ci")
	e.waitUntilPodGone(pod)
	e.settle("ci", 1)
	e.assertNoWarning("ci")
}

func TestAJITPoolServesWhenAWebhookStripsItsGate(t *testing.T) {
	e := start(t)
	e.mutateNewPods(`[{"op": "remove", "path": "/spec/schedulingGates"}]`)
	// The node gets to the first pod before its Secret exists.
	missed := make(chan struct{})
	e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "create", Resource: "secrets"}, Times: 1, Before: func(rig.Request) {
		select {
		case <-missed:
		case <-t.Context().Done():
		}
	}})
	e.addPool("ci", "ephemeral: true")
	pod := e.WaitForPods("ci", 1)[0]
	e.WaitFor("the node to miss the Secret", func() bool {
		return e.Get(pod.Name, pod) && slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.State.Waiting != nil && c.State.Waiting.Reason == "CreateContainerConfigError"
		})
	})
	close(missed)
	same(e, "the runner", pod.Name, e.settle("ci", 1)[0].Name)
	e.serve("ci")
	e.serve("ci")
	e.assertNoWarning("ci")
}
