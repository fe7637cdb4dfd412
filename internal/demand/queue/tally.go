package queue

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
)

// tally is one pool's share of the ledger.
type tally struct {
	name     string
	coverage coverage
	labels   map[string]bool
	owns     func(runnerName string) bool
	capacity int
	// shutOut is set while GitHub denies the pool or has never answered it, so that it holds no job back from others.
	shutOut bool

	queued   int
	backlogs map[string]*backlog
	// running counts jobs by runner. A runner has two while the end of the first is still on its way.
	running map[string]int

	jobs map[string]demand.Job
	// shown is the copy of jobs that was handed out, or nil if jobs has changed since.
	shown map[string]demand.Job
	// revision counts the news in jobs.
	revision int
	expiries []jobExpiry
}

// jobExpiry says when a finished job leaves a tally.
type jobExpiry struct {
	runner, jobID string
	at            time.Time
}

func newTally(c coverage, options Options) *tally {
	t := &tally{
		name: options.Pool, coverage: c, owns: options.Owns, capacity: options.Capacity,
		labels: map[string]bool{}, backlogs: map[string]*backlog{}, running: map[string]int{}, jobs: map[string]demand.Job{},
	}
	for _, label := range options.Labels {
		t.labels[strings.ToLower(label)] = true
	}
	return t
}

// fits reports whether the pool's runners could take a job. One with no labels asks for a runner group alone,
// and GitHub does not say which.
func (t *tally) fits(j *trackedJob) bool {
	for _, label := range j.facts.Labels {
		if !t.labels[label] {
			return false
		}
	}
	return len(j.facts.Labels) > 0 && t.coverage.covers(j.repository)
}

// ran reports whether a job was given to one of the pool's runners.
func (t *tally) ran(j *trackedJob) bool {
	return j.facts.RunnerName != "" && t.owns != nil && t.coverage.covers(j.repository) && t.owns(j.facts.RunnerName)
}

// show records j as its runner's job, unless that runner has had a later one.
func (t *tally) show(j *trackedJob) {
	runner, job := j.facts.RunnerName, j.describe()
	if old, ok := t.jobs[runner]; ok && (old == job || old.ID != job.ID && !supersedes(job, old)) {
		return
	}
	t.jobs[runner], t.shown = job, nil
	t.revision++
	if j.state == jobFinished {
		t.expiries = append(t.expiries, jobExpiry{runner, job.ID, j.finishedAt.Add(demand.FinishedJobTTL)})
	}
}

func supersedes(job, old demand.Job) bool {
	if job.StartedAt.Equal(old.StartedAt) {
		// GitHub's times are whole seconds.
		return job.FinishedAt.IsZero() || !old.FinishedAt.IsZero()
	}
	return job.StartedAt.After(old.StartedAt)
}

// stopRunning undoes the counting of a running job.
func (t *tally) stopRunning(j *trackedJob) {
	runner := j.facts.RunnerName
	if t.running[runner]--; t.running[runner] == 0 {
		delete(t.running, runner)
	}
	if t.jobs[runner].ID == strconv.FormatInt(j.facts.ID, 10) {
		delete(t.jobs, runner)
		t.shown = nil
		t.revision++
	}
}

func (t *tally) dropExpired(now time.Time) {
	for len(t.expiries) > 0 && !now.Before(t.expiries[0].at) {
		expired := t.expiries[0]
		t.expiries = t.expiries[1:]
		if job := t.jobs[expired.runner]; job.ID == expired.jobID && !job.FinishedAt.IsZero() {
			delete(t.jobs, expired.runner)
			t.shown = nil
		}
	}
}

// figures returns the pool's counts and jobs.
func (t *tally) figures(now time.Time) demand.Demand {
	t.dropExpired(now)
	if t.shown == nil {
		t.shown = maps.Clone(t.jobs)
	}
	return demand.Demand{Queued: t.queued, Running: len(t.running), Jobs: t.shown}
}

func (j *trackedJob) describe() demand.Job {
	job := demand.Job{
		ID: strconv.FormatInt(j.facts.ID, 10), Repository: j.facts.Repository, Workflow: j.facts.Workflow,
		Name: j.facts.Name, RunID: j.facts.RunID, URL: j.facts.URL, QueuedAt: j.facts.CreatedAt, StartedAt: j.facts.StartedAt,
	}
	if j.state == jobFinished {
		job.FinishedAt, job.Succeeded = j.facts.CompletedAt, j.facts.Conclusion == "success"
		if job.FinishedAt.IsZero() {
			job.FinishedAt = j.finishedAt
		}
	}
	return job
}
