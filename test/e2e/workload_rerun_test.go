//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// slot is a resource of which the node has one, so that the scheduler preempts the runner that holds it and no other pod.
const slot = "e2e.example.com/slot"

func TestLostJobsAreOnRecordAfterARestartAndRerunUnlessOutOfMemory(t *testing.T) {
	// Not parallel: it restarts the operator, and changes the node and the fake GitHub.
	o := sharedOperator(t)
	team := newTenant(t, o.gh, baseline)
	o.gh.giveUpOnDeadRunnersAfter(t, 5*time.Second)
	withResources := func(resources string) string {
		return byScaleSet + ", rerun: {}, podTemplateSpec: {spec: {terminationGracePeriodSeconds: 2, containers: [{name: runner, resources: {limits: {" + resources + "}}}]}}"
	}
	addSlot(t)
	team.addPool("disk", withResources("ephemeral-storage: 20Mi"))
	team.addPool("spot", withResources(slot+": 1"))
	team.addPool("memory", withResources("memory: 48Mi"))
	evicted, preempted, hungry := team.holdJob("disk"), team.holdJob("spot"), team.queue("memory", fakegithub.JobSpec{Script: hoardMemory})
	hungry.awaitStart()
	for _, j := range []job{evicted, preempted, hungry} {
		team.awaitBusyLabel(j.pod())
	}

	team.kubectl("exec", evicted.pod(), "--container=runner", "--", "/opt/busybox", "dd", "if=/dev/zero", "of=/tmp/ballast", "bs=1M", "count=40")
	// The command can die with its container, so its own result says nothing.
	_, _ = try("kubectl", "exec", "--namespace", team.namespace, hungry.pod(), "--container=runner", "--", "touch", "/dev/shm/hoard")
	apply(t, team.namespace, render(t, "preemptor.yaml", map[string]string{"Name": team.namespace, "Slot": slot}))
	t.Cleanup(func() { kubectl(t, "delete", "priorityclass", team.namespace) })
	for _, j := range []job{evicted, preempted, hungry} {
		equal(t, "whether the job on "+j.pod()+" was killed", j.awaitEnd().Killed(), true)
		team.awaitPodGone(j.pod())
	}
	team.kubectl("delete", "pod", "preemptor", "--now")

	for _, j := range []job{evicted, preempted} {
		must(t, o.gh.ReleaseJob(t.Context(), j.id))
		eventually(t, "the job is rerun", func() error { return expect(len(j.reruns()) > 0, j.state()) })
		j.reruns()[0].awaitSuccess()
	}
	eventually(t, "no pod is left", func() error { return expect(len(team.pods()) == 0, team.pods()) })
	kubectl(t, "rollout", "restart", "deployment/"+release, "--namespace", o.namespace)
	o.awaitRollout(t, release)
	o.awaitLeader(t, newer)
	team.awaitReconcile("disk")

	gar := buildPlugin(t)
	type summary struct{ Result, Cause, Rerun string }
	want := map[string]summary{
		evicted.pod(): {"Lost", "Evicted", "Started"}, evicted.reruns()[0].pod(): {Result: "Succeeded"},
		preempted.pod(): {"Lost", "Preempted", "Started"}, preempted.reruns()[0].pod(): {Result: "Succeeded"},
		hungry.pod(): {"Lost", "OOMKilled", "CauseNotListed"},
	}
	var listed struct{ Jobs []jobs.Record }
	must(t, json.Unmarshal([]byte(run(t, gar("jobs", "--namespace", team.namespace, "--output=json"))), &listed))
	got := map[string]summary{}
	for _, record := range listed.Jobs {
		entry := summary{Result: string(record.Result), Cause: string(record.Cause)}
		if record.Rerun != nil {
			entry.Rerun = string(record.Rerun.Decision)
		}
		got[record.Pod] = entry
	}
	t.Log("\n" + run(t, gar("jobs", "--namespace", team.namespace)))
	equal(t, "the jobs", got, want)
	equal(t, "the number of records", len(listed.Jobs), len(want))
	for j, reruns := range map[job]int{evicted: 1, preempted: 1, hungry: 0, evicted.reruns()[0]: 0, preempted.reruns()[0]: 0} {
		equal(t, "the reruns of the job on "+j.pod(), len(j.reruns()), reruns)
	}
	team.deletePools()
}

func (j job) reruns() (found []job) {
	j.n.t.Helper()
	all, err := j.n.gh.Jobs(j.n.t.Context())
	must(j.n.t, err)
	for _, other := range all {
		if other.RerunOf == j.id {
			found = append(found, job{j.n, other.ID})
		}
	}
	return found
}

// giveUpOnDeadRunnersAfter shortens GitHub's ten minutes until the test ends.
func (gh *gitHub) giveUpOnDeadRunnersAfter(t *testing.T, wait time.Duration) {
	t.Helper()
	swap := func(s *fakegithub.Settings) { s.DeadRunnerBusyFor, wait = wait, s.DeadRunnerBusyFor }
	must(t, gh.Set(t.Context(), swap))
	t.Cleanup(func() { must(t, gh.Set(context.Background(), swap)) })
}

func addSlot(t *testing.T) {
	t.Helper()
	node := kubectl(t, "get", "nodes", "--output=name")
	set := func(count string) {
		kubectl(t, "patch", node, "--subresource=status", "--type=merge", "--patch", fmt.Sprintf(`{"status":{"capacity":{%q:%s}}}`, slot, count))
	}
	set(`"1"`)
	t.Cleanup(func() { set("null") })
	eventually(t, "the kubelet offers the slot", func() error {
		allocatable := kubectl(t, "get", node, "--output=jsonpath={.status.allocatable}")
		return expect(strings.Contains(allocatable, slot), allocatable)
	})
}

// buildPlugin returns a function that makes a command of "kubectl gar".
func buildPlugin(t *testing.T) func(args ...string) *exec.Cmd {
	t.Helper()
	dir := t.TempDir()
	run(t, exec.Command("go", "build", "-C", checkout, "-o", filepath.Join(dir, "kubectl-gar"), "."))
	return func(args ...string) *exec.Cmd {
		command := exec.Command("kubectl", slices.Concat([]string{"gar"}, args)...)
		command.Env = append(os.Environ(), "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
		return command
	}
}

// hoardMemory waits for the file /dev/shm/hoard. Killing the writer frees no shared memory, so the kernel goes on to the
// runner, under either cgroup version.
const hoardMemory = "until [ -e /dev/shm/hoard ]; do sleep 0.1; done; while :; do cat /dev/zero >>/dev/shm/hoard || true; done"
