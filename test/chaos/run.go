package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// hitTimeout is how long a fault waits for something to hit. It covers two changes of leader.
const hitTimeout = 45 * time.Second

// injection is one run of a fault.
type injection struct {
	*world
	pool   kind
	random *rand.Rand
	// hits counts what the fault has hit.
	hits int
}

// hold keeps a fault active for its duration, and further until it has hit something.
func (in *injection) hold(ctx context.Context, hits func() int) {
	in.waitOut(ctx)
	await(ctx, hitTimeout, func() bool { in.hits = hits(); return in.hits > 0 })
}

// waitOut waits for as long as a fault lasts. One in a single pool lasts longer, since it blocks nothing else.
func (in *injection) waitOut(ctx context.Context) {
	duration := between(in.random, in.faultDuration/2, 3*in.faultDuration/2)
	if in.pool.name != "" {
		duration += in.faultDuration
		in.addLoad()
	}
	sleep(ctx, duration)
}

// addLoad gives the pool more jobs than it has runners, so that the fault finds it at work.
func (in *injection) addLoad() { in.queueJobs(in.pool, in.pool.max+1, in.random) }

// runFaults runs jobs under the planned faults, and returns once every pool has recovered or been given up on.
func (w *world) runFaults(ctx context.Context, cycles []cycle) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, end := context.WithCancel(ctx)
	defer end()
	for i, k := range w.pools {
		background.Go(func() { w.generateJobs(ctx, k, rand.New(rand.NewPCG(w.seed, uint64(i+1)))) })
	}
	background.Go(func() { w.timeRecoveries(ctx) })
	background.Go(func() { w.watchOwed(ctx) })

	var slow errgroup.Group
	for i, r := range cycles {
		w.logf("Cycle %d", i+1)
		slow.Go(func() error { return w.runSequences(ctx, r.slow) })
		if err := errors.Join(w.runSequences(ctx, r.overlapping), w.runSequences(ctx, r.isolated)); err != nil {
			return err
		}
		w.awaitRecovery(ctx)
	}
	if err := slow.Wait(); err != nil {
		return err
	}
	w.awaitRecovery(ctx)
	if !await(ctx, longWait, func() bool { return w.GitHub.JobCounts().Succeeded >= w.jobs }) && ctx.Err() == nil {
		w.found(finding{violation: stuck, text: fmt.Sprintf("fewer than %d jobs ran: %+v", w.jobs, w.GitHub.JobCounts())})
	}
	return ctx.Err()
}

func (w *world) runSequences(ctx context.Context, sequences []sequence) error {
	var group errgroup.Group
	for _, steps := range sequences {
		group.Go(func() error {
			for _, s := range steps {
				if err := w.runStep(ctx, s); err != nil {
					return fmt.Errorf("injecting %q: %w", s.name, err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (w *world) runStep(ctx context.Context, s step) error {
	if sleep(ctx, s.delay); ctx.Err() != nil {
		return ctx.Err()
	}
	hit := &injection{world: w, pool: s.pool, random: rand.New(rand.NewPCG(s.seed, 0))}
	end := w.begin(s.name, s.pool.name)
	defer func() { end(hit.hits) }()
	return s.inject(ctx, hit)
}
