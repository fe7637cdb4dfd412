package rig

import (
	"fmt"
	"slices"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// ExpectKilled declares that the test itself kills these jobs. KilledJobViolations excuses them and no others.
func (e *Env) ExpectKilled(jobs ...int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.expectedKills = append(e.expectedKills, jobs...)
}

// KilledJobs returns the jobs whose runner died, was signalled or was removed at GitHub while they ran.
func (e *Env) KilledJobs() []fakegithub.Job {
	return slices.DeleteFunc(e.GitHub.Jobs(), func(job fakegithub.Job) bool { return !killed(job) })
}

func killed(job fakegithub.Job) bool { return job.Killed() || job.Outcome == fakegithub.RunnerRemoved }

// KilledJobViolations describes each killed job that ExpectKilled did not declare, and each declared job that was
// not killed.
func (e *Env) KilledJobViolations() []string {
	e.mu.Lock()
	expected := slices.Clone(e.expectedKills)
	e.mu.Unlock()
	var found []string
	for _, job := range e.KilledJobs() {
		if !slices.Contains(expected, job.ID) {
			found = append(found, fmt.Sprintf("job %d was killed on runner %s: %s", job.ID, job.RunnerName, job.Outcome))
		}
	}
	for _, id := range expected {
		if job := e.GitHub.Job(id); !killed(job) {
			found = append(found, fmt.Sprintf("job %d was declared as killed, but its status is %q and its outcome %q", id, job.Status, job.Outcome))
		}
	}
	return found
}
