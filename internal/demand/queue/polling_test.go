package queue

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

var slowPool = testPool{Options: Options{Period: neverPeriod}}

func noticeWith(reason v1alpha1.Reason, text string) func(demand.Demand) bool {
	return func(d demand.Demand) bool {
		return d.Problem == nil && d.Notice != nil && d.Notice.Reason == reason && strings.Contains(d.Notice.Error(), text)
	}
}

func hasProblem(d demand.Demand) bool { return d.Problem != nil }

func TestPollingFollowsAJobSoonerThanThePeriod(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		id := r.queue("acme/web", 1)[0]
		ci := r.open(slowPool)
		ci.awaitCounts(1, 0)
		r.addRunner("ci-1")
		job := ci.awaitCounts(0, 1).Jobs["ci-1"]
		if job.ID != fmt.Sprint(id) || job.Repository != "acme/web" || job.Workflow != "CI" || job.Name != "build" ||
			job.RunID != r.gh.Job(id).RunID || job.URL == "" || job.StartedAt.IsZero() || !job.FinishedAt.IsZero() {
			t.Errorf("the runner's job is %+v", job)
		}
		r.gh.ReleaseJob(id)
		if job := ci.awaitCounts(0, 0).Jobs["ci-1"]; job.FinishedAt.IsZero() {
			t.Errorf("the finished job is %+v", job)
		}
	})
}

func TestAJobThatRanBetweenTwoPollsStillNamesItsRunner(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		id := r.queue("acme/web", 1)[0]
		ci := r.open(testPool{})
		ci.awaitCounts(1, 0)
		repair := r.gh.AddFault(fakegithub.Fault{})
		ci.await("a problem", hasProblem)
		r.addRunner("ci-1")
		r.gh.ReleaseJob(id)
		repair()
		if job := ci.awaitCounts(0, 0).Jobs["ci-1"]; job.ID != fmt.Sprint(id) || job.FinishedAt.IsZero() {
			t.Errorf("the runner's job is %+v", job)
		}
	})
}

func TestPollingCountsJobsNotRunsAndNoneThatAwaitApproval(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		plain := fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Hold: true}
		gated, hosted := plain, plain
		gated.NeedsApproval, hosted.Labels = true, []string{"ubuntu-latest"}
		r.addRunner("stranger-1")
		r.gh.QueueRun(plain, plain, plain, hosted)
		_, ids := r.gh.QueueRun(plain, gated)
		ci := r.open(testPool{})
		if jobs := ci.awaitCounts(3, 0).Jobs; len(jobs) != 0 {
			t.Errorf("the pool sees the jobs of a runner that is not its own: %v", jobs)
		}
		r.gh.ApproveJob(ids[1])
		ci.awaitCounts(4, 0)
		r.gh.CancelJob(ids[0])
		ci.awaitCounts(3, 0)
	})
}

func TestCountsAreConfirmedOnlyOnceEveryRunIsRead(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queue("acme/web", 200)
		first := r.open(slowPool).await("confirmed counts", func(d demand.Demand) bool { return !d.At.IsZero() })
		if reads := r.gh.Counts().ByOperation[fakegithub.OpListJobs]; first.Queued != 200 || reads > 200 {
			t.Errorf("%d jobs were found in %d reads, want 200 in as many", first.Queued, reads)
		}
	})
}

func TestTwentyIdlePoolsShareTheirPollsAndSpendNothingAtRest(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		for i := range 60 {
			r.gh.AddRepo(fmt.Sprint("acme/repo", i))
		}
		var pools []*openPool
		for i := range 20 {
			pools = append(pools, r.open(testPool{Options: Options{Pool: fmt.Sprint("p", i)}}))
		}
		last := pools[19]
		last.awaitPolls(2)
		<-last.notified
		last.awaitPolls(3)
		// The empty lists share an ETag once two have answered, and others may be in flight by then.
		if spent, most := r.gh.Counts().QuotaSpent, 1+2*maxPollsInFlight; spent > most {
			t.Errorf("the pools spent %d requests, want at most %d", spent, most)
		}
		if len(last.notified) > 0 {
			t.Error("a pool was notified though nothing changed")
		}
		if peak := r.gh.Counts().PeakConcurrency; peak > maxPollsInFlight*2 {
			t.Errorf("%d requests ran at once", peak)
		}
		for _, p := range pools {
			<-p.Close()
		}
		if left := len(r.queues.pollers) + len(r.queues.limiters) + len(r.queues.sources); left > 0 {
			t.Errorf("%d pollers, limiters or sources are left", left)
		}
	})
}

