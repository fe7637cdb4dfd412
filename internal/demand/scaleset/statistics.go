package scaleset

import (
	"context"
	"maps"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// recountInterval and idleRecountInterval are the ages at which statistics, with and without jobs, are read again.
	recountInterval     = 30 * time.Second
	idleRecountInterval = 5 * time.Minute
	// distrustZeroFor bounds how long other evidence outweighs statistics of zero. GitHub takes back a job that has
	// waited for about five minutes.
	distrustZeroFor = 10 * time.Minute
)

// counts are a scale set's statistics, checked against its job events. GitHub sometimes reports zero while jobs are
// assigned.
type counts struct {
	actions.RunnerScaleSetStatistic
	// at is when the statistics came, and askedAt when they were last asked for.
	at, askedAt time.Time
	// waiting holds, by id, when we heard of each job that was assigned and has neither started nor ended.
	waiting map[string]time.Time
}

func (c *counts) running() int { return max(c.TotalRunningJobs, 0) }
func (c *counts) queued() int  { return max(c.TotalAssignedJobs-c.running(), 0) }

func (c *counts) hasJobs() bool { return c.TotalAssignedJobs+c.TotalAvailableJobs > 0 }

// track applies a message's events to the waiting jobs.
func (c *counts) track(message *github.Message, now time.Time) {
	if c.waiting == nil || message.Unreadable {
		c.waiting = map[string]time.Time{}
	}
	assignedAt := map[string]time.Time{}
	for _, event := range message.JobAssignedMessages {
		if len(c.waiting) < maxTrackedJobs && len(event.JobID) <= demand.MaxTextBytes {
			c.waiting[event.JobID], assignedAt[event.JobID] = now, event.ScaleSetAssignTime
		}
	}
	for _, event := range progressEvents(message) {
		// One message can end a job's assignment and hold its next one, and the library loses their order.
		if ended := event.ScaleSetAssignTime; ended.IsZero() || !ended.Before(assignedAt[event.JobID]) {
			delete(c.waiting, event.JobID)
		}
	}
}

// accept takes new statistics. If they say zero although jobs wait, the events are counted instead.
func (c *counts) accept(statistics actions.RunnerScaleSetStatistic, running int, now time.Time) {
	maps.DeleteFunc(c.waiting, func(_ string, seenAt time.Time) bool { return now.Sub(seenAt) > distrustZeroFor })
	if statistics.TotalAssignedJobs <= 0 && len(c.waiting) > 0 {
		statistics.TotalAssignedJobs, statistics.TotalRunningJobs = running+len(c.waiting), running
	}
	c.RunnerScaleSetStatistic, c.at, c.askedAt = statistics, now, now
}

// ruledOutBy reports whether a recount shows that no job waits: it counts only running jobs, or a runner has been idle
// since the last one and would have taken a job.
func (c *counts) ruledOutBy(recount *actions.RunnerScaleSetStatistic, now time.Time) bool {
	if recount.TotalAssignedJobs > 0 {
		return recount.TotalAssignedJobs <= recount.TotalRunningJobs
	}
	return recount.TotalIdleRunners > 0 && c.TotalIdleRunners > 0 && now.Sub(c.at) >= recountInterval
}

// countMessage takes a message's statistics, or recounts if they are missing or may be too low.
func (l *listener) countMessage(ctx context.Context, message *github.Message) error {
	l.counts.track(message, time.Now())
	statistics := message.Statistics
	if statistics == nil || l.mayReplay && statistics.TotalAssignedJobs < l.counts.TotalAssignedJobs ||
		len(message.JobAssignedMessages) > 0 && !isFull(message) && statistics.TotalAssignedJobs-statistics.TotalRunningJobs < len(l.counts.waiting) {
		fresh, err := l.readStatistics(ctx)
		if err != nil {
			return err
		}
		if fresh != nil {
			statistics = fresh
		}
	}
	if statistics != nil {
		l.counts.accept(*statistics, l.jobs.running(), time.Now())
	}
	l.publish()
	return nil
}

// readStatistics returns current statistics, or nil if GitHub gives none that can be trusted. It keeps the session.
func (l *listener) readStatistics(ctx context.Context) (*actions.RunnerScaleSetStatistic, error) {
	l.counts.askedAt = time.Now()
	if err := l.session.Refresh(ctx); err != nil {
		return nil, err
	}
	l.confirmedAt = time.Now()
	if statistics := l.session.Statistics(); statistics != nil {
		return statistics, nil
	}
	set, err := l.service.Get(ctx, l.set.ID)
	if err != nil {
		return nil, err
	}
	// The set's own statistics may be all zero whatever it has.
	if set.Statistics != nil && *set.Statistics == (actions.RunnerScaleSetStatistic{}) && time.Since(l.counts.at) < distrustZeroFor {
		return nil, nil
	}
	return set.Statistics, nil
}

// recount replaces the counts, in case a message was lost or its statistics were wrong.
func (l *listener) recount(ctx context.Context) error {
	statistics, err := l.readStatistics(ctx)
	if err == nil {
		l.acceptRecount(statistics)
	}
	return err
}

// acceptRecount takes statistics, which may be nil, that came with no events. It drops the jobs that they rule out.
func (l *listener) acceptRecount(statistics *actions.RunnerScaleSetStatistic) {
	if statistics != nil {
		if l.counts.ruledOutBy(statistics, time.Now()) {
			clear(l.counts.waiting)
		}
		l.counts.accept(*statistics, l.jobs.running(), time.Now())
		if l.counts.running() == 0 {
			l.jobs.finishAll(time.Now())
		}
	}
	l.publish()
}

func (l *listener) recountIfDue(ctx context.Context) error {
	interval := idleRecountInterval
	switch {
	case l.awaitsDeletion():
		interval = shortPoll
	case l.counts.hasJobs() || l.labels == labelsOutdated:
		interval = recountInterval
	}
	if ctx.Err() != nil || time.Since(l.counts.askedAt) < interval {
		return ctx.Err()
	}
	if err := l.recount(ctx); err != nil {
		return err
	}
	l.findMissedOffers(ctx)
	return nil
}
