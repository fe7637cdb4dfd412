package queue

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/runneroperator/runner-operator/internal/github"
)

// unreadableJobTTL is how long a job that only polls knew of is kept, once they cannot read its repository.
const unreadableJobTTL = 10 * time.Minute

// recordActiveRuns applies a repository's list of active runs, requested at began. The ended runs are those known to
// be over. It returns the other runs that left the list and are worth a request, to learn how their jobs ended.
func (s *jobStore) recordActiveRuns(r *repository, active, ended sets.Set[int64], began, now time.Time) sets.Set[int64] {
	matters := func(j *job) bool { return j.pool != nil || j.state == jobWaiting }
	// GitHub can show a job as queued for ever in a run that has ended.
	s.presumeFinished(r, began, now, func(j *job) bool {
		return !active.Has(j.details.RunID) && (ended.Has(j.details.RunID) || !matters(j))
	})
	left := sets.New[int64]()
	for _, j := range r.unfinished {
		if !active.Has(j.details.RunID) && matters(j) {
			left.Insert(j.details.RunID)
			r.deliveryMissedAt = began
		}
	}
	return left
}

// recordRun applies the jobs of a run, requested at began.
func (s *jobStore) recordRun(r *repository, runID int64, jobs []github.WorkflowJob, began, now time.Time) {
	listed := sets.New[int64]()
	for _, details := range jobs {
		listed.Insert(details.ID)
		details.RunID = runID
		assigned := r.assigned
		before, after := s.record(r, observation{details: details, state: states[details.Status], at: began}, now)
		if before != after && assigned+r.assigned > 0 {
			r.deliveryMissedAt = began
		}
	}
	// A run lists only the jobs of its latest attempt, and none once it is deleted.
	s.presumeFinished(r, began, now, func(j *job) bool { return j.details.RunID == runID && !listed.Has(j.details.ID) })
}

// recordUnreadable ends the jobs of a repository that was deleted, or that the credentials may not see.
func (s *jobStore) recordUnreadable(r *repository, now time.Time) {
	s.presumeFinished(r, now.Add(-unreadableJobTTL), now, func(j *job) bool { return j.deliveredAt.IsZero() })
}

// presumeFinished ends the jobs that a poll found missing, unless they have a later observation.
func (s *jobStore) presumeFinished(r *repository, began, now time.Time, missing func(*job) bool) {
	for _, j := range r.unfinished {
		if missing(j) && began.After(j.observedAt) && began.Sub(j.deliveredAt) > apiLag {
			s.unassign(j)
			j.state, j.presumedFinished, j.observedAt, j.finishedAt = jobFinished, true, began, now
			s.assign(j, nil, now)
		}
	}
}
