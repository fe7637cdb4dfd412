package queue

import (
	"cmp"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/memnet"
)

const (
	hookSecret = "a secret of the webhook"
	// waitTimeout is on the fake clock, as all times in these tests are.
	waitTimeout = 5 * time.Minute
	// neverPeriod leaves only the first poll and early ones.
	neverPeriod = 24 * time.Hour
)

// rig is Queues and a fake GitHub with the repositories acme/web and acme/api, on a network in memory.
type rig struct {
	t       *testing.T
	network memnet.Network
	gh      *fakegithub.Server
	token   string
	clients *github.Clients
	queues  *Queues
}

// withRig runs test on the fake clock of testing/synctest.
func withRig(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, queues: New()}
		r.gh = fakegithub.Start(t, fakegithub.Options{Listener: r.network.Listen("localhost:8080"), DialWebhook: r.network.Dial})
		r.gh.AddOrg("acme", "web", "api")
		r.token, r.clients = r.gh.AddToken(fakegithub.TokenSpec{}), github.NewClients(github.Options{Dial: r.network.Dial})
		test(t, r)
	})
}

// sleep lets time pass, and returns once all that was due has been done.
func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// testPool describes a pool. By default it is "ci", on acme, with the label "ci", and polls every second.
type testPool struct {
	Options
	scope github.Scope
	token string
	// app is used instead of a token if it is set.
	app  fakegithub.App
	host string
}

// openPool learns of changes only by being notified, as the controller does.
type openPool struct {
	demand.Source
	t        *testing.T
	notified chan struct{}
}

func (r *rig) open(p testPool) *openPool {
	r.t.Helper()
	p.Pool, p.Period, p.Capacity = cmp.Or(p.Pool, "ci"), cmp.Or(p.Period, minPeriod), cmp.Or(p.Capacity, 5000)
	if p.Labels == nil {
		p.Labels = []string{"ci"}
	}
	credentials := github.Credentials{Token: cmp.Or(p.token, r.token)}
	if p.app.ID != 0 {
		credentials = github.Credentials{AppID: p.app.ID, PrivateKey: p.app.PrivateKey}
	}
	client, err := r.clients.Open(github.Target{
		Host: github.Host{Web: cmp.Or(p.host, r.gh.URL), API: r.gh.APIURL}, Scope: cmp.Or(p.scope, acmeScope),
		Credentials: credentials, Origin: "the token of " + p.Pool,
	}, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	defer client.Close()
	opened := &openPool{t: r.t, notified: make(chan struct{}, 1)}
	p.Owns = func(runner string) bool { return strings.HasPrefix(runner, p.Pool+"-") }
	p.Enqueue = func() {
		r.queues.mu.Lock() // This would never return if Enqueue were called under the lock.
		defer r.queues.mu.Unlock()
		select {
		case opened.notified <- struct{}{}:
		default:
		}
	}
	opened.Source = r.queues.Open(client, p.Options)
	r.t.Cleanup(func() { <-opened.Close() })
	return opened
}

func (p *openPool) await(what string, holds func(demand.Demand) bool) demand.Demand {
	p.t.Helper()
	for deadline := time.After(waitTimeout); ; {
		counts := p.Read()
		if holds(counts) {
			return counts
		}
		select {
		case <-p.notified:
		case <-deadline:
			p.t.Fatalf("not notified with %s: %+v", what, p.Read())
		}
	}
}

func (p *openPool) awaitCounts(queued, running int) demand.Demand {
	p.t.Helper()
	return p.await("the right counts", func(d demand.Demand) bool {
		return d.Queued == queued && d.Running == running && !d.At.IsZero() && d.Problem == nil
	})
}

// awaitPolls returns once n more polls of all the pool's repositories have begun and ended.
func (p *openPool) awaitPolls(n int) {
	p.t.Helper()
	for range n {
		since := time.Now()
		pollUntil(p.t, "a poll", func() bool { return p.Read().At.After(since) })
	}
}

func pollUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) queue(repository string, n int) []int64 {
	return r.gh.QueueJobs(n, fakegithub.JobSpec{Repository: repository, Labels: []string{"ci"}, Hold: true})
}

func (r *rig) addRunner(name string) {
	r.gh.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: name, Labels: []string{"ci"}, Online: true, Ephemeral: true})
}

// connect sends GitHub's deliveries to the rig's Queues, and returns the hook with its address.
func (r *rig) connect(hook fakegithub.Webhook) fakegithub.Webhook {
	listener, handler := r.network.Listen("localhost:8082"), webhookHandler(r.t, r.queues)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: waitTimeout}
	go func() { _ = server.Serve(listener) }()
	r.t.Cleanup(func() { server.Close() })
	hook.URL, hook.Secret = "http://"+listener.Addr().String()+webhook.Path, hookSecret
	r.gh.SetWebhook(hook)
	return hook
}

func (r *rig) awaitDeliveries() {
	r.t.Helper()
	pollUntil(r.t, "the deliveries", func() bool { return r.gh.Deliveries().Pending == 0 })
	if counts := r.gh.Deliveries(); counts.Failed > 0 {
		r.t.Fatalf("deliveries failed: %+v", counts)
	}
}

// webhookHandler returns the handler of a webhook server that delivers to queues.
func webhookHandler(t *testing.T, queues *Queues) http.Handler {
	t.Helper()
	server, err := webhook.NewServer(webhook.Options{Addr: "127.0.0.1:0", Secret: hookSecret, Deliver: queues.Deliver})
	if err != nil {
		t.Fatal(err)
	}
	server.Listener.Close()
	return server.Server.Handler
}
