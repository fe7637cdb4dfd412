package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

const (
	burstSize   = 200
	minimumSize = 100
	// maxWritesPerJob leaves half a write for the status, the history and events.
	maxWritesPerJob = 5.5
)

// cost is what the operator took and spent, from the queueing of jobs until their last runner was gone.
type cost struct {
	jobs           int
	lastStart, cpu time.Duration
	writes         int
	github         fakegithub.Counts
	// peak is the most memory that was resident, in MiB.
	peak float64
}

func (c cost) perJob(total int) float64 { return float64(total) / float64(c.jobs) }

// bursts takes turns between the baseline and the pools, so that changes in the machine's load affect all alike.
func (b *bench) bursts(ctx context.Context) error {
	for range b.runs {
		baseline, err := b.baseline(ctx, burstSize)
		if err != nil {
			return err
		}
		b.figures.add("baseline", "last runner online", inSeconds, noTarget, baseline.Seconds())
		for _, k := range kinds {
			c, err := b.burst(ctx, layout{k, 1, burstSize})
			if err != nil {
				return err
			}
			b.figures.add(k.name, "last start", inSeconds, noTarget, c.lastStart.Seconds())
			b.figures.add(k.name, "last start, to the baseline", asRatio, 2, c.lastStart.Seconds()/baseline.Seconds())
			b.figures.add(k.name, "Kubernetes writes per job", asRate, maxWritesPerJob, c.perJob(c.writes))
			b.figures.add(k.name, "GitHub requests per job", asRate, 1.5, c.perJob(c.github.Total))
			b.figures.add(k.name, "most GitHub requests at once", asCount, noTarget, float64(c.github.PeakConcurrency))
			b.figures.add(k.name, "operator CPU", inSeconds, 2, c.cpu.Seconds())
			b.figures.add(k.name, "peak memory", inMiB, noTarget, c.peak)
		}
	}
	return nil
}

// limitedBurst runs once, since its time is that of GitHub's window. Only REST calls have stated limits.
func (b *bench) limitedBurst(ctx context.Context) error {
	c, err := b.measureJobs(ctx, "limited", layout{webhook, 1, burstSize}, func(t *trial, ctx context.Context, perPool int) (time.Duration, error) {
		t.GitHub.Set(func(s *fakegithub.Settings) { s.RateLimit, s.Secondary = 5000, fakegithub.DocumentedSecondaryLimits() })
		return t.serveJobs(ctx, perPool)
	})
	if err != nil {
		return err
	}
	b.figures.add(webhook.name, "last start", inSeconds, noTarget, c.lastStart.Seconds())
	b.figures.add(webhook.name, "GitHub requests per job", asRate, noTarget, c.perJob(c.github.Total))
	b.figures.add(webhook.name, "requests refused", asCount, noTarget, float64(c.github.RateLimited))
	return nil
}

// burst fills every pool with jobs at once.
func (b *bench) burst(ctx context.Context, pools layout) (cost, error) {
	return b.measureJobs(ctx, "burst", pools, (*trial).serveJobs)
}

// workload queues jobs for each pool and waits for the end of the clean-up. It returns when the last job started.
type workload func(t *trial, ctx context.Context, perPool int) (lastStart time.Duration, err error)

func (b *bench) measureJobs(ctx context.Context, name string, pools layout, serve workload) (c cost, err error) {
	c.jobs = pools.pools * pools.maxRunners
	err = b.runTrial(ctx, fmt.Sprintf("%s %dx%d", name, pools.pools, pools.maxRunners), pools, func(t *trial) error {
		saveProfile, err := t.profileCPU()
		if err != nil {
			return err
		}
		t.Proxy.Reset()
		t.GitHub.ResetRequests()
		before, beforeErr := t.usage()
		if c.lastStart, err = serve(t, ctx, pools.maxRunners); err != nil {
			return err
		}
		after, afterErr := t.usage()
		c.cpu, c.peak, c.writes, c.github = after.cpu-before.cpu, after.peak, len(t.Proxy.Writes()), t.GitHub.Counts()
		b.logf("%s: last start %.2f s, CPU %.2f s, %d pods\n#   Kubernetes: %v\n#   GitHub: %v",
			t.name, c.lastStart.Seconds(), c.cpu.Seconds(), len(t.Node.Records()), t.Proxy.Counts(), c.github.ByOperation)
		return errors.Join(beforeErr, afterErr, saveProfile(), t.profileHeap())
	})
	return c, err
}

// serveJobs is the workload whose jobs run until every pod is marked busy.
func (t *trial) serveJobs(ctx context.Context, perPool int) (lastStart time.Duration, err error) {
	began := time.Now()
	for _, pool := range t.pools {
		t.holdJobs(perPool, pool)
	}
	if err := t.waitUntilRunning(ctx, perPool*len(t.pools)); err != nil {
		return 0, err
	}
	lastStart = t.lastStartSince(began)
	// A job that ended sooner would spare the operator a write that real jobs cost.
	if err := t.waitForNoPod(ctx, "!"+v1alpha1.LabelBusy); err != nil {
		return 0, err
	}
	t.GitHub.ReleaseAll()
	return lastStart, t.waitUntilEmpty(ctx)
}

func (t *trial) lastStartSince(began time.Time) (last time.Duration) {
	for _, job := range t.GitHub.Jobs() {
		last = max(last, job.StartedAt.Sub(began))
	}
	return last
}

func (b *bench) raisedMinimums(ctx context.Context) error {
	for range b.runs {
		baseline, err := b.baseline(ctx, minimumSize)
		if err != nil {
			return err
		}
		b.figures.add("baseline", "last runner online", inSeconds, noTarget, baseline.Seconds())
		err = b.runTrial(ctx, "minimum", layout{noDemandSource, 1, minimumSize}, func(t *trial) error {
			began := time.Now()
			if err := t.EditPool(ctx, t.pools[0], func(pool *v1alpha1.GithubActionRunner) { pool.Spec.MinRunners = new(minimumSize) }); err != nil {
				return err
			}
			last, err := lastOnline(ctx, t.Env, minimumSize)
			took := last.Sub(began).Seconds()
			b.logf("%s: %.2f s", t.name, took)
			b.figures.add(noDemandSource.name, "last runner online", inSeconds, noTarget, took)
			b.figures.add(noDemandSource.name, "last runner online, to the baseline", asRatio, 3, took/baseline.Seconds())
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
