package queue

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

var slowPool = queuePool{Options: Options{Period: neverPeriod}}

func noticeWith(reason v1alpha1.Reason, text string) func(demand.Demand) bool {
	return func(d demand.Demand) bool {
		return d.Problem == nil && d.Notice != nil && d.Notice.Reason == reason && strings.Contains(d.Notice.Message, text)
	}
}

func isFailing(d demand.Demand) bool { return d.Problem != nil }

func TestPollingFollowsAJobSoonerThanThePeriod(t *testing.T) {
	r := newQueueRig(t)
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
}

func TestAJobThatRanBetweenTwoPollsStillNamesItsRunner(t *testing.T) {
	r := newQueueRig(t)
	id := r.queue("acme/web", 1)[0]
	ci := r.open(queuePool{})
	ci.awaitCounts(1, 0)
	mend := r.gh.AddFault(fakegithub.Fault{})
	ci.await("a problem", isFailing)
	r.addRunner("ci-1")
	r.gh.ReleaseJob(id)
	mend()
	if job := ci.awaitCounts(0, 0).Jobs["ci-1"]; job.ID != fmt.Sprint(id) || job.FinishedAt.IsZero() {
		t.Errorf("the runner's job is %+v", job)
	}
}

func TestPollingCountsJobsNotRunsAndNoneThatAwaitApproval(t *testing.T) {
	r := newQueueRig(t)
	plain := fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Hold: true}
	gated, hosted := plain, plain
	gated.NeedsApproval, hosted.Labels = true, []string{"ubuntu-latest"}
	r.addRunner("stranger-1")
	r.gh.QueueRun(plain, plain, plain, hosted)
	_, ids := r.gh.QueueRun(plain, gated)
	ci := r.open(queuePool{})
	if jobs := ci.awaitCounts(3, 0).Jobs; len(jobs) != 0 {
		t.Errorf("the pool sees the jobs of a runner that is not its own: %v", jobs)
	}
	r.gh.ApproveJob(ids[1])
	ci.awaitCounts(4, 0)
	r.gh.CancelJob(ids[0])
	ci.awaitCounts(3, 0)
}

func TestFiguresAreConfirmedOnlyOnceEveryRunIsRead(t *testing.T) {
	r := newQueueRig(t)
	r.queues.timing.busy = neverPeriod
	r.queue("acme/web", 200)
	first := r.open(slowPool).await("confirmed figures", func(d demand.Demand) bool { return !d.At.IsZero() })
	if reads := r.gh.Counts().ByOperation[fakegithub.OpListJobs]; first.Queued != 200 || reads > 200 {
		t.Errorf("%d jobs were found in %d reads, want 200 in as many", first.Queued, reads)
	}
}

func TestTwentyIdlePoolsShareTheirPollsAndSpendNothingAtRest(t *testing.T) {
	r := newQueueRig(t)
	for i := range 60 {
		r.gh.AddRepo(fmt.Sprint("acme/repo", i))
	}
	var pools []*watchedPool
	for i := range 20 {
		pools = append(pools, r.open(queuePool{Options: Options{Pool: fmt.Sprint("p", i)}}))
	}
	last := pools[19]
	last.awaitPolls(2)
	<-last.wakes
	last.awaitPolls(3)
	if spent, want := r.gh.Counts().QuotaSpent, 1+3*recentRepositories; spent != want || spent >= 100 {
		t.Errorf("the pools spent %d requests, want %d", spent, want)
	}
	if len(last.wakes) > 0 {
		t.Error("a pool was woken though nothing changed")
	}
	if peak := r.gh.Counts().PeakConcurrency; peak > pollsAtOnce*2 {
		t.Errorf("%d requests ran at once", peak)
	}
	for _, p := range pools {
		<-p.Close()
	}
	if left := len(r.queues.pollers) + len(r.queues.pacers) + len(r.queues.sources); left > 0 {
		t.Errorf("%d pollers, pacers or sources are left", left)
	}
}

func TestAnOrganizationPoolFindsARepositoryOnceItIsPushedTo(t *testing.T) {
	r := newQueueRig(t)
	ci := r.open(queuePool{})
	ci.awaitCounts(0, 0)
	r.queue("acme/new", 1)
	ci.awaitCounts(1, 0)
}

