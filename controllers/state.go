package controllers

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

const (
	// debouncePerPod spaces a pool's reconciles by its size, so that the work per event does not grow with the pool.
	debouncePerPod = 50 * time.Microsecond
	// shutdownTimeout is how long calls in flight may take to end, so that the next leader sees their effect.
	shutdownTimeout = 5 * time.Second
)

// poolState is what the operator holds for one pool between reconciles. A restart loses it, which breaks no promise.
type poolState struct {
	key client.ObjectKey
	ownership
	createdAt time.Time
	log       logr.Logger
	scheduler *tasks.Scheduler
	cancel    context.CancelFunc

	// These fields are shared with other goroutines.
	debounceUntil atomic.Pointer[time.Time]
	priority      atomic.Int32
	handedOver    atomic.Bool
	finished      finishedActions
	debug         atomic.Pointer[debugPool]

	// mu guards the rest. Only shutdown competes with a reconcile for it.
	mu      sync.Mutex
	closed  bool
	runners *pool.State
	// spec is the one that the pool serves jobs from.
	spec    parsedSpec
	rollout rollout
	// podBuffer is reused by each reconcile.
	podBuffer []runner.Pod

	github   connection
	source   demandSource
	tasks    poolTasks
	jobs     poolJobs
	reruns   poolReruns
	deletion deletion
	status   statusWriter
	warnings warnings
	// loggedSize is the desired size that was last logged.
	loggedSize int
	// reachedSize is the minimum size that the pool last had online.
	reachedSize int
}

type poolTasks struct {
	specChecks
	pod, fallbackPod tasks.PodCheck
	provenSpec       tasks.ProvenSpec
	finalizer        tasks.Finalizer
	token            tasks.RegistrationToken
	disruptionBudget tasks.DisruptionBudget
	claims           tasks.Claims
	jobPods          tasks.JobPods
	scaleSet         tasks.ScaleSetDeletion
	version          tasks.VersionCheck
	actionSecrets    tasks.ActionSecrets
	crd              tasks.CRDCheck
}

// poolRegistry holds the state of every pool, and the work queue.
type poolRegistry struct {
	clock clock.Clock
	queue requestQueue
	// running counts the goroutines that shutdown waits for.
	running sync.WaitGroup

	mu      sync.Mutex
	byKey   map[client.ObjectKey]*poolState
	stopped bool
}

func (g *poolRegistry) get(key client.ObjectKey) *poolState {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.byKey[key]
}

func (g *poolRegistry) all() []*poolState {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.byKey))
}

// add creates the state of a pool that has the named pods. It returns nil during shutdown.
func (g *poolRegistry) add(gar *v1alpha1.GithubActionRunner, existing []string) *poolState {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped {
		return nil
	}
	key := client.ObjectKeyFromObject(gar)
	log := ctrl.Log.WithValues("pool", key.String())
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), log))
	p := &poolState{key: key, ownership: ownershipOf(gar), createdAt: g.clock.Now(), log: log, cancel: cancel}
	p.runners = pool.NewState(p.names, rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), existing, p.createdAt)
	p.jobs.tracker = jobs.NewTracker(p.names.Owns, p.createdAt)
	p.debounceUntil.Store(&p.createdAt)
	p.scheduler = &tasks.Scheduler{
		PassiveClock: g.clock, Context: ctx, Running: &g.running,
		Enqueue:   func() { g.enqueue(key) },
		EnqueueAt: func(t time.Time) { g.enqueueAt(key, t) },
	}
	p.status.scheduler = p.scheduler
	g.byKey[key] = p
	return p
}

// remove stops all work for a pool, and reports whether it had a state.
func (g *poolRegistry) remove(key client.ObjectKey) bool {
	g.mu.Lock()
	p := g.byKey[key]
	delete(g.byKey, key)
	g.mu.Unlock()
	if p != nil {
		p.close(true)
		p.cancel()
	}
	return p != nil
}

// enqueue has a pool reconciled as soon as its debounce allows.
func (g *poolRegistry) enqueue(key client.ObjectKey) {
	if p := g.get(key); p != nil {
		g.enqueueAt(key, *p.debounceUntil.Load())
	} else {
		g.queue.Add(ctrl.Request{NamespacedName: key})
	}
}

func (g *poolRegistry) enqueueAt(key client.ObjectKey, t time.Time) {
	g.queue.AddAfter(ctrl.Request{NamespacedName: key}, t.Sub(g.clock.Now()))
}

// closeOnShutdown closes every session before the lease is released, so that the next leader can start at once.
func (g *poolRegistry) closeOnShutdown(ctx context.Context) error {
	<-ctx.Done()
	g.mu.Lock()
	g.stopped = true
	g.mu.Unlock()
	for _, p := range g.all() {
		p.close(false)
		defer p.cancel()
	}

	done := make(chan struct{})
	go func() {
		g.running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-g.clock.After(shutdownTimeout):
	}
	for _, p := range g.all() {
		p.jobs.closing.Wait()
	}
	return nil
}

// close ends the work for a pool that is gone, or that the next leader takes over.
func (p *poolState) close(gone bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.closed = true
	p.closeJobs(gone)
	p.github.close()
}
