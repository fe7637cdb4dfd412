package queue

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestHintedRepositoriesArePolledBeforeTheCountsAreConfirmed(t *testing.T) {
	for name, scope := range map[string]github.Scope{"organization": acmeScope, "enterprise": {Enterprise: "corp"}} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.gh.AddEnterprise("corp", "acme")
				r.gh.AddRepo("acme/nightly")
				for i := range maxRecentRepositories {
					r.gh.AddRepo(fmt.Sprint("acme/busy", i))
				}
				r.connect(fakegithub.Webhook{})
				pool := testPool{Options: Options{Period: time.Minute}, scope: scope}
				before := r.open(pool)
				id := r.gh.QueueJob(fakegithub.JobSpec{Repository: "acme/nightly", Labels: []string{"ci"}, NoPush: true})
				hints := before.awaitCounts(1, 0).Repositories
				<-before.Close()
				r.gh.SetWebhook(fakegithub.Webhook{})

				r.queues, pool.HintedRepositories = New(), slices.Concat(hints, []string{"acme/deleted"})
				repair := r.gh.AddFault(fakegithub.Fault{})
				after := r.open(pool)
				if got := after.await("a problem", hasProblem).Repositories; !slices.Contains(got, "acme/nightly") {
					t.Errorf("while GitHub fails, the hints are %v", got)
				}
				repair()
				confirmed := after.await("confirmed counts", func(d demand.Demand) bool { return !d.At.IsZero() })
				if confirmed.Queued != 1 || confirmed.Notice != nil || !slices.Equal(confirmed.Repositories, []string{"acme/nightly"}) {
					t.Errorf("after the restart, the demand is %+v", confirmed)
				}
				r.gh.CancelJob(id)
				if left := after.awaitCounts(0, 0).Repositories; len(left) > 0 {
					t.Errorf("with no job, the hints are %v", left)
				}
			})
		})
	}
}

func TestHintsReachNothingOutsideThePoolsScopeOrList(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queue("other/web", 1)
		r.queue("acme/api", 1)
		listing := r.open(testPool{Options: Options{Pool: "list", Repositories: []string{"web"}, HintedRepositories: []string{"acme/api"}}})
		listing.awaitCounts(0, 0)
		r.open(testPool{Options: Options{HintedRepositories: []string{"other/web", "acme/..", "acme/a?b"}}}).awaitCounts(1, 0)
		allowed := regexp.MustCompile(`^/(orgs/acme/repos$|repos/acme/(web|api)/)`)
		for _, request := range r.gh.Requests() {
			if !allowed.MatchString(request.Path) {
				t.Errorf("%s was requested", request.Path)
			}
		}
		r.queue("acme/web", 1)
		if hints := listing.awaitCounts(1, 0).Repositories; len(hints) > 0 {
			t.Errorf("a pool with a list has the hints %v", hints)
		}
	})
}

func TestHintsAreBoundedAndPutQueuedJobsFirst(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.connect(fakegithub.Webhook{})
		ci := r.open(slowPool)
		for i := range v1alpha1.MaxHintedRepositories {
			r.addRunner(fmt.Sprint("ci-", i))
			r.queue(fmt.Sprint("acme/running", i), 1)
		}
		r.queue("acme/waiting", 1)
		hints := ci.awaitCounts(1, v1alpha1.MaxHintedRepositories).Repositories
		if len(hints) != v1alpha1.MaxHintedRepositories || hints[0] != "acme/waiting" {
			t.Errorf("the hints are %v", hints)
		}
	})
}
