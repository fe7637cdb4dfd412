package rerun

import (
	"sync"

	"k8s.io/utils/lru"

	"github.com/runneroperator/runner-operator/internal/github"
)

const maxAttempts = 4096

// Attempts remembers the latest attempts that this operator has asked for. GitHub shows an attempt that a token started
// as its user's, so without this one pool would take another's rerun for a person's. The zero value holds none.
type Attempts struct {
	mu sync.Mutex
	// requests counts, by attemptKey, the requests that may have started the attempt.
	requests *lru.Cache
}

type attemptKey struct {
	host    github.Host
	runID   int64
	attempt int
}

func (a *Attempts) add(key attemptKey, delta int) (requests int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.requests == nil {
		a.requests = lru.New(maxAttempts)
	}
	if known, ok := a.requests.Get(key); ok {
		requests = known.(int)
	}
	if delta != 0 {
		a.requests.Add(key, requests+delta)
	}
	return requests + delta
}

func (a *Attempts) has(key attemptKey) bool { return a.add(key, 0) > 0 }
