package queue

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestDeliveriesMoveTheCountWithNoPoll(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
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
	})
}

func TestPollsRepairLostDeliveries(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.connect(fakegithub.Webhook{Drop: 0.4, Duplicate: 0.3, Reorder: 100 * time.Millisecond})
		ci := r.open(testPool{})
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
	})
}

func TestQueuedCheckRunsCauseOneEarlyPoll(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.connect(fakegithub.Webhook{CheckRuns: true, NoWorkflowJob: true})
		ci := r.open(slowPool)
		ci.awaitCounts(0, 0)
		r.gh.ResetRequests()
		r.queue("acme/web", 20)
		r.awaitDeliveries()
		ci.awaitCounts(20, 0)
		<-ci.Close()
		lists := slices.DeleteFunc(r.gh.Requests(), func(q fakegithub.Request) bool { return q.Operation != fakegithub.OpListRuns })
		if len(lists) != github.ActiveRunRequests {
			t.Errorf("runs were listed %d times, want %d", len(lists), github.ActiveRunRequests)
		}
	})
}

func TestADeliveryCountsOnlyForPoolsThatCoverItsRepository(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.gh.AddEnterprise("corp", "acme")
		r.gh.AddOrg("rival")
		r.gh.AddEnterprise("rivals", "rival")
		r.connect(fakegithub.Webhook{})
		r.queue("acme/web", 1)
		r.awaitDeliveries()
		r.gh.AddFault(fakegithub.Fault{Kind: fakegithub.Hang})
		listing := func(names ...string) Options { return Options{Repositories: names} }
		for name, tt := range map[string]struct {
			pool testPool
			want int
		}{
			"its organization":           {testPool{scope: github.Scope{Owner: "ACME"}}, 1},
			"its repository":             {testPool{scope: webScope}, 1},
			"a list with it":             {testPool{Options: listing("Web")}, 1},
			"its enterprise":             {testPool{scope: github.Scope{Enterprise: "Corp"}}, 1},
			"an enterprise list with it": {testPool{scope: github.Scope{Enterprise: "corp"}, Options: listing("acme/web")}, 1},
			"another organization":       {testPool{scope: github.Scope{Owner: "rival"}}, 0},
			"another's list with it":     {testPool{scope: github.Scope{Owner: "rival"}, Options: listing("acme/web")}, 0},
			"another repository":         {testPool{scope: github.Scope{Owner: "acme", Repository: "api"}}, 0},
			"a list without it":          {testPool{Options: listing("api")}, 0},
			"another enterprise":         {testPool{scope: github.Scope{Enterprise: "rivals"}}, 0},
			"another host":               {testPool{host: "https://git.test"}, 0},
		} {
			p := r.open(tt.pool)
			if got := p.Read().Queued; got != tt.want {
				t.Errorf("a pool on %s counts %d, want %d", name, got, tt.want)
			}
			<-p.Close()
		}
	})
}

func TestAnEnterprisePoolWithNothingToPollSaysSoUntilDeliveriesArrive(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.gh.AddEnterprise("corp", "acme")
		ci := r.open(testPool{scope: github.Scope{Enterprise: "corp"}})
		ci.await("a notice", noticeWith(v1alpha1.ReasonRepositorySkipped, "no webhook delivery"))
		r.connect(fakegithub.Webhook{})
		id := r.queue("acme/web", 1)[0]
		ci.await("the job", func(d demand.Demand) bool { return d.Queued == 1 && d.Notice == nil })
		r.gh.SetWebhook(fakegithub.Webhook{})
		r.gh.CancelJob(id)
		ci.awaitCounts(0, 0)
	})
}
