//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
)

const olmNamespace = "olm"

func TestOLMInstallsAndUpgrades(t *testing.T) {
	emptyCluster(t)
	installOLM(t)
	o := newOperator(t, commonGitHub(t))
	// The example names this organization.
	team := newTenantIn(t, o.gh, newNamespace(t, "team", baseline), "acme")
	offer := func(version string) (csv string) {
		t.Helper()
		catalog := strings.TrimSpace(readFile(t, artifact(version, "catalog-image")))
		apply(t, o.namespace, render(t, "subscription.yaml", map[string]string{
			"Namespace": o.namespace, "Catalog": catalog, "API": o.gh.api(), "RunnerImage": runnerImage,
		}))
		csv = "runner-operator.v" + version
		awaitCSV(t, o.namespace, csv)
		o.awaitLeader(t, version)
		return csv
	}

	first := offer(older)
	var examples []json.RawMessage
	must(t, json.Unmarshal([]byte(kubectl(t, "get", "csv", first, "--namespace", o.namespace,
		"--output=jsonpath={.metadata.annotations.alm-examples}")), &examples))
	team.applyPool(string(examples[0]))
	team.awaitPodGone(team.runJob("ci", "true").RunnerName)
	o.checkLog(t, older)

	inFlight := team.holdJob("ci")
	equal(t, "the image that config.env names", team.pod(inFlight.pod()).Spec.Containers[0].Image, runnerImage)
	pods := team.pods()
	second := offer(newer)
	equal(t, "what the newer bundle replaces", kubectl(t, "get", "csv", second, "--namespace", o.namespace, "--output=jsonpath={.spec.replaces}"), first)
	team.awaitReconcile("ci")
	equal(t, "the runner pods", team.pods(), pods)
	inFlight.finish()
	team.runJob("ci", "true")
	team.deletePools()
	o.checkLog(t, newer)

	kubectl(t, "delete", "subscription/runner-operator", "csv/"+second, "--namespace", o.namespace, "--timeout", waitTimeout.String())
	eventually(t, "OLM has removed the operator", func() error {
		left := kubectl(t, "get", "deployments,clusterroles,clusterrolebindings", "--namespace", o.namespace,
			"--selector", "olm.owner="+second, "--output=name")
		return expect(left == "", left)
	})
}

func installOLM(t *testing.T) {
	t.Helper()
	createNamespace(t, olmNamespace, baseline)
	describeOnFailure(t, olmNamespace)
	kubectl(t, "apply", "--server-side", "--filename", artifact("olm-crds"))
	awaitCRDs(t, "--filename", artifact("olm-crds"))
	eventually(t, "OLM's objects are accepted", func() error {
		_, err := try("kubectl", "apply", "--filename", artifact("olm.yaml"))
		return err
	})
	awaitCSV(t, olmNamespace, "packageserver")
}

func awaitCSV(t *testing.T, namespace, name string) {
	t.Helper()
	eventually(t, name+" is installed", func() error {
		state, err := try("kubectl", "get", "csv", name, "--namespace", namespace, "--output=jsonpath={.status.phase}: {.status.message}")
		if err != nil {
			why, _ := try("kubectl", "get", "subscriptions", "--namespace", namespace, "--output=jsonpath={.items[*].status}")
			return fmt.Errorf("%w%s", err, why)
		}
		return expect(strings.HasPrefix(state, "Succeeded"), state)
	})
}

// removeOLM deletes OLM's API too, since no namespace can go while an API has no server.
func removeOLM() error {
	var errs []error
	remove := func(args ...string) {
		_, err := try("kubectl", append([]string{"delete", "--ignore-not-found", "--timeout=20s"}, args...)...)
		errs = append(errs, err)
	}
	if _, err := try("kubectl", "get", "crd", "clusterserviceversions.operators.coreos.com"); err == nil {
		// Only a running OLM lifts these objects' finalizers.
		remove("subscriptions.operators.coreos.com,clusterserviceversions.operators.coreos.com", "--all", "--all-namespaces")
		if errs[0] != nil {
			return errs[0]
		}
	}
	remove("deployments", "--all", "--namespace", olmNamespace)
	remove("apiservice", "v1.packages.operators.coreos.com")
	remove("namespace", "operators", "--wait=false")
	remove("clusterroles,clusterrolebindings", "--selector", "olm.managed=true")
	remove("clusterrole/system:controller:operator-lifecycle-manager", "clusterrole/aggregate-olm-edit", "clusterrole/aggregate-olm-view",
		"clusterrolebinding/olm-operator-binding-olm")
	if crds, _ := try("kubectl", "get", "crds", "--output=name"); strings.Contains(crds, ".operators.coreos.com") {
		for crd := range strings.FieldsSeq(crds) {
			if strings.HasSuffix(crd, ".operators.coreos.com") {
				remove(crd)
			}
		}
	}
	return errors.Join(errs...)
}
