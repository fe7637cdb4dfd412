package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/times"
)

// onListed takes in a runner list. Lists lag, skip entries and show wrong flags, so no pod is deleted because of a
// list alone.
func (r *Runner) onListed(e Listed, now time.Time) {
	switch {
	case r.PodState == Orphaned || r.PodState == NotOwned:
		r.onOrphanListed(e, now)
	case r.Run.ended():
		r.onListedAfterExit(e)
	case !r.HasPod() || r.Pod.Phase == Gated:
	case r.Run.Previous != "" && (r.Run.StartedAt.IsZero() || e.At.Before(r.Run.StartedAt)):
		// The entry is that of the previous run.
		r.recheckRegistration(e)
	case e.Found:
		r.recheckRegistration(e)
		r.onEntry(e, now)
	case r.Run.Activity == Listening:
		r.setActivity(Offline, now)
	}
}

func (r *Runner) onOrphanListed(e Listed, now time.Time) {
	switch {
	case e.Found:
		r.onRegistered(e.Entry.ID, e.At)
		if e.Entry.Online {
			r.Run.OnlineAt = now
		}
	case r.InFlight == "":
		r.setRegistration(Deregistered, e.At)
		r.onPodGone(now)
	}
}

func (r *Runner) onListedAfterExit(e Listed) {
	r.recheckRegistration(e)
	if !e.Found && r.awaitsList() && !e.At.Before(r.Run.EndedAt) {
		// GitHub removes a runner that has done its one job.
		r.setRegistration(Deregistered, e.At)
		r.classifyUnlisted()
	}
}

// recheckRegistration believes a list that shows a registration, unless we removed that very one a moment ago.
func (r *Runner) recheckRegistration(e Listed) {
	registration := &r.Run.Registration
	justRemoved := registration.State == Deregistered && e.At.Before(registration.CheckedAt.Add(listLag)) &&
		(r.Pod.Kind == JIT || e.Entry.ID == registration.ID)
	if !e.Found || justRemoved || registration.State == NotFound && !e.At.After(registration.CheckedAt) {
		return
	}
	id := e.Entry.ID
	if r.HasJob() && registration.ID != 0 && registration.ID != id {
		// The list may show the next run of a container before the pod shows how this one ended.
		r.Run.BusyUntil = times.Later(r.Run.BusyUntil, e.At.Add(refusalHold))
	}
	r.onRegistered(id, e.At)
	if e.Entry.Labels.HasCustom() {
		registration.Labels = e.Entry.Labels
	}
}

// onRegistered records the registration that has the runner's name. An image that registers again gets a new id.
func (r *Runner) onRegistered(id int64, at time.Time) {
	if registration := &r.Run.Registration; registration.ID != id {
		registration.ID, registration.Cordoned = id, false
	}
	r.setRegistration(Registered, at)
}

func (r *Runner) onEntry(e Listed, now time.Time) {
	run := &r.Run
	switch {
	case run.Activity == Done, run.followsAnother() && !e.Entry.Online:
	case e.Entry.Busy && e.At.After(run.JobEndedAt):
		r.onBusy(e.At, now)
	case !e.Entry.Online && run.Activity == Listening:
		r.setActivity(Offline, now)
	case !e.Entry.Online:
	case run.Activity != Working:
		r.onOnline(Listening, e.At, now)
	case r.Job.Running || !e.At.After(run.BusyUntil):
		r.onOnline(Working, e.At, now)
	default:
		run.JobEndedAt = e.At
		delete(r.Retries, Deregister)
		r.onOnline(Listening, e.At, now)
	}
}

// onJobReported takes in what the source of demand says of the runner. It is surer than the list.
func (r *Runner) onJobReported(job demand.Job, now time.Time) {
	if !r.HasPod() && r.PodState != Gone {
		return
	}
	r.Job.Running = job.ID != "" && job.FinishedAt.IsZero()
	if job.ID == "" || job.ID == r.Job.ID && job.FinishedAt.Equal(r.Job.FinishedAt) {
		return
	}
	r.Job.Job, r.Job.OnPod = job, false
	switch {
	case r.Run.followsAnother() && !job.StartedAt.IsZero() && job.StartedAt.Before(r.Run.Since):
		// The report is late, and the job was an earlier run's.
	case r.Job.Running:
		r.onBusy(now, now)
	default:
		r.Run.OnlineAt = now
		delete(r.Retries, Deregister)
		r.onJobEnded(now)
	}
	if r.Run.ended() {
		r.classifyExit(now)
	}
}

func (r *Runner) onOnline(activity Activity, at, now time.Time) {
	r.Run.OnlineAt = times.Later(r.Run.OnlineAt, at)
	r.setActivity(activity, now)
	r.retractFailedStart()
}

func (r *Runner) onBusy(at, now time.Time) {
	r.onOnline(Working, at, now)
	if r.Pod.OneJob {
		at = at.Add(oneJobHold)
	}
	r.Run.BusyUntil = times.Later(r.Run.BusyUntil, at)
}

func (r *Runner) onJobEnded(now time.Time) {
	if r.HasJob() && r.graceRanOut(now) && !r.jobSucceeded() {
		// A runner that gets SIGTERM reports its job as failed before it exits.
		r.loseJob(r.deletionCause())
	}
	r.Run.JobEndedAt = now
	if r.Pod.OneJob {
		r.setActivity(Done, now)
	} else {
		r.setActivity(Listening, now)
	}
}
