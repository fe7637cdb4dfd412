package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// ActionType is something that the operator does for a runner. A runner has at most one action in flight.
type ActionType string

// The actions. Each is logged under its name.
const (
	// Create makes the pod.
	Create ActionType = "Create"
	// Register gets a JIT config, stores it and lifts the pod's gate.
	Register ActionType = "Register"
	// Mark sets or clears the pod's busy label.
	Mark ActionType = "Mark"
	// Cordon annotates the pod and removes the runner's custom labels at GitHub. Uncordon undoes both.
	Cordon   ActionType = "Cordon"
	Uncordon ActionType = "Uncordon"
	// Deregister asks GitHub to remove the runner.
	Deregister ActionType = "Deregister"
	// Delete deletes the pod.
	Delete ActionType = "Delete"
	// Confirm reads the pod from the API server, past the informer.
	Confirm ActionType = "Confirm"
	// Adopt gives the pod what every pod of the pool has, and removes GARO's finalizer.
	Adopt ActionType = "Adopt"
)

func (t ActionType) callsGitHub() bool { return t == Deregister || t == Cordon || t == Uncordon }

// Reason is why a runner is removed.
type Reason string

// The reasons.
const (
	Surplus        Reason = "surplus"
	Outdated       Reason = "outdated"
	Draining       Reason = "draining"
	Exited         Reason = "exited"
	NotStarting    Reason = "not starting"
	Unresponsive   Reason = "unresponsive"
	SidecarFailed  Reason = "sidecar failed"
	LabelsUnknown  Reason = "labels unknown"
	PodTerminating Reason = "terminating"
	NoPod          Reason = "no pod"
	DrainTimedOut  Reason = "drainTimeout"
	NoNode         Reason = "no node"
	Moved          Reason = "placement"
	VolumeUnusable Reason = "cache volume unusable"
	VolumeRetired  Reason = "cache volume retired"
)

// Action is one action for one runner, with all that is needed to carry it out.
type Action struct {
	Type ActionType
	// Rule names the rule that chose the action, and Reason is set if the action is a step of a removal.
	Rule   string
	Reason Reason
	Runner string
	// Pod is the pod as last seen, and Run the number of its run.
	Pod Pod
	Run int
	// Began is when the action was handed out.
	Began time.Time

	// Variant is the pod that Create builds.
	Variant Variant
	// Lease is the cache volume that Create gives the pod.
	Lease volumes.Lease

	// RunnerID is the registration, if it is known.
	RunnerID int64
	// Labels are those that Uncordon restores.
	Labels []string

	// Grace is the grace period that Delete asks for.
	Grace time.Duration
	// IfUnchanged makes Delete leave a pod that has changed since it was seen.
	IfUnchanged bool

	// Busy and Job are what Mark writes. Job has no ID where the source names none.
	Busy bool
	Job  demand.Job
}

// HasFixedID is true if RunnerID is the only registration that the pod can have. Any other pod's must be looked up by
// name, because a DELETE of a stale id succeeds too.
func (a *Action) HasFixedID() bool {
	return a.Pod.Kind == JIT && a.RunnerID != 0 && a.RunnerID == a.Pod.RunnerID
}

// Action returns the action for a step.
func (r *Runner) Action(step Step, now time.Time) Action {
	a := Action{
		Type: step.Action, Rule: step.Rule, Reason: step.Reason, Grace: step.Grace,
		Runner: r.Name, Pod: r.Pod, Run: r.Run.Number, Began: now, RunnerID: r.Run.Registration.ID,
	}
	switch a.Type {
	case Create:
		a.Variant = r.Variant
	case Delete:
		// Since we saw it, a gated pod may have got its config, and a Token pod may have started and registered.
		a.IfUnchanged = a.Reason == NoNode || r.Pod.Phase == Gated || r.Pod.Kind != JIT && r.CanRun() && a.Reason != DrainTimedOut
	case Uncordon:
		a.Labels = r.Run.Registration.Labels.Custom()
	case Mark:
		if a.Busy = r.HasJob(); r.Job.Running {
			a.Job = r.Job.Job
		}
	}
	return a
}

// Result is what came of an action.
type Result struct {
	Problem *problem.Problem
	// Ambiguous is set beside Problem when the write may have taken effect all the same.
	Ambiguous bool

	// Pod is the pod as the API server returned it.
	Pod *Pod
	// Gone means that there is no such pod, and NotOwned that it is not this pool's.
	Gone, NotOwned bool
	// Changed is set beside Pod when Delete left it, because of IfUnchanged.
	Changed bool

	// Lease is what came of the write to a claim that preceded Create.
	Lease volumes.Outcome
	// RunnerID is the registration that Register made, even if a later step failed.
	RunnerID int64
	// Answer is GitHub's answer to Deregister.
	Answer Answer
}

// Answer is how a deregistration ended.
type Answer string

// The answers.
const (
	// AnswerRemoved means that the runner's registration is gone. For a JIT runner, it may have gone before.
	AnswerRemoved Answer = "removed"
	// AnswerNotFound means that a lookup by name found no registration.
	AnswerNotFound Answer = "already gone"
	// AnswerReplaced means that the pod registered again while its registration was being removed.
	AnswerReplaced Answer = "registered again"
	// AnswerBusy means that GitHub refused, because the runner has a job.
	AnswerBusy Answer = "refused: busy"
)
