package rig

import (
	"encoding/json"
	"strings"

	"github.com/runneroperator/runner-operator/internal/jobs"
)

// LoggedJob is one "Job finished" line of an operator's log.
type LoggedJob struct {
	jobs.Record
	// Pool is namespace/name.
	Pool string `json:"pool"`
}

// LoggedJobs returns the records that the Env's operators have logged.
func (e *Env) LoggedJobs() (logged []LoggedJob) {
	for _, o := range e.Operators() {
		for line := range strings.Lines(o.Log()) {
			var job LoggedJob
			if strings.Contains(line, `"msg":"Job finished"`) && json.Unmarshal([]byte(line), &job) == nil {
				logged = append(logged, job)
			}
		}
	}
	return logged
}
