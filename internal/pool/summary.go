package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// Summary is how a pool stands.
type Summary struct {
	Desired, Current, Ready, Busy, UpToDate, Queued int
	// Assigned counts the queued and running jobs that Desired is based on.
	Assigned int
	States   map[runner.State]int
	// Size is the size in force, and Schedule the name of the schedule that sets it.
	Size     Size
	Schedule string

	// Faults keep the pool from serving jobs, and Limits hold a healthy pool back. Package controllers ranks them.
	Faults, Limits []*problem.Problem
	// Progress is Settled, or what the pool is in the middle of.
	Progress *problem.Problem
	// DrainTimedOut is set while pods are deleted with no regard for their jobs.
	DrainTimedOut bool
	// Version is the runner version of an up-to-date runner, where GitHub gives it.
	Version string
	// SlowPod is set while a pod has had a node for a few seconds and has not started.
	SlowPod bool
	// Cache is nil unless the pool has a cache, or volumes left from one.
	Cache *volumes.Summary
	// Spares is nil unless the pool has an idleWindow.
	Spares *SparesSummary

	Fallback FallbackSummary
	Yield    YieldSummary
	// ProvenHash is the hash of the spec that the pool serves jobs from, once a runner of it has been seen online.
	ProvenHash string
	Canary     CanarySummary
}

func (d *decision) summarize(startFault, startLimit *problem.Problem) {
	sum := &d.plan.Summary
	sum.Desired, sum.Current, sum.UpToDate = d.desired, d.pods, d.upToDate+len(d.probes)
	sum.Fallback = d.summarizeFallback()
	sum.Ready, sum.Busy, sum.Queued, sum.Assigned = d.ready(), d.withJob, d.waiting, d.assigned
	sum.States, sum.Size, sum.Progress = d.states, d.size, d.progress()
	if d.spec.seenOnline {
		sum.ProvenHash = d.Hash
	}
	if sum.Canary = d.summarizeCanary(); d.Candidate.Hash != "" {
		sum.UpToDate, sum.Progress = d.liveCanaries(), cmp.Or(sum.Canary.Awaited, sum.Progress)
	}
	if d.schedule != nil {
		sum.Schedule = d.schedule.Name
	}
	if d.now.Before(times.Later(d.spec.versionAt, d.firstSeen).Add(versionTTL)) {
		sum.Version = d.spec.version
	}
	for _, m := range d.serving {
		sum.SlowPod = sum.SlowPod || d.isSlow(m)
	}

	if d.deleting() {
		sum.Faults = []*problem.Problem{d.deletionProblem()}
		return
	}
	sum.Faults = present(d.Frozen, d.Listing.Problem, d.Demand.Problem, startFault, d.actionProblem())
	if d.Settings.Suspend {
		sum.Limits = present(d.suspension())
	} else {
		sum.Limits = present(startLimit, cmp.Or(d.jobsNotTaken(), d.canaryLimit(), d.sizeLimit()))
		if d.awaitsEntries {
			sum.Limits = append(sum.Limits, present(d.Listing.Slowed)...)
		}
	}
}

func present(problems ...*problem.Problem) []*problem.Problem {
	return slices.DeleteFunc(problems, func(p *problem.Problem) bool { return p == nil })
}

func (d *decision) progress() *problem.Problem {
	switch {
	case d.outdated > 0:
		return problem.New(v1alpha1.ReasonRollingOut,
			"Runners of an earlier spec are being replaced. Busy ones finish first.%s", d.lingeringRunners())
	case d.ready() < d.desired:
		return problem.New(v1alpha1.ReasonStarting, "Runners are starting.")
	case d.pods-len(d.probes) > d.desired:
		return problem.New(v1alpha1.ReasonScalingDown,
			"The pool has more pods than it needs. They go once idle, after scaleDownDelay and minTtl.%s", d.lingeringRunners())
	default:
		return problem.New(v1alpha1.ReasonSettled, "The pool has the runners that it should.")
	}
}

func (d *decision) deletionProblem() *problem.Problem {
	why := "It waits for running jobs, for at most spec.drainTimeout, then removes its runners." + d.lingeringRunners()
	if p := cmp.Or(d.Listing.Problem, d.actionProblem(), d.Listing.SweepProblem); p != nil {
		why = p.Error()
	}
	return problem.New(v1alpha1.ReasonDeleting, "The pool is being deleted and takes no more runners. %s", why)
}

// lingeringRunners returns the sentences, each after a space, that say why runners which should go are still there.
func (d *decision) lingeringRunners() (sentences string) {
	if slices.ContainsFunc(d.runners, func(m *member) bool { return d.selected[m].Made() && m.HasJob() && !m.Pod.OneJob }) {
		sentences = " Busy long-lived runners lose their custom labels, but can still take jobs that need only the " +
			"default labels. The pool keeps trying to deregister them between jobs."
	}
	if m := d.podPastDeadline(); m != nil {
		sentences += fmt.Sprintf(" Pod %s has outlasted its grace period, and these containers still show as running: %s.",
			m.Name, m.Pod.RunningContainers)
	}
	return sentences
}

// podPastDeadline returns a terminating pod that still counts although its deadline has passed.
func (d *decision) podPastDeadline() *member {
	for _, m := range d.runners {
		if m.PodState == runner.Terminating && !d.now.Before(m.Pod.Deadline) && m.Counts(d.now) {
			return m
		}
	}
	return nil
}

// actionProblem is the error of an action for one runner that keeps failing. One that is no longer tried does not count.
func (d *decision) actionProblem() *problem.Problem {
	for _, m := range d.runners {
		if len(m.Retries) == 0 {
			continue
		}
		for _, action := range slices.Sorted(maps.Keys(m.Retries)) {
			retry := m.Retries[action]
			stillTried := m.InFlight == action || d.planned[m] == action || d.now.Before(retry.At)
			if retry.Failures > 1 && retry.Problem != nil && stillTried {
				return retry.Problem
			}
		}
	}
	return nil
}
