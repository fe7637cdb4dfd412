package packaging

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

const (
	openAPIFile  = "runner-operator-openapi.json"
	openAPIField = "openapi: {path: " + openAPIFile + "}\n"
)

// buildOverlay patches a pool and a Deployment. The arguments end the kustomizations of the base and the overlay.
func buildOverlay(t *testing.T, base, overlay string) manifests {
	t.Helper()
	data := readFile(t, root+"config/kustomize/"+openAPIFile)
	folder := writeFiles(t, map[string]string{
		"base/" + openAPIFile:        data,
		"base/objects.yaml":          readFile(t, "testdata/kustomize/objects.yaml"),
		"base/kustomization.yaml":    "resources: [objects.yaml]\n" + base,
		"overlay/" + openAPIFile:     data,
		"overlay/patch.yaml":         readFile(t, "testdata/kustomize/patch.yaml"),
		"overlay/kustomization.yaml": "resources: [../base]\nnamespace: ci\npatches: [{path: patch.yaml}]\n" + overlay,
	})
	kustomize, err := exec.CommandContext(t.Context(), root+"hack/tool.sh", "kustomize").Output()
	must(t, err)
	out, err := exec.CommandContext(t.Context(), strings.TrimSpace(string(kustomize)), "build", filepath.Join(folder, "overlay")).CombinedOutput()
	if err != nil {
		t.Fatalf("kustomize: %v\n%s", err, out)
	}
	return parse(t, string(out))
}

func otherKinds(objects manifests) manifests {
	return slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return o.GetKind() == v1alpha1.Kind })
}

func TestAnOverlayMergesAPoolsListsAndLeavesOtherKindsAsTheyWere(t *testing.T) {
	without := buildOverlay(t, "", "")
	equal(t, "the image without the data",
		find[v1alpha1.GithubActionRunner](t, without, "GithubActionRunner", "ci").Spec.PodTemplateSpec.Spec.Containers[0].Image, "")

	for where, objects := range map[string]manifests{"base": buildOverlay(t, openAPIField, ""), "overlay": buildOverlay(t, "", openAPIField)} {
		t.Run("named in the "+where, func(t *testing.T) {
			spec := find[v1alpha1.GithubActionRunner](t, objects, "GithubActionRunner", "ci").Spec
			sameYAML(t, "pod", spec.PodTemplateSpec.Spec, `
containers:
  - name: runner
    image: runner:1
    env: [{name: B, value: new}, {name: A, value: a}]
    resources: {requests: {cpu: "4"}}
  - {name: proxy, image: "proxy:1"}
volumes: [{name: more, emptyDir: {}}, {name: cache, emptyDir: {}}]`)
			sameYAML(t, "schedules", spec.Scaling.Schedules, `[{name: day, start: "0 8 * * *", duration: 10h, idleRunners: 5}]`)
			equal(t, "the other kinds", otherKinds(objects), otherKinds(without))
		})
	}
}
