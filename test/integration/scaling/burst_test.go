package scaling_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const (
	burst = 200
	// burstMax is under the burst, since the rig fails any test in which a pod is made beyond maxRunners.
	burstMax     = 150
	burstTimeout = 5 * time.Minute

	mostWritesPerJob   = 5.5
	mostRequestsPerJob = 1.5
)

func TestABurstRunsCheaplyWithinMaxRunnersAndLeavesNothing(t *testing.T) {
	for _, s := range everySource {
		// A burst takes the whole machine, so nothing runs beside it.
		t.Run(s.name, func(t *testing.T) {
			assertCheapBurst(t, s.startWith(t, rigtest.Options{Serial: true, Options: rig.Options{Timeout: burstTimeout}}), s)
		})
	}
}

func assertCheapBurst(t *testing.T, e *rigtest.Env, s source) {
	e.GitHub.Set(func(s *fakegithub.Settings) { s.Latency = 50 * time.Millisecond })
	if s == polling {
		s.period = 5 * time.Second
	}
	e.Apply(s.pool("ci", burstMax))
	e.WaitUntilAvailable("ci")
	e.Proxy.Reset()
	e.GitHub.ResetRequests()

	// Held jobs cost the most: a job that ends at once may spare its pod the busy label.
	began := time.Now()
	jobs := holdBurst(e, s)
	e.WaitForPool("ci", "every place to be busy", hasBusy(burstMax))
	e.GitHub.ReleaseAll()
	e.WaitForSuccess(jobs...)
	waitUntilAtRest(e, "ci")

	writes, requests := len(e.Proxy.Writes()), e.GitHub.Counts()
	t.Logf("in %s, %.2f writes and %.2f GitHub requests per job, %.2f of them charged\n%v\n%v", time.Since(began).Round(time.Second),
		float64(writes)/burst, float64(requests.Total)/burst, float64(requests.QuotaSpent)/burst, e.Proxy.Counts(), requests.ByOperation)
	if writes > mostWritesPerJob*burst {
		t.Errorf("%d Kubernetes writes for %d jobs, want at most %v for each", writes, burst, mostWritesPerJob)
	}
	// What polling costs depends on the number of runs and on how long they last, not on the jobs.
	if s.name != polling.name && requests.Total > mostRequestsPerJob*burst {
		t.Errorf("%d GitHub requests for %d jobs, want at most %v for each", requests.Total, burst, mostRequestsPerJob)
	}
	if requests.PeakConcurrency > 70 {
		t.Errorf("GitHub saw %d requests at once, too near its limit of 100", requests.PeakConcurrency)
	}
	assertFewSparePods(e, burst)
	// An annotation has the pool reconciled, and leaves its status as it is.
	reconciles := func() float64 {
		n, _ := e.Metrics().Sum("controller_runtime_reconcile_total", nil)
		return n
	}
	for _, value := range []string{"1", "2"} {
		before := reconciles()
		e.EditPool("ci", func(pool *v1alpha1.GithubActionRunner) { pool.Annotations = map[string]string{"touched": value} })
		e.HoldsUntil("a pool at rest writes nothing", func() bool { return len(e.Proxy.Writes()) == writes },
			rig.Observed("a reconcile", func() bool { return reconciles() > before }))
	}

	e.DeletePool("ci")
	e.AssertNothingLeft()
}

// holdBurst gives each job a run of its own, except for polling, which reads only 9 runs a second.
func holdBurst(e *rigtest.Env, s source) (jobs []int64) {
	if s.name != polling.name {
		return e.HoldJobs(burst, "ci")
	}
	matrix := slices.Repeat([]fakegithub.JobSpec{{Repository: rig.Repository, Labels: []string{"ci"}, Hold: true}}, 20)
	for len(jobs) < burst {
		_, ids := e.GitHub.QueueRun(matrix...)
		jobs = append(jobs, ids...)
	}
	return jobs
}

// waitUntilAtRest waits until nothing is left of a pool's runners, and its status says so.
func waitUntilAtRest(e *rigtest.Env, name string) {
	e.T.Helper()
	e.WaitForPool(name, "to have settled at zero", func(pool *v1alpha1.GithubActionRunner) bool {
		status := pool.Status
		return status.CurrentSize+status.Desired+status.QueuedJobs == 0 &&
			rig.Condition(pool, v1alpha1.ConditionScalingLimited).Reason == string(v1alpha1.ReasonNotLimited)
	})
	waitUntilAsleep(e, name)
	e.WaitFor("only the token's Secret to remain", func() bool {
		var secrets corev1.SecretList
		e.Must(e.Client.List(e.T.Context(), &secrets, client.InNamespace(e.Namespace)))
		return len(secrets.Items) == 1
	})
}

func assertFewSparePods(e *rigtest.Env, jobs int) {
	e.T.Helper()
	made := podsMade(e)
	e.T.Logf("%d pods for %d jobs", made, jobs)
	if made > jobs*105/100 {
		e.T.Errorf("%d pods were made for %d jobs, which is over 5%% more", made, jobs)
	}
}
