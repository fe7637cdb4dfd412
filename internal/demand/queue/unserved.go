package queue

import (
	"iter"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// unservedLogAfter is how long a job waits before it is logged. Until then, other runners may well take it.
	unservedLogAfter = 10 * time.Minute
	// maxUnservedLogs bounds the lines of one pass over the jobs, of which there is at most one in expireInterval.
	maxUnservedLogs = 10
)

// Unserved returns how many queued jobs ask for self-hosted runners and fit no queue pool, and the longest that one of
// them has waited since this process saw it queued.
func (q *Queues) Unserved() (jobs int, longestWait time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for j := range q.store.unserved() {
		jobs, longestWait = jobs+1, max(longestWait, time.Since(j.queuedAt))
	}
	return jobs, longestWait
}

// unserved leaves out the repositories that no pool follows, because nothing would show that their jobs have started.
func (s *jobStore) unserved() iter.Seq[*job] {
	return func(yield func(*job) bool) {
		for element := s.unassigned.Front(); element != nil; element = element.Next() {
			j := element.Value.(*job)
			followed := func(p *pool) bool { return p.coverage.covers(j.repository) }
			if j.state == jobQueued && !github.AsksForHostedRunner(j.details.Labels) && slices.ContainsFunc(s.pools, followed) && !yield(j) {
				return
			}
		}
	}
}

// logUnserved names each such job once, since the metric cannot.
func (q *Queues) logUnserved(now time.Time) {
	if now.Sub(q.unservedLoggedAt) < expireInterval {
		return
	}
	q.unservedLoggedAt = now
	logged := 0
	for j := range q.store.unserved() {
		if !j.loggedUnserved && now.Sub(j.queuedAt) >= unservedLogAfter && logged < maxUnservedLogs {
			j.loggedUnserved, logged = true, logged+1
			q.Logger.Info("No pool serves a job", "url", j.details.URL, "labels", j.details.Labels)
		}
	}
}
