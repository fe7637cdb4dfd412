package pool

import (
	"slices"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/quota"
	"github.com/runneroperator/runner-operator/internal/runner"
)

var (
	outdatedRunner = runner.Selection{Rule: "rollout", Reason: runner.Outdated}
	awaitingTrial  = runner.Selection{Rule: "rollout", Reason: runner.Outdated, CordonOnly: true}
)

// rollOut replaces the runners that were made from an earlier spec. Busy ones finish their job first.
//
// Long-lived runners are cordoned as soon as the spec changes, or a backlog would keep them for ever. While the new
// spec cannot start they are uncordoned, so that a bad spec does not stop the pool.
func (d *decision) rollOut(startsFail bool) {
	if d.outdated == 0 || d.hasUnlisted(func(*member) bool { return true }) {
		return
	}
	replaceable := !d.Unprepared && !d.Demand.Standby && (d.spec.proven || !startsFail && !d.trialHasNoRoom())
	budget := d.rolloutBudget()
	for _, m := range d.rolloutOrder() {
		state := m.State()
		// A cordon makes a runner useless, so keeping it would spare the pool nothing.
		cordonable := replaceable && (state == runner.Busy || m.Run.Registration.Cordoned)
		switch {
		case d.startsOnPreviousSpec(m):
		case state == runner.Starting || state == runner.Stuck:
			d.removeUnstarted(m, outdatedRunner)
		case cordonable && d.spec.proven:
			d.selectRunner(m, outdatedRunner)
		case budget > 0 && d.canTrustView(m) && d.selectRunner(m, outdatedRunner):
			budget--
		case cordonable:
			d.selected[m] = awaitingTrial
		}
	}
}

// removeUnstarted selects a runner that has not come online. Only a fresh list can say that of one that has run.
func (d *decision) removeUnstarted(m *member, why runner.Selection) {
	if !d.Listing.At.IsZero() && (m.Pod.NeverRan() || d.canTrustView(m)) {
		d.selectRunner(m, why)
	}
}

// rolloutOrder lists the outdated runners that may be replaced now, the least useful first. It leaves out those that
// will go by themselves, and idle ones that are about to get a job.
func (d *decision) rolloutOrder() []*member {
	var useless, idle, busy []*member
	for _, m := range d.serving {
		switch state := m.State(); {
		case !d.isOutdated(m):
		case state == runner.Starting, state == runner.Stuck, state == runner.Idle && m.Run.Registration.Cordoned:
			useless = append(useless, m)
		case state == runner.Idle:
			if d.requeueAt(d.pickUpDeadline(m)); !d.now.Before(d.pickUpDeadline(m)) {
				idle = append(idle, m)
			}
		case state == runner.Busy && !m.Pod.OneJob:
			busy = append(busy, m)
		}
	}
	return slices.Concat(useless, idle, busy)
}

// rolloutBudget is how many working runners may make way now.
func (d *decision) rolloutBudget() int {
	switch {
	case d.Unprepared:
		return 0
	case d.surges():
		return d.ready() - d.desired
	case d.spec.proven:
		// Each runner that comes online lets one more go, so the speed doubles and a pool is never left empty.
		onTheirWay := d.upToDateUsable - d.upToDateReady + max(0, d.desired-d.usable)
		return max(1, d.upToDateReady) - onTheirWay
	case (d.needsTrial() && d.pods >= d.size.Max || d.quotaBlocksTrial()) && d.states[runner.Leaving]+d.states[runner.Finished] == 0:
		// A bad spec may cost one runner, and only where maxRunners or a quota leaves no room beside them.
		return 1
	default:
		return 0
	}
}

// onTrial is true while one runner of the new spec is allowed beside the old ones, to show that it works.
func (d *decision) onTrial() bool { return d.outdated > 0 && !d.spec.proven }

// isTrial is true for that runner, which would only be made again if it were removed.
func (d *decision) isTrial(m *member) bool {
	return d.onTrial() && d.upToDate == 1 && d.desired > 0 && !d.isOutdated(m)
}

// needsTrial is true when that runner is still to be made.
func (d *decision) needsTrial() bool { return d.onTrial() && d.upToDate == 0 && d.desired > 0 }

// trialHasNoRoom is true when that runner must wait for a pod that is slow to go.
func (d *decision) trialHasNoRoom() bool {
	return d.needsTrial() && d.pods >= d.size.Max && slices.ContainsFunc(d.runners, d.lingers)
}

// quotaBlocksTrial is true when a full quota refuses that runner's pod or Secret, and no old runner has made way yet.
// One that has leaves the pool short, so a spec that needs more room than it freed costs no second runner.
func (d *decision) quotaBlocksTrial() bool {
	refused := d.startError()
	full := refused != nil && refused.Reason == v1alpha1.ReasonQuotaExceeded && quota.Classify(refused.Message) == quota.Full
	return full && d.desired > 0 && d.usable-d.upToDateUsable >= d.desired
}
