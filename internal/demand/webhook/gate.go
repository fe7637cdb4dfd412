package webhook

import (
	"net/http"
	"sync"
	"sync/atomic"
)

// Gate lets a leader stop accepting deliveries before it closes its sources. The zero value is open.
type Gate struct {
	// mu is held for reading while a delivery passes.
	mu     sync.RWMutex
	closed bool
	used   atomic.Bool
}

// Close refuses all later deliveries, waits for those that are passing, and reports whether any has passed.
func (g *Gate) Close() (used bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	return g.used.Load()
}

// guard needs requests whose bodies have been read, so that a slow sender cannot hold up Close.
func (g *Gate) guard(next http.Handler) http.Handler {
	if g == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.RLock()
		defer g.mu.RUnlock()
		if g.closed {
			unavailable(w, "the operator's leader is stopping")
			return
		}
		g.used.Store(true)
		next.ServeHTTP(w, r)
	})
}
