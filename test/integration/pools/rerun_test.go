package pools

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const byQueue = "scaling: {queue: {repositories: [" + rig.Repository + "]}}"

// noticeLossesSoon shortens GitHub's ten minutes for a dead runner, and the poll that names a scale set's job.
func (e *env) noticeLossesSoon() {
	e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout, s.DeadRunnerBusyFor = time.Second, time.Second })
}

// lose takes a job's runner away, once the operator knows that it is busy.
func (e *env) lose(job int64, disrupt func(context.Context, *corev1.Pod) error) {
	e.T.Helper()
	e.WaitForJobs(fakegithub.InProgress, job)
	pod := e.waitForMark(job)
	e.ExpectKilled(job)
	e.Must(disrupt(e.T.Context(), pod))
}

func (e *env) rerunsOf(job int64) []fakegithub.Job {
	return slices.DeleteFunc(e.GitHub.Jobs(), func(other fakegithub.Job) bool { return other.RerunOf != job })
}

func (e *env) waitForRerun(job int64) int64 {
	e.T.Helper()
	e.WaitFor("the job's rerun", func() bool { return len(e.rerunsOf(job)) > 0 })
	return e.rerunsOf(job)[0].ID
}

// waitForDecision waits until the record of a lost job holds a decision.
func (e *env) waitForDecision(pool string, job int64, decision jobs.RerunDecision) {
	e.T.Helper()
	e.WaitFor(fmt.Sprint("the job's record to say ", decision), func() bool {
		history, err := kube.ReadHistory(e.T.Context(), e.Client, e.Pool(pool))
		return err == nil && slices.ContainsFunc(history.Records, func(r jobs.Record) bool {
			return r.Pod == e.GitHub.Job(job).RunnerName && r.Rerun != nil && r.Rerun.Decision == decision
		})
	})
}

func (e *env) waitUntilOwed(pool string, reruns int) {
	e.T.Helper()
	e.WaitForPool(pool, fmt.Sprint(reruns, " reruns to be owed"), func(gar *v1alpha1.GithubActionRunner) bool {
		return len(gar.Status.Hints.Known().Reruns) == reruns
	})
}

func TestALostJobIsRerunOnceAndEachDecisionIsAnEventAndInItsRecord(t *testing.T) {
	e := start(t)
	e.noticeLossesSoon()
	for pool, fields := range map[string][]string{
		"scale-set":  {scaleSet},
		"queue":      {kinds["ephemeral"], byQueue},
		"long-lived": {byQueue},
		"no-source":  {kinds["ephemeral"], "repository: website"},
	} {
		e.run(pool, func(e *env) {
			e.addPool(pool, append(fields, "rerun: {}")...)
			first := e.HoldJobs(1, pool)[0]
			e.lose(first, e.Node.Evict)
			second := e.waitForRerun(first)
			e.assertSays(e.WaitForEvent(pool, v1alpha1.ReasonRerunPending).Message, e.GitHub.Job(first).RunnerName, "Evicted")
			e.assertSays(e.WaitForEvent(pool, v1alpha1.ReasonJobRerun).Message, rig.Repository, "Attempt 2")
			e.waitForDecision(pool, first, jobs.RerunStarted)

			e.lose(second, e.Node.Evict)
			e.assertSays(e.WaitForEvent(pool, v1alpha1.ReasonRerunSkipped).Message, "spec.rerun.attempts is 1")
			e.waitForDecision(pool, second, jobs.RerunAttemptsUsedUp)
			e.waitUntilOwed(pool, 0)
			same(e, "reruns of the second try", 0, len(e.rerunsOf(second)))
		})
	}
}

func TestWhatIsOwedSurvivesARestartAndNothingElseIsRerun(t *testing.T) {
	e := start(t)
	e.noticeLossesSoon()
	e.GitHub.Set(func(s *fakegithub.Settings) { s.SessionTimeout = time.Second })
	e.addPool("ci", scaleSet, "rerun: {}")
	e.addPool("off", scaleSet)
	spec := func(name, pool string) fakegithub.JobSpec {
		return fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{pool}, Name: name, Hold: true}
	}
	_, ids := e.GitHub.QueueRun(spec("evicted", "ci"), spec("hungry", "ci"), spec("slow", "ci"), spec("deploy", "off"))
	e.lose(ids[0], e.Node.Evict)
	e.lose(ids[1], e.Node.OOMKill)
	e.lose(ids[3], e.Node.Evict)
	e.waitForDecision("ci", ids[1], jobs.RerunCauseNotListed)
	e.waitUntilOwed("ci", 1)

	e.Operator.Kill()
	e.GitHub.ReleaseAll()
	e.StartOperator()
	e.WaitForSuccess(e.waitForRerun(ids[0]))
	e.waitForDecision("ci", ids[0], jobs.RerunStarted)
	e.waitUntilOwed("ci", 0)
	if reruns := e.GitHub.Reruns(); len(reruns) != 1 || !slices.Equal(reruns[0].Jobs, ids[:1]) {
		t.Errorf("the reruns are %+v, want only job %d", reruns, ids[0])
	}
}

