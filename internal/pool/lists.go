package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// This file says when the pool needs GitHub's word on its runners. In a small scope, one runner list answers every
// such need. In a large one, lookups.go turns each into lookups of the runners that it concerns.

// listedAt returns when GitHub was last asked about a runner.
func (o *Observed) listedAt(m *member) time.Time {
	if o.Listing.Large {
		return m.listedAt
	}
	return o.Listing.At
}

// requestRead asks for a read at or after a time, unless there has been one. In a large scope it covers no runner.
func (d *decision) requestRead(t time.Time) {
	if d.Listing.At.Before(t) {
		d.requeueAt(t)
		d.plan.ReadList = d.plan.ReadList || d.Connected && !d.now.Before(t)
	}
}

// requestEntry asks for a runner's entry as of a time, and reports whether the pool has it.
func (d *decision) requestEntry(m *member, t time.Time) bool {
	switch {
	case !d.listedAt(m).Before(t):
		return true
	case d.Listing.Large:
		d.lookUp(m, t)
	default:
		d.requestRead(t)
	}
	return false
}

// requestList does the same for all the runners of which only GitHub's entry says whether they have a job.
func (d *decision) requestList(t time.Time) bool {
	if !d.Listing.Large {
		d.requestRead(t)
		return !d.Listing.At.Before(t)
	}
	d.requeueAt(t)
	complete := !d.now.Before(t)
	for _, m := range d.runners {
		if dependsOnEntry(m) && knownAt(m).Before(t) {
			d.lookUp(m, t)
			complete = false
		}
	}
	return complete
}

// requestFreshEntry reports whether a runner's entry is recent enough to remove the runner by, and asks for one if not.
func (d *decision) requestFreshEntry(m *member) bool {
	ttl := listTTL
	if d.listedAt(m).Equal(d.Listing.WholeAt()) {
		// Otherwise a slow list would be too old as soon as it ends.
		ttl += d.Listing.Took
	}
	return d.requestEntry(m, d.now.Add(-ttl))
}

// canTrustView reports whether a runner's entry and the demand are good enough to remove a working runner by.
func (d *decision) canTrustView(m *member) bool { return d.requestFreshEntry(m) && d.sourcesWork() }

func (d *decision) sourcesWork() bool {
	demandWorks := d.Demand.Problem == nil && !d.Demand.At.IsZero() && !d.Demand.Standby
	return d.Listing.Problem == nil && (!d.Settings.HasSource || demandWorks)
}

// scheduleLists asks about the runners: every period at rest, and sooner while something is awaited.
func (d *decision) scheduleLists() {
	if d.Listing.At.IsZero() || d.Listing.Problem != nil {
		d.plan.ReadList = d.Connected
		return
	}
	d.requestRead(d.Listing.At.Add(d.Settings.Period))

	started, awaited := d.awaitedRunners()
	switch {
	case d.Listing.Large:
		d.scheduleLookups(awaited > d.Demand.Queued)
	case awaited > d.Demand.Queued:
		d.requestRead(d.nextPoll(d.Listing.At, started, shortestListInterval, longestListInterval))
	case awaited > 0:
		// Each will take a job, and the source may say so first.
		d.requestRead(d.nextPoll(d.Listing.At, started, afterSource, longestListInterval/2))
	}
	switch {
	case d.deleting() && d.pods == 0:
		d.requestRead(d.nextPoll(d.Listing.At, d.changedAt, shortestListInterval, afterSource))
	case d.draining() && d.pods > 0, d.outdated > 0 && d.withJob > 0, d.usable > d.size.Max:
		d.poll(takesMoreJobs, shortestListInterval, longestListInterval)
	case !d.Settings.HasSource && d.pods > 0:
		// Busy flags are this pool's only sign of demand, and one job seldom comes alone.
		d.poll(takesMoreJobs, shortestListInterval, d.Settings.Period)
	case d.waiting > 0 && d.states[runner.Idle] > 0:
		// An idle runner is about to take the job, and a scale set may not say so for 50 seconds.
		d.poll(func(m *member) bool { return m.State() == runner.Idle }, afterSource, d.Settings.Period)
	case d.upToDateReady > 0 && d.needsVersion():
		// Only the list gives a runner's version, and short jobs could slip between its reads for good.
		sample := d.versionSample()
		d.poll(func(m *member) bool { return m == sample }, afterSource, longestListInterval)
	}
}

func (d *decision) needsVersion() bool { return d.now.After(d.spec.versionAt.Add(time.Hour)) }

// isAwaited is true for a running pod that GitHub does not show online.
func isAwaited(m *member) bool {
	state := m.State()
	return m.Pod.Phase == runner.Running && (state == runner.Starting || state == runner.Unknown || state == runner.Stuck)
}

func lastHeardOf(m *member) time.Time { return times.Later(m.Run.StartedAt, m.Run.OnlineAt) }

// awaitedRunners counts the awaited runners, and says when the latest was last heard of.
func (d *decision) awaitedRunners() (latest time.Time, count int) {
	for _, m := range d.runners {
		if isAwaited(m) {
			latest = times.Later(latest, lastHeardOf(m))
			count++
		}
	}
	return latest, count
}

// poll asks about some of the runners, at intervals that grow with the time since the pool last changed.
func (d *decision) poll(concerns func(*member) bool, shortest, longest time.Duration) {
	if !d.Listing.Large {
		d.requestRead(d.nextPoll(d.Listing.At, d.changedAt, shortest, longest))
		return
	}
	for _, m := range d.runners {
		if !concerns(m) {
			continue
		}
		event := d.changedAt
		if m.Run.Activity == runner.Connecting {
			// It may come online at any moment, so the changes of other runners must not put its lookup off.
			event = m.Run.StartedAt
		}
		d.lookUp(m, d.nextPoll(knownAt(m), event, max(shortest, shortestLookupInterval), longest))
	}
}

// nextPoll returns when to read again. The interval grows with the time between an event and the last read.
func (d *decision) nextPoll(last, event time.Time, shortest, longest time.Duration) time.Time {
	interval := min(max(last.Sub(event)/2, shortest), longest)
	// Counting from the event too saves a read that would come too early to show its effect, but a stream of events
	// must not put the read off for ever.
	next := times.Later(last, event).Add(interval)
	if limit := last.Add(4 * interval); next.After(limit) && d.now.Sub(event) < interval {
		next = limit
	}
	return next
}
