package webhook

import (
	"net/http"
	"sync"
)

// Gate lets a leader stop accepting deliveries before it closes its sources. The zero value is open.
type Gate struct {
	// mu is held for reading while a delivery passes.
	mu     sync.RWMutex
	closed bool
}

// Close refuses all later deliveries, and waits for those that are passing.
func (g *Gate) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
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
		next.ServeHTTP(w, r)
	})
}
