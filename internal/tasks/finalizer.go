package tasks

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Finalizer adds and removes the pool's finalizer.
type Finalizer struct {
	// The input is the resource version that was patched, and the value is the revision after the patch.
	add, remove task[string, uint64]
}

// Added reports whether the pool has the finalizer, even if the cache does not show it yet.
func (f *Finalizer) Added(gar *v1alpha1.GithubActionRunner) bool {
	last := f.add.latest()
	return controllerutil.ContainsFinalizer(gar, v1alpha1.PoolFinalizer) || last != nil && kube.Revision(gar) < last.value
}

// AddProblem returns why the finalizer could not be added.
func (f *Finalizer) AddProblem() *problem.Problem { return f.add.problem() }

// RemoveProblem returns why the finalizer could not be removed.
func (f *Finalizer) RemoveProblem() *problem.Problem { return f.remove.problem() }

// Add starts to add the finalizer, unless the pool has it.
func (f *Finalizer) Add(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner) {
	if !f.Added(gar) {
		f.add.every(s, time.Second, gar.ResourceVersion, func(ctx context.Context) (uint64, error) {
			return PatchFinalizer(ctx, c, gar, controllerutil.AddFinalizer)
		})
	}
}

// Remove starts to remove the finalizer.
func (f *Finalizer) Remove(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner) {
	f.remove.every(s, time.Second, gar.ResourceVersion, func(ctx context.Context) (uint64, error) {
		return PatchFinalizer(ctx, c, gar, controllerutil.RemoveFinalizer)
	})
}

// PatchFinalizer applies edit to the pool's finalizers, and returns the pool's new revision, or 0 if nothing was
// written. A conflict is not an error: the caller tries again with the newer pool.
func PatchFinalizer(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner, edit func(client.Object, string) bool) (uint64, error) {
	// Only metadata is sent and read back, so the spec is never written.
	before := &metav1.PartialObjectMetadata{ObjectMeta: gar.ObjectMeta}
	before.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	after := before.DeepCopy()
	if !edit(after, v1alpha1.PoolFinalizer) {
		return 0, nil
	}
	switch err := c.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return 0, nil
	case err != nil:
		return 0, kube.CallFailed("change the pool's finalizer", err)
	}
	return kube.Revision(after), nil
}
