//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

func TestHelmInstallsUpgradesRollsBackAndUninstalls(t *testing.T) {
	emptyCluster(t)
	o := newOperator(t, commonGitHub(t))
	team := newTenant(t, o.gh, baseline)

	t.Log("install")
	o.helm(t, "install", chartWithout(t, older, "suspend"))
	team.addPool("kept", longLived)
	team.addPool("once", singleUse)
	team.addPool("spare", singleUse)
	kept, once := team.runJob("kept", "true"), team.runJob("once", "true")
	team.awaitPodGone(once.RunnerName)
	o.checkLog(t, older)
	withNewField := team.manifest("paused", withToken+"maxRunners: 1, suspend: true")
	if err := tryApply(team.namespace, withNewField); err == nil || !strings.Contains(err.Error(), `unknown field "spec.suspend"`) {
		t.Fatalf("the older CRD must not know suspend, but apply gave: %v", err)
	}

	t.Log("upgrade")
	onKept, onOnce := team.holdJob("kept"), team.holdJob("once")
	equal(t, "the runner of a long-lived pool's second job", onKept.pod(), kept.RunnerName)
	team.awaitOnline(3)
	pods := team.pods()
	checkUndisturbed := func(version string) {
		t.Helper()
		o.awaitLeader(t, version)
		for _, name := range []string{"kept", "once", "spare"} {
			team.awaitReconcile(name)
			equal(t, "the up-to-date pods of "+name, team.pool(name).Status.UpToDate, 1)
		}
		equal(t, "the runner pods", team.pods(), pods)
		o.checkLog(t, version)
	}
	o.helm(t, "upgrade", chart(newer))
	checkUndisturbed(newer)
	team.applyPool(withNewField)
	equal(t, "why the pool is limited", team.awaitCondition("paused", v1alpha1.ConditionScalingLimited).Reason, string(v1alpha1.ReasonSuspended))
	team.kubectl("delete", crdName, "paused", "--timeout", waitTimeout.String())
	onKept.finish()

	t.Log("rollback")
	helm(t, "rollback", release, "1", "--namespace", o.namespace)
	checkUndisturbed(older)
	onOnce.finish()

	t.Log("uninstall")
	helm(t, "uninstall", release, "--namespace", o.namespace)
	eventually(t, "the operator is gone", func() error {
		left := kubectl(t, "get", "all,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings",
			"--namespace", o.namespace, "--selector", "app.kubernetes.io/instance="+release, "--output=name")
		return expect(left == "", left)
	})
	equal(t, "the CRD's deletion", kubectl(t, "get", "crd", crdName, "--output=jsonpath={.metadata.deletionTimestamp}"), "")
	equal(t, "the pool's deletion", team.pool("kept").DeletionTimestamp, nil)
	equal(t, "the runner of a job after the uninstall", team.runJob("kept", "true").RunnerName, kept.RunnerName)

	t.Log("install again")
	o.helm(t, "install", chart(newer))
	team.deletePools()
}

// chartWithout packages a release as if it came before a field of the spec.
func chartWithout(t *testing.T, version, field string) string {
	t.Helper()
	dir := t.TempDir()
	run(t, exec.Command("tar", "--extract", "--file", chart(version), "--directory", dir))
	files := filepath.Join(dir, "runner-operator", "files")
	var crd apiextensionsv1.CustomResourceDefinition
	must(t, yaml.Unmarshal([]byte(readFile(t, filepath.Join(files, "crd.yaml"))), &crd))
	delete(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties, field)
	text, err := yaml.Marshal(crd)
	must(t, err)
	manifest, _, _ := strings.Cut(string(text), "\nstatus:")
	writeFile(t, files, "crd.yaml", manifest)
	helm(t, "package", filepath.Dir(files), "--destination", dir)
	return filepath.Join(dir, filepath.Base(chart(version)))
}

func TestHelmReleaseHasNoDrift(t *testing.T) {
	emptyCluster(t)
	o := newOperator(t, commonGitHub(t))
	team := newTenant(t, o.gh, baseline)
	dir := t.TempDir()
	values, err := json.Marshal(append(o.values(), "replicaCount=2", "webhook.enabled=true", "webhook.secret="+webhookSecret))
	must(t, err)
	writeFile(t, dir, "main.tf", render(t, "release.tf", map[string]string{
		"Kubeconfig": os.Getenv("KUBECONFIG"), "Chart": chart(newer), "Namespace": o.namespace, "Values": string(values),
	}))
	config := writeFile(t, dir, "tofurc", render(t, "tofurc", map[string]string{"Mirror": os.Getenv("E2E_HELM_PROVIDER")}))
	tofu := func(args ...string) string {
		t.Helper()
		cmd := exec.Command("tofu", append(args, "-no-color", "-input=false")...)
		// The provider's socket goes in TMPDIR, and a socket's path is short.
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "TF_CLI_CONFIG_FILE="+config, "HOME="+dir, "TMPDIR=.")
		return run(t, cmd)
	}

	tofu("init")
	contains(t, "the first apply", tofu("apply", "-auto-approve"), "1 added")
	team.addPool("ci", byScaleSet)
	team.runJob("ci", "true")
	contains(t, "the second plan", tofu("plan", "-detailed-exitcode"), "No changes.")
}

func TestConfinedInstallServesOneNamespaceOnly(t *testing.T) {
	emptyCluster(t)
	o := newOperator(t, commonGitHub(t))
	inside, outside := newTenant(t, o.gh, baseline), newTenant(t, o.gh, baseline)
	// The user is one that OpenShift might pick.
	o.helm(t, "install", chart(newer), "--set", "watchNamespace="+inside.namespace+",podSecurityContext.runAsUser=1000680000")

	outside.addPool("ci", singleUse)
	inside.addPool("ci", byScaleSet)
	inside.runJob("ci", "true")
	inside.deletePools()
	o.checkLog(t, newer)

	equal(t, "the conditions of a pool elsewhere", outside.pool("ci").Status.Conditions, nil)
	equal(t, "the pods of a pool elsewhere", outside.pods(), nil)
	equal(t, "the release's cluster-wide permissions",
		kubectl(t, "get", "clusterroles,clusterrolebindings", "--selector", "app.kubernetes.io/instance="+release, "--output=name"), "")
	for namespace, want := range map[string]string{inside.namespace: "yes", outside.namespace: "no"} {
		got, _ := try("kubectl", "auth", "can-i", "get", "secrets", "--namespace", namespace, "--as", "system:serviceaccount:"+o.namespace+":"+release)
		equal(t, "whether it may read Secrets in "+namespace, got, want)
	}
}
