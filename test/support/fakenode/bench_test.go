package fakenode_test

import (
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// BenchmarkStart brings b.N runners online at once. Give the fleet's size as -benchtime 5000x.
func BenchmarkStart(b *testing.B) {
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	cluster, err := rig.StartCluster(b.Context(), controlplane.Options{})
	must(err)
	defer cluster.Stop()
	e, err := cluster.NewEnv(b.Context(), rig.Options{Timeout: 10 * time.Minute})
	must(err)
	defer e.Close()
	env := []corev1.EnvVar{
		{Name: "GH_ORG", Value: rig.Organization},
		{Name: "RUNNER_TOKEN", Value: e.GitHub.RegistrationToken(fakegithub.Org(rig.Organization))},
	}

	b.ResetTimer()
	var creators errgroup.Group
	creators.SetLimit(32)
	for i := range b.N {
		creators.Go(func() error {
			return e.Client.Create(b.Context(), &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "ci-" + strconv.Itoa(i), Labels: map[string]string{v1alpha1.LabelPool: "ci"}},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "runner", Image: image, Env: env}}},
			})
		})
	}
	must(creators.Wait())
	must(e.WaitFor(b.Context(), "all to be online", func() (bool, error) { return e.GitHub.RunnerCounts().Online == b.N, nil }))
	b.StopTimer()
}
