// Package queue counts the jobs that wait for each pool, from polls of GitHub's job queue and from webhook deliveries.
package queue

import (
	"slices"
	"sync"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// sweepEvery is the least time between two passes over all jobs.
const sweepEvery = time.Minute

// Options describe a pool whose demand is the job queue.
type Options struct {
	// Pool is namespace/name. Opening a pool again replaces its earlier Source, which must still be closed.
	Pool string
	// Labels are all that the pool's runners carry.
	Labels []string
	// Repositories are bare names or owner/name. With none, the pool takes its whole scope.
	Repositories []string
	// Period is the time between polls while nothing happens.
	Period time.Duration
	// Capacity is how many jobs the pool may run at once.
	Capacity int
	// Owns reports whether a runner is the pool's. It is called under a lock, so it must not wait or call a Source.
	Owns func(runnerName string) bool
	// Wake is called when the figures or their health change.
	Wake func()
}

// Queues follows the job queue for all pools of the process, so that each job is counted once.
type Queues struct {
	timing pollTiming

	// mu guards all below, the sources, and what the pollers share with them.
	mu      sync.Mutex
	ledger  *ledger
	sources map[string]*queueSource
	pollers map[string]*poller
	pacers  map[pacerKey]*pacer
	sweptAt time.Time
}

// New returns Queues with no pool. It runs nothing until one is opened.
func New() *Queues {
	return &Queues{
		timing: defaultPollTiming, ledger: newLedger(),
		sources: map[string]*queueSource{}, pollers: map[string]*poller{}, pacers: map[pacerKey]*pacer{},
	}
}

// queueSource is one pool's view of the Queues.
type queueSource struct {
	queues *Queues
	tally  *tally
	poller *poller
	period time.Duration
	origin string
	wake   func()

	at              time.Time
	problem, notice *problem.Problem
	// hearsDeliveries is set once a delivery has named a repository of the pool.
	hearsDeliveries bool
	told            queueNews
	// released is set when the source is closed or replaced.
	released <-chan struct{}
}

// queueNews is what a pool is woken for.
type queueNews struct {
	queued, running, revision int
	confirmed                 bool
	problem, notice           string
}

// Open starts to follow a pool's demand, with a first poll at once. It clones c.
func (q *Queues) Open(c *github.Client, options Options) demand.Source {
	target := c.Target()
	s := &queueSource{
		queues: q, tally: newTally(newCoverage(target, options.Repositories), options),
		period: max(options.Period, q.timing.shortestPeriod), origin: target.Origin, wake: options.Wake,
	}
	q.update(func(now time.Time) {
		s.poller = q.pollerFor(c)
		s.poller.join(s)
		if earlier := q.sources[options.Pool]; earlier != nil {
			earlier.leave(now)
		}
		q.sweep(now)
		q.sources[options.Pool] = s
		q.ledger.addPool(s.tally, now)
	})
	return s
}

// update runs change under the lock, and then wakes the pools for which it brought news.
func (q *Queues) update(change func(now time.Time)) {
	for _, wake := range q.applyLocked(change) {
		wake()
	}
}

func (q *Queues) applyLocked(change func(now time.Time)) (wakes []func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change(time.Now())
	for _, s := range q.sources {
		if news := s.news(); news != s.told && s.wake != nil {
			s.told = news
			wakes = append(wakes, s.wake)
		}
	}
	return wakes
}

func (q *Queues) sweep(now time.Time) {
	if now.Sub(q.sweptAt) >= sweepEvery {
		q.sweptAt = now
		q.ledger.sweep(now)
	}
}

// Deliver applies a webhook delivery.
func (q *Queues) Deliver(d webhook.Delivery) {
	q.update(func(now time.Time) {
		r := q.ledger.repository(d.Host, d.Repository)
		needsPoll := q.ledger.recordDelivery(r, d, now)
		for _, s := range q.sources {
			if s.tally.coverage.covers(r) {
				s.hear(r, needsPoll, now)
			}
		}
	})
}

func (s *queueSource) hear(r *trackedRepository, needsPoll bool, now time.Time) {
	// Before the first poll, a delivery says nothing of the jobs that came earlier.
	if !s.at.IsZero() {
		s.at = now
	}
	if needsPoll {
		s.poller.pollSoon(r, now)
	}
	if !s.hearsDeliveries {
		s.hearsDeliveries = true
		s.poller.interrupt()
	}
}

func (s *queueSource) news() queueNews {
	news := queueNews{
		queued: s.tally.queued, running: len(s.tally.running), revision: s.tally.revision, confirmed: !s.at.IsZero(),
	}
	if s.problem != nil {
		news.problem = s.problem.Error()
	}
	if s.notice != nil {
		news.notice = s.notice.Error()
	}
	return news
}

// Read implements Source.
func (s *queueSource) Read() demand.Demand {
	s.queues.mu.Lock()
	defer s.queues.mu.Unlock()
	figures := s.tally.figures(time.Now())
	figures.At, figures.Problem, figures.Notice = s.at, s.problem, s.notice
	return figures
}

// SetCapacity implements Source.
func (s *queueSource) SetCapacity(runners int) {
	s.queues.mu.Lock()
	unchanged := s.tally.capacity == runners
	s.queues.mu.Unlock()
	if unchanged {
		return
	}
	s.queues.update(func(time.Time) {
		s.tally.capacity = runners
		shareOverflow(s.queues.ledger.pools)
	})
}

// Close implements Source.
func (s *queueSource) Close() <-chan struct{} {
	s.queues.update(s.leave)
	return s.released
}

func (s *queueSource) leave(now time.Time) {
	if s.released != nil {
		return
	}
	q, p := s.queues, s.poller
	delete(q.sources, s.tally.name)
	q.ledger.removePool(s.tally, now)
	p.sources = slices.DeleteFunc(p.sources, func(other *queueSource) bool { return other == s })
	if len(p.sources) == 0 {
		s.released = q.stopPoller(p)
		return
	}
	released := make(chan struct{})
	close(released)
	s.released = released
}
