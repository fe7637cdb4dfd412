package scaleset

import (
	"context"
	"errors"
	"slices"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// fullSetMessage is the most events that one message holds.
	fullSetMessage = 50
	// gatherPerJob, times the jobs in hand, is how long a busy pool lets events gather.
	gatherPerJob = 5 * time.Millisecond
	maxGather    = 500 * time.Millisecond
	// From crowdedSet jobs in a minute, events also gather for a share of the time that runners take to start. The
	// requests of a burst then grow with its jobs, not with its length.
	crowdedSet       = 50
	startsPerGather  = 10
	maxCrowdedGather = 3 * time.Second
	// minEmptyPoll keeps a service that does not hold polls from being asked in a tight loop.
	minEmptyPoll = 250 * time.Millisecond
	maxSetOffers = 50_000
)

// listener turns a scale set's messages into demand. One goroutine uses it at a time.
type listener struct {
	service github.ScaleSets
	options Options
	timing  timing
	board   *setBoard

	set *actions.RunnerScaleSet
	// session is nil unless GitHub may count it as open. A spent one is closed before another is asked for.
	session       *github.Session
	spent         bool
	labelsChecked bool
	lastMessage   int
	nextPoll      time.Time
	// failures counts the steps that have failed since the last complete one.
	failures int

	figures actions.RunnerScaleSetStatistic
	// counted is when the figures came, or zero if they are in doubt.
	counted time.Time
	// offers are the jobs that the service has offered and we have not yet asked for, oldest first.
	offers []int64
	jobs   runnerJobs
}

func (l *listener) run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := l.step(ctx); err != nil && ctx.Err() == nil {
			waitUntil(ctx, l.setback(err))
		}
	}
	l.board.markStopped()
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.timing.farewell)
	defer cancel()
	_ = l.closeSession(farewell) // GitHub ends an abandoned session by itself, and the next owner waits for that.
}

// step does what is needed before a poll, polls once, and handles the answer.
func (l *listener) step(ctx context.Context) error {
	if err := l.connect(ctx); err != nil {
		return err
	}
	wait, interrupt := context.WithCancel(ctx)
	defer interrupt()
	capacity, setID := l.board.watch(interrupt)
	if setID != l.set.ID {
		l.spent = true
		return nil
	}
	if err := l.acquire(ctx, capacity); err != nil {
		return err
	}
	waitUntil(wait, l.nextPoll)
	l.nextPoll = time.Now().Add(minEmptyPoll)
	message, err := l.poll(wait, capacity)
	switch {
	case errors.Is(err, context.Canceled):
		l.nextPoll = time.Time{}
		return nil
	case err != nil:
		return err
	case message != nil:
		err = l.handle(ctx, message)
	default:
		err = l.handleQuiet(ctx, capacity)
	}
	if err == nil {
		l.failures = 0
		l.board.update(func(d *demand.Demand) { d.Problem = nil })
	}
	return err
}

// poll waits for a message. A poll that the service holds open already shows that a fault is over.
func (l *listener) poll(ctx context.Context, capacity int) (*actions.RunnerScaleSetMessage, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	if l.failures > 0 {
		held := time.AfterFunc(l.timing.held, func() {
			l.board.update(func(d *demand.Demand) {
				if ctx.Err() == nil {
					d.Problem, d.At = nil, time.Now()
				}
			})
		})
		defer held.Stop()
	}
	return l.session.Poll(ctx, l.lastMessage, capacity, l.timing.silence)
}

// handle acknowledges last, so that a message comes again unless all that it asks for has been done.
func (l *listener) handle(ctx context.Context, message *actions.RunnerScaleSetMessage) error {
	l.jobs.record(message, time.Now())
	l.noteOffers(message)
	if message.Statistics != nil {
		l.count(message.Statistics)
	} else {
		l.counted = time.Time{}
	}
	if err := l.acquire(ctx, l.board.currentCapacity()); err != nil {
		return err
	}
	l.nextPoll = time.Now().Add(l.gatherAfter(message))
	if err := l.session.Acknowledge(ctx, message.MessageID); err != nil {
		return err
	}
	l.lastMessage = message.MessageID
	return nil
}

