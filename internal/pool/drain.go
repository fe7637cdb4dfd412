package pool

import (
	"slices"

	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// Lists sometimes skip entries, so one that shows nothing is not enough.
const listsToBeSure = 3

var drainedRunner = runner.Selection{Rule: "drain", Reason: runner.Draining}

// drain selects every runner of a suspended or deleted pool, and releases a deleted pool once nothing of it is left.
func (d *decision) drain() {
	for _, m := range d.runners {
		d.selectRunner(m, drainedRunner)
	}
	if d.deleting() {
		d.requeueAt(d.inputs.DrainDeadline)
		d.plan.Summary.DrainTimedOut = d.pods > 0 && !d.now.Before(d.inputs.DrainDeadline)
		d.release()
	}
}

func (d *decision) release() {
	// An operator that was down at the deadline gets its try too.
	deadline := times.Later(d.inputs.DrainDeadline, d.firstSeen).Add(cleanupTimeout)
	d.requeueAt(deadline)
	overdue := !d.now.Before(deadline)
	// In the end, a pod that outlasts its grace period is left to the kubelet.
	awaited := func(m *member) bool {
		return m.Counts(d.now) && (!overdue || m.PodState != runner.Terminating || d.now.Before(m.Pod.Deadline))
	}
	if d.startsInFlight+d.inFlight > 0 || slices.ContainsFunc(d.runners, awaited) {
		return
	}
	clean := d.inputs.CanCall && d.lists.empty >= listsToBeSure
	if clean || overdue || d.inputs.LockedOut {
		d.plan.Release, d.plan.Abandoned, d.plan.CleanupDeadline = true, !clean, deadline
	}
}
