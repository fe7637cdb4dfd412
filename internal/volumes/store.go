package volumes

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/problem"
)

// Observed is what the spec, the status and the cluster show of a pool's cache.
type Observed struct {
	// Shape is the hash of the settings that new volumes are made for. It is empty if the pool has no cache.
	Shape   string
	Listing Listing
	// Hinted holds the releases that the status has kept, and HadCache is set if it reports on a cache.
	Hinted   []Release
	HadCache bool

	// The rest comes from the pool's own settings and state.
	MaxVolumes           int
	MaxAge, StartTimeout time.Duration
	Epoch                string
	PoolDeleted, Frozen  bool
}

// Store is what a pool remembers of its volumes between reconciles. The zero value is ready for use. It is not safe for
// concurrent use.
type Store struct {
	seen Observed
	// entries is sorted by name, so that equal histories give equal plans.
	entries  []*entry
	listedAt time.Time
	// holders has the pool's runners by name, and mounted the claims that their pods may have mounted.
	holders map[string]*Holder
	mounted map[string]bool
	// released holds, by holder, the last use of each volume whose holder has stopped cleanly.
	released map[string]time.Time

	// warm keeps older volumes from being leased, fresh keeps new ones from being made, and discards pauses deletions.
	warm, fresh, discards setback
	// tryEmpty is set after a failed start on a volume, until a pod is made without one.
	tryEmpty bool
	// workedAt is when the newest runner that has come online was made.
	workedAt time.Time
	// fullAt is when a used volume was last found full. It is zero if a later runner has come online with a volume.
	fullAt time.Time
	// waitingSince is set while pods are held back for a volume that is about to be free.
	waitingSince time.Time
	// nextTimeout is the soonest timeout that the last Observe found still running.
	nextTimeout time.Time

	// starting holds what each runner that is not online yet was created with.
	starting  map[string]Start
	starts    map[Start]int
	discarded map[Cause]int
}

// entry is a volume and all that is known of it.
type entry struct {
	Volume
	tenure
	// lastUsed is zero if no pod is known to have started on the volume.
	lastUsed time.Time
	// failedAt is when a holder last failed to start. It is zero if one has come online since.
	failedAt time.Time
	// mountedSlowly is set if a holder was given up for its mount, and none has come online since.
	mountedSlowly bool
	// retired is set once the volume must not be leased again.
	retired Cause

	// writing is set while a write is in flight. Lists from before writtenAt do not show the last one.
	writing   bool
	writtenAt time.Time
	// stale is set if only a later list can say what became of the claim.
	stale bool
	// mayAppearUntil is set after a create that got no answer.
	mayAppearUntil time.Time
}

func (e *entry) retire(cause Cause) { e.retired = cmp.Or(e.retired, cause) }

// known is true while the view of the claim is good enough to write by.
func (e *entry) known() bool { return e.Revision != 0 && !e.writing && !e.stale }

// update takes in a view of the claim. What was seen of one holder says nothing of the next.
func (e *entry) update(volume Volume) {
	if volume.Holder != e.Holder {
		e.tenure = tenure{}
	}
	e.Volume, e.stale, e.mayAppearUntil = volume, false, time.Time{}
}

// setback is a failure after which something is not tried until a time.
type setback struct {
	problem   *problem.Problem
	at, until time.Time
	// ofWrite is set if the API server failed, so that its next success shows that the setback is over.
	ofWrite bool
	// alsoFresh makes a setback of the older volumes hold for new ones too.
	alsoFresh bool
}

// Active reports whether the pool has a cache, or may have volumes left from one. If not, the rest can be skipped.
func (s *Store) Active(seen *Observed) bool {
	leftovers := len(s.entries) > 0 || seen.HadCache && s.listedAt.IsZero()
	return seen.Shape != "" || leftovers && !seen.Listing.Denied
}

