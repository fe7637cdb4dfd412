// Package scaleset follows the demand of a runner scale set, and registers its runners.
package scaleset

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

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
	// Wake is called when Read has something new, other than a later At. It must not block.
	Wake func()
}

// timing holds the source's waits, which tests shorten.
type timing struct {
	// silence is how long a poll may go unanswered. The service answers within about 50 seconds.
	silence time.Duration
	// held is how long a poll must stay open to show that the service has recovered.
	held time.Duration
	// recount and idleRecount are the ages at which figures, with and without jobs, are read afresh.
	recount, idleRecount time.Duration
	minRetry, maxRetry   time.Duration
	conflictRetry        time.Duration
	// farewell is how long each call may take once the source is stopping.
	farewell time.Duration
	// setWait bounds how long GenerateJIT waits for the set to be known.
	setWait time.Duration
}

var defaultTiming = timing{
	silence: 70 * time.Second, held: 500 * time.Millisecond,
	recount: 30 * time.Second, idleRecount: 5 * time.Minute,
	minRetry: 500 * time.Millisecond, maxRetry: 8 * time.Second, conflictRetry: 3 * time.Second,
	farewell: 5 * time.Second, setWait: 20 * time.Second,
}

// Source is a demand.Source that holds the session of a runner scale set. It also registers and removes that set's runners.
type Source struct {
	client   *github.Client
	service  github.ScaleSets
	options  Options
	timing   timing
	board    *setBoard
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
	return open(c, options, defaultTiming)
}

func open(c *github.Client, options Options, timing timing) *Source {
	options.Owner = cmp.Or(options.Owner, "runner-operator")
	client := c.Clone(nil)
	ctx, stop := context.WithCancel(context.Background())
	s := &Source{
		client: client, service: client.ScaleSets(), options: options, timing: timing,
		board: newSetBoard(options.Capacity, options.Wake),
		stop:  stop, turn: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	s.listener = &listener{
		service: s.service, options: options, timing: timing, board: s.board,
		jobs: runnerJobs{web: client.Target().Host.Web},
	}
	go func() {
		s.listener.run(ctx)
		s.turn <- struct{}{}
	}()
	return s
}

// Read returns the latest figures.
func (s *Source) Read() demand.Demand { return s.board.read() }

// SetCapacity tells GitHub, at once, how many jobs the set may be given.
func (s *Source) SetCapacity(runners int) { s.board.setCapacity(runners) }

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

// GenerateJIT registers a runner in the set. It waits for the set to be known, unless the source is failing.
func (s *Source) GenerateJIT(ctx context.Context, name string) (github.JIT, error) {
	for retried := false; ; retried = true {
		id, err := s.board.awaitSet(ctx, s.timing.setWait)
		if err != nil {
			return github.JIT{}, err
		}
		jit, err := s.service.GenerateJIT(ctx, id, name)
		if retried || !errors.Is(err, github.ErrGone) {
			return jit, err
		}
		s.board.loseSet(id)
	}
}

// FindRunner asks for the runner of that name. The service does not say whether it is online or busy.
func (s *Source) FindRunner(ctx context.Context, name string) (github.Runner, bool, error) {
	return s.service.FindRunner(ctx, name)
}

// RemoveRunner deregisters a runner, unless it has a job.
func (s *Source) RemoveRunner(ctx context.Context, id int64) (github.Deregistration, error) {
	return s.service.RemoveRunner(ctx, id)
}

// Delete stops the source for good and deletes the set, if there is one. While someone else holds the set's session
// it deletes nothing, and returns a Problem with the reason SessionHeldElsewhere. It may be called again, and after
// Close.
func (s *Source) Delete(ctx context.Context) error {
	s.stop()
	select {
	case <-s.turn:
		defer func() { s.turn <- struct{}{} }()
		return s.listener.deleteSet(ctx)
	case <-ctx.Done():
		return interrupted(ctx, "closing the scale set's session")
	}
}

// interrupted is the error of a wait that ctx cut short.
func interrupted(ctx context.Context, doing string) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return context.Canceled
	}
	return problem.New(v1alpha1.ReasonGitHubUnreachable, "GitHub did not answer in time while %s. "+
		"The operator keeps trying. If this lasts, check its network and proxy, and GitHub's status.", doing)
}
