package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/times"
)

// Event is something that the operator has learned about a runner. The types below are all the events there are.
type Event interface{ isEvent() }

type (
	// PodCached is the pod as the informer has it.
	PodCached struct{ Pod *Pod }
	// PodNotCached says that the informer lacks the pod.
	PodNotCached struct{}
	// PodDeleted is the last state of a pod that the informer saw deleted.
	PodDeleted struct{ Pod *Pod }
	// Listed is a runner list that was read at a time. The entry is valid if Found is set.
	Listed struct {
		Entry github.Runner
		Found bool
		At    time.Time
	}
	// JobReported is the runner's latest job according to the source of demand. It has no ID if there is none.
	JobReported struct{ Job demand.Job }
	// StartTimedOut says that the runner has not come online within spec.startTimeout.
	StartTimedOut struct{ Timeout time.Duration }
	// ResultMissing says that no source of demand will report the result of a run in doubt.
	ResultMissing struct{}
	// SpecChanged says that the pool's spec or credentials are new, so that what failed may work.
	SpecChanged struct{}
	// ActionBegan and ActionEnded enclose each action.
	ActionBegan struct{ Action *Action }
	// ActionEnded carries the result.
	ActionEnded struct {
		Action *Action
		Result Result
	}
)

func (PodCached) isEvent()     {}
func (PodNotCached) isEvent()  {}
func (PodDeleted) isEvent()    {}
func (Listed) isEvent()        {}
func (JobReported) isEvent()   {}
func (StartTimedOut) isEvent() {}
func (ResultMissing) isEvent() {}
func (SpecChanged) isEvent()   {}
func (ActionBegan) isEvent()   {}
func (ActionEnded) isEvent()   {}

// Apply takes in an event, and returns the transitions that it caused. It is the only writer of a Runner.
func (r *Runner) Apply(event Event, now time.Time) []Transition {
	switch e := event.(type) {
	case PodCached:
		r.onPodCached(e.Pod, now)
	case PodNotCached:
		if r.HasPod() {
			r.Expectation.expect(r.Name, now)
		}
	case PodDeleted:
		r.onPodDeleted(e.Pod, now)
	case Listed:
		r.onListed(e, now)
	case JobReported:
		r.onJobReported(e.Job, now)
	case StartTimedOut:
		r.failStart(r.timeoutProblem(e.Timeout))
	case ResultMissing:
		r.loseJob(r.deletionCause())
	case SpecChanged:
		r.Retries = nil
	case ActionBegan:
		r.onActionBegan(e.Action, now)
	case ActionEnded:
		r.onActionEnded(e.Action, e.Result, now)
	}
	transitions := r.transitions
	r.transitions = nil
	return transitions
}

// Transition is a change in one part of a runner.
type Transition struct {
	From, To Value
	// Problem explains a change to FailedStart or JobLost, and Cause a change to JobLost.
	Problem *problem.Problem
	Cause   Cause
}

// Value is a PodState, Phase, RegistrationState, Activity or Outcome.
type Value interface {
	// Part names the part of the runner that has the value.
	Part() string
}

// Part implements Value.
func (PodState) Part() string { return "pod" }

// Part implements Value.
func (Phase) Part() string { return "phase" }

// Part implements Value.
func (RegistrationState) Part() string { return "registration" }

// Part implements Value.
func (Activity) Part() string { return "activity" }

// Part implements Value.
func (Outcome) Part() string { return "outcome" }

// set changes a part of the runner, records the transition, and reports whether there was one.
func set[V interface {
	Value
	comparable
}](r *Runner, part *V, to V) bool {
	if *part == to {
		return false
	}
	r.transitions = append(r.transitions, Transition{From: *part, To: to})
	*part = to
	return true
}

func (r *Runner) setActivity(to Activity, now time.Time) {
	if to == Working && r.Run.Activity != Working {
		r.Run.onWorkBegins(now)
	}
	if set(r, &r.Run.Activity, to) {
		r.Run.Since = now
	}
}

func (r *Runner) setRegistration(to RegistrationState, at time.Time) {
	registration := &r.Run.Registration
	if set(r, &registration.State, to) {
		registration.Since = at
	}
	registration.CheckedAt = times.Later(registration.CheckedAt, at)
}
