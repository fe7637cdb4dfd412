package scaleset

import (
	"context"
	"errors"
	"net/http/httptrace"
	"time"

	actions "github.com/actions/scaleset"
	"github.com/go-logr/logr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// pollTimeout is how long a poll may go unanswered. The service answers within about 50 seconds.
	pollTimeout = 70 * time.Second
	// recoveredAfter is how long a poll must stay open to show that the service works again.
	recoveredAfter = 500 * time.Millisecond
	// minPollInterval keeps a service that does not hold polls from being asked in a tight loop.
	minPollInterval = 250 * time.Millisecond
	// maxBadPolls is how many polls in a row may get no message before the session is replaced.
	maxBadPolls = 3
	// sessionLapse is the shortest time after which GitHub has been seen to end an unused session.
	sessionLapse = 30 * time.Second
	// stopTimeout is how long each call may take once the source is stopping.
	stopTimeout = 5 * time.Second
)

var (
	errorBackoff    = backoff.Backoff{Base: 500 * time.Millisecond, Max: 8 * time.Second}
	conflictBackoff = backoff.Backoff{Base: 500 * time.Millisecond, Max: 3 * time.Second}
)

// listener turns a scale set's messages into demand. One goroutine uses it at a time.
type listener struct {
	service github.ScaleSets
	options Options
	state   *sharedState
	log     logr.Logger

	set *actions.RunnerScaleSet
	// createdSet is the id of the set that this listener created, if any.
	createdSet int
	labels     labelState
	// nextDeletion is the earliest time at which to delete the set for the sake of its labels.
	nextDeletion time.Time

	// session is nil unless GitHub may count it as open.
	session *github.Session
	// replaceSession is set when the session must be closed and another opened.
	replaceSession bool
	// confirmedAt is when GitHub last showed that the session is ours.
	confirmedAt time.Time
	lastMessage int
	// mayReplay is set while the next message may be an old one, with old statistics.
	mayReplay bool
	nextPoll  time.Time
	// failures and badPolls count since the last complete step.
	failures, badPolls int

	counts counts
	jobs   runnerJobs
	// offers are the jobs that the service has offered and we have not yet asked for, oldest first.
	offers []int64
	// missedOffers counts the recounts in a row that showed jobs on offer which no message named and no list gave.
	missedOffers int
}

func (l *listener) run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := l.step(ctx); err != nil && ctx.Err() == nil {
			github.Sleep(ctx, l.onError(err))
		}
	}
	// The last message may not have been published, and a set that is deleted never sends it again.
	jobs := l.jobs.current(time.Now())
	l.state.update(func(s *sharedState) { s.closed, s.heldSet, s.demand.Standby, s.demand.Jobs = true, 0, true, jobs })
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	_ = l.closeSession(ctx) // GitHub ends an abandoned session by itself, and the next owner waits for that.
}

// step does what is needed before a poll, polls once, and handles the answer.
func (l *listener) step(ctx context.Context) error {
	if err := l.connect(ctx); err != nil {
		return err
	}
	if err := l.syncLabels(ctx); err != nil || l.session == nil {
		return err
	}
	wait, interrupt := context.WithCancel(ctx)
	defer interrupt()
	capacity, heldSet := l.state.watch(interrupt)
	if heldSet != l.set.ID {
		l.replaceSession = true
		return nil
	}
	if err := l.acquire(ctx, capacity); err != nil {
		return err
	}
	github.Sleep(wait, time.Until(l.nextPoll))
	l.nextPoll = time.Now().Add(minPollInterval)
	if l.counts.queued() > 0 || l.awaitsDeletion() {
		go l.endShortPoll(wait, interrupt)
	}
	message, err := l.poll(wait, capacity)
	switch {
	case errors.Is(err, context.Canceled):
		// An interrupted poll shows a recovery only if it was open for long enough to clear the Problem.
		l.nextPoll = time.Time{}
		if l.state.read().Problem == nil {
			l.failures = 0
		}
		return l.recountIfDue(ctx)
	case err != nil:
	case message != nil:
		err = l.onMessage(ctx, message)
	default:
		l.publish()
		err = l.recountIfDue(ctx)
	}
	if err == nil {
		l.failures, l.badPolls = 0, 0
		l.state.update(func(s *sharedState) { s.demand.Problem = nil })
	}
	return err
}

