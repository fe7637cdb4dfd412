package kube

import (
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// requestsOf returns the CPU and memory that the scheduler sets aside for a pod, as the pod's own resources.
func requestsOf(pod *corev1.Pod) *corev1.ResourceRequirements {
	all := resource.PodRequests(pod, resource.PodResourcesOptions{})
	if all.Cpu().IsZero() && all.Memory().IsZero() {
		return nil
	}
	return &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: *all.Cpu(), corev1.ResourceMemory: *all.Memory()}}
}

func readDetails(pod *corev1.Pod, image string, status *corev1.ContainerStatus) *runner.PodDetails {
	details := &runner.PodDetails{Node: pod.Spec.NodeName, Image: image, Job: demand.Job{
		Repository: pod.Annotations[v1alpha1.AnnotationRepository], Workflow: pod.Annotations[v1alpha1.AnnotationWorkflow],
		Name: pod.Annotations[v1alpha1.AnnotationJob], URL: pod.Annotations[v1alpha1.AnnotationJobURL],
	}}
	details.Job.RunID, _ = strconv.ParseInt(pod.Annotations[v1alpha1.AnnotationRunID], 10, 64)
	details.Job.StartedAt, _ = time.Parse(time.RFC3339, pod.Annotations[v1alpha1.AnnotationJobStarted])
	if resources := requestsOf(pod); resources != nil {
		details.MilliCPU, details.MemoryBytes = resources.Requests.Cpu().MilliValue(), resources.Requests.Memory().Value()
	}
	// A container that never ran has the times of 1970.
	if exit := lastExit(status); exit != nil && exit.StartedAt.Unix() > 0 {
		details.StartedAt, details.ExitedAt = exit.StartedAt.Time, exit.FinishedAt.Time
	}
	if running := status.State.Running; running != nil {
		details.StartedAt = running.StartedAt.Time
	}
	return details
}
