package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Verb is one step in a runner's life. A runner has at most one under way.
type Verb string

// The steps.
const (
	// Create makes the pod.
	Create Verb = "create"
	// Register gets a JIT config, stores it and lifts the pod's gate.
	Register Verb = "register"
	// Mark sets or clears the pod's busy label.
	Mark Verb = "mark"
	// Deregister asks GitHub to remove the runner.
	Deregister Verb = "deregister"
	// Delete deletes the pod.
	Delete Verb = "delete"
	// Confirm reads the pod past the cache.
	Confirm Verb = "confirm"
	// Adopt takes over one of GARO's pods.
	Adopt Verb = "adopt"
)

// Motive is why a runner is removed.
type Motive string

// The motives.
const (
	Surplus      Motive = "surplus"
	Outdated     Motive = "outdated"
	Draining     Motive = "draining"
	Exited       Motive = "exited"
	NotStarting  Motive = "not starting"
	Unresponsive Motive = "unresponsive"
	Terminating  Motive = "terminating"
	Podless      Motive = "no pod"
	TimedOut     Motive = "drainTimeout"
)

// Action is a step to take for one runner.
type Action struct {
	Verb Verb
	// Runner is the name of runner and pod. In a plan it is empty for a new one, which Memory.Begin names.
	Runner string
	// Pod is the pod as last seen.
	Pod    Pod
	Motive Motive

	// RunnerID is the registration to remove. With none, it is looked up by name.
	RunnerID int64
	// CheckName asks Deregister to look for the name when the id is unknown to GitHub. The runner may have
	// registered again, and a token that has lost its access gets the same 404.
	CheckName bool

	// Hurry gives the pod ShortGrace instead of its own grace period.
	Hurry bool
	// IfUnchanged makes Delete leave a pod that has changed since it was seen.
	IfUnchanged bool

	// Busy and Job are what Mark writes. Job has no ID where the source names none.
	Busy bool
	Job  demand.Job

	// Began is set by Memory.Begin.
	Began time.Time
}

// Outcome is what came of an action.
type Outcome struct {
	Problem *problem.Problem
	// Unsure is set beside Problem when the write may have landed all the same.
	Unsure bool

	// Pod is the pod as the API server returned it.
	Pod *Pod
	// Gone means that there is no such pod, and Foreign that it is not this pool's.
	Gone, Foreign bool
	// Changed is set beside Pod when Delete left it, because of IfUnchanged.
	Changed bool

	// RunnerID is the registration that Register made, even if a later step failed.
	RunnerID       int64
	Deregistration github.Deregistration
}
