package fakegithub

import (
	"cmp"
	"container/list"
	"maps"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

// JobSpec describes a job.
type JobSpec struct {
	Repository     string // owner/name; created if unknown
	Labels         []string
	Group          string // the runner group asked for, if any
	Name, Workflow string
	Duration       time.Duration
	Hold           bool   // it runs until ReleaseJob, whatever the Duration
	Script         string // run by runners that are real processes; the job lasts at least as long
	NeedsApproval  bool   // it waits for ApproveJob
	RunID          int64  // an existing run to join; default: a run of its own
	NoPush         bool   // it leaves the repository's push time alone, as a scheduled workflow does
	FailFast       bool   // its failure cancels the rest of its matrix: the jobs named alike, such as "test (a)" and "test (b)"
}

// Status is a job's or run's status as GitHub reports it.
type Status string

// The statuses.
const (
	Waiting    Status = "waiting"
	Pending    Status = "pending" // only a run's, with Behavior.QueuedRunsShownPending
	Queued     Status = "queued"
	InProgress Status = "in_progress"
	Completed  Status = "completed"
)

// Outcome is how a job really ended. After a runner's death it is known before the Status changes.
type Outcome string

// The outcomes.
const (
	Succeeded       Outcome = "succeeded"
	Failed          Outcome = "failed" // its script did
	Cancelled       Outcome = "cancelled"
	RunnerDied      Outcome = "runner-died"
	RunnerSignalled Outcome = "runner-signalled"
	RunnerRemoved   Outcome = "runner-removed" // by RemoveRunner, or replaced by one of the same name
)

// Job is the truth about a job.
type Job struct {
	JobSpec
	ID                               int64
	Status                           Status
	Outcome                          Outcome
	RunnerID, ScaleSetID             int64
	RunnerName                       string
	QueuedAt, StartedAt, CompletedAt time.Time
	ExitCode                         int
	Output                           string
	Attempt                          int   // of its run, from 1
	RerunOf                          int64 // the job that it runs again, if any
}

// Killed reports whether the job's runner died or was signalled under it.
func (j Job) Killed() bool { return j.Outcome == RunnerDied || j.Outcome == RunnerSignalled }

// JobCounts counts jobs by their outcome, or by status while they have none.
type JobCounts struct{ Total, Waiting, Queued, Running, Succeeded, Failed, Cancelled, Killed, Removed int }

type job struct {
	Job
	run           *run
	runner        *runner
	group         *group // the runner's
	released      bool
	ending        bool
	lane          *lane
	set           *scaleSet
	queue         *list.List // the lane's or the set's
	place         *list.Element
	assigned      time.Time
	reassignments int
	shownQueued   bool // by the REST API, although it has ended
	// shownCancelled is set if it was cancelled before GitHub saw it end, even if its runner had died by then.
	shownCancelled bool
	rerun          *job
}

type run struct {
	id       int64
	repo     *repository
	created  time.Time
	attempts []*attempt
	counts   map[Status]int // of the latest attempt
}

func (r *run) latest() *attempt { return r.attempts[len(r.attempts)-1] }

func (r *run) status() Status {
	switch {
	case r.counts[Completed] == len(r.latest().jobs):
		return Completed
	case r.counts[Waiting] > 0:
		return Waiting
	case r.counts[Queued] == len(r.latest().jobs):
		return Queued
	}
	return InProgress
}

// QueueJob queues a job and returns its id.
func (s *Server) QueueJob(spec JobSpec) int64 { return s.QueueJobs(1, spec)[0] }

// QueueJobs queues n like jobs at once.
func (s *Server) QueueJobs(n int, spec JobSpec) []int64 {
	defer s.lock()()
	var ids []int64
	for range n {
		ids = append(ids, s.addJob(spec).ID)
	}
	return ids
}

// QueueRun queues jobs as one run, in the repository of the first.
func (s *Server) QueueRun(specs ...JobSpec) (runID int64, jobIDs []int64) {
	defer s.lock()()
	for _, spec := range specs {
		spec.RunID = runID
		j := s.addJob(spec)
		runID, jobIDs = j.RunID, append(jobIDs, j.ID)
	}
	return runID, jobIDs
}

// ReleaseJob ends a job's Hold or Duration, now or as soon as it starts, and those of its reruns.
// It reports whether the job exists, as do ApproveJob and CancelJob.
func (s *Server) ReleaseJob(id int64) bool { return s.withJob(id, s.release) }

// ReleaseAll releases every job there is.
func (s *Server) ReleaseAll() {
	defer s.lock()()
	for _, j := range s.jobs {
		s.release(j)
	}
}

// ApproveJob queues a job that waits for approval.
func (s *Server) ApproveJob(id int64) bool {
	return s.withJob(id, func(j *job) {
		if j.Status == Waiting {
			j.QueuedAt = time.Now()
			s.move(j, Queued)
			s.seekRunner(j)
		}
	})
}

// CancelJob cancels a job, queued or running.
func (s *Server) CancelJob(id int64) bool {
	return s.withJob(id, func(j *job) { s.abort(j, Cancelled) })
}

// abort ends a job early, unless it has an outcome.
func (s *Server) abort(j *job, outcome Outcome) {
	if j.Outcome != "" {
		return
	}
	s.decide(j, outcome)
	if j.runner != nil && j.runner.session != nil {
		j.runner.send(wire.Event{Kind: wire.JobCancel, JobID: j.ID})
		return
	}
	s.complete(j)
}

// CancelJobLeavingItQueued cancels a queued job, so that its run can end, but the REST API goes on showing the job as
// queued and no webhook is sent.
func (s *Server) CancelJobLeavingItQueued(id int64) bool {
	return s.withJob(id, func(j *job) {
		if j.Status == Queued {
			j.shownQueued = true
			s.decide(j, Cancelled)
			s.complete(j)
		}
	})
}

func (s *Server) withJob(id int64, f func(*job)) bool {
	defer s.lock()()
	j := s.jobs[id]
	if j != nil {
		f(j)
	}
	return j != nil
}

// Job returns a job, or the zero Job for an unknown id.
func (s *Server) Job(id int64) (found Job) {
	s.withJob(id, func(j *job) { found = j.snapshot() })
	return found
}

// Jobs returns all jobs, oldest first.
func (s *Server) Jobs() []Job {
	defer s.lock()()
	all := make([]Job, 0, len(s.jobs))
	for _, id := range slices.Sorted(maps.Keys(s.jobs)) {
		all = append(all, s.jobs[id].snapshot())
	}
	return all
}

// KilledJobs returns the jobs that a runner began and then aborted or never reported, oldest first.
func (s *Server) KilledJobs() []Job {
	return slices.DeleteFunc(s.Jobs(), func(j Job) bool { return !j.Killed() })
}

// JobCounts takes constant time.
func (s *Server) JobCounts() JobCounts {
	defer s.lock()()
	return s.jobCounts
}

func (j *job) snapshot() Job {
	copied := j.Job
	copied.Labels = slices.Clone(j.Labels)
	return copied
}

func (s *Server) addJob(spec JobSpec) *job {
	r := s.runs[spec.RunID]
	if r == nil || r.status() == Completed {
		r = &run{repo: s.ensureRepo(spec.Repository), id: s.nextID(), created: time.Now(), counts: map[Status]int{}}
		r.attempts = []*attempt{{number: 1, started: r.created}}
		s.runs[r.id], r.repo.runs, r.repo.active = r, append(r.repo.runs, r), append(r.repo.active, r)
		if !spec.NoPush {
			r.repo.pushed = r.created
		}
	}
	j := s.newJob(r, spec)
	s.queueNew(j)
	return j
}

func (s *Server) newJob(r *run, spec JobSpec) *job {
	spec.RunID, spec.Repository, spec.Labels = r.id, r.repo.fullName(), append([]string{}, spec.Labels...)
	spec.Name, spec.Workflow = cmp.Or(spec.Name, "build"), cmp.Or(spec.Workflow, "CI")
	j := &job{Job: Job{JobSpec: spec, ID: s.nextID(), QueuedAt: time.Now(), Attempt: r.latest().number}, run: r}
	s.jobs[j.ID], r.latest().jobs = j, append(r.latest().jobs, j.listed())
	s.jobCounts.Total++
	return j
}

func (s *Server) queueNew(j *job) {
	if j.NeedsApproval {
		s.move(j, Waiting)
		return
	}
	s.move(j, Queued)
	s.seekRunner(j)
}

func (j *job) listed() listedJob { return listedJob{job: j, id: j.ID, attempt: j.Attempt} }

func (s *Server) countJob(j *job, delta int) {
	c := &s.jobCounts
	switch {
	case j.Killed():
		c.Killed += delta
	case j.Outcome == Succeeded:
		c.Succeeded += delta
	case j.Outcome == Failed:
		c.Failed += delta
	case j.Outcome == Cancelled:
		c.Cancelled += delta
	case j.Outcome == RunnerRemoved:
		c.Removed += delta
	case j.Status == Waiting:
		c.Waiting += delta
	case j.Status == Queued:
		c.Queued += delta
	case j.Status == InProgress:
		c.Running += delta
	}
}

func (s *Server) move(j *job, to Status) {
	s.countJob(j, -1)
	j.run.counts[j.Status]--
	j.Status = to
	j.run.counts[to]++
	s.countJob(j, 1)
	s.announce(j)
}

// decide fixes a job's outcome; the first one stands.
func (s *Server) decide(j *job, outcome Outcome) {
	if j.Outcome == "" {
		s.countJob(j, -1)
		j.Outcome, j.CompletedAt = outcome, time.Now()
		s.countJob(j, 1)
	}
}

func (s *Server) start(j *job, r *runner) {
	s.dequeue(j)
	j.runner, j.group, j.RunnerID, j.RunnerName, j.StartedAt = r, r.group, r.ID, r.Name, time.Now()
	r.job, r.JobID = j, j.ID
	s.update(r, true, true)
	s.move(j, InProgress)
	if j.set != nil {
		j.set.running++
		s.publish(j, jobStarted)
	}
	r.send(wire.Event{Kind: wire.JobStart, JobID: j.ID, Name: j.Name, Script: j.Script})
	if j.released {
		s.after(0, func() { s.release(j) })
	} else if !j.Hold {
		s.after(j.Duration, func() { s.release(j) })
	}
}

func (s *Server) release(j *job) {
	if j.released = true; j.rerun != nil {
		s.release(j.rerun)
	}
	if j.Status != InProgress || j.Outcome != "" || j.ending {
		return
	}
	j.ending = true
	if j.runner.session != nil {
		j.runner.send(wire.Event{Kind: wire.JobEnd, JobID: j.ID})
		return
	}
	s.decide(j, Succeeded)
	s.complete(j)
}

// complete lets GitHub see the end of a job whose outcome is decided.
func (s *Server) complete(j *job) {
	if j.Status == Completed {
		return
	}
	s.dequeue(j)
	s.move(j, Completed)
	if repo := j.run.repo; j.run.status() == Completed {
		repo.active = without(repo.active, j.run.id, func(r *run) int64 { return r.id })
	}
	r := j.runner
	if j.set != nil {
		j.set.running -= count(r != nil)
		s.publish(j, jobCompleted)
	}
	if r != nil {
		j.runner, r.job, r.JobID = nil, nil, 0
		if r.Ephemeral {
			s.retire(r)
		} else if !r.gone {
			s.update(r, r.Online, false)
		}
	}
	if j.set != nil {
		s.fill(j.set)
	}
	if j.FailFast && *j.conclusion() == "failure" {
		s.cancelMatrix(j)
	}
}
