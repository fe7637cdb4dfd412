package main

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// lifecycleFaults delete only pools whose credentials keep working. With none, a pool is let go with a warning.
func lifecycleFaults() []fault {
	hasSet := func(k kind) bool { return k.has(scaleSet) && k.hasOwnToken() }
	hasNoSet := func(k kind) bool { return !k.has(scaleSet) && k.hasOwnToken() }
	return []fault{
		{name: "a scale set's pool is deleted, and made again", inject: recreate(metav1.DeletePropagationBackground), fits: hasSet, slow: true},
		{name: "the pool is deleted, and made again", inject: recreate(metav1.DeletePropagationBackground), fits: hasNoSet, slow: true, short: true},
		{name: "the pool is deleted in the foreground, and made again", inject: recreate(metav1.DeletePropagationForeground), fits: kind.hasOwnToken, slow: true},
		{name: "the pool is restored from a backup", inject: restore, fits: kind.hasOwnToken, slow: true},
		{name: "the template changes under long-lived runners", inject: rollOut, fits: func(k kind) bool { return !k.ephemeral() }, short: true},
		{name: "the template changes under one-job runners", inject: rollOut, fits: kind.ephemeral},
	}
}

func (in *injection) storedPool(ctx context.Context) (stored *v1alpha1.GithubActionRunner, err error) {
	err = retry(ctx, func() (err error) { stored, err = in.Pool(ctx, in.pool.name); return err })
	return stored, err
}

func rollOut(ctx context.Context, in *injection) error {
	in.addLoad()
	in.hits++
	return retry(ctx, func() error {
		return in.EditPool(ctx, in.pool.name, func(stored *v1alpha1.GithubActionRunner) {
			stored.Spec.PodTemplateSpec.Metadata.Annotations = map[string]string{"edition": fmt.Sprint(in.random.Uint32())}
		})
	})
}

func recreate(propagation metav1.DeletionPropagation) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		old, awaitCollector, err := in.markOwner(ctx)
		if err != nil {
			return err
		}
		_, release := in.holdJob(ctx)
		if propagation == metav1.DeletePropagationForeground {
			// The garbage collector deletes the pods, without asking GitHub.
			in.recordDisruption(deletion(in.pool, runner.NewNames(old.Name, old.UID).Prefix()))
		}
		err = retry(ctx, func() error {
			return client.IgnoreNotFound(in.DeletePool(ctx, old.Name, client.PropagationPolicy(propagation)))
		})
		if time.AfterFunc(in.faultDuration, release); err != nil {
			return err
		}
		in.hits++
		gone := func() bool {
			_, err := in.Pool(ctx, old.Name)
			sleep(ctx, pollInterval)
			return apierrors.IsNotFound(err)
		}
		if !await(ctx, longWait+in.cleanup, gone) && ctx.Err() == nil {
			in.found(finding{violation: stuck, subject: old.Name, text: "pool " + old.Name + " is never deleted\n" + in.describePool(ctx, old.Name)})
			return nil
		}
		// The operator's last patch of a pool removes its finalizer.
		patches := in.Proxy.Requests(rig.Match{Verb: "patch", Resource: "githubactionrunners", Name: old.Name})
		in.recordPoolEnd(runner.NewNames(old.Name, old.UID).Prefix(), patches[len(patches)-1].At)
		awaitCollector()
		return install(ctx, in.Env, in.pool.manifest(in.Namespace), nil)
	}
}

// markOwner gives the pool a child, and returns a function that waits for the garbage collector to take it. If the pool
// came back within a gap in the collector's watch, Kubernetes would never collect the old one's children.
func (in *injection) markOwner(ctx context.Context) (owner *v1alpha1.GithubActionRunner, awaitCollector func(), err error) {
	if owner, err = in.storedPool(ctx); err != nil {
		return nil, nil, err
	}
	mark := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Name: owner.Name, OwnerReferences: []metav1.OwnerReference{
		{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind, Name: owner.Name, UID: owner.UID},
	}}}
	err = retry(ctx, func() error { return client.IgnoreAlreadyExists(in.Client.Create(ctx, mark)) })
	return owner, func() {
		await(ctx, longWait, func() bool { return apierrors.IsNotFound(in.Client.Get(ctx, client.ObjectKeyFromObject(mark), mark)) })
	}, err
}

// restore wipes out a pool with its pods, as the loss of a cluster does, and creates what a backup held. Each object
// gets a new UID, and keeps its finalizers and its references to owners that are gone.
func restore(ctx context.Context, in *injection) error {
	_, release := in.holdJob(ctx)
	defer release()
	old, awaitCollector, err := in.markOwner(ctx)
	if err != nil {
		return err
	}
	backup := []client.Object{old}
	if token := (&corev1.Secret{}); in.Client.Get(ctx, in.Key(old.RegistrationSecretName()), token) == nil {
		backup = append(backup, token)
	}
	for _, pod := range in.livePods(ctx, old.Name) {
		backup = append(backup, pod)
	}

	prefix := runner.NewNames(old.Name, old.UID).Prefix()
	in.recordDisruption(fatal(in.pool, prefix))
	in.record(func(h *history) { h.restored = append(h.restored, restoredPool{old.Name, prefix}) })
	in.recordPoolEnd(prefix, time.Now())
	in.hits = len(backup)
	for _, object := range backup {
		if err := retry(ctx, func() error { return in.wipe(ctx, object) }); err != nil {
			return err
		}
	}
	awaitCollector()
	for _, object := range backup {
		object.SetUID("")
		object.SetResourceVersion("")
		object.SetManagedFields(nil)
		if err := retry(ctx, func() error { return client.IgnoreAlreadyExists(in.Client.Create(ctx, object)) }); err != nil {
			return err
		}
	}
	return nil
}

func (in *injection) wipe(ctx context.Context, object client.Object) error {
	scratch := object.DeepCopyObject().(client.Object)
	if err := in.Client.Delete(ctx, scratch, client.GracePeriodSeconds(0)); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(in.Client.Patch(ctx, scratch, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))))
}

// prune runs the command that the manual gives for what a restored pool has left at GitHub.
func (w *world) prune(ctx context.Context, r restoredPool) error {
	binary, err := w.Cluster.OperatorBinary(ctx)
	if err != nil {
		return err
	}
	// Go sends nothing for loopback to a proxy, so one that refuses stops all else.
	refusing, err := child.ReservePort()
	if err != nil {
		return err
	}
	defer refusing.Release()
	command := exec.CommandContext(ctx, binary, "prune", r.name, "--prefix", r.oldPrefix, "--yes", "--namespace", w.Namespace)
	command.Env = []string{
		"KUBECONFIG=" + w.Cluster.AdminKubeconfig, "GITHUB_V3_API_URL=" + w.GitHub.APIURL,
		"HTTP_PROXY=" + refusing.Addr(), "HTTPS_PROXY=" + refusing.Addr(),
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("prune failed: %w\n%s", err, output)
	}
	return nil
}
