package pools

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
)

func TestAStartedPodHasNoManagedFieldsAndCanStillBeAppliedTo(t *testing.T) {
	e := start(t)
	e.addPool("ci", kinds["ephemeral"])
	e.settle("ci", 1)
	e.waitForMark(e.hold(1, "ci")[0])
	pod := e.Pods("ci")[0]
	same(e, "managed fields", 0, len(pod.ManagedFields))

	label := applycorev1.Pod(pod.Name, pod.Namespace).WithLabels(map[string]string{"cost-center": "42"})
	applied, err := e.Cluster.Clientset.CoreV1().Pods(pod.Namespace).Apply(t.Context(), label, metav1.ApplyOptions{FieldManager: "billing"})
	e.Must(err)
	same(e, "applied label", "42", applied.Labels["cost-center"])
}
