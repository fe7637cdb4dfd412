package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// withPlugin installs the binary as docs/cli.md says, and returns its folder and kubectl's path.
func withPlugin(e *rigtest.Env) (user shell, folder, kubectl string) {
	binary, err := e.Cluster.OperatorBinary(e.T.Context())
	e.Must(err)
	folder = e.T.TempDir()
	e.Must(os.Symlink(binary, filepath.Join(folder, "kubectl-gar")))
	e.Must(os.Symlink("kubectl-gar", filepath.Join(folder, "kubectl_complete-gar")))
	return admin(e).with("PATH="+folder, "HOME="+folder), folder, e.Cluster.Kubectl(e.T.Context()).Path
}

func TestKubectlRunsAndCompletesThePlugin(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(pool("builds", withToken))
	e.WaitForReady("builds", 1)
	user, _, kubectl := withPlugin(e)
	for line, want := range map[string]outcome{
		"gar doctor builds -o yaml -n " + e.Namespace:       {0, "name: builds", "0 faults"},
		"gar doctor builds --as nobody -n " + e.Namespace:   {1, "", `User "nobody" cannot get`},
		"gar doctor --context absent":                       {1, "", `context "absent" does not exist`},
		"gar prune --no-such-flag":                          {2, "", "See 'kubectl gar prune --help'"},
		"__complete gar pr":                                 {0, "prune", ""},
		"__complete gar doctor -n " + e.Namespace + " buil": {0, "builds\n", ""},
	} {
		got := user.exec(kubectl, strings.Fields(line)...)
		if got.code != want.code || !strings.Contains(got.stdout, want.stdout) || !strings.Contains(got.stderr, want.stderr) {
			t.Errorf("kubectl %s gave %+v, want %+v", line, got, want)
		}
	}
}

func TestUnderThePluginsNameTheOperatorNeverRuns(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(pool("ci", withToken))
	user, folder, _ := withPlugin(e)
	user = user.with("WATCH_NAMESPACE="+e.Namespace, "METRICS_ADDR=0", "HEALTH_PROBE_ADDR=0")
	plugin := filepath.Join(folder, "kubectl-gar")
	if got := user.exec(plugin); got.code != 0 || !strings.Contains(got.stdout, "kubectl gar [command]") {
		t.Errorf("with no arguments it gave %+v", got)
	}
	if got := user.exec(plugin, "--metrics-addr=0"); got.code != 2 || !strings.Contains(got.stderr, "unknown flag") {
		t.Errorf("with a flag of the operator's it gave %+v", got)
	}
	if len(e.Pool("ci").Finalizers) > 0 || e.GitHub.Counts().Total > 0 {
		t.Error("it acted on the pool")
	}
}