func TestAnOrganizationPoolFindsARepositoryOnceItIsPushedTo(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		ci := r.open(testPool{})
		ci.awaitCounts(0, 0)
		r.queue("acme/new", 1)
		ci.awaitCounts(1, 0)
	})
}

func TestWithGitHubFailingAPoolKeepsItsCountsAndRecoversByItself(t *testing.T) {
	for name, fault := range map[string]fakegithub.Fault{
		"server errors": {}, "cut-off replies": {Kind: fakegithub.LoseReply}, "a rejected token": {Status: http.StatusUnauthorized},
		"a secondary limit": {Kind: fakegithub.SecondaryLimit, Duration: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.queue("acme/web", 2)
				ci := r.open(slowPool)
				ci.awaitCounts(2, 0)
				repair := r.gh.AddFault(fault)
				failing := ci.await("a problem", hasProblem)
				if failing.Queued != 2 || failing.At.IsZero() {
					t.Errorf("while GitHub fails, the counts are %+v", failing)
				}
				r.queue("acme/api", 1)
				repair()
				ci.awaitCounts(3, 0)
				ci.await("fresh counts", func(d demand.Demand) bool { return d.Notice == nil && d.At.After(failing.At) })
			})
		})
	}
}

func TestAnUnreadableRepositoryIsANoticeUnlessAllAre(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queue("acme/web", 1)
		some := r.open(testPool{Options: Options{Pool: "some", Repositories: []string{"web", "typo"}}})
		all := r.open(testPool{Options: Options{Pool: "all", Repositories: []string{"typo"}, Period: neverPeriod}})
		some.awaitCounts(1, 0)
		some.await("a notice", noticeWith(v1alpha1.ReasonRepositorySkipped, "acme/typo"))
		err := all.await("a problem", hasProblem).Problem
		if err.Reason != v1alpha1.ReasonScopeNotFound || !strings.Contains(err.Error(), "the token of all") {
			t.Errorf("the problem is %+v, want ScopeNotFound with a message about the pool's own token", err)
		}
		r.gh.AddRepo("acme/typo")
		all.awaitCounts(0, 0)
		some.await("no notice", func(d demand.Demand) bool { return d.Notice == nil })
	})
}

func TestARepositoryOutsideTheScopeIsNamedAndNotPolled(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queue("other/web", 1)
		ci := r.open(testPool{Options: Options{Repositories: []string{"web", "other/web", ".."}}})
		ci.await("a notice", noticeWith(v1alpha1.ReasonRepositorySkipped, "other/web, .."))
		for _, request := range r.gh.Requests() {
			if !strings.HasPrefix(request.Path, "/repos/acme/web/") {
				t.Errorf("%s was asked for", request.Path)
			}
		}
	})
}

func TestATokenThatCannotReadActionsIsAProblemAndHoldsNoJobBack(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queue("acme/web", 2)
		weakToken := r.gh.AddToken(fakegithub.TokenSpec{Permissions: []fakegithub.Permission{fakegithub.OrgRunners}})
		weak := r.open(testPool{Options: Options{Pool: "a"}, token: weakToken})
		if err := weak.await("a problem", hasProblem).Problem; !strings.Contains(err.Error(), "Actions: read") {
			t.Errorf("the problem is %+v", err)
		}
		r.open(testPool{}).awaitCounts(2, 0)
	})
}

func TestOnALowRateLimitPollingYieldsAndThePoolSaysSo(t *testing.T) {
	for name, remaining := range map[string]int{"slowed": 900, "paused": 400} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.gh.Set(func(s *fakegithub.Settings) { s.RateLimit = 5000 })
				r.queue("acme/web", 1)
				ci := r.open(testPool{})
				ci.awaitCounts(1, 0)
				r.gh.SetRemaining(r.token, remaining)
				if counts := ci.await("a notice", noticeWith(v1alpha1.ReasonRateBudgetLow, "webhooks")); counts.Queued != 1 {
					t.Errorf("the counts are %+v", counts)
				}
			})
		})
	}
}

