package queue

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/figure"
)

// The benchmark runs the tests whose names begin with TestCost, and prints their figures.

// likeGitHubCom sets github.com's rate limits, and a latency.
func (r *rig) likeGitHubCom() {
	r.gh.Set(func(s *fakegithub.Settings) {
		s.RateLimit, s.Secondary, s.Latency = 5000, fakegithub.DocumentedSecondaryLimits(), 100*time.Millisecond
	})
}

func (r *rig) addRepositories(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("acme/r", i))
		r.gh.AddRepo(names[i])
	}
	return names
}

// queueMatrices queues runs of 256 jobs in acme/web.
func (r *rig) queueMatrices(runs int, label string) {
	for range runs {
		r.gh.QueueRun(slices.Repeat([]fakegithub.JobSpec{{Repository: "acme/web", Labels: []string{label}, Hold: true}}, 256)...)
	}
}

func TestCostOfUnchangingRuns(t *testing.T) {
	for name, tt := range map[string]struct {
		runs, maxJobs int
		label         string
	}{
		"36 runs of others": {36, maxJobs, "ubuntu-latest"},
		"42 runs of others": {42, maxJobs, "ubuntu-latest"},
		"42 runs of ours":   {42, maxJobs, "ci"},
		// A smaller store stands for more runs.
		"five times the jobs that are tracked": {10, 512, "ubuntu-latest"},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				const watched = 65 * time.Second
				r.likeGitHubCom()
				r.queues.store.maxJobs = tt.maxJobs
				r.queueMatrices(tt.runs, tt.label)
				r.queue("acme/web", 1)
				ci := r.open(webPool)
				sleep(time.Minute)
				before := ci.Read()
				r.gh.ResetRequests()
				sleep(watched)

				counts := r.gh.Counts()
				figure.Report(t, "charged requests in 65 s", float64(counts.QuotaSpent), 0)
				figure.Report(t, "requests a second", math.Round(10*float64(counts.Total)/watched.Seconds())/10, 9)
				if after := ci.Read(); counts.RateLimited > 0 || after.Queued != before.Queued || after.Queued == 0 || !after.At.After(before.At) {
					t.Errorf("%d requests were refused, and the demand went from %+v to %+v", counts.RateLimited, before, after)
				}
			})
		})
	}
}

func TestCostOfADeniedRepository(t *testing.T) {
	for name, tt := range map[string]struct {
		etagsByURL   bool
		limit, first float64
	}{
		"as github.com is reported":  {false, 99, 99},
		"if ETags differ by address": {true, 125, 250},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.likeGitHubCom()
				r.gh.Set(func(s *fakegithub.Settings) { s.ETagsDifferByURL = tt.etagsByURL })
				r.gh.SetForbidden("acme/secret", true)
				ci := r.open(testPool{app: r.gh.AddApp("acme"), Options: Options{Period: time.Minute, Repositories: append(r.addRepositories(24), "secret")}})
				sleep(time.Hour)
				figure.Report(t, "charged requests in the first hour", float64(r.gh.Counts().QuotaSpent), tt.first)
				r.gh.ResetRequests()
				sleep(time.Hour)
				figure.Report(t, "charged requests in the second hour", float64(r.gh.Counts().QuotaSpent), tt.limit)
				for _, text := range []string{"acme/secret", `"Actions: read"`, "installation"} {
					if d := ci.Read(); !noticeWith(v1alpha1.ReasonRepositorySkipped, text)(d) {
						t.Errorf("the notice %v does not say %s", d.Notice, text)
					}
				}
			})
		})
	}
}

