package pools

import (
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// launchedPools holds a pool of each kind whose runner is started by the operator's own script.
var launchedPools = map[string]string{
	"jit":        "ephemeral: true",
	"scale-set":  "{ephemeral: true, scaling: {scaleSet: {}}}",
	"token-once": "{ephemeral: true, registration: Token}",
	"on-failure": "ephemeral: false",
	"always":     "podTemplateSpec: {spec: {restartPolicy: Always}}",
}

func TestADeletedPodRunsTheJobThatItsRunnerHasAcknowledged(t *testing.T) {
	e := start(t)
	for pool, fields := range launchedPools {
		e.run(pool, func(e *env) {
			e.Node.SetFault(pool, fakenode.Fault{HangBeforeWorker: true})
			e.addPool(pool, fields)
			job := e.hold(1, pool)[0]
			pod := e.podOfJob(job)
			e.WaitFor("the job to be acknowledged", func() bool { return e.Node.Record(pod).Busy })

			e.Delete(pod)
			e.WaitFor("the preStop hook to begin", func() bool { return !e.Node.Record(pod).PreStopBegan.IsZero() })
			e.Node.SetFault(pool, fakenode.Fault{})
			e.WaitFor("the worker or the job's end", func() bool { return e.Node.Record(pod).Worker || e.GitHub.Job(job).Outcome != "" })
			if outcome := e.GitHub.Job(job).Outcome; outcome != "" {
				e.T.Fatalf("the job ended as %q", outcome)
			}
			e.finish(job)
			e.waitUntilPodGone(pod)
			e.serve(pool)
			e.assertNoWarning(pool)
		})
	}
}

func TestAJobWhoseListenerCrashesIsReportedAsLost(t *testing.T) {
	e := start(t)
	for pool, fields := range launchedPools {
		e.run(pool, func(e *env) {
			e.addPool(pool, fields)
			job := e.hold(1, pool)[0]
			pod := e.waitForMark(job)
			e.WaitFor("the worker to start", func() bool { return e.Node.Record(pod).Worker })

			e.ExpectKilled(job)
			e.Must(e.Node.CrashListener(e.T.Context(), pod))
			rigtest.AssertMentions(e.T, e.WaitForEvent(pool, v1alpha1.ReasonJobLost).Message, pod.Name, "Crashed")
			e.serve(pool)
			same(e, "jobs lost to a crash", 1, e.metric(pool, "lost_jobs_total", "cause", "Crashed"))
			same(e, "failed starts", 0, e.metric(pool, "failed_starts_total"))
		})
	}
}
