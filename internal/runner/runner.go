// Package runner is the lifecycle of one runner: its pod, its registration at GitHub and its job.
//
// A Runner changes only through Apply, which takes an Event and returns the transitions that it caused. Rules says
// what to do for a runner next. Neither has a client, a clock or a goroutine. Package pool drives both.
package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
)

// Runner is all that the operator knows of one runner. Read its fields freely, but change them only through Apply.
type Runner struct {
	// Name is the name of both the pod and the registration.
	Name string
	// FirstSeen is when this operator learned of the runner.
	FirstSeen time.Time

	// Variant is what this operator asked for when it created the pod. It is zero for a pod that it found.
	Variant  Variant
	PodState PodState
	// Pod is the newest view of the pod. It stays after the pod has gone.
	Pod Pod
	// Run is replaced whole when the runner container restarts.
	Run Run
	// Job outlives a run, because the source of demand knows nothing of restarts.
	Job Job
	// Removal is set from the first step of a removal until the pod is gone or GitHub refuses.
	Removal Reason

	Expectation Expectation
	// InFlight is the one action that has begun and not ended, if any.
	InFlight ActionType
	// Retries has a backoff for each action that is failing, so that one cannot hold up another.
	Retries map[ActionType]Retry

	// transitions collects what the current call to Apply returns.
	transitions []Transition
}

// PodState is whether a runner has a pod.
type PodState string

// The states of a runner's pod.
const (
	// Expected pods are being created, or were in the initial list, and the informer has not shown them yet.
	Expected PodState = "Expected"
	// Ambiguous pods come from a create that got no answer. They may exist, or appear later.
	Ambiguous PodState = "Ambiguous"
	Present   PodState = "Present"
	// Terminating pods are being deleted.
	Terminating PodState = "Terminating"
	// Gone pods do not exist. Their registration may remain.
	Gone PodState = "Gone"
	// Orphaned is a registration that has one of the pool's names and no pod that we know of.
	Orphaned PodState = "Orphaned"
	// NotOwned is such a registration whose pod turned out to belong to someone else.
	NotOwned PodState = "NotOwned"
)

// Job is the latest job that the source of demand has named for a runner.
type Job struct {
	demand.Job
	// Running is true while the source still says that the job runs.
	Running bool
	// OnPod is set once the pod's annotations name the job.
	OnPod bool
}

// New returns a runner whose pod is about to be created.
func New(name string, now time.Time) Runner {
	r := Discovered(name, now)
	r.Run.Registration.State, r.Expectation = Unregistered, Expectation{}
	return r
}

// Discovered returns a runner whose pod is said to exist. The pod is read at once unless the informer shows it.
func Discovered(name string, now time.Time) Runner {
	return Runner{Name: name, FirstSeen: now, PodState: Expected, Run: newRun(0, now), Expectation: Expectation{ReadAt: now}}
}

// Orphan returns a runner that only GitHub's list shows.
func Orphan(name string, now time.Time) Runner {
	return Runner{Name: name, FirstSeen: now, PodState: Orphaned, Run: newRun(0, now)}
}

// HasPod is true while the pod is known to exist.
func (r *Runner) HasPod() bool { return r.PodState == Present || r.PodState == Terminating }

// MayHavePod is true unless the pod is known not to exist.
func (r *Runner) MayHavePod() bool {
	return r.HasPod() || r.PodState == Expected || !r.Expectation.CreateDeadline.IsZero()
}

// CanRun is true while the pod exists and its runner container has not ended for good.
func (r *Runner) CanRun() bool { return r.HasPod() && r.Pod.Phase != Ended }

// HasJob is true while the runner works on a job, even in a terminating pod.
func (r *Runner) HasJob() bool { return r.CanRun() && r.Run.Activity == Working }

// MayBeRegistered is true unless GitHub is known to have no registration of the runner's name.
func (r *Runner) MayBeRegistered() bool {
	state := r.Run.Registration.State
	return state != Unregistered && state != Deregistered
}

// NothingLeft is true once nothing of the runner is left to act on.
func (r *Runner) NothingLeft() bool {
	return r.PodState == Gone && !r.MayHavePod() && !r.MayBeRegistered() && r.InFlight == "" && !r.Job.Running && r.Run.Outcome != InDoubt
}

// Counts reports whether the runner counts toward maxRunners. A terminating pod stops counting at its deadline if it
// can run nothing more. One on a dead node never finishes terminating, and must not block its replacement.
func (r *Runner) Counts(now time.Time) bool {
	over := r.PodState == Terminating && !now.Before(r.Pod.Deadline) && (r.Pod.NodeSilent || r.Pod.RunningContainers == "")
	return r.MayHavePod() && (!over || !r.Expectation.CreateDeadline.IsZero())
}

// canRegister is true while the pod can register by itself, so that GitHub's not knowing the runner settles nothing.
func (r *Runner) canRegister(now time.Time) bool {
	beyondReach := r.PodState == Terminating && (r.Pod.NodeSilent || !now.Before(r.Pod.Deadline))
	return r.CanRun() && r.Pod.Kind != JIT && !beyondReach
}

// canRestartAndRegister is true for a pod that the kubelet can restart, to register and take a job, before it hears of the pod's
// deletion. Such a pod keeps its grace period: the drain hook waits for that job, and ends at once without one.
func (r *Runner) canRestartAndRegister() bool {
	return r.Pod.Kind == TokenAlways && r.Pod.Hook == DrainHook && r.CanRun() && !r.Pod.NodeSilent
}
