package scaleset

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestHearsOfJobsAfter(t *testing.T) {
	once := func(operation string, kind fakegithub.FaultKind) func(*fixture) {
		return func(f *fixture) {
			f.AddFault(fakegithub.Fault{Operation: operation, Kind: kind, Count: 1})
		}
	}
	for name, mishap := range map[string]func(*fixture){
		"its tokens expire": func(f *fixture) {
			f.ExpireAdminTokens()
			f.ExpireRegistrationTokens()
			f.ExpireQueueTokens()
		},
		"its session is dropped":       func(f *fixture) { f.DropSession(f.set().ID) },
		"its set is deleted":           func(f *fixture) { f.DeleteScaleSet(f.set().ID) },
		"a message is garbled":         once(fakegithub.OpPoll, fakegithub.NotJSON),
		"a message is cut off":         once(fakegithub.OpPoll, fakegithub.CutBody),
		"an acknowledgement fails":     once(fakegithub.OpAcknowledge, ""),
		"an acquisition fails":         once(fakegithub.OpAcquireJobs, ""),
		"an acquisition's reply fails": once(fakegithub.OpAcquireJobs, fakegithub.LoseReply),
		"messages lose statistics":     func(f *fixture) { f.withoutStatistics.Store(new("/queues/")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.Set(func(s *fakegithub.Settings) { s.RequireAcquire = true })
			s := f.listen(5)
			mishap(f)
			ids := f.queue(3)
			f.awaitDemand(s, 3, 0)
			f.CancelJob(ids[0])
			f.awaitDemand(s, 2, 0)
			_, err := s.GenerateJIT(t.Context(), "ci-1")
			f.check(err)
		})
	}
}

func TestWaitsOutAStaleSessionAndStartsFromItsStatistics(t *testing.T) {
	f := newFixture(t)
	<-f.listen(5).Close()
	f.queue(2)
	f.HoldSession(f.set().ID, "a crashed operator")
	s := f.start(Options{Capacity: 5})
	f.awaitProblem(s, v1alpha1.ReasonSessionHeldElsewhere)
	f.DropSession(f.set().ID)
	f.awaitDemand(s, 2, 0)
}

func TestReplacesASilentPoll(t *testing.T) {
	f := newFixture(t)
	f.timing.silence = 300 * time.Millisecond
	f.Set(func(s *fakegithub.Settings) { s.PollTimeout = 10 * time.Millisecond })
	f.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Kind: fakegithub.Hang, Count: 1})
	f.queue(1)
	f.awaitDemand(f.start(Options{Capacity: 1}), 1, 0)
	if sessions := f.sent(fakegithub.OpCreateSession); sessions < 2 {
		t.Errorf("the silent session was kept")
	}
}

func TestKeepsItsFiguresAndSessionThroughAnOutage(t *testing.T) {
	for name, fault := range map[string]fakegithub.Fault{"of everything": {Status: 503}, "of the queue alone": {Status: 503, Operation: fakegithub.OpPoll}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.timing.held = 2 * time.Second
			t.Parallel()
			s := f.listen(5)
			f.queue(2)
			f.awaitDemand(s, 2, 0)
			f.awaitPoll()
			f.AddFault(fault)
			s.SetCapacity(6)
			f.awaitProblem(s, v1alpha1.ReasonGitHubUnreachable)
			sent := f.Counts().Total
			f.await("more tries", func() bool {
				if d := s.Read(); d.Problem == nil || d.Queued != 2 {
					t.Fatalf("during the outage the demand is %+v", d)
				}
				return f.Counts().Total > sent+5
			})
			f.ClearFaults()
			f.awaitDemand(s, 2, 0)
			if sessions := f.sent(fakegithub.OpCreateSession); sessions != 1 {
				t.Errorf("opened %d sessions", sessions)
			}
		})
	}
}

func TestRecountsWhenMessagesAreLost(t *testing.T) {
	f := newFixture(t)
	f.timing.recount = 50 * time.Millisecond
	s := f.listen(5)
	ids := f.queue(2)
	f.awaitDemand(s, 2, 0)
	f.awaitPoll()
	f.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Status: 202})
	s.SetCapacity(6)
	f.await("the real poll to end", func() bool { return !f.set().Session.Polling })
	f.CancelJob(ids[0])
	f.awaitDemand(s, 1, 0)
}

func TestRegistersInANewSetWhenTheOldOneVanishedUnseen(t *testing.T) {
	f := newFixture(t)
	f.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Kind: fakegithub.Hang})
	s := f.start(Options{Capacity: 1})
	f.awaitDemand(s, 0, 0)
	f.DeleteScaleSet(f.set().ID)
	_, err := s.GenerateJIT(t.Context(), "ci-1")
	f.check(err)
	if runner, _ := f.Runner("ci-1"); runner.ScaleSetID != f.set().ID {
		t.Errorf("%+v is not in %+v", runner, f.set())
	}
}

func TestNamesAMissingGroupAndRecovers(t *testing.T) {
	f := newFixture(t)
	s := f.start(Options{Group: "gpu"})
	_, err := s.GenerateJIT(t.Context(), "ci-1")
	if got := problem.From(err, ""); got == nil || got.Reason != v1alpha1.ReasonRunnerGroupNotFound {
		t.Errorf("GenerateJIT gives %v", got)
	}
	f.AddGroup(fakegithub.Org("acme"), "gpu")
	f.awaitDemand(s, 0, 0)
}

func TestObeysARateLimit(t *testing.T) {
	f := newFixture(t)
	f.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Kind: fakegithub.SecondaryLimit, Status: 429, Duration: time.Second, Count: 1})
	f.queue(1)
	f.awaitDemand(f.start(Options{Capacity: 1}), 1, 0)
	requests := f.Requests()
	for i, request := range requests {
		if request.RateLimited && requests[i+1].Time.Sub(request.Time) < time.Second {
			t.Errorf("%+v came too soon after %+v", requests[i+1], request)
		}
	}
}
