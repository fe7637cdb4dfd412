package tenants

import (
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// Of the queue pools that fit a job, the narrowest counts it, and anyone can read a public repository's jobs.
func TestAPoolThatMayNotServeAJobDoesNotKeepItFromOneThatMay(t *testing.T) {
	e := rigtest.New(t)
	next := neighbour(e)
	const queue = inAcme + "minRunners: 0, ephemeral: true, reconciliationPeriod: 1s, scaling: {queue: {}}, "
	token, credentials := ownToken(e, next+"/own")
	e.StartOperator()
	e.Apply(pool("ci", queue, withToken) + pool(next+"/ci", queue, credentials, "repository: website"))
	for _, name := range []string{"ci", next + "/ci"} {
		e.WaitForCondition(name, v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	}

	e.GitHub.AddToken(fakegithub.TokenSpec{Value: token, Permissions: []fakegithub.Permission{fakegithub.ReadActions}})
	refused(e, next+"/ci", v1alpha1.ReasonPermissionMissing, "Administration: write")
	e.WaitForJobs(fakegithub.Completed, e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"ci"}}))
}
