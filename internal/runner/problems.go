package runner

import (
	"cmp"
	"fmt"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// exitVersionRefused is the runner's exit code when GitHub refuses its version.
const exitVersionRefused = 7

// VersionFix is the fix for a runner version that GitHub refuses, or soon will.
const VersionFix = "Set a current runner image, in spec.podTemplateSpec or in spec.runnerFrom. " +
	"With a moving tag such as latest in spec.runnerFrom, your own image needs no rebuild."

// StartProblem says why a runner that is stuck, or whose start has timed out, does not come online.
func (r *Runner) StartProblem(timeout time.Duration) *problem.Problem {
	if r.State() == Stuck {
		return r.exitProblem()
	}
	return r.timeoutProblem(timeout)
}

func (r *Runner) exitProblem() *problem.Problem {
	switch pod := &r.Pod; {
	case pod.Problem != nil:
		return pod.Problem
	case pod.ExitCode == exitVersionRefused:
		return problem.New(v1alpha1.ReasonRunnerVersionRefused,
			"GitHub refuses the runner's version (exit code 7), so no runner comes online.").
			WithFix(VersionFix)
	case pod.Cause == OOMKilled:
		return problem.New(v1alpha1.ReasonStartsFailing,
			"The runner runs out of memory before it takes a job (exit code %d).", pod.ExitCode).
			WithFix("Raise its memory limit in spec.podTemplateSpec.")
	case pod.Unfit != nil:
		return pod.Unfit.WithQuote(pod.Output)
	default:
		return problem.New(v1alpha1.ReasonStartsFailing,
			"The runner exits with code %d before it takes a job. The pool retries with backoff.", pod.ExitCode).
			WithQuote(pod.Output).WithFix("Read the failed pod's log, and check the image and its variables in spec.podTemplateSpec.")
	}
}

func (r *Runner) timeoutProblem(timeout time.Duration) *problem.Problem {
	switch pod := &r.Pod; {
	case pod.Problem != nil:
		return pod.Problem
	case pod.Phase == Running && pod.Kind != JIT:
		return problem.New(v1alpha1.ReasonRunnerNameMismatch,
			"A pod ran for %s (spec.startTimeout), yet no runner came online under its name.", timeout).
			WithFix("Either it cannot register (read its log) or it uses a name of its own: make the image register " +
				"under the pod's name, which RUNNER_NAME holds.")
	default:
		return problem.New(v1alpha1.ReasonStartsFailing, "A scheduled pod did not come online within %s: %s.", timeout, pod.waitsFor()).
			WithFix("Look at its events and log, and check that it can reach GitHub, or raise spec.startTimeout.")
	}
}

// DelayProblem says what a runner that is slow to start waits for.
func (r *Runner) DelayProblem() *problem.Problem {
	delayed := problem.New(v1alpha1.ReasonStartDelayed, "A runner's pod has a node and is slow to start: %s.", r.Pod.waitsFor())
	if r.Pod.Phase == Running {
		return delayed.WithFix("Read the pod's log, and check that it can resolve and reach GitHub.")
	}
	return delayed.WithFix("Read the pod's events with kubectl describe. A large image may only need more time.")
}

func (p *Pod) waitsFor() string {
	switch {
	case p.NodeSilent:
		return "its node has stopped reporting"
	case p.Phase == Running:
		return "the runner container is running, but GitHub does not show the runner online"
	default:
		return cmp.Or(p.Status, "the kubelet has not started the runner container")
	}
}

var losses = map[Cause]struct{ what, fix string }{
	OOMKilled: {"ran out of memory", "raise the memory limit in spec.podTemplateSpec"},
	Evicted:   {"was evicted", "request the memory and ephemeral storage that jobs use, or raise spec.drainTimeout"},
	Preempted: {"was preempted", "give the pods a higher priorityClassName, or run them on nodes that are not reclaimed"},
	NodeLost:  {"lost its node", "look into the node, or keep long jobs off spot nodes"},
	Deleted:   {"had its pod deleted", "delete busy pods with a grace period that is long enough for a job"},
	Crashed:   {"exited", "read the job's log at GitHub for a step that stops the runner"},
}

func (r *Runner) lossProblem(cause Cause) *problem.Problem {
	job := "its job"
	if r.Job.ID != "" {
		job = fmt.Sprintf("job %.100q of %.200q", r.Job.Name, r.Job.Repository)
	}
	loss := losses[cause]
	return problem.New(v1alpha1.ReasonJobLost, "Runner %s %s (%s) during %s.", r.Name, loss.what, cause, job).
		WithFix("Run the job again, and %s.", loss.fix)
}
