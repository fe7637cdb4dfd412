package scaleset

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"strings"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	maxTrackedJobs = 50_000
	// runningJobKeptFor is the longest that GitHub lets a job run.
	runningJobKeptFor   = 5 * 24 * time.Hour
	finishedJobShownFor = time.Minute
)

// runnerJobs holds the latest job of each runner of a scale set.
type runnerJobs struct {
	// web is GitHub's web address.
	web     string
	entries map[string]runnerJob
	// shown has been handed out, so it is replaced, never changed. It is nil when out of date.
	shown map[string]demand.Job
}

type runnerJob struct {
	demand.Job
	expires time.Time
}

func (r *runnerJobs) record(message *github.Message, now time.Time) {
	for _, event := range message.JobStartedMessages {
		job := r.describe(&event.JobMessageBase)
		// A message may come twice, and must not bring a finished job back.
		if known, ok := r.entries[event.RunnerName]; !ok || known.ID != job.ID {
			r.put(event.RunnerName, job, now.Add(runningJobKeptFor))
		}
	}
	for _, event := range message.JobCompletedMessages {
		job := r.describe(&event.JobMessageBase)
		job.FinishedAt, job.Conclusion = cmp.Or(event.FinishTime.UTC(), now), demand.ClipText(strings.ToLower(event.Result))
		job.Succeeded = job.Conclusion == "succeeded"
		r.put(event.RunnerName, job, now.Add(finishedJobShownFor))
	}
}

// finishAll ends the jobs whose completion was missed.
func (r *runnerJobs) finishAll(now time.Time) {
	for runner, entry := range r.entries {
		if entry.FinishedAt.IsZero() {
			entry.FinishedAt = now
			r.put(runner, entry.Job, now.Add(finishedJobShownFor))
		}
	}
}

func (r *runnerJobs) put(runner string, job demand.Job, expires time.Time) {
	// A job that was cancelled while it waited names no runner.
	if _, known := r.entries[runner]; runner == "" || len(runner) > demand.MaxTextBytes || !known && len(r.entries) >= maxTrackedJobs {
		return
	}
	if r.entries == nil {
		r.entries = map[string]runnerJob{}
	}
	r.entries[runner], r.shown = runnerJob{job, expires}, nil
}

func (r *runnerJobs) current(now time.Time) map[string]demand.Job {
	for runner, entry := range r.entries {
		if now.After(entry.expires) {
			delete(r.entries, runner)
			r.shown = nil
		}
	}
	if r.shown == nil {
		r.shown = make(map[string]demand.Job, len(r.entries))
		for runner, entry := range r.entries {
			r.shown[runner] = entry.Job
		}
	}
	return r.shown
}

func (r *runnerJobs) running() (count int) {
	for _, entry := range r.entries {
		if entry.FinishedAt.IsZero() {
			count++
		}
	}
	return count
}

func (r *runnerJobs) describe(event *actions.JobMessageBase) demand.Job {
	job := demand.Job{
		ID: demand.ClipText(event.JobID), Name: demand.ClipText(event.JobDisplayName), Workflow: demand.ClipText(workflowOfRef(event.JobWorkflowRef)),
		RunID: event.WorkflowRunID, StartedAt: event.RunnerAssignTime.UTC(),
		// github.com leaves queueTime empty.
		QueuedAt: cmp.Or(event.QueueTime.UTC(), event.ScaleSetAssignTime.UTC()),
	}
	if event.OwnerName != "" && event.RepositoryName != "" {
		job.Repository = demand.ClipText(event.OwnerName + "/" + event.RepositoryName)
		// The service's job id is not the one in a job's web address, so this is the run's.
		job.URL = demand.ClipText(fmt.Sprintf("%s/%s/%s/actions/runs/%d",
			r.web, url.PathEscape(event.OwnerName), url.PathEscape(event.RepositoryName), event.WorkflowRunID))
	}
	return job
}

// workflowOfRef returns "ci" for "acme/web/.github/workflows/ci.yml@refs/heads/main". The service does not send the
// workflow's own name.
func workflowOfRef(ref string) string {
	file, _, _ := strings.Cut(ref, "@")
	file = file[strings.LastIndex(file, "/")+1:]
	return strings.TrimSuffix(file, path.Ext(file))
}
