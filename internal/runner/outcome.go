package runner

import (
	"cmp"
	"time"

	"github.com/runneroperator/runner-operator/internal/problem"
)

// This file decides a run's Outcome. The exit code alone cannot: run.sh exits 0 after a job, after a fatal error and
// after a crash. So the evidence comes in up to three steps: the pod and the source of demand, then the runner list,
// then GitHub's answer to a deregistration.

// classifyExit decides from the pod and the source of demand, where they are enough.
func (r *Runner) classifyExit(now time.Time) {
	pod, run := &r.Pod, &r.Run
	switch {
	case pod.Phase != Ended:
	case r.exitCutJobShort():
		r.loseJob(pod.Cause)
	case run.Outcome == InDoubt:
		r.classifyDoubt()
	case run.Outcome == Stopped && pod.Hook == TemplateHook && r.Removal == "" && r.Job.ID != "" && !r.Job.Running && r.jobJustFailed():
		// The template's hook did not wait for the job.
		r.loseJob(r.deletionCause())
	case run.Activity == Done && pod.ExitCode == 0 && run.Outcome == Undecided:
		// GitHub removes such a runner by itself. If it does not, a later list shows it.
		r.setRegistration(Deregistered, now)
		r.decideOutcome(Completed)
	case pod.Cache.Fault != "" && pod.Problem == nil:
		// The setup has turned its cache volume down, which says nothing against the next pod.
		r.decideOutcome(Stopped)
	case pod.Problem != nil && !run.hadJob():
		r.failStart(pod.Problem)
	case pod.Cause != "" && pod.Cause != OOMKilled && pod.Cause != Crashed:
		r.decideOutcome(Stopped)
	}
}

// awaitsList is true after an exit that may have been a good one, until a list shows whether the registration went.
func (r *Runner) awaitsList() bool {
	return r.Run.ended() && r.Run.Outcome == Undecided && r.Pod.ExitCode == 0 && r.Pod.Cause == ""
}

// classifyDoubt decides a run in doubt, once the source of demand has reported the end of its job.
func (r *Runner) classifyDoubt() {
	switch {
	case r.Run.Activity != Done:
	case r.jobSucceeded():
		set(r, &r.Run.Outcome, Completed)
	default:
		r.loseJob(r.deletionCause())
	}
}

// ResultDeadline returns until when the source of demand may show that a run in doubt did its job. It is zero for others.
func (r *Runner) ResultDeadline() time.Time {
	if r.Run.Outcome != InDoubt {
		return time.Time{}
	}
	return r.Run.EndedAt.Add(resultTimeout)
}

// classifyUnlisted decides an exit with code 0 that left no registration.
func (r *Runner) classifyUnlisted() {
	// A Token runner that never registered leaves no registration either.
	if r.Pod.Kind == JIT || r.Pod.FailsUnlessRegistered || r.Run.wasOnline() {
		r.decideOutcome(Completed)
		return
	}
	r.classifyDeregistered()
}

// classifyDeregistered decides an exit whose registration we had to remove, and which had no job.
func (r *Runner) classifyDeregistered() {
	if r.Run.hadJob() {
		r.decideOutcome(Completed)
	} else {
		r.failStart(r.exitProblem())
	}
}

// classifyRefused decides an exit after which GitHub still takes the runner to be busy.
func (r *Runner) classifyRefused() {
	switch {
	case r.Pod.UID == "", r.Run.Number > 0 && !r.Run.wasOnline():
		// We never saw the pod, or the job is that of an earlier run.
	case r.Run.Outcome == Stopped, r.Run.Outcome == InDoubt:
		r.loseJob(r.deletionCause())
	default:
		r.loseJob(cmp.Or(r.Pod.Cause, Crashed))
	}
}

// classifyRestart decides the run that a restart ends. GitHub cannot be asked, because the next run takes its name.
func (r *Runner) classifyRestart(now time.Time) {
	run := &r.Run
	run.EndedAt = now
	switch {
	case r.exitCutJobShort():
		r.loseJob(r.Pod.Cause)
	case r.Pod.signalledWithoutCause() && (run.Activity == Working || r.jobFailedAfterKill()):
		r.loseJob(Crashed)
	case r.Removal != "":
		r.decideOutcome(Stopped)
	case run.hadJob(), r.Pod.ExitCode == 0 && (run.wasOnline() || run.Previous == Completed):
		// A single-use image exits 0 after each job, and a short job may pass unseen.
		r.decideOutcome(Completed)
	case r.Pod.ExitCode == 0 && run.Previous == "" && run.Registration.State == Registered:
		// Even its first job may. The next run tells that from a fatal error.
	default:
		r.failStart(r.exitProblem())
	}
}

// exitCutJobShort is true if the container was killed or crashed while it had a job.
func (r *Runner) exitCutJobShort() bool {
	cause, run := r.Pod.Cause, &r.Run
	if cause == "" || run.Activity == Working {
		return cause != ""
	}
	return cause != Crashed && cause != Deleted && r.jobJustFailed()
}

// jobJustFailed is true if the job may have been aborted: a runner that is being killed reports it as failed before the
// pod shows the exit.
func (r *Runner) jobJustFailed() bool {
	return !r.jobSucceeded() && cmp.Or(r.Run.KilledAt, r.Run.EndedAt).Before(r.Run.JobEndedAt.Add(abortTime))
}

// jobFailedAfterKill is true if the job still ran when the pod showed its runner killed, and has not succeeded.
func (r *Runner) jobFailedAfterKill() bool {
	return !r.jobSucceeded() && !r.Run.KilledAt.IsZero() && !r.Run.JobEndedAt.Before(r.Run.KilledAt)
}

func (r *Runner) jobSucceeded() bool { return !r.Job.Running && r.Job.Succeeded }

func (r *Runner) deletionCause() Cause {
	if r.Pod.Phase == Ended && r.Pod.Cause != "" {
		return r.Pod.Cause
	}
	return cmp.Or(r.Pod.Disruption, Deleted)
}

// decideOutcome gives the run an outcome, unless it has one.
func (r *Runner) decideOutcome(outcome Outcome) bool {
	return r.Run.Outcome == Undecided && set(r, &r.Run.Outcome, outcome)
}

func (r *Runner) failStart(why *problem.Problem) {
	if r.decideOutcome(FailedStart) {
		r.transitions[len(r.transitions)-1].Problem = why
	}
}

// retractFailedStart takes that outcome back, unless the pod still shows a problem.
func (r *Runner) retractFailedStart() {
	if r.Run.Outcome == FailedStart && r.Pod.Problem == nil {
		set(r, &r.Run.Outcome, Undecided)
	}
}

// loseJob overrides any other outcome, because the evidence for it may come last.
func (r *Runner) loseJob(cause Cause) {
	if set(r, &r.Run.Outcome, JobLost) {
		last := &r.transitions[len(r.transitions)-1]
		last.Cause, last.Problem = cause, r.lossProblem(cause)
	}
}
