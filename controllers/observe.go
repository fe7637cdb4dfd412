package controllers

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// observation is everything that one reconcile has read. Nothing changes it after observe.
type observation struct {
	// Observed is the part that package pool decides on.
	pool.Observed
	// gar and spec have the spec that the pool serves jobs from. While that is not the current one, candidate is.
	gar       *v1alpha1.GithubActionRunner
	spec      parsedSpec
	candidate *parsedSpec
	now       time.Time

	// finished holds the actions that have ended since the last reconcile.
	finished []finishedAction
	// discarded holds the deletions of cache volumes that have.
	discarded []tasks.Discarded
	// orphanedPods have the pool's label and GARO's finalizer, but belong to no pool that exists.
	orphanedPods []runner.Pod
	// client is nil until the pool has had credentials.
	client        *github.Client
	hasFinalizer  bool
	badProxyLogin *problem.Problem
	// sourceDenied is set while GitHub denies the credentials to the source of demand.
	sourceDenied     bool
	scaleSetConflict scaleSetConflict
}

func (o *observation) deleting() bool { return !o.DeletedAt.IsZero() }

// observe reads the state of a pool. It writes nothing to the cluster and does not call GitHub. It changes only the
// pool's own state: it caches the parsed spec and the GitHub client, and takes the results of background work.
//
// Its error is the API server's. A fault of the pool's own is part of the observation.
func (r *Reconciler) observe(ctx context.Context, p *poolState, gar *v1alpha1.GithubActionRunner) (*observation, error) {
	objects := r.objects.Reader()
	badProxyLogin := readProxyLogin(ctx, objects, gar)
	gar, err := r.readServingSpec(ctx, p, gar)
	if err != nil {
		return nil, err
	}
	p.deleting = gar.DeletionTimestamp != nil
	noCredentials, noCandidateCA := r.readPoolCredentials(ctx, objects, p, gar)
	noTemplate := r.readTemplate(ctx, objects, p, &p.spec, &p.tasks.specChecks)
	noCandidateTemplate := r.readCandidateTemplate(ctx, objects, p)
	others, err := r.listPoolsOfScaleSet(ctx, gar)
	if err = cmp.Or(objects.Err(), err); err != nil {
		return nil, err
	}

	seen := &observation{gar: gar, spec: p.spec, now: r.Clock.Now(), hasFinalizer: p.tasks.finalizer.Added(gar)}
	seen.Settings, seen.Hash = p.spec.settings, p.spec.hash
	seen.HintedVersion, seen.HintedBursts = hintedVersion(gar, seen.Hash), hintedBursts(gar)
	seen.FallbackHash, seen.WasYielding = p.spec.fallbackHash, gar.Status.Hints.Known().Yielding
	seen.badProxyLogin = badProxyLogin
	seen.Explain = r.DebugAddr != ""
	seen.Overloaded = r.kubeActions.full()
	if gar.DeletionTimestamp != nil {
		seen.DeletedAt = gar.DeletionTimestamp.Time
	}
	if seen.client = p.github.client(seen.deleting()); seen.client != nil {
		seen.Connected, seen.Listing = true, seen.client.Listing()
	}
	seen.Epoch = fmt.Sprint(gar.Generation, p.github.changes, seen.client == p.github.current)

	// Finished actions are read before the cache, so that the cache is not the older of the two by accident.
	seen.finished = p.finished.take()
	r.readPods(p, seen)
	p.readCache(seen)

	prepared, notPrepared := p.readPrerequisites(seen, &seen.spec, &p.tasks.specChecks)
	seen.Unprepared = !prepared
	seen.Frozen = cmp.Or(p.spec.invalid, noCredentials, noTemplate, notPrepared)
	p.observeRollout(seen, noCredentials == nil, cmp.Or(noCandidateCA, noCandidateTemplate))

	seen.Demand = p.source.read()
	seen.sourceDenied = seen.Demand.Problem.Denied()
	if seen.scaleSetConflict = r.resolveConflict(p, seen, others); seen.scaleSetConflict.winner != nil {
		seen.Demand.Standby = true
		seen.Demand.Problem = cmp.Or(seen.scaleSetConflict.problem(gar), seen.Demand.Problem)
	}
	return seen, nil
}

// readCredentials gives the pool a client for the credentials that it names, or says why there is none.
func (r *Reconciler) readCredentials(ctx context.Context, objects *kube.ObjectReader, p *poolState, gar *v1alpha1.GithubActionRunner) *problem.Problem {
	target, err := r.Policy.Resolve(ctx, objects, gar)
	if err == nil {
		var replaced bool
		if replaced, err = p.github.update(r.GitHub, target, p.scheduler.Enqueue); replaced {
			p.log.Info("Credentials changed", "source", target.Origin)
		}
	}
	return problem.From(err, v1alpha1.ReasonCredentialsMissing)
}

func (r *Reconciler) readPods(p *poolState, seen *observation) {
	view := r.pods.take(p.key, p.ownership, p.podBuffer)
	for _, pods := range [][]runner.Pod{view.owned, view.deleted} {
		for i := range pods {
			p.spec.orCandidate(p.rollout.candidate, pods[i].Hash).setPodTraits(&pods[i])
		}
	}
	p.podBuffer = view.owned
	seen.Pods, seen.DeletedPods, seen.orphanedPods = view.owned, view.deleted, view.orphaned
	seen.JobPods = view.jobPods
}

// readPrerequisites reports whether everything that a new pod of a spec needs is in place, and what is failing, if anything is.
// syncPrerequisites puts those things in place.
func (p *poolState) readPrerequisites(seen *observation, spec *parsedSpec, checks *specChecks) (ready bool, failing *problem.Problem) {
	if !seen.hasFinalizer {
		return false, p.tasks.finalizer.AddProblem()
	}
	groupChecked, tokenUsable := true, true
	var noGroup, noToken *problem.Problem
	if group := groupToCheck(spec.gar); group != "" {
		groupChecked, noGroup = checks.group.Result(seen.client, group)
	}
	if spec.needsToken {
		tokenUsable, noToken = p.tasks.token.Usable(seen.now)
	}
	return groupChecked && tokenUsable && checks.jobPodTried(spec) && p.source.config == wantedSource(seen), cmp.Or(noGroup, noToken)
}

// groupToCheck returns the pool's runner group, unless it has a scale set, whose source looks the group up itself.
func groupToCheck(gar *v1alpha1.GithubActionRunner) string {
	if gar.Spec.UsesScaleSet() {
		return ""
	}
	return gar.Spec.RunnerGroup
}
