package simulation

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
)

// This file lets a scope grow large or shrink while the pool runs. As in package github, only a read of the whole list
// tells the operator so.

// These are the crossings. Their For is how long a sweep takes in a scope that began small.
const (
	ScopeGrows   What = "the scope becomes large"
	ScopeShrinks What = "the scope becomes small"
)

// MissGrowth breaks the operator at a crossing.
const MissGrowth Bug = "waits for lists in a scope that has become large"

// twoPagesTake is the longest that a sweep takes once the scope has shrunk.
const twoPagesTake = 3 * time.Second

// withCrossings gives one history in four up to four crossings. It draws on numbers of its own, so that the rest of a
// history stays as it is.
func withCrossings(h History) History {
	random := rand.New(rand.NewPCG(h.Seed, 20))
	if random.IntN(4) > 0 {
		return h
	}
	moments := make([]time.Duration, 1+random.IntN(4))
	for i := range moments {
		moments[i] = time.Duration(random.Int64N(int64(eventsWithin))).Truncate(10 * time.Millisecond)
	}
	slices.Sort(moments)
	large := h.Scope.isLarge()
	for _, at := range moments {
		event := Event{At: at, What: ScopeShrinks, For: time.Duration(1+random.IntN(45)) * time.Second, N: 1 + random.IntN(6)}
		if large = !large; large {
			event.What = ScopeGrows
		}
		h.Events = append(h.Events, event)
	}
	slices.SortStableFunc(h.Events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	return h
}

// isNoticedAtOnce is true for most crossings. Otherwise few would be noticed while the history's faults last.
func (e Event) isNoticedAtOnce() bool { return e.N > 2 }

func (w *world) cross(e Event) {
	if w.scopeIsLarge = e.What == ScopeGrows; w.scopeIsLarge && !w.scope.isLarge() {
		w.scope = Scope{SweepTakes: e.For, Pages: 3, HasService: w.history.HasSource && e.N%2 == 0}
	}
	if w.state != nil && e.isNoticedAtOnce() {
		w.requestReads(pool.Plan{ReadList: true, ReadWholeList: true, Lookups: w.wanted})
	}
}

func (w *world) observeScope(seen *pool.Observed) {
	if w.bug == MissGrowth && !w.history.Scope.isLarge() && seen.Listing.Large {
		seen.Listing.Large, seen.Listing.At = false, seen.Listing.SweptAt
	}
}

// turnLarge follows a list whose second page was not its last. The list before it stands in until the sweep ends.
func (w *world) turnLarge() {
	w.log("operator: takes the scope to be large")
	w.readsByName = true
	w.listing.Large, w.listing.SweptAt, w.listing.At = true, w.listing.At, w.now.Add(-time.Millisecond)
	w.sweep()
}

// turnSmall follows a sweep that found few runners. The listing's time can go back, and lookups that are newer than
// the sweep are dropped.
func (w *world) turnSmall() {
	w.log("operator: takes the scope to be small")
	w.readsByName, w.wanted, w.wantsProbe = false, nil, false
	w.listing = github.Listing{At: w.listing.SweptAt, Runners: w.listing.Runners, Took: w.listing.Took}
}
