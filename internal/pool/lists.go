package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
)

// requestList asks for a runner list that is read at or after a time, unless the pool has one.
func (d *decision) requestList(t time.Time) {
	if d.Listing.At.Before(t) {
		d.requeueAt(t)
		d.plan.ReadList = d.plan.ReadList || d.Connected && !d.now.Before(t)
	}
}

func (d *decision) requestFreshList() { d.requestList(d.now.Add(-listTTL)) }

// canTrustView reports whether the list and the demand are good enough to remove a working runner by.
func (d *decision) canTrustView() bool { return d.sourcesWork() && d.now.Sub(d.Listing.At) <= listTTL }

func (d *decision) sourcesWork() bool {
	demandWorks := d.Demand.Problem == nil && !d.Demand.At.IsZero() && !d.Demand.Standby
	return d.Listing.Problem == nil && (!d.Settings.HasSource || demandWorks)
}

// scheduleLists asks for the runner list: every period at rest, and sooner while something is awaited.
func (d *decision) scheduleLists() {
	if d.Listing.At.IsZero() || d.Listing.Problem != nil {
		d.plan.ReadList = d.Connected
		return
	}
	d.requestList(d.Listing.At.Add(d.Settings.Period))

	const afterSource = 2 * runner.SourceLag
	if started, count := d.awaitedRunners(); count > d.Demand.Queued {
		d.pollAfter(started, shortestListInterval, longestListInterval)
	} else if count > 0 {
		// Each will take a job, and the source may say so first.
		d.pollAfter(started, afterSource, longestListInterval/2)
	}
	switch {
	case d.deleting() && d.pods == 0:
		d.pollAfter(d.changedAt, shortestListInterval, afterSource)
	case d.draining() && d.pods > 0, d.outdated > 0 && d.withJob > 0, d.usable > d.size.Max:
		d.pollAfter(d.changedAt, shortestListInterval, longestListInterval)
	case !d.Settings.HasSource && d.pods > 0:
		// Busy flags are this pool's only sign of demand, and one job seldom comes alone.
		d.pollAfter(d.changedAt, shortestListInterval, d.Settings.Period)
	case d.waiting > 0 && d.states[runner.Idle] > 0:
		// An idle runner is about to take the job, and a scale set may not say so for 50 seconds.
		d.pollAfter(d.changedAt, afterSource, d.Settings.Period)
	case d.upToDateReady > 0 && d.now.After(d.spec.versionAt.Add(time.Hour)):
		// Only the list gives a runner's version, and short jobs could slip between its reads for good.
		d.pollAfter(d.changedAt, afterSource, longestListInterval)
	}
}

// awaitedRunners counts the running pods that the list does not show online, and says when the latest was last heard of.
func (d *decision) awaitedRunners() (latest time.Time, count int) {
	for _, m := range d.runners {
		if m.Pod.Phase != runner.Running {
			continue
		}
		if state := m.State(); state == runner.Starting || state == runner.Unknown || state == runner.Stuck {
			latest = runner.Later(latest, runner.Later(m.Run.StartedAt, m.Run.OnlineAt))
			count++
		}
	}
	return latest, count
}

// pollAfter asks for lists at intervals that grow with the time since an event.
func (d *decision) pollAfter(event time.Time, shortest, longest time.Duration) {
	interval := min(max(d.Listing.At.Sub(event)/2, shortest), longest)
	// Counting from the event too saves a read that would come too early to show its effect, but a stream of events
	// must not put the read off for ever.
	next := runner.Later(d.Listing.At, event).Add(interval)
	if limit := d.Listing.At.Add(4 * interval); next.After(limit) && d.now.Sub(event) < interval {
		next = limit
	}
	d.requestList(next)
}
