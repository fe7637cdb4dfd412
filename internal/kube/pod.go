package kube

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// StripPod is the informer's transform. It keeps of a pod only what ReadPod reads, which is a small part of its size.
func StripPod(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	pod.ManagedFields = nil
	pod.Labels = pick(pod.Labels, v1alpha1.LabelPool, v1alpha1.LabelBusy, v1alpha1.LabelFallback, v1alpha1.LabelRunner)
	pod.Annotations = pick(pod.Annotations,
		v1alpha1.AnnotationTemplateHash, v1alpha1.AnnotationRegistration, v1alpha1.AnnotationRunnerID, v1alpha1.AnnotationCordoned,
		v1alpha1.AnnotationRunnerContainer, v1alpha1.AnnotationGateLost,
		v1alpha1.AnnotationRepository, v1alpha1.AnnotationWorkflow, v1alpha1.AnnotationJob, v1alpha1.AnnotationJobURL, v1alpha1.AnnotationRunID,
		v1alpha1.AnnotationJobStarted)
	spec := corev1.PodSpec{
		RestartPolicy: pod.Spec.RestartPolicy, NodeName: pod.Spec.NodeName, SchedulingGates: pod.Spec.SchedulingGates,
		TerminationGracePeriodSeconds: pod.Spec.TerminationGracePeriodSeconds, Resources: requestsOf(pod),
	}
	if container := podspec.RunnerOf(pod); container != nil {
		spec.Containers = []corev1.Container{{Name: container.Name, Image: container.Image, Lifecycle: container.Lifecycle}}
	}
	if volume := podspec.CacheVolumeOf(pod); volume != nil {
		spec.Volumes = []corev1.Volume{*volume}
	}
	pod.Spec = spec
	return pod, nil
}

func pick(from map[string]string, keys ...string) map[string]string {
	picked := make(map[string]string, len(keys))
	for _, key := range keys {
		if value, ok := from[key]; ok {
			picked[key] = value
		}
	}
	return picked
}

// ReadPod reads a runner's pod for the decisions.
func ReadPod(pod *corev1.Pod) runner.Pod {
	graceSeconds := ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	read := runner.Pod{
		Name:            pod.Name,
		UID:             pod.UID,
		Revision:        Revision(pod),
		Hash:            pod.Annotations[v1alpha1.AnnotationTemplateHash],
		Fallback:        pod.Labels[v1alpha1.LabelFallback],
		Kind:            kindOf(pod),
		Hook:            runner.NoHook,
		Created:         pod.CreationTimestamp.Time,
		Grace:           time.Duration(min(graceSeconds, longestGraceSeconds)) * time.Second,
		Disruption:      disruption(pod),
		NodeSilent:      nodeSilent(pod),
		Nominated:       pod.Status.NominatedNodeName != "",
		MarkedBusy:      pod.Labels[v1alpha1.LabelBusy] == "true",
		MarkedCordoned:  pod.Annotations[v1alpha1.AnnotationCordoned] != "",
		LegacyFinalizer: slices.Contains(pod.Finalizers, v1alpha1.LegacyPodFinalizer),
	}
	read.OneJob = read.Kind == runner.JIT
	read.RunnerID, _ = strconv.ParseInt(pod.Annotations[v1alpha1.AnnotationRunnerID], 10, 64)
	read.GateLost = read.Kind == runner.JIT && read.RunnerID == 0 && !hasGate(pod)
	if pod.DeletionTimestamp != nil {
		read.Deadline = pod.DeletionTimestamp.Time
	}
	if pod.Spec.NodeName != "" {
		read.Scheduled = times.Later(read.Created, condition(pod, corev1.PodScheduled).LastTransitionTime.Time)
	}

	var status corev1.ContainerStatus
	var image string
	if container := podspec.RunnerOf(pod); container != nil {
		read.Hook, image = hookOf(pod, container), container.Image
		if i := slices.IndexFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == container.Name }); i >= 0 {
			status = pod.Status.ContainerStatuses[i]
		}
	}
	readPhase(&read, pod, &status)
	readCache(&read, pod, &status)
	read.Details = readDetails(pod, image, &status)
	read.RunningContainers = runningContainers(pod)
	return read
}

// longestGraceSeconds keeps a grace period within what a Duration can hold.
const longestGraceSeconds = 100 * 365 * 24 * 60 * 60

func kindOf(pod *corev1.Pod) runner.Kind {
	switch {
	case pod.Annotations[v1alpha1.AnnotationRegistration] == string(v1alpha1.RegistrationJIT):
		return runner.JIT
	case pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		return runner.TokenAlways
	case pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure:
		return runner.TokenOnFailure
	default:
		return runner.TokenOnce
	}
}

func hookOf(pod *corev1.Pod, container *corev1.Container) runner.Hook {
	switch {
	case podspec.WaitsForJob(pod):
		return runner.DrainHook
	case container.Lifecycle != nil && container.Lifecycle.PreStop != nil:
		return runner.TemplateHook
	default:
		return runner.NoHook
	}
}

// readPhase judges a pod by its runner container: a sidecar may keep the pod Running long after that has ended.
func readPhase(read *runner.Pod, pod *corev1.Pod, status *corev1.ContainerStatus) {
	exit := lastExit(status)
	read.Restarts, read.Cause = int(status.RestartCount), causeOfExit(pod, exit)
	if exit != nil {
		read.ExitCode, read.Output, read.Unfit = int(exit.ExitCode), outputOf(pod, exit), whyImageUnfit(pod, exit)
	}
	willRestart := pod.DeletionTimestamp == nil && (pod.Spec.RestartPolicy == corev1.RestartPolicyAlways ||
		pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && read.ExitCode != 0)

	switch {
	case isOver(pod) || status.State.Terminated != nil && !willRestart:
		read.Phase = runner.Ended
		if exit == nil || exit.StartedAt.Unix() <= 0 && exit.ExitCode != 0 {
			read.Problem = whyNeverRan(pod, exit)
		}
	case status.State.Running != nil:
		read.Phase, read.Problem = runner.Running, deadSidecar(pod)
	case exit != nil:
		read.Phase, read.Problem = runner.Restarting, whyBlocked(pod)
	case hasGate(pod), read.GateLost:
		read.Phase = runner.Gated
	default:
		if read.Phase, read.Problem = runner.Blocked, whyBlocked(pod); read.Problem == nil {
			read.Phase, read.Problem, read.Status = runner.Pending, whyUnschedulable(pod), pendingStatus(pod, status)
		}
	}
}

func hasGate(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: v1alpha1.SchedulingGate})
}

func isOver(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// runningContainers names them all, because a kubelet that is stopping a pod may report no exit until the last.
func runningContainers(pod *corev1.Pod) string {
	var names []string
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses} {
		for _, c := range statuses {
			if c.State.Running != nil && !isOver(pod) {
				names = append(names, strconv.Quote(c.Name))
			}
		}
	}
	return strings.Join(names, ", ")
}

// nodeSilent tells a lost node from the pod alone, which takes no permission to read nodes. The node controller makes
// such a pod unready, and leaves the kubelet's own conditions as they were.
func nodeSilent(pod *corev1.Pod) bool {
	ready := condition(pod, corev1.PodReady)
	return disruption(pod) == runner.NodeLost || ready.Status == corev1.ConditionFalse && ready.Reason != "ReadinessGatesNotReady" &&
		condition(pod, corev1.ContainersReady).Status == corev1.ConditionTrue
}

func lastExit(container *corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if container.State.Terminated != nil {
		return container.State.Terminated
	}
	return container.LastTerminationState.Terminated
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}
