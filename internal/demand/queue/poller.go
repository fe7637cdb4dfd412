package queue

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
)

// poller reads the job queue for the pools that share a host, scope and credential. It works in rounds: it plans
// under the lock, reads what is due without it, and then judges each pool's health from all the answers.
type poller struct {
	queues *Queues
	key    string
	client *github.Client
	host   string
	pacer  *pacer

	interrupts chan struct{}
	stop       context.CancelFunc
	stopped    chan struct{}

	// These are guarded by the lock of the Queues.
	sources []*queueSource
	// joined is set when a pool has opened since the last plan.
	joined bool
	// asked holds, by lower-case name, when a delivery first asked for an early poll of a repository.
	asked map[string]time.Time

	// These belong to the poller's goroutine.
	discovery pollRecord
	recent    []string
	watches   map[string]*watch
}

func (q *Queues) pollerFor(c *github.Client) *poller {
	if p := q.pollers[c.SharingKey()]; p != nil {
		return p
	}
	target := c.Target()
	key := pacerKey{target.Host, target.Credentials}
	if q.pacers[key] == nil {
		q.pacers[key] = newPacer(key, q.timing.perSecond)
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &poller{
		queues: q, key: c.SharingKey(), client: c.Clone(func() {}), host: github.HostOfURL(target.Host.Web), pacer: q.pacers[key],
		interrupts: make(chan struct{}, 1), stop: stop, stopped: make(chan struct{}),
		asked: map[string]time.Time{}, watches: map[string]*watch{},
	}
	p.pacer.pollers++
	q.pollers[p.key] = p
	go p.run(ctx)
	return p
}

func (q *Queues) stopPoller(p *poller) <-chan struct{} {
	p.stop()
	delete(q.pollers, p.key)
	if p.pacer.pollers--; p.pacer.pollers == 0 {
		delete(q.pacers, p.pacer.key)
	}
	return p.stopped
}

func (p *poller) join(s *queueSource) {
	p.sources, p.joined = append(p.sources, s), true
	p.interrupt()
}

func (p *poller) pollSoon(r *trackedRepository, now time.Time) {
	if _, already := p.asked[r.key.name]; !already {
		p.asked[r.key.name] = now
		p.interrupt()
	}
}

// interrupt makes the poller plan again.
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
		var next round
		budget := p.client.RateLimit()
		p.queues.update(func(now time.Time) {
			p.queues.sweep(now)
			next = p.plan(budget, now)
		})
		switch {
		case next.discover:
			p.discover(ctx)
		case len(next.due) > 0:
			p.poll(ctx, next.due)
		default:
			p.sleep(ctx, time.Until(next.at))
		}
	}
}

func (p *poller) sleep(ctx context.Context, wait time.Duration) {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-p.interrupts:
	case <-timer.C:
	}
}

func (p *poller) discover(ctx context.Context) {
	began := time.Now()
	err := p.pacer.do(ctx, 1, func() error {
		recent, err := p.client.RecentRepositories(ctx, recentRepositories)
		if err == nil {
			p.recent = slices.DeleteFunc(slices.Clone(recent), func(name string) bool { return !github.IsFullName(name) })
		}
		return err
	})
	if p.discovery.finish(began, err) {
		// The repositories must answer too before the pool's health is judged.
		for _, w := range p.watches {
			w.urgent = true
		}
	}
}

// poll reads the repositories that are due. When one begins or ceases to fail it reads the others too, to tell
// a fault of that repository from one of GitHub.
func (p *poller) poll(ctx context.Context, due []*watch) {
	if turned := p.readAll(ctx, due); turned {
		p.discovery.urgent = p.discovery.fault != nil
		p.readAll(ctx, slices.DeleteFunc(slices.Collect(maps.Values(p.watches)), func(w *watch) bool {
			return slices.Contains(due, w)
		}))
	}
}

func (p *poller) readAll(ctx context.Context, watches []*watch) (turned bool) {
	for i, err := range readMany(len(watches), func(i int) error { return p.read(ctx, watches[i]) }) {
		turned = watches[i].finishRound(err) || turned
	}
	return turned
}
