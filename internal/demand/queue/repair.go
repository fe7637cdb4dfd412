package queue

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
)

// How long a job is kept with no word of it.
const (
	// Deliveries can be minutes late, and must find that their job has finished.
	finishedJobKeptFor = 15 * time.Minute
	spareJobKeptFor    = time.Hour
	// GitHub itself ends a job after these.
	queuedJobKeptFor = 24 * time.Hour
	// unreadableJobKeptFor holds for a job that only polls knew of, in a repository that they can read no more.
	unreadableJobKeptFor = 10 * time.Minute

	namedRepositoryKeptFor = time.Hour
)

// recordActiveRuns applies a repository's list of active runs, asked for at began. It returns the other runs
// that are worth a request, to learn how their jobs ended and on which runner.
func (l *ledger) recordActiveRuns(r *trackedRepository, active map[int64]bool, began, now time.Time) map[int64]bool {
	left := map[int64]bool{}
	l.presumeFinished(r, began, now, func(j *trackedJob) bool {
		if !active[j.facts.RunID] && (j.holder != nil || j.state == jobWaiting) {
			left[j.facts.RunID] = true
			return false
		}
		return !active[j.facts.RunID]
	})
	return left
}

// recordRun applies the jobs of a run, asked for at began.
func (l *ledger) recordRun(r *trackedRepository, runID int64, jobs []github.WorkflowJob, began, now time.Time) {
	listed := make(map[int64]bool, len(jobs))
	for _, job := range jobs {
		listed[job.ID], job.RunID = true, runID
		counted := r.counted
		if l.record(r, sighting{job: job, state: stateOfStatus(job.Status), at: began}, now) && counted+r.counted > 0 {
			r.missedAt = began
		}
	}
	// A run lists only the jobs of its latest attempt, and none once it is deleted.
	l.presumeFinished(r, began, now, func(j *trackedJob) bool { return j.facts.RunID == runID && !listed[j.facts.ID] })
}

// recordUnreadable lets go of the jobs of a repository that was deleted or closed to us.
func (l *ledger) recordUnreadable(r *trackedRepository, now time.Time) {
	l.presumeFinished(r, now.Add(-unreadableJobKeptFor), now, func(j *trackedJob) bool { return j.deliveredAt.IsZero() })
}

// presumeFinished ends the jobs that a poll found missing, unless there is later word of them.
func (l *ledger) presumeFinished(r *trackedRepository, began, now time.Time, missing func(*trackedJob) bool) {
	var ended []*trackedJob
	for _, j := range r.unfinished {
		if missing(j) && began.After(j.seenAt) && began.Sub(j.deliveredAt) > apiLag {
			ended = append(ended, j)
		}
	}
	for _, j := range ended {
		l.release(j)
		j.state, j.presumed, j.seenAt, j.finishedAt = jobFinished, true, began, now
		l.place(j, nil, now)
	}
	shareOverflow(l.pools)
}

// sweep drops what is too old to matter.
func (l *ledger) sweep(now time.Time) {
	for _, j := range l.jobs {
		if now.Sub(j.seenAt) > j.keptFor() {
			l.forget(j)
		}
	}
	for key, r := range l.repositories {
		if r.jobs == 0 && now.Sub(r.namedAt) > namedRepositoryKeptFor {
			delete(l.repositories, key)
		}
	}
	for _, t := range l.pools {
		t.dropExpired(now)
	}
	shareOverflow(l.pools)
}

func (j *trackedJob) keptFor() time.Duration {
	switch {
	case j.state == jobFinished:
		return finishedJobKeptFor
	case j.holder == nil:
		return spareJobKeptFor
	case j.state == jobQueued:
		return queuedJobKeptFor
	default:
		return demand.RunningJobTTL
	}
}
