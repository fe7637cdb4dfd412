package simulation

import (
	"maps"
	"math/rand/v2"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// This file takes the place of package github in a large scope, where runners are looked up by name and the whole
// list is rare and slow. A lookup lags, lies and misses runners as a list does.

// These break the operator in a large scope.
const (
	SkipSweeps  Bug = "takes the whole list to be empty"
	SkipLookups Bug = "waits for the whole list instead of looking runners up"
)

// Scope describes the scope in which a pool registers, as a history begins. The zero value is a small one.
type Scope struct {
	// SweepTakes is how long a large scope's whole list takes to read.
	SweepTakes time.Duration
	// Pages is the number of waiting lookups above which the whole list is read in their place.
	Pages int
	// HasService is set if the scale set service answers the lookups that it can.
	HasService bool
}

func (s Scope) isLarge() bool { return s.Pages > 0 }

// sweepInterval is the time between the reads of the whole list that nobody asked for.
const sweepInterval = 20 * time.Minute

// drawScope makes two scopes in five large. It draws on numbers of its own, so that the rest of a history stays as it is.
func (h *History) drawScope() {
	if random := rand.New(rand.NewPCG(h.Seed, 19)); random.IntN(5) < 2 {
		h.Scope = Scope{
			SweepTakes: time.Duration(1+random.IntN(45)) * time.Second,
			Pages:      []int{3, 30, 30}[random.IntN(3)], HasService: h.HasSource && random.IntN(2) == 0,
		}
	}
}

// largeScope is the state of an operator's reads there.
type largeScope struct {
	// readsByName is set while the operator takes the scope to be large.
	readsByName           bool
	wanted                []github.Lookup
	wantsProbe            bool
	lookingUp, sweeping   bool
	nextSweep, sweptUntil time.Time
}

// requestReads carries out the part of a plan that asks about runners.
func (w *world) requestReads(plan pool.Plan) {
	if !w.readsByName {
		if plan.ReadList {
			w.readList()
		}
		return
	}
	w.wanted, w.wantsProbe = plan.Lookups, w.wantsProbe || plan.ReadList
	if w.bug == SkipLookups {
		w.wanted = nil
	}
	if plan.ReadWholeList {
		w.sweep()
	}
	w.lookUp()
}

func (w *world) lookUp() {
	if w.lookingUp || len(w.wanted) == 0 && !w.wantsProbe {
		return
	}
	w.lookingUp = true
	pause := 100 * time.Millisecond
	if w.listing.Problem != nil {
		pause = 4 * time.Second
	}
	w.inThisProcess(pause, func() {
		if !w.readsByName {
			w.lookingUp = false
			return
		}
		// A sweep that is slower than its lookups never takes their place.
		if scope := w.scope; len(w.wanted) > scope.Pages && scope.SweepTakes < 5*time.Second && w.listing.SweepProblem == nil && w.listing.Problem == nil {
			w.wanted = nil
			w.sweep()
		}
		probes, failed, entries := w.wantsProbe, w.outage(), w.entriesOf(w.wanted)
		w.wanted, w.wantsProbe = nil, false
		// A lagging answer passes for a fresh one.
		w.inThisProcess(w.lag(LaggingLists, 20*time.Second), func() { w.onLookedUp(entries, probes, failed) })
	})
}

func (w *world) entriesOf(wanted []github.Lookup) []github.Entry {
	var entries []github.Entry
	for _, lookup := range wanted {
		entry := github.Entry{FromService: lookup.ServiceSuffices && w.scope.HasService}
		if r := w.runnerNamed(lookup.Name); r != nil {
			entry.Runner, entry.Found = w.entryOf(r)
		}
		if entry.Name = lookup.Name; entry.FromService {
			entry.Labels = github.Labels{}
		}
		entries = append(entries, entry)
	}
	return entries
}

func (w *world) onLookedUp(entries []github.Entry, probed bool, failed *problem.Problem) {
	w.lookingUp = false
	if w.enqueue(); !w.readsByName {
		return
	}
	if w.listing.Problem = failed; failed != nil {
		return
	}
	at, lookups := w.now.Add(-time.Millisecond), map[string]github.Entry{}
	maps.Copy(lookups, w.listing.Lookups)
	for _, entry := range entries {
		entry.At = at
		lookups[entry.Name] = entry
	}
	w.listing.Lookups = lookups
	if probed {
		w.listing.Large, w.listing.At = true, at
		if !w.now.Before(w.nextSweep) {
			w.sweep()
		}
	}
}

// sweep reads each runner at some moment of the read, and dates the list to its beginning.
func (w *world) sweep() {
	if w.sweeping {
		return
	}
	w.sweeping = true
	takes := w.scope.SweepTakes
	if !w.scopeIsLarge {
		takes = min(takes, twoPagesTake)
	}
	w.inThisProcess(max(w.sweptUntil.Sub(w.now), 0), func() {
		began, readAfter := w.now, w.between(0, takes)
		w.inThisProcess(readAfter, func() {
			failed, runners, large := w.outage(), w.list(), w.scopeIsLarge
			if w.bug == SkipSweeps {
				runners = nil
			}
			w.inThisProcess(takes-readAfter, func() {
				w.sweeping, w.sweptUntil, w.nextSweep = false, w.now.Add(takes/2), w.now.Add(10*time.Second)
				if w.listing.SweepProblem = failed; failed == nil {
					w.listing.Runners, w.listing.SweptAt, w.listing.Took, w.nextSweep = runners, began, takes, w.now.Add(sweepInterval)
					if !large {
						w.turnSmall()
					}
				}
				w.enqueue()
			})
		})
	})
}
