package pool

import (
	"cmp"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// This file says why a job waits.

var (
	noScheduler = problem.New(v1alpha1.ReasonUnschedulable, "No scheduler has taken up a runner pod.").
			WithFix("Check schedulerName and schedulingGates in spec.podTemplateSpec, and any queue that holds pods back.")
	runnersOffline = problem.New(v1alpha1.ReasonRunnersOffline,
		"Runners have gone offline at GitHub though their pods still run. They are replaced after spec.startTimeout.").
		WithFix("Read their logs, and check their nodes and their way to GitHub.")
	offlineRunnersFillPool = problem.New(v1alpha1.ReasonStartsFailing,
		"Runners have gone offline at GitHub though their pods still run, and they fill the pool. They are replaced after spec.startTimeout.").
		WithFix("%s", runnersOffline.Fix)
)

// startProblems says why runners that the pool wants do not come online: a fault that needs a person, and a limit
// that may pass by itself. Old failures do not count while the pool wants no more runners.
func (d *decision) startProblems() (fault, limit *problem.Problem) {
	if d.ready() >= d.desired+d.surge() && !d.onTrial() && !d.mayHaveFailedAgain() {
		return nil, nil
	}
	d.plan.timers.lacking = since(d.timers.lacking, true, d.now)
	var noRoom *problem.Problem
	refused := d.startError()
	if refused != nil && refused.Reason == v1alpha1.ReasonQuotaExceeded {
		noRoom, refused = refused, nil
	}
	noRoomSince := since(d.timers.noRoom, true, d.now)
	for _, m := range d.serving {
		if m.PodState != runner.Present {
			continue
		}
		fault = cmp.Or(fault, d.runnerFault(m))
		why, from := d.runnerDelay(m)
		switch d.requeueAt(from); {
		case why == nil || d.now.Before(from):
		case why.Reason != v1alpha1.ReasonUnschedulable:
			limit = cmp.Or(limit, why)
		case d.timers.noRoom.IsZero() && m.FirstSeen.Equal(d.firstSeen) && m.Pod.Created.Before(noRoomSince):
			// The wait began under an earlier operator.
			noRoom, noRoomSince = why, m.Pod.Created
		default:
			noRoom = cmp.Or(noRoom, why)
		}
	}
	noRoom = cmp.Or(noRoom, d.placement.obstacle())
	fault, limit = cmp.Or(refused, d.spec.quote.steady(cmp.Or(fault, d.starts.Problem))), cmp.Or(noRoom, limit)
	if cmp.Or(fault, noRoom, d.Frozen, d.Listing.Problem, d.Demand.Problem) != nil {
		// This wait has its own reason, and must not make the first start after a repair look slow.
		d.plan.timers.lacking = time.Time{}
	}

	if noRoom != nil && d.ready() == 0 {
		d.plan.timers.noRoom = noRoomSince
		if d.requeueAt(noRoomSince.Add(roomTimeout)); d.now.Sub(noRoomSince) >= roomTimeout {
			fault = cmp.Or(fault, noRoom)
		}
	}
	return fault, limit
}

// mayHaveFailedAgain is true while a failing pool finds out why its next runner has exited. The count of jobs takes
// that runner to have run the waiting job, which would hide the fault for a moment.
func (d *decision) mayHaveFailedAgain() bool {
	return d.starts.Failing() && d.waiting > 0 && slices.ContainsFunc(d.serving, func(m *member) bool {
		return m.Run.Outcome == runner.Undecided && ranUnreportedJob(m, &d.Observed, d.now)
	})
}

// startError returns the latest error of Register or Create, if the pool is still trying that.
func (d *decision) startError() *problem.Problem {
	if d.registrations.Failing() && slices.ContainsFunc(d.scaled(), awaitsRegister) {
		return d.registrations.Problem
	}
	mayCreate := d.pods < d.size.Max || slices.ContainsFunc(d.runners, func(m *member) bool { return m.PodState == runner.Ambiguous })
	if d.startsInFlight > 0 || mayCreate && (d.usable < d.desired+d.surge() || d.needsTrial()) {
		return d.creates.Problem
	}
	return nil
}

func (d *decision) runnerFault(m *member) *problem.Problem {
	switch state := m.State(); {
	case state == runner.Stuck, state == runner.Starting && !d.isUsable(m):
		return m.StartProblem(d.Settings.StartTimeout)
	case state == runner.Unknown && d.pods >= d.size.Max && !d.isUsable(m):
		return offlineRunnersFillPool
	default:
		return nil
	}
}

// runnerDelay returns what a runner that is not online waits for, and from when that is worth saying. The times are
// the pod's own where it has them, so that an operator's restart does not reset them.
func (d *decision) runnerDelay(m *member) (*problem.Problem, time.Time) {
	switch state := m.State(); {
	case state == runner.Unknown:
		return runnersOffline, m.Run.Since.Add(offlineDelay)
	case state != runner.Starting || m.Pod.Phase == runner.Gated || d.isUnlisted(m):
		return nil, time.Time{}
	case m.Pod.Problem != nil:
		return m.Pod.Problem, time.Time{}
	case m.Pod.Scheduled.IsZero():
		return noScheduler, m.Run.Since.Add(schedulerTimeout)
	}
	from := m.Pod.Scheduled.Add(slowStart)
	if m.Run.Previous != "" {
		from = m.Run.Since.Add(slowStart)
	}
	// A pod that replaces a slow one does not restart the clock.
	from = times.Earlier(from, d.plan.timers.lacking.Add(slowPool))
	if d.now.Before(from) {
		return nil, from
	}
	return m.DelayProblem(), from
}

func (d *decision) suspension() *problem.Problem {
	if d.Settings.Standby {
		return problem.New(v1alpha1.ReasonSuspended,
			"The pool is on standby: running jobs finish, and new ones are left to the scale set's other owner.%s", d.lingeringRunners()).
			WithFix("To take the scale set over, set spec.scaling.scaleSet.standby to false.")
	}
	return problem.New(v1alpha1.ReasonSuspended,
		"The pool is suspended: running jobs finish, and new ones wait.%s", d.lingeringRunners()).
		WithFix("Set spec.suspend to false.")
}

// jobsNotTaken explains jobs that wait beside idle runners, where more runners would not help.
func (d *decision) jobsNotTaken() *problem.Problem {
	began := since(d.timers.idleBesideJobs, d.waiting > 0 && d.states[runner.Idle] > 0, d.now)
	if d.plan.timers.idleBesideJobs = began; began.IsZero() {
		return nil
	}
	for _, m := range d.runners {
		if deadline := d.pickUpDeadline(m); !deadline.IsZero() {
			deadline = times.Later(deadline, began.Add(pickUpTimeout))
			if d.requestEntry(m, deadline) {
				return problem.New(v1alpha1.ReasonJobsNotTaken,
					"GitHub counts jobs as waiting for this pool, but has given none to its idle runners for over a minute. "+
						"The pool keeps runners for them, and more would not help.").
					WithFix("If a job is queued at GitHub, check that the runner group allows its repository and workflow. " +
						"If none is, GitHub's count is wrong, and the idle pods go once GitHub corrects it.")
			}
		}
	}
	return nil
}

func (d *decision) sizeLimit() *problem.Problem {
	full := d.assigned > d.size.Max || d.states[runner.Busy] >= d.size.Max
	noRoom := d.usable < d.desired && d.pods >= d.size.Max
	switch {
	case noRoom && slices.ContainsFunc(d.runners, func(m *member) bool { return m.PodState == runner.Gone && m.MayHavePod() }):
		return problem.New(v1alpha1.ReasonWriteFailed,
			"The API server did not answer a request to create a pod. The pool holds a place for it, for about a minute.")
	case noRoom && (!full || d.podPastDeadline() != nil) && slices.ContainsFunc(d.runners, d.lingers):
		return problem.New(v1alpha1.ReasonAtMaxRunners,
			"Pods that are still terminating or being removed fill the pool's %d places, so jobs wait until they have gone.%s", d.size.Max, d.lingeringRunners()).
			WithFix("Raise spec.maxRunners, make sidecars exit on SIGTERM, or delete the Node of a machine that is lost for good.")
	case !full:
		return nil
	case slices.ContainsFunc(d.runners, d.busyButOffline):
		return runnersOffline
	case d.size.Max < d.Settings.Size.Max:
		return problem.New(v1alpha1.ReasonLimitedBySchedule,
			"Schedule %q holds the pool to %d runners, so further jobs wait.", d.schedule.Name, d.size.Max).
			WithFix("Raise its maxRunners, or wait for its end.")
	default:
		return problem.New(v1alpha1.ReasonAtMaxRunners,
			"All %d runners that the pool may have are taken, so further jobs wait.", d.size.Max).WithFix("Raise spec.maxRunners.")
	}
}

// lingers is true for a pod on its way out that may keep its place for long: it has a job, its node is silent, a
// sidecar ignores SIGTERM, or GitHub does not know its runner.
func (d *decision) lingers(m *member) bool {
	if m.PodState == runner.Terminating {
		return m.Counts(d.now) && (m.HasLongGrace(d.now) || !d.now.Before(m.Pod.Deadline))
	}
	return m.State() == runner.Leaving && m.Retries[runner.Deregister].Failures > 1
}

// busyButOffline is true for a runner that is taken to be busy, although only its earlier state says so.
func (d *decision) busyButOffline(m *member) bool {
	return m.State() == runner.Busy && !m.Job.Running && d.listedAt(m).Sub(m.Run.OnlineAt) > slowStart
}
