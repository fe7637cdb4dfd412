package jobs

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

var epoch = time.Date(2030, 1, 15, 12, 0, 0, 0, time.UTC)

// scene is a pool as its operator sees it. The pool's real model stands between the scene and the tracker.
type scene struct {
	*testing.T
	now       time.Time
	hasSource bool
	pods      map[string]*runner.Pod
	deleted   []runner.Pod
	demand    demand.Demand
	listing   github.Listing
	// clockAhead is how far GitHub's clock is ahead.
	clockAhead time.Duration

	state   *pool.State
	tracker *Tracker
	history History
	// finished and amended are what the operators have logged.
	finished, amended, started []Record
	dueAt                      time.Time
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, now: epoch, hasSource: true, pods: map[string]*runner.Pod{}}
	s.newOperator()
	return s
}

func (s *scene) newOperator() {
	s.now = s.now.Add(time.Second)
	s.state = pool.NewState(runner.NewNames("ci", "uid"), rand.New(rand.NewPCG(1, 1)), nil, s.now)
	s.tracker = NewTracker(func(name string) bool { return !strings.HasPrefix(name, "theirs") }, s.now)
	s.demand = demand.Demand{Jobs: map[string]demand.Job{}}
}

func (s *scene) restart() {
	s.take(s.tracker.Close(s.demand, s.now))
	s.newOperator()
}

func (s *scene) take(changes Changes) {
	s.finished, s.amended = append(s.finished, changes.Finished...), append(s.amended, changes.Amended...)
	s.started, s.dueAt = append(s.started, changes.Started...), changes.DueAt
	if len(changes.Finished)+len(changes.Amended) == 0 {
		return
	}
	var batch Batch
	for _, r := range changes.Finished {
		batch.Add(r)
	}
	for _, r := range changes.Amended {
		batch.Amend(r)
	}
	s.history.Apply(&batch)
}

func (s *scene) reconcile() {
	if s.demand.Problem == nil {
		s.demand.At = s.now
	}
	seen := pool.Observed{DeletedPods: s.deleted, Demand: s.demand, Listing: s.listing}
	seen.Settings.HasSource, seen.Settings.StartTimeout, s.deleted = s.hasSource, time.Hour, nil
	for _, name := range slices.Sorted(maps.Keys(s.pods)) {
		seen.Pods = append(seen.Pods, *s.pods[name])
	}
	s.state.Observe(seen, s.now)
	s.take(s.tracker.Observe(Observed{
		Runners: s.state.Runners(), DeletedPods: seen.DeletedPods, Events: s.state.Events(), HasSource: s.hasSource, Demand: s.demand,
		ClockAhead: s.clockAhead,
	}, s.now))
	if s.tracker.NeedsHistory() {
		s.tracker.Resume(s.history, s.now)
		s.reconcile()
	}
}

// pass reconciles now, whenever the tracker asks for it, and at the end.
func (s *scene) pass(d time.Duration) {
	end := s.now.Add(d)
	for s.reconcile(); !s.dueAt.IsZero() && s.dueAt.Before(end); s.reconcile() {
		s.now = s.dueAt
	}
	s.now = end
	s.reconcile()
}

func (s *scene) addPod(name string, kind runner.Kind) {
	s.pods[name] = &runner.Pod{
		Name: name, UID: types.UID(name), Kind: kind, OneJob: kind == runner.JIT, Hook: runner.DrainHook, Phase: runner.Running,
		Created: s.now, Scheduled: s.now, Details: &runner.PodDetails{Node: "node", StartedAt: s.now},
	}
}

func (s *scene) edit(name string, change func(*runner.Pod, *runner.PodDetails)) {
	pod := s.pods[name]
	pod.Details = new(*pod.Details)
	pod.Revision++
	change(pod, pod.Details)
}

func (s *scene) exit(name string, code int, cause runner.Cause) {
	s.edit(name, func(pod *runner.Pod, details *runner.PodDetails) {
		pod.Phase, pod.ExitCode, pod.Cause, details.ExitedAt = runner.Ended, code, cause, s.now
	})
}

