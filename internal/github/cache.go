package github

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// ttlCache keeps one value from GitHub until it expires. Concurrent callers share one fetch, and its error.
type ttlCache[T any] struct {
	fetches singleflight.Group

	mu    sync.Mutex
	entry cached[T]
	// failingSince is when the first of the latest failed fetches in a row ended.
	failingSince time.Time
}

// cached is the result of a fetch. An error too is kept if it has an expiry.
type cached[T any] struct {
	value            T
	err              *callError
	fetched, expires time.Time
}

// get returns the value, and fetches it if it has expired. If ctx ends first, the error names c, and the fetch goes
// on for the other callers. Each of its requests has a timeout.
func (t *ttlCache[T]) get(ctx context.Context, c call, fetch func(context.Context) cached[T]) (T, *callError) {
	if entry, ok := t.current(); ok {
		return entry.value, entry.err
	}
	done := t.fetches.DoChan("", func() (any, error) {
		entry, ok := t.current() // Another fetch may have ended since the check above.
		if !ok {
			entry = fetch(context.WithoutCancel(ctx))
			t.set(entry)
		}
		return entry, nil
	})
	select {
	case result := <-done:
		entry := result.Val.(cached[T])
		return entry.value, entry.err
	case <-ctx.Done():
		return *new(T), networkError(c, ctx.Err())
	}
}

func (t *ttlCache[T]) set(entry cached[T]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entry.fetched = time.Now(); t.entry.err == nil {
		t.failingSince = entry.fetched
	}
	t.entry = entry
}

// failingFor returns how long fetches have been failing.
func (t *ttlCache[T]) failingFor() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entry.err == nil {
		return 0
	}
	return time.Since(t.failingSince)
}

func (t *ttlCache[T]) current() (cached[T], bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.entry, time.Now().Before(t.entry.expires)
}

// expireBefore drops a value that was fetched before limit. A newer one is another caller's renewal, and stays.
func (t *ttlCache[T]) expireBefore(limit time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.entry.fetched.After(limit) {
		t.entry.expires = time.Time{}
	}
}
