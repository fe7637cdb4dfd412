package fakegithub

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// A run can be rerun this often, and for this long.
const (
	maxReruns   = 50
	rerunWindow = 30 * 24 * time.Hour
)

// Rerun is a new attempt of a run.
type Rerun struct {
	RunID   int64
	Attempt int
	// Jobs are the ended jobs that it runs again.
	Jobs []int64
	// AllFailed is set if it was asked for as "rerun the failed jobs", and ByPerson if not through the API.
	AllFailed, ByPerson bool
	Time                time.Time
}

// listedJob is a job as one attempt lists it. An attempt also lists the jobs that it did not run again.
type listedJob struct {
	*job
	id      int64
	attempt int
	created time.Time
}

// attempt is one attempt of a run.
type attempt struct {
	number  int
	started time.Time
	jobs    []listedJob
	byApp   bool
	// cancelled is set by CancelRun.
	cancelled bool
}

// Reruns returns every attempt but the first of each run, oldest first.
func (s *Server) Reruns() []Rerun {
	defer s.lock()()
	return slices.Clone(s.reruns)
}

// RerunJob is a person's rerun of one job. It reports whether GitHub allows it, as does RerunFailedJobs.
func (s *Server) RerunJob(id int64) bool {
	defer s.lock()()
	j := s.jobs[id]
	return j != nil && s.rerun(j.run, func(l listedJob) bool { return l.job == j }, Rerun{ByPerson: true}, false).status == http.StatusCreated
}

// RerunFailedJobs is a person's rerun of a run's failed and cancelled jobs.
func (s *Server) RerunFailedJobs(runID int64) bool {
	defer s.lock()()
	r := s.runs[runID]
	return r != nil && s.rerun(r, unsuccessful, Rerun{ByPerson: true, AllFailed: true}, false).status == http.StatusCreated
}

// CancelRun is a person's cancellation of a run. It also covers a job whose runner has died without GitHub knowing.
func (s *Server) CancelRun(runID int64) {
	defer s.lock()()
	if r := s.runs[runID]; r != nil && r.status() != Completed {
		r.latest().cancelled = true
		for _, l := range r.latest().jobs {
			s.cancel(l.job)
		}
	}
}

// FailJob makes a running job fail by itself.
func (s *Server) FailJob(id int64) bool { return s.withJob(id, func(j *job) { s.abort(j, Failed) }) }

// DeleteRun deletes a run that has ended.
func (s *Server) DeleteRun(runID int64) {
	defer s.lock()()
	if r := s.runs[runID]; r != nil && r.status() == Completed {
		delete(s.runs, runID)
		r.repo.runs = without(r.repo.runs, runID, func(r *run) int64 { return r.id })
	}
}

func (s *Server) cancel(j *job) {
	if j.Status != Completed {
		j.shownCancelled = true
		s.abort(j, Cancelled)
	}
}

// cancelMatrix is what fail-fast does once a job of a matrix has failed.
func (s *Server) cancelMatrix(failed *job) {
	matrix, _, _ := strings.Cut(failed.Name, " (")
	for _, l := range failed.run.latest().jobs {
		if strings.HasPrefix(l.Name, matrix+" (") {
			s.cancel(l.job)
		}
	}
}

func unsuccessful(l listedJob) bool { return l.Outcome != Succeeded }

func (s *Server) rerunJob(c *call) reply {
	l, found := s.listedJobIn(c)
	switch {
	case !found && s.settings.UnknownJobHidesPermission:
		return notFound()
	case !c.token.may(WriteActions):
		return forbidden(c.token)
	case !found:
		return notFound()
	}
	return s.rerun(l.run, func(other listedJob) bool { return other.id == l.id }, Rerun{}, c.token.installation != nil)
}

func (s *Server) rerunFailedJobs(c *call) reply {
	r := s.runIn(c)
	if r == nil {
		return notFound()
	}
	return s.rerun(r, unsuccessful, Rerun{AllFailed: true}, c.token.installation != nil)
}

// rerun starts a new attempt with the chosen jobs of the latest one. The fake's jobs have no dependents.
func (s *Server) rerun(r *run, chosen func(listedJob) bool, asked Rerun, byApp bool) reply {
	last, now := r.latest(), time.Now()
	switch {
	case r.status() != Completed:
		return failure(http.StatusForbidden, "This workflow is already running")
	case !slices.ContainsFunc(last.jobs, chosen) && asked.AllFailed, last.number > maxReruns:
		return failure(http.StatusForbidden, "This workflow run cannot be retried")
	case !slices.ContainsFunc(last.jobs, chosen):
		return failure(http.StatusForbidden, "Only jobs from the current attempt can be re-run")
	case now.Sub(r.created) > rerunWindow:
		return failure(http.StatusForbidden, "Unable to retry this workflow run because it was created over a month ago")
	}

	next := &attempt{number: last.number + 1, started: now, byApp: byApp}
	r.attempts, r.counts = append(r.attempts, next), map[Status]int{}
	r.repo.active = append(r.repo.active, r)
	slices.SortFunc(r.repo.active, func(a, b *run) int { return int(a.id - b.id) })
	for _, l := range last.jobs {
		if !chosen(l) {
			s.carry(l, next)
		}
	}
	for _, l := range last.jobs {
		if chosen(l) {
			asked.Jobs = append(asked.Jobs, l.ID)
			l.rerun = s.newJob(r, l.JobSpec)
			l.rerun.RerunOf, l.rerun.released = l.ID, l.released
			s.queueNew(l.rerun)
		}
	}
	asked.RunID, asked.Attempt, asked.Time = r.id, next.number, now
	s.reruns = append(s.reruns, asked)
	return reply{http.StatusCreated, object{}}
}

// carry lists an ended job in a new attempt, with the times, runner and result that it had.
func (s *Server) carry(l listedJob, next *attempt) {
	if !s.settings.CarriedJobsKeepID {
		l.id, l.attempt, l.created = s.nextID(), next.number, next.started
		s.carried[l.id] = l
		if s.hooks.URL != "" && !s.hooks.NoWorkflowJob {
			s.sendJobEvent(l.job, "workflow_job", string(Completed), s.listedJobJSON(l))
		}
	}
	next.jobs = append(next.jobs, l)
	l.run.counts[Completed]++
}