func TestWithGitHubFailingAPoolKeepsItsFiguresAndRecoversByItself(t *testing.T) {
	for name, fault := range map[string]fakegithub.Fault{
		"server errors": {}, "cut-off replies": {Kind: fakegithub.LoseReply}, "a rejected token": {Status: http.StatusUnauthorized},
		"a secondary limit": {Kind: fakegithub.SecondaryLimit, Duration: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r := newQueueRig(t)
			r.queue("acme/web", 2)
			ci := r.open(slowPool)
			ci.awaitCounts(2, 0)
			mend := r.gh.AddFault(fault)
			failing := ci.await("a problem", isFailing)
			if failing.Queued != 2 || failing.At.IsZero() {
				t.Errorf("while GitHub fails, the figures are %+v", failing)
			}
			r.queue("acme/api", 1)
			mend()
			ci.awaitCounts(3, 0)
			ci.await("fresh figures", func(d demand.Demand) bool { return d.Notice == nil && d.At.After(failing.At) })
		})
	}
}

func TestAnUnreadableRepositoryIsANoticeUnlessAllAre(t *testing.T) {
	r := newQueueRig(t)
	r.queue("acme/web", 1)
	some := r.open(queuePool{Options: Options{Pool: "some", Repositories: []string{"web", "typo"}}})
	all := r.open(queuePool{Options: Options{Pool: "all", Repositories: []string{"typo"}, Period: neverPeriod}})
	some.awaitCounts(1, 0)
	some.await("a notice", noticeWith(v1alpha1.ReasonRepositorySkipped, "acme/typo"))
	fault := all.await("a problem", isFailing).Problem
	if fault.Reason != v1alpha1.ReasonScopeNotFound || !strings.Contains(fault.Message, "the token of all") {
		t.Errorf("the problem is %+v, want ScopeNotFound in words about the pool's own token", fault)
	}
	r.gh.AddRepo("acme/typo")
	all.awaitCounts(0, 0)
	some.await("no notice", func(d demand.Demand) bool { return d.Notice == nil })
}

func TestARepositoryOutsideTheScopeIsNamedAndNotPolled(t *testing.T) {
	r := newQueueRig(t)
	r.queue("other/web", 1)
	ci := r.open(queuePool{Options: Options{Repositories: []string{"web", "other/web", ".."}}})
	ci.await("a notice", noticeWith(v1alpha1.ReasonRepositorySkipped, "other/web, .."))
	for _, request := range r.gh.Requests() {
		if !strings.HasPrefix(request.Path, "/repos/acme/web/") {
			t.Errorf("%s was asked for", request.Path)
		}
	}
}

func TestATokenThatCannotReadActionsIsAProblemAndHoldsNoJobBack(t *testing.T) {
	r := newQueueRig(t)
	r.queue("acme/web", 2)
	weakToken := r.gh.AddToken(fakegithub.TokenSpec{Permissions: []fakegithub.Permission{fakegithub.OrgRunners}})
	weak := r.open(queuePool{Options: Options{Pool: "a"}, token: weakToken})
	if fault := weak.await("a problem", isFailing).Problem; !strings.Contains(fault.Message, "Actions: read") {
		t.Errorf("the problem is %+v", fault)
	}
	r.open(queuePool{}).awaitCounts(2, 0)
}

func TestOnALowBudgetPollingYieldsAndThePoolSaysSo(t *testing.T) {
	for name, remaining := range map[string]int{"slowed": 900, "paused": 400} {
		t.Run(name, func(t *testing.T) {
			r := newQueueRig(t)
			r.gh.Set(func(s *fakegithub.Settings) { s.RateLimit = 5000 })
			r.queue("acme/web", 1)
			ci := r.open(queuePool{})
			ci.awaitCounts(1, 0)
			r.gh.SetRemaining(r.token, remaining)
			if figures := ci.await("a notice", noticeWith(v1alpha1.ReasonRateBudgetLow, "webhooks")); figures.Queued != 1 {
				t.Errorf("the figures are %+v", figures)
			}
		})
	}
}

