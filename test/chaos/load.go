package main

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// generateJobs queues a pool's jobs in bursts, with gaps in which it shrinks. It waits for each burst to start, so that no
// backlog outlasts the run.
func (w *world) generateJobs(ctx context.Context, k kind, random *rand.Rand) {
	// A job on a long-lived runner costs the machine far less than a pod does.
	largest, perJob := 24, 550*time.Millisecond
	if k.ephemeral() {
		largest, perJob = k.max+2, 2500*time.Millisecond
	}
	for ctx.Err() == nil {
		burst := 1 + random.IntN(largest)
		gap := between(random, 0, 2*time.Duration(burst)*perJob)
		// On a slow machine the faults take longer, and more jobs would only slow it further.
		if !w.short && w.GitHub.JobCounts().Total > w.jobs {
			burst = min(burst, k.max)
		}
		await(ctx, longWait, func() bool { _, paused := w.paused.Load(k.name); return !paused })
		next := time.Now().Add(gap)
		last := w.queueJobs(k, burst, random)
		await(ctx, longWait, func() bool { return w.GitHub.Job(last).Status != fakegithub.Queued })
		sleep(ctx, time.Until(next))
	}
}

// queueJobs returns the id of the last job.
func (w *world) queueJobs(k kind, count int, random *rand.Rand) (last int64) {
	for range count {
		job := k.job()
		job.Duration = w.jobLength(k, random)
		last = w.GitHub.QueueJob(job)
	}
	return last
}

func (w *world) jobLength(k kind, random *rand.Rand) time.Duration {
	switch draw := random.Float64(); {
	case draw < 0.015 && k.max > 2 && !w.short:
		// This outlasts the grace period of a pod that is thought to be idle.
		return 18 * time.Second
	case draw < 0.15:
		return between(random, time.Second, 3*time.Second)
	default:
		return between(random, 50*time.Millisecond, 400*time.Millisecond)
	}
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}
