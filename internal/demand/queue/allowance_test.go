package queue

import (
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// spendAllowance leaves a pool with none for hours.
func (p *openPool) spendAllowance() {
	bucket := p.Source.(*source).poller.allowance.bucket
	bucket.SetLimit(rate.Every(time.Minute))
	for range 20 * allowanceBurst {
		bucket.Reserve()
	}
}

func hasOneQueued(d demand.Demand) bool { return d.Queued == 1 }

func TestWithNoAllowanceALostDeliveryIsStillMadeUpFor(t *testing.T) {
	for name, tt := range map[string]struct {
		inKnownRun, webhookBreaks bool
		within                    time.Duration
		// cost leaves out the runs that deliveries reported within ten minutes.
		cost int
	}{
		"a lost run":                {within: 11 * time.Minute, cost: 2},
		"a lost job of a known run": {inKnownRun: true, within: 21 * time.Minute, cost: 25},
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
