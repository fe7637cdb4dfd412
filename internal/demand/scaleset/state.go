package scaleset

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// setBoard is where a scale set's listener and its pool leave word for each other.
type setBoard struct {
	wake func()

	mu       sync.Mutex
	demand   demand.Demand
	capacity int
	// setID is zero while the set is unknown.
	setID   int
	stopped bool
	// news is closed and replaced when awaitSet has reason to look again.
	news chan struct{}
	// interrupt ends the listener's wait for a message.
	interrupt context.CancelFunc
}

func newSetBoard(capacity int, wake func()) *setBoard {
	if wake == nil {
		wake = func() {}
	}
	return &setBoard{wake: wake, capacity: max(capacity, 0), news: make(chan struct{}), interrupt: func() {}}
}

func (b *setBoard) read() demand.Demand {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.demand
}

// update edits the demand, and wakes the pool if that changed it.
func (b *setBoard) update(edit func(*demand.Demand)) {
	b.mu.Lock()
	before := b.demand
	edit(&b.demand)
	changed := !sameSetDemand(before, b.demand)
	if changed {
		b.announce()
	}
	b.mu.Unlock()
	if changed {
		b.wake()
	}
}

func sameSetDemand(a, b demand.Demand) bool {
	sameProblem := func(a, b *problem.Problem) bool { return a == b || a != nil && b != nil && *a == *b }
	return a.Queued == b.Queued && a.Running == b.Running && a.At.IsZero() == b.At.IsZero() &&
		sameProblem(a.Problem, b.Problem) && sameProblem(a.Notice, b.Notice) && maps.Equal(a.Jobs, b.Jobs)
}

func (b *setBoard) announce() {
	close(b.news)
	b.news = make(chan struct{})
}

func (b *setBoard) setCapacity(runners int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if runners = max(runners, 0); runners != b.capacity {
		b.capacity = runners
		b.interrupt()
	}
}

// watch returns the capacity and the set's id, and has interrupt called when either changes.
func (b *setBoard) watch(interrupt context.CancelFunc) (capacity, setID int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.interrupt = interrupt
	return b.capacity, b.setID
}

func (b *setBoard) currentCapacity() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.capacity
}

func (b *setBoard) foundSet(id int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.setID = id
	b.announce()
}

// loseSet reports that the set with that id is gone. A newer one is left alone.
func (b *setBoard) loseSet(id int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.setID == id {
		b.setID = 0
		b.interrupt()
	}
}

func (b *setBoard) markStopped() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopped = true
	b.announce()
}

// awaitSet returns the set's id, or else what keeps it from being known.
func (b *setBoard) awaitSet(ctx context.Context, patience time.Duration) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		b.mu.Lock()
		id, stopped, failing, news := b.setID, b.stopped, b.demand.Problem, b.news
		b.mu.Unlock()
		switch {
		case id != 0:
			return id, nil
		case failing != nil:
			return 0, failing
		case stopped:
			return 0, problem.New(v1alpha1.ReasonGitHubRefused, "No runner can be registered, because the pool has let go of its scale set.")
		}
		select {
		case <-news:
		case <-ctx.Done():
			return 0, interrupted(ctx, "finding the scale set")
		}
	}
}
