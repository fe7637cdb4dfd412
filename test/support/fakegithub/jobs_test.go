package fakegithub_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/google/go-github/v66/github"

	fg "github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakegithub/admin"
)

func TestAJobNeedsEveryLabelItsGroupAndItsScope(t *testing.T) {
	w := newWorld(t)
	w.AddRunner(ciRunner("r"))
	w.QueueJob(fg.JobSpec{Repository: "acme/web", Labels: []string{"ci", "gpu"}})
	w.QueueJob(fg.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Group: "deploy"})
	w.QueueJob(fg.JobSpec{Repository: "other/web", Labels: []string{"ci"}})
	_, jobs := w.QueueRun(heldJob, heldJob)
	equal(t, "jobs", w.JobCounts(), fg.JobCounts{Total: 5, Queued: 4, Running: 1})
	equal(t, "runs in progress", w.want(200, "GET", "/repos/acme/web/actions/runs?status=in_progress", "").Total, 1)
	w.ReleaseJob(jobs[0])
	equal(t, "next job's runner", w.Job(jobs[1]).RunnerName, "r")
}

func TestARunnerThatDiedMidJobStaysUndeletable(t *testing.T) {
	w := newWorld(t)
	id, job := w.AddRunner(ciRunner("r")), w.QueueJob(heldJob)
	w.SetOnline(id, false)
	equal(t, "outcome", w.Job(job).Outcome, fg.RunnerDied)
	w.want(422, "DELETE", fmt.Sprint(orgRunners, "/", id), "")

	w.Set(func(s *fg.Settings) { s.DeadRunnerBusyFor = 0 })
	id, job = w.AddRunner(ciRunner("r2")), w.QueueJob(heldJob)
	w.SetOnline(id, false)
	eventually(t, "the job complete", func() bool { return w.Job(job).Status == fg.Completed })
	w.want(204, "DELETE", fmt.Sprint(orgRunners, "/", id), "")
}

func TestWebhooksAreSignedAndFollowAGatedJob(t *testing.T) {
	for _, form := range []bool{false, true} {
		var mu sync.Mutex
		var actions []string
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			payload, err := github.ValidatePayload(r, []byte("secret"))
			if err != nil {
				t.Error(err)
			}
			event, _ := github.ParseWebHook(github.WebHookType(r), payload)
			if e, ok := event.(*github.WorkflowJobEvent); ok {
				mu.Lock()
				defer mu.Unlock()
				actions = append(actions, e.GetAction())
			}
		}))
		t.Cleanup(receiver.Close)
		w := newWorld(t)
		w.SetWebhook(fg.Webhook{URL: receiver.URL, Secret: "secret", Form: form})
		w.AddRunner(ciRunner("r"))
		w.ApproveJob(w.QueueJob(fg.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, NeedsApproval: true}))
		eventually(t, "a ping and five events", func() bool { return w.Deliveries().Accepted == 6 })
		mu.Lock()
		equal(t, "actions", actions, []string{"queued", "waiting", "queued", "in_progress", "completed"})
		mu.Unlock()
	}
}

func TestTheAdminClientControlsTheServer(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	server := httptest.NewServer(admin.Handler(w.Server))
	defer server.Close()
	c := admin.Client{URL: server.URL}
	must(t, c.AddOrg(ctx, "other"))
	must(t, c.Set(ctx, func(s *fg.Settings) { s.OldGHES = true }))
	token, err := c.AddToken(ctx, fg.TokenSpec{})
	must(t, err)
	w.as(token).want(200, "GET", "/orgs/other/actions/runners", "")
	id, err := c.QueueJob(ctx, heldJob)
	must(t, err)
	must(t, c.CancelJob(ctx, id))
	job, err := c.Job(ctx, id)
	must(t, err)
	equal(t, "outcome", job.Outcome, fg.Cancelled)
	equal(t, "setting", w.Settings().OldGHES, true)
	equal(t, "an unknown job is an error", c.ReleaseJob(ctx, 1) != nil, true)
}

func BenchmarkTwoThousandJobsBesideFiveThousandRunners(b *testing.B) {
	gh := fg.Start(b)
	for i := range 5000 {
		gh.AddRunner(fg.RunnerSpec{Scope: fg.Org("acme"), Name: fmt.Sprint("idle", i), Labels: []string{fmt.Sprint(i % 200)}, Online: true})
	}
	for b.Loop() {
		jobs := gh.QueueJobs(2000, heldJob)
		for _, id := range jobs {
			spec := ciRunner(fmt.Sprint(id))
			spec.Ephemeral = true
			gh.AddRunner(spec)
			gh.ReleaseJob(id)
		}
	}
}
