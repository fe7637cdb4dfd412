package controllers

import (
	"context"
	"time"

	"github.com/go-logr/logr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// poolJobs is a pool's account of its jobs.
type poolJobs struct {
	tracker *jobs.Tracker
	history tasks.JobHistory
	// storedFor is the pool as it was last seen. It is nil unless the pool keeps a history.
	storedFor *v1alpha1.GithubActionRunner
	kube      kube.Client
	leading   func() bool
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

// syncHistory writes the history in the background. A pool that is being deleted needs none.
func (r *Reconciler) syncHistory(p *poolState, gar *v1alpha1.GithubActionRunner) {
	j := &p.jobs
	if !r.JobHistory || gar.DeletionTimestamp != nil {
		j.history.Discard()
		j.storedFor = nil
		return
	}
	j.storedFor, j.kube, j.leading = gar, r.kube, r.Leading
	j.history.Sync(p.scheduler, r.kube, gar)
}

// closeJobs records the jobs that have ended and writes the history, so that a restart loses none. It follows the
// closing of the pool's source, whose last messages will not come again. With allEnded, the pool has gone after its
// last runner, so no job runs whatever the source says.
func (p *poolState) closeJobs(source demand.Source, released <-chan struct{}, allEnded bool) {
	p.scheduler.Go(func(ctx context.Context) {
		var last demand.Demand
		if source != nil {
			select {
			case <-released:
			case <-time.After(shutdownTimeout / 2):
			}
			last = source.Read()
		}
		j := &p.jobs
		j.tracker.Hear(last, p.scheduler.Now())
		if allEnded {
			j.tracker.EndAll(p.scheduler.Now())
		}
		if j.tracker.NeedsHistory() {
			var earlier jobs.History
			if j.storedFor != nil {
				earlier, _ = kube.ReadHistory(ctx, j.kube.APIReader, j.storedFor) // There is no time to try again.
			}
			j.tracker.Resume(earlier, p.scheduler.Now())
		}
		changes := j.tracker.Close(last, p.scheduler.Now())
		p.logJobs(changes)
		p.closeReruns(ctx, changes)
		if j.history.Record(changes); j.storedFor == nil || !j.leading() {
			return
		}
		if err := j.history.Flush(ctx, j.kube, j.storedFor); err != nil && ctx.Err() == nil {
			p.log.Info("Could not store the last jobs in the history", "reason", err.Error())
		}
	})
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
