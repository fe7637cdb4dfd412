// Package monitoring_test checks the metrics of the real operator, and the alerts, dashboard and page made from them.
package monitoring_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

const (
	prefix        = "runner_operator_"
	alertsFile    = "../../../config/monitoring/alerts.yaml"
	dashboardFile = "../../../config/monitoring/dashboard.json"
)

// program returns the path of one of Prometheus's programs, or skips the test.
func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not on PATH: install Prometheus, or let .ci/run unpack Debian's package", name)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// decodeFile reads YAML or JSON.
func decodeFile[T any](t *testing.T, path string) (decoded T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readFile(t, path)), &decoded); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return decoded
}

func manifest(name string, spec ...string) string {
	return fmt.Sprintf(`
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: %s}
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  %s
`, name, strings.Join(spec, "\n  "))
}

// sleeper returns an ephemeral pool that sleeps at zero, and has room for two jobs.
func sleeper(name, source string) string {
	return manifest(name, "ephemeral: true", "minRunners: 0", "maxRunners: 2", "reconciliationPeriod: 1s", "scaling: {"+source+"}")
}

const (
	scaleSet = "scaleSet: {}"
	queue    = "queue: {repositories: [website]}"
)
