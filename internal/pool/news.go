package pool

import (
	"fmt"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Happening is something worth a metric, a log line or an event.
type Happening int

// The happenings.
const (
	// CameOnline gives the time since the pod's creation.
	CameOnline Happening = iota + 1
	// JobStarted gives the time that the job waited.
	JobStarted
	// JobFinished gives the time that the job ran.
	JobFinished
	// StartFailed gives a Problem.
	StartFailed
	// JobLost gives a Cause and a Problem.
	JobLost
)

// News tells of a happening, once.
type News struct {
	What    Happening
	Runner  string
	Took    time.Duration
	Cause   Cause
	Problem *problem.Problem
}

// exitVersionRefused is the runner's exit code when GitHub refuses its version.
const exitVersionRefused = 7

func exitProblem(p *Pod) *problem.Problem {
	switch {
	case p.Trouble != nil:
		return p.Trouble
	case p.ExitCode == exitVersionRefused:
		return problem.New(v1alpha1.ReasonRunnerVersionRefused,
			"GitHub refuses the runner's version (exit code 7), so no runner comes online. "+
				"Set a current runner image in spec.podTemplateSpec.")
	case p.Cause == OOMKilled:
		return problem.New(v1alpha1.ReasonStartsFailing,
			"The runner runs out of memory before it takes a job (exit code %d). "+
				"Raise its memory limit in spec.podTemplateSpec.", p.ExitCode)
	default:
		return problem.New(v1alpha1.ReasonStartsFailing,
			"The runner exits with code %d before it takes a job. The pool keeps trying, ever more slowly. "+
				"Read the failed pod's log, and check the image and its variables in spec.podTemplateSpec.", p.ExitCode)
	}
}

func timeoutProblem(p *Pod, timeout time.Duration) *problem.Problem {
	switch {
	case p.Trouble != nil:
		return p.Trouble
	case p.Phase == Running && !p.JIT:
		return problem.New(v1alpha1.ReasonRunnerNameMismatch,
			"A pod ran for %s (spec.startTimeout), yet no runner came online under its name. Either it cannot register "+
				"(read its log) or it uses a name of its own: make the image register under the pod's name, "+
				"which RUNNER_NAME holds.", timeout)
	default:
		return problem.New(v1alpha1.ReasonStartsFailing,
			"A scheduled pod did not come online within %s. Look at its events and log, and check that it can reach "+
				"GitHub, or raise spec.startTimeout.", timeout)
	}
}

var (
	offlineProblem = problem.New(v1alpha1.ReasonStartsFailing,
		"Runners have gone offline at GitHub though their pods still run, and they fill the pool. They are replaced after "+
			"spec.startTimeout. Read their logs, and check their nodes and their way to GitHub.")
	unscheduledProblem = problem.New(v1alpha1.ReasonUnschedulable,
		"No scheduler has taken up a runner pod. Check schedulerName and schedulingGates in spec.podTemplateSpec, "+
			"and any queue that holds pods back.")
)

var lossWords = map[Cause]struct{ what, remedy string }{
	OOMKilled: {"ran out of memory", "raise the memory limit in spec.podTemplateSpec"},
	Evicted:   {"was evicted", "request the memory and ephemeral storage that jobs use, or raise spec.drainTimeout"},
	Preempted: {"was preempted", "give the pods a higher priorityClassName, or run them on nodes that are not reclaimed"},
	NodeLost:  {"lost its node", "look into the node, or keep long jobs off spot nodes"},
	Crashed:   {"exited", "read the job's log at GitHub for a step that stops the runner"},
}

func lossProblem(runner string, job demand.Job, cause Cause) *problem.Problem {
	what := "its job"
	if job.ID != "" {
		what = fmt.Sprintf("job %.100q of %.200q", job.Name, job.Repository)
	}
	words := lossWords[cause]
	return problem.New(v1alpha1.ReasonJobLost, "Runner %s %s (%s) during %s. Run the job again, and %s.",
		runner, words.what, cause, what, words.remedy)
}