func TestWhenARepositoryIsPolledNext(t *testing.T) {
	now := time.Now()
	budget := func(remaining int, resetIn time.Duration) github.RateLimit {
		return github.RateLimit{Known: true, Limit: 5000, Remaining: remaining, Reset: now.Add(resetIn)}
	}
	ample, busy := budget(5000, time.Hour), trackedRepository{counted: 1}
	tests := []struct {
		name       string
		repository trackedRepository
		budget     github.RateLimit
		want       time.Duration
	}{
		{"a quiet one, after the period", trackedRepository{}, ample, time.Minute},
		{"one with jobs, in seconds", busy, ample, 3 * time.Second},
		{"likewise just after its last job", trackedRepository{missedAt: now}, ample, 3 * time.Second},
		{"not while deliveries arrive", trackedRepository{counted: 1, deliveredAt: now}, ample, time.Minute},
		{"unless they miss something", trackedRepository{counted: 1, deliveredAt: now.Add(-time.Second), missedAt: now}, ample, 3 * time.Second},
		{"more slowly on half a budget", busy, budget(2000, time.Hour), 15 * time.Second},
		{"after two periods on a scarce one", busy, budget(900, time.Hour), 2 * time.Minute},
		{"or at its reset", busy, budget(900, time.Second), time.Second},
	}
	for _, tt := range tests {
		p, w := &poller{queues: New()}, &watch{pollRecord: pollRecord{triedAt: now}}
		p.queues.ledger.repositories[repositoryKey{name: "acme/web"}] = &tt.repository
		need := pollNeed{period: time.Minute, early: p.earlyAt("acme/web", w, tt.budget, now)}
		if got := p.dueAt(&w.pollRecord, need, tt.budget).Sub(now); got != tt.want {
			t.Errorf("%s: after %v, want %v", tt.name, got, tt.want)
		}
	}
	for failures, want := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 1000: 8 * time.Second} {
		if got := defaultPollTiming.retryAfter(failures); got != want {
			t.Errorf("after %d failures: %v, want %v", failures, got, want)
		}
	}
}

func TestPollsStayUnderTheSecondaryLimit(t *testing.T) {
	limiter, start, sent := newPacer(pacerKey{}, defaultPollTiming.perSecond).rate, time.Now(), 0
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
	r := newQueueRig(t)
	org := r.open(queuePool{})
	repo := r.open(queuePool{Options: Options{Pool: "web", Capacity: 2}, scope: webScope, token: r.gh.AddToken(fakegithub.TokenSpec{})})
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
}

func TestAPoolThatIsOpenedAgainLosesNoJobThoughGitHubIsDown(t *testing.T) {
	r := newQueueRig(t)
	r.queue("acme/web", 3)
	r.addRunner("ci-1")
	first := r.open(queuePool{})
	first.awaitCounts(2, 1)
	r.gh.AddFault(fakegithub.Fault{Kind: fakegithub.Hang})
	<-first.Close()
	second := r.open(queuePool{})
	third := r.open(queuePool{})
	<-second.Close()
	if figures := third.Read(); figures.Queued != 2 || figures.Running != 1 || len(figures.Jobs) != 1 {
		t.Errorf("the figures are %+v", figures)
	}
}

func TestDeliveriesMoveTheCountWithNoPoll(t *testing.T) {
	r := newQueueRig(t)
	r.connect(fakegithub.Webhook{Form: true, Duplicate: 0.3, Reorder: 50 * time.Millisecond})
	ci := r.open(slowPool)
	ci.awaitCounts(0, 0)
	r.gh.ResetRequests()
	ids := r.queue("acme/web", 200)
	for i := range 50 {
		r.addRunner(fmt.Sprint("ci-", i))
	}
	for _, id := range ids[:20] {
		r.gh.ReleaseJob(id)
	}
	r.gh.CancelJob(ids[199])
	r.awaitDeliveries()
	if d := ci.Read(); d.Queued != 149 || d.Running != 30 || len(d.Jobs) != 50 {
		t.Errorf("%d queued, %d running and %d named, want 149, 30 and 50", d.Queued, d.Running, len(d.Jobs))
	}
	if reads := r.gh.Counts().ByOperation[fakegithub.OpListJobs]; reads > 0 {
		t.Errorf("%d runs were read", reads)
	}
}

func TestPollsRepairLostDeliveries(t *testing.T) {
	r := newQueueRig(t)
	r.connect(fakegithub.Webhook{Drop: 0.4, Duplicate: 0.3, Reorder: 100 * time.Millisecond})
	ci := r.open(queuePool{})
	ids := r.gh.QueueJobs(30, fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Hold: true, NeedsApproval: true})
	for i, id := range ids[:20] {
		r.gh.ApproveJob(id)
		if i < 10 {
			r.addRunner(fmt.Sprint("ci-", i))
		}
		if i < 5 {
			r.gh.ReleaseJob(id)
		}
	}
	r.awaitDeliveries()
	ci.awaitPolls(1)
	if d := ci.Read(); d.Queued != 10 || d.Running != 5 || r.gh.Deliveries().Dropped == 0 {
		t.Errorf("%d queued and %d running after %+v, want 10 and 5", d.Queued, d.Running, r.gh.Deliveries())
	}
}

