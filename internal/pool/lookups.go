package pool

import (
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// This file chooses which runners to look up in a large scope, where each has an entry of its own age.

// lookUp plans a lookup of a runner, or comes back when it is due.
func (d *decision) lookUp(m *member, due time.Time) {
	if d.requeueAt(due); d.now.Before(due) || !d.Connected || d.lookedUp[m] {
		return
	}
	if d.lookedUp == nil {
		d.lookedUp = map[*member]bool{}
	}
	d.lookedUp[m] = true
	d.plan.Lookups = append(d.plan.Lookups, github.Lookup{
		Name: m.Name, NotBefore: times.Later(due, m.listedAt.Add(time.Nanosecond)),
		ServiceSuffices: m.Pod.Kind == runner.JIT && m.Pod.Hash == d.Hash && (!m.State().Online() || !d.needsVersion()),
		LikelyGone:      m.listedAt.Before(m.Run.EndedAt), Urgent: isAwaited(m),
		ForPolls: isAwaited(m) && !d.Demand.FrugalPollAt.IsZero(),
	})
}

// knownAt returns how old the pool's picture of a runner is. One that this operator made had no job when it started.
func knownAt(m *member) time.Time {
	if m.Expectation.Creates == 0 {
		return m.listedAt
	}
	return times.Later(m.listedAt, times.Later(m.FirstSeen, m.Run.StartedAt))
}

// dependsOnEntry is true for a runner that may have a job of which the source of demand says nothing.
func dependsOnEntry(m *member) bool {
	return m.CanRun() && !m.Pod.NeverRan() && !m.Job.Running && m.Run.Activity != runner.Done
}

// takesMoreJobs is true for a runner that has run, and has not used up its one job. Even one that is being removed may
// register and take jobs. An awaited runner has a schedule of its own.
func takesMoreJobs(m *member) bool {
	usedUp := m.Run.Activity == runner.Done || m.Pod.OneJob && m.HasJob()
	return m.CanRun() && !m.Pod.NeverRan() && !usedUp && !isAwaited(m)
}

// isUnlisted is true for a runner that an earlier operator started, until GitHub has been asked about it.
func (d *decision) isUnlisted(m *member) bool {
	return d.Listing.At.IsZero() || d.Listing.Large && dependsOnEntry(m) && knownAt(m).IsZero()
}

// hasUnlisted is true until GitHub has answered, and has been asked about each such runner that concerns the caller.
func (d *decision) hasUnlisted(concerns func(*member) bool) bool {
	return d.Listing.At.IsZero() || d.Listing.Large && slices.ContainsFunc(d.runners, func(m *member) bool { return d.isUnlisted(m) && concerns(m) })
}

func (d *decision) versionSample() *member {
	for _, m := range d.runners {
		if m.State().Online() && m.Pod.Hash == d.Hash {
			return m
		}
	}
	return nil
}

// scheduleLookups asks about each runner once a period, and about those that are awaited sooner. Unless some of these
// are spare, each will take a job, which the source of demand reports for free.
func (d *decision) scheduleLookups(someAreSpare bool) {
	for _, m := range d.runners {
		hasItsJob := m.Pod.OneJob && (m.Job.Running || m.Run.Activity == runner.Done)
		hasNoPod := m.PodState == runner.Orphaned || m.PodState == runner.NotOwned
		if hasNoPod || m.CanRun() && !m.Pod.Scheduled.IsZero() && !hasItsJob {
			d.lookUp(m, knownAt(m).Add(d.Settings.Period))
		}
		switch {
		case !isAwaited(m):
		case someAreSpare:
			d.lookUp(m, d.whenLikelyOnline(m))
		default:
			d.lookUp(m, d.afterSourceOrSlowStart(m))
		}
	}
	if d.deleting() {
		// A pool that is locked out must find that out, even if it has no runner to look up.
		d.requestRead(d.Listing.At.Add(longestListInterval))
		// Only the whole list can show that nothing is left.
		d.plan.ReadWholeList = d.inputs.CanCall && d.lists.empty < listsToBeSure &&
			!slices.ContainsFunc(d.runners, func(m *member) bool { return isLeftOver(m, d.now) })
	}
}

// whenLikelyOnline returns when to look for a runner that may be spare.
func (d *decision) whenLikelyOnline(m *member) time.Time {
	// A lookup that comes too early is charged too. Aiming short lets the estimate fall as well as rise.
	due := times.Later(m.Run.StartedAt.Add(d.lists.connectTime*9/10), d.nextPoll(knownAt(m), lastHeardOf(m), shortestLookupInterval, longestListInterval))
	if d.outdated > 0 || m.Pod.Hash != d.Hash {
		// A rollout waits for it.
		return due
	}
	// A source that is short of requests has so many jobs that its next poll is likely to name one on this runner. Only
	// between two slow polls is a lookup worth its price: it may show that the pool needs another spare.
	return times.Later(due, times.Earlier(d.Demand.FrugalPollAt.Add(afterFrugalPoll), d.afterSourceOrSlowStart(m)))
}

// afterSourceOrSlowStart returns when the source has had time to name a starting runner's job, or sooner if the pool
// would otherwise call that start slow without having looked.
func (d *decision) afterSourceOrSlowStart(m *member) time.Time {
	last := knownAt(m)
	next := last.Add(max(d.Demand.StartLag+afterSource, longestListInterval))
	if slow := m.Pod.Scheduled.Add(slowStart - afterSource); last.Before(slow) && slow.Before(next) {
		return slow
	}
	return next
}
