package runner

import "github.com/runneroperator/runner-operator/internal/times"

// expectationTimedOut reads a pod that the informer has failed to show.
func expectationTimedOut(r *Runner, _ *Inputs) (Step, bool) {
	at := r.Expectation.ReadAt
	if !r.HasPod() || at.IsZero() {
		at = times.Later(at, r.Expectation.CreateDeadline)
	}
	return Step{Action: Confirm, At: at}, !at.IsZero()
}

// orphanedRegistration looks for the pod of a registration that stays offline. If there is none, the runner becomes
// Gone, and is deregistered like any other.
func orphanedRegistration(r *Runner, in *Inputs) (Step, bool) {
	if r.PodState != Orphaned || !in.CanCall {
		return Step{}, false
	}
	confirm := Step{Action: Confirm}
	switch {
	case !in.DrainDeadline.IsZero():
		return confirm, true
	case r.Run.OnlineAt.Before(in.ListedAt):
		return confirm.afterListAt(times.Later(r.FirstSeen, r.Run.OnlineAt).Add(listLag)), true
	default:
		return Step{}, false
	}
}

// adopt takes over one of GARO's pods, or one of our own that has lost its label or owner reference.
func adopt(r *Runner, _ *Inputs) (Step, bool) {
	pod := &r.Pod
	return Step{Action: Adopt}, r.HasPod() && (pod.LegacyFinalizer || pod.Detached || pod.Hash == "" && r.PodState == Present)
}

// cordon keeps jobs away from a long-lived runner that is to go. With a backlog it is never idle, so GitHub would
// refuse its removal for ever.
func cordon(r *Runner, in *Inputs) (Step, bool) {
	step, registration := Step{Action: Cordon}, &r.Run.Registration
	if !registration.Labels.HasCustom() && in.ListedAt.Before(registration.Since) {
		// Only its entry gives the labels, and in a large scope none is read unasked.
		return step.afterListAt(registration.Since), r.takesJobAfterJob() && r.beingRemoved(in)
	}
	return step, r.canBeCordoned() && r.beingRemoved(in)
}

func (r *Runner) takesJobAfterJob() bool {
	registration := &r.Run.Registration
	return r.HasJob() && !r.Pod.OneJob && registration.State == Registered && !registration.Cordoned
}

func (r *Runner) canBeCordoned() bool {
	return r.takesJobAfterJob() && r.Run.Registration.Labels.HasCustom()
}

// uncordon gives a runner its labels back when it is to stay after all. If an earlier operator removed them, they are
// unknown, and the runner is replaced.
func uncordon(r *Runner, in *Inputs) (Step, bool) {
	registration := &r.Run.Registration
	switch {
	case !r.Pod.MarkedCordoned && !registration.Cordoned, !r.CanRun(), r.beingRemoved(in), !r.Run.wasOnline():
		return Step{}, false
	case registration.State != Registered:
		return Step{}, false
	case registration.Labels.HasCustom():
		return Step{Action: Uncordon}.at(r.pauseEnd(in)), true
	default:
		return r.remove(LabelsUnknown, in)
	}
}

func (r *Runner) beingRemoved(in *Inputs) bool {
	return in.Selection.Made() || r.Removal != "" || r.PodState == Terminating
}

// busyLabel keeps the pod's busy label true, because the PodDisruptionBudget selects it.
func busyLabel(r *Runner, in *Inputs) (Step, bool) {
	mark := Step{Action: Mark}
	switch state := r.State(); {
	case !r.HasPod() || state == Leaving || state == Finished:
		return Step{}, false
	case state != Busy:
		return mark, r.Pod.MarkedBusy
	case r.Pod.MarkedBusy && (!r.Job.Running || r.Job.OnPod):
		return Step{}, false
	case !r.Job.Running:
		// One write can then name the job too.
		mark.At = in.sourceDeadline(r.Run.Since)
	}
	if in.InBurst {
		// Jobs wait for those starts, and this pod's hook guards its job meanwhile.
		mark.At = times.Later(mark.At, r.Run.Since.Add(burstDelay))
	}
	return mark, true
}
