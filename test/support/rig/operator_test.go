package rig_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const workingPool = `
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: ci}
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  maxRunners: 1
  reconciliationPeriod: 1s`

func TestAnOperatorCanBeKilledAtAChosenRequest(t *testing.T) {
	e := rigtest.Start(t)
	e.Proxy.Inject(rig.Fault{
		Match: rig.Match{Verb: "create", Resource: "pods"}, Times: 1,
		After: func(r rig.Request) { e.OperatorNamed(r.Operator).Kill() },
	})
	e.Apply(workingPool)
	e.WaitFor("the operator to die", func() bool { return !e.Operator.Process().Running() })
	e.WaitForPods("ci", 1)

	e.Must(e.Operator.Start(t.Context()))
	e.WaitForReady("ci", 1)
	if _, found := e.Metrics().Sum("go_goroutines", nil); !found {
		t.Error("the scrape has no go_goroutines")
	}
	e.DeletePool("ci")
	e.AssertNothingLeft()
	e.Must(e.Operator.Stop())
}

func TestTheLeaderIsFoundAmongReplicas(t *testing.T) {
	e := rigtest.Start(t, rigtest.Options{Operator: rig.OperatorOptions{LeaderElection: true}})
	leads := func(operator *rig.Operator) func() bool {
		return func() bool {
			leader, err := e.Leader(t.Context())
			return err == nil && leader == operator
		}
	}
	e.WaitFor("the first replica to lead", leads(e.Operator))
	second := e.StartOperator(rig.OperatorOptions{LeaderElection: true})
	e.Must(e.Operator.Stop())
	e.WaitFor("the second replica to lead", leads(second))
}

func TestAnExitThatNobodyAskedForIsACrash(t *testing.T) {
	e := rigtest.Start(t, rigtest.Options{Operator: rig.OperatorOptions{BypassProxy: true}})
	e.Operator.Process().Signal(syscall.SIGKILL)
	<-e.Operator.Process().Done()
	if err := e.Crashes(); err == nil || !strings.Contains(err.Error(), "exited unasked") {
		t.Errorf("Crashes() = %v", err)
	}
	e.Operator.AllowExit()
	if counts := e.Proxy.Counts(); len(counts) > 0 {
		t.Errorf("the bypassed proxy saw %v", counts)
	}
}

func TestAnEnvOutlastsARestartOfTheAPIServer(t *testing.T) {
	e := rigtest.Start(t, rigtest.Options{OwnCluster: &controlplane.Options{}})
	e.Must(e.Cluster.RestartAPIServer(t.Context()))
	e.Apply(workingPool)
	e.WaitForJobs(fakegithub.InProgress, e.HoldJobs(1, "ci")...)
}
