package scaleset

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/google/go-cmp/cmp"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestFollowsAJobFromQueueToFinish(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.AddGroup(fakegithub.Org("acme"), "gpu")
		s := f.start(Options{Group: "gpu", Owner: "operator-0", Labels: []string{"linux", "CI"}, Capacity: 5})
		jit, err := s.GenerateJIT(t.Context(), "ci-1")
		f.check(err)
		f.awaitPoll()
		if set := f.set(); set.Group != "gpu" || !cmp.Equal(set.Labels, []string{"ci", "linux"}) || set.Capacity != 5 || set.Session.Owner != "operator-0" {
			t.Errorf("GitHub has %+v", set)
		}
		id := f.queue(1)[0]
		f.awaitDemand(s, 1, 0)
		f.SetOnline(jit.RunnerID, true)
		f.awaitDemand(s, 0, 1)
		running := s.Read().Jobs
		job, run := running["ci-1"], f.Job(id).RunID
		want := demand.Job{
			ID: job.ID, Repository: "acme/web", Workflow: "tests", Name: "build", RunID: run,
			URL: fmt.Sprintf("%s/acme/web/actions/runs/%d", f.URL, run), QueuedAt: job.QueuedAt, StartedAt: job.StartedAt,
		}
		if diff := cmp.Diff(want, job); diff != "" || job.StartedAt.IsZero() || job.QueuedAt.IsZero() {
			t.Errorf("the job is %+v\n%s", job, diff)
		}
		if got, err := s.RemoveRunner(t.Context(), jit.RunnerID); got != github.StillBusy {
			t.Errorf("removing a busy runner gives %v, %v", got, err)
		}
		f.ReleaseJob(id)
		f.awaitDemand(s, 0, 0)
		if s.Read().Jobs["ci-1"].FinishedAt.IsZero() || !s.Read().Jobs["ci-1"].Succeeded || !running["ci-1"].FinishedAt.IsZero() {
			t.Error("the job's end must show in the new counts, and leave the old ones alone")
		}
		if got, err := s.RemoveRunner(t.Context(), jit.RunnerID); got != github.Removed {
			t.Errorf("removing a finished runner gives %v, %v", got, err)
		}
		<-s.Close()
		if kept := s.listener.jobs.current(time.Now().Add(2 * finishedJobShownFor)); len(kept) > 0 {
			t.Errorf("a finished job is kept for ever: %v", kept)
		}
	})
}

func TestHandsOverWithNoJobStranded(t *testing.T) {
	for _, acquire := range []bool{false, true} {
		withFixture(t, func(t *testing.T, f *fixture) {
			f.Set(func(s *fakegithub.Settings) { s.RequireAcquire, s.PatchLabels = acquire, fakegithub.LabelsApplied })
			first := f.listen(10, "old")
			f.queue(2)
			f.awaitDemand(first, 2, 0)
			<-first.Close()
			if set := f.set(); set.ID == 0 || set.Session != nil {
				t.Fatalf("after Close GitHub has %+v", set)
			}
			f.queue(3)
			f.awaitDemand(f.listen(10, "new"), 5, 0)
			if labels := f.set().Labels; !cmp.Equal(labels, []string{"ci", "new"}) {
				t.Errorf("the labels are %v", labels)
			}
		})
	}
}

func TestAcquiresWithinCapacityAndRemembersTheRest(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.RequireAcquire = true })
		<-f.listen(10).Close()
		ids := f.queue(6)
		s := f.listen(2)
		f.awaitDemand(s, 2, 0)
		if counts := f.set().Statistics; counts.Assigned != 2 || counts.Available != 4 {
			t.Fatalf("GitHub counts %+v", counts)
		}
		f.CancelJob(ids[0])
		f.CancelJob(ids[2])
		f.await("the freed place to be filled", func() bool { return f.set().Statistics.Available == 2 })
		s.SetCapacity(10)
		f.awaitDemand(s, 4, 0)
	})
}

func TestAdvertisesANewCapacityAtOnce(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		s := f.listen(1)
		f.queue(3)
		f.awaitDemand(s, 1, 0)
		f.awaitPoll()
		s.SetCapacity(3)
		f.awaitDemand(s, 3, 0)
		f.awaitPoll()
		s.SetCapacity(0)
		f.await("no capacity", func() bool { return f.set().Capacity == 0 })
	})
}