func TestQueuedCheckRunsCauseOneEarlyPoll(t *testing.T) {
	r := newQueueRig(t)
	r.queues.timing.busy, r.queues.timing.debounce = neverPeriod, time.Minute
	r.connect(fakegithub.Webhook{CheckRuns: true, NoWorkflowJob: true})
	ci := r.open(slowPool)
	ci.awaitCounts(0, 0)
	r.gh.ResetRequests()
	r.queue("acme/web", 20)
	r.awaitDeliveries()
	r.queues.update(func(time.Time) {
		r.queues.timing.debounce = 0
		r.queues.sources["ci"].poller.interrupt()
	})
	ci.awaitCounts(20, 0)
	<-ci.Close()
	lists := slices.DeleteFunc(r.gh.Requests(), func(q fakegithub.Request) bool { return q.Operation != fakegithub.OpListRuns })
	if len(lists) != activeRunRequests {
		t.Errorf("runs were listed %d times, want %d", len(lists), activeRunRequests)
	}
}

func TestADeliveryCountsOnlyForPoolsThatCoverItsRepository(t *testing.T) {
	r := newQueueRig(t)
	r.gh.AddEnterprise("corp", "acme")
	r.gh.AddOrg("rival")
	r.gh.AddEnterprise("rivals", "rival")
	r.connect(fakegithub.Webhook{})
	r.queue("acme/web", 1)
	r.awaitDeliveries()
	r.gh.AddFault(fakegithub.Fault{Kind: fakegithub.Hang})
	listing := func(names ...string) Options { return Options{Repositories: names} }
	for name, tt := range map[string]struct {
		pool queuePool
		want int
	}{
		"its organization":           {queuePool{scope: github.Scope{Owner: "ACME"}}, 1},
		"its repository":             {queuePool{scope: webScope}, 1},
		"a list with it":             {queuePool{Options: listing("Web")}, 1},
		"its enterprise":             {queuePool{scope: github.Scope{Enterprise: "Corp"}}, 1},
		"an enterprise list with it": {queuePool{scope: github.Scope{Enterprise: "corp"}, Options: listing("acme/web")}, 1},
		"another organization":       {queuePool{scope: github.Scope{Owner: "rival"}}, 0},
		"another's list with it":     {queuePool{scope: github.Scope{Owner: "rival"}, Options: listing("acme/web")}, 0},
		"another repository":         {queuePool{scope: github.Scope{Owner: "acme", Repository: "api"}}, 0},
		"a list without it":          {queuePool{Options: listing("api")}, 0},
		"another enterprise":         {queuePool{scope: github.Scope{Enterprise: "rivals"}}, 0},
		"another host":               {queuePool{host: "https://git.test"}, 0},
	} {
		p := r.open(tt.pool)
		if got := p.Read().Queued; got != tt.want {
			t.Errorf("a pool on %s counts %d, want %d", name, got, tt.want)
		}
		<-p.Close()
	}
}

func TestAnEnterprisePoolWithNothingToPollSaysSoUntilDeliveriesArrive(t *testing.T) {
	r := newQueueRig(t)
	r.gh.AddEnterprise("corp", "acme")
	ci := r.open(queuePool{scope: github.Scope{Enterprise: "corp"}})
	ci.await("a notice", noticeWith(v1alpha1.ReasonRepositorySkipped, "no webhook delivery"))
	r.connect(fakegithub.Webhook{})
	id := r.queue("acme/web", 1)[0]
	ci.await("the job", func(d demand.Demand) bool { return d.Queued == 1 && d.Notice == nil })
	r.gh.SetWebhook(fakegithub.Webhook{})
	r.gh.CancelJob(id)
	ci.awaitCounts(0, 0)
}

func TestAGitHubThatHangsIsNotWaitedForOnceForEachRepository(t *testing.T) {
	r := newQueueRig(t)
	r.queues.timing.firstRetry, r.queues.timing.lastRetry = time.Minute, time.Minute
	r.clients = github.NewClients(github.Options{Timeout: 100 * time.Millisecond})
	r.gh.AddFault(fakegithub.Fault{Kind: fakegithub.Hang})
	many := slowPool
	for i := range 200 {
		many.Repositories = append(many.Repositories, fmt.Sprint("repo", i))
	}
	if fault := r.open(many).await("a problem", isFailing).Problem; fault.Reason != v1alpha1.ReasonGitHubUnreachable {
		t.Errorf("the problem is %+v", fault)
	}
	if asked := r.gh.Counts().Total; asked > 4*pollsAtOnce {
		t.Errorf("%d requests were left to time out", asked)
	}
}
