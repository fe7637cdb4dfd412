package scaling_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

var acme = fakegithub.Org("acme")

// A lookup is charged only for a change in its runner, so the count for a job does not depend on the pace of the jobs.
// An hour has 360 of them, and 125 requests for whole lists.
func TestOtherTeamsRunnersAddNothingToTheCostOfAJob(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		source
		ephemeral string
		perHour   int
	}{
		"scale set":              {source{scaling: "scaleSet: {}"}, "true", 500},
		"webhooks":               {source{scaling: "queue: {repositories: [website]}", delivers: true}, "true", 1500},
		"busy flags, ephemeral":  {source{}, "true", 1500},
		"busy flags, long-lived": {source{}, "false", 1500},
	} {
		t.Run(name, func(t *testing.T) {
			const others, jobs = 3000, 4
			e := tt.start(t)
			churn := e.AddOthersRunners(acme, others)
			e.Apply(rigtest.Manifest("ci", "ephemeral: "+tt.ephemeral, "minRunners: 2", "maxRunners: 2", "reconciliationPeriod: 2s", "scaling: {"+tt.scaling+"}"))
			waitForBusy := func(busy int) {
				e.WaitForPool("ci", "to show its runners", func(p *v1alpha1.GithubActionRunner) bool {
					return p.Status.Ready == 2 && p.Status.Busy == busy
				})
			}
			runJob := func() {
				churn()
				job := e.HoldJobs(1, "ci")
				e.WaitFor("a pod to be marked busy", func() bool { return slices.ContainsFunc(e.Pods("ci"), isMarkedBusy) })
				churn()
				e.GitHub.ReleaseAll()
				e.WaitForSuccess(job...)
				e.WaitFor("no pod to be busy", func() bool { return !slices.ContainsFunc(e.Pods("ci"), isMarkedBusy) })
			}
			waitForBusy(0)
			e.WaitFor("the whole list", func() bool {
				return slices.ContainsFunc(e.Calls(fakegithub.OpListRunners), func(r fakegithub.Request) bool { return strings.HasPrefix(r.Query, "page=30&") })
			})
			runJob()
			waitForBusy(0)

			e.GitHub.ResetRequests()
			for range jobs {
				runJob()
			}
			waitForLists(e, 2)
			charged := 0
			for _, request := range e.GitHub.Requests() {
				if request.Operation == fakegithub.OpListRunners && !strings.Contains(request.Query, "name=") {
					t.Fatalf("the whole list was read again: %s", request.Query)
				}
				// With this period, polls of the job queue would count for far more than they do in an hour.
				if request.SpentQuota && request.Operation != fakegithub.OpListRuns && request.Operation != fakegithub.OpListJobs {
					charged++
				}
			}
			hourly := 360*charged/jobs + 125
			if t.Logf("%d jobs cost %d requests, or %d an hour", jobs, charged, hourly); hourly > tt.perHour {
				t.Errorf("want at most %d", tt.perHour)
			}
		})
	}
}

func TestAPoolGrowsAndShrinksWhileTheWholeListNeverEnds(t *testing.T) {
	release := make(chan struct{})
	options := rigtest.Options{}
	options.GitHub.Middleware = holdPage("4", release)
	e := scaleSet.startWith(t, options)
	e.AddOthersRunners(acme, 500)
	e.Apply(rigtest.Manifest("ci", "ephemeral: true", "minRunners: 3", "maxRunners: 5", "scaling: {scaleSet: {}, scaleDownDelay: 0s}"))
	e.WaitForReady("ci", 3)
	e.PatchSpec("ci", "minRunners: 0")
	e.WaitForPods("ci", 0)

	e.Must(e.Operator.Stop())
	job := e.QueueJobs(1, "ci")
	orphan := runner.NewNames("ci", e.Pool("ci").UID).New()
	e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: acme, Name: orphan})
	e.Must(e.Operator.Start(t.Context()))
	e.WaitForSuccess(job...)

	// Only the whole list shows the orphan, so the pool must wait for that.
	e.DeletePool("ci")
	e.WaitForPods("ci", 0)
	e.HoldsUntil("the pool stays", func() bool { return e.Get("ci", &v1alpha1.GithubActionRunner{}) }, e.RunnerLists(2))
	close(release)
	e.WaitFor("the pool to go", func() bool { return !e.Get("ci", &v1alpha1.GithubActionRunner{}) })
	if left := slices.DeleteFunc(e.GitHub.Runners(), rig.IsOthersRunner); len(left) > 0 || len(e.GitHub.Runners()) != 500 {
		t.Errorf("GitHub has %d runners, and these are the pool's: %+v", len(e.GitHub.Runners()), left)
	}
}

// holdPage keeps a page of the runner list from being answered until release is closed.
func holdPage(page string, release <-chan struct{}) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/runners") && r.URL.Query().Get("page") == page {
				select {
				case <-release:
				case <-r.Context().Done():
					return
				}
			}
			next.ServeHTTP(w, r)
		})
	}
}

func isMarkedBusy(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelBusy] != "" }
