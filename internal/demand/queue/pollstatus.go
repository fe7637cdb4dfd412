package queue

import (
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// pollStatus is how the polling of one repository, or discovery, has gone.
type pollStatus struct {
	// urgent asks for a read whatever the period says. So does doubted, until any such read of the pool succeeds.
	urgent, doubted bool
	// reading is set while a read is in flight, and awaited if that was urgent or doubted.
	reading, awaited bool
	tried            bool
	// beganAt and triedAt are when the latest read began and ended, and confirmedAt when the latest complete and good one began.
	beganAt, triedAt, confirmedAt time.Time
	err                           *problem.Problem
	// failures counts the failed reads in a row, of which the first ended at failingSince.
	failures     int
	failingSince time.Time
}

func (s *pollStatus) begin() {
	s.reading, s.awaited, s.beganAt = true, s.urgent || s.doubted, time.Now()
	s.urgent, s.doubted = false, false
}

// record stores the outcome of a read, and reports whether it is the first failure or the first success after one.
func (s *pollStatus) record(confirmedAt time.Time, err error) (flipped bool) {
	flipped = (err == nil) != (s.err == nil)
	s.reading, s.awaited = false, false
	s.tried, s.triedAt, s.err = true, time.Now(), problem.From(err, v1alpha1.ReasonGitHubUnreachable)
	if err == nil {
		s.confirmedAt, s.failures = confirmedAt, 0
		return flipped
	}
	if s.failures++; flipped {
		s.doubted, s.failingSince = false, s.triedAt
	}
	return flipped
}

// isImminent reports whether a read that the pool's health waits for is in flight, or about to be.
func (s *pollStatus) isImminent(now time.Time) bool {
	return s.awaited || (s.urgent || s.doubted) && !s.isRateLimitedAt(now)
}

func (s *pollStatus) isRateLimitedAt(t time.Time) bool {
	return s.err != nil && s.err.RetryAt.After(t) && !s.isDeferred()
}

// isDeferred reports whether the client held the last read back to save its rate limit. A retry costs no request.
func (s *pollStatus) isDeferred() bool {
	return s.err != nil && s.err.Reason == v1alpha1.ReasonRateBudgetLow
}
