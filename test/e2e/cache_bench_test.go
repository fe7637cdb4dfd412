//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// TestCacheBenchmark reports times and judges none, because they depend on the machine. It needs the node of
// hack/e2e.sh, which shares this machine's files.
func TestCacheBenchmark(t *testing.T) {
	if os.Getenv("E2E_BENCH") == "" {
		t.Skip("this takes minutes: set E2E_BENCH=1")
	}
	team := newTenant(t, sharedOperator(t).gh, privileged)
	cache := team.newStorage(4, onDisk).cache("/home/runner/.cache", "/home/runner/go/pkg/mod")

	for name, docker := range map[string]string{"plain": "", "docker": ", docker: {}"} {
		team.addPool(name, byScaleSet+docker)
		team.addPool(name+"-cached", byScaleSet+docker+", "+cache)
		without, with := team.timesToStart(name, name+"-cached")
		t.Logf("%s pool, queued to running: %s with no cache, %s with a warm volume, %.2f times as long (target: at most 1.25)",
			name, without.Round(time.Millisecond), with.Round(time.Millisecond), with.Seconds()/without.Seconds())
	}

	template := fmt.Sprintf(`podTemplateSpec: {spec: {
		containers: [{name: runner, image: %q, volumeMounts: [{name: go, mountPath: /mnt/go, readOnly: true}, {name: source, mountPath: /mnt/source, readOnly: true}]}],
		volumes: [{name: go, hostPath: {path: %q}}, {name: source, hostPath: {path: %q}}]}}`,
		"localhost/e2e/sudo-runner:test", run(t, exec.Command("go", "env", "GOROOT")), vendoredCheckout(t))
	for _, build := range [][2]string{{"go", ""}, {"docker", ", docker: {}"}} {
		pool, script := "build-"+build[0], readFile(t, "testdata/bench-"+build[0]+".sh")
		team.addPool(pool, byScaleSet+build[1]+", "+cache+", "+template)
		first, second := team.timeBuild(pool, script, "first"), team.timeBuild(pool, script, "second")
		t.Logf("%s build: %s in the first pod, %s in the second, %.1f times as fast (target: at least 5)",
			build[0], first, second, first.Seconds()/second.Seconds())
	}
	team.deletePools()
}

// timesToStart returns the median wait of a job in each of two pools. They take turns, so that the machine's load
// affects both alike.
func (n *tenant) timesToStart(uncached, cached string) (without, with time.Duration) {
	const samples = 9
	waits := map[string][]time.Duration{}
	for range 1 + samples {
		for _, pool := range []string{uncached, cached} {
			done := n.runJob(pool, "true")
			waits[pool] = append(waits[pool], done.StartedAt.Sub(done.QueuedAt))
			n.awaitPodGone(done.RunnerName)
		}
	}
	n.awaitFreeVolumes(cached, 1)
	// The first start is cold.
	median := func(pool string) time.Duration { return slices.Sorted(slices.Values(waits[pool][1:]))[samples/2] }
	return median(uncached), median(cached)
}

// vendoredCheckout returns a copy of this project with its dependencies, since the node can download none.
func vendoredCheckout(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "source")
	script := `mkdir "$0" && git ls-files -z | tar --create --null --files-from=- | tar --extract --directory "$0" && cd "$0" && go mod vendor && chmod -R a+rX .`
	copying := exec.Command("sh", "-ec", script, dir)
	copying.Dir, copying.Env = checkout, append(os.Environ(), "GOPROXY=off")
	run(t, copying)
	return dir
}

// timeBuild builds the operator, or the main package in E2E_BENCH_PACKAGE, in a new pod with one file changed.
func (n *tenant) timeBuild(pool, script, change string) time.Duration {
	n.t.Helper()
	variables := fmt.Sprintf("PACKAGE=%q CHANGE=%q\n", cmp.Or(os.Getenv("E2E_BENCH_PACKAGE"), "."), change)
	build := n.queue(pool, fakegithub.JobSpec{Script: variables + script})
	build.awaitStart()
	// A cold build may take longer than the usual wait.
	for build.state().Outcome == "" {
		time.Sleep(time.Second)
	}
	_, printed, _ := strings.Cut(build.awaitSuccess().Output, "took ")
	millis, err := strconv.Atoi(strings.TrimSpace(printed))
	must(n.t, err)
	n.awaitFreeVolumes(pool, 1)
	return time.Duration(millis) * time.Millisecond
}
