package controllers

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

const (
	// lastHistoryTimeout is how long a leader that stops may take to store its last records, without which the next one
	// would log them again. It is as long as a killed leader takes to replace, and fits in a pod's default grace period.
	lastHistoryTimeout = 15 * time.Second
	// lastReadTimeout is the part of that for which its last records wait to be compared with the stored ones.
	lastReadTimeout = 10 * time.Second
)

// poolJobs is a pool's account of its jobs.
type poolJobs struct {
	tracker *jobs.Tracker
	history tasks.JobHistory
	// storedFor is the pool as it was last seen. It is nil unless the pool keeps a history.
	storedFor *v1alpha1.GithubActionRunner
	kube      kube.Client
	leading   func() bool
	// closing counts the goroutine of closeJobs.
	closing sync.WaitGroup
}

// accountForJobs logs and counts each job that has ended, and hands it to the history, which syncHistory writes.
func (r *Reconciler) accountForJobs(p *poolState, seen *observation, events []pool.Event) jobs.Changes {
	j := &p.jobs
	changes := j.tracker.Observe(jobs.Observed{
		Runners: p.runners.Runners(), DeletedPods: seen.DeletedPods, Events: events, HasSource: seen.Settings.HasSource, Demand: seen.Demand,
		ClockAhead: seen.client.ClockAhead(), StoredLosses: seen.gar.Status.Hints.Known().Reruns,
	}, seen.now)
	if j.tracker.NeedsHistory() {
		earlier, done := jobs.History{}, true
		if r.JobHistory {
			earlier, done = j.history.Earlier(p.scheduler, r.kube, seen.gar)
		}
		if done {
			j.tracker.Resume(earlier, seen.now)
			p.scheduler.Enqueue()
		}
	}
	if !changes.DueAt.IsZero() {
		p.scheduler.EnqueueAt(changes.DueAt)
	}
	p.logJobs(changes)
	r.Metrics.RecordJobs(p.key, changes)
	j.history.Record(changes)
	return changes
}

// syncHistory writes the history in the background.
func (r *Reconciler) syncHistory(p *poolState, gar *v1alpha1.GithubActionRunner) {
	j := &p.jobs
	if !r.JobHistory {
		j.history.Discard()
		return
	}
	j.storedFor, j.kube, j.leading = gar, r.kube, r.Leading
	j.history.Sync(p.scheduler, r.kube, gar)
}

// closeJobs closes the pool's source, whose last messages will not come again. It then records the jobs that have ended
// and writes the history, so that a restart loses none. A pool that is gone also records those that still run.
func (p *poolState) closeJobs(gone bool) {
	j, source := &p.jobs, p.source.open
	if source != nil {
		// A queue forgets its running jobs as it closes.
		j.tracker.Hear(source.Read(), p.scheduler.Now())
	}
	p.source.close(p.scheduler)
	released := p.source.released
	j.closing.Add(1)
	p.scheduler.Go(func(ctx context.Context) {
		defer j.closing.Done()
		ctx, cancel := context.WithTimeout(ctx, lastHistoryTimeout)
		defer cancel()
		var last demand.Demand
		if source != nil {
			select {
			case <-released:
			case <-time.After(shutdownTimeout / 2):
			}
			last = source.Read()
		}
		changes := j.lastChanges(ctx, last, gone, p.scheduler)
		p.logJobs(changes)
		p.closeReruns(ctx, changes)
		if j.history.Record(changes); gone || j.storedFor == nil || !j.leading() {
			return
		}
		if err := j.history.Flush(ctx, j.kube, j.storedFor); err != nil {
			p.log.Info("Could not store the last jobs in the history", "reason", err.Error())
		}
	})
}

func (j *poolJobs) lastChanges(ctx context.Context, last demand.Demand, gone bool, s *tasks.Scheduler) jobs.Changes {
	if j.tracker.Hear(last, s.Now()); gone {
		j.tracker.EndAll(s.Now())
	}
	if j.tracker.NeedsHistory() {
		var earlier jobs.History
		if j.storedFor != nil {
			ctx, cancel := context.WithTimeout(ctx, lastReadTimeout)
			defer cancel()
			earlier = tasks.AwaitEarlier(ctx, j.kube, j.storedFor)
		}
		j.tracker.Resume(earlier, s.Now())
	}
	return j.tracker.Close(last, s.Now())
}

func (p *poolState) logJobs(changes jobs.Changes) {
	for i := range changes.Finished {
		logJob(p.log, "Job finished", &changes.Finished[i])
	}
	for i := range changes.Amended {
		logJob(p.log, "Job amended", &changes.Amended[i])
	}
}

// logJob logs a record under the names that it has in JSON, without what is unknown.
func logJob(log logr.Logger, message string, r *jobs.Record) {
	var fields []any
	add := func(name string, value any, known bool) {
		if known {
			fields = append(fields, name, value)
		}
	}
	text := func(name, value string) { add(name, value, value != "") }
	number := func(name string, value int64) { add(name, value, value != 0) }
	at := func(name string, value time.Time) { add(name, value.Format(time.RFC3339Nano), !value.IsZero()) }

	text("result", string(r.Result))
	add("provisional", true, r.Provisional)
	text("cause", string(r.Cause))
	text("repository", r.Repository)
	text("workflow", r.Workflow)
	text("job", r.Name)
	text("url", r.URL)
	text("id", r.ID)
	number("runID", r.RunID)
	number("attempt", int64(r.Attempt))
	at("queuedAt", r.QueuedAt)
	at("podCreatedAt", r.PodCreatedAt)
	at("scheduledAt", r.ScheduledAt)
	at("containerStartedAt", r.ContainerStartedAt)
	at("onlineAt", r.OnlineAt)
	at("startedAt", r.StartedAt)
	at("endedAt", r.EndedAt)
	text("pod", r.Pod)
	text("node", r.Node)
	text("image", r.Image)
	if r.ExitCode != nil {
		add("exitCode", *r.ExitCode, true)
	}
	number("milliCPU", r.MilliCPU)
	number("memoryBytes", r.MemoryBytes)
	text("key", r.Key)
	log.Info(message, fields...)
}
