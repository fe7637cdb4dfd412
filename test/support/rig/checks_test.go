package rig_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func assertFails(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got the error %v, want one that says %q", err, message)
	}
}

// runningJob returns a job on a runner that has no pod.
func runningJob(e *rigtest.Env, name string) (job, runner int64) {
	runner = e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org(rig.Organization), Name: name, Labels: []string{name}, Online: true})
	job = e.HoldJobs(1, name)[0]
	e.WaitForJobs(fakegithub.InProgress, job)
	return job, runner
}

func TestTheVerdictAllowsExactlyTheKilledJobsThatAreDeclared(t *testing.T) {
	e := rigtest.New(t)
	died, first := runningJob(e, "first")
	removed, second := runningJob(e, "second")
	spared, third := runningJob(e, "third")
	e.Must(e.Verdict())

	e.GitHub.SetOnline(first, false)
	assertFails(t, e.Verdict(), fmt.Sprintf("job %d was killed on runner first", died))
	e.ExpectKilled(died)
	e.Must(e.Verdict())

	e.GitHub.RemoveRunner(second)
	assertFails(t, e.Verdict(), fmt.Sprintf("job %d was killed on runner second", removed))
	e.ExpectKilled(removed, spared)
	assertFails(t, e.Verdict(), fmt.Sprintf("job %d was declared as killed", spared))
	e.GitHub.SetOnline(third, false)
}

func TestADisruptionOfTheNodeExcusesNoKilledJob(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(workingPool)
	job := e.HoldJobs(1, "ci")[0]
	e.WaitForJobs(fakegithub.InProgress, job)
	e.Must(e.Node.OOMKill(t.Context(), e.Pods("ci")[0]))
	e.WaitFor("the job to die", func() bool { return len(e.KilledJobs()) == 1 })
	assertFails(t, e.Verdict(), fmt.Sprintf("job %d was killed", job))
	e.ExpectKilled(job)
}

func TestAPodPastItsDeletionDeadlineCountsOnlyWhileItsNodeReports(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(poolOfOne)
	e.PatchSpec("ci", "podTemplateSpec: {spec: {terminationGracePeriodSeconds: 3600, containers: [{name: runner, image: sleeper, lifecycle: {preStop: {sleep: {seconds: 3600}}}}]}}")
	passDeadline := func(pod *corev1.Pod) {
		e.Delete(pod, client.GracePeriodSeconds(1))
		e.WaitFor("the deadline to pass", func() bool { return e.Get(pod.Name, pod) && time.Now().After(pod.DeletionTimestamp.Time) })
	}
	runningPod := func() *corev1.Pod {
		pod := createPod(e)
		e.WaitFor("the pod to run", func() bool { return e.Get(pod.Name, pod) && pod.Status.Phase == corev1.PodRunning })
		return pod
	}
	lost := runningPod()
	e.Must(e.Node.SilenceNode(t.Context(), lost))
	passDeadline(lost)

	overdue := runningPod()
	e.Delete(overdue)
	e.WaitFor("the kubelet to begin", func() bool { return !e.Node.Record(overdue).PreStopBegan.IsZero() })
	passDeadline(overdue)
	surplus := createPod(e)

	e.WaitFor("the violation", func() bool { return e.Verdict() != nil })
	if found := e.MaxRunnersViolations(t.Context()); len(found) != 1 || !strings.Contains(found[0], surplus.Name) {
		t.Errorf("violations = %q, want only %s", found, surplus.Name)
	}
	e.AllowOverMaxRunners = true
}

func TestHoldsUntilFailsOnWhatHappensAlongWithTheEvidence(t *testing.T) {
	e := rigtest.New(t)
	happened := false
	evidence := rig.Observed("the last moment", func() bool {
		happened = true
		return true
	})
	assertFails(t, e.Env.HoldsUntil(t.Context(), "nothing happens", func() bool { return !happened }, evidence), "this did not hold: nothing happens")
}

func TestEvidenceComesFromARunningOperatorAndNotFromAFrozenOne(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(workingPool)
	e.WaitForReady("ci", 1)
	always := func() bool { return true }
	kinds := []rig.Evidence{e.RunnerLists(1), e.Reconciled("ci"), e.APIRequests(rig.Match{Verb: "get", Resource: "secrets"}, 2)}
	e.HoldsUntil("the operator runs", always, kinds[0], kinds[1:]...)

	e.Operator.Freeze()
	for _, evidence := range append(kinds, e.Logged("Create")) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		assertFails(t, e.Env.HoldsUntil(ctx, "the operator runs", always, evidence), "deadline exceeded")
		cancel()
	}
}
