package controllers

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// leaseTimeout bounds a write to a claim, so that a webhook for claims that hangs holds up no pod for long.
const leaseTimeout = 10 * time.Second

// readCache adds the pool's cache volumes to an observation.
func (p *poolState) readCache(seen *observation) {
	seen.discarded = p.tasks.claims.TakeDiscarded()
	seen.Cache = volumes.Observed{Shape: seen.spec.cacheHash, Listing: p.tasks.claims.Listing(), HadCache: seen.gar.Status.Cache != nil}
	for _, hint := range seen.gar.Status.Hints.Known().CacheReleases {
		seen.Cache.Hinted = append(seen.Cache.Hinted, volumes.Release{Runner: hint.Runner, LastUsed: hint.LastUsed.Time})
	}
}

// create leases a volume, if the pool has a cache, and then creates the pod. A pod whose lease fails gets an emptyDir.
func (e *executor) create(ctx context.Context, action runner.Action) runner.Result {
	leased, claim := e.lease(ctx, action), ""
	switch {
	case leased.Stale:
		// The pool decides again after a new list, which costs less than a cold start.
		return runner.Result{Gone: true, Lease: leased}
	case leased.Volume != nil:
		claim = action.Lease.Volume.Name
	}
	// The process may have been frozen while it waited for the claim.
	if !e.leading() {
		return runner.Result{Lease: leased, Problem: problem.New(v1alpha1.ReasonWriteFailed, "This replica of the operator has stopped leading.")}
	}
	result := e.createPod(ctx, action, claim)
	result.Lease = leased
	return result
}

func (e *executor) lease(ctx context.Context, action runner.Action) volumes.Outcome {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	switch volume := action.Lease.Volume; action.Lease.Kind {
	case volumes.Fresh:
		return kube.CreateVolume(ctx, e.kube, e.gar, volume.Name, action.Runner)
	case volumes.Reuse:
		return kube.LeaseVolume(ctx, e.kube, e.gar.Namespace, volume, action.Runner)
	default:
		return volumes.Outcome{}
	}
}

// leaseFields describes the volume of a Create for the log.
func leaseFields(action runner.Action, result runner.Result) []any {
	switch lease := action.Lease; {
	case lease.Kind == "":
		return nil
	case result.Lease.Stale:
		return []any{"volume", lease.Volume.Name, "skipped", "the claim has changed"}
	case result.Lease.Problem != nil:
		return []any{"lease", volumes.Empty, "leaseFailed", result.Lease.Problem.Error()}
	default:
		return []any{"lease", lease.Kind, "volume", lease.Volume.Name}
	}
}

// cacheStatus keeps the last operator's report until the claims have been read.
func cacheStatus(gar *v1alpha1.GithubActionRunner, sum *volumes.Summary) *v1alpha1.CacheStatus {
	if sum == nil {
		return nil
	}
	var status v1alpha1.CacheStatus
	if sum.Listed {
		status.InUse, status.Free, status.Deleting = sum.InUse, sum.Free, sum.Deleting
	} else if gar.Status.Cache != nil {
		status = *gar.Status.Cache
	}
	status.WarmStarts, status.ColdStarts = sum.Starts[volumes.WarmStart], sum.Starts[volumes.FreshStart]+sum.Starts[volumes.EmptyStart]
	return &status
}

// hintedReleases returns what the next operator needs to reuse the free volumes. They change together with the number
// of pods, so they cost no status write of their own.
func hintedReleases(gar *v1alpha1.GithubActionRunner, sum *volumes.Summary) (hints []v1alpha1.CacheRelease) {
	switch {
	case sum == nil:
		return nil
	case !sum.Listed:
		return gar.Status.Hints.Known().CacheReleases
	}
	for _, release := range sum.Releases[:min(len(sum.Releases), v1alpha1.MaxHintedReleases)] {
		hints = append(hints, v1alpha1.CacheRelease{Runner: release.Runner, LastUsed: metav1.NewTime(release.LastUsed.Truncate(time.Second))})
	}
	return hints
}
