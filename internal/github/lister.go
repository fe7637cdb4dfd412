package github

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
)

const (
	// gapPerPage keeps one list to a third of the 900 points a minute that GitHub allows an endpoint.
	gapPerPage = 200 * time.Millisecond
	// On a low rate limit the list may spend a quarter of what is left, but is never slower than maxGapPerPage.
	lowLimitShare = 4
	maxGapPerPage = time.Minute
)

var listBackoff = backoff.Backoff{Base: time.Second, Max: 8 * time.Second}

// Listing returns the latest runner list. It never waits, and never copies.
func (c *Client) Listing() Listing {
	latest := c.shared.lister.latest.Load()
	listing := Listing{At: latest.at, Runners: latest.runners}
	if latest.err != nil {
		listing.Problem = c.target.explain(latest.err)
	}
	return listing
}

// Refresh asks for a list that was begun at or after notBefore, and never waits. Unless there is one, a read follows
// in the background as soon as the interval between reads allows. It notifies the clients that asked, whether it
// succeeds or fails, and the others if the list or its problem changed.
func (c *Client) Refresh(notBefore time.Time) { c.shared.lister.ask(c, notBefore) }

// CheckOffline has the scale set service asked about the runners that owns accepts, if they stay offline in the list.
// The Listing shows them online if the service does. It lasts until Close, and owns must not block.
func (c *Client) CheckOffline(owns func(runner string) bool) {
	l := c.shared.lister
	l.mu.Lock()
	defer l.mu.Unlock()
	l.checked[c] = owns
}

// lister reads a scope's runners for all its clients. It has a goroutine only while a request is open.
type lister struct {
	shared *sharedScope
	ctx    context.Context
	stop   context.CancelFunc
	latest atomic.Pointer[snapshot]

	mu      sync.Mutex
	clients map[*Client]struct{}
	asked   map[*Client]wanted
	checked map[*Client]func(runner string) bool
	running bool

	// Only the goroutine uses these.
	pages    []*page[Runner]
	offline  offlineCheck
	finished time.Time
	failures int
}

// wanted spans a client's open requests. It is notified for the earliest, and the latest keeps the reads going.
type wanted struct{ earliest, latest time.Time }

type snapshot struct {
	at      time.Time
	runners map[string]Runner
	err     *callError
}

func newLister(shared *sharedScope) *lister {
	l := &lister{shared: shared, clients: map[*Client]struct{}{}, asked: map[*Client]wanted{}, checked: map[*Client]func(string) bool{}}
	l.ctx, l.stop = context.WithCancel(context.Background())
	l.latest.Store(&snapshot{})
	return l
}

func (l *lister) join(client *Client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clients[client] = struct{}{}
}

func (l *lister) leave(client *Client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.clients, client)
	delete(l.asked, client)
	delete(l.checked, client)
}

func (l *lister) ask(client *Client, notBefore time.Time) {
	if now := time.Now(); notBefore.After(now) {
		notBefore = now
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := l.latest.Load()
	if _, open := l.clients[client]; !open || latest.err == nil && !latest.at.IsZero() && !latest.at.Before(notBefore) {
		return
	}
	want, pending := l.asked[client]
	if !pending || notBefore.Before(want.earliest) {
		want.earliest = notBefore
	}
	want.latest = later(want.latest, notBefore)
	l.asked[client] = want
	if !l.running {
		l.running = true
		go l.run()
	}
}

func (l *lister) run() {
	for l.stillWanted() {
		if wait := time.Until(l.nextRead()); wait > 0 {
			Sleep(l.ctx, wait)
			continue
		}
		began := time.Now()
		next, changed := l.read(began)
		for _, client := range l.publish(next, began, changed) {
			client.enqueue()
		}
	}
}

func (l *lister) stillWanted() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = len(l.asked) > 0
	return l.running
}

func (l *lister) nextRead() time.Time {
	gap := gapPerPage
	if limit := l.shared.account.limits.core(time.Now()); limit.Low() {
		left := limit.Reset.Sub(l.finished)
		gap = max(gap, min(left*lowLimitShare/time.Duration(max(limit.Remaining, 1)), left, maxGapPerPage))
	}
	next := l.finished.Add(max(gap*time.Duration(len(l.pages)), listBackoff.Delay(l.shared.id, l.failures)))
	if failure := l.latest.Load().err; failure != nil {
		return later(next, failure.retryAt)
	}
	return next
}

// read lists the runners, and reports whether they or the error differ from the last time.
func (l *lister) read(began time.Time) (*snapshot, bool) {
	previous := l.latest.Load()
	// Pools stop calling GitHub while the list is denied, so a first denial is checked before they see it.
	retries := 1
	if previous.err.denied() {
		retries = 0
	}
	var pages []*page[Runner]
	failure := l.shared.retryDenied(l.ctx, retries, func() (failure *callError) {
		pages, failure = readPages[runnersBody](l.ctx, l.shared.api, l.shared.runnerList())
		return failure
	})
	l.finished = time.Now()
	if failure != nil {
		l.failures++
		return &snapshot{at: previous.at, runners: previous.runners, err: failure}, !failure.same(previous.err)
	}
	next := &snapshot{at: began, runners: previous.runners}
	changed := previous.err != nil
	wasOnline := l.offline.online
	online := l.offline.run(l.ctx, l.shared, l.offlineToCheck(pages))
	if !slices.Equal(pages, l.pages) || !maps.Equal(online, wasOnline) {
		// A new token changes every ETag, so new pages may still hold the same runners.
		if runners := byName(pages, online); previous.runners == nil || !maps.Equal(runners, previous.runners) {
			next.runners, changed = runners, true
		}
	}
	l.pages, l.failures = pages, 0
	return next, changed
}

// offlineToCheck returns the ids of the offline runners that a client has claimed with CheckOffline.
func (l *lister) offlineToCheck(pages []*page[Runner]) (ids []int64) {
	l.mu.Lock()
	owners := slices.Collect(maps.Values(l.checked))
	l.mu.Unlock()
	for _, page := range pages {
		for _, runner := range page.items {
			if !runner.Online && slices.ContainsFunc(owners, func(owns func(string) bool) bool { return owns(runner.Name) }) {
				ids = append(ids, runner.ID)
			}
		}
	}
	return ids
}

// byName indexes a list. The runners in online count as online, whatever the list says.
func byName(pages []*page[Runner], online map[int64]bool) map[string]Runner {
	runners := make(map[string]Runner, len(pages)*len(pages[0].items))
	for _, page := range pages {
		for _, runner := range page.items {
			runner.Online = runner.Online || online[runner.ID]
			runners[runner.Name] = runner
		}
	}
	return runners
}

// publish returns the clients to notify.
func (l *lister) publish(next *snapshot, began time.Time, changed bool) []*Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest.Store(next)
	var notified []*Client
	for client := range l.clients {
		want, pending := l.asked[client]
		served := pending && !began.Before(want.earliest)
		if served || changed {
			notified = append(notified, client)
		}
		switch {
		case served && began.Before(want.latest):
			l.asked[client] = wanted{want.latest, want.latest}
		case served:
			delete(l.asked, client)
		}
	}
	return notified
}
