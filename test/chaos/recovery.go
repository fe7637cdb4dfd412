package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// recovery is how long a pool took to serve jobs again, from the end of the last fault that touched it.
type recovery struct {
	pool  string
	after faultPeriod
	took  time.Duration
}

// probe is a recovery that is being timed.
type probe struct {
	after faultPeriod
	jobs  []int64
	late  bool
}

// timeRecoveries follows each pool whenever no fault touches it. Runners that outlived a fault take jobs with no
// operator at all, so a pool has recovered only when a job starts in a pod made since, or when it is full of jobs.
func (w *world) timeRecoveries(ctx context.Context) {
	probes := map[string]*probe{}
	for ; ctx.Err() == nil; sleep(ctx, pollInterval) {
		past := w.read()
		var seen *activity
		for _, k := range w.pools {
			last, over := past.lastFault(k.name)
			p := probes[k.name]
			if p != nil && (p.after != last || past.recovered(k.name)) {
				w.withdraw(p.jobs)
				delete(probes, k.name)
				p = nil
			}
			switch {
			case !over || past.recovered(k.name):
			case p == nil:
				probes[k.name] = &probe{after: last, jobs: w.queueProbeJobs(k)}
			default:
				if seen == nil {
					seen = w.activity()
				}
				w.checkProbe(ctx, k, p, seen)
			}
		}
	}
}

// queueProbeJobs queues more than a pool's present runners can do, unless it is at maxRunners.
func (w *world) queueProbeJobs(k kind) []int64 {
	job := k.job()
	if k.ephemeral() {
		job.Duration = 100 * time.Millisecond
		return w.GitHub.QueueJobs(k.max+1, job)
	}
	job.Hold = true
	return w.GitHub.QueueJobs(k.max, job)
}

// withdraw ends a probe's jobs, so that they do not stand in the way of the next.
func (w *world) withdraw(ids []int64) {
	for _, id := range slices.Backward(ids) {
		if w.GitHub.Job(id).Status == fakegithub.Queued {
			w.GitHub.CancelJob(id)
		}
		w.GitHub.ReleaseJob(id)
	}
}

func (w *world) checkProbe(ctx context.Context, k kind, p *probe, seen *activity) {
	at, served := seen.servedSince(k, p.after.ended)
	took := at.Sub(p.after.ended)
	if took > w.recovery && !p.late {
		p.late = true
		w.found(finding{violation: slowRecovery, subject: k.name, text: fmt.Sprintf("pool %s did not serve within %s of the end of %q at %s\n%s",
			k.name, w.recovery, p.after.fault, timeOfDay(p.after.ended), w.describePool(ctx, k.name))})
	}
	if served || took > 2*w.recovery {
		w.record(func(h *history) { h.recoveries = append(h.recoveries, recovery{k.name, p.after, took}) })
		if took > w.recovery/4 {
			w.logf("%s took %s after %q", k.name, took.Round(pollInterval), p.after.fault)
		}
	}
}

// recovered reports whether the timing from a pool's last fault is over.
func (h history) recovered(pool string) bool {
	last, _ := h.lastFault(pool)
	return slices.ContainsFunc(h.recoveries, func(r recovery) bool { return r.pool == pool && r.after == last })
}

// awaitRecovery waits for every pool but those that a slow fault still holds.
func (w *world) awaitRecovery(ctx context.Context) {
	await(ctx, 2*w.recovery+longWait, func() bool {
		past := w.read()
		return !slices.ContainsFunc(w.pools, func(k kind) bool {
			_, over := past.lastFault(k.name)
			return over && !past.recovered(k.name)
		})
	})
}

// activity is what GitHub and the node know at one moment.
type activity struct {
	at   time.Time
	jobs []fakegithub.Job
	// createdAt holds when each pod was made.
	createdAt map[string]time.Time
}

func (w *world) activity() *activity {
	seen := &activity{at: time.Now(), jobs: w.GitHub.Jobs(), createdAt: map[string]time.Time{}}
	for _, record := range w.Node.Records() {
		// A pod that is restored from a backup has the name of the one that the operator created.
		if first, known := seen.createdAt[record.Name]; !known || record.FirstSeen.Before(first) {
			seen.createdAt[record.Name] = record.FirstSeen
		}
	}
	return seen
}

// servedSince returns when a pool first showed that it works after a time, or else the present.
func (a *activity) servedSince(k kind, since time.Time) (at time.Time, served bool) {
	at, running := a.at, 0
	for _, job := range a.jobs {
		if job.Labels[0] != k.name || job.StartedAt.IsZero() {
			continue
		}
		if job.Outcome == "" {
			running++
		}
		if a.createdAt[job.RunnerName].After(since) && job.StartedAt.Before(at) {
			at, served = job.StartedAt, true
		}
	}
	return at, served || !k.ephemeral() && running >= k.max
}