// poll waits for a message. After an error, a poll that the service holds open already clears the Problem.
func (l *listener) poll(ctx context.Context, capacity int) (*github.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	traced := ctx
	if l.failures > 0 {
		traced = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) {
			time.AfterFunc(recoveredAfter, func() {
				l.state.update(func(s *sharedState) {
					if ctx.Err() == nil {
						s.demand.Problem, s.demand.At = nil, time.Now()
					}
				})
			})
		}})
	}
	message, err := l.session.Poll(traced, l.lastMessage, capacity)
	if err == nil {
		l.confirmedAt = time.Now()
	}
	return message, err
}

// onMessage acknowledges last, so that a message comes again unless all that it asks for has been done.
func (l *listener) onMessage(ctx context.Context, message *github.Message) error {
	if message.Unreadable {
		l.log.Info("Skipped the events of a message that cannot be read", "message", message.MessageID)
	}
	l.jobs.record(message, time.Now())
	for _, job := range message.JobAvailableMessages {
		l.addOffer(job.RunnerRequestID)
	}
	if err := l.countMessage(ctx, message); err != nil {
		return err
	}
	if err := l.acquire(ctx, l.state.currentCapacity()); err != nil {
		return err
	}
	l.nextPoll = time.Now().Add(l.debounceAfter(message))
	if err := l.session.Acknowledge(ctx, message.MessageID); err != nil {
		return err
	}
	l.lastMessage, l.mayReplay = message.MessageID, false
	return nil
}

// publish hands the counts to the pool. GitHub has just shown that the session is ours.
func (l *listener) publish() {
	now := time.Now()
	jobs := l.jobs.current(now)
	l.state.update(func(s *sharedState) {
		d := &s.demand
		d.Queued, d.Running, d.Jobs, d.At, d.Standby = l.counts.queued(), l.counts.running(), jobs, now, false
	})
}

// onError reports a failed step, and returns how long to wait before the next.
func (l *listener) onError(err error) time.Duration {
	cause := problem.From(err, v1alpha1.ReasonGitHubUnreachable)
	l.failures++
	l.mayReplay = true
	if errors.Is(err, github.ErrNoMessage) {
		l.badPolls++
	}
	lost := errors.Is(err, github.ErrGone) || errors.Is(err, github.ErrSessionBroken) || l.badPolls >= maxBadPolls
	if lost && l.session != nil && !l.replaceSession {
		l.log.Info("Lost the scale set's session", "reason", cause.Message)
		l.replaceSession, l.badPolls = true, 0
	}
	// The session is kept through an outage, but another owner may have it by the time that the outage ends.
	standby := l.session == nil || l.replaceSession || l.failures > 1 && time.Since(l.confirmedAt) > sessionLapse
	// Sessions do end. Only the failure to get another is worth reporting.
	routine := lost && l.failures == 1 && cause.Reason != v1alpha1.ReasonGitHubUnreachable
	l.state.update(func(s *sharedState) {
		if standby {
			s.heldSet, s.demand.Standby = 0, true
		}
		if !routine {
			s.demand.Problem = cause
		}
	})
	switch key := l.options.Owner + l.options.Name; {
	case routine:
		return 0
	case cause.Reason == v1alpha1.ReasonSessionHeldElsewhere:
		return conflictBackoff.Delay(key, l.failures)
	default:
		return max(errorBackoff.Delay(key, l.failures), time.Until(cause.RetryAt))
	}
}
