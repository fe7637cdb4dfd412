package pools

import (
	"context"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestALostJobIsExplainedAndCountedByCauseAndIsNoFailedStart(t *testing.T) {
	e := start(t)
	// The name of a job comes with JobStarted, and so at the end of a poll.
	e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout = time.Second })
	causes := map[string]struct {
		disrupt    func(context.Context, *corev1.Pod) error
		cause, fix string
	}{
		"oom":       {e.Node.OOMKill, "OOMKilled", "raise the memory limit"},
		"memory":    {e.Node.Evict, "Evicted", "request the memory"},
		"disk":      {e.Node.EvictForDisk, "Evicted", "ephemeral storage"},
		"preempted": {e.Node.Preempt, "Preempted", "priorityClassName"},
		"node":      {e.Node.LoseNode, "NodeLost", "spot nodes"},
		"listener":  {e.Node.CrashListener, "Crashed", "the job's log"},
		"deleted":   {func(ctx context.Context, pod *corev1.Pod) error { return e.Node.DeleteWithGrace(ctx, pod, 1) }, "Deleted", "grace period"},
	}
	for kind, field := range map[string]string{"long-lived": kinds["long-lived"], "ephemeral": kinds["ephemeral"], "scale-set": scaleSet} {
		for name, tt := range causes {
			pool, cause := kind+"-"+name, tt.cause
			e.run(pool, func(e *env) {
				// Preemption is graceful, and kills only a job that outlasts the grace period.
				e.addPool(pool, field, "podTemplateSpec: {spec: {terminationGracePeriodSeconds: 2}}")
				job := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{pool}, Name: "compile", Hold: true})
				e.WaitForJobs(fakegithub.InProgress, job)
				pod := e.waitForMark(job)
				phrases := []string{pod.Name, cause, tt.fix}
				if kind == "scale-set" {
					e.WaitFor("the job to be known", func() bool { return e.podOfJob(job).Annotations[v1alpha1.AnnotationJob] != "" })
					phrases = append(phrases, `"compile"`, rig.Repository)
				}

				e.ExpectKilled(job)
				e.Must(tt.disrupt(e.T.Context(), pod))
				e.assertSays(e.WaitForEvent(pool, v1alpha1.ReasonJobLost).Message, phrases...)
				e.serve(pool)
				same(e, "jobs lost so", 1, e.metric(pool, "lost_jobs_total", "cause", cause))
				same(e, "jobs lost", 1, e.metric(pool, "lost_jobs_total"))
				same(e, "failed starts", 0, e.metric(pool, "failed_starts_total"))
			})
		}
	}
}

func TestADeadRunnersPodGoesWhileGitHubStillCallsItBusy(t *testing.T) {
	e := start(t)
	e.addPool("ci", "{maxRunners: 1, podTemplateSpec: {spec: {restartPolicy: Never}}}")
	job := e.hold(1, "ci")[0]
	pod := e.podOfJob(job)
	// The refusal lasts some ten minutes at GitHub. Here the test says when it ends.
	e.GitHub.Set(func(s *fakegithub.Settings) { s.DeadRunnerBusyFor = time.Second })
	relent := e.GitHub.AddFault(fakegithub.Fault{
		Operation: fakegithub.OpDeleteRunner, Status: http.StatusUnprocessableEntity, Message: "Bad request - Runner is still running a job",
	})
	e.ExpectKilled(job)
	e.Must(e.Node.Crash(t.Context(), pod, 1))
	e.waitUntilPodGone(pod)
	e.assertSays(e.WaitForEvent("ci", v1alpha1.ReasonJobLost).Message, pod.Name, "Crashed")
	e.serve("ci")
	same(e, "failed starts", 0, e.metric("ci", "failed_starts_total"))

	same(e, "still registered", true, e.registered(pod.Name))
	relent()
	e.recovers("ci", 1)
}

func TestAnOOMKillIsToldThoughTheRestartedRunnerIsListedFirst(t *testing.T) {
	e := prepare(t)
	e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "watch", Resource: "pods"}, Lag: 2 * time.Second})
	e.StartOperator()
	e.addPool("ci", "maxRunners: 1")
	job := e.hold(1, "ci")[0]
	pod := e.waitForMark(job)
	e.ExpectKilled(job)
	e.Must(e.Node.OOMKill(t.Context(), pod))
	e.assertSays(e.WaitForEvent("ci", v1alpha1.ReasonJobLost).Message, pod.Name, "OOMKilled")
}
