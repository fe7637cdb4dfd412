package github

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/times"
)

// This file says when a scope is large, and how often its whole list is then read. Such a read is a sweep.

const (
	// smallScopePages is the longest list that is read whole for every need.
	smallScopePages = 2
	// sweepInterval is the least time between the sweeps that only look for orphaned registrations.
	sweepInterval = time.Minute
	// timePerSweptPage holds sweeps to 125 charged requests an hour, a fortieth of the smallest rate limit.
	timePerSweptPage = time.Hour / 125
	// sweepAdvance is how much of that may be spent ahead on sweeps that take the place of many lookups.
	sweepAdvance = time.Hour
)

var sweepBackoff = backoff.Backoff{Base: 10 * time.Second, Max: 10 * time.Minute}

// sweeps is the account of a large scope's sweeps. The lister's lock guards it.
type sweeps struct {
	// due is set from when a sweep is decided on until it has ended.
	due bool
	// paidUntil is when the sweeps so far are back within their share of the rate limit.
	paidUntil time.Time
	// next is the earliest time for the next regular sweep.
	next     time.Time
	failures int
}

func (l *lister) isLarge(pages int) bool {
	return pages > smallScopePages && !l.finder.filterIgnored.Load()
}

// readWhole reads the list. If that proves to be long, pools are told at once, so that none waits for the rest.
func (l *lister) readWhole(ctx context.Context, began time.Time) ([]*page[Runner], *callError) {
	whole := l.shared.runnerList()
	if !l.latest.Load().large && l.isLarge(smallScopePages+1) {
		start := whole
		start.maxPages, start.firstPagesSuffice = smallScopePages, true
		pages, failure := readPages[runnersBody](ctx, l.shared.api, start)
		if failure != nil || !pages[len(pages)-1].more {
			return pages, failure
		}
		notify(l.turnLarge(began))
	}
	return readPages[runnersBody](ctx, l.shared.api, whole)
}

// turnLarge returns the clients to notify.
func (l *lister) turnLarge(answeredAt time.Time) []*Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := *l.latest.Load()
	next.large, next.pages, next.err = true, 0, nil
	l.found.Store(&answers{probedAt: answeredAt})
	l.latest.Store(&next)
	clear(l.asked)
	l.sweeps.due = true
	return slices.Collect(maps.Keys(l.clients))
}

// sweepIfDue starts the regular sweep. It needs the lock.
func (l *lister) sweepIfDue(now time.Time) {
	if !now.Before(times.Later(l.sweeps.next, l.sweeps.paidUntil)) && !l.rateLimit().Low() {
		l.sweep()
	}
}

// sweepInstead starts a sweep if that takes fewer requests and less time than so many lookups, and is within the share
// of the rate limit. It reports whether one will answer them, and needs the lock.
func (l *lister) sweepInstead(lookups int, now time.Time) bool {
	whole, limit := l.latest.Load(), l.rateLimit()
	affordable := !limit.Known || !limit.Low() && l.sweeps.paidUntil.Before(now.Add(sweepAdvance))
	// Every pool's lookups wait for the sweep.
	better := lookups > whole.pages && whole.took <= time.Duration(lookups)*gapPerPage
	if whole.pages == 0 || !better || whole.err != nil || !affordable {
		return false
	}
	l.sweep()
	return true
}

func (l *lister) sweep() {
	l.sweeps.due = true
	l.start()
}

// chargeSweep accounts for a read of the whole list. Each change that it shows in an awaited runner pays for one page,
// because a lookup would have been charged as much. It needs the lock.
func (l *lister) chargeSweep(next *snapshot, charged int) {
	s, now := &l.sweeps, time.Now()
	// A read that only a deleted pool asked for adds to no debt, or a few deletions would stop the sweeps for a day.
	from := now
	if s.due {
		from = times.Later(s.paidUntil, now)
	}
	if s.due = false; !next.large {
		return
	}
	if next.err != nil {
		s.failures++
		s.next = now.Add(sweepBackoff.Delay(l.shared.id, s.failures))
		l.shared.log.Info("Could not read the whole runner list", "pagesCharged", charged, "status", next.err.status)
	} else {
		s.failures, s.next = 0, now.Add(sweepInterval)
		before := listingOf(l.latest.Load(), l.found.Load())
		for _, lookups := range l.queue.byClient {
			for _, wanted := range lookups.waiting {
				if was, is := before.Entry(wanted.Name), next.runners[wanted.Name]; was.ID != is.ID || was.Online != is.Online || was.Busy != is.Busy {
					charged--
				}
			}
		}
	}
	s.paidUntil = times.Later(s.paidUntil, from.Add(time.Duration(max(charged, 0))*timePerSweptPage))
}

// meter counts the requests that GitHub charges for.
type meter struct{ count atomic.Int32 }

// in returns a context whose calls are counted.
func (m *meter) in(ctx context.Context) context.Context {
	return WithReplies(ctx, func(reply Reply) {
		if reply.Charged {
			m.count.Add(1)
		}
	})
}

func (m *meter) charged() int { return int(m.count.Load()) }
