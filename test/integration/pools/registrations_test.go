package pools

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// github.com answers 204 to the deletion of a runner that does not exist, so the answer proves nothing about the pod.
func TestATokenRunnerThatRegisteredAgainUnderANewIDKeepsItsJob(t *testing.T) {
	proceed := make(chan struct{})
	letGo := sync.OnceFunc(func() { close(proceed) })
	var held atomic.Bool
	var options rigtest.Options
	options.GitHub.Middleware = func(github http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete && held.CompareAndSwap(false, true) {
				<-proceed
			}
			github.ServeHTTP(w, r)
		})
	}
	e := prepare(t, options)
	t.Cleanup(letGo)
	e.StartOperator()
	e.addPool("ci", "maxRunners: 1")
	e.settle("ci", 1)
	e.PatchSpec("ci", "suspend: true")
	e.WaitFor("the deregistration to be sent", held.Load)

	e.GitHub.ReregisterRunner(e.runners("ci")[0].ID)
	job := e.hold(1, anyRunner)[0]
	letGo()
	e.stays("ci", "the busy pod is not deleted", e.untouched(job))
	e.finish(job)
	e.settle("ci", 0)
}

func TestAShortJobIsNoFailedStart(t *testing.T) {
	t.Parallel()
	for name, behavior := range map[string]fakegithub.Behavior{
		"204 for an unknown runner":  {},
		"404 for an unknown runner":  {UnknownRunner404: true},
		"a used runner stays listed": {UsedRunnerListedFor: 3 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			e.GitHub.Set(func(s *fakegithub.Settings) { s.Behavior = behavior })
			for pool, fields := range map[string]string{
				"busy-flags": "ephemeral: true",
				"scale-set":  scaleSet,
				"queue":      "{ephemeral: true, scaling: {queue: {repositories: [website]}}}",
			} {
				e.run(pool, func(e *env) {
					e.addPool(pool, fields, "maxRunners: 3")
					e.WaitForSuccess(e.QueueJobs(9, pool)...)
					// A runner is classified by the time its pod and its registration have gone.
					e.PatchSpec(pool, "suspend: true")
					e.settle(pool, 0)
					e.stays(pool, "no start fails and no job is lost", func() bool {
						return e.metric(pool, "failed_starts_total")+e.metric(pool, "lost_jobs_total") == 0
					})
					e.assertNoWarning(pool)
				})
			}
		})
	}
}

// A JobStarted message does not end a waiting poll, which here lasts longer than the test.
func TestThePodIsLabelledBusyThoughJobStartedIsLate(t *testing.T) {
	// This is the ten seconds that are promised, and room for a loaded machine.
	const labelTimeout = 20 * time.Second
	t.Parallel()
	for name, minRunners := range map[string]string{"on an idle runner": "minRunners: 1", "on a new runner": "minRunners: 0"} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout, s.DispatchDelay = time.Hour, 3*time.Second })
			e.addPool("ci", scaleSet, noPeriod, minRunners)
			e.settle("ci", *e.Pool("ci").Spec.MinRunners)
			job := e.hold(1, "ci")[0]
			e.waitForMark(job)
			took := time.Since(e.GitHub.Job(job).StartedAt)
			if t.Logf("the label came after %.1f s", took.Seconds()); took > labelTimeout {
				t.Errorf("the label came %s after the job had started", took)
			}
			e.finish(job)
		})
	}
}
