package pools

import (
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

func TestASetYieldsWhileItsJobPodsFitNoNode(t *testing.T) {
	e := start(t).allowJobs()
	e.addPool("ci", jobsAs("jobs"), "{ephemeral: true, minRunners: 0, maxRunners: 5, scaling: {scaleSet: {}, yieldAfter: 2s}}")
	waitForCapacity := func(want int) {
		t.Helper()
		e.WaitFor("the set's capacity to change", func() bool {
			set, _ := e.GitHub.ScaleSet("ci")
			return set.Capacity == want
		})
	}
	startJob := func() int64 {
		job := e.hold(1, "ci")[0]
		pod := e.jobPodOf(e.podOfJob(job))
		pod.Spec.NodeSelector = map[string]string{"large": "true"}
		e.Create(pod)
		return job
	}

	first := startJob()
	waitForCapacity(1)
	e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonYielding)
	e.finish(first)
	// The runner of the next job comes online, which proves nothing.
	probe := startJob()
	e.HoldsUntil("the set asks only for its probe", func() bool { return *e.Pool("ci").Status.Capacity == 1 }, e.Reconciled("ci"))

	e.Node.AddLabels(map[string]string{"large": "true"})
	waitForCapacity(5)
	e.finish(probe)
}
