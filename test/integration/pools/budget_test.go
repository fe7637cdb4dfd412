package pools

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// assertBudgetHolds waits until Kubernetes has counted so many ready pods under a pool's budget. The budget must then
// allow no eviction, and match no stock alert: each needs pods to be desired or expected.
func (e *env) assertBudgetHolds(pool string, healthy int32, pods ...*corev1.Pod) {
	e.T.Helper()
	budget := &policyv1.PodDisruptionBudget{}
	e.WaitFor(fmt.Sprintf("a budget with %d healthy pods", healthy), func() bool {
		return e.Get(pool+"-busy", budget) && budget.Status.ObservedGeneration == budget.Generation && budget.Status.CurrentHealthy == healthy
	})
	status := budget.Status
	same(e, "desired, expected and allowed", [3]int32{}, [3]int32{status.DesiredHealthy, status.ExpectedPods, status.DisruptionsAllowed})
	for _, pod := range pods {
		if err := e.evict(pod); !apierrors.IsTooManyRequests(err) {
			e.T.Errorf("evicting %s gave %v", pod.Name, err)
		}
	}
}

// addUncountedPod adds a running pod that a pool's budget selects and the pool does not count. Its gate keeps the
// fake node from writing over its status.
func (e *env) addUncountedPod(pool, name string, ready corev1.ConditionStatus) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name, Labels: map[string]string{v1alpha1.LabelPool: pool, v1alpha1.LabelBusy: "true"}},
		Spec: corev1.PodSpec{
			SchedulingGates: []corev1.PodSchedulingGate{{Name: "example.com/held"}},
			Containers:      []corev1.Container{{Name: "job", Image: "job"}},
		},
	}
	e.Create(pod)
	status := fmt.Sprintf(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": %q}]}}`, ready)
	e.Must(e.Client.Status().Patch(e.T.Context(), pod, client.RawPatch(types.MergePatchType, []byte(status))))
	return pod
}

func TestTheDisruptionBudgetIsNeverUnmetAndAllowsNoEviction(t *testing.T) {
	e := start(t)
	e.addPool("ci", "maxRunners: 1")
	e.settle("ci", 1)
	e.assertBudgetHolds("ci", 0)

	job := e.hold(1, "ci")[0]
	busy := e.waitForMark(job)
	e.assertBudgetHolds("ci", 1, busy)
	ready, unready := e.addUncountedPod("ci", "ready", corev1.ConditionTrue), e.addUncountedPod("ci", "unready", corev1.ConditionFalse)
	e.assertBudgetHolds("ci", 2, busy, ready, unready)
	e.finish(job)
	e.WaitFor("the busy label to go", func() bool { return e.podOfJob(job).Labels[v1alpha1.LabelBusy] == "" })
	e.Must(e.Client.Delete(t.Context(), ready, client.GracePeriodSeconds(0)))
	e.assertBudgetHolds("ci", 0, unready)
	e.Must(e.Client.Delete(t.Context(), unready, client.GracePeriodSeconds(0)))

	for verb, want := range map[string]int{"create": 1, "update": 0, "delete": 0} {
		same(e, verb+"s of the budget", want, len(e.Proxy.Requests(rig.Match{Verb: verb, Resource: "poddisruptionbudgets"})))
	}
}

func TestAnUnmetBudgetIsCorrectedThoughThePoolHasNoPods(t *testing.T) {
	e := start(t)
	e.addPool("ci")
	e.settle("ci", 1)
	e.assertBudgetHolds("ci", 0)
	e.PatchSpec("ci", "suspend: true")
	e.WaitForPods("ci", 0)
	e.Must(e.Operator.Stop())
	budget := &policyv1.PodDisruptionBudget{}
	e.Get("ci-busy", budget)
	before := budget.DeepCopy()
	budget.Spec.MinAvailable = new(intstr.FromInt(3))
	e.Must(e.Client.Patch(t.Context(), budget, client.MergeFrom(before)))

	e.StartOperator()
	e.WaitFor("the budget to be written", func() bool { return e.Get("ci-busy", budget) && budget.Generation == 3 })
	e.assertBudgetHolds("ci", 0)
}

func TestWithoutADisruptionBudgetABusyPodIsEvictedAndItsJobFinishes(t *testing.T) {
	e := start(t)
	job := e.busyPool("ci")
	busy := e.waitForMark(job)
	e.assertBudgetHolds("ci", 1, busy)

	e.PatchSpec("ci", "disruptionBudget: false")
	e.WaitFor("the budget to go", func() bool { return !e.Get("ci-busy", &policyv1.PodDisruptionBudget{}) })
	same(e, "the busy pod's marks", [3]string{"true", "false", "true"}, marks(e.podOfJob(job)))
	e.Must(e.evict(busy))
	e.WaitFor("a replacement", func() bool { return len(e.online("ci")) == 3 })
	e.stays("ci", "the job runs on", func() bool { return e.GitHub.Job(job).Outcome == "" })
	e.finish(job)
	e.waitUntilPodGone(busy)
	e.assertNoWarning("ci")

	e.PatchSpec("ci", "disruptionBudget: true")
	e.assertBudgetHolds("ci", 0)
}
