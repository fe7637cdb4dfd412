package pools

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestAnUnschedulableJobPodShowsInTheStatusAndIsNoRunner(t *testing.T) {
	e := start(t)
	e.ApplyFile("../../../config/rbac/job_role.yaml")
	e.addAccount("jobs")
	e.bindJobRole("jobs")
	e.addPool("ci", jobsAs("jobs"), "{minRunners: 2, maxRunners: 2}")
	e.settle("ci", 2)
	job := e.hold(1, "ci")[0]
	runner := e.podOfJob(job).Name
	e.Create(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: runner + "-workflow", Labels: map[string]string{
			"runner-pod": runner, v1alpha1.LabelPool: "ci", v1alpha1.LabelBusy: "true", v1alpha1.LabelRunner: runner,
		}},
		Spec: corev1.PodSpec{NodeSelector: map[string]string{"gpu": "true"}, Containers: []corev1.Container{{Name: "job", Image: "node"}}},
	})

	limit := e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonUnschedulable)
	e.assertSays(limit.Message, "No node fits a job pod", "node affinity/selector", "spec.kubernetesJobs.resources")
	stored := e.Pool("ci")
	same(e, "Ready", metav1.ConditionTrue, rig.Condition(stored, v1alpha1.ConditionReady).Status)
	same(e, "the pool's size", 2, stored.Status.CurrentSize)

	e.Node.AddLabels(map[string]string{"gpu": "true"})
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonNotLimited)
	e.finish(job)
}
