// Package tasks holds the side work of a pool: the calls that concern no single runner.
//
// Each task is a small value that belongs to one pool and is used only by that pool's reconcile. Its Sync method starts
// a call in the background if one is due, and never waits. Its other methods return the result of the last call. The
// background call is given its inputs as values, so it cannot reach the reconcile's state.
package tasks

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// callTimeout bounds one piece of background work, with all of its calls.
const callTimeout = 40 * time.Second

// Scheduler runs one pool's background work, and has the pool reconciled when there is something to do.
type Scheduler struct {
	clock.PassiveClock
	// Context is cancelled when the pool is gone.
	Context context.Context
	// Running counts the goroutines that shutdown waits for.
	Running *sync.WaitGroup
	// Enqueue has the pool reconciled soon, and EnqueueAt no later than the given time.
	Enqueue   func()
	EnqueueAt func(time.Time)
}

// Go runs work in the background, and then enqueues the pool.
func (s *Scheduler) Go(work func(context.Context)) {
	s.Running.Go(func() {
		ctx, cancel := context.WithTimeout(s.Context, callTimeout)
		defer cancel()
		work(ctx)
		s.Enqueue()
	})
}
