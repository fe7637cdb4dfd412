package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/times"
)

func (r *Runner) onActionBegan(a *Action, now time.Time) {
	r.InFlight = a.Type
	switch {
	case a.Type == Create:
		r.Variant = a.Variant
		r.Expectation.Creates++
	case a.Type == Register:
		r.setRegistration(Unconfirmed, now)
	case a.Reason == NoNode:
		// This removal has one step, and must not be carried on if the pod gets a node first.
	case (a.Type == Deregister || a.Type == Delete) && r.PodState == Present && r.CanRun():
		r.Removal = a.Reason
	}
}

func (r *Runner) onActionEnded(a *Action, result Result, now time.Time) {
	r.InFlight = ""
	if result.RunnerID != 0 {
		r.onRegistered(result.RunnerID, now)
	}
	if a.Type == Confirm && result.Problem == nil && !a.Began.Before(r.Expectation.CreateDeadline) {
		r.Expectation.CreateDeadline = time.Time{}
	}
	failure := Failure{Key: r.Name, Problem: result.Problem, Began: a.Began, Ended: now}
	switch {
	case a.Type == Deregister:
		r.onDeregisterEnded(a, result.Answer, failure)
	case result.Problem != nil:
		r.onActionFailed(a, result.Ambiguous, failure)
	case result.NotOwned:
		r.Expectation, r.Retries = Expectation{}, nil
		set(r, &r.PodState, NotOwned)
	case result.Gone:
		r.onPodGone(now)
	default:
		r.onActionSucceeded(a, result, now)
	}
}

func (r *Runner) onActionSucceeded(a *Action, result Result, now time.Time) {
	delete(r.Retries, a.Type)
	if result.Pod != nil && (r.PodState != Gone || result.Pod.UID != r.Pod.UID) {
		r.updatePod(result.Pod, now)
		r.Expectation.FromAPIServer, r.Expectation.ReadAt = true, time.Time{}
	}
	switch a.Type {
	case Mark:
		r.Job.OnPod = a.Job.ID == r.Job.ID
	case Cordon, Uncordon:
		if a.RunnerID == r.Run.Registration.ID {
			r.Run.Registration.Cordoned = a.Type == Cordon
		}
	case Delete:
		if r.HasPod() && !result.Changed {
			r.Expectation.DeletedAt = now
			r.onDeletion(now.Add(a.Grace))
		}
	}
}

// onActionFailed leaves the backoff of Create and Register to the pool, because their faults concern all its runners.
func (r *Runner) onActionFailed(a *Action, ambiguous bool, failure Failure) {
	r.Expectation.FromAPIServer = false
	if a.Type == Uncordon && r.Pod.MarkedCordoned {
		// The labels may be back, and a drain must then remove them again. The pod's annotation keeps the retry due.
		r.Run.Registration.Cordoned = false
	}
	if a.Type == Create && ambiguous && (r.Pod.UID == "" || r.Expectation.Creates > 1) {
		r.Expectation.CreateDeadline = failure.Ended.Add(ambiguousWriteTimeout)
	}
	switch {
	case a.Type != Create && a.Type != Register:
		r.backOff(a.Type, failure)
	case a.Type == Register, r.PodState != Expected && r.PodState != Ambiguous:
	case ambiguous:
		set(r, &r.PodState, Ambiguous)
	case r.PodState == Expected:
		r.onPodGone(failure.Ended)
	}
}

func (r *Runner) backOff(action ActionType, failure Failure) {
	if r.Retries == nil {
		r.Retries = map[ActionType]Retry{}
	}
	retry := r.Retries[action]
	retry.Fail(action.Backoff(), failure)
	r.Retries[action] = retry
}

func (r *Runner) onDeregisterEnded(a *Action, answer Answer, failure Failure) {
	now := failure.Ended
	switch {
	case failure.Problem != nil:
		r.backOff(Deregister, failure)
		r.Removal = ""
	case answer == AnswerBusy:
		r.backOff(Deregister, failure)
		r.onRefused(a, now)
	case answer == AnswerReplaced:
		r.backOff(Deregister, failure)
		r.setRegistration(Unconfirmed, now)
	case a.Run != r.Run.Number:
		// The container has restarted since, and may have registered again.
	case a.Pod.Phase != Ended && r.canRegister(now) && (answer == AnswerNotFound || r.mayHaveStaleRegistration(now)):
		if answer == AnswerRemoved {
			// The name is free at last, so the pod may register at any moment.
			delete(r.Retries, Deregister)
		}
		r.backOff(Deregister, failure)
		r.setRegistration(NotFound, now)
		// One lookup may miss a busy runner, but not every list for this long as well.
		if r.HasJob() && !r.Job.Running && now.Sub(r.Run.OnlineAt) >= exitTimeout {
			r.setActivity(Offline, now)
		}
	default:
		delete(r.Retries, Deregister)
		r.setRegistration(Deregistered, now)
		if r.HasJob() {
			r.onJobEnded(now)
		}
		if r.Run.ended() {
			r.classifyDeregistered()
		}
	}
}

// onRefused believes GitHub that the runner has a job, whatever the list says.
func (r *Runner) onRefused(a *Action, now time.Time) {
	r.Removal = ""
	r.setRegistration(Registered, now)
	switch {
	case r.CanRun() && r.Run.followsAnother():
	case r.CanRun():
		r.onBusy(now, now)
		r.Run.BusyUntil = times.Later(r.Run.BusyUntil, now.Add(refusalHold))
	case !a.Began.Before(r.Run.EndedAt):
		r.classifyRefused()
	}
}

// mayHaveStaleRegistration is true while the registration of this name may be that of the container's previous run.
func (r *Runner) mayHaveStaleRegistration(now time.Time) bool {
	run := &r.Run
	return run.Number > 0 && r.Pod.Phase == Running &&
		(run.Activity == Connecting || run.Activity == Offline || now.Before(run.StartedAt.Add(OfflineTimeout)))
}
