package pool

import (
	"cmp"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// The pool's rules select runners for removal. The runner's own rules then take the steps.
var (
	overMaxRunners = runner.Selection{Rule: "over-max-runners", Reason: runner.Surplus}
	surplusRunner  = runner.Selection{Rule: "scale-down", Reason: runner.Surplus}
	stuckRunner    = runner.Selection{Rule: "replace-stuck", Reason: runner.NotStarting}
)

// selectRunner selects a runner for removal, and reports whether it could.
func (d *decision) selectRunner(m *member, why runner.Selection) bool {
	d.inputs.ListedAt = d.listedAt(m)
	if d.selected[m].Removes() || !m.Removable(&d.inputs) {
		return false
	}
	d.selected[m] = why
	return true
}

// scaleDown selects the runners that the pool has had no use for during scaleDownDelay.
func (d *decision) scaleDown() {
	// The source's own count is used here: a correction that errs must not cost a runner.
	keep := Target(d.size, d.states[runner.Busy], max(d.assigned, d.Demand.Queued+d.Demand.Running))
	keep = max(keep, d.yieldTarget())
	if (d.onTrial() || d.moving && d.usable > d.ready()) && keep > 0 && keep < d.size.Max {
		keep++
	}
	keep = min(keep+d.surge(), d.size.Max)
	staying := d.usable
	for m, selection := range d.selected {
		if selection.Removes() && d.isUsable(m) {
			staying--
		}
	}
	surplus := staying - keep
	if d.plan.timers.surplus = since(d.timers.surplus, surplus > 0, d.now); surplus <= 0 {
		return
	}

	// A lowered maxRunners holds at once.
	overMax := staying - d.size.Max
	settledAt := d.plan.timers.surplus.Add(d.Settings.ScaleDownDelay)
	if !d.requestList(settledAt) {
		surplus, d.awaitsEntries = overMax, !d.now.Before(settledAt)
	}
	if surplus <= 0 {
		return
	}
	for _, m := range d.removalOrder() {
		why, keptUntil := overMaxRunners, time.Time{}
		if overMax <= 0 {
			why, keptUntil = surplusRunner, times.Later(m.Pod.Created.Add(d.Settings.MinTTL), d.pickUpDeadline(m))
			d.requeueAt(keptUntil)
		}
		switch {
		case surplus == 0:
			return
		case overMax <= 0 && (m.HasJob() || d.isTrial(m) || d.now.Before(keptUntil)):
		case !m.HasJob() && !d.canTrustView(m):
			d.awaitsEntries = true
			fallthrough
		case aboutToRegister(m), d.selectRunner(m, why):
			surplus--
			overMax--
		}
	}
}

// removalOrder lists the runners that scaling down may take: outdated ones, then those not yet started, then the idle
// by deletionOrder, and last the busy. Of each kind, those on the fallback go first.
func (d *decision) removalOrder() []*member {
	var order []*member
	for _, m := range d.runners {
		if m.PodState == runner.Present && m.State() != runner.Unknown && d.isUsable(m) && !d.selected[m].Removes() {
			order = append(order, m)
		}
	}
	rank := func(m *member) int {
		switch {
		case m.HasJob() && !m.Run.Registration.Cordoned:
			return 4
		case m.HasJob():
			return 3
		case d.isOutdated(m) && d.spec.proven, m.Run.Registration.Cordoned:
			return 0
		case m.Pod.NeverRan():
			return 1
		default:
			return 2
		}
	}
	slices.SortStableFunc(order, func(a, b *member) int {
		age := cmp.Or(a.Pod.Created.Compare(b.Pod.Created), a.FirstSeen.Compare(b.FirstSeen))
		if d.Settings.NewestFirst {
			age = -age
		}
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Pod.Fallback, a.Pod.Fallback), age)
	})
	return order
}

// aboutToRegister is true for a long-lived runner that has a node and is not yet online. GitHub cannot agree to its
// removal before it is, and a hook cannot keep it from taking one job after another.
func aboutToRegister(m *member) bool {
	return !m.Pod.OneJob && !m.Pod.Scheduled.IsZero() && m.State() == runner.Starting
}

// pickUpDeadline returns until when an idle runner is kept for a waiting job. It is zero if no job can come to it.
func (d *decision) pickUpDeadline(m *member) time.Time {
	if d.waiting == 0 || m.State() != runner.Idle || m.Run.Registration.Cordoned {
		return time.Time{}
	}
	return m.Run.Since.Add(pickUpTimeout)
}

// replaceStuck makes way for new tries once stuck pods fill the pool or outnumber the runners that it wants.
func (d *decision) replaceStuck() {
	if d.states[runner.Stuck] == 0 {
		return
	}
	stuck := slices.DeleteFunc(slices.Clone(d.serving), func(m *member) bool { return m.State() != runner.Stuck })
	spare := len(stuck) - d.desired
	d.requeueAt(d.starts.At)
	if d.pods >= d.size.Max && d.usable < d.desired && d.states[runner.Leaving] == 0 && !d.now.Before(d.starts.At) {
		spare = max(spare, 1)
	}
	for _, m := range stuck {
		if spare > 0 {
			d.requeueAt(m.FirstSeen.Add(stuckTimeout))
			if d.now.Sub(m.FirstSeen) >= stuckTimeout && d.selectRunner(m, stuckRunner) {
				spare--
			}
		}
	}
}
