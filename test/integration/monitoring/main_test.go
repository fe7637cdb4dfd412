// Package monitoring_test checks the metrics of the real operator, and the alerts, dashboard and page made from them.
package monitoring_test

import (
	"os/exec"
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

// decodeFile reads YAML or JSON.
func decodeFile[T any](t *testing.T, path string) (decoded T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(rigtest.ReadFile(t, path)), &decoded); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return decoded
}

// sleeper returns an ephemeral pool that sleeps at zero, and has room for two jobs.
func sleeper(name, source string) string {
	return rigtest.Manifest(name, "ephemeral: true", "minRunners: 0", "maxRunners: 2", "reconciliationPeriod: 1s", "scaling: {"+source+"}")
}

const (
	scaleSet = "scaleSet: {}"
	queue    = "queue: {repositories: [website]}"
)
