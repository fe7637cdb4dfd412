package tenants

import (
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// GitHub never answers these calls, so only the operator's own deadline can end them.
func TestEachKindOfCallToGitHubHasADeadline(t *testing.T) {
	e := rigtest.New(t, rigtest.Options{Serial: true})
	hangs := []struct {
		name, fields string
		fault        fakegithub.Fault
	}{
		{"app", "", fakegithub.Fault{Operation: fakegithub.OpInstallationToken}},
		{"list", withToken, fakegithub.Fault{Operation: fakegithub.OpListRunners, Path: "/list/"}},
		{"token", withToken, fakegithub.Fault{Operation: fakegithub.OpRegistrationToken, Path: "/token/"}},
		{"jit", withToken + "ephemeral: true", fakegithub.Fault{Operation: fakegithub.OpGenerateJIT}},
		{"set", withToken + "ephemeral: true, minRunners: 0, scaling: {scaleSet: {}}", fakegithub.Fault{Operation: fakegithub.OpCreateSession}},
	}
	for _, hang := range hangs {
		e.GitHub.AddOrg(hang.name)
		hang.fault.Kind = fakegithub.Hang
		e.GitHub.AddFault(hang.fault)
		e.Apply(pool(hang.name, "organization: "+hang.name+", ", hang.fields))
	}
	e.Apply(pool("healthy", inAcme, withToken))
	e.StartOperator(rig.OperatorOptions{Env: rigtest.AppVariables(e.GitHub.AddApp("app"))})
	t.Parallel() // Only now, so that the deadlines run out while other tests have their turn.
	e.WaitForReady("healthy", 1)
	for _, hang := range hangs {
		refused(e, hang.name, v1alpha1.ReasonGitHubUnreachable, "no answer came in time")
	}
}
