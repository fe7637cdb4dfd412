package scaleset

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestHearsOfJobsAfter(t *testing.T) {
	once := func(operation string, kind fakegithub.FaultKind) func(*fixture) {
		return func(f *fixture) {
			f.AddFault(fakegithub.Fault{Operation: operation, Kind: kind, Count: 1})
		}
	}
	for name, disrupt := range map[string]func(*fixture){
		"its tokens expire": func(f *fixture) {
			f.ExpireAdminTokens()
			f.ExpireRegistrationTokens()
			f.ExpireQueueTokens()
		},
		"its session is dropped":           func(f *fixture) { f.DropSession(f.set().ID) },
		"its set is deleted":               func(f *fixture) { f.DeleteScaleSet(f.set().ID) },
		"a message is malformed":           once(fakegithub.OpPoll, fakegithub.NotJSON),
		"a message is cut off":             once(fakegithub.OpPoll, fakegithub.CutBody),
		"an acknowledgement fails":         once(fakegithub.OpAcknowledge, ""),
		"an acquisition fails":             once(fakegithub.OpAcquireJobs, ""),
		"an acquisition's reply fails":     once(fakegithub.OpAcquireJobs, fakegithub.LoseReply),
		"a message has an unknown type":    func(f *fixture) { f.SendMessage(f.set().ID, "SomethingNew", "{}") },
		"a message has an unreadable body": func(f *fixture) { f.SendMessage(f.set().ID, "", `[{"messageType":"JobAssigned","queueTime":7}]`) },
		"a new session has no queue": func(f *fixture) {
			f.AddFault(fakegithub.Fault{Operation: fakegithub.OpCreateSession, Kind: fakegithub.OmitField, Field: "messageQueueUrl", Count: 1})
			f.DropSession(f.set().ID)
		},
		"a refreshed session has no queue": func(f *fixture) {
			f.AddFault(fakegithub.Fault{Operation: fakegithub.OpRefreshSession, Kind: fakegithub.OmitField, Field: "messageQueueUrl", Count: 1})
			f.ExpireQueueTokens()
		},
		"messages lose statistics": func(f *fixture) { f.withoutStatistics.Store(new("/queues/")) },
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.Set(func(s *fakegithub.Settings) { s.RequireAcquire = true })
				s := f.listen(5)
				disrupt(f)
				ids := f.queue(3)
				f.awaitDemand(s, 3, 0)
				f.CancelJob(ids[0])
				f.awaitDemand(s, 2, 0)
				_, err := s.GenerateJIT(t.Context(), "ci-1")
				f.check(err)
			})
		})
	}
}

func TestWaitsOutAStaleSessionAndStartsFromItsStatistics(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		<-f.listen(5).Close()
		f.queue(2)
		f.HoldSession(f.set().ID, "a crashed operator")
		s := f.start(Options{Capacity: 5})
		f.awaitProblem(s, v1alpha1.ReasonSessionHeldElsewhere)
		f.DropSession(f.set().ID)
		f.awaitDemand(s, 2, 0)
	})
}

func TestASilentPollIsRepeatedAndASilentSessionReplaced(t *testing.T) {
	for silentPolls, sessions := range map[int]int{1: 1, 3: 2} {
		withFixture(t, func(t *testing.T, f *fixture) {
			f.Set(func(s *fakegithub.Settings) { s.SessionTimeout = time.Hour })
			f.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Kind: fakegithub.Hang, Count: silentPolls})
			s := f.start(Options{Capacity: 1})
			time.Sleep(4 * time.Minute)
			f.queue(1)
			f.awaitDemand(s, 1, 0)
			if got := f.sent(fakegithub.OpCreateSession); got != sessions {
				t.Errorf("%d silent polls took %d sessions, want %d", silentPolls, got, sessions)
			}
		})
	}
}

func TestKeepsItsCountsAndSessionThroughAnOutage(t *testing.T) {
	for name, fault := range map[string]fakegithub.Fault{"of everything": {Status: 503}, "of the queue alone": {Status: 503, Operation: fakegithub.OpPoll}} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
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
					return f.Counts().Total > sent+3
				})
				f.ClearFaults()
				f.awaitDemand(s, 2, 0)
				if sessions := f.sent(fakegithub.OpCreateSession); sessions != 1 {
					t.Errorf("opened %d sessions", sessions)
				}
			})
		})
	}
}

