package queue

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// unreadableJobTTL is how long a job that only polls knew of is kept, once they cannot read its repository.
const unreadableJobTTL = 10 * time.Minute

// recordActiveRuns applies a repository's list of active runs, requested at began. The ended runs are those known to
// be over. It returns the other runs that left the list and are worth a request, to learn how their jobs ended.
func (s *jobStore) recordActiveRuns(r *repository, active, ended sets.Set[int64], began, now time.Time) sets.Set[int64] {
	// GitHub can show a job as queued for ever in a run that has ended.
	s.presumeFinished(r, began, now, func(j *job) bool {
		return !active.Has(j.details.RunID) && (ended.Has(j.details.RunID) || !j.matters())
	})
	left := sets.New[int64]()
	for _, j := range r.unfinished {
		if !active.Has(j.details.RunID) && j.matters() {
			left.Insert(j.details.RunID)
			r.deliveryMissedAt = began
		}
	}
	return left
}

// othersRuns returns the runs that are known to have unfinished jobs, and none that a pool counts or may come to.
func (r *repository) othersRuns() sets.Set[int64] {
	known, ours := sets.New[int64](), sets.New[int64]()
	for _, j := range r.unfinished {
		if known.Insert(j.details.RunID); j.matters() {
			ours.Insert(j.details.RunID)
		}
	}
	return known.Difference(ours)
}

func (j *job) matters() bool { return j.pool != nil || j.state == jobWaiting }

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