func TestCostOfSharingATokenWith200Repositories(t *testing.T) {
	widePool := func(period time.Duration) func(*rig, []string) {
		return func(r *rig, names []string) {
			r.open(testPool{Options: Options{Pool: "wide", Labels: []string{"wide"}, Repositories: names, Period: period}})
		}
	}
	for name, openOthers := range map[string]func(*rig, []string){
		"in one pool":                      widePool(time.Minute),
		"in one pool with the same period": widePool(2 * time.Second),
		"in a pool each": func(r *rig, names []string) {
			for _, name := range names {
				scope := acmeScope
				scope.Repository = name[len("acme/"):]
				r.open(testPool{scope: scope, Options: Options{Pool: scope.Repository, Labels: []string{"wide"}, Period: time.Minute}})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.likeGitHubCom()
				ci := r.open(testPool{Options: Options{Repositories: []string{"web"}, Period: 2 * time.Second}})
				openOthers(r, r.addRepositories(200))
				var longest time.Duration
				for i := range 20 {
					sleep(5*time.Second + time.Duration(i)*130*time.Millisecond)
					id, queued := r.queue("acme/web", 1)[0], time.Now()
					ci.awaitCounts(1, 0)
					longest = max(longest, time.Since(queued))
					r.gh.CancelJob(id)
					ci.awaitCounts(0, 0)
				}
				figure.Report(t, "longest time to see a job, in seconds", longest.Seconds(), 3.5)
				if counts := r.gh.Counts(); counts.RateLimited > 0 || counts.ByOperation[fakegithub.OpListRuns] < 2*800 {
					t.Errorf("the others were not polled, or too fast: %+v", counts)
				}
			})
		})
	}
}

// traffic is an hour of jobs. One of ours comes every 10 seconds, gets a runner once the pool knows of it, and takes 15.
type traffic struct {
	webhooks bool
	// others is the time between other teams' runs, if there are any. They take three minutes, in 100 repositories.
	others time.Duration
}

// play returns the mean time until the pool knew of a job.
func (r *rig) play(load traffic) time.Duration {
	random, repositories := rand.New(rand.NewPCG(1, 2)), r.addRepositories(100)
	var unseen []int64
	var waited time.Duration
	seen := 0
	for at := time.Duration(0); at < time.Hour; at += time.Second {
		if at%(10*time.Second) == 0 {
			unseen = append(unseen, r.gh.QueueJob(fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Duration: 15 * time.Second}))
		}
		if load.others > 0 && at%load.others == 0 {
			r.gh.QueueJob(fakegithub.JobSpec{Repository: repositories[random.IntN(len(repositories))], Labels: []string{"theirs"}, Duration: 3 * time.Minute})
			r.gh.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: fmt.Sprint("theirs-", at), Labels: []string{"theirs"}, Online: true, Ephemeral: true})
		}
		sleep(time.Second)
		for ; len(unseen) > 0 && r.knows(unseen[0]); unseen = unseen[1:] {
			seen, waited = seen+1, waited+time.Since(r.gh.Job(unseen[0]).QueuedAt)
			r.addRunner(fmt.Sprint("ci-", seen))
		}
	}
	if len(unseen) > 6 {
		r.t.Errorf("%d jobs are still unseen", len(unseen))
	}
	return waited / time.Duration(cmp.Or(seen, 1))
}

func (r *rig) knows(id int64) bool {
	r.queues.mu.Lock()
	defer r.queues.mu.Unlock()
	return r.queues.store.jobs[jobKey{"localhost:8080", id}] != nil
}

// Each job also costs a request to register its runner, which leaves 1,140 of 1,500 for polls and the runner list.
func TestCostOfAJobEvery10Seconds(t *testing.T) {
	for name, tt := range map[string]struct {
		traffic
		limit, wait float64
	}{
		"webhooks":                          {traffic{webhooks: true}, 400, 2},
		"webhooks, beside 1,200 other runs": {traffic{webhooks: true, others: 3 * time.Second}, 1000, 2},
		"polls alone":                       {traffic{}, 1140, 13},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.likeGitHubCom()
				if tt.webhooks {
					r.connect(fakegithub.Webhook{})
				}
				r.open(testPool{Options: Options{Period: time.Minute}})
				wait := r.play(tt.traffic)
				figure.Report(t, "charged polls in the first hour", float64(r.gh.Counts().QuotaSpent), tt.limit)
				figure.Report(t, "mean time to see a job, in seconds", wait.Seconds(), tt.wait)
			})
		})
	}
}
