package jobs

import (
	"cmp"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// openJob is a job that has no record yet.
type openJob struct {
	// Job is the source's latest report. It has no ID until the source has named the job.
	demand.Job
	// reportedIn is the last observation in which the source showed the job.
	reportedIn uint64
	// clockAhead is how far GitHub's clock was ahead of ours when the source named the job.
	clockAhead time.Duration
	// inherited jobs were running before this operator saw their pod, whose annotations may name them.
	inherited bool
	annotated demand.Job

	// seenAt and stoppedAt are when we learned of the job, and that it no longer runs.
	seenAt, stoppedAt time.Time
	// seenWorking is set once the pool has shown the runner at work on it.
	seenWorking bool
	loss        *loss

	// awaitedSource is set if the pool has a source of demand, which may yet say more.
	awaitedSource bool
	waitReported  bool
	// provisional is set if the job still runs, and is recorded only because this operator stops.
	provisional bool
}

type loss struct {
	cause      runner.Cause
	at, seenAt time.Time
}

func (j *openJob) report(job *demand.Job, observation uint64, now time.Time) {
	if j.Conclusion == "" && j.Job != *job {
		j.Job = *plausible(job, now)
	}
	if j.reportedIn = observation; !j.FinishedAt.IsZero() {
		j.stop(now)
	}
}

// plausible drops the times that cannot be right, because one such job would spoil the order and the totals of all.
func plausible(job *demand.Job, now time.Time) *demand.Job {
	checked := *job
	for _, at := range []*time.Time{&checked.QueuedAt, &checked.StartedAt, &checked.FinishedAt} {
		if at.After(now.Add(Day)) || at.Before(now.Add(-MaxDays*Day)) {
			*at = time.Time{}
		}
	}
	if !job.FinishedAt.IsZero() {
		checked.FinishedAt = cmp.Or(checked.FinishedAt, now)
	}
	return &checked
}

func (j *openJob) stop(now time.Time) { j.stoppedAt = cmp.Or(j.stoppedAt, now) }

// isOver is true if any work that the runner does is on another job. The source may name a job before the pool knows
// its runner to be working.
func (j *openJob) isOver() bool {
	return !j.FinishedAt.IsZero() || j.loss != nil || j.seenWorking && !j.stoppedAt.IsZero()
}

// Result believes a success before a loss: a runner can be killed between its job's end and the report of it.
func (j *openJob) Result() Result {
	result := resultOf(&j.Job)
	if j.loss != nil && result != Succeeded {
		return Lost
	}
	return result
}

func resultOf(job *demand.Job) Result {
	switch {
	case job.Succeeded:
		return Succeeded
	case job.Conclusion == "":
		return Unknown
	case job.Conclusion == "cancelled", job.Conclusion == "canceled", job.Conclusion == "skipped":
		return Canceled
	default:
		return Failed
	}
}

// recordOf returns the source's part of a record.
func recordOf(runner string, job *demand.Job) Record {
	return Record{
		Key: runner + "/" + job.ID, Pod: runner,
		ID: job.ID, Repository: job.Repository, Workflow: job.Workflow, Name: job.Name, RunID: job.RunID, Attempt: job.Attempt, URL: job.URL,
		Result: resultOf(job), QueuedAt: job.QueuedAt, StartedAt: job.StartedAt, EndedAt: job.FinishedAt,
	}
}

func (r *Record) describePod(pod *runner.PodDetails) {
	r.Node, r.Image, r.MilliCPU, r.MemoryBytes = pod.Node, pod.Image, pod.MilliCPU, pod.MemoryBytes
}

// mayBe reports whether r, which the source had not named, may be the named job of the same runner.
func (r *Record) mayBe(named *Record, restarts int) bool {
	switch {
	case r.Key == r.Pod && restarts == 0:
		// It is the one job of a one-job runner.
		return true
	case r.RunID != 0:
		return r.isAnnotationOf(*named)
	default:
		return (r.EndedAt.IsZero() || !named.StartedAt.After(r.EndedAt)) &&
			(named.EndedAt.IsZero() || named.EndedAt.Add(listLag).After(r.StartedAt))
	}
}

// isAnnotationOf reports whether r, which was read from a pod, is the same job as another of that pod.
func (r *Record) isAnnotationOf(other Record) bool {
	// A scale set gives only the run's URL.
	if r.URL == other.URL && strings.HasSuffix(r.URL, "/job/"+other.ID) {
		return true
	}
	if r.RunID == 0 {
		// The pod was marked while the job ran.
		return r.StartedAt.Before(other.EndedAt) || r.Result == Lost && other.Result == Lost && r.StartedAt.IsZero()
	}
	return r.RunID == other.RunID && r.Name == PlainText(other.Name) &&
		(r.StartedAt.IsZero() || other.StartedAt.IsZero() || r.StartedAt.Sub(other.StartedAt).Abs() <= time.Second)
}

// IsNamedBy reports whether the run and URL that were read from a pod are those of a job.
func IsNamedBy(job *demand.Job, runID int64, url string) bool {
	return runID == job.RunID && url == PlainText(job.URL)
}

// OnPod returns the job that a pod's labels and annotations say it is running.
func OnPod(pod *runner.Pod) (Record, bool) {
	if !pod.MarkedBusy || pod.Phase != runner.Running || pod.Details == nil {
		return Record{}, false
	}
	r := recordOf(pod.Name, &pod.Details.Job)
	r.Key, r.Result = pod.Name, Running
	r.PodCreatedAt, r.ScheduledAt, r.ContainerStartedAt = pod.Created.UTC(), pod.Scheduled.UTC(), pod.Details.StartedAt.UTC()
	r.describePod(pod.Details)
	return r.Plain(), true
}
