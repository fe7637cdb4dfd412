package pool

import (
	"cmp"
	"slices"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Summary is how a pool stands.
type Summary struct {
	Desired, Current, Ready, Busy, UpToDate, Queued int
	States                                          map[State]int
	// Size is the size in force, and Schedule the name of the schedule that sets it.
	Size     Size
	Schedule string

	// Fault is what keeps the pool from serving jobs, and Limit what holds a healthy pool back.
	Fault, Limit *problem.Problem
	// Progress is Settled, or what the pool is in the middle of.
	Progress v1alpha1.Reason
	// DrainTimedOut is set while pods are deleted with no regard for their jobs.
	DrainTimedOut bool
	// Version is the runner version of an up-to-date runner, where GitHub gives it.
	Version string
	// SlowPod is set while a pod has had a node for a while and has not started.
	SlowPod bool
}

func (d *decision) summarize() {
	sum := &d.plan.Summary
	sum.Desired, sum.Current, sum.UpToDate = d.desired, d.held, d.upToDate
	sum.Ready, sum.Busy, sum.Queued = d.states[Idle]+d.states[Busy], d.working, d.waiting
	sum.States, sum.Size = d.states, d.size
	if d.schedule != nil {
		sum.Schedule = d.schedule.Name
	}
	if d.now.Before(d.versionAt.Add(versionHolds)) {
		sum.Version = d.version
	}
	for _, s := range d.slots {
		if s.serving() && s.pod.Phase == Pending && !s.pod.Scheduled.IsZero() && d.due(s.since.Add(slowStart)) {
			sum.SlowPod = true
		}
	}
	sum.Fault, sum.Limit, sum.Progress = d.fault(), d.limit(), d.progress()
}

func (d *decision) fault() *problem.Problem {
	outside := cmp.Or(d.Blocker, d.Listing.Problem, d.Demand.Problem)
	if d.deleting() {
		why := "It waits for running jobs, for at most spec.drainTimeout, then removes its runners."
		if p := cmp.Or(d.Listing.Problem, d.writeProblem()); p != nil {
			why = p.Error()
		}
		return problem.New(v1alpha1.ReasonDeleting, "The pool is being deleted and takes no more runners. %s", why)
	}
	if outside != nil {
		return outside
	}
	return cmp.Or(d.startProblem(), d.writeProblem(), d.Settings.BadSchedule)
}

// startProblem is why runners that the pool wants do not come online. Old failures do not count while it wants none.
func (d *decision) startProblem() *problem.Problem {
	var stuck, unschedulable *problem.Problem
	for _, s := range d.slots {
		switch state := s.state(); {
		case s.presence != present:
		case state == Stuck && !s.lost:
			stuck = cmp.Or(stuck, exitProblem(&s.pod))
		case state == Starting && s.overdue(&d.Facts):
			stuck = cmp.Or(stuck, timeoutProblem(&s.pod, d.Settings.StartTimeout))
		case state == Unknown && d.held >= d.size.Max && !d.isCapacity(s):
			stuck = cmp.Or(stuck, offlineProblem)
		case state == Starting && s.pod.Trouble != nil:
			unschedulable = cmp.Or(unschedulable, s.pod.Trouble)
		case state == Starting && s.pod.Phase == Pending && s.pod.Scheduled.IsZero() && d.due(s.phaseSince.Add(schedulerPatience)):
			unschedulable = cmp.Or(unschedulable, unscheduledProblem)
		}
	}
	if d.states[Idle]+d.states[Busy] >= d.desired && !d.onTrial() {
		return nil
	}
	var refused *problem.Problem
	if d.capacity < d.desired || d.starting+d.gated > 0 || d.needsTrial() {
		refused = cmp.Or(d.registrations.problem, d.creates.problem)
	}
	return cmp.Or(refused, stuck, unschedulable, d.starts.problem)
}

// writeProblem is a step for one runner that keeps failing. One that is no longer tried does not count.
func (d *decision) writeProblem() *problem.Problem {
	for _, s := range d.slots {
		for _, b := range []*backoff{&s.writes, &s.removal} {
			if b.wait > firstWait && b.problem != errRefused && b.problem != errUnmatched && (!d.free(s) || !d.due(b.next)) {
				return b.problem
			}
		}
	}
	return nil
}

func (d *decision) limit() *problem.Problem {
	full := d.assigned > d.size.Max || d.states[Busy] >= d.size.Max
	crowded := d.capacity < d.desired && d.held >= d.size.Max && slices.ContainsFunc(d.slots, d.lingers)
	switch {
	case d.Settings.Suspend:
		return problem.New(v1alpha1.ReasonSuspended,
			"The pool is suspended: running jobs finish, and new ones wait. Set spec.suspend to false.")
	case d.deleting() || !full && !crowded:
		return nil
	case !full:
		return problem.New(v1alpha1.ReasonAtMaxRunners,
			"Pods that are still terminating fill the pool's %d places, so jobs wait until they have gone. "+
				"Raise spec.maxRunners, or delete the Node of a machine that is lost for good.", d.size.Max)
	case d.size.Max < d.Settings.Size.Max:
		return problem.New(v1alpha1.ReasonLimitedBySchedule,
			"Schedule %q holds the pool to %d runners, so further jobs wait. Raise its maxRunners, or wait for its end.",
			d.schedule.Name, d.size.Max)
	default:
		return problem.New(v1alpha1.ReasonAtMaxRunners,
			"All %d runners that the pool may have are taken, so further jobs wait. Raise spec.maxRunners.", d.size.Max)
	}
}

// lingers holds for a terminating pod that may keep its place for long: it has a job, or its node is silent.
func (d *decision) lingers(s *slot) bool {
	return s.presence == present && s.terminating() && s.deadline().After(d.now.Add(ShortGrace+cacheLag))
}

func (d *decision) progress() v1alpha1.Reason {
	switch {
	case d.outdated > 0:
		return v1alpha1.ReasonRollingOut
	case d.states[Idle]+d.states[Busy] < d.desired:
		return v1alpha1.ReasonStarting
	case d.held > d.desired:
		return v1alpha1.ReasonScalingDown
	default:
		return v1alpha1.ReasonSettled
	}
}
