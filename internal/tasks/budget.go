package tasks

import (
	"context"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// budgetInterval is how often the PodDisruptionBudget is read while jobs run or it cannot be written, in case somebody
// deleted it or granted a missing permission.
const budgetInterval = time.Minute

// budgetGoal is what should become of a pool's PodDisruptionBudget.
type budgetGoal int

const (
	// budgetIfFound corrects a budget and creates none. An earlier release may have left one that is unmet.
	budgetIfFound budgetGoal = iota
	budgetPresent
	budgetAbsent
)

// DisruptionBudget keeps a PodDisruptionBudget that makes evictions wait for busy pods.
type DisruptionBudget struct {
	// The value is a problem that only an administrator can fix, and so is retried slowly.
	task    task[budgetGoal, *problem.Problem]
	hadPods bool
}

// Problem returns why the PodDisruptionBudget is not as the pool asks.
func (b *DisruptionBudget) Problem() *problem.Problem {
	if last := b.task.latest(); last != nil {
		return last.value
	}
	return nil
}

// Sync creates the PodDisruptionBudget with the pool's first pod, so that it is there before the first busy label. It
// then stays, and costs a job no write.
func (b *DisruptionBudget) Sync(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner, pods, busy int) {
	b.hadPods = b.hadPods || pods > 0
	goal := budgetIfFound
	switch {
	case !ptr.Deref(gar.Spec.DisruptionBudget, true):
		goal = budgetAbsent
	case b.hadPods:
		goal = budgetPresent
	}
	work := func(ctx context.Context) (*problem.Problem, error) { return writeBudget(ctx, c, gar, goal) }
	if goal == budgetPresent && busy > 0 || b.Problem() != nil {
		b.task.every(s, budgetInterval, goal, work)
	} else {
		b.task.once(s, goal, work)
	}
}

// budgetSpec sets neither minAvailable nor maxUnavailable. Kubernetes then expects no pods and desires none, so the
// budget is never unmet. It allows no disruption while it expects no pods, and lets an unready pod go only while it
// desires some. No number does as well: one above the count of busy pods is unmet, and one below it allows an eviction.
func budgetSpec(gar *v1alpha1.GithubActionRunner) policyv1.PodDisruptionBudgetSpec {
	return policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelPool: gar.Name, v1alpha1.LabelBusy: "true"}},
	}
}

func writeBudget(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner, goal budgetGoal) (*problem.Problem, error) {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: kube.ChildMeta(gar, gar.Name+"-busy")}
	found := &policyv1.PodDisruptionBudget{}
	err := c.GetChild(ctx, gar, budget.Name, found)
	upToDate := metav1.IsControlledBy(found, gar) && hasBudgetSpec(gar, found)
	owned := kube.Claim(gar, found)
	switch {
	case err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err):
		return nil, err
	case goal != budgetPresent && !owned:
		return nil, nil
	case goal == budgetAbsent:
		return deleteBudget(ctx, c, found)
	case upToDate:
		return nil, nil
	case err == nil && !owned:
		return noBudget(kube.NameTaken("PodDisruptionBudget", budget.Name)), nil
	case !apierrors.IsForbidden(err):
		if owned {
			budget = found
		}
		budget.Spec = budgetSpec(gar)
		err = c.Save(ctx, budget)
	}
	if !apierrors.IsForbidden(err) && !kube.Refused(err) {
		return nil, err
	}
	cause := kube.CallFailed("keep PodDisruptionBudget "+budget.Name, err)
	if cause.Fix == "" {
		cause = cause.WithFix("Exempt it from the policy that refuses it, or set spec.disruptionBudget to false.")
	}
	return noBudget(cause), nil
}

// hasBudgetSpec ignores unhealthyPodEvictionPolicy, which a cluster's policy may add again after each write.
func hasBudgetSpec(gar *v1alpha1.GithubActionRunner, budget *policyv1.PodDisruptionBudget) bool {
	spec := budget.Spec
	spec.UnhealthyPodEvictionPolicy = nil
	return equality.Semantic.DeepEqual(spec, budgetSpec(gar))
}

func deleteBudget(ctx context.Context, c kube.Client, budget *policyv1.PodDisruptionBudget) (*problem.Problem, error) {
	err := client.IgnoreNotFound(c.Delete(ctx, budget, client.Preconditions{UID: &budget.UID}))
	if !apierrors.IsForbidden(err) && !kube.Refused(err) {
		return nil, err
	}
	return problem.New(v1alpha1.ReasonNoDisruptionBudget, "A node drain is still held back, although spec.disruptionBudget is false. %s",
		kube.CallFailed("delete PodDisruptionBudget "+budget.Name, err).Message).WithFix("Delete it by hand."), nil
}

func noBudget(cause *problem.Problem) *problem.Problem {
	return problem.New(v1alpha1.ReasonNoDisruptionBudget, "A node drain is not held back for busy runners. %s", cause.Message).
		WithFix("%s", cause.Fix)
}
