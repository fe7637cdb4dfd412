package runner

import (
	"cmp"
	"time"
)

// onPodCached takes a pod from the informer, unless the answer to one of our own calls is newer.
func (r *Runner) onPodCached(pod *Pod, now time.Time) {
	switch {
	case r.PodState == Gone && r.Pod.UID == pod.UID:
	case r.HasPod() && (pod.Revision < r.Pod.Revision || r.PodState == Terminating && pod.Deadline.IsZero() && pod.UID == r.Pod.UID):
		r.Expectation.expect(r.Name, now)
		r.updatePod(pod, now)
	default:
		r.Expectation.satisfy()
		r.updatePod(pod, now)
	}
}

func (r *Runner) onPodDeleted(pod *Pod, now time.Time) {
	if r.PodState != Gone && (!r.HasPod() || r.Pod.UID == pod.UID) {
		r.updatePod(pod, now)
		r.onPodGone(now)
	}
}

// updatePod takes in a view of the pod, unless it is older than the one that we hold.
func (r *Runner) updatePod(pod *Pod, now time.Time) {
	switch {
	case !r.HasPod():
		r.onFirstView(pod, now)
	case pod.Revision < r.Pod.Revision:
		return
	case pod.UID != r.Pod.UID:
		set(r, &r.PodState, Gone)
		r.onFirstView(pod, now)
	case r.Pod.Phase == Gated && pod.Phase != Gated:
		r.Run.Since = now
	}
	// The last view of a deleted pod has a grace period of zero, whatever time its job was given.
	graceRanOut := r.graceRanOut(now)
	deadline := r.Pod.Deadline
	set(r, &r.Pod.Phase, pod.Phase)
	r.Pod = *pod
	switch {
	case r.PodState == Terminating:
		// Our own deletion may not show yet.
		r.onDeletion(deadline)
	case !pod.Deadline.IsZero():
		r.onDeletion(pod.Deadline)
	default:
		set(r, &r.PodState, Present)
	}
	if pod.RunnerID != 0 && r.Run.Registration.ID == 0 {
		r.onRegistered(pod.RunnerID, now)
	}

	r.updateRun(graceRanOut, now)
}

// updateRun draws what follows for the run from a new view of the pod.
func (r *Runner) updateRun(graceRanOut bool, now time.Time) {
	pod := &r.Pod
	killed := pod.Phase == Restarting && pod.signalledWithoutCause() && pod.runNumber() > r.Run.Number
	if killed {
		r.Run.KilledAt = cmp.Or(r.Run.KilledAt, now)
	}
	switch {
	case killed && (r.Run.Activity == Working || r.jobJustFailed()):
		// This may be an eviction, which the kubelet reports later. If not, the restart will end the run.
	case pod.runNumber() > r.Run.Number:
		r.onRestart(now)
	case pod.Phase == Ended:
		r.onExit(graceRanOut, now)
	case r.HasJob() && pod.NodeSilent && pod.Disruption == NodeLost:
		// No kubelet is left to report the exit.
		r.loseJob(NodeLost)
	}
	if pod.Phase == Running && r.Run.StartedAt.IsZero() {
		r.onContainerStarted(now)
	}
	if pod.Problem != nil && r.State() == Stuck {
		r.failStart(pod.Problem)
	}
}

// onContainerStarted gives a pod that was blocked a new verdict, so that a later failure is reported with its own cause.
func (r *Runner) onContainerStarted(now time.Time) {
	r.Run.StartedAt = now
	if r.Removal == "" {
		r.retractFailedStart()
	}
}

func (r *Runner) onFirstView(pod *Pod, now time.Time) {
	if r.PodState != Expected && r.PodState != Ambiguous {
		r.Run, r.Removal = newRun(0, now), ""
	}
	// The time that the create took is not the scheduler's.
	r.Run.Since = now
	if r.Pod.UID != "" && r.Pod.UID != pod.UID {
		// A create took effect late. GitHub may still hold the name for the job of the first pod.
		r.Removal, r.Run.Previous = Surplus, Stopped
	}
	if r.Expectation.Creates == 1 {
		r.Expectation.CreateDeadline = time.Time{}
	}
	r.Pod, r.Run.Number = Pod{}, pod.Restarts
	if pod.Kind != JIT {
		set(r, &r.Run.Registration.State, Unconfirmed)
	}
	if pod.MarkedBusy {
		// The label outlives the operator that set it.
		r.Run.Activity, r.Run.OnlineAt, r.Run.StintSince = Working, now, now
	}
}

// onDeletion records that the pod is being deleted. A deadline only ever moves closer.
func (r *Runner) onDeletion(deadline time.Time) {
	if r.Pod.Deadline.IsZero() || deadline.Before(r.Pod.Deadline) {
		r.Pod.Deadline = deadline
	}
	set(r, &r.PodState, Terminating)
}

// graceRanOut is true for a terminating pod that can no longer keep its job alive.
func (r *Runner) graceRanOut(now time.Time) bool {
	return r.PodState == Terminating && (r.Pod.Hook == NoHook || !now.Before(r.Pod.Deadline))
}

// onRestart replaces the run. Nothing that was known of the old one holds for the new.
func (r *Runner) onRestart(now time.Time) {
	r.classifyRestart(now)
	old := r.Run
	r.Run = newRun(r.Pod.runNumber(), now)
	delete(r.Retries, Deregister)
	r.Run.Previous = old.Outcome
	if !old.wasOnline() {
		r.Run.Since = old.Since
	}
}

func (r *Runner) onExit(graceRanOut bool, now time.Time) {
	if !r.Run.ended() {
		r.Run.EndedAt = now
		delete(r.Retries, Deregister)
		switch cutShort := graceRanOut && r.Run.Activity == Working; {
		case cutShort && r.Pod.OneJob && r.Pod.ExitCode == 0:
			r.decideOutcome(InDoubt)
		case cutShort:
			r.loseJob(r.deletionCause())
		case r.Removal != "" || r.PodState == Terminating:
			r.decideOutcome(Stopped)
		}
	}
	r.classifyExit(now)
}

func (r *Runner) onPodGone(now time.Time) {
	set(r, &r.PodState, Gone)
	r.Expectation, r.Retries = Expectation{Creates: r.Expectation.Creates, CreateDeadline: r.Expectation.CreateDeadline}, nil
	if !r.Run.ended() {
		// If a job was cut off, GitHub will say so by refusing to deregister the runner.
		r.Run.EndedAt = now
		r.decideOutcome(Stopped)
	}
}