func TestRecountsWhenMessagesAreLost(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		s := f.listen(5)
		ids := f.queue(2)
		f.awaitDemand(s, 2, 0)
		f.awaitPoll()
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Status: 202})
		s.SetCapacity(6)
		f.await("the real poll to end", func() bool { return !f.set().Session.Polling })
		f.CancelJob(ids[0])
		time.Sleep(30 * time.Second)
		f.awaitDemand(s, 1, 0)
	})
}

func TestRegistersInANewSetWhenTheOldOneVanishedUnseen(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Kind: fakegithub.Hang})
		s := f.start(Options{Capacity: 1})
		f.awaitDemand(s, 0, 0)
		f.DeleteScaleSet(f.set().ID)
		_, err := s.GenerateJIT(t.Context(), "ci-1")
		f.check(err)
		if runner, _ := f.Runner("ci-1"); runner.ScaleSetID != f.set().ID {
			t.Errorf("%+v is not in %+v", runner, f.set())
		}
	})
}

func TestNamesAMissingGroupAndRecovers(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		s := f.start(Options{Group: "gpu"})
		_, err := s.GenerateJIT(t.Context(), "ci-1")
		if got := problem.From(err, ""); got == nil || got.Reason != v1alpha1.ReasonRunnerGroupNotFound {
			t.Errorf("GenerateJIT gives %v", got)
		}
		f.AddGroup(fakegithub.Org("acme"), "gpu")
		f.awaitDemand(s, 0, 0)
	})
}

func TestObeysARateLimit(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Kind: fakegithub.SecondaryLimit, Status: 429, Duration: time.Second, Count: 1})
		f.queue(1)
		f.awaitDemand(f.start(Options{Capacity: 1}), 1, 0)
		requests := f.Requests()
		for i, request := range requests {
			if request.RateLimited && requests[i+1].Time.Sub(request.Time) < time.Second {
				t.Errorf("%+v came too soon after %+v", requests[i+1], request)
			}
		}
	})
}

func TestLosingTheSessionStopsRegistrationsUntilItIsBack(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		s := f.listen(5)
		f.queue(2)
		f.awaitDemand(s, 2, 0)
		f.HoldSession(f.set().ID, "a rival")
		f.awaitProblem(s, v1alpha1.ReasonSessionHeldElsewhere)
		if _, err := s.GenerateJIT(t.Context(), "ci-1"); err == nil || !s.Read().Standby || s.Read().Queued != 2 {
			t.Fatalf("without the session, GenerateJIT gives %v and the demand is %+v", err, s.Read())
		}
		f.DropSession(f.set().ID)
		f.await("the session", func() bool { return !s.Read().Standby })
		_, err := s.GenerateJIT(t.Context(), "ci-1")
		f.check(err)
		<-s.Close()
		if _, err := s.GenerateJIT(t.Context(), "ci-2"); err == nil || !s.Read().Standby {
			t.Errorf("after Close, GenerateJIT gives %v and the demand is %+v", err, s.Read())
		}
	})
}

func TestASessionThatMayHaveLapsedRegistersNothing(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		s := f.listen(5)
		f.AddFault(fakegithub.Fault{Status: 503})
		s.SetCapacity(6)
		f.holds(s, 10*time.Second, func(d demand.Demand) bool { return !d.Standby })
		time.Sleep(time.Minute)
		f.HoldSession(f.set().ID, "a rival")
		f.ClearFaults()
		if _, err := s.GenerateJIT(t.Context(), "ci-1"); err == nil || !s.Read().Standby {
			t.Errorf("GenerateJIT gives %v and the demand is %+v", err, s.Read())
		}
	})
}

