package jobs

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// watchedRunner is what the records need of a runner. It outlasts the pool's own runner, because the source of demand
// may name a job after its pod has gone.
type watchedRunner struct {
	name string
	// since is when the tracker learned of the runner, and goneAt when the pool no longer knew of it.
	since, goneAt time.Time
	// seenIn is the last observation in which the pool had the runner.
	seenIn uint64

	details            runner.PodDetails
	oneJob             bool
	terminating        bool
	restarts           int
	createdAt          time.Time
	scheduledAt        time.Time
	containerStartedAt time.Time
	onlineAt           time.Time
	// exit is the runner container's latest.
	exit *exit

	working bool
	// hadJob is set once the container's current run has had a job.
	hadJob bool
	// jobs have no record yet. The latest is last.
	jobs []*openJob
	// reportedAt is when the source last showed a job of the runner.
	reportedAt time.Time
	// earlier are the records that earlier operators made of its jobs, oldest first.
	earlier []Record
}

type exit struct {
	code       int
	at, seenAt time.Time
}

func (w *watchedRunner) observePod(pod *runner.Pod, now time.Time) {
	if pod.Details == nil {
		return
	}
	if w.createdAt.IsZero() && pod.MarkedBusy && len(w.jobs) == 0 {
		w.restarts, w.hadJob = pod.Restarts, true
		w.jobs = []*openJob{{seenAt: now, seenWorking: true, inherited: true, annotated: *plausible(&pod.Details.Job, now)}}
	}
	w.details, w.oneJob, w.createdAt, w.scheduledAt = *pod.Details, w.oneJob || pod.OneJob, pod.Created, pod.Scheduled
	w.terminating = !pod.Deadline.IsZero()
	if pod.Restarts == 0 {
		w.containerStartedAt = cmp.Or(w.containerStartedAt, pod.Details.StartedAt)
	}
	if at := pod.Details.ExitedAt; (!at.IsZero() || pod.ExitCode != 0) && (w.exit == nil || !w.exit.at.Equal(at) || w.exit.code != pod.ExitCode) {
		w.exit = &exit{code: pod.ExitCode, at: at, seenAt: now}
	}
	if pod.Restarts > w.restarts {
		for _, j := range w.jobs {
			j.stop(now)
		}
		w.restarts, w.hadJob = pod.Restarts, false
	}
}

// observeWork opens a job for a runner that works on none that is known, and stops the jobs that it no longer works on.
func (w *watchedRunner) observeWork(known bool, now time.Time) {
	if known {
		w.goneAt = time.Time{}
	} else {
		w.goneAt, w.working = cmp.Or(w.goneAt, now), false
	}
	var current *openJob
	if w.working {
		for _, j := range w.jobs {
			if !j.isOver() {
				current = j
			}
		}
		if current == nil {
			current = w.openUnnamed(now)
		}
	}
	for _, j := range w.jobs {
		if j == current {
			j.seenWorking, j.stoppedAt = true, time.Time{}
		} else {
			j.stop(now)
		}
	}
}

// openUnnamed opens a job that the source has not named, unless a one-job runner has had its job.
func (w *watchedRunner) openUnnamed(now time.Time) *openJob {
	if w.oneJob && w.hadJob {
		return nil
	}
	j := &openJob{seenAt: now}
	w.jobs, w.hadJob = append(w.jobs, j), true
	return j
}

func (w *watchedRunner) observeEvent(event *pool.Event, source *demand.Demand, now time.Time) {
	switch {
	case event.Type == pool.CameOnline:
		w.onlineAt = now
	case event.Type == pool.JobLost:
		w.onLoss(event.Cause, w.jobWithID(source.Jobs[w.name].ID), now)
	case event.Transition.To == runner.Completed && w.oneJob && !w.since.Before(source.ResetAt):
		// A short job can pass unseen. The runners of a deleted scale set end in the same way, without a job.
		if j := w.openUnnamed(now); j != nil {
			j.stop(now)
		}
	}
}

// onLoss gives a loss to the runner's last job. Reported is the latest according to the source, if that has no record yet.
func (w *watchedRunner) onLoss(cause runner.Cause, reported *openJob, now time.Time) {
	lost := &loss{cause: cause, at: now, seenAt: now}
	if w.exit != nil && now.Sub(w.exit.seenAt) < abortTimeout && cause != runner.NodeLost {
		lost.at = cmp.Or(w.exit.at, now)
	}
	for _, j := range slices.Backward(w.jobs) {
		// A container that has restarted may have its next job already.
		if w.restarts > 0 && j.StartedAt.After(lost.at) {
			continue
		}
		// A runner that seemed idle for a moment has an unnamed job after the one that still runs.
		if j.ID == "" && reported != nil && reported.FinishedAt.IsZero() && reported.loss == nil {
			continue
		}
		if result := j.Result(); result != Succeeded && result != Lost {
			j.loss = lost
			return
		}
		break
	}
	if j := w.openUnnamed(now); j != nil {
		j.loss, j.stoppedAt = lost, now
	}
}

