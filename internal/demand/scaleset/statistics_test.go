package scaleset

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestZeroStatisticsBesideAnAssignedJobHideNoJob(t *testing.T) {
	for name, recountsFail := range map[string]bool{"when a recount corrects them": false, "when no recount does": true} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(_ *testing.T, f *fixture) {
				s := f.listen(5)
				f.runJob(s, "ci-1")
				f.awaitDemand(s, 0, 1)
				f.Set(func(s *fakegithub.Settings) {
					s.ZeroStatisticsBesideAssigned, s.GetStatistics = true, fakegithub.StatisticsZero
				})
				if recountsFail {
					f.withoutStatistics.Store(new("/sessions/"))
				}
				id := f.queue(1)[0]
				f.awaitDemand(s, 1, 1)
				f.holds(s, 7*time.Minute, func(d demand.Demand) bool { return d.Queued == 1 && d.Running == 1 })
				f.CancelJob(id)
				f.awaitDemand(s, 0, 1)
			})
		})
	}
}

func TestAJobEndsAlthoughGitHubsClockHasSteppedBack(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		s := f.listen(5)
		f.Set(func(s *fakegithub.Settings) { s.ClockSkew = time.Hour })
		id := f.queue(1)[0]
		f.awaitDemand(s, 1, 0)
		f.Set(func(s *fakegithub.Settings) { s.ClockSkew = 0 })
		f.CancelJob(id)
		f.awaitDemand(s, 0, 0)
	})
}

func TestAJobWhoseEndWasMissedStopsCountingOnceARunnerIdles(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		s := f.listen(5)
		f.SendMessage(f.set().ID, "", `[{"messageType": "JobAssigned", "jobId": "never-ends"}]`)
		f.awaitDemand(s, 1, 0)
		jit, err := s.GenerateJIT(f.t.Context(), "ci-1")
		f.check(err)
		f.SetOnline(jit.RunnerID, true)
		time.Sleep(2 * recountInterval)
		f.awaitDemand(s, 0, 0)
	})
}

func TestOverstatedStatisticsAreRecounted(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.GetStatistics = fakegithub.StatisticsMissing })
		s := f.listen(5)
		f.OverstateAssignedJobs(f.set().ID, 3)
		f.awaitDemand(s, 3, 0)
		f.awaitPoll()
		// No message brings the correction.
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Status: 202})
		s.SetCapacity(6)
		f.await("the real poll to end", func() bool { return !f.set().Session.Polling })
		f.OverstateAssignedJobs(f.set().ID, 0)
		time.Sleep(30 * time.Second)
		f.awaitDemand(s, 0, 0)
		if sessions := f.sent(fakegithub.OpCreateSession); sessions != 1 {
			t.Errorf("opened %d sessions", sessions)
		}
	})
}

func TestTheStaleStatisticsOfAReplayedMessageLowerNothing(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.StaleReplayedStatistics = true })
		first := f.listen(5)
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpAcknowledge})
		f.queue(1)
		f.awaitProblem(first, "GitHubUnreachable")
		<-first.Close()
		f.ClearFaults()
		f.queue(2)
		f.Set(func(s *fakegithub.Settings) { s.Latency = 200 * time.Millisecond })
		s := f.start(Options{Capacity: 5})
		f.awaitDemand(s, 3, 0)
		f.holds(s, time.Minute, func(d demand.Demand) bool { return d.Queued == 3 })
	})
}

func TestALateJobStartedIsFetchedWithinTenSeconds(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.DispatchDelay = time.Second })
		s := f.listen(5)
		f.queue(1)
		f.awaitDemand(s, 1, 0)
		f.awaitPoll()
		jit, err := s.GenerateJIT(t.Context(), "ci-1")
		f.check(err)
		f.SetOnline(jit.RunnerID, true)
		time.Sleep(10 * time.Second)
		job, truth := s.Read().Jobs["ci-1"], f.Jobs()[0]
		if !job.StartedAt.Equal(truth.StartedAt) || !job.QueuedAt.Equal(truth.QueuedAt) {
			t.Errorf("the job is %+v, want the times of %+v", job, truth)
		}
	})
}