// gatherAfter returns how long events may gather before the next poll. A quiet pool hears of its next job at once,
// and so does one to which jobs are pouring in. A busy one gets a few messages rather than one for each event.
func (l *listener) gatherAfter(message *actions.RunnerScaleSetMessage) time.Duration {
	arrivals := len(message.JobAvailableMessages) + len(message.JobAssignedMessages)
	progress := len(message.JobStartedMessages) + len(message.JobCompletedMessages)
	if arrivals > 0 && progress == 0 || arrivals+progress >= fullSetMessage {
		return 0
	}
	gather := min(time.Duration(l.figures.TotalAssignedJobs)*gatherPerJob, maxGather)
	if max(l.figures.TotalAssignedJobs, len(l.jobs.entries)) >= crowdedSet {
		gather = max(gather, min(slowestStart(message)/startsPerGather, maxCrowdedGather))
	}
	return gather
}

// handleQuiet takes an empty poll to confirm the figures, but not for ever: a lost message would never be made good.
func (l *listener) handleQuiet(ctx context.Context, capacity int) error {
	life := l.timing.idleRecount
	if l.figures.TotalAssignedJobs+l.figures.TotalAvailableJobs > 0 {
		life = l.timing.recount
	}
	if time.Since(l.counted) < life {
		l.publish()
		return nil
	}
	if err := l.recount(ctx); err != nil {
		return err
	}
	// Jobs are on offer that we were never told of. A new session is the one way to be told again.
	if l.figures.TotalAvailableJobs > len(l.offers) && l.figures.TotalAssignedJobs < capacity {
		l.spent = true
	}
	return nil
}

func (l *listener) recount(ctx context.Context) error {
	set, err := l.service.Get(ctx, l.set.ID)
	switch {
	case err != nil:
		return err
	case set.Statistics == nil:
		l.spent = true // A new session comes with figures.
	default:
		l.countAfresh(set.Statistics)
	}
	return nil
}

// countAfresh takes figures that did not come with a message, after events may have been missed.
func (l *listener) countAfresh(figures *actions.RunnerScaleSetStatistic) {
	if figures.TotalRunningJobs == 0 {
		l.jobs.finishAll(time.Now())
	}
	l.count(figures)
}

func (l *listener) count(figures *actions.RunnerScaleSetStatistic) {
	l.figures, l.counted = *figures, time.Now()
	l.publish()
}

func (l *listener) publish() {
	now := time.Now()
	running, jobs := max(l.figures.TotalRunningJobs, 0), l.jobs.current(now)
	l.board.update(func(d *demand.Demand) {
		d.Queued, d.Running, d.Jobs, d.At = max(l.figures.TotalAssignedJobs-running, 0), running, jobs, now
	})
}

// noteOffers never strikes an offer off. Asking for a job that is gone is harmless, whereas a message does not show
// whether a cancellation came before or after the offer.
func (l *listener) noteOffers(message *actions.RunnerScaleSetMessage) {
	for _, job := range message.JobAvailableMessages {
		if len(l.offers) < maxSetOffers && !slices.Contains(l.offers, job.RunnerRequestID) {
			l.offers = append(l.offers, job.RunnerRequestID)
		}
	}
}

// acquire asks for as many offered jobs as there is room for, and keeps the other offers for later.
func (l *listener) acquire(ctx context.Context, capacity int) error {
	for {
		wanted := min(len(l.offers), capacity-l.figures.TotalAssignedJobs)
		if wanted <= 0 {
			return nil
		}
		won, err := l.session.Acquire(ctx, l.offers[:wanted])
		if err != nil {
			return err
		}
		l.offers = l.offers[wanted:]
		// The next statistics will include them, but their runners can start now.
		l.figures.TotalAssignedJobs += min(len(won), wanted)
		l.publish()
	}
}

// setback reports a failed step, and returns when to take the next.
func (l *listener) setback(err error) time.Time {
	lost := errors.Is(err, github.ErrGone) || errors.Is(err, github.ErrSessionBroken)
	l.spent = l.spent || lost
	l.counted = time.Time{}
	l.failures++
	cause := problem.From(err, v1alpha1.ReasonGitHubUnreachable)
	if lost && l.failures == 1 && cause.Reason != v1alpha1.ReasonGitHubUnreachable {
		return time.Time{} // Sessions do end. Only the failure to get another is news.
	}
	l.board.update(func(d *demand.Demand) { d.Problem = cause })
	delay := min(l.timing.minRetry<<min(l.failures-1, 10), l.timing.maxRetry)
	if cause.Reason == v1alpha1.ReasonSessionHeldElsewhere {
		delay = l.timing.conflictRetry
	}
	return time.Now().Add(max(delay, time.Until(cause.RetryAt)))
}

func waitUntil(ctx context.Context, t time.Time) {
	if delay := time.Until(t); delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
}
