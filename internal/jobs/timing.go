package jobs

import (
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/runner"
)

const (
	// lossTimeout is how long a lost job waits for its exit code, and for a success that was on its way.
	lossTimeout = 3 * time.Second
	// abortTimeout is how long after a job has failed its pod may show that the runner was being killed.
	abortTimeout = 20 * time.Second
	// exitTimeout is how long a failed job waits for its one-job pod to end, which may show that it was killed.
	exitTimeout = time.Minute
	// exitCodeTimeout is the same for a success, which lacks only the exit code. A waiting record dies with its leader.
	exitCodeTimeout = 20 * time.Second
	// sourceTimeout is how long the source of demand is given to name a job that has ended, and to give its result.
	// A scale set can be 50 seconds late.
	sourceTimeout = 2 * time.Minute
	// replayTimeout is the same for a job that ended between two leaders.
	replayTimeout = 10 * time.Second
	// exitLag is how long a pod may take to show that its job has ended.
	exitLag = 3 * time.Second
	// slowSourceTimeout replaces sourceTimeout while the source is failing, or still says that the job runs.
	slowSourceTimeout = 15 * time.Minute
	// rememberFor is how long a recorded job is recognized when a source reports it again. GitHub takes about ten
	// minutes to fail a job whose runner was killed.
	rememberFor = 30 * time.Minute
	// handOverTime is how long before an operator began a job may have ended unrecorded, if there is no history to ask.
	handOverTime = time.Minute
	// listLag is how long after a job's end the runner list may still show its runner busy.
	listLag = 15 * time.Second
)

// dueAt returns when a job is to be recorded, unless more is learned by then. It is zero while the job runs.
func (t *Tracker) dueAt(w *watchedRunner, j *openJob, seen *Observed) time.Time {
	j.awaitedSource = seen.HasSource
	timeout := sourceTimeout
	if seen.Demand.Problem != nil || j.reportedIn == t.observations && j.FinishedAt.IsZero() && j.loss == nil {
		timeout = slowSourceTimeout
	}
	switch result := j.Result(); {
	case result == Succeeded && (!w.oneJob || w.exitedWith(j) || !w.goneAt.IsZero()):
		return j.stoppedAt
	case result == Succeeded:
		return j.stoppedAt.Add(exitCodeTimeout)
	case result == Lost && seen.HasSource && !w.knowsLostJob(j, seen.Demand.At):
		return j.loss.seenAt.Add(timeout)
	case result == Lost:
		return j.loss.seenAt.Add(lossTimeout)
	case j.stoppedAt.IsZero():
		return time.Time{}
	case result == Unknown && seen.HasSource && !j.missedByQueue(&seen.Demand):
		return t.resultDeadline(j, timeout)
	case !w.goneAt.IsZero():
		return j.stoppedAt
	case w.oneJob:
		return j.stoppedAt.Add(exitTimeout)
	default:
		return j.stoppedAt.Add(abortTimeout)
	}
}

// resultDeadline returns until when the source may say how a stopped job ended.
func (t *Tracker) resultDeadline(j *openJob, timeout time.Duration) time.Time {
	if j.inherited && j.ID == "" && j.stoppedAt.Before(t.sourceUpAt.Add(exitLag)) {
		// It ended between two leaders. A scale set says so as soon as its session opens, or never.
		return t.sourceUpAt.Add(replayTimeout)
	}
	return j.stoppedAt.Add(timeout)
}

// missedByQueue is true for a job that an earlier operator's queue named on its pod, and that ours has not found since it
// stopped. Its run was over by then, and a queue reads only runs that go on.
func (j *openJob) missedByQueue(source *demand.Demand) bool {
	// A scale set gives only the run's URL.
	return j.ID == "" && strings.Contains(j.annotated.URL, "/job/") && source.Problem == nil && source.At.After(j.stoppedAt)
}

// knowsLostJob is true once waiting for the source would not tell better which job was lost.
func (w *watchedRunner) knowsLostJob(j *openJob, sourceAt time.Time) bool {
	if j.ID == "" {
		// A scale set has told an earlier operator of the start, and will say no more until GitHub fails the job.
		return j.annotated.RunID != 0 && (w.oneJob || sourceAt.After(j.loss.seenAt.Add(runner.SourceLag)))
	}
	// A long-lived runner may have gone on to another job since the source last looked.
	return w.oneJob || !j.FinishedAt.IsZero() || sourceAt.After(j.loss.seenAt.Add(runner.SourceLag))
}
