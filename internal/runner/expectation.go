package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
)

// Expectation tracks a pod that the informer does not show as we know it to be. Unless the informer catches up in
// time, the pod is read from the API server.
type Expectation struct {
	// ReadAt is when the expectation times out. It is zero while nothing is expected.
	ReadAt time.Time
	// Timeouts counts the expectations since the informer was last up to date.
	Timeouts int
	// CreateDeadline is set after a create that got no answer. Until then it can take effect, even if a second try
	// has made the pod and that has gone again. It is cleared by a later read, since the informer may lag.
	CreateDeadline time.Time
	// Creates counts the tries to create the pod. If there was one, a pod shows that it cannot take effect again.
	Creates int
	// DeletedAt is when the API server last accepted our deletion of the pod.
	DeletedAt time.Time
	// FromAPIServer is set while the view of the pod came from the API server itself, and no write of ours has failed since.
	FromAPIServer bool
}

// An informer is behind when the API server is overloaded, so reads past it become rarer.
var expectationTimeout = backoff.Backoff{Base: cacheLag, Max: 40 * time.Second}

func (e *Expectation) expect(name string, now time.Time) {
	if e.ReadAt.IsZero() {
		e.Timeouts++
		e.ReadAt = now.Add(expectationTimeout.Delay(name, e.Timeouts))
	}
}

func (e *Expectation) satisfy() { e.ReadAt, e.Timeouts = time.Time{}, 0 }
