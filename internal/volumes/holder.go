package volumes

import (
	"cmp"
	"time"
)

// Mount is what a pod shows of its cache volume. Package kube reads it from the real pod.
type Mount struct {
	// Claim is empty for a pod that has no cache, or an emptyDir in its place.
	Claim string
	// Blamed is set while one of the scheduler's reasons for finding no node may be this volume.
	Blamed bool
	// BlamedFor is Pinned if those reasons fit only a bound claim, and Unbound if they fit only one that is not.
	BlamedFor Cause
	// Mounted is set once the kubelet has gone on to the pod's containers, and Used once it has started the runner.
	Mounted, Used bool
	// Fault is what the pod's init containers found wrong with the volume.
	Fault Cause
	// Stopped is set once no container of the pod can run again, and only if none was killed.
	Stopped bool
}

func (m *Mount) blames(cause Cause) bool { return m.Blamed && cmp.Or(m.BlamedFor, cause) == cause }

// Stage is how far a holder has come.
type Stage int

// The stages, in order.
const (
	// Creating pods may not exist yet, or wait for their config.
	Creating Stage = iota
	// Scheduling pods wait for the scheduler's answer, and Unschedulable ones have been told that no node fits.
	Scheduling
	Unschedulable
	// Starting pods have a node, and their runner has not started.
	Starting
	Running
	// Finishing pods have no job, will take none, and should soon be gone.
	Finishing
	// Abandoned pods should have gone and have not. Their containers may still run.
	Abandoned
	// Gone pods do not exist, and no create in flight can bring them back.
	Gone
)

// Holder is a runner, as far as it concerns volumes.
type Holder struct {
	Name      string
	FirstSeen time.Time
	Stage     Stage
	// Mount comes from the last view of the pod.
	Mount Mount
	// CameOnline is set once the runner has worked, and LostJob if a job died with it.
	CameOnline, LostJob bool
	// FailedStart is set if the pod got a node, and its runner then failed to come online.
	FailedStart bool
	// Outgrowing is set while a job may add to a volume whose room was last checked long ago.
	Outgrowing bool
}

// RecheckAfter is how long the check of a volume's room, which a pod makes only as it starts, is good for.
const RecheckAfter = time.Hour

// stoppedCleanly reports whether the holder is gone and has left its volume fit for another.
func (h *Holder) stoppedCleanly() bool {
	return h.Stage == Gone && h.Mount.Claim != "" && h.Mount.Stopped && h.Mount.Fault == "" && !h.LostJob
}

// tenure is what has been seen of a volume's current holder.
type tenure struct {
	// holdUp is how the volume is keeping the pod from starting, since holdUpSince.
	holdUp      Cause
	holdUpSince time.Time
	// unschedulableSince and finishingSince are when the holder was first seen at that stage.
	unschedulableSince, finishingSince time.Time
	// stuck is set once the pod has waited long enough, and is to be replaced.
	stuck bool
	// failed is set once its failed start has been counted.
	failed bool
	// unchecked is set once the holder has been seen Outgrowing.
	unchecked bool
}

// follow draws what a volume's holder means for it. The holder is nil if the pool knows no such runner.
func (s *Store) follow(e *entry, h *Holder, now time.Time) {
	if h != nil && h.CameOnline && e.lastUsed.IsZero() && h.FirstSeen.After(s.fresh.at) {
		s.fresh = setback{}
	}
	e.unchecked = e.unchecked || h != nil && h.Outgrowing
	lastUsed, released := s.released[e.Holder]
	switch {
	case h != nil && h.LostJob:
		e.retire(Killed)
	case released:
		e.lastUsed = lastUsed
	case h == nil:
		e.retire(Unaccounted)
	case h.Stage > Creating && h.Mount.Claim != e.Name:
		// The lease got no answer, so the pod has an emptyDir. Or no pod was ever seen.
		e.retire(Unaccounted)
	case h.Mount.Fault != "":
		s.onStuck(e, h.Mount.Fault, now)
	case h.Stage >= Abandoned:
		e.retire(Killed)
	case h.Stage == Finishing && e.finishingSince.IsZero():
		e.finishingSince = now
	case h.Stage < Running && h.Mount.Claim == e.Name:
		s.followStart(e, h, now)
	}
}

