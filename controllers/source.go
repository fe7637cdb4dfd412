package controllers

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/demand/queue"
	"github.com/runneroperator/runner-operator/internal/demand/scaleset"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// demandSource holds a pool's source of demand, and replaces it when the spec or the credentials change.
type demandSource struct {
	// open is nil while the pool has no source. It was opened with config.
	open   demand.Source
	config sourceConfig
	// released is closed once the previous source has given up its session. A scale set has only one.
	released <-chan struct{}
	// last holds the latest figures, for the time until a new source has its own.
	last demand.Demand
}

// sourceConfig holds everything that a source is opened with. The zero value means no source.
type sourceConfig struct {
	client               *github.Client
	scaleSet, group      string
	labels, repositories string
	period               time.Duration
	jit                  bool
}

// wantedSource returns the source that a pool's spec asks for. A pool with no credentials can have none. One on standby
// must not take the session, even while the set's owner restarts.
func wantedSource(seen *observation) sourceConfig {
	spec := &seen.gar.Spec
	config := sourceConfig{client: seen.client, group: spec.RunnerGroup, labels: strings.Join(seen.spec.labels, ",")}
	switch {
	case seen.client == nil, spec.OnStandby():
		return sourceConfig{}
	case spec.UsesScaleSet():
		config.scaleSet = seen.gar.ScaleSetName()
	case spec.UsesQueue():
		config.repositories, config.period = strings.Join(spec.Scaling.Queue.Repositories, ","), seen.Settings.Period
		config.jit = spec.UsesJIT()
	default:
		return sourceConfig{}
	}
	return config
}

// read returns the open source's figures, or the last known ones if it has none yet.
func (s *demandSource) read() demand.Demand {
	var latest demand.Demand
	if s.open != nil {
		latest = s.open.Read()
	}
	if latest.At.IsZero() {
		latest.Queued, latest.Running, latest.Jobs = s.last.Queued, s.last.Running, s.last.Jobs
	} else {
		s.last = latest
	}
	return latest
}

// hintedRepositories returns the repositories to poll after a restart. The stored ones stay until a source takes them over.
func (s *demandSource) hintedRepositories(gar *v1alpha1.GithubActionRunner) []string {
	switch {
	case !gar.Spec.UsesQueue():
		return nil
	case s.open == nil:
		return gar.Status.Hints.Known().Repositories
	default:
		return s.open.Read().Repositories
	}
}

// scaleSet returns the open source if it is a scale set, or nil.
func (s *demandSource) scaleSet() *scaleset.Source {
	set, _ := s.open.(*scaleset.Source)
	return set
}

// close closes the open source in the background.
func (s *demandSource) close(scheduler *tasks.Scheduler) {
	if s.open == nil {
		return
	}
	released := s.open.Close()
	s.open, s.config, s.released = nil, sourceConfig{}, released
	scheduler.Go(func(context.Context) { <-released })
}

func (s *demandSource) closing() bool {
	select {
	case <-s.released:
		s.released = nil
	default:
	}
	return s.released != nil
}

// syncSource gives the pool the source that it should have, and tells the source how many jobs the pool can take.
func (r *Reconciler) syncSource(p *poolState, seen *observation, plan pool.Plan) {
	s, wanted := &p.source, wantedSource(seen)
	switch {
	// A pool whose sign-in to the scale set is denied holds no session. It keeps its source to notice a fix.
	case wanted == sourceConfig{}, seen.scaleSetConflict.winner != nil && !seen.sourceDenied:
		s.close(p.scheduler)
		s.last = demand.Demand{}
	case p.deletion.cleaningUp:
		// A new source would create the scale set again.
	case s.open != nil && s.config != wanted:
		s.close(p.scheduler)
	case s.open == nil && seen.hasFinalizer && !seen.scaleSetConflict.pending && !s.closing():
		s.open, s.config = r.openSource(p, seen, plan.Capacity), wanted
		p.scheduler.Enqueue()
	}
	if s.open != nil {
		s.open.SetCapacity(plan.Capacity)
	}
}

func (r *Reconciler) openSource(p *poolState, seen *observation, capacity int) demand.Source {
	if seen.gar.Spec.UsesScaleSet() {
		return scaleset.Open(seen.client, scaleSetOptions(p, seen, capacity))
	}
	names, garoPrefix := p.names, p.key.Name+"-pod-"
	return r.Queues.Open(seen.client, queue.Options{
		Pool: p.key.String(), Labels: seen.spec.labels, Repositories: slices.Clone(seen.gar.Spec.Scaling.Queue.Repositories),
		Period: seen.Settings.Period, Capacity: capacity, Enqueue: p.scheduler.Enqueue,
		AddsArchitecture: !seen.gar.Spec.UsesJIT(), HintedRepositories: seen.gar.Status.Hints.Known().Repositories,
		// A wrong match on one of GARO's names is harmless: a job counts only while its runner has a pod in this pool.
		Owns: func(runner string) bool { return names.Owns(runner) || strings.HasPrefix(runner, garoPrefix) },
	})
}

func scaleSetOptions(p *poolState, seen *observation, capacity int) scaleset.Options {
	owner, _ := os.Hostname()
	return scaleset.Options{
		Name: seen.gar.ScaleSetName(), Group: seen.gar.Spec.RunnerGroup, Labels: seen.spec.labels,
		Owner: owner, Owns: p.names.Owns, Capacity: capacity, Enqueue: p.scheduler.Enqueue, Logger: p.log,
	}
}
