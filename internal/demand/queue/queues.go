// Package queue counts the jobs that wait for each pool, from polls of GitHub's job queue and from webhook deliveries.
//
// A job reaches a pool's count in four steps:
//
//  1. Queues.Deliver, or a poller (poller.go, schedule.go, read.go), makes an observation of it.
//  2. jobStore.record decides whether the observation changes the job's state (job.go).
//  3. jobStore.assign gives the job to one of the pools that fit it (assign.go).
//  4. Queues.update notifies that pool's controller, which calls Read (source.go).
package queue

import (
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
)

// Options describe a pool whose demand is the job queue.
type Options struct {
	// Pool is namespace/name. Opening a pool again replaces its earlier Source, which must still be closed.
	Pool string
	// Labels are those that the pool's runners are known to carry.
	Labels []string
	// AddsArchitecture is set if a runner adds the label of its node's architecture when it registers.
	AddsArchitecture bool
	// Repositories are bare names or owner/name. With none, the pool takes its whole scope.
	Repositories []string
	// HintedRepositories is Demand.Repositories from before a restart.
	HintedRepositories []string
	// Period is the time between polls while nothing happens.
	Period time.Duration
	// Capacity is how many jobs the pool may run at once.
	Capacity int
	// Owns reports whether a runner is the pool's. It is called under a lock, so it must not wait or call a Source.
	Owns func(runnerName string) bool
	// Enqueue is called when the pool's demand or its health changes.
	Enqueue func()
}

// Queues follows the job queue for all pools of the process, so that each job is counted once.
type Queues struct {
	// Logger names the jobs that no pool serves. The zero value discards them. It must be set before a pool is opened.
	Logger logr.Logger

	// mu guards all below, the sources, and what the pollers share with them.
	mu       sync.Mutex
	store    *jobStore
	sources  map[string]*source
	pollers  map[string]*poller
	limiters map[limiterKey]*limiter
	// unservedLoggedAt is when logUnserved last looked.
	unservedLoggedAt time.Time
}

// New returns Queues with no pool. It runs nothing until one is opened.
func New() *Queues {
	return &Queues{
		store: newJobStore(), sources: map[string]*source{}, pollers: map[string]*poller{}, limiters: map[limiterKey]*limiter{},
	}
}

// Open starts to follow a pool's demand, with a first poll at once. It clones c.
func (q *Queues) Open(c *github.Client, options Options) demand.Source {
	s := newSource(q, c.Target(), options)
	q.update(func(now time.Time) {
		s.poller = q.pollerFor(c)
		s.poller.add(s)
		if earlier := q.sources[options.Pool]; earlier != nil {
			earlier.remove(now)
		}
		q.store.expire(now)
		q.sources[options.Pool] = s
		q.store.addPool(s.pool, now)
	})
	return s
}

// Deliver applies a webhook delivery.
func (q *Queues) Deliver(d webhook.Delivery) {
	q.update(func(now time.Time) {
		r := q.store.repository(d.Host, d.Repository)
		needsPoll := q.store.recordDelivery(r, d, now)
		for _, s := range q.sources {
			if s.pool.coverage.covers(r) {
				s.onDelivery(r, needsPoll, now)
			}
		}
	})
}

// update runs change under the lock, rebalances the queued jobs, and then notifies each pool whose demand changed.
func (q *Queues) update(change func(now time.Time)) {
	for _, s := range q.applyLocked(change) {
		s.enqueue()
	}
}

func (q *Queues) applyLocked(change func(now time.Time)) (changed []*source) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change(time.Now())
	q.store.rebalance()
	q.logUnserved(time.Now())
	for _, s := range q.sources {
		if latest := s.summary(); latest != s.notified && s.enqueue != nil {
			s.notified, changed = latest, append(changed, s)
		}
	}
	return changed
}