// followStart gives up on a pod that its volume keeps from starting.
func (s *Store) followStart(e *entry, h *Holder, now time.Time) {
	if cause := e.holdUpOf(h); cause != e.holdUp {
		e.holdUp, e.holdUpSince = cause, now
	}
	if h.Stage != Unschedulable || !e.Bound {
		e.unschedulableSince = time.Time{}
	} else if e.unschedulableSince.IsZero() {
		e.unschedulableSince = now
	}

	slow := slowTimeout(s.seen.StartTimeout)
	timeout := map[Cause]time.Duration{Pinned: pinnedTimeout, Unbound: bindTimeout, Unmountable: slow}[e.holdUp]
	switch {
	case e.holdUp != "" && s.reached(e.holdUpSince.Add(timeout), now):
		s.onStuck(e, e.holdUp, now)
	case !e.unschedulableSince.IsZero() && !e.stuck && s.reached(e.unschedulableSince.Add(slow), now):
		// No node has room, so nothing speaks against the volume. But a node autoscaler adds no node for a pod that
		// could not use it, and may add one for a pod with another volume.
		// If this one is new, the class binds at once, and every further one would tie its pod down in the same way.
		e.stuck, s.warm = true, setback{problem: noNodeProblem, at: now, until: now.Add(warmPause), alsoFresh: e.lastUsed.IsZero()}
	}
}

// judgeStart finds the volumes that break a pod in a way that the pod does not show. Most failed starts have other
// causes, so the next pod goes without a volume, and only its success speaks against one that then fails again.
func (s *Store) judgeStart(h *Holder, now time.Time) {
	if h.CameOnline && h.FirstSeen.After(s.workedAt) {
		s.workedAt = h.FirstSeen
	}
	switch e := s.find(h.Mount.Claim); {
	case e == nil || e.Holder != h.Name:
	case h.CameOnline:
		e.failedAt, e.mountedSlowly = time.Time{}, false
		if h.FirstSeen.After(s.fullAt) {
			s.fullAt = time.Time{}
		}
	case !h.FailedStart || e.failed || e.stuck || h.Mount.Fault != "":
	case !e.failedAt.IsZero() && !s.workedAt.Before(e.failedAt):
		s.onStuck(e, FailedStarts, now)
	default:
		e.failed, e.failedAt, s.tryEmpty = true, now, true
	}
}

// holdUpOf returns how a volume is keeping its pod from starting, or "".
func (e *entry) holdUpOf(h *Holder) Cause {
	switch {
	case h.Stage == Starting && !h.Mount.Mounted:
		return Unmountable
	case h.Stage != Scheduling && h.Stage != Unschedulable:
		return ""
	case e.Bound && h.Mount.blames(Pinned):
		return Pinned
	case !e.Bound && (h.Mount.blames(Unbound) || e.Provisioning || e.holdUp == Unbound && h.Stage == Scheduling):
		// A provisioner that fails hands the pod back to the scheduler, so the signs come and go.
		return Unbound
	default:
		return ""
	}
}

// onStuck gives up on a pod that cannot start with its volume, and keeps the next pod from meeting the same fate.
func (s *Store) onStuck(e *entry, cause Cause, now time.Time) {
	if e.stuck {
		return
	}
	e.stuck = true
	if cause == Unmountable && !e.lastUsed.IsZero() && !e.mountedSlowly {
		// A slow image pull looks the same, so a volume that has worked gets a second chance.
		e.mountedSlowly, s.warm = true, setback{problem: stuckProblem(cause, keptForNow), at: now, until: now.Add(warmPause)}
		return
	}
	e.retire(cause)
	switch {
	case cause == Full && e.Name != NameFor(e.Holder):
		// This is how a volume's life normally ends. Only if the next pod finds the same does it say something of the others.
		if !s.fullAt.IsZero() && s.holders[e.Holder].FirstSeen.After(s.fullAt) {
			s.warm = setback{problem: stuckProblem(cause, freshInstead), at: now, until: now.Add(warmPause)}
		}
		s.fullAt = now
	case e.lastUsed.IsZero():
		s.fresh = setback{problem: stuckProblem(cause, emptyInstead), at: now, until: now.Add(freshPause)}
	default:
		s.warm = setback{problem: stuckProblem(cause, freshInstead), at: now, until: now.Add(warmPause)}
	}
}
