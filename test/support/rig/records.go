package rig

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/jobs"
)

// LoggedJob is a record as a line of an operator's log.
type LoggedJob struct {
	jobs.Record
	// Pool is namespace/name.
	Pool     string    `json:"pool"`
	LoggedAt time.Time `json:"ts"`
}

// LoggedJobs returns the records that the Env's operators have logged.
func (e *Env) LoggedJobs() []LoggedJob { return e.loggedJobs("Job finished") }

// AmendedJobs returns what they have added to those records later.
func (e *Env) AmendedJobs() []LoggedJob { return e.loggedJobs("Job amended") }

func (e *Env) loggedJobs(message string) (logged []LoggedJob) {
	for _, o := range e.Operators() {
		for line := range strings.Lines(o.Log()) {
			var job LoggedJob
			if strings.Contains(line, `"msg":"`+message+`"`) && json.Unmarshal([]byte(line), &job) == nil {
				logged = append(logged, job)
			}
		}
	}
	return logged
}
