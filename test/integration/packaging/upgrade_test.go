package packaging

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/garo"
)

// The steps are those of docs/from-garo.md.
func TestGAROsReleaseUpgradesInPlaceAndUninstallKeepsItsPools(t *testing.T) {
	const release = "github-actions-runner-operator"
	version, err := helm(t, "version", "--short")
	must(t, err)
	plane, ctx := clusterWith(t, garo.ChartCRD), t.Context()
	run := func(args ...string) {
		t.Helper()
		_, err := helm(t, slices.Concat(args, []string{"--kubeconfig", plane.AdminKubeconfig, "--namespace", "default"})...)
		must(t, err)
	}
	run("install", release, "testdata/garo-chart", garoValues)
	pool := newPool(t, "ci", "organization: acme, maxRunners: 1, podTemplateSpec: {spec: {containers: [{name: runner}]}}")
	must(t, plane.Client.Create(ctx, pool))

	upgrade := []string{"upgrade", release, chart, "--reset-then-reuse-values", "--set", "nameOverride=" + release, "--take-ownership"}
	if !strings.HasPrefix(version, "v3.") {
		upgrade = append(upgrade, "--server-side=true", "--force-conflicts")
	}
	run(upgrade...)

	var deployment appsv1.Deployment
	must(t, plane.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: release}, &deployment))
	containers := deployment.Spec.Template.Spec.Containers
	if len(containers) != 1 || !strings.HasPrefix(containers[0].Image, "ghcr.io/runneroperator/runner-operator:") {
		t.Errorf("containers = %+v, want only our operator", containers)
	}
	equal(t, "GitHub", environment(t, deployment.Spec.Template)["GITHUB_V3_API_URL"], "https://git.acme.example/api/v3")
	eventually(t, "a new field is usable", func() bool {
		return plane.Client.Patch(ctx, pool, mergePatch(t, "spec: {suspend: true}"), client.FieldValidation("Strict")) == nil
	})

	run("uninstall", release)
	equal(t, "the CRD's deletion", kubectl(t, plane, "", "get", "crd", crdName, "--output=jsonpath={.metadata.deletionTimestamp}"), "")
	must(t, plane.Client.Get(ctx, client.ObjectKeyFromObject(pool), pool))
}
