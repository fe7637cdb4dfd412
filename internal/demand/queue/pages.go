package queue

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/runneroperator/runner-operator/internal/github"
)

// No cache holds the pages of a run's jobs. Each job in the store notes how a poll last listed it, and a run keeps only
// its pages' ETags. An unchanged page is thus free however many there are, and the store's bound is the only one.

// runKey names a run as jobKey does a job.
type runKey jobKey

// listing is how the latest poll of its run listed a job.
type listing struct {
	run int64
	// page counts from 1. It is 0 if no poll lists the job.
	page  int
	state jobState
	at    time.Time
}

// runPages is what is kept of the last read of a run's jobs.
type runPages struct {
	tags      []github.PageTag
	summaries []pageSummary
	// poolsAdded is the store's count when forgetIfIncomplete last looked.
	poolsAdded int
}

type pageSummary struct {
	jobs int
	// active is set if one of them is queued or running.
	active bool
}

// recordRun applies the pages of a run's jobs, requested at began with the tags in known, and updates known. It reports
// whether the run is settled: it is under way, and has no queued job that a pool counts.
func (s *jobStore) recordRun(r *repository, runID int64, known *runPages, pages []github.JobPage, began, now time.Time) (settled bool) {
	listed, refused := sets.New[int64](), false
	observe := func(details github.WorkflowJob, state jobState) {
		listed.Insert(details.ID)
		details.RunID = runID
		assigned := r.assigned
		before, after := s.record(r, observation{details: details, state: state, at: began}, now)
		if before != after && assigned+r.assigned > 0 {
			r.deliveryMissedAt = began
		}
	}
	latest := runPages{poolsAdded: known.poolsAdded, summaries: make([]pageSummary, len(pages))}
	for i, page := range pages {
		if latest.tags = append(latest.tags, page.Tag); page.Unchanged {
			latest.summaries[i] = known.summaries[i]
		}
		for _, details := range page.Jobs {
			state := states[details.Status]
			if observe(details, state); state == jobUnknown {
				continue
			}
			latest.summaries[i].add(state)
			if j := s.jobs[jobKey{r.key.host, details.ID}]; j == nil {
				refused = true
			} else if !began.Before(j.listing.at) {
				s.setListing(j, listing{run: runID, page: i + 1, state: state, at: began})
			}
		}
	}
	key := runKey{r.key.host, runID}
	for _, j := range slices.Clone(s.listed[key]) {
		switch number := j.listing.page; {
		case listed.Has(j.details.ID):
		case number <= len(pages) && pages[number-1].Unchanged:
			observe(j.details.workflowJob(), j.listing.state)
		case !began.Before(j.listing.at):
			s.setListing(j, listing{at: began})
		}
	}
	// A run lists only the jobs of its latest attempt, and none once it is deleted.
	s.presumeFinished(r, began, now, func(j *job) bool { return j.details.RunID == runID && !listed.Has(j.details.ID) })

	if *known = latest; refused {
		// The store is full of jobs that pools count. These ones are offered again, until it has room.
		known.forget()
	}
	return slices.ContainsFunc(latest.summaries, func(p pageSummary) bool { return p.active }) &&
		!slices.ContainsFunc(s.listed[key], func(j *job) bool { return j.state == jobQueued && j.pool != nil })
}

func (p *pageSummary) add(state jobState) {
	p.jobs++
	p.active = p.active || state == jobQueued || state == jobRunning
}

// setListing keeps the store's index of listed jobs in step.
func (s *jobStore) setListing(j *job, l listing) {
	from, to := runKey{j.repository.key.host, j.listing.run}, runKey{j.repository.key.host, l.run}
	if j.listing.page > 0 && (l.page == 0 || from != to) {
		if s.listed[from] = slices.DeleteFunc(s.listed[from], func(other *job) bool { return other == j }); len(s.listed[from]) == 0 {
			delete(s.listed, from)
		}
	}
	if l.page > 0 && (j.listing.page == 0 || from != to) {
		s.listed[to] = append(s.listed[to], j)
	}
	j.listing = l
}

// forgetIfIncomplete has a run read in full if the store has evicted some of its jobs, and either has room for them
// now, or has a new pool that may count them.
func (s *jobStore) forgetIfIncomplete(r *repository, runID int64, known *runPages) {
	missing := -len(s.listed[runKey{r.key.host, runID}])
	for _, page := range known.summaries {
		missing += page.jobs
	}
	if missing > 0 && (known.poolsAdded != s.poolsAdded || len(s.jobs)+missing <= s.maxJobs) {
		known.forget()
	}
	known.poolsAdded = s.poolsAdded
}

func (p *runPages) forget() { p.tags, p.summaries = nil, nil }
