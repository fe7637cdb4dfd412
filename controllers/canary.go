package controllers

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/revision"
)

// While a Canary pool's current spec is unproven, the rest of the reconcile sees the pool with the last proven shape in
// its spec. The current spec is then the candidate, and only this file prepares for it.

// revisionTimeout is how long after the operator's start a pool waits for the API server to give its proven spec.
const revisionTimeout = 15 * time.Second

// rollout holds which spec a pool serves jobs from.
type rollout struct {
	// proven is the last spec that brought a runner online, or nil. A Rolling pool keeps it only while it is the
	// current one, for a change that turns Canary on.
	proven *revision.Revision
	// loaded is set once the first read of the stored revision is over.
	loaded bool

	// The rest follows from chosenFor.
	chosenFor rolloutInput
	// candidate is the current spec while serving is another, and nil otherwise.
	candidate *parsedSpec
	serving   v1alpha1.GithubActionRunnerSpec

	// checks are the candidate's. slowPod is whether its canary was slow to start at the last reconcile.
	checks  specChecks
	slowPod bool
}

type rolloutInput struct {
	generation int64
	proven     *revision.Revision
}

// readServingSpec returns the pool with the spec that it serves jobs from, which it parses into p.spec.
func (r *Reconciler) readServingSpec(ctx context.Context, p *poolState, gar *v1alpha1.GithubActionRunner) (*v1alpha1.GithubActionRunner, error) {
	o := &p.rollout
	if gar.Spec.UsesCanary() && o.proven == nil {
		if err := r.loadProvenSpec(ctx, p, gar); err != nil {
			return nil, err
		}
	}
	if input := (rolloutInput{gar.Generation, o.proven}); input != o.chosenFor {
		before := o.candidate
		switch o.choose(gar); {
		case before != nil && o.proven != nil && o.proven.Hash == before.hash && before.generation == gar.Generation:
			// The candidate is proven. It brings its checks along, so that no start waits for them.
			p.spec, p.tasks.specChecks, o.checks = *before, o.checks, specChecks{}
		case before != nil || o.candidate != nil:
			// The serving spec may have changed within one generation.
			p.spec = parsedSpec{}
		}
	}
	if o.candidate != nil {
		serving := *gar
		serving.Spec = o.serving
		gar = &serving
	}
	p.spec.parse(gar)
	return gar, nil
}

// loadProvenSpec waits for its first read, because a pool that went ahead would start pods of a spec that may have
// failed already. If that read keeps failing, the pool goes on without, and the task takes over.
func (r *Reconciler) loadProvenSpec(ctx context.Context, p *poolState, gar *v1alpha1.GithubActionRunner) error {
	o := &p.rollout
	left := revisionTimeout - r.Clock.Since(p.createdAt)
	if o.loaded || left <= 0 || gar.DeletionTimestamp != nil {
		o.proven = p.tasks.provenSpec.Found()
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	stored, err := revision.Load(ctx, r.kube.APIReader, gar)
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("reading the proven spec: %w", err)
	}
	o.proven, o.loaded = stored, true
	return nil
}

// choose makes the current spec a candidate if the pool has another that is proven, and can serve from that.
func (o *rollout) choose(gar *v1alpha1.GithubActionRunner) {
	o.chosenFor, o.candidate = rolloutInput{gar.Generation, o.proven}, nil
	if !gar.Spec.UsesCanary() || o.proven == nil {
		return
	}
	var current parsedSpec
	current.parse(gar)
	if serving, usable := o.proven.AppliedTo(gar); usable && current.hash != o.proven.Hash {
		o.candidate, o.serving = &current, serving
	}
}

// readPoolCredentials is readCredentials for the current spec, since a new CA may be the only way to reach GitHub. A
// candidate's caBundleRef that cannot be read is the candidate's problem, and the pool goes on with the proven one.
func (r *Reconciler) readPoolCredentials(ctx context.Context, objects *kube.ObjectReader, p *poolState, gar *v1alpha1.GithubActionRunner,
) (ofPool, ofCandidate *problem.Problem) {
	candidate := p.rollout.candidate
	if candidate != nil && !reflect.DeepEqual(candidate.gar.Spec.CABundleRef, gar.Spec.CABundleRef) {
		if ofCandidate = r.readCredentials(ctx, objects, p, candidate.gar); ofCandidate == nil {
			return nil, nil
		}
	}
	if ofPool = r.readCredentials(ctx, objects, p, gar); ofPool != nil {
		return ofPool, nil
	}
	return nil, ofCandidate
}

