// Package controllers runs pools. A reconcile observes a pool, lets package pool decide, acts on the plan and reports.
//
// A reconcile never waits for GitHub or for a write. Each such call runs in the background and enqueues the pool when
// it ends, so a slow one delays neither the pool's other runners nor any other pool.
package controllers

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redhat-cop/operator-utils/pkg/util"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/rerun"
)

const (
	// kubeTimeout bounds each call to the API server.
	kubeTimeout = 30 * time.Second
	// recheckInterval is how often something is read again whose change no watch reports, such as a Secret.
	recheckInterval = 5 * time.Second
)

// Reconciler keeps pools at their size.
type Reconciler struct {
	util.ReconcilerBase
	Options

	kube     kube.Client
	objects  *kube.ObjectCache
	recorder record.EventRecorder

	pools       *poolRegistry
	pods        *podIndex
	initialList initialList

	kubeActions kubeActions
	// handingOver is set once the operator accepts no more deliveries.
	handingOver atomic.Bool
	// rechecks paces the dry runs that follow the operator's start.
	rechecks *rate.Limiter
	// cleanups holds the writes in flight for pools that are gone.
	cleanups singleflight.Group
	// startedAttempts lets one pool recognize the rerun of another.
	startedAttempts rerun.Attempts
}

// Reconcile takes a pool one step towards its spec.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if !r.Leading() {
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	gar := &v1alpha1.GithubActionRunner{}
	// The pool is only read, so the cache's copy is enough.
	err := r.kube.Get(ctx, req.NamespacedName, gar, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) || err == nil && unmanaged(gar) {
		r.forget(req.NamespacedName, gar)
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("reading the pool: %w", err)
	}
	p, err := r.stateOf(ctx, gar)
	if p == nil {
		return ctrl.Result{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return ctrl.Result{}, nil
	}
	return r.sync(ctx, p, gar)
}

func (r *Reconciler) sync(ctx context.Context, p *poolState, gar *v1alpha1.GithubActionRunner) (ctrl.Result, error) {
	// This is read first, so that the observation holds the last delivery.
	handingOver := r.handingOver.Load()
	seen, err := r.observe(ctx, p, gar)
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("observing the pool: %w", err)
	}
	plan, events := p.decide(seen)
	r.syncReruns(p, seen, r.accountForJobs(p, seen, events))
	r.act(p, seen, plan, events)
	r.syncHistory(p, gar)
	p.handedOver.Store(handingOver && p.hasHandedOver(seen))
	return r.report(ctx, p, seen, plan, events)
}

// decide updates the model of the pool's runners with what was observed, and returns the plan and what has
// happened to the runners. It makes no calls.
func (p *poolState) decide(seen *observation) (pool.Plan, []pool.Event) {
	for _, done := range seen.finished {
		p.runners.Finish(done.action, done.result, done.endedAt)
	}
	for _, done := range seen.discarded {
		p.runners.FinishDiscard(done.Discard, done.Outcome, done.EndedAt)
	}
	plan := pool.Decide(p.runners.Observe(seen.Observed, seen.now), seen.now)
	return plan, p.runners.Events()
}

// stateOf returns the pool's state, and creates it on the first reconcile. It returns nil during shutdown.
func (r *Reconciler) stateOf(ctx context.Context, gar *v1alpha1.GithubActionRunner) (*poolState, error) {
	key := client.ObjectKeyFromObject(gar)
	if p := r.pools.get(key); p != nil && p.uid == gar.UID {
		return p, nil
	}
	r.drop(key)
	existing, err := r.initialList.take(ctx, r.kube, gar)
	if err != nil {
		return nil, err
	}
	return r.pools.add(gar, existing), nil
}

// drop stops all work for a pool, and ends its metrics.
func (r *Reconciler) drop(key client.ObjectKey) {
	if r.pools.remove(key) {
		r.Metrics.Forget(key)
	}
}
