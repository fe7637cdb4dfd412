package queue

import (
	"cmp"
	"maps"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
)

// finishedJobShownFor is how long a finished job stays in Demand.Jobs and Demand.Finished.
const finishedJobShownFor = time.Minute

// runnerJobs holds the latest job of each of a pool's runners, for Demand.Jobs.
type runnerJobs struct {
	byRunner map[string]demand.Job
	// expiresAt has an entry for each runner whose job has finished.
	expiresAt map[string]time.Time
	// copied is the latest snapshot, or nil if byRunner has changed since.
	copied map[string]demand.Job
	// finished is handed out, so it is only appended to and cut at the front. finishedUntil says when each one expires.
	finished      []demand.RunnerJob
	finishedUntil []time.Time
	// revision counts the changes, other than by expiry.
	revision int
}

// put records j as its runner's job, unless that runner has had a later one.
func (r *runnerJobs) put(j *job, now time.Time) {
	runner, latest, expiresAt := j.details.RunnerName, j.describe(), j.finishedAt.Add(finishedJobShownFor)
	old, known := r.byRunner[runner]
	if j.state == jobFinished && !now.Before(expiresAt) {
		// A new leader accepts deliveries before it has opened the pool, and the job still needs its record.
		if !j.endShown && !j.deliveredAt.IsZero() {
			r.addFinished(j, now.Add(finishedJobShownFor))
		}
		return
	}
	if known && old == latest {
		return
	}
	if j.state == jobFinished {
		r.addFinished(j, expiresAt)
	}
	if known && old.ID != latest.ID && !supersedes(latest, old) {
		return
	}
	r.byRunner[runner], r.copied = latest, nil
	r.revision++
	if delete(r.expiresAt, runner); j.state == jobFinished {
		r.expiresAt[runner] = expiresAt
	}
}

func (r *runnerJobs) addFinished(j *job, until time.Time) {
	if len(r.finished) < maxJobs {
		r.finished = append(r.finished, demand.RunnerJob{Runner: j.details.RunnerName, Job: j.describe()})
		r.finishedUntil, j.endShown = append(r.finishedUntil, until), true
		r.revision++
	}
}

func supersedes(latest, old demand.Job) bool {
	// GitHub's times are whole seconds.
	if latest.StartedAt.Equal(old.StartedAt) {
		return latest.FinishedAt.IsZero() || !old.FinishedAt.IsZero()
	}
	return latest.StartedAt.After(old.StartedAt)
}

func (r *runnerJobs) remove(j *job) {
	if runner := j.details.RunnerName; r.byRunner[runner].ID == strconv.FormatInt(j.details.ID, 10) {
		delete(r.byRunner, runner)
		r.copied = nil
		r.revision++
	}
}

func (r *runnerJobs) expire(now time.Time) {
	for len(r.finished) > 0 && !now.Before(r.finishedUntil[0]) {
		if r.finished, r.finishedUntil = r.finished[1:], r.finishedUntil[1:]; len(r.finished) == 0 {
			r.finished, r.finishedUntil = nil, nil
		}
	}
	for runner, at := range r.expiresAt {
		if !now.Before(at) {
			delete(r.byRunner, runner)
			delete(r.expiresAt, runner)
			r.copied = nil
		}
	}
}

// snapshot returns a map that never changes.
func (r *runnerJobs) snapshot(now time.Time) map[string]demand.Job {
	if r.expire(now); r.copied == nil {
		r.copied = maps.Clone(r.byRunner)
	}
	return r.copied
}

func (j *job) describe() demand.Job {
	d := j.details.workflowJob()
	described := demand.Job{
		ID: strconv.FormatInt(d.ID, 10), Repository: j.repository.name, Workflow: d.Workflow, Name: d.Name,
		RunID: d.RunID, Attempt: d.Attempt, URL: d.URL, QueuedAt: d.CreatedAt, StartedAt: d.StartedAt,
	}
	if j.state == jobFinished {
		described.FinishedAt, described.Succeeded = cmp.Or(d.CompletedAt, j.finishedAt), d.Conclusion == "success"
		described.Conclusion = d.Conclusion
	}
	return described
}
