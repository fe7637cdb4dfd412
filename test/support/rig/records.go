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

// LoggedRerun is a decision on a lost job as a line of an operator's log.
type LoggedRerun struct {
	Pod      string             `json:"pod"`
	Decision jobs.RerunDecision `json:"decision"`
}

// LoggedJobs returns the records that the Env's operators have logged.
func (e *Env) LoggedJobs() []LoggedJob { return linesWith[LoggedJob](e, "Job finished") }

// AmendedJobs returns what they have added to those records later.
func (e *Env) AmendedJobs() []LoggedJob { return linesWith[LoggedJob](e, "Job amended") }

// LoggedReruns returns their decisions on reruns.
func (e *Env) LoggedReruns() []LoggedRerun { return linesWith[LoggedRerun](e, "Rerun decided") }

func linesWith[Line any](e *Env, message string) (logged []Line) {
	for _, o := range e.Operators() {
		for text := range strings.Lines(o.Log()) {
			var line Line
			if strings.Contains(text, `"msg":"`+message+`"`) && json.Unmarshal([]byte(text), &line) == nil {
				logged = append(logged, line)
			}
		}
	}
	return logged
}
