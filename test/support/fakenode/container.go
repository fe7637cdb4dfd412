package fakenode

import (
	"context"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakerunner"
)

const (
	exitKilled     = 137
	exitTerminated = 143
)

type role int

const (
	mainContainer role = iota
	initContainer
	nativeSidecar
)

// container is one container of a pod, over all its starts.
type container struct {
	spec     corev1.Container
	role     role
	isRunner bool
	status   corev1.ContainerStatus
	files    fakerunner.State
	// image is what the spec's image stood for at the last start.
	image string

	// process is nil unless the container is running.
	process *process
	// notBefore holds back the next start, after an exit or a failed attempt.
	notBefore time.Time
	backoff   time.Duration
}

// process is one run of a container.
type process struct {
	// These are nil for a container that only sleeps.
	signals, listenerSignals chan os.Signal
	cancel                   context.CancelFunc
	terminationMessage       string

	// forcedExit replaces the process's own exit code.
	forcedExit *forcedExit
	hook       preStop
	// terminatedAt is when it got SIGTERM.
	terminatedAt time.Time
}

type forcedExit struct {
	exitCode int
	reason   string
}

func containersOf(pod *corev1.Pod) []*container {
	var all []*container
	add := func(spec corev1.Container, role role, isRunner bool) {
		c := &container{spec: spec, role: role, isRunner: isRunner}
		c.status = corev1.ContainerStatus{Name: spec.Name, Image: spec.Image}
		if len(pod.Spec.InitContainers) > 0 {
			c.wait("PodInitializing", "")
		} else {
			c.wait("ContainerCreating", "")
		}
		all = append(all, c)
	}
	for _, spec := range pod.Spec.InitContainers {
		if spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add(spec, nativeSidecar, false)
		} else {
			add(spec, initContainer, false)
		}
	}
	runner := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "runner" })
	if runner < 0 {
		// Admission may have put a sidecar first. The container that is given a JIT config is the one that uses it.
		runner = max(0, slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == "ACTIONS_RUNNER_INPUT_JITCONFIG" })
		}))
	}
	for i, spec := range pod.Spec.Containers {
		add(spec, mainContainer, i == runner && pod.Labels[v1alpha1.LabelPool] != "")
	}
	return all
}

// now is the time as the API server stores it, so that a status that came back equals the one that was sent.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }

func (c *container) wait(reason, message string) {
	c.setState(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

func (c *container) setState(state corev1.ContainerState) {
	if c.status.State.Terminated != nil {
		c.status.LastTerminationState = c.status.State
	}
	c.status.State = state
	c.status.Started = new(state.Running != nil)
	c.status.Ready = state.Running != nil
	if c.role == initContainer {
		c.status.Ready = state.Terminated != nil && state.Terminated.ExitCode == 0
	}
}

func (c *container) began(p *process) {
	if c.hasRun() {
		c.status.RestartCount++
	}
	c.process = p
	c.setState(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now()}})
}

func (c *container) hasRun() bool {
	return c.status.State.Waiting == nil || c.status.LastTerminationState.Terminated != nil
}

// initialized reports whether the containers after this one may start.
func (c *container) initialized() bool {
	if c.role == initContainer {
		return c.status.Ready
	}
	return c.hasRun()
}

func (c *container) exited(exitCode int) {
	end := forcedExit{exitCode: exitCode}
	if c.process.forcedExit != nil {
		end = *c.process.forcedExit
	}
	if end.reason == "" {
		end.reason = "Error"
		if end.exitCode == 0 {
			end.reason = "Completed"
		}
	}
	message := c.process.terminationMessage
	c.process = nil
	c.setState(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: int32(end.exitCode), Reason: end.reason, Message: message,
		StartedAt: c.status.State.Running.StartedAt, FinishedAt: now(),
	}})
}

// kill sends SIGKILL.
func (c *container) kill() {
	switch {
	case c.process == nil:
	case c.process.cancel == nil:
		c.exited(exitKilled)
	default:
		if c.process.forcedExit == nil {
			c.process.forcedExit = &forcedExit{exitCode: exitKilled}
		}
		c.process.cancel()
	}
}

// done reports whether the container has ended and the restart policy leaves it so.
func (c *container) done(policy corev1.RestartPolicy) bool {
	end := c.status.State.Terminated
	switch {
	case end == nil || c.role == nativeSidecar:
		return false
	case policy == corev1.RestartPolicyNever:
		return true
	default:
		return end.ExitCode == 0 && (c.role == initContainer || policy == corev1.RestartPolicyOnFailure)
	}
}
