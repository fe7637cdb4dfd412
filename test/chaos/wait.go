package main

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	pollInterval = 200 * time.Millisecond
	// longWait bounds what should be quick, but waits for other faults to end or for a loaded machine.
	longWait = 4 * time.Minute
)

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// await polls until done holds, and reports whether it did within the limit.
func await(ctx context.Context, limit time.Duration, done func() bool) bool {
	for began := time.Now(); !done(); sleep(ctx, pollInterval) {
		if ctx.Err() != nil || time.Since(began) > limit {
			return false
		}
	}
	return true
}

// retry repeats a call to the API server, which may be down on purpose, until it succeeds or is rejected as invalid.
func retry(ctx context.Context, call func() error) error {
	var err error
	if !await(ctx, longWait, func() bool { err = call(); return err == nil || apierrors.IsInvalid(err) }) {
		return fmt.Errorf("giving up: %w", err)
	}
	return err
}