func (s *scene) remove(name string) {
	s.deleted = append(s.deleted, *s.pods[name])
	delete(s.pods, name)
}

// mark does to the pod what the rule busy-label does.
func (s *scene) mark(name string) {
	s.edit(name, func(pod *runner.Pod, details *runner.PodDetails) {
		job := s.demand.Jobs[name]
		pod.MarkedBusy, details.Job = true, demand.Job{Repository: job.Repository, Name: job.Name, RunID: job.RunID, URL: job.URL, StartedAt: s.now}
		if job.ID != "" {
			details.Job.StartedAt = job.StartedAt
		}
	})
}

func (s *scene) list(name string, busy bool) {
	s.listing = github.Listing{At: s.now, Runners: map[string]github.Runner{name: {ID: 1, Name: name, Online: true, Busy: busy}}}
}

func (s *scene) job(name string) demand.Job {
	now := s.now.Add(s.clockAhead)
	return demand.Job{ID: name, Name: name, Repository: "acme/web", RunID: 7, QueuedAt: now.Add(-time.Minute), StartedAt: now}
}

func (s *scene) start(pod, name string) demand.Job {
	s.demand.Jobs[pod] = s.job(name)
	return s.demand.Jobs[pod]
}

func (s *scene) startAndPreempt(pod, name string) demand.Job {
	job := s.start(pod, name)
	s.mark(pod)
	s.preempt(pod)
	return job
}

// preempt leaves the pod running in its grace period.
func (s *scene) preempt(pod string) {
	s.edit(pod, func(pod *runner.Pod, _ *runner.PodDetails) {
		pod.Deadline, pod.Disruption, pod.RunningContainers = s.now.Add(time.Hour), runner.Preempted, `"runner"`
	})
	s.pass(time.Second)
}

func (s *scene) end(pod string, job demand.Job, conclusion string) {
	job.FinishedAt, job.Conclusion, job.Succeeded = s.now.Add(s.clockAhead), conclusion, conclusion == "success"
	s.demand.Jobs[pod], s.demand.Finished = job, append(s.demand.Finished, demand.RunnerJob{Runner: pod, Job: job})
}

func summarize(records []Record) string {
	var all []string
	for _, r := range records {
		all = append(all, strings.TrimSpace(fmt.Sprint(r.Name, " ", r.Result, " ", r.Cause)))
	}
	return strings.Join(all, ", ")
}

func (s *scene) assertLogged(want string) {
	s.Helper()
	if got := summarize(s.finished); got != want {
		s.Errorf("after %s the log has %q, want %q", s.now.Sub(epoch), got, want)
	}
}

