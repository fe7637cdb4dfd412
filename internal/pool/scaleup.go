package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

const (
	firstBatchSize = 2
	// maxBatchSize stays well under GitHub's 100 concurrent requests.
	maxBatchSize = 64
)

const ruleScaleUp = "scale-up"

// scaleUp creates the pods that the pool lacks, and gives gated ones their JIT config.
func (d *decision) scaleUp() {
	if !d.canStart() {
		return
	}
	d.registerGated()

	lacking := d.lacking()
	if lacking <= 0 && d.extraPod != noExtraPod {
		lacking = 1
	}
	if lacking <= 0 {
		return
	}
	d.requeueAt(d.nextCreate())
	allowed := min(lacking, d.createsAllowed())
	// A create that got no answer is tried again under the same name, so that it cannot take effect twice.
	for _, m := range d.serving {
		if allowed > 0 && m.PodState == runner.Ambiguous && m.InFlight == "" && d.pods <= d.size.Max {
			d.start(m, runner.Create)
			allowed--
		}
	}
	for range min(allowed, d.size.Max-d.pods-d.newCanaries) {
		d.create(ruleScaleUp, d.Hash)
	}
}

func (d *decision) canStart() bool {
	return !d.Unprepared && !d.Demand.Standby && d.inputs.CanCall && !d.Listing.At.IsZero()
}

// lacking is how many more runners the pool needs. It is negative for a surplus.
func (d *decision) lacking() int {
	lacking := d.desired + d.surge() - d.usable
	if d.needsTrial() {
		return max(lacking, 1)
	}
	return lacking
}

// createsAllowed is how many pods may be created now. While starts fail, that is one at a time, with backoff.
func (d *decision) createsAllowed() int {
	inFlight := d.startsInFlight + d.gated
	switch {
	case d.registrations.Failing() && inFlight > 0:
		return 0
	case !d.creates.Failing() && !d.starts.Failing():
		return d.limitInFlight(d.spec.batchSize) - inFlight
	case d.startsInFlight == 0 && !d.now.Before(d.nextCreate()):
		return 1
	default:
		return 0
	}
}

func (d *decision) nextCreate() time.Time { return times.Later(d.creates.At, d.starts.At) }

func awaitsRegister(m *member) bool {
	return m.Pod.Phase == runner.Gated && m.State() == runner.Starting
}

func (d *decision) registerGated() {
	for _, m := range d.scaled() {
		if !awaitsRegister(m) || m.InFlight != "" || d.selected[m].Removes() {
			continue
		}
		d.requeueAt(d.registrations.At)
		d.requeueAt(m.Retries[runner.Confirm].At)
		switch {
		case d.startsInFlight >= maxBatchSize, d.registrations.Failing() && (d.startsInFlight > 0 || d.now.Before(d.registrations.At)):
			return
		case m.Expectation.FromAPIServer:
			d.gated--
			d.start(m, runner.Register)
		case !d.now.Before(m.Retries[runner.Confirm].At):
			// The gate may be lifted already, and a second config would void the first.
			d.take(m, runner.Step{Rule: ruleScaleUp, Action: runner.Confirm})
		}
	}
}

func (d *decision) start(m *member, action runner.ActionType) {
	d.startsInFlight++
	d.planAction(m, runner.Step{Rule: ruleScaleUp, Action: action})
}

// offerCapacity decides how many jobs the source may give the pool. Of the queue pools that fit a job only one counts
// it, so a pool that cannot start runners offers only those that work, and so gives way to the others.
func (d *decision) offerCapacity(startsLimited bool) {
	d.plan.Capacity = d.size.Max
	if !d.Settings.SharesJobs {
		return
	}
	timers := &d.plan.timers
	timers.unable = since(d.timers.unable, startsLimited || len(d.plan.Summary.Faults) > 0, d.now)
	timers.giveWayUntil = d.timers.giveWayUntil
	if !timers.unable.IsZero() {
		d.requeueAt(timers.unable.Add(giveWayAfter))
		if d.now.Sub(timers.unable) >= giveWayAfter {
			timers.giveWayUntil = d.now.Add(giveWayFor)
		}
	}
	d.requeueAt(timers.giveWayUntil)
	switch {
	case d.Frozen != nil || d.Listing.Problem.Denied():
		d.plan.Capacity = 0
	case d.now.Before(timers.giveWayUntil):
		d.plan.Capacity = min(d.ready(), d.size.Max)
	}
}
