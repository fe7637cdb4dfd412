package volumes

import (
	"cmp"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/times"
)

// maxDiscards bounds a pool's deletions in flight.
const maxDiscards = 8

// Plan is what a pool should do about its volumes now, apart from leasing them.
type Plan struct {
	Discards []Discard
	// ReadList asks for a newer list of the claims.
	ReadList bool
	// RequeueAt is when to decide again if nothing happens before. It may be zero.
	RequeueAt time.Time
	// Remain is set while the pool may have a volume that it can still delete.
	Remain bool

	waitingSince time.Time
}

// Discard is the deletion of one volume.
type Discard struct {
	Volume Volume
	Cause  Cause
}

// Planner is the working state of one decision. It changes nothing in its Store.
type Planner struct {
	store *Store
	now   time.Time
	plan  Plan

	// free holds the volumes that may be leased, the most recently used first.
	free []*entry
	// coming counts the volumes that are about to be free, and going those about to make room.
	coming, going int
	// room is how many volumes may be made.
	room int
	// onTrial is set while a pod starts on a volume that no pod has used.
	onTrial bool
	// tryEmpty is set if the next pod is to show whether runners start without a volume.
	tryEmpty bool
}

// Planner begins a decision. It is valid until the Store is used again.
func (s *Store) Planner(now time.Time) *Planner {
	p := &Planner{store: s, now: now, room: s.seen.MaxVolumes, tryEmpty: s.tryEmpty}
	p.requeueAt(s.nextTimeout)
	var unwanted []Discard
	writing := 0
	for _, e := range s.entries {
		if e.Deleting {
			continue
		}
		p.room--
		switch cause := p.causeOf(e); {
		case cause != "" && e.writing && !s.held(e):
			writing++
			p.going++
		case cause != "" && e.known() && (!s.held(e) || s.seen.PoolDeleted && p.holderFinishes(e)):
			unwanted = append(unwanted, Discard{e.Volume, cause})
		case cause == "" && e.known() && s.isFree(e):
			p.free = append(p.free, e)
		default:
			p.await(e, cause)
		}
	}
	slices.SortStableFunc(p.free, func(a, b *entry) int { return b.lastUsed.Compare(a.lastUsed) })
	for over := -p.room - p.going - len(unwanted); over > 0 && len(p.free) > 0 && !s.seen.Frozen; over-- {
		last := len(p.free) - 1
		unwanted, p.free = append(unwanted, Discard{p.free[last].Volume, Surplus}), p.free[:last]
	}
	if p.requeueAt(s.discards.until); !now.Before(s.discards.until) {
		p.going += len(unwanted)
		p.plan.Discards = unwanted[:min(len(unwanted), max(0, maxDiscards-writing))]
	}
	return p
}

// held is true while a pod has the volume, or is about to.
func (s *Store) held(e *entry) bool {
	h := s.holders[e.Holder]
	return s.mounted[e.Name] || h != nil && h.Stage == Creating
}

func (s *Store) isFree(e *entry) bool {
	_, released := s.released[e.Holder]
	return released && !s.held(e)
}

func (p *Planner) holderFinishes(e *entry) bool {
	h := p.store.holders[e.Holder]
	return h != nil && h.Stage == Finishing
}

// causeOf returns why a volume is not to be leased again, or "".
func (p *Planner) causeOf(e *entry) Cause {
	seen := &p.store.seen
	switch {
	case e.retired != "":
		return e.retired
	case seen.PoolDeleted:
		return PoolDeleted
	case e.Cleared:
		return Cleared
	case seen.Frozen:
		// The spec may be wrong, and a cache is not worth less for that.
		return ""
	case e.Shape != seen.Shape:
		return Outdated
	case p.reached(e.Created.Add(seen.MaxAge)):
		return MaxAge
	case p.store.isFree(e) && p.reached(cmp.Or(e.lastUsed, e.Created).Add(seen.MaxAge/2)):
		return Unused
	default:
		return ""
	}
}

// await counts a volume that is neither free nor ready for deletion, if it soon will be.
func (p *Planner) await(e *entry, cause Cause) {
	h := p.store.holders[e.Holder]
	p.onTrial = p.onTrial || cause == "" && e.lastUsed.IsZero() && h != nil && h.Stage <= Running && !h.CameOnline
	soon := e.stale && !p.reached(e.writtenAt.Add(handOverTimeout)) ||
		p.holderFinishes(e) && !p.reached(cmp.Or(e.finishingSince, p.now).Add(handOverTimeout))
	switch {
	case !soon:
	case cause != "":
		p.going++
	case !e.stuck:
		p.coming++
	}
}

