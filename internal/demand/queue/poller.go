package queue

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/runneroperator/runner-operator/internal/github"
)

// maxRecentRepositories is how many are polled for an organization with no list. Each costs four requests when a
// token is new, and an App's is new every hour, so this keeps an idle organization under 100 an hour.
const maxRecentRepositories = 24

// poller reads the job queue for the pools that share a host, scope and credential. It loops: it schedules under the
// lock, and then reads what is due without it.
type poller struct {
	queues  *Queues
	client  *github.Client
	host    string
	limiter *limiter

	interrupts chan struct{}
	stop       context.CancelFunc
	stopped    chan struct{}

	// These are guarded by the lock of the Queues.
	sources     []*source
	sourceAdded bool
	// requestedAt holds, by lower-case name, when a delivery first asked for an early poll of a repository.
	requestedAt map[string]time.Time

	// These belong to the poller's goroutine. Discovery lists the organization's recently pushed repositories.
	discovery pollStatus
	recent    []string
	polls     map[string]*repositoryPoll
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
	for ctx.Err() == nil {
		var next plan
		limit, listing := p.client.RateLimit(), p.client.Listing()
		p.queues.update(func(now time.Time) {
			p.queues.store.expire(now)
			for _, s := range p.sources {
				p.queues.store.recordRunners(s.pool, listing, now)
			}
			next = p.schedule(limit, now)
		})
		switch {
		case next.discover:
			p.discover(ctx)
		case len(next.due) > 0:
			p.poll(ctx, next.due)
		default:
			select {
			case <-ctx.Done():
			case <-p.interrupts:
			case <-time.After(time.Until(next.at)):
			}
		}
	}
}

func (p *poller) discover(ctx context.Context) {
	recent, began, err := limited(ctx, p.limiter, 1, func() ([]string, error) {
		return p.client.RecentRepositories(ctx, maxRecentRepositories)
	})
	if err == nil {
		p.recent = recent
	}
	if flipped := p.discovery.record(began, err); flipped {
		// The repositories must answer too before the pool's health is updated.
		for _, r := range p.polls {
			r.urgent = true
		}
	}
}

// poll reads the repositories that are due. When one begins or ceases to fail it reads the others too, to tell an
// error of that repository from an outage.
func (p *poller) poll(ctx context.Context, due []*repositoryPoll) {
	if flipped := p.readAll(ctx, due); flipped {
		p.discovery.urgent = p.discovery.err != nil
		p.readAll(ctx, sets.New(slices.Collect(maps.Values(p.polls))...).Delete(due...).UnsortedList())
	}
}

func (p *poller) readAll(ctx context.Context, polls []*repositoryPoll) (flipped bool) {
	for i, err := range readConcurrently(len(polls), func(i int) error { return p.readBatch(ctx, polls[i]) }) {
		flipped = polls[i].recordBatch(err) || flipped
	}
	return flipped
}
