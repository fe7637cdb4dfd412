package github

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/times"
)

const (
	// gapPerPage keeps one list to a third of the 900 points a minute that GitHub allows an endpoint.
	gapPerPage = 200 * time.Millisecond
	// On a low rate limit the list may spend a quarter of what is left, but is never slower than maxGapPerPage.
	lowLimitShare = 4
	maxGapPerPage = time.Minute
)

var listBackoff = backoff.Backoff{Base: time.Second, Max: 8 * time.Second}

// Refresh asks for a Listing whose At is not before notBefore, and never waits. Unless there is one, a read follows
// in the background as soon as the interval between reads allows. It notifies the clients that asked, whether it
// succeeds or fails, and the others if the list or its problem changed. In a large scope it reads no runner.
func (c *Client) Refresh(notBefore time.Time) {
	if l := c.shared.lister; l.latest.Load().large {
		l.askForProbe(c, notBefore)
	} else {
		l.ask(c, notBefore)
	}
}

// RefreshWhole is Refresh for the whole list, however large the scope is and whatever that costs.
func (c *Client) RefreshWhole(notBefore time.Time) { c.shared.lister.ask(c, notBefore) }

// CheckOffline has the scale set service asked about the runners that owns accepts, if they stay offline in the list.
// The Listing shows them online if the service does. It lasts until Close, and owns must not block.
func (c *Client) CheckOffline(owns func(runner string) bool) {
	l := c.shared.lister
	l.mu.Lock()
	defer l.mu.Unlock()
	l.checked[c] = owns
}

// lister reads a scope's runners for all its clients. It has a goroutine for the whole list and one for lookups,
// each only while a request is open.
type lister struct {
	shared *sharedScope
	ctx    context.Context
	stop   context.CancelFunc
	latest atomic.Pointer[snapshot]
	found  atomic.Pointer[answers]

	mu      sync.Mutex
	clients map[*Client]struct{}
	asked   map[*Client]wanted
	checked map[*Client]func(runner string) bool
	running bool
	sweeps  sweeps
	queue   lookupQueue

	finder *finder

	// Only the goroutine for the whole list uses these.
	pages    []*page[Runner]
	offline  offlineCheck
	finished time.Time
	retry    listRetry
}

// wanted spans a client's open requests. It is notified for the earliest, and the latest keeps the reads going.
type wanted struct{ earliest, latest time.Time }

type snapshot struct {
	at      time.Time
	took    time.Duration
	runners map[string]Runner
	err     *callError
	// pages is zero until the list has been read to its end.
	pages int
	large bool
}

func newLister(shared *sharedScope) *lister {
	l := &lister{shared: shared, clients: map[*Client]struct{}{}, asked: map[*Client]wanted{}, checked: map[*Client]func(string) bool{}}
	l.ctx, l.stop = context.WithCancel(context.Background())
	l.queue, l.finder = newLookupQueue(), newFinder(shared)
	l.latest.Store(&snapshot{})
	l.found.Store(&answers{})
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
	delete(l.queue.byClient, client)
}

func (l *lister) ask(client *Client, notBefore time.Time) {
	notBefore = times.Earlier(notBefore, time.Now())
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
	want.latest = times.Later(want.latest, notBefore)
	l.asked[client] = want
	l.start()
}

// start needs the lock.
func (l *lister) start() {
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
		var meter meter
		next, changed := l.read(meter.in(l.ctx), began)
		if next.large && next.err != nil && meter.charged() > smallScopePages {
			l.retry.failAtACost(l.shared.id, l.finished)
		}
		notify(l.publish(next, began, changed, meter.charged()))
	}
}

func notify(clients []*Client) {
	for _, client := range clients {
		client.enqueue()
	}
}

func (l *lister) stillWanted() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = len(l.asked) > 0 || l.sweeps.due && l.ctx.Err() == nil
	return l.running
}

// lowLimitRest returns how long to rest after charged requests that ended at a time. It is zero unless the limit is low,
// and ends when the limit is reset.
func lowLimitRest(limit RateLimit, requests int, ended time.Time) time.Duration {
	if !limit.Low() {
		return 0
	}
	left := max(limit.Reset.Sub(ended), 0)
	each := min(left*lowLimitShare/time.Duration(max(limit.Remaining, 1)), maxGapPerPage)
	return min(each*time.Duration(requests), left)
}

