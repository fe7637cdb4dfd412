package queue

import (
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// spendAllowance leaves a pool with none for hours.
func (p *openPool) spendAllowance() {
	poller := p.Source.(*source).poller
	for _, a := range []allowance{poller.earlyPolls, poller.deliveryChecks} {
		a.bucket.SetLimit(rate.Every(time.Minute))
		for range 20 * a.bucket.Burst() {
			a.bucket.Reserve()
		}
	}
}

func hasOneQueued(d demand.Demand) bool { return d.Queued == 1 }

func TestWithNoAllowanceALostDeliveryIsStillMadeUpFor(t *testing.T) {
	for name, tt := range map[string]struct {
		inKnownRun, webhookBreaks bool
		within                    time.Duration
		// cost leaves out the runs that deliveries reported within five minutes.
		cost int
	}{
		"a lost run":                {within: 6 * time.Minute, cost: 2},
		"a lost job of a known run": {inKnownRun: true, within: 11 * time.Minute, cost: 25},
		"a broken webhook":          {inKnownRun: true, webhookBreaks: true, within: 61 * time.Second, cost: 5},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.likeGitHubCom()
				ci := r.open(webPool)
				ci.awaitCounts(0, 0)
				ci.spendAllowance()
				theirs := fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"theirs"}}
				deliver := func() int64 {
					id := r.gh.QueueJob(theirs)
					r.awaitDeliveries()
					return id
				}
				hook := r.connect(fakegithub.Webhook{})
				lost := fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"ci"}}
				if known := r.gh.Job(deliver()).RunID; tt.inKnownRun {
					lost.RunID = known
				}
				r.gh.SetWebhook(fakegithub.Webhook{})
				r.gh.QueueJob(lost)
				if !tt.webhookBreaks {
					r.gh.SetWebhook(hook)
				}
				r.gh.ResetRequests()
				for end := time.Now().Add(tt.within); time.Now().Before(end) && !hasOneQueued(ci.Read()); sleep(30 * time.Second) {
					deliver()
				}
				if spent := r.gh.Counts().QuotaSpent; !hasOneQueued(ci.Read()) || spent > tt.cost {
					t.Errorf("after %d requests, the demand is %+v", spent, ci.Read())
				}
			})
		})
	}
}

func TestWithNoAllowanceThePeriodStillHolds(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.likeGitHubCom()
		ci := r.open(testPool{Options: Options{Repositories: []string{"web"}, Period: 5 * time.Second}})
		r.queue("acme/web", 1)
		ci.awaitCounts(1, 0)
		ci.spendAllowance()
		sleep(time.Minute)
		r.queue("acme/web", 1)
		ci.wantWithin(6*time.Second, "the second job is not seen", func(d demand.Demand) bool { return d.Queued == 2 })
	})
}

func TestAPoolSaysThatItsPollsAreSlowedAndSoonRecovers(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.likeGitHubCom()
		r.gh.Set(func(s *fakegithub.Settings) { s.StepDuration = 0 })
		r.queue("acme/web", 1)
		ci := r.open(webPool)
		quiet := r.open(testPool{Options: Options{Pool: "quiet", Repositories: []string{"api"}, Period: time.Minute}})
		slowed := noticeWith(v1alpha1.ReasonRateBudgetLow, "30 seconds late")
		for second := 0; second < 1200; second += 5 {
			id := r.queue("acme/web", 1)[0]
			sleep(5 * time.Second)
			r.gh.CancelJob(id)
			if d := ci.Read(); second > 600 && !slowed(d) || quiet.Read().Notice != nil {
				t.Fatalf("after %d s the notices are %v and %v", second, d.Notice, quiet.Read().Notice)
			}
		}
		ci.wantWithin(8*time.Minute, "the notice stays", servesOneJob)
		r.queue("acme/web", 1)
		ci.wantWithin(2*busyInterval, "the second job is not seen", func(d demand.Demand) bool { return d.Queued == 2 })
	})
}

func TestWithNoAllowanceAPushWhoseDeliveryWasLostIsPolled(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.likeGitHubCom()
		others, hook := r.addRepositories(100), r.connect(fakegithub.Webhook{})
		ci := r.open(testPool{Options: Options{Period: time.Minute}})
		ci.awaitCounts(0, 0)
		ci.spendAllowance()
		// Other repositories take the place of acme/web among those that are polled.
		deliverOthers := func(count int) {
			for range count {
				r.gh.QueueJob(fakegithub.JobSpec{Repository: others[0], Labels: []string{"theirs"}})
				others = others[1:]
				sleep(3 * time.Second)
			}
		}
		r.gh.QueueJob(fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"theirs"}})
		deliverOthers(55)
		r.gh.SetWebhook(fakegithub.Webhook{})
		r.queue("acme/web", 1)
		r.gh.SetWebhook(hook)
		if deliverOthers(22); !hasOneQueued(ci.Read()) {
			t.Errorf("after a period, the demand is %+v", ci.Read())
		}
	})
}

func TestPollsFollowTheAllowanceAsItRefills(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.likeGitHubCom()
		r.queue("acme/web", 1)
		ci := r.open(webPool)
		if d := ci.awaitCounts(1, 0); !d.FrugalPollAt.IsZero() || d.StartLag != 0 {
			t.Errorf("with a full allowance, the demand is %+v", d)
		}
		r.queue("acme/web", 1)
		ci.awaitCounts(2, 0)
		sleep(12 * time.Second)
		// No poll is in flight now, and one request is refilled in just over 4 seconds.
		early := ci.Source.(*source).poller.earlyPolls
		early.spend(int(early.bucket.Tokens()) + 1)
		r.queue("acme/web", 1)
		if sleep(4 * time.Second); ci.Read().Queued != 2 {
			t.Error("a poll did not wait for the allowance")
		}
		if sleep(10 * time.Second); ci.Read().Queued != 3 || time.Since(ci.Read().FrugalPollAt) > 10*time.Second {
			t.Errorf("once the allowance has refilled, the demand is %+v", ci.Read())
		}
	})
}
