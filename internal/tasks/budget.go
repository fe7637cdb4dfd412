package tasks

import (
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
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// budgetLinger is how long the PodDisruptionBudget outlasts the pool's last job. One that stays unmet for 15
	// minutes fires kube-prometheus's alert KubePdbNotEnoughHealthyPods.
	budgetLinger = 10 * time.Minute
	// budgetInterval is how often it is read, in case somebody deleted it or granted a missing permission.
	budgetInterval = time.Minute
)

// DisruptionBudget keeps a PodDisruptionBudget that makes evictions wait for busy pods.
type DisruptionBudget struct {
	// The input is minAvailable. The value is a problem that only an administrator can fix, and so is retried slowly.
	task      task[int, *problem.Problem]
	keepUntil time.Time
}

// Problem returns why the pool cannot have a PodDisruptionBudget.
func (b *DisruptionBudget) Problem() *problem.Problem {
	if last := b.task.latest(); last != nil {
		return last.value
	}
	return nil
}

// Sync creates the PodDisruptionBudget if the pool has had a busy runner recently, and otherwise deletes it.
func (b *DisruptionBudget) Sync(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner, busy int) {
	if busy > 0 {
		b.keepUntil = s.Now().Add(budgetLinger)
	}
	minAvailable := 0
	if s.Now().Before(b.keepUntil) {
		// Pods have no scale subresource to take a percentage of, so the budget asks for every pod that could be busy.
		minAvailable = min(max(gar.Spec.MaxRunners, busy), math.MaxInt32)
		s.EnqueueAt(b.keepUntil)
	}
	work := func(ctx context.Context) (*problem.Problem, error) { return writeBudget(ctx, c, gar, minAvailable) }
	if minAvailable == 0 && b.Problem() == nil {
		b.task.once(s, minAvailable, work)
	} else {
		b.task.every(s, budgetInterval, minAvailable, work)
	}
}

// writeBudget deletes the PodDisruptionBudget for a minAvailable of 0.
func writeBudget(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner, minAvailable int) (*problem.Problem, error) {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: kube.ChildMeta(gar, gar.Name+"-busy")}
	found := &policyv1.PodDisruptionBudget{}
	wanted := intstr.FromInt(minAvailable)
	err := c.GetChild(ctx, gar, budget.Name, found)
	upToDate := metav1.IsControlledBy(found, gar) && ptr.Equal(found.Spec.MinAvailable, &wanted)
	owned := kube.Claim(gar, found)
	switch {
	case err != nil && !apierrors.IsNotFound(err):
	case minAvailable == 0 && owned:
		err = client.IgnoreNotFound(c.Delete(ctx, found, client.Preconditions{UID: &found.UID}))
	case minAvailable == 0 || upToDate:
		return nil, nil
	case err == nil && !owned:
		return noBudget(kube.NameTaken("PodDisruptionBudget", budget.Name)), nil
	default:
		if owned {
			budget = found
		}
		budget.Spec = policyv1.PodDisruptionBudgetSpec{
			MinAvailable: &wanted,
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelPool: gar.Name, v1alpha1.LabelBusy: "true"}},
		}
		err = c.Save(ctx, budget)
	}
	if apierrors.IsForbidden(err) {
		return noBudget(kube.CallFailed("keep PodDisruptionBudget "+budget.Name, err)), nil
	}
	return nil, err
}

func noBudget(cause *problem.Problem) *problem.Problem {
	return problem.New(v1alpha1.ReasonNoDisruptionBudget, "A node drain is not held back for busy runners. %s", cause.Message).
		WithFix("%s", cause.Fix)
}
