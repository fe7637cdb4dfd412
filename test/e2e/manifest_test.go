//go:build e2e

package e2e

import (
	"testing"
)

// manifestNamespace is the one that the single manifest names.
const manifestNamespace = "runner-operator"

// newManifestOperator makes the namespace with no restriction, which the manifest must bring.
func newManifestOperator(t *testing.T) *operator {
	t.Helper()
	o := &operator{namespace: manifestNamespace, gh: commonGitHub(t)}
	createNamespace(t, o.namespace, privileged)
	describeOnFailure(t, o.namespace)
	return o
}

func TestManifestInstallsAndUpgradesByClientSideApply(t *testing.T) {
	emptyCluster(t)
	o := newManifestOperator(t)
	team := newTenant(t, o.gh, baseline)
	// The overlay only adds variables, so that the operator never starts without the fake GitHub's address.
	overlay := t.TempDir()
	writeFile(t, overlay, "kustomization.yaml", render(t, "overlay.yaml", map[string]string{"API": o.gh.api(), "RunnerImage": runnerImage}))
	install := func(version string) {
		t.Helper()
		writeFile(t, overlay, "install.yaml", readFile(t, artifact(version, "install.yaml")))
		kubectl(t, "apply", "--server-side=false", "--kustomize", overlay)
		o.awaitLeader(t, version)
	}

	install(older)
	contains(t, "the namespace", kubectl(t, "get", "namespace", o.namespace, "--show-labels"), "enforce=restricted")
	team.addPool("ci", byScaleSet)
	inFlight := team.holdJob("ci")
	install(newer)
	team.awaitReconcile("ci")
	inFlight.finish()
	team.runJob("ci", "true")
	team.deletePools()
	o.checkLog(t, newer)

	kubectl(t, "delete", "--filename", artifact(newer, "install.yaml"), "--timeout", waitTimeout.String())
}
