package volumes

import (
	"slices"
	"time"
)

// Begin records that a plan is being carried out. Each of its discards must be followed by FinishDiscard.
func (s *Store) Begin(plan Plan) {
	s.waitingSince = plan.waitingSince
	for _, discard := range plan.Discards {
		e := s.find(discard.Volume.Name)
		e.writing, e.retired = true, discard.Cause
	}
}

// FinishDiscard takes in the result of a claim's deletion.
func (s *Store) FinishDiscard(discard Discard, outcome Outcome, now time.Time) {
	e := s.find(discard.Volume.Name)
	e.writing, e.writtenAt = false, now
	switch {
	case outcome.Problem != nil:
		e.stale, s.discards = true, setback{problem: outcome.Problem, at: now, until: now.Add(writePause)}
	case outcome.Stale:
		e.stale = true
	default:
		e.Deleting, s.discards = true, setback{}
		s.discarded[discard.Cause]++
	}
}

// BeginLease records that a runner's pod is being created, and names the volume of a Fresh lease. It must be followed
// by FinishLease.
func (s *Store) BeginLease(lease *Lease, runner string, now time.Time) {
	switch lease.Kind {
	case Fresh:
		lease.Volume = Volume{Name: NameFor(runner), Shape: s.seen.Shape, Holder: runner, Created: now}
		s.add(lease.Volume).writing = true
	case Reuse:
		s.find(lease.Volume.Name).writing = true
	case Empty:
		s.tryEmpty = false
	}
}

// Creation is what came of creating the pod that a lease was for.
type Creation int

// The results of a create.
const (
	Created Creation = iota
	// NotCreated pods were refused, or never sent.
	NotCreated
	// MaybeCreated pods may exist, or appear later.
	MaybeCreated
)

// FinishLease takes in the result of a lease, and of the create that followed it.
func (s *Store) FinishLease(lease Lease, runner string, outcome Outcome, pod Creation, now time.Time) {
	if lease.Kind == "" {
		return
	}
	if s.starting[runner] = EmptyStart; lease.Kind == Empty {
		return
	}
	e := s.find(lease.Volume.Name)
	e.writing, e.writtenAt = false, now
	if outcome.Volume == nil {
		s.onLeaseFailed(e, lease.Kind, outcome, now)
		return
	}

	e.update(*outcome.Volume)
	if lease.Kind == Fresh && s.fresh.ofWrite {
		s.fresh = setback{}
	}
	if s.starting[runner] = WarmStart; e.lastUsed.IsZero() {
		s.starting[runner] = FreshStart
	}
	switch pod {
	case NotCreated:
		s.released[runner] = e.lastUsed
	case MaybeCreated:
		// The pod may come and go unseen. For the same reason, the next try under its name gets no volume.
		e.retire(Unaccounted)
	}
}

func (s *Store) onLeaseFailed(e *entry, kind LeaseKind, outcome Outcome, now time.Time) {
	paused := &s.fresh
	switch {
	case kind == Reuse:
		e.stale, paused = true, &s.warm
	case outcome.Ambiguous:
		e.mayAppearUntil = now.Add(ambiguousWriteTimeout)
	default:
		s.entries = slices.DeleteFunc(s.entries, func(other *entry) bool { return other == e })
	}
	if outcome.Problem != nil {
		*paused = setback{problem: coldProblem(outcome.Problem), at: now, until: now.Add(writePause), ofWrite: true}
	}
}