func TestRefreshesAndRecountsKeepTheSession(t *testing.T) {
	for _, mode := range []fakegithub.StatisticsMode{fakegithub.StatisticsCurrent, fakegithub.StatisticsZero, fakegithub.StatisticsMissing} {
		for _, refreshCounts := range []bool{true, false} {
			t.Run(fmt.Sprintf("statistics %q, in a refresh %v", mode, refreshCounts), func(t *testing.T) {
				withFixture(t, func(t *testing.T, f *fixture) {
					f.Set(func(s *fakegithub.Settings) {
						s.GetStatistics, s.QueueTokenTTL, s.ReassignAfter = mode, 100*time.Second, 0
					})
					if !refreshCounts {
						f.withoutStatistics.Store(new("/sessions/"))
					}
					s := f.listen(5)
					f.queue(2)
					f.awaitDemand(s, 2, 0)
					f.holds(s, 5*time.Minute, func(d demand.Demand) bool { return d.Queued == 2 && !d.Standby && d.Problem == nil })
					if sessions := f.sent(fakegithub.OpCreateSession); sessions != 1 {
						t.Errorf("opened %d sessions", sessions)
					}
				})
			})
		}
	}
}

func TestOnlyANewSetResetsTheDemand(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		s := f.listen(5)
		f.DropSession(f.set().ID)
		f.awaitPoll()
		if at := s.Read().ResetAt; !at.IsZero() {
			t.Errorf("a new session reset the demand at %s", at)
		}
		deleted := time.Now()
		f.DeleteScaleSet(f.set().ID)
		f.awaitPoll()
		if at := s.Read().ResetAt; at.Before(deleted) {
			t.Errorf("the demand was reset at %s, before the set was deleted", at)
		}
	})
}

func TestJobsThatWereOfferedToAnEarlierSessionAreAcquired(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.Set(fakegithub.GHES)
		f.Set(func(s *fakegithub.Settings) { s.QueueEndsWithSession, s.NoOffersToNewSession = true, true })
		<-f.listen(3).Close()
		f.queue(3)

		f.ResetRequests()
		s := f.listen(2)
		f.awaitDemand(s, 2, 0)
		s.SetCapacity(3)
		f.awaitDemand(s, 3, 0)
		f.holds(s, 10*time.Minute, func(d demand.Demand) bool { return d.Queued == 3 })
		if sessions := f.sent(fakegithub.OpCreateSession); sessions != 1 {
			t.Errorf("opened %d sessions", sessions)
		}
	})
}

func TestMissedOffersThatCannotBeListedCostOneNewSession(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.Set(fakegithub.GHES)
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpListOffers, Status: http.StatusNotFound})
		f.Set(func(s *fakegithub.Settings) { s.QueueEndsWithSession, s.NoOffersToNewSession = true, true })
		<-f.listen(5).Close()
		f.queue(1)
		s := f.listen(5)
		f.ResetRequests()
		f.holds(s, 10*time.Minute, func(d demand.Demand) bool { return !d.Standby })
		if sessions := f.sent(fakegithub.OpCreateSession); sessions != 1 {
			t.Errorf("opened %d more sessions", sessions)
		}
	})
}

func TestJobsAreCountedUnderEveryBehaviorOfGitHub(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			withFixture(t, func(_ *testing.T, f *fixture) {
				f.Set(func(s *fakegithub.Settings) {
					s.Behavior, s.ZeroStatisticsBesideAssigned, s.Latency = fakegithub.DrawBehavior(seed), seed%2 == 0, 50*time.Millisecond
				})
				f.addSet("ci", "old")
				s := f.start(Options{Capacity: 5})
				f.awaitLabels(s, "ci")
				job := f.runJob(s, "ci-1")
				waiting := f.queue(2)
				f.awaitDemand(s, 2, 1)
				f.ExpireQueueTokens()
				f.holds(s, 2*time.Minute, func(d demand.Demand) bool { return d.Queued == 2 && d.Running == 1 && !d.Standby })
				f.DropSession(f.set().ID)
				f.CancelJob(waiting[0])
				f.awaitDemand(s, 1, 1)
				f.ReleaseJob(job)
				f.CancelJob(waiting[1])
				f.awaitDemand(s, 0, 0)
			})
		})
	}
}
