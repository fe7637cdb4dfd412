package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// The states of a Runner.
const (
	stateBusy         = "busy"
	stateIdle         = "idle"
	stateStarting     = "starting"
	stateStuck        = "stuck"
	stateOffline      = "offline"
	stateUnregistered = "unregistered"
	stateFinished     = "finished"
	stateTerminating  = "terminating"
	stateNoPod        = "no-pod"
	// stateRunning is all that can be said of a running pod when GitHub cannot be asked.
	stateRunning = "running"
)

// checkRunners sets the pool's pods against the scope's registrations, which are nil if they could not be read.
func (e *examination) checkRunners(ctx context.Context, registered map[string]github.Runner, startTimeout time.Duration) []Runner {
	const check = "runners"
	runners := []Runner{}
	pods, err := e.opCtx.Pods(ctx, e.gar)
	if err != nil {
		e.readFailed(check, "list the pool's pods", err)
		return runners
	}
	hasPod := map[string]bool{}
	for _, pod := range pods {
		hasPod[pod.Name] = true
		runners = append(runners, describe(&pod, registered, startTimeout))
	}
	names := runner.NewNames(e.gar.Name, e.gar.UID)
	for name, registration := range registered {
		if names.Owns(name) && !hasPod[name] {
			runners = append(runners, Runner{Name: name, State: stateNoPod, Detail: registrationState(registration)})
		}
	}
	slices.SortFunc(runners, func(a, b Runner) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })

	before := len(e.Findings)
	report := func(state, what, fix string) {
		some := slices.DeleteFunc(slices.Clone(runners), func(r Runner) bool { return r.State != state })
		if len(some) > 0 {
			e.found(check, Warning, fmt.Sprintf("%s: %s, such as %s.", what, output.Count(len(some), "runner"), some[0].Name),
				strings.NewReplacer("POD", some[0].Name, "POOL", e.gar.Name, "NAMESPACE", e.gar.Namespace).Replace(fix))
		}
	}
	report(stateStuck, "Unable to start", "See why with kubectl describe pod POD -n NAMESPACE")
	report(stateOffline, "Running, but offline at GitHub", "Check the pod's way to GitHub, and read kubectl logs POD -n NAMESPACE")
	report(stateUnregistered, "Running, but not registered under the pod's name",
		"Have the image register under the pod's name, and read kubectl logs POD -n NAMESPACE")
	report(stateNoPod, "Registered without a pod", "The operator removes offline ones in time. To do it now: kubectl gar prune POOL -n NAMESPACE")
	switch {
	case registered == nil:
		e.found(check, Unchecked, "The pods could not be set against GitHub's registrations.", "See the credentials check.")
	case len(e.Findings) == before:
		e.ok(check, "Pods and registrations agree: %s.", output.Count(len(runners), "runner"))
	}
	return runners
}

func describe(pod *corev1.Pod, registered map[string]github.Runner, startTimeout time.Duration) Runner {
	runner := Runner{Name: pod.Name, Created: pod.CreationTimestamp.UTC(), JobURL: pod.Annotations[v1alpha1.AnnotationJobURL]}
	job := []string{pod.Annotations[v1alpha1.AnnotationRepository], pod.Annotations[v1alpha1.AnnotationWorkflow], pod.Annotations[v1alpha1.AnnotationJob]}
	runner.Job = strings.Join(slices.DeleteFunc(job, func(part string) bool { return part == "" }), " > ")

	registration, isRegistered := registered[pod.Name]
	container := runnerState(pod)
	switch obstacle := obstacleOf(pod); {
	case container.Terminated != nil:
		runner.State, runner.Detail = stateFinished, fmt.Sprintf("exit code %d", container.Terminated.ExitCode)
	case pod.Status.Phase == corev1.PodFailed:
		runner.State, runner.Detail = stateFinished, pod.Status.Reason
	case registration.Busy || pod.Labels[v1alpha1.LabelBusy] == "true" && !registration.Online:
		runner.State = stateBusy
	case pod.DeletionTimestamp != nil:
		runner.State = stateTerminating
	case registration.Online:
		runner.State = stateIdle
	case obstacle != "":
		runner.State, runner.Detail = stateStuck, obstacle
	case container.Running != nil && registered == nil:
		runner.State = stateRunning
	case container.Running == nil || time.Since(container.Running.StartedAt.Time) < min(startTimeout, time.Minute):
		runner.State = stateStarting
	case isRegistered:
		runner.State = stateOffline
	default:
		runner.State = stateUnregistered
	}
	return runner
}

func registrationState(registration github.Runner) string {
	switch {
	case registration.Busy:
		return stateBusy
	case registration.Online:
		return stateIdle
	default:
		return stateOffline
	}
}

func runnerState(pod *corev1.Pod) corev1.ContainerState {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == podspec.RunnerContainer(&pod.Spec).Name {
			return status.State
		}
	}
	return corev1.ContainerState{}
}

// obstacleOf returns Kubernetes' word for what keeps a pod from starting, or "".
func obstacleOf(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return condition.Reason
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason) {
			return waiting.Reason
		}
	}
	return ""
}
