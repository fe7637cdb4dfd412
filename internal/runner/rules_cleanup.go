package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/times"
)

// drainTimeout deletes the pods of a deleted pool once spec.drainTimeout has run out, whether or not they have a job.
func drainTimeout(r *Runner, in *Inputs) (Step, bool) {
	if in.DrainDeadline.IsZero() || !r.CanRun() {
		return Step{}, false
	}
	if r.PodState == Terminating {
		return deletion(DrainTimedOut, ShortGrace).at(in.DrainDeadline), r.HasLongGrace(times.Later(in.Now, in.DrainDeadline))
	}
	// GitHub gets one chance to agree.
	if step, possible := r.remove(Draining, in); possible && in.CanCall && r.Retries[Deregister].Failures == 0 {
		return step.at(in.DrainDeadline), true
	}
	return deletion(DrainTimedOut, ShortGrace).at(in.DrainDeadline), true
}

// finishRemoval deletes the pod once GitHub has agreed, and asks again if its answer has aged or settled nothing.
func finishRemoval(r *Runner, in *Inputs) (Step, bool) {
	if r.Removal == "" || r.PodState != Present || !r.CanRun() {
		return Step{}, false
	}
	registration := &r.Run.Registration
	age := in.Now.Sub(registration.CheckedAt)
	switch {
	case r.Pod.heldByGate() && r.Expectation.FromAPIServer:
		return deletion(r.Removal, ShortGrace), true
	case r.Pod.heldByGate():
		return Step{Action: Confirm, Reason: r.Removal}, true
	case !r.MayBeRegistered() && r.stillDeregistered(age):
		if r.canRestartAndRegister() {
			return deletion(r.Removal, r.fullGrace(in)), true
		}
		return deletion(r.Removal, ShortGrace), true
	case registration.State == NotFound && age < registerTime:
		if at, safe := r.notFoundDeletableAt(in); safe && at.Before(registration.CheckedAt.Add(registerTime)) {
			return deletion(r.Removal, r.notFoundGrace(in)).at(at), true
		}
	}
	return Step{Action: Deregister, Reason: r.Removal}, true
}

// stillDeregistered reports whether a pod that GitHub deregistered so long ago cannot have registered again.
func (r *Runner) stillDeregistered(age time.Duration) bool {
	switch r.Pod.Kind {
	case TokenAlways:
		return age < restartTime
	case TokenOnFailure:
		return age < registerTime
	default:
		return true
	}
}

// notFoundDeletableAt returns when a pod that GitHub does not know can be deleted with no harm to a job. A running
// one may register at any moment, or be missing from a lookup, so without the drain hook it must stay unknown for long.
func (r *Runner) notFoundDeletableAt(in *Inputs) (time.Time, bool) {
	pod, run := &r.Pod, &r.Run
	switch {
	case r.HasJob():
		return time.Time{}, false
	case pod.Phase == Pending && r.Removal == Surplus:
		return time.Time{}, pod.OneJob || pod.Scheduled.IsZero() || r.StartOverdue(in.StartTimeout, in.ListedAt)
	case pod.Phase == Pending && !pod.Scheduled.IsZero():
		// The container may be running already, and about to register.
		return pod.Scheduled.Add(registerTime), true
	case pod.Phase != Running:
		return time.Time{}, true
	case r.canRestartAndRegister():
		return times.Later(run.StartedAt, run.Registration.Since).Add(registerTime), true
	case pod.Hook == DrainHook && pod.OneJob, run.Activity == Done && pod.Kind == TokenOnce:
		return time.Time{}, true
	case pod.Hook == DrainHook:
		return run.StartedAt.Add(registerTime), true
	default:
		return times.Later(run.StartedAt.Add(in.StartTimeout), run.Registration.Since.Add(OfflineTimeout)), r.Removable(in)
	}
}

func (r *Runner) notFoundGrace(in *Inputs) time.Duration {
	if r.Run.Activity == Done && r.Pod.Kind == TokenOnce {
		// No job can come, and the drain hook would wait for a worker that hangs.
		return ShortGrace
	}
	return r.fullGrace(in)
}

// fullGrace is the grace period of a pod that may have a job. The drain hook ends as soon as there is none, so it gets
// spec.drainTimeout even if the template's grace period is shorter.
func (r *Runner) fullGrace(in *Inputs) time.Duration {
	switch {
	case r.Pod.Hook != DrainHook:
		return r.Pod.Grace
	case in.DrainDeadline.IsZero():
		return max(r.Pod.Grace, in.DrainTimeout)
	default:
		// The kubelet ignores a grace period that is shortened later, so this one must end in time.
		return max(ShortGrace, in.DrainDeadline.Sub(in.Now).Truncate(time.Second)+time.Second)
	}
}

