package queue

import (
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
)

const maxJobLabelBytes = 4096

// jobDetails is what the store keeps of GitHub's description of a job. A full store holds mostly other teams' waiting
// jobs, so those keep little.
type jobDetails struct {
	ID, RunID int64
	// Labels are in lower case.
	Labels []string
	// RunnerName is empty, and started is nil, until a runner has taken the job.
	RunnerName string
	started    *startedJob
	// URL is empty while a job waits for one of GitHub's runners, since nothing would show it.
	URL string
}

// startedJob is what only a job's record needs. The news of a job's start or end brings all of it.
type startedJob struct {
	attempt                           int
	name, workflow, conclusion        string
	createdAt, startedAt, completedAt time.Time
}

// detailsOf bounds the size of what it keeps, since that is untrusted.
func detailsOf(j github.WorkflowJob) jobDetails {
	d := jobDetails{ID: j.ID, RunID: j.RunID, Labels: lowerLabels(j.Labels), RunnerName: demand.ClipText(j.RunnerName)}
	if d.RunnerName != "" || !github.AsksForHostedRunner(d.Labels) {
		d.URL = demand.ClipText(j.URL)
	}
	if d.RunnerName != "" {
		d.started = &startedJob{
			attempt: j.Attempt, name: demand.ClipText(j.Name), workflow: demand.ClipText(j.Workflow), conclusion: demand.ClipText(j.Conclusion),
			createdAt: j.CreatedAt, startedAt: j.StartedAt, completedAt: j.CompletedAt,
		}
	}
	return d
}

// workflowJob is the inverse of detailsOf.
func (d jobDetails) workflowJob() github.WorkflowJob {
	j := github.WorkflowJob{ID: d.ID, RunID: d.RunID, Labels: d.Labels, RunnerName: d.RunnerName, URL: d.URL}
	if s := d.started; s != nil {
		j.Attempt, j.Name, j.Workflow, j.Conclusion = s.attempt, s.name, s.workflow, s.conclusion
		j.CreatedAt, j.StartedAt, j.CompletedAt = s.createdAt, s.startedAt, s.completedAt
	}
	return j
}

// lowerLabels returns labels in lower case, or none if they are too long to keep.
func lowerLabels(labels []string) (lower []string) {
	size := 0
	for _, label := range labels {
		if size += len(label) + 1; size > maxJobLabelBytes {
			return nil
		}
		lower = append(lower, strings.ToLower(label))
	}
	return lower
}
