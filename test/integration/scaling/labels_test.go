package scaling_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAJobMayAskForSeveralLabelsInAnyCase(t *testing.T) {
	forEach(t, everySource, func(t *testing.T, e *rigtest.Env, s source) {
		e.Apply(s.pool("ci", 5, "labels: [self-hosted, linux, GPU]"))
		e.WaitUntilAvailable("ci")
		unmatched := e.QueueJobs(1, "gpu", "windows")[0]
		e.WaitForSuccess(append(e.QueueJobs(1, "self-hosted", "Linux", "gpu"), e.QueueJobs(1, "gpu")...)...)
		waitUntilAsleep(e, "ci")
		if status := e.GitHub.Job(unmatched).Status; status != fakegithub.Queued {
			t.Errorf("the job that asks for a label that the pool lacks is %s", status)
		}
	})
}

func TestAPoolNamesTheLabelsThatAnOldServerDrops(t *testing.T) {
	e := scaleSet.start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.OldGHES, s.PollTimeout = true, time.Second })
	e.Apply(scaleSet.pool("ci", 5, "labels: [gpu, large]"))
	degraded := e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonLabelsDropped)
	rigtest.AssertMentions(t, degraded.Message, "gpu, large", "runs-on: ci")
	e.WaitForSuccess(e.QueueJobs(1, "ci")...)
}