// deleteEndedPod deletes a pod whose runner has exited. The pod of a failed start stays until the next try, for its log.
func deleteEndedPod(r *Runner, in *Inputs) (Step, bool) {
	if r.PodState != Present || r.Pod.Phase != Ended {
		return Step{}, false
	}
	step := deletion(Exited, ShortGrace).at(r.causeKnownAt())
	switch run := &r.Run; {
	case run.hadJob() && in.InBurst && !in.NeedsRoom:
		return step.at(times.Later(step.At, run.EndedAt.Add(burstDelay))), true
	case in.Draining || run.hadJob():
		return step, true
	case run.Outcome == FailedStart:
		return step.at(times.Later(run.EndedAt, run.Registration.CheckedAt).Add(in.StartDelay)), true
	default:
		// The pod waits for its outcome, but not for a GitHub that is failing.
		return step, run.Outcome != Undecided || !in.CanCall || in.ListFailing || r.Retries[Deregister].Failures > 0
	}
}

// causeKnownAt returns when the pod says why its runner was signalled. The kubelet reports an eviction after the exit.
func (r *Runner) causeKnownAt() time.Time {
	if r.PodState == Present && r.Pod.signalledWithoutCause() {
		return r.Run.EndedAt.Add(causeLag)
	}
	return time.Time{}
}

// shortenGracePeriod keeps a terminating pod with no job from sitting out a grace period that was meant for one.
func shortenGracePeriod(r *Runner, in *Inputs) (Step, bool) {
	if r.PodState != Terminating {
		return Step{}, false
	}
	step := deletion(PodTerminating, ShortGrace)
	if r.Pod.Scheduled.IsZero() {
		// The API server removes a pod in two steps. If it was cut off between them, this one has no kubelet to help.
		return step.at(r.Pod.Deadline.Add(cacheLag)), r.Expectation.DeletedAt.IsZero()
	}
	noJob := !r.CanRun() || !r.MayBeRegistered() || r.Run.Registration.State == NotFound && r.Pod.Phase != Running
	return step, noJob && r.HasLongGrace(in.Now) && !r.Pod.mayRestartUnseen()
}

// HasLongGrace is true for a terminating pod whose grace period is worth shortening.
func (r *Runner) HasLongGrace(at time.Time) bool {
	return r.Pod.Deadline.After(at.Add(ShortGrace + cacheLag))
}

// deregisterEnded removes the registration of a runner that has exited or lost its pod. GitHub's answer also tells a
// lost job from a failed start.
func deregisterEnded(r *Runner, in *Inputs) (Step, bool) {
	if !r.Run.ended() || !r.MayBeRegistered() || r.PodState == NotOwned {
		return Step{}, false
	}
	step := Step{Action: Deregister, Reason: Exited}
	if r.PodState == Gone {
		step.Reason = NoPod
	}
	switch run := &r.Run; {
	case !r.awaitsList():
		return step.at(r.causeKnownAt()), true
	case !run.Registration.CheckedAt.Before(run.EndedAt.Add(listLag)):
		return step, true
	case run.hadJob() && !in.Draining:
		// Nothing waits for this outcome. Rounding lets one list serve many runners.
		return step.afterListAt(run.EndedAt.Add(2 * listLag).Truncate(listLag)), true
	default:
		// The pod holds its place until the outcome is known, and any list may show that the registration has gone.
		return step.afterListAt(times.Later(in.sourceDeadline(run.EndedAt), in.ListedAt.Add(SourceLag))), true
	}
}

// deregisterTerminating keeps a pod that is being deleted from taking a new job.
func deregisterTerminating(r *Runner, _ *Inputs) (Step, bool) {
	if r.PodState != Terminating || !r.CanRun() || !r.MayBeRegistered() {
		return Step{}, false
	}
	step := Step{Action: Deregister, Reason: PodTerminating}
	if r.Job.Running || r.Run.Registration.State == NotFound && r.Pod.Phase != Running {
		step.At = r.Pod.Deadline
	}
	return step, true
}

// drainWithoutGitHub deletes the pods of a deleted pool that has no way to deregister them. The drain hook is then all that
// protects a job, so a running pod without it waits for spec.drainTimeout.
func drainWithoutGitHub(r *Runner, in *Inputs) (Step, bool) {
	if in.DrainDeadline.IsZero() || !in.LockedOut || r.PodState != Present {
		return Step{}, false
	}
	return deletion(Draining, r.fullGrace(in)), r.Pod.Hook == DrainHook || r.Pod.Phase != Running
}

func deletion(why Reason, grace time.Duration) Step {
	return Step{Action: Delete, Reason: why, Grace: grace}
}
