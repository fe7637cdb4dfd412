package packaging

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const defaultLease = "4ef9cd91.tietoevry.com"

func TestASecondReleaseInANamespaceNeedsAnotherLease(t *testing.T) {
	const namespace = "two-releases"
	plane := cluster(t)
	must(t, plane.CreateNamespace(t.Context(), namespace))
	apply := func(release, from string, args ...string) error {
		_, err := helm(t, slices.Concat([]string{"upgrade", "--install", release, from, "--kubeconfig", plane.AdminKubeconfig,
			"--namespace", namespace, "--set=crds.enabled=false,clusterScoped=false"}, args)...)
		return err
	}

	// The first release predates the guard, and its operator has made the lease.
	older := t.TempDir()
	must(t, os.CopyFS(older, os.DirFS(chart)))
	must(t, os.RemoveAll(filepath.Join(older, "templates/lease-guard.yaml")))
	must(t, apply("first", older))
	must(t, plane.Client.Create(t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: defaultLease}}))
	must(t, apply("first", chart))

	wantError(t, apply("second", chart), "set-another-lease-name."+defaultLease)
	wantError(t, apply("second", chart, "--set=leaseName="+defaultLease), `"first"`)
	must(t, apply("second", chart, "--set=leaseName=second"))
	wantError(t, apply("third", chart, "--set=extraEnv[0].name=LEADER_ELECTION_ID,extraEnv[0].value=second"), `"second"`)
	must(t, apply("first", chart))

	var deployments appsv1.DeploymentList
	must(t, plane.Client.List(t.Context(), &deployments, client.InNamespace(namespace)))
	leases := map[string]string{}
	for _, deployment := range deployments.Items {
		leases[deployment.Name] = environment(t, deployment.Spec.Template)["LEADER_ELECTION_ID"]
	}
	equal(t, "leases", leases, map[string]string{"first-runner-operator": "", "second-runner-operator": "second"})
}

func TestTheLeaseGuardFollowsExtraEnv(t *testing.T) {
	for variable, want := range map[string][]string{
		"{name: LEADER_ELECTION_ID, value: b}":                                        {"ops/set-another-lease-name.b"},
		"{name: LEADER_ELECTION_NAMESPACE, value: ops}":                               {"ops/set-another-lease-name." + defaultLease},
		"{name: LEADER_ELECTION_NAMESPACE, value: b}":                                 {"ops/set-another-lease-name." + defaultLease + ".in.b"},
		"{name: LEADER_ELECTION_ID, valueFrom: {configMapKeyRef: {name: a, key: b}}}": nil,
		`{name: ENABLE_LEADER_ELECTION, value: "false"}`:                              nil,
	} {
		equal(t, "guards with "+variable, render(t, valuesFlag(t, "extraEnv: ["+variable+"]")).names("ConfigMap"), want)
	}
}
