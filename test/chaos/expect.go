package main

import (
	"context"
	"fmt"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// expect reports a pool that does not do something, although the faults that touch all pools leave it the time for a
// recovery. It returns whether the pool did it.
func (in *injection) expect(ctx context.Context, what string, done func() bool) bool {
	for began := time.Now(); !done(); sleep(ctx, pollInterval) {
		if ctx.Err() != nil {
			return false
		}
		if name := in.pool.name; in.read().undisturbedFor(began, time.Now()) > in.recovery {
			in.found(finding{violation: stuck, subject: name, text: fmt.Sprintf("pool %s did not %s within %s\n%s",
				name, what, in.recovery, in.describePool(ctx, name))})
			return false
		}
	}
	return true
}

// undisturbedFor returns how much of a time has passed since the last fault that touched all pools.
func (h history) undisturbedFor(from, to time.Time) time.Duration {
	switch last, over := h.lastFault(""); {
	case !over && last.fault != "":
		return 0
	case last.ended.After(from):
		return to.Sub(last.ended)
	default:
		return to.Sub(from)
	}
}

// shows reports whether the stored pool passes a test. It does not while the API server is down.
func (in *injection) shows(ctx context.Context, test func(*v1alpha1.GithubActionRunner) bool) bool {
	stored, err := in.Pool(ctx, in.pool.name)
	return err == nil && test(stored)
}