func TestEachJobHasOneRecord(t *testing.T) {
	const longLived = runner.TokenAlways
	tests := []struct {
		name string
		kind runner.Kind
		play func(*scene)
		// stored is empty if it is the same as logged.
		logged, stored string
	}{
		{name: "a success waits for the exit code, and no longer", kind: runner.JIT, logged: "a Succeeded", play: func(s *scene) {
			s.end("p", s.start("p", "a"), "success")
			s.pass(time.Second)
			s.assertLogged("")
			s.exit("p", 0, "")
			s.pass(0)
			s.assertLogged("a Succeeded")
		}},
		{name: "a runner that does not exit holds no record back", kind: runner.JIT, logged: "a Canceled", play: func(s *scene) {
			s.end("p", s.start("p", "a"), "cancelled")
		}},
		{name: "a failure that the pod explains later is a loss", kind: runner.JIT, logged: "a Lost Evicted", play: func(s *scene) {
			s.end("p", s.start("p", "a"), "failure")
			s.pass(2 * time.Second)
			s.exit("p", 143, "")
			s.pass(5 * time.Second)
			s.exit("p", 143, runner.Evicted)
		}},
		{name: "a kill just after a success is none", kind: runner.JIT, logged: "a Succeeded", play: func(s *scene) {
			job := s.start("p", "a")
			s.pass(time.Second)
			s.exit("p", 137, runner.OOMKilled)
			s.pass(time.Second)
			s.end("p", job, "success")
		}},
		{name: "GitHub fails a lost job ten minutes late", kind: runner.JIT, logged: "a Lost OOMKilled", play: func(s *scene) {
			job := s.start("p", "a")
			s.pass(time.Minute)
			s.exit("p", 137, runner.OOMKilled)
			s.pass(lossTimeout)
			s.assertLogged("a Lost OOMKilled")
			s.remove("p")
			s.pass(10 * time.Minute)
			s.end("p", job, "failure")
			if took := s.finished[0].Duration(); took != time.Minute {
				s.Errorf("the job ran for %s, want the minute until its pod died", took)
			}
		}},
		{name: "a lost job that succeeds after all is amended", kind: runner.JIT, logged: "a Lost NodeLost", stored: "a Succeeded", play: func(s *scene) {
			job := s.start("p", "a")
			s.pass(time.Second)
			s.edit("p", func(pod *runner.Pod, _ *runner.PodDetails) { pod.NodeSilent, pod.Disruption = true, runner.NodeLost })
			s.pass(time.Minute)
			s.end("p", job, "success")
		}},
		{name: "the source names a job after its pod has gone", kind: runner.JIT, logged: "a Succeeded", play: func(s *scene) {
			job := s.job("a")
			s.exit("p", 0, "")
			s.remove("p")
			s.pass(50 * time.Second)
			s.end("p", job, "success")
			if s.pass(time.Hour); s.finished[0].Node != "node" {
				s.Errorf("the record lacks the pod's part: %+v", s.finished[0])
			}
		}},
		{name: "a failing source is waited for", kind: runner.JIT, logged: "a Succeeded", play: func(s *scene) {
			job := s.start("p", "a")
			s.pass(time.Second)
			s.demand = demand.Demand{Jobs: map[string]demand.Job{}, Problem: &problem.Problem{}}
			s.exit("p", 0, "")
			s.pass(10 * time.Minute)
			s.demand.Problem = nil
			s.end("p", job, "success")
		}},
		{name: "a report that comes too late amends, whatever GitHub's clock says", kind: runner.JIT, logged: "Unknown", stored: "a Failed", play: func(s *scene) {
			s.list("p", true)
			s.pass(time.Second)
			s.exit("p", 0, "")
			s.pass(5 * time.Minute)
			s.end("p", s.job("a"), "failure")
		}},
		{name: "a long-lived runner's jobs between two reads", kind: longLived, logged: "a Failed, b Succeeded", play: func(s *scene) {
			s.end("p", s.job("a"), "timed_out")
			s.now = s.now.Add(time.Minute)
			s.end("p", s.job("b"), "success")
			s.pass(time.Minute)
			slices.SortFunc(s.finished, byEnd)
		}},
		{name: "a list that lags behind the source shows no second job", kind: longLived, logged: "a Succeeded", play: func(s *scene) {
			s.end("p", s.start("p", "a"), "success")
			s.pass(time.Second)
			s.list("p", true)
			s.pass(5 * time.Second)
			s.list("p", false)
		}},
		{name: "a loss is that of the job which the runner had gone on to", kind: longLived, logged: "a Succeeded, b Lost OOMKilled", play: func(s *scene) {
			a := s.start("p", "a")
			s.pass(10 * time.Second)
			b := s.job("b")
			s.pass(10 * time.Second)
			s.exit("p", 137, runner.OOMKilled)
			s.pass(0)
			s.end("p", a, "success")
			s.demand.Jobs["p"] = b
		}},
		{name: "with no source, the list shows each job", kind: longLived, logged: "Unknown, Unknown", play: func(s *scene) {
			s.hasSource = false
			for _, busy := range []bool{true, false, true, false} {
				s.list("p", busy)
				s.pass(time.Minute)
			}
		}},
		{name: "a job that GitHub gives to another runner ran once", kind: longLived, logged: "a Succeeded", play: func(s *scene) {
			s.start("p", "a")
			s.pass(time.Minute)
			delete(s.demand.Jobs, "p")
			s.list("p", false)
			s.addPod("q", longLived)
			s.end("q", s.start("q", "a"), "success")
		}},
		{name: "a rerun's copy of a job did not run", kind: longLived, logged: "a Succeeded", play: func(s *scene) {
			s.end("p", s.start("p", "a"), "success")
			s.pass(time.Hour)
			again := s.demand.Jobs["p"]
			again.ID, again.Attempt, again.QueuedAt = "copy", 2, s.now
			s.demand.Jobs["p"] = again
		}},
		{name: "another pool's runner is not ours", kind: runner.JIT, play: func(s *scene) { s.end("theirs", s.job("a"), "success") }},

		{name: "a stop records what has ended, and the next operator does not", kind: runner.JIT, logged: "a Failed", play: func(s *scene) {
			job := s.start("p", "a")
			s.mark("p")
			s.end("p", job, "failure")
			s.exit("p", 0, "")
			s.pass(0)
			s.restart()
			s.assertLogged("a Failed")
		}},
		{name: "the next operator hears the result", kind: runner.JIT, logged: "a Unknown", stored: "a Succeeded", play: func(s *scene) {
			job := s.start("p", "a")
			s.pass(time.Second)
			s.exit("p", 0, "")
			s.remove("p")
			s.pass(0)
			s.restart()
			s.end("p", job, "success")
		}},
		{name: "a terminating pod goes between two operators", kind: runner.JIT, logged: "a Unknown", play: func(s *scene) {
			s.startAndPreempt("p", "a")
			s.restart()
			delete(s.pods, "p")
		}},
		{name: "the next operator sees a terminating pod's job succeed", kind: runner.JIT, logged: "a Unknown", stored: "a Succeeded", play: func(s *scene) {
			job := s.startAndPreempt("p", "a")
			s.restart()
			s.pass(time.Minute)
			s.end("p", job, "success")
			if s.pass(time.Minute); s.history.Records[0].Provisional || !s.history.Records[0].EndedAt.Equal(s.demand.Jobs["p"].FinishedAt) {
				s.Errorf("the record is %+v, want a final one with the end that GitHub gave", s.history.Records[0])
			}
		}},
		{name: "the next operator sees a terminating pod's job lost", kind: runner.JIT, logged: "a Unknown", stored: "a Lost Preempted", play: func(s *scene) {
			s.startAndPreempt("p", "a")
			s.restart()
			s.pass(time.Minute)
			s.exit("p", 137, runner.Preempted)
			if s.pass(time.Minute); summarize(s.amended) != "a Lost Preempted" || s.amended[0].RunID == 0 {
				s.Errorf("the amendments are %+v, want a loss that can be rerun", s.amended)
			}
		}},
		{name: "GitHub fails that job before its pod shows the loss", kind: runner.JIT, logged: "a Unknown", stored: "a Lost Preempted", play: func(s *scene) {
			job := s.startAndPreempt("p", "a")
			s.restart()
			s.pass(time.Minute)
			s.end("p", job, "failure")
			s.pass(time.Second)
			s.exit("p", 137, runner.Preempted)
		}},
		{name: "that job is lost 40 minutes and two operators later", kind: runner.JIT, logged: "a Unknown", stored: "a Lost Preempted", play: func(s *scene) {
			s.startAndPreempt("p", "a")
			for range 2 {
				s.restart()
				s.pass(20 * time.Minute)
			}
			if shown, _ := OnPod(s.pods["p"]); summarize(s.history.With([]Record{shown})) != "a Running" {
				s.Errorf("the jobs shown are %q, want one that runs", summarize(s.history.With([]Record{shown})))
			}
			s.exit("p", 137, runner.Preempted)
			s.pass(time.Second)
			if open := s.tracker.openLosses(s.now); len(open) != 1 || open[0].Key != s.finished[0].Key {
				s.Errorf("the open losses are %+v, want one with the key %q", open, s.finished[0].Key)
			}
		}},
		{name: "with no source, two operators see one job on an unmarked terminating pod", kind: longLived, logged: "Unknown", stored: "Lost Preempted", play: func(s *scene) {
			s.hasSource = false
			s.list("p", true)
			s.preempt("p")
			s.restart()
			s.list("p", true)
			s.pass(time.Minute)
			s.exit("p", 137, runner.Preempted)
		}},
		{name: "the list shows an unmarked pod busy before the next operator's poll names its job", kind: runner.TokenOnFailure, logged: "a Unknown", stored: "a Lost Evicted", play: func(s *scene) {
			job := s.start("p", "a")
			s.pass(time.Second)
			s.restart()
			s.pass(time.Second)
			s.list("p", true)
			s.pass(2 * time.Second)
			s.demand.Jobs["p"] = job
			s.pass(time.Minute)
			s.exit("p", 137, runner.Evicted)
			s.pass(10 * time.Second)
			s.end("p", job, "failure")
		}},
		{name: "the next operator sees a terminating long-lived pod's job lost", kind: longLived, logged: "a Unknown", stored: "a Lost Preempted", play: func(s *scene) {
			job := s.startAndPreempt("p", "a")
			s.restart()
			s.pass(time.Second)
			s.demand.Jobs["p"] = job
			s.pass(time.Minute)
			s.exit("p", 137, runner.Preempted)
		}},
		{name: "a job that ended between two operators is named from its pod", kind: longLived, logged: "b Succeeded, a Unknown", stored: "a Unknown, b Succeeded", play: func(s *scene) {
			s.start("p", "a")
			s.mark("p")
			s.pass(time.Minute)
			s.restart()
			b := s.start("p", "b")
			s.pass(time.Second)
			s.end("p", b, "success")
		}},
		{name: "a job that a new operator's first poll does not find is not waited for", kind: longLived, logged: "a Unknown", play: func(s *scene) {
			job := s.job("a")
			job.URL = "https://github.com/acme/web/actions/runs/7/job/a"
			s.demand.Jobs["p"] = job
			s.mark("p")
			s.pass(time.Minute)
			s.restart()
			s.list("p", false)
			s.pass(time.Second)
			s.pass(abortTimeout)
			s.assertLogged("a Unknown")
		}},
		{name: "each operator finds the pod of a lost node", kind: longLived, logged: "Lost NodeLost", play: func(s *scene) {
			s.hasSource = false
			s.list("p", true)
			s.pass(0)
			s.mark("p")
			s.pass(time.Minute)
			s.edit("p", func(pod *runner.Pod, _ *runner.PodDetails) { pod.NodeSilent, pod.Disruption = true, runner.NodeLost })
			s.pass(2 * time.Hour)
			s.restart()
		}},
		{name: "a queue reports again what the history has dropped", kind: longLived, logged: "a Succeeded", stored: "z Succeeded", play: func(s *scene) {
			s.end("p", s.start("p", "a"), "success")
			s.pass(time.Second)
			reported := s.demand
			s.history = History{DroppedUntil: s.finished[0].EndedAt, Records: []Record{{Name: "z", Result: Succeeded}}}
			s.restart()
			s.demand = reported
		}},
		{name: "with no history, a new job is told from an old one although GitHub's clock is behind", kind: longLived, logged: "new Succeeded", play: func(s *scene) {
			s.clockAhead = -2 * time.Hour
			s.end("p", s.job("old"), "success")
			reported := s.demand
			s.now = s.now.Add(time.Hour)
			s.newOperator()
			s.demand = reported
			s.end("p", s.job("new"), "success")
		}},
		{name: "the job on a marked pod is known by its URL, whatever its times", kind: longLived, logged: "a Succeeded", play: func(s *scene) {
			job := s.job("a")
			job.URL = "https://github.com/acme/web/actions/runs/7/job/a"
			s.demand.Jobs["p"] = job
			s.mark("p")
			s.pass(time.Minute)
			s.restart()
			job.StartedAt = job.StartedAt.Add(-5 * time.Second)
			s.end("p", job, "success")
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := newScene(t)
			s.addPod("p", tt.kind)
			s.pass(time.Second)
			tt.play(s)
			// The source repeats itself for far longer than a real one does.
			for range 20 {
				s.pass(10 * time.Minute)
			}
			s.assertLogged(tt.logged)
			if tt.stored == "" {
				tt.stored = tt.logged
			}
			if got := summarize(s.history.Records); got != tt.stored {
				t.Errorf("the history has %q, want %q", got, tt.stored)
			}
		})
	}
}

