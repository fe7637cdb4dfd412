package queue

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

const (
	hookSecret    = "a secret of the webhook"
	queueDeadline = time.Minute
	quickPeriod   = 20 * time.Millisecond
	// neverPeriod leaves only the first poll and early ones.
	neverPeriod = time.Hour
)

// queueRig is Queues with short waits, and a GitHub with the repositories acme/web and acme/api.
type queueRig struct {
	t       *testing.T
	gh      *fakegithub.Server
	token   string
	clients *github.Clients
	queues  *Queues
}

func newQueueRig(t *testing.T) *queueRig {
	t.Parallel()
	r := &queueRig{t: t, gh: fakegithub.Start(t), clients: github.NewClients(github.Options{}), queues: New()}
	r.gh.AddOrg("acme", "web", "api")
	r.token = r.gh.AddToken(fakegithub.TokenSpec{})
	timing := &r.queues.timing
	timing.perSecond, timing.shortestPeriod, timing.busy, timing.debounce = rate.Inf, quickPeriod, quickPeriod, quickPeriod
	timing.firstRetry, timing.lastRetry = quickPeriod, 4*quickPeriod
	return r
}

// queuePool describes a pool. By default it is "ci", on acme, with the label "ci", and polls quickly.
type queuePool struct {
	Options
	scope github.Scope
	token string
	host  string
}

// watchedPool learns of changes only by being woken, as the controller does.
type watchedPool struct {
	demand.Source
	t     *testing.T
	wakes chan struct{}
}

func (r *queueRig) open(p queuePool) *watchedPool {
	r.t.Helper()
	p.Pool, p.Period, p.Capacity = cmp.Or(p.Pool, "ci"), cmp.Or(p.Period, quickPeriod), cmp.Or(p.Capacity, 5000)
	if p.Labels == nil {
		p.Labels = []string{"ci"}
	}
	client, err := r.clients.Open(github.Target{
		Host: github.Host{Web: cmp.Or(p.host, r.gh.URL), API: r.gh.APIURL}, Scope: cmp.Or(p.scope, acmeScope),
		Credentials: github.Credentials{Token: cmp.Or(p.token, r.token)}, Origin: "the token of " + p.Pool,
	}, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	defer client.Close()
	watched := &watchedPool{t: r.t, wakes: make(chan struct{}, 1)}
	p.Owns = func(runner string) bool { return strings.HasPrefix(runner, p.Pool+"-") }
	p.Wake = func() {
		r.queues.mu.Lock() // This would never return if Wake were called under the lock.
		defer r.queues.mu.Unlock()
		select {
		case watched.wakes <- struct{}{}:
		default:
		}
	}
	watched.Source = r.queues.Open(client, p.Options)
	r.t.Cleanup(func() { <-watched.Close() })
	return watched
}

func (p *watchedPool) await(what string, holds func(demand.Demand) bool) demand.Demand {
	p.t.Helper()
	for deadline := time.After(queueDeadline); ; {
		figures := p.Read()
		if holds(figures) {
			return figures
		}
		select {
		case <-p.wakes:
		case <-deadline:
			p.t.Fatalf("not woken with %s: %+v", what, p.Read())
		}
	}
}

func (p *watchedPool) awaitCounts(queued, running int) demand.Demand {
	p.t.Helper()
	return p.await("the right counts", func(d demand.Demand) bool {
		return d.Queued == queued && d.Running == running && !d.At.IsZero() && d.Problem == nil
	})
}

// awaitPolls returns once n more polls of all the pool's repositories have begun and ended.
func (p *watchedPool) awaitPolls(n int) {
	p.t.Helper()
	for range n {
		since := time.Now()
		pollUntil(p.t, "a poll", func() bool { return p.Read().At.After(since) })
	}
}

func pollUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(queueDeadline); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *queueRig) queue(repository string, n int) []int64 {
	return r.gh.QueueJobs(n, fakegithub.JobSpec{Repository: repository, Labels: []string{"ci"}, Hold: true})
}

func (r *queueRig) addRunner(name string) {
	r.gh.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: name, Labels: []string{"ci"}, Online: true, Ephemeral: true})
}

// connect sends GitHub's deliveries to the rig's Queues.
func (r *queueRig) connect(hook fakegithub.Webhook) {
	hook.URL, hook.Secret = "http://"+startWebhooks(r.t, r.queues)+webhook.Path, hookSecret
	r.gh.SetWebhook(hook)
}

func (r *queueRig) awaitDeliveries() {
	r.t.Helper()
	pollUntil(r.t, "the deliveries", func() bool { return r.gh.Deliveries().Pending == 0 })
	if counts := r.gh.Deliveries(); counts.Failed > 0 {
		r.t.Fatalf("deliveries failed: %+v", counts)
	}
}

func startWebhooks(t *testing.T, queues *Queues) (addr string) {
	t.Helper()
	server, err := webhook.NewServer(webhook.Options{Addr: "127.0.0.1:0", Secret: hookSecret, Deliver: queues.Deliver})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- server.Start(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return server.Listener.Addr().String()
}
