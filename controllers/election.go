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
	// electionTimeout is how long a pool waits to learn whether an older pool can serve.
	electionTimeout = 30 * time.Second
)

// fitness is how good a pool's claim to its scale set is. Of the pools that name one scale set, the fittest wins it, and
// among equals the oldest. Neither depends on which pool was reconciled first, so a restart elects the same pool.
type fitness int32

const (
	// undecided pools have not had GitHub's first answer.
	undecided fitness = iota
	// unfit pools have no working credentials, or are deleted and have no pods. They never keep a set from another pool.
	unfit
	// paused pools have working credentials, but are suspended, draining or misconfigured.
	paused
	// serving pools can take jobs.
	serving
)

// fitnessOf classifies a pool. While GitHub has not answered new credentials, the pool keeps its previous fitness.
func fitnessOf(seen *observation, previous fitness) fitness {
	switch {
	case seen.client == nil, seen.Listing.Problem.Denied(), seen.sourceDenied, seen.deleting() && len(seen.Pods) == 0:
		return unfit
	case seen.Listing.At.IsZero() || !seen.finalized:
		if previous == undecided && (seen.Listing.Problem != nil || seen.Frozen != nil) {
			return unfit
		}
		return previous
	case seen.deleting() || seen.Settings.Suspend || seen.Frozen != nil:
		return paused
	default:
		return serving
	}
}

// election is the outcome of comparing a pool with the others that name its scale set.
type election struct {
	fitness fitness
	rivals  []client.ObjectKey
	// winner is set if another pool wins the scale set.
	winner *v1alpha1.GithubActionRunner
	// pending is set while an undecided pool may still turn out to win it.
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

// listRivals returns the pools that name the same scale set as gar, gar included.
func (r *Reconciler) listRivals(ctx context.Context, gar *v1alpha1.GithubActionRunner) ([]v1alpha1.GithubActionRunner, error) {
	var pools v1alpha1.GithubActionRunnerList
	for _, id := range r.scaleSetID(gar) {
		if err := r.kube.List(ctx, &pools, client.MatchingFields{scaleSetIndex: id}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing the pools of a scale set: %w", err)
		}
	}
	return pools.Items, nil
}

func (r *Reconciler) elect(p *poolState, seen *observation, rivals []v1alpha1.GithubActionRunner) election {
	result := election{fitness: fitnessOf(seen, fitness(p.fitness.Load()))}
	best, bestFitness := seen.gar, result.fitness
	for i := range rivals {
		rival := &rivals[i]
		key := client.ObjectKeyFromObject(rival)
		if key == p.key || unmanaged(rival) {
			continue
		}
		result.rivals = append(result.rivals, key)
		rivalFitness := undecided
		if state := r.pools.get(key); state != nil && state.uid == rival.UID {
			rivalFitness = fitness(state.fitness.Load())
		}
		switch {
		case rivalFitness == undecided:
			mayWin := result.fitness < serving || older(rival, seen.gar)
			result.pending = result.pending || mayWin && seen.now.Before(p.createdAt.Add(electionTimeout))
		case rivalFitness == unfit:
		case rivalFitness > bestFitness, rivalFitness == bestFitness && older(rival, best):
			best, bestFitness, result.winner = rival, rivalFitness, rival
		}
	}
	return result
}

// older orders pools by age. Creation times have whole seconds, so names break a tie.
func older(a, b *v1alpha1.GithubActionRunner) bool {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) < 0
}

// problem names the winner. That may be another tenant's pool, so it is named only to a pool whose own credentials
// GitHub accepts for the same scope.
func (e election) problem(gar *v1alpha1.GithubActionRunner) *problem.Problem {
	if e.winner == nil || e.fitness < paused {
		return nil
	}
	return problem.New(v1alpha1.ReasonSessionHeldElsewhere,
		"Pool %s names scale set %q too and holds its session, so this pool hears of no jobs and starts no runners.",
		client.ObjectKeyFromObject(e.winner), gar.ScaleSetName()).
		WithFix("Delete or suspend one of the two, or replace this pool with one whose spec.scaling.scaleSet.name differs.")
}

// publishFitness lets the pool's rivals see a change of its fitness.
func (r *Reconciler) publishFitness(p *poolState, result election) {
	if fitness(p.fitness.Swap(int32(result.fitness))) != result.fitness {
		for _, rival := range result.rivals {
			r.pools.enqueue(rival)
		}
	}
}