func (l *lister) rateLimit() RateLimit { return l.shared.account.limits.core(time.Now()) }

func (l *lister) nextRead() time.Time {
	gap := max(gapPerPage*time.Duration(len(l.pages)), lowLimitRest(l.rateLimit(), len(l.pages), l.finished))
	return times.Later(l.finished.Add(gap), l.retry.at)
}

// listRetry says when to read again after failures in a row.
type listRetry struct {
	at, deniedSince          time.Time
	failures, costlyFailures int
}

// failAtACost waits longer after a sweep that was charged for many pages before it failed. Each try begins at page one.
func (r *listRetry) failAtACost(key string, now time.Time) {
	r.costlyFailures++
	r.at = times.Later(r.at, now.Add(sweepBackoff.Delay(key, r.costlyFailures)))
}

func (r *listRetry) fail(key string, failure *callError, now time.Time) {
	r.failures++
	wait := listBackoff.Delay(key, r.failures)
	if failure.denied() {
		r.deniedSince = cmp.Or(r.deniedSince, now)
		wait = backoff.Lasting(now.Sub(r.deniedSince), wait, backoff.MaxWhileDown)
	} else {
		r.deniedSince = time.Time{}
	}
	r.at = times.Later(now.Add(wait), failure.retryAt)
}

// denialRetries has a first denial checked before pools see it, because they stop calling GitHub while it lasts.
func denialRetries(last *callError) int {
	if last.denied() {
		return 0
	}
	return 1
}

// read lists the runners, and reports whether they or the error differ from the last time.
func (l *lister) read(ctx context.Context, began time.Time) (*snapshot, bool) {
	previous := l.latest.Load()
	var pages []*page[Runner]
	failure := l.shared.retryDenied(l.ctx, denialRetries(previous.err), func() (failure *callError) {
		pages, failure = l.readWhole(ctx, began)
		return failure
	})
	l.finished = time.Now()
	if failure != nil {
		l.retry.fail(l.shared.id, failure, l.finished)
		failed := *l.latest.Load()
		failed.err = failure
		return &failed, !failure.same(previous.err)
	}
	next := &snapshot{at: began, runners: previous.runners, pages: len(pages), large: l.isLarge(len(pages))}
	changed := previous.err != nil || next.large != previous.large
	wasOnline := l.offline.online
	online := l.offline.run(l.ctx, l.shared, l.offlineToCheck(pages), l.found.Load().byName)
	next.took = time.Since(began)
	if !slices.Equal(pages, l.pages) || !maps.Equal(online, wasOnline) {
		// A new token changes every ETag, so new pages may still hold the same runners.
		if runners := byName(pages, online); previous.runners == nil || !maps.Equal(runners, previous.runners) {
			next.runners, changed = runners, true
		}
	}
	l.pages, l.retry = pages, listRetry{}
	return next, changed
}

// checkedRunners returns a test for the runners that a client has claimed with CheckOffline.
func (l *lister) checkedRunners() func(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	owners := slices.Collect(maps.Values(l.checked))
	return func(name string) bool {
		return slices.ContainsFunc(owners, func(owns func(string) bool) bool { return owns(name) })
	}
}

// offlineToCheck returns those of them that the list shows offline.
func (l *lister) offlineToCheck(pages []*page[Runner]) (offline []Runner) {
	isChecked := l.checkedRunners()
	for _, page := range pages {
		for _, runner := range page.items {
			if !runner.Online && isChecked(runner.Name) {
				offline = append(offline, runner)
			}
		}
	}
	return offline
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
func (l *lister) publish(next *snapshot, began time.Time, changed bool, charged int) []*Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.chargeSweep(next, charged)
	l.latest.Store(next)
	l.startLookups()
	var notified []*Client
	for client := range l.clients {
		want, pending := l.asked[client]
		served := pending && !began.Before(want.earliest)
		if served || changed || l.queue.byClient[client] != nil {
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