func TestAtRestConfirmsItsCountsAndNotifiesNobody(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		s := f.start(Options{Capacity: 1})
		f.awaitPoll()
		at := s.Read().At
		f.ResetRequests()
		time.Sleep(3 * time.Minute)
		if counts := f.Counts(); !s.Read().At.After(at) || f.enqueued.Load() != 1 || counts.Total != 3 || counts.ByOperation[fakegithub.OpPoll] != 3 {
			t.Errorf("notified %d times after %v", f.enqueued.Load(), counts.ByOperation)
		}
	})
}

func TestReplacesARegistrationWhoseReplyWasLost(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		s := f.listen(1)
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpScaleSetJIT, Kind: fakegithub.LoseReply, Count: 1})
		if _, err := s.GenerateJIT(t.Context(), "ci-1"); err == nil {
			t.Fatal("a lost reply gave no error")
		}
		jit, err := s.GenerateJIT(t.Context(), "ci-1")
		f.check(err)
		if found, _ := f.Runner("ci-1"); found.ID != jit.RunnerID || len(f.Runners()) != 1 {
			t.Errorf("found %+v among %d runners", found, len(f.Runners()))
		}
	})
}

func TestBurstRunsSideBySideOnFewRequests(t *testing.T) {
	const jobs = 200
	withFixture(t, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.Latency, s.RequireAcquire = 50*time.Millisecond, true })
		s := f.listen(jobs)
		ids := f.queue(jobs)
		f.awaitDemand(s, jobs, 0)

		release := f.AddFault(fakegithub.Fault{Operation: fakegithub.OpScaleSetJIT, Kind: fakegithub.Hang})
		var starts sync.WaitGroup
		for i := range 64 {
			starts.Go(func() { _, _ = s.GenerateJIT(t.Context(), fmt.Sprint("hung-", i)) })
		}
		f.await("64 calls at once", func() bool { return f.Counts().InFlight == 64 })
		release()
		starts.Wait()

		for i := range jobs {
			starts.Go(func() {
				jit, err := s.GenerateJIT(t.Context(), fmt.Sprint("ci-", i))
				if err != nil {
					t.Error(err)
				}
				time.Sleep(time.Duration(i) * 5 * time.Millisecond) // Pods come up one by one.
				f.SetOnline(jit.RunnerID, true)
				time.Sleep(time.Second)
				f.ReleaseJob(ids[i])
			})
		}
		starts.Wait()
		f.awaitDemand(s, 0, 0)
		f.awaitPoll()
		counts := f.Counts()
		perJob := float64(counts.Total-64) / jobs
		t.Logf("%.2f requests a job: %v", perJob, counts.ByOperation)
		if perJob >= 1.3 || f.sent(fakegithub.OpSignIn) != 1 || f.JobCounts().Succeeded != jobs {
			t.Errorf("%.2f requests a job for %+v", perJob, f.JobCounts())
		}
	})
}

func TestAtItsCapacityDoesNotPollForEachJob(t *testing.T) {
	const jobs = 200
	withFixture(t, func(t *testing.T, f *fixture) {
		s := f.listen(50)
		ids := f.queue(jobs)
		for i, id := range ids {
			f.await("the job to be assigned", func() bool { return f.Job(id).ScaleSetID != 0 })
			jit, err := s.GenerateJIT(t.Context(), fmt.Sprint("ci-", i))
			f.check(err)
			f.SetOnline(jit.RunnerID, true)
			f.ReleaseJob(id)
			time.Sleep(5 * time.Millisecond)
		}
		f.awaitDemand(s, 0, 0)
		if polls := f.sent(fakegithub.OpPoll); polls > jobs/2 {
			t.Errorf("%d jobs took %d polls", jobs, polls)
		}
		t.Logf("%.2f requests a job", float64(f.Counts().Total)/jobs)
	})
}

func TestDeleteIsFinalAndRepeatable(t *testing.T) {
	for name, open := range map[string]func(*fixture) *Source{
		"while listening": func(f *fixture) *Source { return f.listen(1) },
		"while starting":  func(f *fixture) *Source { return f.start(Options{}) },
		"after Close": func(f *fixture) *Source {
			s := f.listen(1)
			<-s.Close()
			return s
		},
		"after a failure": func(f *fixture) *Source {
			s := f.listen(1)
			f.AddFault(fakegithub.Fault{Status: 503})
			if s.Delete(f.t.Context()) == nil {
				f.t.Error("Delete succeeded while GitHub was down")
			}
			f.ClearFaults()
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				s := open(f)
				f.check(s.Delete(t.Context()))
				f.ResetRequests()
				f.check(s.Delete(t.Context()))
				if _, err := s.GenerateJIT(t.Context(), "ci-1"); err == nil || len(f.ScaleSets()) > 0 || f.sent(fakegithub.OpCreateScaleSet) > 0 {
					t.Errorf("after Delete, GenerateJIT gives %v and GitHub has %+v", err, f.ScaleSets())
				}
			})
		})
	}
}