func TestTheContentOfTheHistoryIsNeverHandedOn(t *testing.T) {
	s := newScene(t)
	s.history.Records = []Record{{Key: "p", Pod: "p", Repository: "forged/repo", RunID: 666, Result: Lost, Cause: runner.Preempted, EndedAt: s.now}}
	s.end("p", s.job("a"), "failure")
	s.pass(time.Hour)
	if len(s.amended) != 1 || s.amended[0].Repository != "acme/web" || s.amended[0].Result != Failed || s.amended[0].Cause != "" {
		t.Errorf("the amendments are %+v, want only what the source said", s.amended)
	}
}

func TestNamesAndTimesFromGitHubAreBounded(t *testing.T) {
	s := newScene(t)
	job := s.job("a\x1b[2J\r\n\u202eb" + strings.Repeat("é", 300))
	job.StartedAt = time.Unix(1, 0)
	s.end("p", job, "success")
	s.demand.Jobs, s.demand.Finished[0].FinishedAt = nil, epoch.AddDate(9000, 0, 0)
	s.pass(time.Hour)
	if got := s.finished[0]; len(s.finished) != 1 || !strings.HasPrefix(got.Name, "a[2Jbé") || len(got.Name) > MaxTextBytes ||
		!got.StartedAt.IsZero() || !got.EndedAt.Equal(epoch.Add(time.Second)) {
		t.Errorf("the records are %+v", s.finished)
	}
}

