package controllers

import (
	"cmp"
	"context"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand/scaleset"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// staleSessionTimeout is how long a deleted pool waits for another session on its scale set to end. A session that a
// crash left behind expires by then. One that lasts belongs to a second owner, who then keeps the set.
const staleSessionTimeout = 2 * time.Minute

// deletion is how far a deleted pool has come, once its runners are gone.
type deletion struct {
	cleaningUp bool
	// waitingFor is the step that is failing, if one is.
	waitingFor *problem.Problem
	// left says what remains at GitHub. It is set when the pool gives up on that.
	left *problem.Problem
}

// syncDeletion removes the scale set of a deleted pool that has no runners left, and then its finalizer.
func (r *Reconciler) syncDeletion(p *poolState, seen *observation, plan pool.Plan) {
	if lastGood := p.github.lastGood; lastGood != nil && seen.Listing.Problem.Denied() {
		// Both credentials are denied. The plan retries only the current ones.
		lastGood.Refresh(seen.now)
	}
	if p.deletion.waitingFor = p.tasks.jobPods.Problem(); !plan.Release {
		return
	}
	p.deletion.cleaningUp = true
	setDone, setLeft := p.deleteScaleSet(seen)
	p.deletion.waitingFor = cmp.Or(p.tasks.finalizer.RemoveProblem(), setLeft, p.deletion.waitingFor)
	if overdue := seen.now.After(plan.CleanupDeadline.Add(staleSessionTimeout)); !overdue && (!setDone || !p.tasks.jobPods.Done()) {
		return
	}

	switch {
	case plan.Abandoned:
		p.deletion.left = problem.New(v1alpha1.ReasonRegistrationsLeft,
			"The pool could not clean up at GitHub, so offline runners or its scale set may remain there.").
			WithFix("Remove the runners with: kubectl gar prune --prefix %s %s", p.names.Prefix(), scopeFlags(&seen.gar.Spec))
		if earlier := p.names.EarlierPrefix(); earlier != p.names.Prefix() {
			p.deletion.left = p.deletion.left.WithFix("%s (and with --prefix %s, for runners from an earlier release)", p.deletion.left.Fix, earlier)
		}
	case setLeft != nil:
		p.deletion.left = problem.New(v1alpha1.ReasonRegistrationsLeft, "The pool's scale set was left at GitHub. %s", setLeft.Message).
			WithFix("%s", setLeft.Fix)
	case !setDone:
		// The time is up, but a call in flight still gets its answer.
		return
	}
	p.tasks.finalizer.Remove(p.scheduler, r.kube, seen.gar)
}

// deleteScaleSet reports whether there is no more reason to wait for the scale set, and why it is still there, if it
// should not be.
func (p *poolState) deleteScaleSet(seen *observation) (done bool, left *problem.Problem) {
	switch {
	case !seen.gar.Spec.UsesScaleSet() || seen.gar.Spec.OnStandby() || seen.client == nil:
		return true, nil
	case seen.scaleSetConflict.pending:
		return false, nil
	case seen.scaleSetConflict.winner != nil:
		return true, nil
	}
	// The open source goes first, because it has to close its session.
	var attempts []func(context.Context) error
	if open := p.source.scaleSet(); open != nil {
		attempts = append(attempts, open.Delete)
	}
	options := scaleSetOptions(p, seen, 0)
	for _, gh := range []*github.Client{p.github.current, p.github.lastGood} {
		if gh != nil && gh != p.source.config.client {
			attempts = append(attempts, func(ctx context.Context) error {
				set := scaleset.Open(gh, options)
				defer set.Close()
				return set.Delete(ctx)
			})
		}
	}
	p.tasks.scaleSet.Sync(p.scheduler, p.github.changes, attempts)
	return p.tasks.scaleSet.Result(p.github.changes, seen.now, min(staleSessionTimeout, seen.Settings.DrainTimeout))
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

// unmanaged reports whether a deleted pool needs no more work: its finalizer is gone, or its pods are to be orphaned.
func unmanaged(gar *v1alpha1.GithubActionRunner) bool {
	return gar.DeletionTimestamp != nil && (!controllerutil.ContainsFinalizer(gar, v1alpha1.PoolFinalizer) ||
		controllerutil.ContainsFinalizer(gar, metav1.FinalizerOrphanDependents))
}

// forget stops all work for a pool that is gone or unmanaged, and removes the finalizers that nothing else would.
func (r *Reconciler) forget(key client.ObjectKey, gar *v1alpha1.GithubActionRunner) {
	r.drop(key)
	r.removeLegacyFinalizers(key, r.pods.take(key, ownership{}, nil).orphaned)
	if controllerutil.ContainsFinalizer(gar, v1alpha1.PoolFinalizer) {
		r.cleanUp(key, string(gar.UID), func(ctx context.Context) error {
			_, err := tasks.PatchFinalizer(ctx, r.kube, gar, controllerutil.RemoveFinalizer)
			return err
		})
	}
}

// removeLegacyFinalizers removes GARO's finalizer from pods whose pool is gone.
func (r *Reconciler) removeLegacyFinalizers(key client.ObjectKey, pods []runner.Pod) {
	for _, pod := range pods {
		r.cleanUp(key, string(pod.UID), func(ctx context.Context) error {
			_, err := patchPod(ctx, r.kube, key.Namespace, pod, withoutLegacyFinalizer())
			return client.IgnoreNotFound(err)
		})
	}
}

// cleanUp removes an object's finalizer in the background, unless that is already in flight. It needs no pool state.
// The reconcile that follows finds out whether the write has to be repeated.
func (r *Reconciler) cleanUp(key client.ObjectKey, uid string, write func(context.Context) error) {
	r.cleanups.DoChan(uid, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), kubeTimeout)
		defer cancel()
		if err := write(ctx); err != nil {
			ctrl.Log.Error(err, "Could not remove a finalizer", "pool", key.String())
		}
		r.pools.enqueueAt(key, r.Clock.Now().Add(recheckInterval))
		return nil, nil
	})
}
