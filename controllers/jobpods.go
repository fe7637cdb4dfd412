package controllers

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/pool"
)

// readJobPod returns nil for a pod that is no job pod, or that is being deleted.
func readJobPod(pod *corev1.Pod) *pool.JobPod {
	runner := pod.Labels[v1alpha1.LabelRunner]
	if runner == "" || pod.DeletionTimestamp != nil {
		return nil
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	read := &pool.JobPod{
		Name: pod.Name, Runner: runner, HasNode: pod.Spec.NodeName != "",
		FinishedAction: owner != nil && owner.Kind == "Job" && kube.HasEnded(pod),
	}
	read.UnschedulableSince, read.Unschedulable = kube.WhyJobPodWaits(pod)
	return read
}