func TestAWaitIsSplitByHowFarThePodHadCome(t *testing.T) {
	at := func(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }
	for name, tt := range map[string]struct {
		created, scheduled, container, online int
		want                                  string
	}{
		"a pod made for the job":      {2, 10, 40, 55, "[2s 8s 30s 15s 5s]"},
		"a pod that was on its way":   {-20, -10, 40, 60, "[0s 0s 40s 20s 0s]"},
		"a runner that was there":     {-90, -80, -70, -60, "[0s 0s 0s 0s 1m0s]"},
		"a node whose clock is ahead": {2, 10, 300, 55, "[2s 8s 50s 0s 0s]"},
	} {
		r := Record{
			QueuedAt: at(0), PodCreatedAt: at(tt.created), ScheduledAt: at(tt.scheduled), ContainerStartedAt: at(tt.container),
			OnlineAt: at(tt.online), StartedAt: at(60),
		}
		if stages, known := r.Wait(); !known || fmt.Sprint(stages) != tt.want {
			t.Errorf("%s: the stages are %v, want %s", name, stages, tt.want)
		}
	}
}

func TestTenThousandJobsLeaveTheTrackerEmpty(t *testing.T) {
	s := newScene(t)
	for round := range 100 {
		s.demand = demand.Demand{Jobs: map[string]demand.Job{}}
		for i := range 100 {
			name := fmt.Sprint(round, "-", i)
			s.addPod(name, runner.JIT)
			s.end(name, s.start(name, name), "success")
		}
		s.pass(time.Second)
		for name := range s.pods {
			s.exit(name, 0, "")
			s.remove(name)
		}
		if s.pass(time.Second); len(s.tracker.runners) > 100 {
			t.Fatalf("%d runners are watched, beside a pool of 100", len(s.tracker.runners))
		}
	}
	s.demand = demand.Demand{}
	s.pass(rememberFor)
	s.pass(rememberFor)
	left := len(s.tracker.runners) + len(s.tracker.recorded.final) + len(s.tracker.recorded.older) + len(s.tracker.recorded.amendable)
	if len(s.finished) != 10_000 || len(s.started) != 9_900 || left != 0 {
		t.Errorf("%d jobs finished, %d began after the operator, and %d entries are left", len(s.finished), len(s.started), left)
	}
}
