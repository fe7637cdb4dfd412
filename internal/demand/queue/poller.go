package queue

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
)

// maxRecentRepositories is how many are polled for an organization with no list. Each costs up to four requests when a
// token is new, and an App's is new every hour, so this keeps an idle organization to about 100 an hour at worst.
const maxRecentRepositories = 24

// poller reads the job queue for the pools that share a host, scope and credential. It loops: it schedules under the
// lock, starts the reads that are due in the background, and takes in those that have ended.
type poller struct {
	queues  *Queues
	client  *github.Client
	host    string
	limiter *limiter
	// earlyPolls and deliveryChecks are apart, so that other teams' deliveries slow no repository that lacks a webhook.
	earlyPolls, deliveryChecks allowance

	interrupts chan struct{}
	// finished brings, from each read that has ended, the function that records it.
	finished chan func()
	reads    sync.WaitGroup
	stop     context.CancelFunc
	stopped  chan struct{}

	// These are guarded by the lock of the Queues.
	sources     []*source
	sourceAdded bool
	// requestedAt holds, by lower-case name, when a delivery first asked for an early poll of a repository.
	requestedAt map[string]time.Time
	// deliveredAt is the time of the latest delivery for any of its pools.
	deliveredAt time.Time
	// polledEarlyAt is when the latest poll began that came sooner than the period.
	polledEarlyAt time.Time

	// These belong to the poller's goroutine. Discovery lists the organization's recently pushed repositories.
	discovery     pollStatus
	discoveryLane *lane
	recent        []string
	polls         map[string]*repositoryPoll
	// listedAt is the time of the runner list that the pools have learned from.
	listedAt time.Time
}

func (q *Queues) pollerFor(c *github.Client) *poller {
	if p := q.pollers[c.SharingKey()]; p != nil {
		return p
	}
	key := limiterKey{c.Target().Host, c.Target().Credentials}
	if q.limiters[key] == nil {
		q.limiters[key] = newLimiter(key)
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &poller{
		queues: q, host: github.HostOfURL(key.host.Web), limiter: q.limiters[key],
		earlyPolls: newEarlyAllowance(), deliveryChecks: newCheckAllowance(),
		discoveryLane: q.limiters[key].newLane(false), finished: make(chan func(), maxCredentialInFlight),
		interrupts: make(chan struct{}, 1), stop: stop, stopped: make(chan struct{}),
		requestedAt: map[string]time.Time{}, polls: map[string]*repositoryPoll{},
	}
	// A change in the runner list may show a pool's architecture.
	p.client = c.Clone(p.interrupt)
	p.limiter.pollers++
	q.pollers[c.SharingKey()] = p
	go p.run(ctx)
	return p
}

func (p *poller) add(s *source) {
	s.busyLane, s.quietLane = p.limiter.newLane(true), p.limiter.newLane(s.period <= slowBusyInterval)
	p.sources, p.sourceAdded = append(p.sources, s), true
	p.interrupt()
}

// remove stops the poller with its last source. The channel is closed once all that the source held is released.
func (p *poller) remove(s *source) <-chan struct{} {
	if p.sources = slices.DeleteFunc(p.sources, func(other *source) bool { return other == s }); len(p.sources) > 0 {
		released := make(chan struct{})
		close(released)
		return released
	}
	p.stop()
	delete(p.queues.pollers, p.client.SharingKey())
	if p.limiter.pollers--; p.limiter.pollers == 0 {
		delete(p.queues.limiters, p.limiter.key)
	}
	return p.stopped
}

func (p *poller) requestPoll(r *repository, now time.Time) {
	if p.requestedAt[r.key.name].IsZero() {
		p.requestedAt[r.key.name] = now
		p.interrupt()
	}
}

// interrupt makes the poller schedule again.
func (p *poller) interrupt() {
	select {
	case p.interrupts <- struct{}{}:
	default:
	}
}

func (p *poller) run(ctx context.Context) {
	defer close(p.stopped)
	defer p.client.Close()
	defer p.reads.Wait()
	for ctx.Err() == nil {
		var next plan
		p.earlyPolls.spend(p.client.TakeLookupsForPolls())
		limit, listing := p.client.RateLimit(), p.client.Listing()
		p.queues.update(func(now time.Time) {
			p.queues.store.expire(now)
			p.recordRunners(listing, now)
			next = p.schedule(limit, now)
		})
		if next.discover {
			p.discover(ctx)
		}
		for _, r := range next.due {
			p.poll(ctx, r)
		}
		select {
		case <-ctx.Done():
		case <-p.interrupts:
		case <-time.After(time.Until(next.at)):
		case record := <-p.finished:
			record()
		}
		for range len(p.finished) {
			(<-p.finished)()
		}
	}
}

// recordRunners looks through each runner list once, since it may be long and the poller schedules often.
func (p *poller) recordRunners(listing github.Listing, now time.Time) {
	if listing.At.Equal(p.listedAt) && !p.sourceAdded {
		listing.Runners = nil
	}
	p.listedAt = listing.At
	for _, s := range p.sources {
		p.queues.store.recordRunners(s.pool, listing, now)
	}
}

// inBackground runs read in a lane, and then the function that it returns on the poller's goroutine.
func (p *poller) inBackground(ctx context.Context, l *lane, read func(context.Context) (record func())) {
	p.reads.Go(func() {
		select {
		case p.finished <- read(l.pace(ctx)):
		case <-ctx.Done():
		}
	})
}

func (p *poller) discover(ctx context.Context) {
	p.discovery.begin()
	p.inBackground(ctx, p.discoveryLane, func(ctx context.Context) func() {
		began := time.Now()
		recent, err := p.client.RecentRepositories(ctx, maxRecentRepositories)
		return func() {
			if err == nil {
				p.queues.update(func(now time.Time) { p.checkOnPushes(recent, now) })
				p.recent = recent
			}
			if flipped := p.discovery.record(began, err); flipped {
				// The repositories must answer too before the pool's health is updated.
				for _, r := range p.polls {
					r.urgent = true
				}
			}
		}
	})
}

func (p *poller) poll(ctx context.Context, r *repositoryPoll) {
	l, doubted := r.lane, r.doubted
	r.begin()
	p.inBackground(ctx, l, func(ctx context.Context) func() {
		err := p.readBatch(ctx, r)
		return func() {
			if doubted && err == nil {
				p.dispelDoubt(r.owner)
			}
			p.recordBatch(r, err)
			for _, waiting := range l.finish(err) {
				waiting.begin()
				p.recordBatch(waiting, err)
			}
		}
	})
}

// recordBatch has the others read too when a repository begins or ceases to fail, to tell its own error from an outage.
func (p *poller) recordBatch(r *repositoryPoll, err error) {
	if flipped := r.recordBatch(err); !flipped {
		return
	}
	p.discovery.urgent = p.discovery.urgent || p.discovery.err != nil && err == nil
	for _, other := range p.polls {
		other.doubted = other.doubted || err != nil && other.err == nil
		other.urgent = other.urgent || err == nil && other.err != nil
	}
}

// dispelDoubt spares the rest of a pool's repositories a read, once one of them has shown that there is no outage.
func (p *poller) dispelDoubt(owner *source) {
	for _, r := range p.polls {
		r.doubted = r.doubted && r.owner != owner
	}
}
