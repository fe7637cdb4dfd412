//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

const module = "github.com/runneroperator/runner-operator"

func TestInstalledBinaryRunsAPool(t *testing.T) {
	emptyCluster(t)
	gh := commonGitHub(t)
	kubectl(t, "apply", "--server-side", "--filename", filepath.Join(checkout, "config", "crd", "bases"))
	awaitCRDs(t, "crd/"+crdName)
	routes := []struct {
		name    string
		install func(*testing.T) string
	}{
		{"from the archive of make dist", unpackArchive},
		{"by go install from a git URL", goInstall},
	}
	for _, route := range routes {
		t.Run(route.name, func(t *testing.T) {
			binary := route.install(t)
			t.Chdir(t.TempDir())
			contains(t, "the version", run(t, exec.Command(binary, "--version")), "v"+newer)

			team := newTenant(t, gh, baseline)
			operator := start(t, t, binary, "--kubeconfig", os.Getenv("KUBECONFIG"), "--watch-namespace", team.namespace,
				"--github-api-url", gh.forward(t, t, "8080")+"/api/v3", "--runner-image", runnerImage,
				"--metrics-addr=0", "--health-probe-addr=0")
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("the operator's log:\n%s", operator)
				}
			})
			team.addPool("ci", singleUse)
			team.runJob("ci", "true")
			team.deletePools()
			must(t, operator.cmd.Process.Signal(syscall.SIGTERM))
			operator.awaitSuccess(t)
		})
	}
}

func unpackArchive(t *testing.T) string {
	t.Helper()
	dist, home := t.TempDir(), t.TempDir()
	run(t, exec.Command("make", "-C", checkout, "dist", "VERSION="+newer, "DIST="+dist, "PLATFORMS=linux/"+runtime.GOARCH, "CONTAINER_TOOL="))
	archive := filepath.Join(dist, fmt.Sprintf("runner-operator_%s_linux_%s.tar.gz", newer, runtime.GOARCH))
	run(t, exec.Command("tar", "--extract", "--file", archive, "--directory", home))
	return filepath.Join(home, "runner-operator")
}

// goInstall tags a copy of the checkout, and has git fetch the module from there. The dependencies come from this
// machine's module cache, into one of the test's own, so that the made-up version stays nowhere.
func goInstall(t *testing.T) string {
	t.Helper()
	origin, home := t.TempDir(), t.TempDir()
	git := func(args ...string) {
		t.Helper()
		cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid", "--git-dir", origin}, args...)...)
		cmd.Dir, cmd.Env = checkout, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		run(t, cmd)
	}
	git("init", "--bare")
	git("--work-tree=.", "add", "--all")
	git("--work-tree=.", "commit", "--message", "Release")
	git("tag", "v"+newer)

	downloads := filepath.Join(run(t, exec.Command("go", "env", "GOMODCACHE")), "cache", "download")
	cmd := exec.Command("go", "install", module+"@v"+newer)
	cmd.Dir = home
	cmd.Env = append(os.Environ(),
		"GOBIN="+home, "GOMODCACHE="+filepath.Join(home, "modules"), "GOPROXY=file://"+downloads, "GONOPROXY="+module, "GOSUMDB=off",
		// Without -trimpath, a new module cache would mean compiling every dependency again.
		"GOFLAGS=-trimpath -modcacherw",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	run(t, cmd)
	return filepath.Join(home, module[strings.LastIndex(module, "/")+1:])
}
