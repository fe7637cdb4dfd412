package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// renderArmPool renders a pool on arm64 spot nodes with more fields, and returns all that render says of it.
func renderArmPool(t *testing.T, renderer *Renderer, fields string) (Result, string) {
	t.Helper()
	objects, err := manifest.Read("f", strings.NewReader(fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: ci}, spec: {organization: acme,
		maxRunners: 1, ephemeral: true, podTemplateSpec: {spec: {nodeSelector: {type: spot, kubernetes.io/arch: arm64}}}, %s}}`,
		v1alpha1.GroupVersion, v1alpha1.Kind, fields)))
	if err != nil {
		t.Fatal(err)
	}
	result, err := renderer.Render(t.Context(), objects)
	if err != nil {
		return result, "error: " + err.Error()
	}
	var said strings.Builder
	for _, diagnostic := range result.Diagnostics {
		said.WriteString(diagnostic.String())
	}
	return result, said.String()
}

func TestRenderChecksAndPrintsAFallback(t *testing.T) {
	renderer, err := New(Options{RunnerImage: "runner", Fallback: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ fields, level, says string }{
		{"fallback: {after: 1m}", "error", "say where pods go instead"},
		{"fallback: {after: 0s, tolerations: [{operator: Exists}]}", "error", "after must be above zero"},
		{"fallback: {after: 1d, tolerations: [{operator: Exists}]}", "error", "no unit for days"},
		{"fallback: {tolerations: [{key: a, operator: Exists, value: b}]}", "error", "spec.fallback.tolerations[0]"},
		{"fallback: {nodeSelector: {type: steady}}", "warning", "drops the template's kubernetes.io/arch=arm64"},
		{"fallback: {tolerations: []}", "warning", "same placement"},
		{"scaling: {queue: {}, yieldAfter: 3m}", "error", "yieldAfter needs scaleSet"},
		{"scaling: {scaleSet: {}, yieldAfter: 0s}", "error", "yieldAfter must be above zero"},
	} {
		if _, said := renderArmPool(t, renderer, tt.fields); !strings.HasPrefix(said, tt.level) || !strings.Contains(said, tt.says) {
			t.Errorf("for %s, want the %s %q, got %q", tt.fields, tt.level, tt.says, said)
		}
	}

	const good = "scaling: {scaleSet: {}, yieldAfter: 3m}, fallback: {nodeSelector: {type: steady, kubernetes.io/arch: arm64}}"
	for _, want := range []string{"steady", "spot"} {
		result, said := renderArmPool(t, renderer, good)
		if said != "" || result.Pods[0].Spec.NodeSelector["type"] != want {
			t.Errorf("with %+v, render says %q and prints %v", renderer.options, said, result.Pods)
		}
		renderer.options.Fallback = false
	}
}