// readCandidateTemplate is readTemplate for the candidate, if there is one.
func (r *Reconciler) readCandidateTemplate(ctx context.Context, objects *kube.ObjectReader, p *poolState) *problem.Problem {
	candidate := p.rollout.candidate
	if candidate == nil {
		return nil
	}
	return cmp.Or(candidate.invalid, r.readTemplate(ctx, objects, p, candidate, &p.rollout.checks))
}

// observeRollout adds to an observation what package pool needs to know of the proven spec and the candidate.
func (p *poolState) observeRollout(seen *observation, hasCredentials bool, unusable *problem.Problem) {
	o := &p.rollout
	seen.Proven = seen.Settings.Canary && o.proven != nil && o.proven.Hash == seen.Hash
	spec := o.candidate
	if spec == nil {
		return
	}
	seen.candidate = new(*spec)
	// The pods have the proven drainTimeout as their grace period, but a deletion goes by the current one.
	seen.Settings.DrainTimeout = spec.settings.DrainTimeout

	prepared, notPrepared := p.readPrerequisites(seen, spec, &o.checks)
	if notPrepared != nil && notPrepared.Reason != v1alpha1.ReasonRunnerGroupNotFound {
		// The finalizer and the token fail whatever the spec.
		notPrepared = nil
	}
	seen.Candidate = pool.Candidate{
		Hash: spec.hash, Problem: cmp.Or(append([]*problem.Problem{unusable, notPrepared}, o.checks.problems(spec, o.slowPod)...)...),
		Unprepared: !prepared || !hasCredentials, Admitted: p.tasks.pod.Admits(spec.hash),
		ChangesFirstChoice: podspec.ChangesFirstChoice(spec.gar, seen.gar),
	}
}

// syncRollout remembers a spec that has been proven, keeps it stored, and checks what the candidate needs.
func (r *Reconciler) syncRollout(p *poolState, seen *observation, sum pool.Summary) {
	o, current := &p.rollout, seen.currentSpec()
	switch {
	case o.proven != nil && o.proven.Hash == current.hash:
	case sum.ProvenHash == current.hash:
		if o.proven = revision.Of(current.gar); seen.Settings.Canary {
			p.log.Info("The spec is proven", "generation", current.generation)
			p.scheduler.Enqueue()
		}
	case !seen.Settings.Canary:
		o.proven = nil
	}
	p.tasks.provenSpec.Sync(p.scheduler, r.kube, seen.gar, o.proven)

	if candidate := seen.candidate; candidate != nil {
		if group := groupToCheck(candidate.gar); group != "" && seen.client != nil {
			o.checks.group.Sync(p.scheduler, seen.client, group)
		}
		r.syncSpecChecks(p, candidate, &o.checks, sum.Canary.SlowPod, 0)
	}
	if o.slowPod != sum.Canary.SlowPod {
		o.slowPod = sum.Canary.SlowPod
		p.scheduler.Enqueue()
	}
}

// currentSpec returns the spec as the user has written it.
func (o *observation) currentSpec() *parsedSpec { return cmp.Or(o.candidate, &o.spec) }

// addRolloutFindings adds what is wrong with the current spec, as the dry run and the canary have found it.
func (p *poolState) addRolloutFindings(found *findings, seen *observation, sum pool.Summary) {
	found.problems = append(found.problems, p.tasks.provenSpec.Problem(), p.tasks.fallbackWarning())
	if seen.candidate == nil {
		refused, noQuota := p.tasks.pod.Problems()
		found.problems, found.limits = append(found.problems, refused), append(found.limits, noQuota)
	} else if cause := p.canaryFailure(seen, sum); cause != nil {
		found.problems = append(found.problems, problem.New(v1alpha1.ReasonCanaryFailed,
			"The new spec has brought no runner online, so jobs still run on that of generation %d. The cause is %s: %s",
			p.rollout.proven.Generation, cause.Reason, cause.Message).WithFix("%s", cause.Fix))
	}
}

// canaryFailure returns why a pool's candidate does not work, or nil.
func (p *poolState) canaryFailure(seen *observation, sum pool.Summary) *problem.Problem {
	if sum.ProvenHash == seen.candidate.hash {
		return nil
	}
	refused, _ := p.tasks.pod.Problems()
	return cmp.Or(sum.Canary.Failure, refused)
}
