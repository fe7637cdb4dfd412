package controllers

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// staleSessionLimit is how long a deleted pool waits for somebody else's session on its scale set to end. One that a
// crash left behind does. A real second owner's does not, and the set is then that owner's.
const staleSessionLimit = 2 * time.Minute

// letGo holds for a deleted pool that is none of our business any more: it was freed, or its pods are to be kept.
func letGo(gar *v1alpha1.GithubActionRunner) bool {
	return gar.DeletionTimestamp != nil && (!controllerutil.ContainsFinalizer(gar, v1alpha1.PoolFinalizer) ||
		controllerutil.ContainsFinalizer(gar, metav1.FinalizerOrphanDependents))
}

// forget ends all work for a pool that is gone or let go.
func (r *Reconciler) forget(ctx context.Context, key types.NamespacedName, gar *v1alpha1.GithubActionRunner) error {
	r.drop(key)
	if _, err := r.editFinalizers(ctx, gar, controllerutil.RemoveFinalizer); err != nil {
		return err
	}
	return r.freePods(ctx, key.Namespace, r.pods.take(key, "", nil).stranded)
}

func (r *round) finalized() bool {
	return controllerutil.ContainsFinalizer(r.gar, v1alpha1.PoolFinalizer) || revision(r.gar) < r.finalizedAt
}

func (r *round) addFinalizer(ctx context.Context) (err error) {
	if !r.finalized() {
		r.finalizedAt, err = r.editFinalizers(ctx, r.gar, controllerutil.AddFinalizer)
	}
	return err
}

// editFinalizers returns the pool's new revision, or 0 if nothing was written. A conflict is no error: the newer
// pool is on its way through the cache, and brings a reconcile with it.
func (r *Reconciler) editFinalizers(ctx context.Context, gar *v1alpha1.GithubActionRunner, edit func(client.Object, string) bool) (uint64, error) {
	// Only metadata is sent and read back, so the spec is never written to.
	before := &metav1.PartialObjectMetadata{ObjectMeta: gar.ObjectMeta}
	before.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	after := before.DeepCopy()
	if !edit(after, v1alpha1.PoolFinalizer) {
		return 0, nil
	}
	err := r.GetClient().Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	switch {
	case apierrors.IsConflict(err):
		r.queue.AddAfter(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(gar)}, time.Second)
		return 0, nil
	case apierrors.IsNotFound(err):
		return 0, nil
	case err != nil:
		return 0, writeFailed("change the pool's finalizer", err)
	}
	return revision(after), nil
}

// release removes what is left of a deleted pool beside its runners, then its finalizer, and reports whether it did.
func (r *round) release(ctx context.Context, plan pool.Plan, facts pool.Facts) (bool, error) {
	overdue := r.now.After(plan.LastTry.Add(staleSessionLimit))
	setGone, setLeft := true, (*problem.Problem)(nil)
	if !plan.Abandoned || r.link.scaleSet != nil && !facts.Listing.Problem.Denied() {
		setGone, setLeft = r.deleteScaleSet(facts, overdue)
	}
	if !setGone || !r.jobPodsRemoved() && !overdue {
		r.again(r.now.Add(recheck))
		return false, nil
	}

	switch {
	case plan.Abandoned:
		r.warn(problem.New(v1alpha1.ReasonRegistrationsLeft,
			"The pool could not clean up at GitHub, so offline runners or its scale set may remain there. "+
				"Remove the runners with: kubectl gar prune --prefix %s %s", r.names.Prefix(), scopeFlags(&r.gar.Spec)))
	case setLeft != nil:
		r.warn(problem.New(v1alpha1.ReasonRegistrationsLeft, "The pool's scale set was left at GitHub. %s", setLeft.Error()))
	}
	_, err := r.editFinalizers(ctx, r.gar, controllerutil.RemoveFinalizer)
	return true, err
}

// scopeFlags names a pool's scope as the commands take it.
func scopeFlags(spec *v1alpha1.GithubActionRunnerSpec) string {
	var flags []string
	for _, flag := range [][2]string{
		{"--github-url", spec.GitHubURL}, {"--enterprise", spec.Enterprise}, {"--organization", spec.Organization}, {"--repository", spec.Repository},
	} {
		if flag[1] != "" {
			flags = append(flags, flag[:]...)
		}
	}
	return strings.Join(flags, " ")
}

// deleteScaleSet reports whether the scale set needs no more waiting for, and why if it is left in place.
func (r *round) deleteScaleSet(facts pool.Facts, overdue bool) (settled bool, left *problem.Problem) {
	set, c := r.link.scaleSet, &r.chores.scaleSet
	if set == nil {
		return !r.gar.Spec.UsesScaleSet(), nil
	}
	if !c.keep(r, none{}, forever, func(ctx context.Context) (none, error) { return none{}, set.Delete(ctx) }) {
		return false, nil
	}
	if c.problem == nil {
		return true, nil
	}
	r.fault = c.problem
	waited := r.now.After(facts.DeletedAt.Add(min(staleSessionLimit, facts.Settings.DrainTimeout)))
	return overdue || c.problem.Denied() || c.problem.Reason == v1alpha1.ReasonSessionHeldElsewhere && waited, c.problem
}
