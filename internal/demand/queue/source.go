package queue

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// source is one pool's view of the Queues. It implements demand.Source.
type source struct {
	queues *Queues
	pool   *pool
	poller *poller
	period time.Duration
	// busyLane is for the polls of its repositories that have jobs, and quietLane for the others.
	busyLane, quietLane *lane
	// origin names the pool's credentials in messages.
	origin string

	health
	// unreadHints holds the hinted repositories that no poll has read yet.
	unreadHints []string
	// getsDeliveries is set once a delivery has named a repository of the pool.
	getsDeliveries bool

	enqueue  func()
	notified summary
	// released is set when the source is closed or replaced.
	released <-chan struct{}
}

// summary changes whenever the pool must be reconciled.
type summary struct {
	queued, running, revision, unreadHints int
	confirmed                              bool
	problem, notice                        string
}

func newSource(q *Queues, target github.Target, options Options) *source {
	p := newPool(target, options)
	return &source{
		queues: q, pool: p, period: max(options.Period, minPeriod), origin: target.Origin, enqueue: options.Enqueue,
		unreadHints: slices.Sorted(maps.Values(p.coverage.hinted)),
	}
}

func (s *source) Read() demand.Demand {
	s.queues.mu.Lock()
	defer s.queues.mu.Unlock()
	latest := s.pool.runnerJobs.snapshot(time.Now())
	counts := demand.Demand{
		Queued: s.pool.queued, Running: len(s.pool.runningOn), Jobs: latest, Finished: slices.Clip(s.pool.runnerJobs.finished),
		At: s.confirmedAt, Problem: s.problem, Notice: s.currentNotice(), Repositories: s.repositoriesToHint(),
	}
	if s.poller != nil && s.poller.earlyPolls.isLow() {
		// Looking runners up instead would spend what slower polls save.
		counts.StartLag, counts.FrugalPollAt = min(s.period, frugalBusyInterval), s.poller.polledEarlyAt
	}
	return counts
}

func (s *source) SetCapacity(runners int) {
	s.queues.mu.Lock()
	changed := s.pool.capacity != runners
	s.queues.mu.Unlock()
	if changed {
		s.queues.update(func(time.Time) { s.pool.capacity = runners })
	}
}

func (s *source) Close() <-chan struct{} {
	s.queues.update(s.remove)
	return s.released
}

func (s *source) remove(now time.Time) {
	if s.released == nil {
		delete(s.queues.sources, s.pool.name)
		s.queues.store.removePool(s.pool, now)
		s.released = s.poller.remove(s)
	}
}

func (s *source) onDelivery(r *repository, needsPoll bool, now time.Time) {
	// Before the first poll, a delivery says nothing of the jobs that came earlier.
	if !s.confirmedAt.IsZero() {
		s.confirmedAt = now
	}
	s.poller.deliveredAt = now
	if needsPoll {
		s.poller.requestPoll(r, now)
	}
	if !s.getsDeliveries {
		s.getsDeliveries = true
		s.poller.interrupt()
	}
}

func (s *source) currentNotice() *problem.Problem {
	notice := cmp.Or(s.notice, s.pool.architecture.notice())
	if notice == nil && s.slowed {
		return slowedPollsNotice
	}
	return notice
}

// repositoriesToHint puts those with queued jobs first, since those jobs get no runner unless a poll finds them.
func (s *source) repositoriesToHint() (names []string) {
	if s.pool.coverage.listed != nil {
		return nil
	}
	for _, name := range slices.Concat(s.pool.queuedIn.sorted(), s.unreadHints, s.pool.runningIn.sorted()) {
		if len(names) < v1alpha1.MaxHintedRepositories && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *source) summary() summary {
	latest := summary{
		queued: s.pool.queued, running: len(s.pool.runningOn), revision: s.pool.runnerJobs.revision,
		unreadHints: len(s.unreadHints), confirmed: !s.confirmedAt.IsZero(),
	}
	if s.problem != nil {
		latest.problem = s.problem.Error()
	}
	if notice := s.currentNotice(); notice != nil {
		latest.notice = notice.Error()
	}
	return latest
}
