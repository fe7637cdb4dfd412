package packaging

import (
	"fmt"
	"net/mail"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/test/support/garo"
)

// These are the rules of OpenShift's community catalog that "make bundle-validate" does not enforce.
func TestTheBundleMeetsTheCommunityCatalogsRules(t *testing.T) {
	var csv struct {
		Spec struct {
			MinKubeVersion string
			Maintainers    []struct{ Name, Email string }
		}
	}
	must(t, yaml.Unmarshal([]byte(readFile(t, root+"bundle/manifests/runner-operator.clusterserviceversion.yaml")), &csv))
	if len(csv.Spec.Maintainers) == 0 {
		t.Error("the bundle has no maintainer")
	}
	for _, maintainer := range csv.Spec.Maintainers {
		if _, err := mail.ParseAddress(maintainer.Email); err != nil || maintainer.Name == "" {
			t.Errorf("maintainer %+v needs a name and an address", maintainer)
		}
	}

	// OpenShift 4.17 has Kubernetes 1.30, and the two advance together.
	const key = "com.redhat.openshift.versions"
	oldest := fmt.Sprint("v4.", version.MustParse(csv.Spec.MinKubeVersion).Minor()-13)
	var metadata metav1.ObjectMeta
	must(t, yaml.Unmarshal([]byte(readFile(t, root+"bundle/metadata/annotations.yaml")), &metadata))
	equal(t, key, metadata.Annotations[key], oldest)
	equal(t, "the image has that label", strings.Contains(readFile(t, root+"bundle.Dockerfile"), "LABEL "+key+"="+oldest+"\n"), true)
	equal(t, "NetworkPolicies, which the catalog refuses", bundle(t).names("NetworkPolicy"), nil)
}

func TestTheBundleClaimsDisconnectedOnlyWithImagesByDigest(t *testing.T) {
	csv := readCSV(t)
	for _, related := range csv.Spec.RelatedImages {
		if !strings.Contains(related.Image, "@sha256:") {
			equal(t, "the claim beside "+related.Image, csv.Metadata.Annotations["features.operators.openshift.io/disconnected"], "false")
		}
	}
}

// No OLM runs here. The test starts from what OLM leaves: a CRD that its catalog operator wrote, and the pools.
func TestTheManualsHelmCommandAdoptsTheCRDThatOLMLeft(t *testing.T) {
	helmVersion, err := helm(t, "version", "--short")
	must(t, err)
	plane, ctx := clusterWith(t, garo.CRD), t.Context()
	kubectl(t, plane, "", "label", "crd", crdName, "olm.managed=true", "--field-manager=catalog")
	pool := newPool(t, "ci", "organization: acme, maxRunners: 1, podTemplateSpec: {spec: {containers: [{name: runner}]}}")
	must(t, plane.Client.Create(ctx, pool))

	command := regexp.MustCompile(`(?s)\nhelm (install .*?)\n` + "```").FindStringSubmatch(section(t, "docs/from-garo.md", "If OLM installed GARO"))[1]
	if strings.HasPrefix(helmVersion, "v3.") {
		command = strings.Replace(command, "--force-conflicts", "", 1)
	}
	command = strings.NewReplacer("\\\n", "", `"`, "", "$CHART", chart, "$IMAGE", "operator", "$TAG", "v1", "$API_URL", "http://127.0.0.1:1").Replace(command)
	_, err = helm(t, append(strings.Fields(command), "--kubeconfig", plane.AdminKubeconfig)...)
	must(t, err)
	eventually(t, "the pool takes a new field", func() bool {
		return plane.Client.Patch(ctx, pool, mergePatch(t, "spec: {suspend: true}"), client.FieldValidation("Strict")) == nil
	})
}
