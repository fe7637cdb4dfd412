package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// This file follows the scheduler's answers, and chooses between the template's placement and the fallback.

// probeLifetime keeps a probe's registration well under the day after which GitHub removes an unused one.
const probeLifetime = time.Hour

// scheduling is what the pool has seen the scheduler do with one pod.
type scheduling struct {
	seen, bound bool
	// foundRunning is set for a pod that ran before this operator first saw it.
	foundRunning bool
	// refusedSince is set while no node fits the pod.
	refusedSince time.Time
}

// placementState says where new pods go. A new operator rebuilds it from the pods.
type placementState struct {
	// fallbackSince is set while new pods get the fallback placement. cause is the refusal that led to it, if known.
	fallbackSince time.Time
	cause         *problem.Problem
	// probe is the pod that waits for a node of the first choice meanwhile. There last was one at probedAt.
	probe    *member
	probedAt time.Time
	// fallbackRefusal is why a fallback pod was overdue or not admitted, as one last was at fallbackRefusedAt.
	fallbackRefusal   *problem.Problem
	fallbackRefusedAt time.Time
}

func (p *placementState) onFallback() bool { return !p.fallbackSince.IsZero() }

// obstacle is why a job may wait although no serving pod shows it: the fallback is refused, or the probe has its place
// and cannot be removed.
func (p *placementState) obstacle() *problem.Problem {
	if p.probe != nil && p.probe.Pod.Nominated && p.probe.Pod.Problem != nil {
		return p.probe.Pod.Problem
	}
	return p.fallbackRefusal
}

func (m *member) hasFallback() bool { return m.Pod.Fallback != "" || !m.HasPod() && m.Variant.Fallback }

func (m *member) awaitsNode() bool { return m.State() == runner.Starting && m.Pod.Scheduled.IsZero() }

// unschedulable leaves out a pod that its cache volume holds up. That says nothing of the nodes, and it gets another volume.
func (m *member) unschedulable() bool {
	return m.awaitsNode() && m.Pod.Problem != nil && m.Pod.Problem.Reason == v1alpha1.ReasonUnschedulable && !m.Pod.Cache.Blamed
}

// overdue is true for a pod that no node has fit for fallback.after, unless the scheduler is making room for it.
func (m *member) overdue(after time.Duration, now time.Time) bool {
	refused := m.scheduling.refusedSince
	return !refused.IsZero() && now.Sub(refused) >= after && !m.Pod.Nominated
}

// observeScheduling takes in which pods have got a node, and which have been refused one.
func (s *State) observeScheduling(seen *Observed, now time.Time) {
	var foundPods bool
	for _, m := range s.runners {
		if !m.HasPod() {
			continue
		}
		known, bound := &m.scheduling, !m.Pod.Scheduled.IsZero()
		refusedAt := now
		switch {
		case !known.seen && m.Expectation.Creates == 0:
			foundPods, refusedAt, known.foundRunning = true, m.Pod.Created, !m.Pod.NeverRan()
			s.yield.onFound(m)
		case !bound || known.bound || s.roleOf(m).isUnproven():
		case m.hasFallback():
			s.placement.fallbackRefusal = nil
		default:
			s.placement.fallbackSince = time.Time{}
		}
		known.seen, known.bound, known.refusedSince = true, bound, since(known.refusedSince, m.unschedulable(), refusedAt)
	}
	if seen.Settings.FallbackAfter == 0 {
		s.placement = placementState{}
		return
	}
	if foundPods && !s.placement.onFallback() && s.podsShowFallback() {
		s.placement.fallbackSince = now
	}
	s.choosePlacement(seen.Settings.FallbackAfter, now)
}

// podsShowFallback reports whether a fallback pod has been made since a pod of the first choice last got a node.
func (s *State) podsShowFallback() bool {
	var fellBack, firstChoiceWorked time.Time
	for _, m := range s.runners {
		switch {
		case s.canary.isOfCandidate(m):
		case m.hasFallback():
			fellBack = times.Later(fellBack, m.Pod.Created)
		default:
			firstChoiceWorked = times.Later(firstChoiceWorked, m.Pod.Scheduled)
		}
	}
	return fellBack.After(firstChoiceWorked)
}

func (s *State) choosePlacement(after time.Duration, now time.Time) {
	p, pods := &s.placement, s.roster().scaled()
	for _, m := range pods {
		switch {
		case s.notAdmitted(m) && m.Variant.Fallback:
			p.fallbackRefusal, p.fallbackRefusedAt = s.creates.Problem, now
		case s.notAdmitted(m):
			p.probedAt = now
		case !m.overdue(after, now):
		case m.hasFallback():
			p.fallbackRefusal, p.fallbackRefusedAt = m.Pod.Problem, now
		case !p.onFallback():
			p.fallbackSince, p.cause = now, m.Pod.Problem
		}
	}
	// A probe that has taken the only place of a fallback pod gets its full time first.
	if now.Sub(p.fallbackRefusedAt) > 2*after {
		p.fallbackRefusal = nil
	}
	if !p.onFallback() {
		*p = placementState{}
		return
	}

	if p.probe != nil && !s.canProbe(p.probe, now) {
		p.probe = nil
	}
	for _, m := range pods {
		if p.probe == nil && s.canProbe(m, now) && s.misplaced(m, after, now) {
			p.probe = m
		}
	}
	if p.probe != nil {
		p.probedAt = now
	}
}

// notAdmitted is true for a runner whose pod admission has just refused.
func (s *State) notAdmitted(m *member) bool {
	refused := s.creates.Problem
	return m.PodState == runner.Gone && m.Pod.UID == "" && refused != nil && refused.Reason == v1alpha1.ReasonPodRefused
}

func (s *State) canProbe(m *member, now time.Time) bool {
	return m.awaitsNode() && m.specHash() == s.spec.hash && now.Sub(m.FirstSeen) < probeLifetime
}

// misplaced is true for a pod that no job should wait for, because it wants a node of the placement that is not in use.
// One that was made before the switch gets the whole of fallback.after.
func (s *State) misplaced(m *member, after time.Duration, now time.Time) bool {
	p := &s.placement
	switch {
	case after == 0 || !m.awaitsNode():
		return false
	case s.canary.isOfCandidate(m):
		return s.canary.mayFallBack && !m.hasFallback() && m.overdue(after, now)
	case m.hasFallback() == p.onFallback():
		return false
	default:
		return m == p.probe || m.overdue(after, now) || p.onFallback() && !m.FirstSeen.Before(p.fallbackSince)
	}
}