// Observe applies what was observed to each volume. The holders must include those that have just gone.
func (s *Store) Observe(seen Observed, holders []Holder, now time.Time) {
	if s.released == nil {
		s.holders, s.mounted, s.released = map[string]*Holder{}, map[string]bool{}, map[string]time.Time{}
		s.starting, s.starts, s.discarded = map[string]Start{}, map[Start]int{}, map[Cause]int{}
		for _, release := range seen.Hinted {
			s.released[release.Runner] = release.LastUsed
		}
	}
	if seen.Epoch != s.seen.Epoch {
		s.warm, s.fresh, s.discards = setback{}, setback{}, setback{}
		s.tryEmpty = false
	}
	s.seen, s.nextTimeout = seen, time.Time{}
	if seen.Listing.At.After(s.listedAt) {
		s.observeListing(seen.Listing)
	}

	clear(s.holders)
	clear(s.mounted)
	for i := range holders {
		s.observeHolder(&holders[i], now)
	}
	for _, e := range s.entries {
		if e.known() && !e.Deleting {
			s.follow(e, s.holders[e.Holder], now)
		}
	}
	maps.DeleteFunc(s.starting, func(name string, _ Start) bool { return s.holders[name] == nil })
	// Forgetting the failure would have a cold runner replaced, to meet it again.
	runsCold := func(h Holder) bool { return h.Stage == Running && h.Mount.Claim == "" }
	if !s.fresh.until.IsZero() && !slices.ContainsFunc(holders, runsCold) && s.reached(s.fresh.until.Add(setbackTTL), now) {
		s.fresh = setback{}
	}
	if !s.warm.until.IsZero() && s.reached(s.warm.until, now) {
		s.warm = setback{}
	}
}

func (s *Store) observeListing(list Listing) {
	s.listedAt = list.At
	outranks := func(e *entry) bool { return !e.writing && list.At.After(e.writtenAt) }
	listed := map[string]bool{}
	for _, volume := range list.Volumes {
		listed[volume.Name] = true
		if e := s.find(volume.Name); e == nil {
			s.add(volume)
		} else if outranks(e) {
			e.update(volume)
		}
	}
	holding := map[string]bool{}
	s.entries = slices.DeleteFunc(s.entries, func(e *entry) bool {
		if !listed[e.Name] && outranks(e) && list.At.After(e.mayAppearUntil) {
			return true
		}
		holding[e.Holder] = true
		return false
	})
	maps.DeleteFunc(s.released, func(holder string, _ time.Time) bool { return !holding[holder] })
}

func (s *Store) observeHolder(h *Holder, now time.Time) {
	s.holders[h.Name] = h
	if h.Stage < Abandoned {
		s.mounted[h.Mount.Claim] = true
	}
	if start, awaited := s.starting[h.Name]; awaited && h.CameOnline {
		if h.Mount.Claim == "" {
			// The pod may come from a second try, which gets no volume.
			start = EmptyStart
		}
		s.starts[start]++
		delete(s.starting, h.Name)
	}
	s.judgeStart(h, now)
	if _, known := s.released[h.Name]; known || !h.stoppedCleanly() {
		return
	}
	s.released[h.Name] = now
	if !h.Mount.Used || h.FailedStart && !h.CameOnline {
		s.released[h.Name] = time.Time{}
		if e := s.find(h.Mount.Claim); e != nil {
			s.released[h.Name] = e.lastUsed
		}
	}
}

// reached reports whether a time has come, and otherwise has the pool reconciled then.
func (s *Store) reached(t, now time.Time) bool {
	if now.Before(t) && (s.nextTimeout.IsZero() || t.Before(s.nextTimeout)) {
		s.nextTimeout = t
	}
	return !now.Before(t)
}

func (s *Store) search(name string) (int, bool) {
	return slices.BinarySearchFunc(s.entries, name, func(e *entry, name string) int { return cmp.Compare(e.Name, name) })
}

func (s *Store) find(name string) *entry {
	if i, found := s.search(name); found {
		return s.entries[i]
	}
	return nil
}

func (s *Store) add(volume Volume) *entry {
	e := &entry{Volume: volume}
	i, _ := s.search(volume.Name)
	s.entries = slices.Insert(s.entries, i, e)
	return e
}
