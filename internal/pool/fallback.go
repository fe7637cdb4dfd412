package pool

import (
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// This file replaces the pods that have the wrong placement, and keeps probing the first choice.

const (
	ruleProbe = "fallback-probe"
	// fullProbeIntervals, times fallback.after, is the time between the probes of a pool that has no place to spare.
	fullProbeIntervals = 5
)

var (
	misplacedPod   = runner.Selection{Rule: "fallback", Reason: runner.NoNode}
	placeForProbe  = runner.Selection{Rule: ruleProbe, Reason: runner.Moved}
	fallbackRunner = runner.Selection{Rule: "leave-fallback", Reason: runner.Moved}
)

// extraPod is a pod that the pool wants for the sake of its placement.
type extraPod int

const (
	noExtraPod extraPod = iota
	// probePod has the first choice while the pool is on its fallback.
	probePod
	// successorPod is to replace a fallback runner.
	successorPod
)

// FallbackSummary is how a pool stands with its fallback.
type FallbackSummary struct {
	// Placement is empty for a pool with no fallback.
	Placement v1alpha1.Placement
	// Pods counts those with a fallback placement.
	Pods int
	// Notice is set while the fallback is in use.
	Notice *problem.Problem
}

func (d *decision) isMisplaced(m *member) bool {
	return d.misplaced(m, d.Settings.FallbackAfter, d.now)
}

// mustMove is true for a pod whose fallback placement is not in use, or not the spec's any more.
func (d *decision) mustMove(m *member) bool {
	return m.Pod.Fallback != "" && (!d.placement.onFallback() || m.Pod.Fallback != d.FallbackHash)
}

func (d *decision) fallBack() {
	if d.Settings.FallbackAfter == 0 && d.fallbackPods == 0 || !d.canStart() {
		return
	}
	// A pod with no node is gone as soon as it is deleted, so its place is as good as free.
	room := d.size.Max - d.pods
	for _, m := range d.runners {
		if refused := m.scheduling.refusedSince; !refused.IsZero() {
			d.requeueAt(refused.Add(d.Settings.FallbackAfter))
		}
		unwanted := d.isMisplaced(m) && m != d.placement.probe || m.Pod.Fallback != "" && m.Pod.Fallback != d.FallbackHash
		if unwanted && d.removeUnplaced(m) || m.PodState == runner.Terminating && m.Pod.Scheduled.IsZero() && m.Counts(d.now) {
			room++
		}
	}
	if d.quotaIsFull() {
		room = min(room, 0)
	}
	switch {
	case d.placement.probe != nil:
		d.releaseProbe(room)
	case d.placement.onFallback():
		d.startProbe(room)
	}
	d.moveRunners(room)
}

// quotaIsFull goes by the latest refusal, and forgets it after a while: a pool that lacks no runner would never try again.
func (d *decision) quotaIsFull() bool {
	refused, until := d.creates.Problem, d.creates.At.Add(d.Settings.FallbackAfter)
	d.requeueAt(until)
	return refused != nil && refused.Reason == v1alpha1.ReasonQuotaExceeded && d.now.Before(until)
}

// removeUnplaced selects a pod that has no node and none in sight, and reports whether it could.
func (d *decision) removeUnplaced(m *member) bool {
	return m.awaitsNode() && !m.Pod.Nominated && d.selectRunner(m, misplacedPod)
}

// jobsLackRunners is true if more jobs wait than there are runners that are free or on their way.
func (d *decision) jobsLackRunners() bool { return d.waiting > d.usable-d.states[runner.Busy] }

// startsKeepFailing is true when the fallback's nodes may be at fault. One failed start must not hand a job's place to a probe.
func (d *decision) startsKeepFailing() bool {
	const tries = 3
	return d.starts.Failures >= tries
}

// releaseProbe removes the probe if a runner needs its place.
func (d *decision) releaseProbe(room int) {
	p, after := &d.placement, d.Settings.FallbackAfter
	d.requeueAt(p.probe.FirstSeen.Add(probeLifetime))
	if room >= max(d.lacking(), 0) {
		return
	}
	var keptUntil time.Time
	switch {
	case room < 0:
	case p.fallbackRefusal != nil:
		// A fallback pod would get no node there either.
		keptUntil = p.fallbackRefusedAt.Add(after)
	case d.startsKeepFailing():
		// Either placement may be the one that works, so they take turns.
		keptUntil = p.probe.FirstSeen.Add(after)
	case d.jobsLackRunners():
	case p.probe.FirstSeen.After(p.fallbackSince) && (d.states[runner.Idle] > 0 || !p.probe.unschedulable()):
		// The place is only a spare runner's. That of the last one is held just until the scheduler has answered.
		keptUntil = p.probe.FirstSeen.Add(after)
	}
	if d.requeueAt(keptUntil); !d.now.Before(keptUntil) {
		d.removeUnplaced(p.probe)
	}
}

// startProbe asks for a probe, in a place that no job needs.
func (d *decision) startProbe(room int) {
	p, after := &d.placement, d.Settings.FallbackAfter
	isDue := func(at time.Time) bool {
		d.requeueAt(at)
		return !d.now.Before(at)
	}
	spare := room - max(d.lacking(), 0)
	switch {
	case !isDue(p.probedAt.Add(after)):
	case spare > 0:
		if d.lacking() <= 0 {
			d.extraPod = probePod
		}
	case (p.fallbackRefusal != nil || d.startsKeepFailing()) && d.lacking() > 0:
		d.extraPod = probePod
	case p.fallbackRefusal != nil:
		useless := func(m *member) bool { return m.hasFallback() && m.overdue(after, d.now) }
		if i := slices.IndexFunc(d.serving, useless); i >= 0 {
			d.removeUnplaced(d.serving[i])
		}
	case d.waiting > 0 || !isDue(times.Later(p.probedAt, p.fallbackSince).Add(fullProbeIntervals*after)):
	case d.lacking() > 0:
		d.extraPod = probePod
	case d.usable == d.desired:
		d.removeIdle(placeForProbe, func(m *member) bool { return m.hasFallback() || d.fallbackPods == 0 })
	}
}

// moveRunners replaces the idle runners whose fallback placement is out of use. If there is room, each successor comes
// online first, because the first choice may have nodes for only a few.
func (d *decision) moveRunners(room int) {
	idle := func(m *member) bool { return d.mustMove(m) && m.State() == runner.Idle }
	if d.moving = slices.ContainsFunc(d.runners, idle); !d.moving {
		return
	}
	switch {
	case d.waiting > 0, d.outdated > 0, d.usable != d.ready(), d.usable < d.desired, d.starts.Failing(), d.extraPod != noExtraPod:
	case d.usable > d.desired:
		d.removeIdle(fallbackRunner, d.mustMove)
	case room <= 0:
		for range d.moveBatch() {
			d.removeIdle(fallbackRunner, d.mustMove)
		}
	default:
		d.extraPod = successorPod
	}
}

// moveBatch is how many runners of a full pool make way at once. As in a rollout, each successor that is online allows
// one more. The next ones may find no node, so a batch is at most a quarter of the pool.
func (d *decision) moveBatch() int {
	var newestToMove time.Time
	for _, m := range d.serving {
		if d.mustMove(m) {
			newestToMove = times.Later(newestToMove, m.Pod.Created)
		}
	}
	successors := 0
	for _, m := range d.serving {
		if d.isUsable(m) && m.Pod.Created.After(newestToMove) {
			successors++
		}
	}
	return max(1, min(successors, (d.desired+3)/4))
}

// removeIdle selects the first idle runner that fits.
func (d *decision) removeIdle(why runner.Selection, fits func(*member) bool) {
	for _, m := range d.runners {
		if m.State() != runner.Idle || !fits(m) {
			continue
		}
		oldEnough := m.Pod.Created.Add(d.Settings.MinTTL)
		d.requeueAt(oldEnough)
		if !d.now.Before(oldEnough) && d.canTrustView(m) && d.selectRunner(m, why) {
			return
		}
	}
}

// place chooses the placement of a pod that a rule creates, and returns the rule to name for it.
func (d *decision) place(variant *runner.Variant, rule string) string {
	if d.extraPod == probePod && rule == ruleScaleUp {
		d.extraPod = noExtraPod
		return ruleProbe
	}
	variant.Fallback = d.placement.onFallback()
	if rule == ruleCanary {
		variant.Fallback = d.canary.mayFallBack && (variant.Fallback || d.canary.needsFallback)
	}
	return rule
}

func (d *decision) summarizeFallback() FallbackSummary {
	sum := FallbackSummary{Pods: d.fallbackPods}
	switch p := &d.placement; {
	case p.onFallback():
		sum.Placement = v1alpha1.PlacementFallback
		sum.Notice = problem.New(v1alpha1.ReasonUsingFallback, "New pods get the placement of spec.fallback until a node fits the template's again.").
			WithFix("If this lasts, check the node autoscaler and the placement in spec.podTemplateSpec.")
		if p.cause != nil {
			sum.Notice.Message += " " + p.cause.Message
		}
	case d.Settings.FallbackAfter > 0:
		sum.Placement = v1alpha1.PlacementFirstChoice
	}
	return sum
}
