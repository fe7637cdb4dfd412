package scaleset

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// sessionWait bounds how long a registration waits for a session that is being opened.
const sessionWait = 20 * time.Second

// sharedState is all that a Source and its listener share.
type sharedState struct {
	enqueue func()

	mu       sync.Mutex
	demand   demand.Demand
	capacity int
	// heldSet is the id of the set in which runners may register. It is zero while the session is not held.
	heldSet int
	// registering counts the registrations in flight.
	registering int
	closed      bool
	// changed is closed and replaced at each update.
	changed chan struct{}
	// interrupt ends the listener's wait for a message.
	interrupt context.CancelFunc
}

func newSharedState(capacity int, enqueue func()) *sharedState {
	if enqueue == nil {
		enqueue = func() {}
	}
	return &sharedState{
		enqueue: enqueue, demand: demand.Demand{Standby: true}, capacity: max(capacity, 0), changed: make(chan struct{}), interrupt: func() {},
	}
}

func (s *sharedState) read() demand.Demand {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.demand
}

// update runs edit under the lock, and enqueues the pool if the demand changed.
func (s *sharedState) update(edit func(*sharedState)) {
	s.mu.Lock()
	before := s.demand
	edit(s)
	same := sameDemand(before, s.demand)
	close(s.changed)
	s.changed = make(chan struct{})
	s.mu.Unlock()
	if !same {
		s.enqueue()
	}
}

func sameDemand(a, b demand.Demand) bool {
	sameProblem := func(a, b *problem.Problem) bool { return a == b || a != nil && b != nil && *a == *b }
	return a.Queued == b.Queued && a.Running == b.Running && a.At.IsZero() == b.At.IsZero() && a.Standby == b.Standby &&
		sameProblem(a.Problem, b.Problem) && sameProblem(a.Notice, b.Notice) && maps.Equal(a.Jobs, b.Jobs)
}

func (s *sharedState) setCapacity(runners int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if runners = max(runners, 0); runners != s.capacity {
		s.capacity = runners
		s.interrupt()
	}
}

func (s *sharedState) endPoll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupt()
}

// watch returns the capacity and the held set, and has interrupt called when the Source changes either.
func (s *sharedState) watch(interrupt context.CancelFunc) (capacity, heldSet int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupt = interrupt
	return s.capacity, s.heldSet
}

func (s *sharedState) currentCapacity() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.capacity
}

// pauseRegistrations makes new registrations wait until the set is held again, and reports whether none is in
// flight. The pool sees no change.
func (s *sharedState) pauseRegistrations() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heldSet = 0
	return s.registering == 0
}

// beginRegistration returns the id of the held set, or else why none is held.
func (s *sharedState) beginRegistration(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, sessionWait)
	defer cancel()
	for {
		s.mu.Lock()
		id, closed, failing, changed := s.heldSet, s.closed, s.demand.Problem, s.changed
		if id != 0 {
			s.registering++
		}
		s.mu.Unlock()
		switch {
		case id != 0:
			return id, nil
		case closed:
			return 0, ErrClosed
		case failing != nil:
			return 0, failing
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return 0, interrupted(ctx, "opening the scale set's session")
		}
	}
}

// endRegistration follows beginRegistration. If the set was gone, the listener is made to reconnect.
func (s *sharedState) endRegistration(id int, gone bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.registering--
	if gone && s.heldSet == id {
		s.heldSet = 0
		s.interrupt()
	}
}
