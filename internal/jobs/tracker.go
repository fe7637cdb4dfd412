package jobs

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// Tracker makes one record of each job of a pool. It joins what the source of demand says of the job with what the pool
// knows of its runner, which may come in either order and minutes apart. It is not safe for concurrent use.
type Tracker struct {
	// since is when this operator began to watch the pool.
	since    time.Time
	owns     func(runner string) bool
	runners  map[string]*watchedRunner
	recorded recordedJobs
	// provisional are the records that earlier operators made of jobs that still ran. A history bounds their number.
	provisional []Record
	// resumed is set once the records of earlier operators are known. Until then nothing is recorded.
	resumed bool
	// horizon is the time up to which an earlier operator may have recorded a job that the history does not hold.
	horizon time.Time
	// guessedHorizon is set if the horizon is on our clock. One from a history is on GitHub's.
	guessedHorizon bool
	clockAhead     time.Duration
	// sourceUpAt is when the source of demand first worked.
	sourceUpAt time.Time
	// observations counts the calls to Observe.
	observations uint64
	// storedLosses are those of the first observation, which an earlier leader stored.
	storedLosses []v1alpha1.OwedRerun

	// changes collects what the current call returns.
	changes Changes
}

// Observed is what one reconcile knows of a pool's runners.
type Observed struct {
	Runners     iter.Seq[*runner.Runner]
	DeletedPods []runner.Pod
	Events      []pool.Event
	HasSource   bool
	Demand      demand.Demand
	// ClockAhead is how far GitHub's clock is ahead of ours.
	ClockAhead time.Duration
	// StoredLosses are the reruns that the pool's status owes.
	StoredLosses []v1alpha1.OwedRerun
}

// Changes is what has happened to a pool's jobs. It comes from the source of demand and the pods, never from a History.
type Changes struct {
	// Started has each job once that the source has named and whose start this operator saw. Only its wait is final.
	Started []Record
	// Finished has each job once.
	Finished []Record
	// Amended has the Key of a finished job again, when the source has named it or given its result late.
	Amended []Record
	// OpenLosses has all lost jobs that are not finished yet, each time.
	OpenLosses []OpenLoss
	// DueAt is when Observe will have more to say, even if nothing happens. It is zero if no job waits for a time.
	DueAt time.Time
}

// NewTracker returns the tracker of a pool, which owns the runners of the given names.
func NewTracker(owns func(runner string) bool, now time.Time) *Tracker {
	return &Tracker{since: now, owns: owns, runners: map[string]*watchedRunner{}}
}

// NeedsHistory reports whether a job waits for Resume.
func (t *Tracker) NeedsHistory() bool {
	if t.resumed {
		return false
	}
	for _, w := range t.runners {
		if len(w.jobs) > 0 {
			return true
		}
	}
	return false
}

// Resume says what earlier operators have recorded, so that no job is recorded again.
func (t *Tracker) Resume(earlier History, now time.Time) {
	t.resumed, t.horizon = true, earlier.DroppedUntil
	if len(earlier.Records) == 0 {
		// The history may be turned off or refused, and a queue reports the finished jobs of a run for as long as it lasts.
		t.horizon, t.guessedHorizon = t.since.Add(-handOverTime), true
	}
	for _, r := range earlier.Records {
		if r.Provisional {
			t.provisional = append(t.provisional, r)
			continue
		}
		t.recorded.inherit(r, now)
		if w := t.runners[r.Pod]; w != nil {
			w.earlier = append(w.earlier, r)
		}
	}
}

// Observe takes in one reconcile's view of the pool.
func (t *Tracker) Observe(seen Observed, now time.Time) Changes {
	if t.observations++; t.observations == 1 {
		t.storedLosses = slices.Clone(seen.StoredLosses)
	}
	t.clockAhead = seen.ClockAhead
	if source := &seen.Demand; !source.At.IsZero() && !source.Standby && source.Problem == nil {
		t.sourceUpAt = cmp.Or(t.sourceUpAt, now)
	}
	t.recorded.expire(now)
	for r := range seen.Runners {
		if r.PodState != runner.Orphaned && r.PodState != runner.NotOwned {
			w := t.watch(r.Name, now)
			w.seenIn, w.working = t.observations, r.HasJob() && r.Run.Outcome != runner.JobLost
			w.observePod(&r.Pod, now)
		}
	}
	for i := range seen.DeletedPods {
		t.watch(seen.DeletedPods[i].Name, now).observePod(&seen.DeletedPods[i], now)
	}
	t.observeDemand(&seen.Demand, now)
	for _, w := range t.runners {
		w.observeWork(w.seenIn == t.observations, now)
	}
	for i := range seen.Events {
		if w := t.runners[seen.Events[i].Runner]; w != nil {
			w.observeEvent(&seen.Events[i], &seen.Demand, now)
		}
	}
	changes := t.conclude(now, func(w *watchedRunner, j *openJob) time.Time { return t.dueAt(w, j, &seen) })
	changes.OpenLosses = t.openLosses(seen.Demand.At)
	return changes
}

// Hear takes in the source's word between two observations, so that NeedsHistory knows of its jobs.
func (t *Tracker) Hear(last demand.Demand, now time.Time) { t.observeDemand(&last, now) }

// EndAll says that the pool has gone, so that Close records its running jobs too. No later operator would.
func (t *Tracker) EndAll(now time.Time) {
	for _, w := range t.runners {
		w.observeWork(false, now)
	}
}

