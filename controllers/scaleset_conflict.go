package controllers

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// scaleSetIndex is the cache's index of pools by the scale set that they name.
	scaleSetIndex = "scaleSet"
	// conflictTimeout is how long a pool waits to learn whether an older pool can serve.
	conflictTimeout = 30 * time.Second
)

// priority ranks the pools that name one scale set. The highest wins its session, and among equals the oldest. Neither
// depends on which pool was reconciled first, so the same pool wins after a restart.
type priority int32

const (
	// undecided pools have not had GitHub's first answer.
	undecided priority = iota
	// ineligible pools have no working credentials, are on standby, or are deleted and have no pods. They never keep a
	// set from another pool.
	ineligible
	// paused pools have working credentials, but are suspended, draining or misconfigured.
	paused
	// serving pools can take jobs.
	serving
)

// priorityOf classifies a pool. Until the first call with new credentials has ended, it keeps its previous priority.
func priorityOf(seen *observation, previous priority) priority {
	switch {
	case seen.client == nil, seen.Settings.Standby, seen.Listing.Problem.Denied(), seen.sourceDenied, seen.deleting() && len(seen.Pods) == 0:
		return ineligible
	case seen.Listing.At.IsZero() || !seen.hasFinalizer:
		if seen.Listing.Problem != nil || previous == undecided && seen.Frozen != nil {
			return ineligible
		}
		return previous
	case seen.deleting() || seen.Settings.Suspend || seen.Frozen != nil:
		return paused
	default:
		return serving
	}
}

// scaleSetConflict is the outcome of comparing a pool with the others that name its scale set.
type scaleSetConflict struct {
	priority priority
	others   []client.ObjectKey
	// winner is set if another pool wins the scale set.
	winner *v1alpha1.GithubActionRunner
	// pending is set while the outcome may still change, because some pool's priority is not yet published.
	pending bool
}

// scaleSetID identifies the scale set that a pool names. It is the function of scaleSetIndex.
func (r *Reconciler) scaleSetID(object client.Object) []string {
	gar := object.(*v1alpha1.GithubActionRunner)
	host, err := r.Policy.HostOf(gar)
	if err != nil || !gar.Spec.UsesScaleSet() {
		return nil
	}
	id := fmt.Sprintf("%s %s %q %q", host.API, github.ScopeOf(&gar.Spec), cmp.Or(gar.Spec.RunnerGroup, "Default"), gar.ScaleSetName())
	return []string{strings.ToLower(id)}
}

// listPoolsOfScaleSet returns the pools that name the same scale set as gar, gar included.
func (r *Reconciler) listPoolsOfScaleSet(ctx context.Context, gar *v1alpha1.GithubActionRunner) ([]v1alpha1.GithubActionRunner, error) {
	var pools v1alpha1.GithubActionRunnerList
	for _, id := range r.scaleSetID(gar) {
		if err := r.kube.List(ctx, &pools, client.MatchingFields{scaleSetIndex: id}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing the pools of a scale set: %w", err)
		}
	}
	return pools.Items, nil
}

func (r *Reconciler) resolveConflict(p *poolState, seen *observation, others []v1alpha1.GithubActionRunner) scaleSetConflict {
	published := priority(p.priority.Load())
	result := scaleSetConflict{priority: priorityOf(seen, published)}
	best, bestPriority := seen.gar, result.priority
	for i := range others {
		other := &others[i]
		key := client.ObjectKeyFromObject(other)
		if key == p.key || unmanaged(other) {
			continue
		}
		result.others = append(result.others, key)
		otherPriority := undecided
		if state := r.pools.get(key); state != nil && state.uid == other.UID {
			otherPriority = priority(state.priority.Load())
		}
		switch {
		case otherPriority == undecided:
			mayWin := result.priority < serving || older(other, seen.gar)
			result.pending = result.pending || mayWin && seen.now.Before(p.createdAt.Add(conflictTimeout))
		case otherPriority == ineligible:
		case otherPriority > bestPriority, otherPriority == bestPriority && older(other, best):
			best, bestPriority, result.winner = other, otherPriority, other
		}
	}
	// A deleted pool publishes its priority before it leaves the set to another. Otherwise two that are deleted
	// together could each leave it to the other.
	result.pending = result.pending || seen.deleting() && result.winner != nil && result.priority != published
	return result
}

// older orders pools by age. Creation times have whole seconds, so names break a tie.
func older(a, b *v1alpha1.GithubActionRunner) bool {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) < 0
}

// problem names the winner. That may be another tenant's pool, so it is named only to a pool whose own credentials
// GitHub accepts for the same scope.
func (c scaleSetConflict) problem(gar *v1alpha1.GithubActionRunner) *problem.Problem {
	if c.winner == nil || c.priority < paused {
		return nil
	}
	return problem.New(v1alpha1.ReasonSessionHeldElsewhere,
		"Pool %s names scale set %q too and holds its session, so this pool hears of no jobs and starts no runners.",
		client.ObjectKeyFromObject(c.winner), gar.ScaleSetName()).
		WithFix("Delete or suspend one of the two, or replace this pool with one whose spec.scaling.scaleSet.name differs.")
}

// publishPriority lets the other pools that name the scale set see a change of this pool's priority.
func (r *Reconciler) publishPriority(p *poolState, result scaleSetConflict) {
	if priority(p.priority.Swap(int32(result.priority))) != result.priority {
		if result.pending {
			p.scheduler.Enqueue()
		}
		for _, other := range result.others {
			r.pools.enqueue(other)
		}
	}
}
