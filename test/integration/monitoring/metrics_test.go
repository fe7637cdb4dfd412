package monitoring_test

import (
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMetricsFollowJobsThroughAPool(t *testing.T) {
	t.Parallel()
	sources := []struct {
		name, spec string
		// pastMax is how many jobs beyond maxRunners it knows of. GitHub holds them back from a scale set.
		pastMax float64
	}{{"scale set", scaleSet, 0}, {"queue", queue, 1}}
	for _, source := range sources {
		t.Run(source.name, func(t *testing.T) {
			e := rigtest.Start(t)
			e.Apply(sleeper("ci", source.spec))
			for _, name := range []string{"runners", "desired_runners", "queued_jobs", "jobs_started_total", "job_wait_seconds_count", "pod_start_seconds_count"} {
				of("ci", name, "pool_namespace", e.Namespace).waitFor(e, 0)
			}
			of("ci", "max_runners").waitFor(e, 2)

			// GitHub's times may be whole seconds, so a phase of two shows as at least one.
			const phase = 2 * time.Second
			began := time.Now()
			e.Node.SetStartDelay(time.Hour)
			jobs := e.HoldJobs(3, "ci")
			of("ci", "queued_jobs").waitFor(e, 2+source.pastMax)
			of("ci", "desired_runners").waitFor(e, 2)
			of("ci", "runners", "state", "starting").waitFor(e, 2)
			time.Sleep(phase)

			e.Node.SetStartDelay(0)
			of("ci", "runners", "state", "busy").waitFor(e, 2)
			of("ci", "queued_jobs").waitFor(e, source.pastMax)
			of("ci", "scaling_limited", "reason", "AtMaxRunners").waitFor(e, 1)
			of("ci", "job_wait_seconds_count").waitFor(e, 2)
			of("ci", "job_duration_seconds_count").waitFor(e, 0)
			mostForTwo := func() float64 { return 2 * (time.Since(began).Seconds() + 1) }
			of("ci", "job_wait_seconds_sum").waitForRange(e, 2, mostForTwo())
			of("ci", "pod_start_seconds_sum").waitForRange(e, 2*phase.Seconds(), mostForTwo())
			time.Sleep(phase)

			e.GitHub.ReleaseAll()
			e.WaitForJobs(fakegithub.Completed, jobs...)
			of("ci", "job_duration_seconds_count").waitFor(e, 3)
			of("ci", "jobs_started_total").waitFor(e, 3)
			of("ci", "job_duration_seconds_sum").waitForRange(e, 2, 2*mostForTwo())
			for _, name := range []string{"runners", "desired_runners", "queued_jobs", "failed_starts_total", "lost_jobs_total"} {
				of("ci", name).waitFor(e, 0)
			}
			of("ci", "scaling_limited").waitUntilGone(e)
			assertBounded(e)
		})
	}
}

func TestAJobIsTimedEvenIfItsPodGoesBeforeTheSourceHearsOfItsEnd(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(sleeper("ci", queue))
	job := e.HoldJobs(1, "ci")[0]
	podOf(e, job)
	of("ci", "job_wait_seconds_count").waitFor(e, 1)

	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpListRuns})
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpListJobs})
	e.GitHub.ReleaseJob(job)
	of("ci", "runners").waitFor(e, 0)
	e.GitHub.ClearFaults()
	of("ci", "job_duration_seconds_count").waitFor(e, 1)
}

func TestFailedStartsAndLostJobsAreCountedByCause(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(sleeper("ci", scaleSet))
	failed, lost := of("ci", "failed_starts_total", "reason", "StartsFailing"), of("ci", "lost_jobs_total", "cause", "OOMKilled")
	failed.waitFor(e, 0)
	lost.waitFor(e, 0)

	e.Node.SetFault("ci", fakenode.Fault{ExitCode: new(1)})
	job := e.HoldJobs(1, "ci")[0]
	failed.waitForRange(e, 1, math.Inf(1))
	of("ci", "scaling_limited", "reason", "StartsFailing").waitFor(e, 1)

	e.Node.SetFault("ci", fakenode.Fault{})
	e.ExpectKilled(job)
	e.Must(e.Node.OOMKill(t.Context(), podOf(e, job)))
	lost.waitFor(e, 1)
	of("ci", "lost_jobs_total").waitFor(e, 1)
	assertBounded(e)
}

func TestGitHubsRequestsRateLimitAndSilenceShow(t *testing.T) {
	e := rigtest.Start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.RateLimit = 5000 })
	e.Apply(sleeper("ci", queue))
	of("ci", "github_rate_limit").waitFor(e, 5000)
	of("ci", "github_rate_remaining").waitForRange(e, 4900, 4999)
	of("", "github_requests_total", "operation", "list_runs", "code", "304").waitForRange(e, 1, math.Inf(1))
	e.GitHub.SetRemaining(e.Token, 3000)
	of("ci", "github_rate_remaining").waitForRange(e, 2900, 3000)

	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpListRunners, Status: http.StatusBadGateway, Count: 2})
	fix := e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpListRuns, Status: http.StatusServiceUnavailable})
	of("", "github_requests_total", "operation", "list_runners", "code", "502").waitFor(e, 2)
	age := of("ci", "demand_age_seconds")
	age.waitForRange(e, 4, math.Inf(1))

	// Only a new answer can make the count younger than the time since the fix.
	fix()
	fixed := time.Now()
	e.WaitFor("a fresh count of jobs", func() bool {
		since := time.Since(fixed).Seconds()
		seconds, found := age.sum(e)
		return found && seconds < since
	})
}

func TestADeletedPoolLeavesNoSeries(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(sleeper("ci", scaleSet))
	e.Apply(rigtest.Manifest("stays", "minRunners: 1", "maxRunners: 2"))
	// This one never gets a finalizer, and so goes without a last reconcile.
	e.Apply(strings.Replace(sleeper("broken", scaleSet), "name: github", "name: missing", 1))
	of("broken", "scaling_limited", "reason", "CredentialsMissing").waitFor(e, 1)
	job := e.HoldJobs(1, "ci")[0]
	podOf(e, job)

	e.DeletePool("broken")
	e.DeletePool("ci")
	of("ci", "scaling_limited", "reason", "Deleting").waitFor(e, 1)
	e.GitHub.ReleaseJob(job)
	e.WaitFor("the deleted pools' series to go", func() bool {
		text := e.Metrics().Text
		return !strings.Contains(text, `pool="ci"`) && !strings.Contains(text, `pool="broken"`)
	})
	of("stays", "runners", "state", "idle").waitFor(e, 1)
	of("stays", "pod_start_seconds_count").waitFor(e, 1)
}
