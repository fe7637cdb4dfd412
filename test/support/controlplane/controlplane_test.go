package controlplane_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/garo"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAControlPlaneAsGAROLeftIt(t *testing.T) {
	ctx := t.Context()
	crd, err := garo.ChartCRD()
	must(t, err)
	plane, err := controlplane.Start(ctx, controlplane.Options{CRD: crd})
	must(t, err)
	t.Cleanup(plane.Stop)
	must(t, plane.CreateNamespace(ctx, "team"))

	pool := &v1alpha1.GithubActionRunner{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "ci"},
		Spec: v1alpha1.GithubActionRunnerSpec{
			Organization: "acme", MaxRunners: 2, MinTTL: "1d", Ephemeral: true,
			PodTemplateSpec: &v1alpha1.PodTemplate{Spec: corev1.PodSpec{
				InitContainers: []corev1.Container{{Name: "docker", Image: "dind", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}},
				Containers:     []corev1.Container{{Name: "runner", Image: "runner"}},
			}},
		},
	}
	must(t, plane.Client.Create(ctx, pool))
	key := client.ObjectKeyFromObject(pool)

	t.Run("the schema prunes what GARO did not know and keeps any duration", func(t *testing.T) {
		var stored v1alpha1.GithubActionRunner
		must(t, plane.Client.Status().Patch(ctx, pool, garo.StatusPatch(1)))
		must(t, plane.Client.Get(ctx, key, &stored))
		spec := stored.Spec
		if spec.Ephemeral || spec.PodTemplateSpec.Spec.InitContainers[0].RestartPolicy != nil || spec.MinTTL != "1d" || len(stored.Status.Conditions) != 2 {
			t.Errorf("stored %+v", stored)
		}
	})

	t.Run("a named user has no permissions of its own", func(t *testing.T) {
		kubeconfig, err := plane.Kubeconfig("team", "tenant")
		must(t, err)
		output, _ := plane.Kubectl(ctx, "--kubeconfig", kubeconfig, "get", "pods").CombinedOutput()
		if want := `User "tenant" cannot list resource "pods"`; !strings.Contains(string(output), want) {
			t.Errorf("kubectl printed %q, want %q", output, want)
		}
	})

	t.Run("a deleted pool's children are collected, but for GARO's finalizer", func(t *testing.T) {
		owner := &v1alpha1.GithubActionRunner{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "owner"}, Spec: pool.Spec}
		must(t, plane.Client.Create(ctx, owner))
		pod, secret := garo.Pod(owner), garo.RegistrationSecret(owner, "token", time.Now())
		must(t, errors.Join(plane.Client.Create(ctx, pod), plane.Client.Create(ctx, secret), plane.Client.Delete(ctx, owner)))
		must(t, wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
			err := plane.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)
			return pod.DeletionTimestamp != nil && apierrors.IsNotFound(plane.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)), err
		}))
	})

	t.Run("the API server comes back with its address and data", func(t *testing.T) {
		plane.StopAPIServer()
		if plane.Client.Get(ctx, key, pool) == nil {
			t.Error("a stopped API server answered")
		}
		must(t, plane.StartAPIServer(ctx))
		must(t, plane.Client.Get(ctx, key, pool))
	})

	t.Run("our CRD replaces GARO's", func(t *testing.T) {
		ours, err := controlplane.CRD()
		must(t, err)
		must(t, plane.InstallCRD(ctx, ours))
		must(t, wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
			var stored v1alpha1.GithubActionRunner
			err := plane.Client.Get(ctx, key, &stored)
			return stored.Spec.DrainTimeout == "1h", err
		}))
	})
}
