package github

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// gapPerPage keeps one list to a third of the 900 points a minute that GitHub allows an endpoint.
	gapPerPage = 200 * time.Millisecond
	// On a low budget the list may spend a quarter of what is left, but is never slower than maxGapPerPage.
	lowBudgetShare = 4
	maxGapPerPage  = time.Minute

	minListBackoff = time.Second
	maxListBackoff = 8 * time.Second
)

// Listing returns the latest runner list. It never waits, and never copies.
func (c *Client) Listing() Listing {
	latest := c.shared.lister.latest.Load()
	listing := Listing{At: latest.at, Runners: latest.runners}
	if latest.fault != nil {
		worded := c.listProblem.Load()
		if worded == nil || !worded.fault.same(latest.fault) {
			worded = &wordedFault{latest.fault, c.target.explain(latest.fault)}
			c.listProblem.Store(worded)
		}
		listing.Problem = worded.problem
	}
	return listing
}

type wordedFault struct {
	fault   *fault
	problem *problem.Problem
}

// Refresh asks for a list that was begun at or after notBefore, and never waits. Unless there is one, a read follows
// in the background as soon as its pace allows. It wakes the views that asked, whether it succeeds or fails, and the
// others if the list or its problem changed.
func (c *Client) Refresh(notBefore time.Time) { c.shared.lister.ask(c, notBefore) }

// lister reads a scope's runners for all its views. It has a goroutine only while a request is open.
type lister struct {
	shared *sharedScope
	ctx    context.Context
	stop   context.CancelFunc
	latest atomic.Pointer[snapshot]

	mu      sync.Mutex
	views   map[*Client]struct{}
	asked   map[*Client]wanted
	running bool

	// Only the goroutine uses these.
	pages    []*page[Runner]
	finished time.Time
	backoff  time.Duration
}

// wanted spans a view's open requests. It is woken for the earliest, and the latest keeps the reads going.
type wanted struct{ earliest, latest time.Time }

type snapshot struct {
	at      time.Time
	runners map[string]Runner
	fault   *fault
}

func newLister(shared *sharedScope) *lister {
	l := &lister{shared: shared, views: map[*Client]struct{}{}, asked: map[*Client]wanted{}}
	l.ctx, l.stop = context.WithCancel(context.Background())
	l.latest.Store(&snapshot{})
	return l
}

func (l *lister) join(view *Client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.views[view] = struct{}{}
}

func (l *lister) leave(view *Client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.views, view)
	delete(l.asked, view)
}

func (l *lister) ask(view *Client, notBefore time.Time) {
	if now := time.Now(); notBefore.After(now) {
		notBefore = now
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := l.latest.Load()
	if _, open := l.views[view]; !open || latest.fault == nil && !latest.at.IsZero() && !latest.at.Before(notBefore) {
		return
	}
	want, pending := l.asked[view]
	if !pending || notBefore.Before(want.earliest) {
		want.earliest = notBefore
	}
	want.latest = later(want.latest, notBefore)
	l.asked[view] = want
	if !l.running {
		l.running = true
		go l.run()
	}
}

func (l *lister) run() {
	for l.stillWanted() {
		if wait := time.Until(l.nextRead()); wait > 0 {
			select {
			case <-time.After(wait):
			case <-l.ctx.Done():
			}
			continue
		}
		began := time.Now()
		next, changed := l.read(began)
		for _, view := range l.publish(next, began, changed) {
			view.wake()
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
	if budget := l.shared.account.limits.budget(time.Now()); budget.Low() {
		left := budget.Reset.Sub(l.finished)
		gap = max(gap, min(left*lowBudgetShare/time.Duration(max(budget.Remaining, 1)), left, maxGapPerPage))
	}
	next := l.finished.Add(max(gap*time.Duration(len(l.pages)), l.backoff))
	if failure := l.latest.Load().fault; failure != nil {
		return later(next, failure.retryAt)
	}
	return next
}

// read lists the runners, and reports whether they or the fault differ from the last time.
func (l *lister) read(began time.Time) (*snapshot, bool) {
	previous := l.latest.Load()
	pages, failure := readPages[runnersBody](l.ctx, l.shared.api, l.shared.runnerList())
	l.finished = time.Now()
	if failure != nil {
		l.backoff = min(max(2*l.backoff, minListBackoff), maxListBackoff)
		return &snapshot{at: previous.at, runners: previous.runners, fault: failure}, !failure.same(previous.fault)
	}
	next := &snapshot{at: began, runners: previous.runners}
	changed := previous.fault != nil
	if !slices.Equal(pages, l.pages) {
		// A new token changes every ETag, so new pages may still hold the same runners.
		if runners := byName(pages); previous.runners == nil || !maps.Equal(runners, previous.runners) {
			next.runners, changed = runners, true
		}
	}
	l.pages, l.backoff = pages, 0
	return next, changed
}

func byName(pages []*page[Runner]) map[string]Runner {
	runners := make(map[string]Runner, len(pages)*len(pages[0].items))
	for _, page := range pages {
		for _, runner := range page.items {
			runners[runner.Name] = runner
		}
	}
	return runners
}

// publish returns the views to wake.
func (l *lister) publish(next *snapshot, began time.Time, changed bool) []*Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest.Store(next)
	var woken []*Client
	for view := range l.views {
		want, pending := l.asked[view]
		served := pending && !began.Before(want.earliest)
		if served || changed {
			woken = append(woken, view)
		}
		switch {
		case served && began.Before(want.latest):
			l.asked[view] = wanted{want.latest, want.latest}
		case served:
			delete(l.asked, view)
		}
	}
	return woken
}
