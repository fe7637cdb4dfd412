package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// HasEnded reports whether a pod has succeeded or failed.
func HasEnded(pod *corev1.Pod) bool { return isOver(pod) }

// WhyJobPodWaits returns since when and why no node fits a job pod. The problem is nil for any other job pod.
func WhyJobPodWaits(pod *corev1.Pod) (time.Time, *problem.Problem) {
	if whyUnschedulable(pod) == nil {
		return time.Time{}, nil
	}
	scheduled := condition(pod, corev1.PodScheduled)
	return runner.Later(pod.CreationTimestamp.Time, scheduled.LastTransitionTime.Time),
		problem.New(v1alpha1.ReasonUnschedulable,
			"No node fits a job pod (%s). Its job waits, and fails when the container hooks give up, by default after 10 minutes.",
			Clip(scheduled.Message)).
			WithFix("Wait for the node autoscaler, add nodes, or ask for less in spec.kubernetesJobs.resources or the hooks' template.")
}
