package reasons_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestTheLogHasOneStructuredLineForEachAction(t *testing.T) {
	e := startPool(t, true)
	job := e.HoldJobs(1, "ci")[0]
	e.WaitFor("the pod to be marked", func() bool { return strings.Contains(e.Operator.Log(), `"Mark"`) })
	e.GitHub.ReleaseJob(job)
	e.WaitFor("the pod to be deleted", func() bool { return strings.Contains(e.Operator.Log(), `"Delete"`) })

	var actions []string
	for line := range strings.Lines(e.Operator.Log()) {
		var entry struct{ Level, Msg, Pool, Runner string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Level != "info" {
			t.Errorf("this is no JSON line at the level info: %s", line)
		}
		if entry.Pool == e.Key("ci").String() && entry.Runner == e.GitHub.Job(job).RunnerName {
			actions = append(actions, entry.Msg)
		}
	}
	if want := []string{"Create", "Register", "Mark", "Delete"}; !slices.Equal(actions, want) {
		t.Errorf("the runner's lines are %v, want %v", actions, want)
	}
}

func TestAtRestNothingIsLoggedOrWrittenEvenForALastingFault(t *testing.T) {
	e := rigtest.Start(t, rigtest.Options{Operator: rig.OperatorOptions{LeaderElection: true}})
	e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout = time.Second })
	const often = "reconciliationPeriod: 1s"
	pools := map[string]string{"steady": "{}", "set": "{scaleSet: {}}", "queue": "{queue: {}}"}
	for name, scaling := range pools {
		e.Apply(manifest(name, often, "scaling: "+scaling, fmt.Sprint("ephemeral: ", name != "steady")))
	}
	e.Apply(manifest("broken", often, "runnerGroup: nowhere"))
	for name := range pools {
		e.WaitForReady(name, 1)
		e.WaitUntilAvailable(name)
	}
	e.WaitForCondition("broken", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonRunnerGroupNotFound)
	e.WaitForEvent("broken", v1alpha1.ReasonRunnerGroupNotFound)

	before := e.Operator.Log()
	e.Proxy.Reset()
	e.GitHub.ResetRequests()
	e.WaitFor("every kind of poll of GitHub to recur", func() bool {
		calls := e.GitHub.Counts().ByOperation
		return min(calls[fakegithub.OpListRunners], calls[fakegithub.OpPoll], calls[fakegithub.OpListRuns]) > 3 && calls[fakegithub.OpListGroups] > 0
	})
	if logged := strings.TrimPrefix(e.Operator.Log(), before); logged != "" {
		t.Errorf("at rest the operator logged:\n%s", logged)
	}
	if writes := e.Proxy.Writes(); len(writes) > 0 {
		t.Errorf("at rest the operator wrote %+v", writes)
	}
}