// Close takes in the source's last word, and records every job that has ended, with what is known so far. The next
// operator records those that still run. One that it might not find gets a provisional record.
func (t *Tracker) Close(last demand.Demand, now time.Time) Changes {
	t.observeDemand(&last, now)
	return t.conclude(now, func(w *watchedRunner, j *openJob) time.Time {
		if w.leavesNoTrace(j) {
			j.provisional = true
			j.stop(now)
			return now
		}
		if j.loss != nil || !j.FinishedAt.IsZero() || !j.stoppedAt.IsZero() && (j.seenWorking || j.ID == "" || !w.goneAt.IsZero()) {
			return now
		}
		return time.Time{}
	})
}

func (t *Tracker) watch(name string, now time.Time) *watchedRunner {
	if t.runners[name] == nil {
		t.runners[name] = &watchedRunner{name: name, since: now}
	}
	return t.runners[name]
}

func (t *Tracker) observeDemand(d *demand.Demand, now time.Time) {
	for i := range d.Finished {
		t.onReport(d.Finished[i].Runner, &d.Finished[i].Job, now)
	}
	for name, job := range d.Jobs {
		t.onReport(name, &job, now)
	}
}

// onReport takes in what the source says of a job. A source repeats itself for as long as it shows the job.
func (t *Tracker) onReport(name string, job *demand.Job, now time.Time) {
	w := t.runners[name]
	if w != nil {
		w.reportedAt = now
		if j := w.jobWithID(job.ID); j != nil {
			j.report(job, t.observations, now)
			return
		}
	}
	if job.ID == "" || isCopy(job) || t.recorded.isFinal(name, job.ID) || w == nil && !t.owns(name) {
		return
	}
	if report := recordOf(name, plausible(job, now)); t.amend(&report) {
		return
	}
	added := t.watch(name, now).add(plausible(job, now), now)
	added.clockAhead = t.clockAhead
	added.report(job, t.observations, now)
}

// isCopy is true for a job that a rerun has carried over from the attempt before. It has a new ID, and did not run again.
func isCopy(job *demand.Job) bool {
	return job.Attempt > 1 && !job.FinishedAt.IsZero() && job.QueuedAt.After(job.FinishedAt)
}

// amend reports whether a job has a record already, and adds to that what is new.
func (t *Tracker) amend(report *Record) bool {
	restarts := 0
	if w := t.runners[report.Pod]; w != nil {
		restarts = w.restarts
	}
	amended, found := t.recorded.amend(report, restarts)
	if amended != nil {
		t.changes.Amended = append(t.changes.Amended, *amended)
	}
	return found
}

// conclude records the jobs that are due, and forgets the runners of which nothing more can be heard.
func (t *Tracker) conclude(now time.Time, dueAt func(*watchedRunner, *openJob) time.Time) Changes {
	for _, w := range t.runners {
		var finished []*openJob
		for _, j := range w.jobs {
			due := dueAt(w, j)
			isDue := t.resumed && !due.IsZero() && !now.Before(due)
			if !j.waitReported && j.StartedAt.After(t.since) && (isDue || !w.containerStartedAt.IsZero()) {
				j.waitReported, t.changes.Started = true, append(t.changes.Started, w.record(j))
			}
			if isDue {
				finished = append(finished, j)
			} else if due.After(now) && (t.changes.DueAt.IsZero() || due.Before(t.changes.DueAt)) {
				t.changes.DueAt = due
			}
		}
		for _, j := range finished {
			t.finish(w, j, now)
			w.jobs = slices.DeleteFunc(w.jobs, func(open *openJob) bool { return open == j })
		}
	}
	maps.DeleteFunc(t.runners, func(_ string, w *watchedRunner) bool { return w.forgettable(now) })

	changes := t.changes
	t.changes = Changes{}
	slices.SortFunc(changes.Finished, byEnd)
	return changes
}

func (t *Tracker) finish(w *watchedRunner, j *openJob, now time.Time) {
	r := w.record(j)
	switch earlier := t.provisionalOf(w, &r); {
	case earlier >= 0:
		t.settle(w, earlier, &r, now)
	case j.ID == "" && w.isEcho(j, &r), j.ID != "" && (t.recorded.isFinal(w.name, j.ID) || t.amend(&r)):
	case j.ID != "" && r.Result == Unknown && t.movedOn(w, j):
	case j.ID != "" && t.mayBeForgotten(w, j):
		t.recorded.markFinal(w.name, j.ID)
	default:
		t.recallLoss(&r)
		t.recorded.add(r, !w.reportedAt.IsZero() || j.awaitedSource, now)
		t.changes.Finished = append(t.changes.Finished, r)
	}
}

// mayBeForgotten is true for a job that an earlier operator may have recorded, although the history does not hold it.
// A queue reports such jobs when it first reads their runs.
func (t *Tracker) mayBeForgotten(w *watchedRunner, j *openJob) bool {
	horizon := t.horizon
	if t.guessedHorizon {
		horizon = horizon.Add(j.clockAhead)
	}
	// A pod's creation time is in whole seconds.
	earlierPod := w.createdAt.Before(t.since.Truncate(time.Second))
	return !w.oneJob && !j.seenWorking && earlierPod && j.seenAt.Sub(t.since) < slowSourceTimeout &&
		!j.FinishedAt.IsZero() && !j.FinishedAt.Truncate(time.Millisecond).After(horizon)
}

// movedOn is true if GitHub has given the job to another runner, as it does when the first never begins it.
func (t *Tracker) movedOn(from *watchedRunner, j *openJob) bool {
	for _, w := range t.runners {
		if w != from && w.jobWithID(j.ID) != nil {
			return true
		}
	}
	return t.recorded.ranAnywhere(j.ID)
}

func byEnd(a, b Record) int { return cmp.Or(a.EndedAt.Compare(b.EndedAt), cmp.Compare(a.Key, b.Key)) }
