package queue

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// GitHub allows a credential 100 requests at once, and 900 reads a minute on one endpoint. Polls make at most
// pollBurst + 60 × pollsPerSecond.
const (
	// maxPollsInFlight holds for one lane, so that requests which hang leave room for other lanes.
	maxPollsInFlight      = 10
	maxCredentialInFlight = 30
	pollBurst             = 300
	// pollsPerSecond leaves room under the manual's 9 for what a pause between two passes saves up.
	pollsPerSecond = 8.5
)

// limiterKey leaves out the scope, as GitHub's secondary rate limits do.
type limiterKey struct {
	host        github.Host
	credentials github.Credentials
}

// limiter keeps all the polls of one credential within GitHub's secondary rate limits.
type limiter struct {
	key      limiterKey
	pollers  int
	rate     *rate.Limiter
	inFlight *semaphore.Weighted
	// backgroundTurn is held by the one lane that is not prompt and waits for the rate.
	backgroundTurn *semaphore.Weighted
}

func newLimiter(key limiterKey) *limiter {
	return &limiter{
		key: key, rate: rate.NewLimiter(pollsPerSecond, pollBurst),
		inFlight: semaphore.NewWeighted(maxCredentialInFlight), backgroundTurn: semaphore.NewWeighted(1),
	}
}

// readConcurrently runs count reads, and returns the error of each. Once many in a row have found GitHub
// unreachable the rest share their error, rather than each wait for a timeout of its own.
func readConcurrently(count int, read func(i int) error) []error {
	var (
		group       errgroup.Group
		unreachable atomic.Int32
		lastErr     atomic.Pointer[error]
	)
	errs := make([]error, count)
	group.SetLimit(maxPollsInFlight)
	for i := range count {
		group.Go(func() error {
			if unreachable.Load() >= maxPollsInFlight {
				errs[i] = *lastErr.Load()
			} else if errs[i] = read(i); hasReason(errs[i], v1alpha1.ReasonGitHubUnreachable) {
				lastErr.Store(&errs[i])
				unreachable.Add(1)
			} else {
				unreachable.Store(0)
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return errs
}

func hasReason(err error, reason v1alpha1.Reason) bool {
	return err != nil && problem.From(err, v1alpha1.ReasonGitHubUnreachable).Reason == reason
}
