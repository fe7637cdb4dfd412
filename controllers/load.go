package controllers

import (
	"sync/atomic"
	"time"
)

const (
	// maxKubeActions is how many actions may wait for the API server before each pool is held to one. More would only
	// lengthen the queue in front of another pool's start. It is higher than one pool can reach alone.
	maxKubeActions = 128
	// overloadTail bridges the lulls between a burst's starts, its busy labels and its clean-up.
	overloadTail = 10 * time.Second
)

// kubeActions counts the actions of all pools that are waiting for the API server.
type kubeActions struct {
	inFlight atomic.Int32
	// fullAt is when they last reached maxKubeActions, in Unix nanoseconds.
	fullAt atomic.Int64
}

func (k *kubeActions) begin(now time.Time) {
	if k.inFlight.Add(1) >= maxKubeActions {
		k.fullAt.Store(now.UnixNano())
	}
}

func (k *kubeActions) end() { k.inFlight.Add(-1) }

func (k *kubeActions) full() bool { return k.inFlight.Load() >= maxKubeActions }

func (k *kubeActions) overloadedUntil() time.Time {
	return time.Unix(0, k.fullAt.Load()).Add(overloadTail)
}

// load says until when the API server is needed for more urgent writes than a pool's status.
type load struct {
	// burstUntil is for the pool's own starts, and overloadedUntil for the actions of all pools.
	burstUntil, overloadedUntil time.Time
}
