package controllers

import (
	"cmp"
	"context"
	"math"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// budgetLinger is how long a disruption budget outlasts the pool's last job. A budget that stays unmet for 15
	// minutes sets off kube-prometheus's KubePdbNotEnoughHealthyPods.
	budgetLinger = 10 * time.Minute
	// budgetCheck is how often a budget is read, in case somebody deleted it.
	budgetCheck = time.Minute
)

// keepDisruptionBudget makes evictions wait for busy pods, while the pool has lately had any.
func (r *round) keepDisruptionBudget(sum pool.Summary) {
	if r.gar.DeletionTimestamp != nil {
		return
	}
	if sum.Busy > 0 {
		r.chores.busyAt = r.now
	}
	// Pods have no scale subresource to take a share of, so the budget asks for every pod that could be busy.
	minAvailable, keepFor := 0, forever
	if end := r.chores.busyAt.Add(budgetLinger); r.now.Before(end) {
		minAvailable, keepFor = min(max(r.gar.Spec.MaxRunners, sum.Busy), math.MaxInt32), budgetCheck
		r.again(end)
	}
	c, reconciler, gar := &r.chores.budget, r.Reconciler, r.gar
	c.keep(r, minAvailable, keepFor, func(ctx context.Context) (none, error) {
		return none{}, reconciler.setDisruptionBudget(ctx, gar, minAvailable)
	})
	if c.problem != nil && c.problem.Reason == v1alpha1.ReasonNoDisruptionBudget {
		r.degraded = cmp.Or(r.degraded, c.problem)
	}
}

// setDisruptionBudget deletes the budget for a minAvailable of 0.
func (r *Reconciler) setDisruptionBudget(ctx context.Context, gar *v1alpha1.GithubActionRunner, minAvailable int) error {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: childMeta(gar, gar.Name+"-busy")}
	found := &policyv1.PodDisruptionBudget{}
	wanted := intstr.FromInt(minAvailable)
	err := r.live.Get(ctx, client.ObjectKeyFromObject(budget), found)
	upToDate := metav1.IsControlledBy(found, gar) && ptr.Equal(found.Spec.MinAvailable, &wanted)
	ours := claim(gar, found)
	switch {
	case err != nil && !apierrors.IsNotFound(err):
	case minAvailable == 0 && ours:
		err = client.IgnoreNotFound(r.GetClient().Delete(ctx, found, client.Preconditions{UID: &found.UID}))
	case minAvailable == 0 || upToDate:
		return nil
	case err == nil && !ours:
		return noBudget(nameTaken("PodDisruptionBudget", budget.Name))
	default:
		if ours {
			budget = found
		}
		budget.Spec = policyv1.PodDisruptionBudgetSpec{
			MinAvailable: &wanted,
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelPool: gar.Name, v1alpha1.LabelBusy: "true"}},
		}
		err = r.save(ctx, budget)
	}
	if err == nil {
		return nil
	}
	failed := writeFailed("keep PodDisruptionBudget "+budget.Name, err)
	if apierrors.IsForbidden(err) {
		return noBudget(failed)
	}
	return failed
}

func noBudget(why *problem.Problem) *problem.Problem {
	return problem.New(v1alpha1.ReasonNoDisruptionBudget, "A node drain is not held back for busy runners. %s", why.Error())
}