// Lease returns the volume for a new pod. It returns false if the pod should wait, which is never for long.
func (p *Planner) Lease() (Lease, bool) {
	s := p.store
	switch {
	case s.seen.Shape == "":
		return Lease{}, true
	case s.seen.Listing.Denied, p.tryEmpty:
		p.tryEmpty = false
		return Lease{Kind: Empty}, true
	case s.listedAt.IsZero():
		return Lease{Kind: Empty}, s.seen.Listing.Problem != nil || !p.wait()
	}

	// After a failure, one pod at a time finds out whether new volumes work again.
	mayTryFresh := !s.warm.alsoFresh && (s.fresh.problem == nil || p.reached(s.fresh.until) && !p.onTrial)
	usable := func(e *entry) bool {
		return e.lastUsed.IsZero() && mayTryFresh && s.warm.problem == nil || e.lastUsed.After(s.warm.at)
	}
	if i := slices.IndexFunc(p.free, usable); i >= 0 {
		e := p.free[i]
		p.free, p.onTrial = slices.Delete(p.free, i, i+1), p.onTrial || e.lastUsed.IsZero()
		return Lease{Kind: Reuse, Volume: e.Volume}, true
	}
	switch {
	case p.coming > 0 && p.wait():
		p.coming--
		return Lease{}, false
	case mayTryFresh && p.room > 0:
		p.room--
		p.onTrial = true
		return Lease{Kind: Fresh}, true
	case mayTryFresh && p.going > 0 && p.wait():
		p.going--
		return Lease{}, false
	default:
		return Lease{Kind: Empty}, true
	}
}

// wait reports whether a pod may be held back, and counts the time for which pods have been.
func (p *Planner) wait() bool {
	since := cmp.Or(p.store.waitingSince, p.now)
	if p.reached(since.Add(handOverTimeout)) {
		return false
	}
	p.plan.waitingSince = since
	return true
}

// Verdict is what a runner's volume means for the runner.
type Verdict int

// The verdicts.
const (
	Keep Verdict = iota
	// CannotStart is for a pod that its volume holds up, or whose claim is gone.
	CannotStart
	// Withdrawn is for a runner whose volume a person wants gone. It should take no more jobs.
	Withdrawn
	// Aged is for one whose volume has reached maxAge. It should be replaced when that is convenient.
	Aged
	// Unchecked is for one whose jobs may have filled its volume. The next pod checks that, and keeps one that has room.
	Unchecked
	// Cold is for one that has no volume, although a new pod would get one.
	Cold
)

// VerdictOn says whether a runner should be replaced for the sake of its volume.
func (p *Planner) VerdictOn(runner string) Verdict {
	s := p.store
	h := s.holders[runner]
	if h == nil {
		return Keep
	}
	e := s.find(h.Mount.Claim)
	switch {
	case h.Mount.Claim == "" && p.volumesWork() && len(p.free)+max(0, p.room) > 0:
		return Cold
	case h.Mount.Claim == "":
		return Keep
	case h.Stage < Running && h.Mount.Fault != "":
		return CannotStart
	case e == nil && h.Stage < Running && s.listedAt.After(h.FirstSeen):
		return CannotStart
	case e == nil || !e.known():
		return Keep
	case h.Stage < Running && (e.stuck || e.Deleting || e.Holder != runner):
		return CannotStart
	case e.Cleared || e.Deleting:
		return Withdrawn
	case p.reached(e.Created.Add(s.seen.MaxAge)):
		return Aged
	case e.unchecked:
		return Unchecked
	default:
		return Keep
	}
}

func (p *Planner) volumesWork() bool {
	s := p.store
	return s.seen.Shape != "" && !s.listedAt.IsZero() && s.seen.Listing.Problem == nil && s.fresh.problem == nil && s.warm.problem == nil
}

// Plan ends the decision.
func (p *Planner) Plan() Plan {
	s := p.store
	p.plan.Remain = s.listedAt.IsZero()
	next := s.listedAt.Add(listInterval)
	for _, e := range s.entries {
		p.plan.Remain = p.plan.Remain || !e.Deleting
		next = times.Earlier(next, p.listDue(e))
	}
	p.plan.Remain = p.plan.Remain && !s.seen.Listing.Denied
	p.plan.ReadList = p.reached(next) || s.seen.Listing.Problem != nil
	return p.plan
}

// listDue returns when a volume calls for a newer list.
func (p *Planner) listDue(e *entry) time.Time {
	s := p.store
	h := s.holders[e.Holder]
	switch {
	case e.stale:
		return e.writtenAt.Add(time.Millisecond)
	case !e.mayAppearUntil.IsZero(), !e.Bound && !e.Deleting && h != nil && h.Stage < Gone:
		return s.listedAt.Add(bindingListInterval)
	default:
		return s.listedAt.Add(listInterval)
	}
}

// reached reports whether a time has come, and otherwise has the pool decided again then.
func (p *Planner) reached(t time.Time) bool {
	p.requeueAt(t)
	return !p.now.Before(t)
}

func (p *Planner) requeueAt(t time.Time) {
	if t.After(p.now) && (p.plan.RequeueAt.IsZero() || t.Before(p.plan.RequeueAt)) {
		p.plan.RequeueAt = t
	}
}
