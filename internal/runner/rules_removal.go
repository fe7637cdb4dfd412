package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/times"
)

// The rules in this file start a removal. Each looks at one runner alone, so it removes every matching runner at once.
// A removal that must be spread out, or that must cordon a busy runner, is a Selection in package pool instead.
//
// A rule returns r.remove(reason, in), delayed with at or afterListAt. It checks in.Frozen and r.HasJob() itself,
// although GitHub refuses to remove a busy runner in any case. docs/architecture.md shows how to add one.

// selectedByPool removes a runner that the pool has selected, under the name of the pool's rule.
func selectedByPool(r *Runner, in *Inputs) (Step, bool) {
	// GitHub is sure to refuse while the source says that the job runs.
	if !in.Selection.Removes() || r.HasJob() && (r.Pod.OneJob || r.Job.Running) {
		return Step{}, false
	}
	step, possible := r.remove(in.Selection.Reason, in)
	step.Rule = in.Selection.Rule
	return step, possible
}

// startTimeout replaces a runner that has not come online within spec.startTimeout.
func startTimeout(r *Runner, in *Inputs) (Step, bool) {
	deadline, applies := r.StartDeadline(in.StartTimeout)
	if !applies || in.Frozen {
		return Step{}, false
	}
	step, _ := r.remove(NotStarting, in)
	// A pod with the template's own hook becomes removable only at the deadline.
	return step.afterListAt(deadline), r.Removal == "" && (r.Pod.Hook != NoHook || r.Removable(in))
}

// sidecarFailed replaces a runner before it takes a job that would need its dead sidecar.
func sidecarFailed(r *Runner, in *Inputs) (Step, bool) {
	if r.Pod.Phase != Running || r.Pod.Problem == nil || r.State() != Stuck || in.Frozen {
		return Step{}, false
	}
	return r.remove(SidecarFailed, in)
}

// noExitAfterJob replaces a one-job runner that keeps running after its job.
func noExitAfterJob(r *Runner, in *Inputs) (Step, bool) {
	if !r.Pod.OneJob || r.Job.Running {
		return Step{}, false
	}
	switch run := &r.Run; run.Activity {
	case Done:
		step, possible := r.remove(Unresponsive, in)
		return step.at(run.Since.Add(exitTimeout)), possible
	case Working, Offline:
		// Without a report of the job's end, the only sign is that GitHub has dropped the runner from its list.
		step, possible := r.remove(Unresponsive, in)
		return step.afterListAt(times.Later(run.OnlineAt, run.Registration.CheckedAt).Add(exitTimeout)), possible
	default:
		return Step{}, false
	}
}

// offlineTimeout replaces a runner that has been offline for as long as a new one would be given to start.
func offlineTimeout(r *Runner, in *Inputs) (Step, bool) {
	if r.Run.Activity != Offline && r.Run.Activity != Working || r.Job.Running || in.Frozen {
		return Step{}, false
	}
	step, possible := r.remove(Unresponsive, in)
	return step.afterListAt(r.Run.OnlineAt.Add(max(in.StartTimeout, OfflineTimeout))), possible
}

// remove returns the first step of a removal, and whether the runner can be removed. finishRemoval takes the rest.
//
// Deregistration comes first: a job may have arrived since we last looked, and GitHub's refusal is how we find out
// while the pod is still alive.
func (r *Runner) remove(why Reason, in *Inputs) (Step, bool) {
	step := Step{Action: Deregister, Reason: why}
	switch {
	case why == NoNode:
		// A pod with no node has no job, and the API server deletes it only if it still has none. Deregistering first
		// would void the config of a pod whose node arrives in between.
		step.Action, step.Grace = Delete, ShortGrace
	case !r.Pod.heldByGate():
	case r.Expectation.FromAPIServer:
		step.Action, step.Grace = Delete, ShortGrace
	default:
		// The gate may be lifted already.
		step.Action = Confirm
	}
	return step, r.Removal == "" && r.Removable(in)
}

// Removable protects a running pod that we never matched to a registration. It may be working under a name of its
// own, so that only a preStop hook stands between its deletion and a job.
func (r *Runner) Removable(in *Inputs) bool {
	switch pod, run := &r.Pod, &r.Run; {
	case r.PodState != Present || !r.CanRun():
		return false
	case pod.Kind == JIT, pod.Phase != Running, pod.Hook == DrainHook, run.Registration.ID != 0, run.wasOnline():
		return true
	case run.Previous != "" && run.Previous != FailedStart:
		return true
	default:
		return pod.Hook == TemplateHook && r.StartOverdue(in.StartTimeout, in.ListedAt)
	}
}

// StartDeadline returns when a starting runner should be online. It returns false for any other, and for a pod with
// no node, which is the node autoscaler's business.
func (r *Runner) StartDeadline(timeout time.Duration) (time.Time, bool) {
	switch {
	case r.Run.wasOnline() || r.PodState != Present || !r.CanRun() || r.Pod.Scheduled.IsZero():
		return time.Time{}, false
	case r.Pod.NeverRan():
		return r.Pod.Scheduled.Add(timeout), true
	default:
		// The runner may have been online before this operator began to watch it.
		return times.Later(r.Pod.Scheduled, r.Run.Since).Add(timeout), true
	}
}

// StartOverdue is true once a list from after the start deadline has still not shown the runner online.
func (r *Runner) StartOverdue(timeout time.Duration, listedAt time.Time) bool {
	deadline, applies := r.StartDeadline(timeout)
	return applies && !listedAt.Before(deadline)
}