func (w *watchedRunner) jobWithID(id string) *openJob {
	if i := slices.IndexFunc(w.jobs, func(j *openJob) bool { return j.ID == id }); i >= 0 && id != "" {
		return w.jobs[i]
	}
	return nil
}

// add returns the open job for one that the source has newly named.
func (w *watchedRunner) add(job *demand.Job, now time.Time) *openJob {
	report := recordOf(w.name, job)
	for _, j := range w.jobs {
		if unnamed := w.record(j); j.ID == "" && unnamed.mayBe(&report, w.restarts) {
			return j
		}
	}
	added := &openJob{seenAt: now}
	at := len(w.jobs)
	for i, j := range slices.Backward(w.jobs) {
		if cmp.Or(j.StartedAt, j.annotated.StartedAt).After(job.StartedAt) {
			at = i
		} else if j.loss != nil && (j.ID != "" || j.inherited) && job.StartedAt.Before(j.loss.at) {
			// The runner had gone on to this job when it was lost.
			added.loss, j.loss = j.loss, nil
			break
		}
	}
	w.jobs, w.hadJob = slices.Insert(w.jobs, at, added), true
	return added
}

// isEcho is true for an unnamed job that is most likely one which has a record of its own.
func (w *watchedRunner) isEcho(j *openJob, r *Record) bool {
	switch {
	case len(w.earlier) > 0 && r.Key == w.name:
		return true
	case j.inherited && slices.ContainsFunc(w.earlier, r.isAnnotationOf):
		// The pod was still marked, or stays because its node is lost.
		return true
	case j.loss != nil, r.RunID != 0:
		return false
	default:
		// The runner list lags behind the source.
		return w.reportedAt.After(j.seenAt.Add(-listLag))
	}
}

func (w *watchedRunner) exitedWith(j *openJob) bool {
	return w.exit != nil && (w.oneJob && w.restarts == 0 || j.loss != nil && w.exit.seenAt.After(j.loss.seenAt.Add(-abortTimeout)))
}

// leavesNoTrace is true for a running job of which nothing would show if it ended before the next leader looks. Its pod
// is terminating, or is long-lived and does not name it.
func (w *watchedRunner) leavesNoTrace(j *openJob) bool {
	unnamedOnPod := !w.oneJob && j.ID != "" && !IsNamedBy(&j.Job, w.details.Job.RunID, w.details.Job.URL)
	return !j.isOver() && (w.terminating || unnamedOnPod)
}

// forgettable is true once the source has had its time to name a job of a runner that has gone.
func (w *watchedRunner) forgettable(now time.Time) bool {
	return len(w.jobs) == 0 && !w.goneAt.IsZero() && (w.oneJob && w.hadJob || w.createdAt.IsZero() || now.Sub(w.goneAt) > sourceTimeout)
}

// record returns what is known of a job so far.
func (w *watchedRunner) record(j *openJob) Record {
	r := recordOf(w.name, &j.Job)
	if j.ID == "" {
		r = recordOf(w.name, &j.annotated)
		if r.Key = w.name; !w.oneJob || w.restarts > 0 {
			r.Key += "/" + strconv.FormatInt(j.seenAt.UnixMilli(), 10)
		}
		if j.seenWorking && !j.inherited {
			r.StartedAt = j.seenAt
		}
	}
	r.Result, r.EndedAt, r.Provisional = j.Result(), cmp.Or(r.EndedAt, j.stoppedAt), j.provisional
	if w.exitedWith(j) {
		r.ExitCode = new(w.exit.code)
		if j.Conclusion == "" && w.exit.at.After(r.StartedAt) {
			r.EndedAt = w.exit.at
		}
	}
	if r.Result == Lost {
		r.Cause = j.loss.cause
		// GitHub can take minutes to notice.
		if r.EndedAt.IsZero() || j.loss.at.Before(r.EndedAt) {
			r.EndedAt = times.Later(j.loss.at, r.StartedAt)
		}
	}

	r.PodCreatedAt, r.ScheduledAt, r.ContainerStartedAt, r.OnlineAt = w.createdAt, w.scheduledAt, w.containerStartedAt, w.onlineAt
	if !r.StartedAt.IsZero() && r.OnlineAt.After(r.StartedAt) {
		// The operator often learns that a runner is online from the job that it took.
		r.OnlineAt = r.StartedAt
	}
	r.describePod(&w.details)
	for _, at := range []*time.Time{&r.QueuedAt, &r.PodCreatedAt, &r.ScheduledAt, &r.ContainerStartedAt, &r.OnlineAt, &r.StartedAt, &r.EndedAt} {
		*at = at.UTC().Truncate(time.Millisecond)
	}
	return r.Plain()
}
