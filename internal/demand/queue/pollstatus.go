package queue

import (
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// pollStatus is how the polling of one repository, or discovery, has gone.
type pollStatus struct {
	// urgent asks for a read whatever the period says.
	urgent bool
	tried  bool
	// triedAt is when the latest read ended, and confirmedAt when the latest complete and good one began.
	triedAt, confirmedAt time.Time
	err                  *problem.Problem
	failures             int
}

// record stores the outcome of a read, and reports whether it is the first failure or the first success after one.
func (s *pollStatus) record(confirmedAt time.Time, err error) (flipped bool) {
	flipped = (err == nil) != (s.err == nil)
	s.urgent, s.tried, s.triedAt, s.err = false, true, time.Now(), problem.From(err, v1alpha1.ReasonGitHubUnreachable)
	if err != nil {
		s.failures++
	} else {
		s.confirmedAt, s.failures = confirmedAt, 0
	}
	return flipped
}

// isImminent reports whether a read is about to be made.
func (s *pollStatus) isImminent(now time.Time) bool { return s.urgent && !s.isRateLimitedAt(now) }

func (s *pollStatus) isRateLimitedAt(t time.Time) bool {
	return s.err != nil && s.err.RetryAt.After(t) && !s.isDeferred()
}

// isDeferred reports whether the client held the last read back to save its rate limit. A retry costs no request.
func (s *pollStatus) isDeferred() bool {
	return s.err != nil && s.err.Reason == v1alpha1.ReasonRateBudgetLow
}
