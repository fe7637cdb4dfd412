package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

func TestWhatRenderSaysOfAPod(t *testing.T) {
	renderer, err := New(Options{RunnerImage: "runner", DockerImage: "docker"})
	if err != nil {
		t.Fatal(err)
	}
	runner := func(fields string) string { return "containers: [{name: runner, " + fields + "}]" }
	// says begins with the level, and is empty for a pod that is fine.
	for _, tt := range []struct{ pod, says string }{
		{"volumes: [{name: v, configMap: {name: a, defaultMode: 755}}]", "error: defaultMode: is not a file mode"},
		{"volumes: [{name: v, secret: {secretName: a, items: [{key: a, path: a, mode: 600}]}}]", "error: items[0].mode: is not a file mode"},
		{"volumes: [{name: v, secret: {secretName: a, defaultMode: 511}}]", ""},
		{"volumes: [{name: v, hostPath: {path: ''}}]", "error: hostPath.path"},
		{"volumes: [{name: v, emptyDir: {}}, {name: v, hostPath: {path: /a}}]", "error: another volume"},
		{"tolerations: [{key: a, value: 'b:NoSchedule'}]", "error: tolerations[0].value"},
		{"topologySpreadConstraints: [{maxSkew: 1, topologyKey: '', whenUnsatisfiable: DoNotSchedule}]", "error: topologyKey"},
		{runner("livenessProbe: {exec: {command: [a]}, successThreshold: 2}"), "error: successThreshold"},
		{runner("readinessProbe: {exec: {command: [a]}, successThreshold: 2}"), ""},
		{runner("image: ghcr.io/Acme/runner:1"), "warning: capital"},
		{runner("image: 'Registry.acme.example:5000/ci/runner:RC1'"), ""},
		{runner("image: '${REGISTRY}/${IMAGE}'"), ""},
		{"containers: [{name: stats, image: 'acme/actions-runner-exporter:1'}]", "warning: is taken for the runner"},
		{"containers: [{name: ci, image: acme/actions-runner-dind}]", ""},
		{runner("args: ['--proxy=http://me:SECRET@proxy']"), "warning: not printed"},
	} {
		objects, err := manifest.Read("f", strings.NewReader(fmt.Sprintf(
			"{apiVersion: %s, kind: %s, metadata: {name: ci}, spec: {organization: acme, maxRunners: 1, podTemplateSpec: {spec: {%s}}}}",
			v1alpha1.GroupVersion, v1alpha1.Kind, tt.pod)))
		if err != nil {
			t.Fatal(err)
		}
		result, err := renderer.Render(t.Context(), objects)
		var said []string
		if err != nil {
			said = strings.Split("error: "+err.Error(), "\n")
		}
		for _, diagnostic := range result.Diagnostics {
			said = append(said, diagnostic.String())
		}
		level, text, _ := strings.Cut(tt.says, ": ")
		if len(said) != min(len(tt.says), 1) || len(said) == 1 && (!strings.HasPrefix(said[0], level) || !strings.Contains(said[0], text)) {
			t.Errorf("for %s, want %q, got %q", tt.pod, tt.says, said)
		}
		if strings.Contains(fmt.Sprint(result.Pods), "SECRET") {
			t.Errorf("for %s, the credential is printed", tt.pod)
		}
	}
}
