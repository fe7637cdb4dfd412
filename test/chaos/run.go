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

// strikeWait is how long a fault waits for something to strike. It covers two changes of leader.
const strikeWait = 45 * time.Second

// strike is one injection of a fault.
type strike struct {
	*world
	pool   kind
	random *rand.Rand
	// hits counts what the fault has struck.
	hits int
}

// hold keeps a fault in force for its time, and further until it has struck.
func (s *strike) hold(ctx context.Context, hits func() int) {
	s.linger(ctx)
	await(ctx, strikeWait, func() bool { s.hits = hits(); return s.hits > 0 })
}

// linger waits for as long as a fault lasts. One in a single pool lasts longer, since it holds up nothing else.
func (s *strike) linger(ctx context.Context) {
	lasts := between(s.random, s.faultLasts/2, 3*s.faultLasts/2)
	if s.pool.name != "" {
		lasts += s.faultLasts
		s.stir()
	}
	sleep(ctx, lasts)
}

// stir gives the pool more jobs than it has runners, so that the fault finds it at work.
func (s *strike) stir() { s.queueJobs(s.pool, s.pool.max+1, s.random) }

// storm runs jobs under the planned faults, and returns once every pool has recovered or been given up on.
func (w *world) storm(ctx context.Context, rounds []round) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, end := context.WithCancel(ctx)
	defer end()
	for i, k := range w.pools {
		background.Go(func() { w.feed(ctx, k, rand.New(rand.NewPCG(w.seed, uint64(i+1)))) })
	}
	background.Go(func() { w.timeRecoveries(ctx) })

	var slow errgroup.Group
	for i, r := range rounds {
		w.say("Round %d", i+1)
		slow.Go(func() error { return w.runLanes(ctx, r.slow) })
		if err := errors.Join(w.runLanes(ctx, r.gale), w.runLanes(ctx, r.aftermath)); err != nil {
			return err
		}
		w.awaitRecovery(ctx)
	}
	if err := slow.Wait(); err != nil {
		return err
	}
	w.awaitRecovery(ctx)
	if !await(ctx, longWait, func() bool { return w.GitHub.JobCounts().Succeeded >= w.jobs }) && ctx.Err() == nil {
		w.found(finding{breach: stuck, text: fmt.Sprintf("fewer than %d jobs ran: %+v", w.jobs, w.GitHub.JobCounts())})
	}
	return ctx.Err()
}

func (w *world) runLanes(ctx context.Context, lanes []lane) error {
	var group errgroup.Group
	for _, steps := range lanes {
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
	hit := &strike{world: w, pool: s.pool, random: rand.New(rand.NewPCG(s.seed, 0))}
	end := w.begin(s.name, s.pool.name)
	defer func() { end(hit.hits) }()
	return s.inject(ctx, hit)
}
