//go:build e2e

package e2e

import (
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// job is a workflow job of a tenant's repository.
type job struct {
	n  *tenant
	id int64
}

func (n *tenant) queue(label string, spec fakegithub.JobSpec) job {
	n.t.Helper()
	spec.Repository, spec.Name, spec.Workflow, spec.Labels = n.org+"/web", "build", "CI", []string{label}
	id, err := n.gh.QueueJob(n.t.Context(), spec)
	must(n.t, err)
	return job{n, id}
}

// runJob runs a script on a runner with the label, and returns the job once it has succeeded.
func (n *tenant) runJob(label, script string) fakegithub.Job {
	n.t.Helper()
	return n.queue(label, fakegithub.JobSpec{Script: script}).awaitSuccess()
}

// holdJob returns a job that is running, and goes on until finish.
func (n *tenant) holdJob(label string) job {
	n.t.Helper()
	j := n.queue(label, fakegithub.JobSpec{Hold: true, Script: "touch /tmp/job-began"})
	j.awaitStart()
	eventually(n.t, "the job's script has begun", func() error {
		_, err := try("kubectl", "exec", "--namespace", n.namespace, j.pod(), "--container=runner", "--", "rm", "/tmp/job-began")
		return err
	})
	return j
}

func (j job) state() fakegithub.Job {
	j.n.t.Helper()
	state, err := j.n.gh.Job(j.n.t.Context(), j.id)
	must(j.n.t, err)
	return state
}

func (j job) pod() string { return j.state().RunnerName }

func (j job) awaitStart() {
	j.n.t.Helper()
	eventually(j.n.t, "the job starts", func() error { return expect(!j.state().StartedAt.IsZero(), j.state()) })
}

// awaitPreStop returns once the job has outlived its pod's deletion by that long. With no preStop, the runner would
// have had its signal at once.
func (j job) awaitPreStop(least time.Duration) {
	j.n.t.Helper()
	eventually(j.n.t, "the deleted pod has waited for "+least.String(), func() error {
		// The preStop counts five polls a second in this file.
		printed, err := try("kubectl", "exec", "--namespace", j.n.namespace, j.pod(), "--container=runner", "--", "cat", "/dev/shm/runner-draining")
		equal(j.n.t, "the job's outcome", j.state().Outcome, "")
		if err != nil {
			return err
		}
		polls, _ := strconv.Atoi(printed)
		return expect(time.Duration(polls)*time.Second/5 >= least, printed)
	})
}

func (j job) awaitEnd() fakegithub.Job {
	j.n.t.Helper()
	eventually(j.n.t, "the job ends", func() error { return expect(j.state().Outcome != "", j.state()) })
	return j.state()
}

func (j job) awaitSuccess() fakegithub.Job {
	j.n.t.Helper()
	ended := j.awaitEnd()
	if ended.Outcome != fakegithub.Succeeded {
		j.n.t.Fatalf("the job on %s ended as %s, with exit code %d:\n%s", ended.RunnerName, ended.Outcome, ended.ExitCode, ended.Output)
	}
	return ended
}

// finish lets a held job end, and checks that it lived until then.
func (j job) finish() {
	j.n.t.Helper()
	equal(j.n.t, "the outcome of the job in flight", j.state().Outcome, "")
	must(j.n.t, j.n.gh.ReleaseJob(j.n.t.Context(), j.id))
	j.awaitSuccess()
}
