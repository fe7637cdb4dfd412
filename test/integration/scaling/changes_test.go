package scaling_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestChangingAPoolStrandsNoJob(t *testing.T) {
	forEach(t, everySource, func(_ *testing.T, e *rigtest.Env, s source) { changePoolUnderLoad(e, s) })
	t.Run("scale set whose labels GitHub can change", func(t *testing.T) {
		e := scaleSet.start(t)
		e.GitHub.Set(func(s *fakegithub.Settings) { s.PatchLabels = fakegithub.LabelsApplied })
		changePoolUnderLoad(e, scaleSet)
	})
}

func changePoolUnderLoad(e *rigtest.Env, s source) {
	e.GitHub.Set(func(s *fakegithub.Settings) { s.SessionTimeout = never })
	e.Apply(s.pool("ci", 3))
	e.WaitUntilAvailable("ci")
	running := e.HoldJobs(1, "ci")
	e.WaitForJobs(fakegithub.InProgress, running...)
	e.Node.SetStartDelay(never)
	waiting := e.QueueJobs(4, "ci")
	e.WaitForPods("ci", 3)

	e.PutSecret("rotated", map[string]string{"token": e.GitHub.AddToken(fakegithub.TokenSpec{})})
	e.EditPool("ci", func(pool *v1alpha1.GithubActionRunner) {
		pool.Spec.Labels, pool.Spec.TokenRef.Name, pool.Spec.MaxRunners = []string{"ci", "large"}, "rotated", 4
		pool.Spec.PodTemplateSpec = &v1alpha1.PodTemplate{Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "runner", Env: []corev1.EnvVar{{Name: "EDITION", Value: "2"}}}},
		}}
	})
	large := e.QueueJobs(1, "ci", "large")
	e.WaitForPool("ci", "a pod of the new spec", func(pool *v1alpha1.GithubActionRunner) bool {
		return pool.Status.ObservedGeneration == pool.Generation && pool.Status.UpToDate > 0
	})
	e.Node.SetStartDelay(0)

	e.WaitForSuccess(waiting...)
	if s == scaleSet && e.GitHub.Settings().PatchLabels == fakegithub.LabelsIgnored {
		// The new label takes effect once the set is idle.
		e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonLabelsDropped)
	} else {
		e.WaitForSuccess(large...)
	}
	e.GitHub.ReleaseAll()
	e.WaitForSuccess(append(running, large...)...)
	waitUntilAsleep(e, "ci")
}

func TestJobsQueuedWhileAPoolIsReinstalledRun(t *testing.T) {
	e, _ := startScaleSet(t)
	e.Node.SetStartDelay(never)
	jobs := e.QueueJobs(2, "ci")
	e.WaitForPods("ci", 2)
	e.DeletePool("ci")
	e.AssertNothingLeft()

	jobs = append(jobs, e.QueueJobs(1, "ci")...)
	e.Node.SetStartDelay(0)
	e.Apply(scaleSet.pool("ci", 5))
	e.WaitForSuccess(jobs...)
}

func TestAScaleSetAdvertisesTheCapInForce(t *testing.T) {
	e, _ := startScaleSet(t)
	waitForCapacity := func(want int) {
		t.Helper()
		e.WaitFor("GitHub to hear of the capacity", func() bool { return waitForPoll(e).Capacity == want })
	}
	waitForCapacity(5)
	e.EditPool("ci", func(pool *v1alpha1.GithubActionRunner) { pool.Spec.MaxRunners = 9 })
	waitForCapacity(9)
	e.EditPool("ci", func(pool *v1alpha1.GithubActionRunner) { pool.Spec.Suspend = true })
	waitForCapacity(0)
}
