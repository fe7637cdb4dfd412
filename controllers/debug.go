package controllers

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/runneroperator/runner-operator/internal/pool"
)

// debugPool is one pool on the page /debug/pools, as of its latest reconcile. It holds no credential.
type debugPool struct {
	Pool         string    `json:"pool"`
	ReconciledAt time.Time `json:"reconciledAt"`
	Desired      int       `json:"desired"`
	Current      int       `json:"current"`
	QueuedJobs   int       `json:"queuedJobs"`
	// Findings holds all that is wrong, by rank, whereas each condition shows only one finding.
	Findings []string           `json:"findings,omitempty"`
	Runners  []pool.Explanation `json:"runners"`
}

// reportDebug keeps a pool's entry for the page, so that a request need not wait for a reconcile.
func (p *poolState) reportDebug(seen *observation, plan pool.Plan, found findings) {
	entry := &debugPool{
		Pool: p.key.String(), ReconciledAt: seen.now, Runners: append([]pool.Explanation{}, plan.Runners...),
		Desired: plan.Summary.Desired, Current: plan.Summary.Current, QueuedJobs: plan.Summary.Queued,
	}
	for _, finding := range found.sorted() {
		if text := string(finding.Reason) + ": " + finding.Error(); !slices.Contains(entry.Findings, text) {
			entry.Findings = append(entry.Findings, text)
		}
	}
	p.debug.Store(entry)
}

// debugServer runs on every replica, so that a follower can say that it is the wrong one to ask.
func (r *Reconciler) debugServer() *manager.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /debug/pools", r.serveDebugPools)
	return &manager.Server{
		Name:            "debug",
		Server:          &http.Server{Addr: r.DebugAddr, Handler: mux, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute},
		ShutdownTimeout: new(shutdownTimeout),
	}
}

// serveDebugPools shows every pool, or the one in ?pool=namespace/name.
func (r *Reconciler) serveDebugPools(w http.ResponseWriter, request *http.Request) {
	if !r.Leading() {
		http.Error(w, "This replica is not the leader. The holder of the leader election Lease names the pod to ask.", http.StatusServiceUnavailable)
		return
	}
	only := request.URL.Query().Get("pool")
	pools := []*debugPool{}
	for _, p := range r.pools.all() {
		if entry := p.debug.Load(); entry != nil && (only == "" || only == entry.Pool) {
			pools = append(pools, entry)
		}
	}
	if only != "" && len(pools) == 0 {
		http.Error(w, "There is no such pool. Name one as ?pool=namespace/name.", http.StatusNotFound)
		return
	}
	slices.SortFunc(pools, func(a, b *debugPool) int { return cmp.Compare(a.Pool, b.Pool) })
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(map[string]any{"pools": pools}) // An error means that the client has gone.
}
