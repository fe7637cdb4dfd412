package github

import (
	"context"
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
)

var denialBackoff = backoff.Backoff{Base: 250 * time.Millisecond, Max: 4 * time.Second}

// retryDenied repeats a call that GitHub denies, up to retries times. GitHub sometimes denies valid credentials,
// above all a token that it has just issued.
func (s *sharedScope) retryDenied(ctx context.Context, retries int, try func() *callError) *callError {
	failure := try()
	for failures := 1; failure.denied() && failures <= retries && Sleep(ctx, denialBackoff.Delay(s.id, failures)); failures++ {
		failure = try()
	}
	return failure
}

// Sleep waits for d, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
