package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
)

// counts are what every decision starts from.
type counts struct {
	// pods counts those that count toward maxRunners, and usable those that can take a job or have one.
	pods, usable int
	states       map[runner.State]int
	// withJob counts the pods with a job, terminating ones too.
	withJob int
	// fallbackPods have a fallback placement. slowStarts have had a node for yieldAfter, and are not online.
	fallbackPods, slowStarts int

	// upToDate and outdated count the serving pods that are not on their way out.
	upToDate, outdated int
	// outdatedIdle counts the outdated pods that are idle.
	outdatedIdle int
	// newCanaries counts those that this plan creates.
	newCanaries int
	// upToDateUsable counts the up-to-date pods that are usable, and upToDateReady those of them that are online.
	upToDateUsable, upToDateReady int

	// waiting counts the jobs that need a runner, and assigned adds those that have one.
	waiting, assigned int
	desired           int

	// startsInFlight counts Create and Register, inFlight the other actions, and gated the pods that wait for Register.
	startsInFlight, inFlight, gated int
}

func (c *counts) ready() int { return c.states[runner.Idle] + c.states[runner.Busy] }

func (d *decision) count() {
	d.states = map[runner.State]int{}
	for _, m := range d.runners {
		if m.InFlight != "" {
			d.inFlight++
		}
		if m.PodState == runner.Terminating {
			d.requeueAt(m.Pod.Deadline)
		}
		if m.Counts(d.now) {
			d.countPod(m)
		}
	}
	d.countStarts()
	d.countRollout()
	d.countJobs()
	d.desired = max(Target(d.size, d.states[runner.Busy], d.assigned), d.yieldTarget())
}

func (d *decision) countPod(m *member) {
	d.pods++
	d.states[m.State()]++
	if m.HasJob() {
		d.withJob++
	}
	if m.hasFallback() {
		d.fallbackPods++
	}
	if d.isSlowStart(m) {
		d.slowStarts++
	}
	if d.isUsable(m) {
		d.usable++
	}
}

func (d *decision) countStarts() {
	for _, m := range d.scaled() {
		if m.InFlight == runner.Create || m.InFlight == runner.Register {
			d.startsInFlight++
			d.inFlight--
		}
		if awaitsRegister(m) && m.InFlight != runner.Register {
			d.gated++
		}
	}
}

func (d *decision) countRollout() {
	for _, m := range d.serving {
		switch state := m.State(); {
		case isOver(state):
		case d.isOutdated(m):
			d.outdated++
			if state == runner.Idle {
				d.outdatedIdle++
			}
		default:
			d.upToDate++
			if d.isUsable(m) {
				d.upToDateUsable++
			}
			if state.Online() {
				d.upToDateReady++
			}
		}
	}
}

func isOver(state runner.State) bool { return state == runner.Leaving || state == runner.Finished }

func (d *decision) isUsable(m *member) bool {
	switch m.State() {
	case runner.Idle, runner.Busy:
		return true
	case runner.Starting:
		return d.roleOf(m) == RoleServing && !m.StartOverdue(d.Settings.StartTimeout, d.listedAt(m)) && !d.isMisplaced(m)
	case runner.Unknown:
		return d.listedAt(m).Before(m.Run.OnlineAt.Add(runner.OfflineTimeout))
	default:
		return false
	}
}

// countJobs corrects the source's counts by what the pods show. A source learns of a job's end later than we see its
// pod end, and GitHub calls the job of a dead runner running for many minutes.
func (d *decision) countJobs() {
	var served, dead, unreported, uncounted int
	for name, job := range d.Demand.Jobs {
		if !job.FinishedAt.IsZero() {
			continue
		}
		if m := d.byName[name]; m != nil && m.MayHavePod() && m.Pod.Phase != runner.Ended && m.PodState != runner.Terminating {
			served++
		} else {
			dead++
		}
	}
	for _, m := range d.serving {
		if ranUnreportedJob(m, &d.Observed, d.now) {
			unreported++
			d.requeueAt(m.Run.EndedAt.Add(unreportedJobTimeout))
		}
	}
	for _, m := range d.runners {
		// A runner may be taken by a job that the source does not see, and the job that it was made for then needs
		// another. The wait keeps a list that is ahead of the source from counting one job twice.
		if d.Settings.HasSource && !m.Job.Running && m.State() == runner.Busy {
			d.requeueAt(m.Run.Since.Add(unreportedJobTimeout))
			if d.now.Sub(m.Run.Since) >= unreportedJobTimeout && d.Demand.At.After(m.Run.Since.Add(runner.SourceLag)) {
				uncounted++
			}
		}
	}
	running := max(served+uncounted, d.Demand.Running-dead)
	d.waiting = d.Demand.Queued
	d.assigned = max(served, d.waiting+running-unreported)
}

// ranUnreportedJob is true for a while after a one-job pod ends, if the source has named no job for it. The source then
// most likely still counts that job, and a pod made for it would be wasted. The runners of a deleted scale set end in
// the same way, without a job.
func ranUnreportedJob(m *member, seen *Observed, now time.Time) bool {
	ended := m.Run.EndedAt
	return m.Pod.Phase == runner.Ended && seen.Settings.HasSource && m.Pod.OneJob && m.Job.ID == "" &&
		!m.FirstSeen.Before(seen.Demand.ResetAt) &&
		(m.Run.Outcome == runner.Undecided || m.Run.Outcome == runner.Completed) && m.Pod.Cause == "" &&
		now.Before(ended.Add(unreportedJobTimeout)) && seen.Demand.At.Before(ended.Add(runner.SourceLag))
}
