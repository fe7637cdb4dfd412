package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// exitKilled is the exit code after SIGKILL.
const exitKilled = 137

// causeOfExit says what ended the runner container, if that was something which waits for no job.
func causeOfExit(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) runner.Cause {
	if exit != nil && exit.Reason == "OOMKilled" {
		return runner.OOMKilled
	}
	switch pod.Status.Reason {
	case "Evicted":
		return runner.Evicted
	case "Preempting":
		return runner.Preempted
	case "Terminated", "NodeShutdown", "NodeLost":
		return runner.NodeLost
	}
	switch disrupted := disruption(pod); {
	case exit == nil, condition(pod, corev1.DisruptionTarget).Reason == corev1.PodReasonTerminationByKubelet:
		return disrupted
	case exit.ExitCode == exitKilled && pod.DeletionTimestamp != nil:
		return cmp.Or(disrupted, runner.Deleted)
	case exit.ExitCode == exitKilled:
		return disrupted
	case exit.ExitCode == podspec.ExitListenerCrashed:
		return runner.Crashed
	default:
		// Any other disruption is graceful, and the preStop hook may have seen the job to its end.
		return ""
	}
}

// disruption says why the cluster is taking a pod away, if it is.
func disruption(pod *corev1.Pod) runner.Cause {
	switch target := condition(pod, corev1.DisruptionTarget); {
	case target.Status != corev1.ConditionTrue:
		return ""
	case target.Reason == corev1.PodReasonPreemptionByScheduler:
		return runner.Preempted
	case target.Reason == "DeletionByPodGC",
		target.Reason == "DeletionByTaintManager" && condition(pod, corev1.PodReady).Status != corev1.ConditionTrue:
		return runner.NodeLost
	default:
		return runner.Evicted
	}
}

// whyBlocked finds a container that the kubelet cannot start.
func whyBlocked(pod *corev1.Pod) *problem.Problem {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if c.State.Waiting == nil {
			continue
		}
		message := Clip(c.State.Waiting.Message)
		switch c.State.Waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return problem.New(v1alpha1.ReasonImagePullFailed, "Image %q of container %q cannot be pulled (%s).", c.Image, c.Name, message).
				WithFix("Correct %s or imagePullSecrets in spec.podTemplateSpec.", imageField(c.Name))
		case "CreateContainerConfigError":
			if strings.Contains(message, "failed to sync") {
				// A busy kubelet has not read the Secret or ConfigMap yet.
				continue
			}
			if pod.Annotations[v1alpha1.AnnotationGateLost] != "" && strings.Contains(message, fmt.Sprintf("secret %q not found", pod.Name)) {
				// The kubelet looked before the JIT config was stored, and will look again.
				continue
			}
			return problem.New(v1alpha1.ReasonConfigMissing, "Container %q cannot be set up (%s).", c.Name, message).
				WithFix("Create what is missing, or correct spec.podTemplateSpec.")
		case "CreateContainerError", "RunContainerError":
			return cannotRun(c.Name, message)
		}
	}
	return failedInit(pod)
}

func imageField(container string) string {
	if container == podspec.CopyContainer {
		return "spec.runnerFrom,"
	}
	return "the image"
}

func failedInit(pod *corev1.Pod) *problem.Problem {
	for _, c := range pod.Status.InitContainerStatuses {
		if exit := lastExit(&c); exit != nil && exit.ExitCode != 0 && c.State.Running == nil {
			fix := "Read its log, and correct it in spec.podTemplateSpec."
			if c.Name == podspec.CopyContainer {
				fix = "Check that spec.runnerFrom is an image of GitHub's runner, and that the pod has room for the copy."
			}
			return problem.New(v1alpha1.ReasonStartsFailing, "Container %q exits with code %d before the runner starts.", c.Name, exit.ExitCode).
				WithQuote(outputOf(pod, exit)).WithFix("%s", fix)
		}
	}
	return nil
}

func cannotRun(container, message string) *problem.Problem {
	return problem.New(v1alpha1.ReasonStartsFailing, "Container %q cannot be started (%s).", container, message).
		WithFix("Check its image and command in spec.podTemplateSpec.")
}

// deadSidecar finds a container beside a running runner that has failed, and that the kubelet will not restart. One
// that exits 0 has done its work.
func deadSidecar(pod *corev1.Pod) *problem.Problem {
	if pod.Spec.RestartPolicy != corev1.RestartPolicyNever || pod.DeletionTimestamp != nil {
		return nil
	}
	for _, c := range pod.Status.ContainerStatuses {
		if exit := c.State.Terminated; exit != nil && exit.ExitCode != 0 {
			return problem.New(v1alpha1.ReasonStartsFailing,
				"Container %q exits with code %d beside an idle runner, so the pod is replaced.", c.Name, exit.ExitCode).
				WithQuote(outputOf(pod, exit)).WithFix("Read its log. To have it restarted, make it an init container with restartPolicy: Always.")
		}
	}
	return nil
}

func whyUnschedulable(pod *corev1.Pod) *problem.Problem {
	scheduled := condition(pod, corev1.PodScheduled)
	if scheduled.Status != corev1.ConditionFalse || scheduled.Reason != corev1.PodReasonUnschedulable {
		return nil
	}
	return problem.New(v1alpha1.ReasonUnschedulable, "No node fits a runner pod (%s).", Clip(scheduled.Message)).
		WithFix("Wait for the node autoscaler, add nodes, or ask for less in spec.podTemplateSpec.")
}

// pendingStatus quotes what the kubelet says of a pod whose runner it has not started.
func pendingStatus(pod *corev1.Pod, runnerStatus *corev1.ContainerStatus) string {
	for _, c := range pod.Status.InitContainerStatuses {
		// A native sidecar that has started is ready, and runs on beside the rest.
		if c.State.Running != nil && !c.Ready {
			return fmt.Sprintf("init container %q is still running", c.Name)
		}
	}
	if runnerStatus.State.Waiting == nil {
		return ""
	}
	status := fmt.Sprintf("container %q is waiting with reason %s", runnerStatus.Name, runnerStatus.State.Waiting.Reason)
	if condition(pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionFalse {
		status += ", and PodReadyToStartContainers is False, so a volume, the pod's sandbox or an image is not ready"
	}
	return status
}

// whyNeverRan explains a pod that ended before its runner began.
func whyNeverRan(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) *problem.Problem {
	if exit != nil && (exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun") {
		return cannotRun("runner", Clip(exit.Message))
	}
	if init := failedInit(pod); init != nil || pod.Status.Reason == "" {
		return init
	}
	return problem.New(v1alpha1.ReasonStartsFailing, "The node rejected a runner pod (%s: %s).", pod.Status.Reason, Clip(pod.Status.Message)).
		WithFix("Check the node, and the resources in spec.podTemplateSpec.")
}
