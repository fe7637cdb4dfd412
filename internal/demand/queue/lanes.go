package queue

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
)

// lane is a line of polls that wait for a limiter. Each pool has one for its repositories with jobs, and one for the
// others. Only one request of a lane waits at the limiter, so lanes take turns however long each of them is.
type lane struct {
	// gates are passed in order, and held until the request may go.
	gates    []*semaphore.Weighted
	limiter  *limiter
	inFlight *semaphore.Weighted

	// These belong to the poller's goroutine. Waiting holds the polls that are due, but found the lane full.
	reading int
	waiting []*repositoryPoll
	// unreachable counts the reads in a row that found GitHub unreachable.
	unreachable int
}

// newLane returns a lane. Those that are not prompt share one turn, so any number of them delays a prompt one little.
func (l *limiter) newLane(prompt bool) *lane {
	gates := []*semaphore.Weighted{semaphore.NewWeighted(1)}
	if !prompt {
		gates = append(gates, l.backgroundTurn)
	}
	return &lane{gates: gates, limiter: l, inFlight: semaphore.NewWeighted(maxPollsInFlight)}
}

// pace makes the requests of a context wait in the lane.
func (l *lane) pace(ctx context.Context) context.Context { return github.WithPacer(ctx, l.admit) }

func (l *lane) admit(ctx context.Context) (done func(), err error) {
	if err := l.inFlight.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := l.takeTurn(ctx); err != nil {
		l.inFlight.Release(1)
		return nil, err
	}
	return func() {
		l.limiter.inFlight.Release(1)
		l.inFlight.Release(1)
	}, nil
}

func (l *lane) takeTurn(ctx context.Context) error {
	for _, gate := range l.gates {
		if err := gate.Acquire(ctx, 1); err != nil {
			return err
		}
		defer gate.Release(1)
	}
	if err := l.limiter.rate.Wait(ctx); err != nil {
		return err
	}
	return l.limiter.inFlight.Acquire(ctx, 1)
}

// finish counts a read that has ended. Once many in a row have found GitHub unreachable, it returns the polls that
// wait, which share the error rather than each wait for a timeout of its own.
func (l *lane) finish(err error) (alsoFailed []*repositoryPoll) {
	l.reading--
	if !hasReason(err, v1alpha1.ReasonGitHubUnreachable) {
		l.unreachable = 0
	} else if l.unreachable++; l.unreachable >= maxPollsInFlight {
		// If the lane's pool has been replaced, its successor may be reading them by now.
		alsoFailed = slices.DeleteFunc(l.waiting, func(r *repositoryPoll) bool { return r.lane != l })
		l.waiting, l.unreachable = nil, 0
	}
	return alsoFailed
}