func TestOfASecondOwnerIsReportedAndLeftAlone(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.HoldSession(f.addSet("theirs"), "another cluster")
		s := f.start(Options{Capacity: 1})
		f.awaitProblem(s, v1alpha1.ReasonSessionHeldElsewhere)
		f.await("more tries", func() bool { return f.sent(fakegithub.OpCreateSession) > 2 })
		if _, err := s.GenerateJIT(t.Context(), "ci-1"); err == nil || !s.Read().Standby || len(f.Runners()) > 0 {
			t.Errorf("without the session, GenerateJIT gives %v and the demand is %+v", err, s.Read())
		}
		if got := problem.From(s.Delete(t.Context()), ""); got == nil || got.Reason != v1alpha1.ReasonSessionHeldElsewhere {
			t.Errorf("Delete gives %v", got)
		}
		if set := f.set(); !cmp.Equal(set.Labels, []string{"theirs"}) || set.Session == nil || f.enqueued.Load() != 1 {
			t.Errorf("notified %d times, and GitHub has %+v", f.enqueued.Load(), set)
		}
	})
}

func TestCloseLeavesNothingRunning(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.addSet()
		f.Set(func(s *fakegithub.Settings) { s.Latency = 100 * time.Millisecond })
		early := f.start(Options{})
		f.await("the session to be granted", func() bool { return f.set().Session != nil })
		<-early.Close()
		if session := f.set().Session; session != nil {
			t.Fatalf("a session that was granted during Close stays open: %+v", session)
		}
		<-f.listen(1).Close()
		f.client.Close()
		stacks := make([]byte, 4<<20)
		f.await("goroutines to end", func() bool {
			running := string(stacks[:runtime.Stack(stacks, true)])
			return !strings.Contains(running, "scaleset.(*listener)") && !strings.Contains(running, "scaleset.withGrace") &&
				!strings.Contains(running, "fakegithub.(*Server).poll")
		})
	})
}

func FuzzWorkflowOfRef(f *testing.F) {
	f.Add("acme/web/.github/workflows/ci.yml@refs/heads/a/b.c")
	f.Add("@")
	f.Fuzz(func(t *testing.T, ref string) {
		if name := workflowOfRef(ref); strings.ContainsAny(name, "/@") || !strings.Contains(ref, name) {
			t.Errorf("%q gives %q", ref, name)
		}
	})
}

func TestSetsAndSessionsAreLoggedAndRestIsNot(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		var messages []string
		log := funcr.NewJSON(func(line string) {
			var entry struct{ Msg string }
			f.check(json.Unmarshal([]byte(line), &entry))
			messages = append(messages, entry.Msg)
		}, funcr.Options{})
		s := f.start(Options{Logger: log})
		time.Sleep(3 * time.Hour)
		f.DropSession(f.set().ID)
		f.awaitPoll()
		<-s.Close()
		const opened, closed = "Opened the scale set's session", "Closed the scale set's session"
		f.check(s.Delete(t.Context()))
		want := []string{"Created the scale set", opened, "Lost the scale set's session", closed, opened, closed, opened, closed, "Deleted the scale set"}
		if diff := cmp.Diff(want, messages); diff != "" {
			t.Error(diff)
		}
	})
}

func TestEndingAPollBringsTheStartThatItHeldBack(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		s := f.listen(1)
		jit, err := s.GenerateJIT(t.Context(), "ci-1")
		f.check(err)
		f.queue(1)
		f.awaitDemand(s, 1, 0)
		f.awaitPoll()
		f.SetOnline(jit.RunnerID, true)
		f.holds(s, time.Second, func(d demand.Demand) bool { return len(d.Jobs) == 0 })
		s.EndPoll()
		time.Sleep(runner.SourceLag)
		if jobs := s.Read().Jobs; jobs["ci-1"].ID == "" {
			t.Errorf("the jobs are %v, want one on ci-1", jobs)
		}
	})
}
