package github

import (
	"iter"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/times"
)

// Listing is what GitHub has shown of a scope's runners. Pools share it, so nobody may change it.
type Listing struct {
	// At is when the last successful read began. It is zero before the first.
	At time.Time
	// Runners is the whole list by name, with other people's runners too. Reading it took Took.
	Runners map[string]Runner
	Took    time.Duration
	// Problem is why the latest read failed, if it did. Slowed is set while reads are spaced out.
	Problem, Slowed *problem.Problem

	// Large is set for a scope whose list is too long to read for each need. A pool then looks its runners up by name,
	// and At says only when GitHub last answered.
	Large bool
	// SweptAt is when Runners was read in a large scope, which is zero at first. SweepProblem is why a later try failed.
	SweptAt      time.Time
	SweepProblem *problem.Problem
	// Lookups holds the recent lookups by name.
	Lookups map[string]Entry
}

// Entry is what one read showed of a runner.
type Entry struct {
	// Runner is valid if Found is set.
	Runner
	Found bool
	// At is when the read began.
	At time.Time
	// FromService is set if the scale set service gave the entry, which then has no labels and no version.
	FromService bool
}

// WholeAt returns when the read of Runners began.
func (l *Listing) WholeAt() time.Time {
	if l.Large {
		return l.SweptAt
	}
	return l.At
}

// Entry returns the latest that is known of a runner. Its At is zero if no read has covered the name.
func (l *Listing) Entry(name string) Entry {
	if lookup := l.Lookups[name]; lookup.At.After(l.WholeAt()) {
		return lookup
	}
	runner, found := l.Runners[name]
	return Entry{Runner: runner, Found: found, At: l.WholeAt()}
}

// Found yields every entry that shows a runner. A runner that has been looked up may come twice.
func (l *Listing) Found() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, runner := range l.Runners {
			if !yield(Entry{Runner: runner, Found: true, At: l.WholeAt()}) {
				return
			}
		}
		for _, entry := range l.Lookups {
			if entry.Found && !yield(entry) {
				return
			}
		}
	}
}

var readsSlowed = problem.New(v1alpha1.ReasonRateBudgetLow, "Less than a tenth of GitHub's rate limit is left, so the operator "+
	"reads the state of runners less often. The pool shrinks only once it has read them.").
	WithFix("If this recurs, give the pool credentials that nothing else uses, such as an App of its own.")

// Listing returns the latest state of the scope's runners. It never waits, and never copies.
func (c *Client) Listing() Listing {
	explain := func(failure *callError) *problem.Problem {
		if failure == nil {
			return nil
		}
		return c.target.explain(failure)
	}
	l := c.shared.lister
	whole, found := l.latest.Load(), l.found.Load()
	listing := listingOf(whole, found)
	if whole.large {
		listing.Problem, listing.SweepProblem = explain(found.err), explain(whole.err)
	} else {
		listing.Problem = explain(whole.err)
	}
	if l.rateLimit().Low() {
		listing.Slowed = readsSlowed
	}
	return listing
}

func listingOf(whole *snapshot, found *answers) Listing {
	listing := Listing{At: whole.at, Runners: whole.runners, Took: whole.took}
	if whole.large {
		listing.Large, listing.At, listing.SweptAt, listing.Lookups = true, times.Later(found.probedAt, whole.at), whole.at, found.byName
	}
	return listing
}
