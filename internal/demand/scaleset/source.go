// Package scaleset follows the demand of a runner scale set, and registers its runners.
//
// A Source is the pool's side. A listener runs in the background: it holds the set's session, polls for messages
// and keeps the set's labels right. The two meet only in the shared state.
package scaleset

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/go-logr/logr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Options describe a pool's scale set.
type Options struct {
	// Name and Group identify the set. An empty Group is the default one.
	Name, Group string
	// Owner is the name under which GitHub shows our session.
	Owner string
	// Labels are those beside the set's name.
	Labels   []string
	Capacity int
	// Owns, if set, reports whether a runner is the pool's. The runner list then has the service's word on whether it
	// is online.
	Owns func(runner string) bool
	// Enqueue is called when Read has something new, other than a later At. It must not block.
	Enqueue func()
	// Logger records changes to the set and its session. The zero value discards them.
	Logger logr.Logger
}

// ErrClosed is the error of GenerateJIT after Close or Delete.
var ErrClosed = problem.New(v1alpha1.ReasonGitHubRefused, "No runner can be registered, because the pool has closed its scale set's session.")

// Source is a demand.Source that holds the session of a runner scale set. It also registers and removes that set's runners.
type Source struct {
	client   *github.Client
	state    *sharedState
	listener *listener

	stop context.CancelFunc
	// turn is taken by whoever uses the listener: its goroutine until that ends, then Delete.
	turn      chan struct{}
	closeOnce sync.Once
	closed    chan struct{}
}

var _ demand.Source = (*Source)(nil)

// Open finds or creates a scale set and follows its demand, all in the background. It clones c.
func Open(c *github.Client, options Options) *Source {
	options.Owner = cmp.Or(options.Owner, "runner-operator")
	ctx, stop := context.WithCancel(context.Background())
	s := &Source{
		client: c.Clone(nil), state: newSharedState(options.Capacity, options.Enqueue),
		stop: stop, turn: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	s.listener = &listener{
		service: s.client.ScaleSets(), options: options, state: s.state, log: options.Logger.WithValues("scaleSet", options.Name),
		jobs: runnerJobs{web: c.Target().Host.Web},
	}
	if options.Owns != nil {
		s.client.CheckOffline(options.Owns)
	}
	go func() {
		s.listener.run(ctx)
		s.turn <- struct{}{}
	}()
	return s
}

// Read returns the latest demand.
func (s *Source) Read() demand.Demand {
	latest := s.state.read()
	latest.StartLag = shortPollAmong(s.client.ScaleSets().Waiting())
	return latest
}

// SetCapacity tells GitHub, at once, how many jobs the set may be given.
func (s *Source) SetCapacity(runners int) { s.state.setCapacity(runners) }

// EndPoll has the set polled anew. On github.com, that brings a JobStarted which would otherwise wait for the poll's end.
func (s *Source) EndPoll() { s.state.endPoll() }

// Close ends the poll and then the session, so that the next owner can start at once. The set stays.
func (s *Source) Close() <-chan struct{} {
	s.closeOnce.Do(func() {
		s.stop()
		go func() {
			<-s.turn
			s.client.Close()
			s.turn <- struct{}{}
			close(s.closed)
		}()
	})
	return s.closed
}

// GenerateJIT registers a runner in the set, but only while the source holds the session: the runner would take the
// jobs of whoever else does. It waits for a session that is being opened, and fails if the source is failing.
func (s *Source) GenerateJIT(ctx context.Context, name string) (github.JIT, error) {
	for retried := false; ; retried = true {
		id, err := s.state.beginRegistration(ctx)
		if err != nil {
			return github.JIT{}, err
		}
		jit, err := s.client.ScaleSets().GenerateJIT(ctx, id, name)
		gone := errors.Is(err, github.ErrGone)
		s.state.endRegistration(id, gone)
		if retried || !gone {
			return jit, err
		}
	}
}

// RemoveRunner deregisters a runner, unless it has a job. It needs no session.
func (s *Source) RemoveRunner(ctx context.Context, id int64) (github.Deregistration, error) {
	return s.client.ScaleSets().RemoveRunner(ctx, id)
}

// Delete stops the source for good and deletes the set, if there is one. While someone else holds the set's session
// it deletes nothing, and returns a Problem with the reason SessionHeldElsewhere. It may be called again, and after
// Close.
func (s *Source) Delete(ctx context.Context) error {
	s.stop()
	select {
	case <-s.turn:
		defer func() { s.turn <- struct{}{} }()
		return s.listener.deleteOwnSet(ctx)
	case <-ctx.Done():
		return interrupted(ctx, "closing the scale set's session")
	}
}

// interrupted is the error of a wait that ctx cut short.
func interrupted(ctx context.Context, doing string) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return context.Canceled
	}
	return problem.New(v1alpha1.ReasonGitHubUnreachable, "GitHub did not answer in time while %s. The operator keeps trying.", doing).
		WithFix("If this lasts, check its network and proxy, and GitHub's status.")
}
