package github

import (
	"maps"
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
)

var nameBackoff = backoff.Backoff{Base: time.Second, Max: backoff.MaxWhileDegraded}

// failedLookups backs off each name whose lookup fails, so that it holds up no other. Only a probe can show that the
// whole scope fails.
type failedLookups map[string]failedLookup

type failedLookup struct {
	failures int
	retryAt  time.Time
}

// fail returns how long the name must wait.
func (f failedLookups) fail(name string, now time.Time) time.Duration {
	failures := f[name].failures + 1
	wait := nameBackoff.Delay(name, failures)
	f[name] = failedLookup{failures, now.Add(wait)}
	return wait
}

func (f failedLookups) holdsBack(name string, now time.Time) bool { return now.Before(f[name].retryAt) }

// expire forgets the names that nobody has asked about again.
func (f failedLookups) expire(now time.Time) {
	maps.DeleteFunc(f, func(_ string, failed failedLookup) bool { return now.Sub(failed.retryAt) >= lookupTTL })
}
