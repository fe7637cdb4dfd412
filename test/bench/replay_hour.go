package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/bench/replay"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	// speedUp divides every time of the trace and of the pools. The operator's own delays stay, so they weigh that much more.
	speedUp    = 15
	hourWindow = 30 * time.Minute
)

// replayedHour plays the first trace's busiest hour on the real operator, with a pool for each policy. It runs once.
func (b *bench) replayedHour(ctx context.Context) error {
	trace := b.traces()[0]
	hour := trace.BusiestHour()
	b.logf("%s: %d jobs in its busiest hour, played in %s", trace.name, len(hour), time.Hour/speedUp)
	fixed := replay.FixedSpares(replay.ReferenceSpares)
	policies := []struct {
		name          string
		virtual, real replay.Policy
	}{
		{fixed.Setting + " fixed spares", fixed, fixed},
		{"idleWindow " + replay.IdleWindow(hourWindow).Setting, replay.IdleWindow(hourWindow), replay.IdleWindow(hourWindow / speedUp)},
	}
	return b.runTrial(ctx, "hour", layout{scaleSet, len(policies), 1}, func(t *trial) error {
		t.Node.SetStartDelay(b.replay.startTime / speedUp)
		for i, policy := range policies {
			if err := t.configure(ctx, t.pools[i], replay.Spec(hour, policy.real.Scaling)); err != nil {
				return err
			}
		}
		if err := t.playCompressed(ctx, hour); err != nil {
			return err
		}
		for i, policy := range policies {
			virtual, err := replay.Play(hour, policy.virtual.Scaling, b.replay.startTime)
			if err != nil {
				return err
			}
			b.addHour(policy.name, "virtual", virtual, 1)
			b.addHour(policy.name, "real", t.measurePool(t.pools[i]), speedUp)
		}
		return nil
	})
}

func (b *bench) addHour(policy, clock string, f replay.Figures, factor float64) {
	b.figures.add(policy, clock+": mean wait", inSeconds, noTarget, f.MeanWait.Seconds()*factor)
	b.figures.add(policy, clock+": p90 wait", inSeconds, noTarget, f.P90Wait.Seconds()*factor)
	b.figures.add(policy, clock+": idle over busy", asRate, noTarget, f.Idle)
}

// configure gives a pool the size of a replay's, with its default times sped up, and waits until it is at rest.
func (t *trial) configure(ctx context.Context, name string, spec v1alpha1.GithubActionRunnerSpec) error {
	err := t.EditPool(ctx, name, func(pool *v1alpha1.GithubActionRunner) {
		pool.Spec.MaxRunners, pool.Spec.Scaling = spec.MaxRunners, spec.Scaling
		pool.Spec.Scaling.ScaleDownDelay = v1alpha1.Duration((v1alpha1.DefaultScaleDownDelay / speedUp).String())
		pool.Spec.ReconciliationPeriod = v1alpha1.Duration((v1alpha1.DefaultReconciliationPeriod / speedUp).String())
	})
	if err != nil {
		return err
	}
	_, err = t.WaitForPool(ctx, name, "its spares", func(pool *v1alpha1.GithubActionRunner) bool {
		return pool.Status.ObservedGeneration == pool.Generation && pool.Status.Ready == pool.Status.Desired
	})
	return err
}

// playCompressed queues each job for every pool, and waits until all have ended.
func (t *trial) playCompressed(ctx context.Context, trace replay.Trace) error {
	began := time.Now()
	for _, job := range trace {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Until(began.Add(job.Queued / speedUp))):
		}
		for _, pool := range t.pools {
			t.GitHub.QueueJobs(1, fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{pool}, Duration: job.Duration / speedUp})
		}
	}
	jobs := len(trace) * len(t.pools)
	return t.WaitFor(ctx, fmt.Sprintf("%d jobs to succeed", jobs), func() (bool, error) { return t.GitHub.JobCounts().Succeeded == jobs, nil })
}

func (t *trial) measurePool(name string) replay.Figures {
	var served []replay.Served
	for _, job := range t.GitHub.Jobs() {
		if slices.Contains(job.Labels, name) {
			served = append(served, replay.Served{Queued: job.QueuedAt, Started: job.StartedAt, Ended: job.CompletedAt})
		}
	}
	var lives []replay.Life
	for _, pod := range t.Node.Records() {
		if pod.Pool == name {
			lives = append(lives, replay.Life{Created: pod.FirstSeen, Online: pod.Started, Gone: pod.Removed})
		}
	}
	return replay.Measure(served, lives)
}