func TestWhenARepositoryIsPolledNext(t *testing.T) {
	now := time.Now()
	limit := func(remaining int, resetIn time.Duration) github.RateLimit {
		return github.RateLimit{Known: true, Limit: 5000, Remaining: remaining, Reset: now.Add(resetIn)}
	}
	ample, busy := limit(5000, time.Hour), repository{assigned: 1}
	tests := []struct {
		name       string
		repository repository
		limit      github.RateLimit
		want       time.Duration
	}{
		{"a quiet one, after the period", repository{}, ample, time.Minute},
		{"one with jobs, in seconds", busy, ample, 3 * time.Second},
		{"likewise just after its last job", repository{deliveryMissedAt: now}, ample, 3 * time.Second},
		{"not while deliveries arrive", repository{assigned: 1, jobDeliveredAt: now}, ample, time.Minute},
		{"unless they miss something", repository{assigned: 1, jobDeliveredAt: now.Add(-time.Second), deliveryMissedAt: now}, ample, 3 * time.Second},
		{"more slowly with half of the rate limit used", busy, limit(2000, time.Hour), 15 * time.Second},
		{"after two periods with under a fifth left", busy, limit(900, time.Hour), 2 * time.Minute},
		{"or at its reset", busy, limit(900, time.Second), time.Second},
	}
	for _, tt := range tests {
		const key = "acme/web"
		poll := &repositoryPoll{pollStatus: pollStatus{triedAt: now}}
		p := &poller{queues: New(), earlyPolls: newEarlyAllowance(), polls: map[string]*repositoryPoll{key: poll}}
		p.queues.store.repositories[repositoryKey{name: key}] = &tt.repository
		interval := p.interval(key, time.Minute, tt.limit, now)
		if got := poll.dueAt(key, pollPolicy{period: time.Minute}, interval, tt.limit).Sub(now); got != tt.want {
			t.Errorf("%s: after %v, want %v", tt.name, got, tt.want)
		}
	}
	for failures, want := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 1000: 8 * time.Second} {
		failing := pollStatus{triedAt: now, failures: failures, err: problem.New(v1alpha1.ReasonGitHubUnreachable, "down")}
		if got := failing.dueAt("acme/web", pollPolicy{period: time.Minute, retry: true}, time.Minute, ample).Sub(now); got > want || got <= want/2 {
			t.Errorf("after %d failures: %v, want nearly %v", failures, got, want)
		}
	}
}

func TestPollsStayUnderTheSecondaryLimit(t *testing.T) {
	limiter, start, sent := newLimiter(limiterKey{}).rate, time.Now(), 0
	for at := start; at.Sub(start) <= time.Minute; at = at.Add(time.Millisecond) {
		if limiter.AllowN(at, 1) {
			sent++
		}
	}
	if limit := fakegithub.DocumentedSecondaryLimits().Points; sent >= limit {
		t.Errorf("%d polls in a minute, over the limit of %d", sent, limit)
	}
}

func TestPoolsWithDifferentCredentialsShareJobsButNotTheirNames(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		org := r.open(testPool{})
		repo := r.open(testPool{Options: Options{Pool: "web", Capacity: 2}, scope: webScope, token: r.gh.AddToken(fakegithub.TokenSpec{})})
		r.queue("acme/web", 3)
		r.queue("acme/api", 1)
		repo.awaitCounts(2, 0)
		org.awaitCounts(2, 0)
		repo.SetCapacity(0)
		org.awaitCounts(4, 0)
		r.addRunner("ci-1")
		org.awaitCounts(3, 1)
		if jobs := repo.awaitCounts(0, 0).Jobs; len(jobs) != 0 {
			t.Errorf("the other pool sees %v", jobs)
		}
	})
}

func TestAPoolThatIsOpenedAgainLosesNoJobThoughGitHubIsDown(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queue("acme/web", 3)
		r.addRunner("ci-1")
		first := r.open(testPool{})
		first.awaitCounts(2, 1)
		r.gh.AddFault(fakegithub.Fault{Kind: fakegithub.Hang})
		<-first.Close()
		second := r.open(testPool{})
		third := r.open(testPool{})
		<-second.Close()
		if counts := third.Read(); counts.Queued != 2 || counts.Running != 1 || len(counts.Jobs) != 1 {
			t.Errorf("the counts are %+v", counts)
		}
	})
}

func TestAGitHubThatHangsIsNotWaitedForOnceForEachRepository(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.gh.AddFault(fakegithub.Fault{Kind: fakegithub.Hang})
		many := slowPool
		for i := range 200 {
			many.Repositories = append(many.Repositories, fmt.Sprint("repo", i))
		}
		if err := r.open(many).await("a problem", hasProblem).Problem; err.Reason != v1alpha1.ReasonGitHubUnreachable {
			t.Errorf("the problem is %+v", err)
		}
		if asked := r.gh.Counts().Total; asked > 4*maxPollsInFlight {
			t.Errorf("%d requests were left to time out", asked)
		}
	})
}
