package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	// The steady load is one job of 15 seconds every 10. It is counted for steadyTime, after warmUp.
	jobInterval, jobLength = 10 * time.Second, 15 * time.Second
	steadyTime             = 2 * time.Minute
	warmUp                 = 30 * time.Second
	// sweepsPerHour is what whole lists may cost. They are too rare to be counted here, so internal/github tests it.
	sweepsPerHour = 125
)

// steadyPool is a pool with one spare under the steady load, and the charged requests that it may make in an hour.
type steadyPool struct {
	kind
	limit float64
}

// steadyPools pay the same for each job. A pool that only polls does not, so package hours counts its whole hours.
var steadyPools = []steadyPool{
	{scaleSet, 500},
	{webhook, 1500},
	{kind{"long-lived, busy flags", false, "idleRunners: 1"}, 1500},
	{kind{"ephemeral, busy flags", true, "idleRunners: 1"}, 1500},
}

// besideOthers runs the pools side by side, each with a GitHub and an operator of its own.
func (b *bench) besideOthers(ctx context.Context) error {
	sizes := []int{3000, 30_000}
	charged := make([]int, len(sizes)*len(steadyPools))
	trials, trialsCtx := errgroup.WithContext(ctx)
	for i := range charged {
		pool, others := steadyPools[i/len(sizes)], sizes[i%len(sizes)]
		trials.Go(func() error {
			return b.runTrial(trialsCtx, fmt.Sprint("others ", others), layout{pool.kind, 1, 10}, func(t *trial) (err error) {
				charged[i], err = t.steadyLoad(trialsCtx, others)
				b.logf("%s: %d charged, of %v", t.name, charged[i], t.GitHub.Counts().ByOperation)
				return err
			})
		})
	}
	if err := trials.Wait(); err != nil {
		return err
	}
	for i, count := range charged {
		pool, name := steadyPools[i/len(sizes)], fmt.Sprint("charged requests an hour, beside ", sizes[i%len(sizes)])
		b.figures.add(pool.name, name, asCount, pool.limit, float64(count)/steadyTime.Hours()+sweepsPerHour)
	}
	return b.addTestFigures(ctx, "./test/bench/hours")
}

// restartBeside restarts the operator in a scope that others have filled meanwhile.
func (t *trial) restartBeside(ctx context.Context, others int, whileDown func() error) (churn func(), err error) {
	if err := t.operator.Stop(); err != nil {
		return nil, err
	}
	churn = t.AddOthersRunners(fakegithub.Org("acme"), others)
	if err := whileDown(); err != nil {
		return nil, err
	}
	t.GitHub.ResetRequests()
	return churn, t.operator.Start(ctx)
}

func (t *trial) steadyLoad(ctx context.Context, others int) (charged int, err error) {
	t.GitHub.Set(func(s *fakegithub.Settings) { s.RateLimit = 5000 })
	churn, err := t.restartBeside(ctx, others, func() error {
		return t.EditPool(ctx, t.pools[0], func(pool *v1alpha1.GithubActionRunner) {
			pool.Spec.Scaling.IdleRunners, pool.Spec.Scaling.ScaleDownDelay = new(1), ""
		})
	})
	if err != nil {
		return 0, err
	}
	if err := t.WaitFor(ctx, "the first whole list", func() (bool, error) {
		return t.GitHub.Counts().ByOperation[fakegithub.OpListRunners] > others/100+5, nil
	}); err != nil {
		return 0, err
	}
	for elapsed := time.Duration(0); elapsed < warmUp+steadyTime; elapsed += jobInterval / 2 {
		if elapsed == warmUp {
			t.GitHub.ResetRequests()
		}
		if churn(); elapsed%jobInterval == 0 {
			t.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: t.pools[:1], Duration: jobLength})
		}
		if err := pause(ctx, jobInterval/2); err != nil {
			return 0, err
		}
	}
	if waiting := t.GitHub.JobCounts().Queued; waiting > 5 {
		return 0, fmt.Errorf("the pool has fallen behind by %d jobs", waiting)
	}
	return t.GitHub.Counts().QuotaSpent, nil
}

// longLists measures what a long or slow runner list holds up.
func (b *bench) longLists(ctx context.Context) error {
	for range b.runs {
		err := errors.Join(
			b.runTrial(ctx, "long list", layout{scaleSet, 1, 10}, func(t *trial) error { return b.restartBesideOthers(ctx, t) }),
			b.runTrial(ctx, "slow list", layout{scaleSet, 1, 10}, func(t *trial) error { return b.shrinkUnderSlowList(ctx, t) }),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) restartBesideOthers(ctx context.Context, t *trial) error {
	t.GitHub.Set(func(s *fakegithub.Settings) { s.Latency = 200 * time.Millisecond })
	var job int64
	if _, err := t.restartBeside(ctx, 5000, func() error { job = t.holdJobs(1, t.pools[0])[0]; return nil }); err != nil {
		return err
	}
	waited, err := t.waitForPod(ctx, job)
	b.figures.add("5,000 runners, 10 s a list", "a restart, to a waiting job's pod", inSeconds, 5, waited.Seconds())
	return err
}

func (b *bench) shrinkUnderSlowList(ctx context.Context, t *trial) error {
	setMinimum := func(n int) error {
		return t.EditPool(ctx, t.pools[0], func(pool *v1alpha1.GithubActionRunner) {
			pool.Spec.MinRunners, pool.Spec.Scaling.ScaleDownDelay = &n, "0s"
		})
	}
	t.GitHub.Set(func(s *fakegithub.Settings) { s.Latency = time.Second })
	if _, err := t.restartBeside(ctx, 4000, func() error { return setMinimum(3) }); err != nil {
		return err
	}
	if err := t.waitForPools(ctx, "to have their runners", func(pool v1alpha1.GithubActionRunner) bool { return pool.Status.Ready == 3 }); err != nil {
		return err
	}
	began := time.Now()
	if err := setMinimum(0); err != nil {
		return err
	}
	err := t.waitForNoPod(ctx, v1alpha1.LabelPool)
	b.figures.add("4,000 runners, 40 s a list", "from three idle runners to none", inSeconds, 30, time.Since(began).Seconds())
	return err
}