func TestALossJustBeforeTheOperatorStopsIsRerunByTheNext(t *testing.T) {
	e := start(t)
	e.noticeLossesSoon()
	e.addPool("ci", kinds["ephemeral"], byQueue, "rerun: {}")
	job := e.HoldJobs(1, "ci")[0]
	e.lose(job, e.Node.Evict)
	e.WaitFor("the pod to be gone", func() bool { return !e.Get(e.GitHub.Job(job).RunnerName, &corev1.Pod{}) })
	e.Must(e.Operator.Stop())
	e.StartOperator()
	e.waitForRerun(job)
}

func TestAMissingPermissionToRerunDegradesThePoolUntilItIsGranted(t *testing.T) {
	e := start(t)
	e.noticeLossesSoon()
	e.GitHub.AddToken(fakegithub.TokenSpec{Value: e.Token, Permissions: []fakegithub.Permission{fakegithub.OrgRunners, fakegithub.ReadActions}})
	e.addPool("ci", byQueue, "rerun: {}")
	e.assertSays(e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonRerunNotPermitted).Message, "Actions: write")
	job := e.HoldJobs(1, "ci")[0]
	e.lose(job, e.Node.Evict)
	e.waitUntilOwed("ci", 1)
	e.WaitUntilAvailable("ci")

	e.GitHub.AddToken(fakegithub.TokenSpec{Value: e.Token})
	e.waitForRerun(job)
	e.WaitForCondition("ci", v1alpha1.ConditionDegraded, "")
}

func TestADeletedPoolDoesNotWaitForItsReruns(t *testing.T) {
	e := start(t)
	e.addPool("ci", byQueue, "rerun: {}")
	spec := fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"ci"}, Hold: true}
	e.noticeLossesSoon()
	_, ids := e.GitHub.QueueRun(spec, fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"elsewhere"}})
	e.lose(ids[0], e.Node.Evict)
	e.waitUntilOwed("ci", 1)
	e.WaitForEvent("ci", v1alpha1.ReasonRerunPending)
	e.DeletePool("ci")
	e.assertSays(e.WaitForEvent("ci", v1alpha1.ReasonRerunSkipped).Message, "being deleted")
	e.AssertNothingLeft()
}

func TestAForgedPodCannotMakeTheOperatorsAppRerunAnotherRunnersJob(t *testing.T) {
	e := prepare(t)
	e.noticeLossesSoon()
	e.StartOperator(rig.OperatorOptions{Env: rigtest.AppVariables(e.GitHub.AddApp(rig.Organization))})
	e.addPool("ci", kinds["ephemeral"], "repository: website", "tokenRef: null", "rerun: {}")
	e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org(rig.Organization), Name: "production", Labels: []string{"deploy"}, Online: true})
	victim := e.HoldJobs(1, "deploy")[0]
	e.GitHub.FailJob(victim)

	e.WaitForOnline(2)
	pod := e.Pods("ci")[0]
	// The runner seems busy, and its pod names the victim's run.
	for _, registered := range e.GitHub.Runners() {
		e.GitHub.SetBusy(registered.ID, registered.Name == pod.Name)
	}
	e.WaitFor("the pod to be marked busy", func() bool { return e.Get(pod.Name, pod) && pod.Labels[v1alpha1.LabelBusy] == "true" })
	_, err := e.Kubectl("annotate", "pod", pod.Name, v1alpha1.AnnotationRepository+"="+rig.Repository, v1alpha1.AnnotationJob+"=build",
		fmt.Sprint(v1alpha1.AnnotationRunID, "=", e.GitHub.Job(victim).RunID))
	e.Must(err)
	e.Must(e.Node.Evict(t.Context(), pod))
	e.assertSays(e.WaitForEvent("ci", v1alpha1.ReasonRerunSkipped).Message, pod.Name, "GitHub shows no job")
	same(e, "reruns", 0, len(e.GitHub.Reruns()))
}
