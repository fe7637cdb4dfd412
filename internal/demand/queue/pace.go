package queue

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
)

// GitHub allows a credential 100 requests at once, and 900 reads a minute on one endpoint. Polls make at most
// pollBurst + 60 × pollsPerSecond.
const (
	pollsAtOnce    = 10
	pollBurst      = 300
	pollsPerSecond = 9
)

// pollTiming holds the waits of a poller.
type pollTiming struct {
	perSecond      rate.Limit
	shortestPeriod time.Duration
	// busy is the period of a repository with jobs, where no deliveries tell of them.
	busy time.Duration
	// afterglow is how long a repository stays busy after its last job, since the next may have waited for that one.
	afterglow time.Duration
	// debounce gathers the deliveries that ask for an early poll.
	debounce              time.Duration
	firstRetry, lastRetry time.Duration
	// deliveriesTrustedFor is how long after a delivery a repository's webhook counts as working.
	deliveriesTrustedFor time.Duration
}

var defaultPollTiming = pollTiming{
	perSecond: pollsPerSecond, shortestPeriod: time.Second,
	busy: 3 * time.Second, afterglow: 15 * time.Second, debounce: time.Second,
	firstRetry: time.Second, lastRetry: 8 * time.Second, deliveriesTrustedFor: 10 * time.Minute,
}

const (
	// halfBudgetSlowdown stretches the busy period once half of the rate budget is spent.
	halfBudgetSlowdown = 5
	// scarceBudgetSlowdown stretches the pool's period while the rate budget is scarce.
	scarceBudgetSlowdown = 2
)

// isScarce holds for the last fifth of a rate budget. The client refuses polls altogether in the last tenth.
func isScarce(budget github.RateLimit) bool {
	return budget.Known && budget.Remaining < budget.Limit/5
}

func (t pollTiming) retryAfter(failures int) time.Duration {
	return min(t.firstRetry<<min(failures-1, 10), t.lastRetry)
}

func (t pollTiming) busyPeriod(budget github.RateLimit) time.Duration {
	if budget.Known && budget.Remaining < budget.Limit/2 {
		return halfBudgetSlowdown * t.busy
	}
	return t.busy
}

// pacerKey leaves out the scope, as GitHub's secondary limits do.
type pacerKey struct {
	host        github.Host
	credentials github.Credentials
}

// pacer keeps all the polls of one credential within GitHub's secondary limits.
type pacer struct {
	key     pacerKey
	pollers int
	rate    *rate.Limiter
	slots   chan struct{}
}

func newPacer(key pacerKey, perSecond rate.Limit) *pacer {
	return &pacer{key: key, rate: rate.NewLimiter(perSecond, pollBurst), slots: make(chan struct{}, pollsAtOnce)}
}

// do runs call, which makes that many requests, when their turn has come.
func (p *pacer) do(ctx context.Context, requests int, call func() error) error {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := p.rate.WaitN(ctx, requests); err != nil {
		return err
	}
	return call()
}

// readMany runs count reads side by side, and returns the error of each. Once many in a row have found GitHub
// unreachable the rest share their error, rather than each wait for a timeout of its own.
func readMany(count int, read func(i int) error) []error {
	var (
		mu     sync.Mutex
		streak []error
		group  errgroup.Group
	)
	errs := make([]error, count)
	group.SetLimit(pollsAtOnce)
	for i := range count {
		group.Go(func() error {
			mu.Lock()
			failures := streak
			mu.Unlock()
			if len(failures) >= pollsAtOnce {
				errs[i] = failures[0]
				return nil
			}
			errs[i] = read(i)
			mu.Lock()
			defer mu.Unlock()
			if streak = append(streak, errs[i]); !hasReason(errs[i], v1alpha1.ReasonGitHubUnreachable) {
				streak = nil
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return errs
}
