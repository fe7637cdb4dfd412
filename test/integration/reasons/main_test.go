// Package reasons_test shows, on the whole operator, that a pool says why its jobs wait, to people and to tools.
package reasons_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

const manualPath = "../../../docs/operating.md"

// manifest returns a pool of at most 3 runners, with more lines of spec.
func manifest(name string, spec ...string) string {
	return fmt.Sprintf(`
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: %s}
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  maxRunners: 3
  %s
`, name, strings.Join(spec, "\n  "))
}

// change merges YAML into the spec of the pool "ci".
func change(e *rigtest.Env, spec string) {
	e.T.Helper()
	patch, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
	e.Must(err)
	e.Must(e.Client.Patch(e.T.Context(), e.Pool("ci"), client.RawPatch(types.MergePatchType, patch)))
}

func waitUntilAvailable(e *rigtest.Env, name string) {
	e.T.Helper()
	e.WaitForCondition(name, v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func kubectl(e *rigtest.Env, args ...string) (string, error) {
	out, err := e.Cluster.Kubectl(e.T.Context(), append(args, "--namespace", e.Namespace)...).CombinedOutput()
	return string(out), err
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func assertMentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %s", part, text)
		}
	}
}
