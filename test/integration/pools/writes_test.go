package pools

import (
	"net/http"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestPoolsAtRestWriteNothing(t *testing.T) {
	e := start(t)
	e.addPool("broken", tokenIn("absent"))
	e.addPool("suspended", "suspend: true")
	e.addPool("asleep", scaleSet, "minRunners: 0")
	e.addPool("working", "minRunners: 2")
	for kind, field := range kinds {
		e.addPool(kind, field, "minRunners: 2")
	}
	for pool, size := range map[string]int{"suspended": 0, "asleep": 0, "working": 2, "ephemeral": 2, "long-lived": 2} {
		e.settle(pool, size)
	}
	e.waitForFault("broken", v1alpha1.ReasonCredentialsMissing)
	e.waitForMark(e.hold(1, "working")[0])
	e.waitForBudget("working")
	e.waitForBusy("working", 1)

	e.Proxy.Reset()
	e.GitHub.ResetRequests()
	// Reading the Secret again is the slowest thing that a pool does by the clock within a minute.
	e.HoldsUntil("nothing is written", func() bool { return len(e.Proxy.Writes()) == 0 },
		e.APIRequests(rig.Match{Verb: "get", Resource: "secrets", Name: rig.TokenSecret}, 1), e.RunnerLists(5))
	same(e, "writes", nil, e.Proxy.Writes())
}

func TestAFailedWriteSaysWhichItWasAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	create := func(kind string) func(*env) { return func(e *env) { e.addPool("ci", kinds[kind]) } }
	for phrases, tt := range map[string]struct {
		write          rig.Match
		before, incite func(*env)
	}{
		"change the pool's finalizer":  {write: rig.Match{Verb: "patch", Resource: "githubactionrunners"}, incite: create("ephemeral")},
		"create a runner's pod":        {write: rig.Match{Verb: "create", Resource: "pods"}, incite: create("ephemeral")},
		"store a runner's JIT config":  {write: rig.Match{Verb: "create", Resource: "secrets"}, incite: create("ephemeral")},
		"lift the scheduling gate":     {write: rig.Match{Verb: "patch", Resource: "pods"}, incite: create("ephemeral")},
		"store the registration token": {write: rig.Match{Verb: "create", Resource: "secrets"}, incite: create("long-lived")},
		"delete a runner's pod": {
			write:  rig.Match{Verb: "delete", Resource: "pods"},
			before: func(e *env) { e.addPool("ci", "{ephemeral: true, minRunners: 2}", shrinkAtOnce); e.settle("ci", 2) },
			incite: func(e *env) { e.PatchSpec("ci", "minRunners: 1") },
		},
	} {
		t.Run(phrases, func(t *testing.T) {
			e := start(t)
			if tt.before != nil {
				tt.before(e)
			}
			fault := e.Proxy.Inject(rig.Fault{Match: tt.write, Refuse: http.StatusMethodNotAllowed})
			tt.incite(e)
			e.waitForFault("ci", v1alpha1.ReasonWriteFailed, "Could not "+phrases)
			fault.Remove()
			e.recovers("ci", 1)
		})
	}
}

func TestKubectlShowsAPoolsSizeAndWhyJobsWait(t *testing.T) {
	e := start(t)
	e.addPool("ci", "{minRunners: 2, maxRunners: 2}")
	e.settle("ci", 2)
	e.hold(2, "ci")
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonAtMaxRunners)
	table := strings.Fields(e.kubectl("get", "gar", "--namespace", e.Namespace))
	same(e, "the table, but for the age", "NAME DESIRED CURRENT READY BUSY UP-TO-DATE REASON AGE ci 2 2 2 2 2 AtMaxRunners",
		strings.Join(table[:len(table)-1], " "))
	e.kubectl("wait", "gar/ci", "--for=condition=Ready", "--namespace", e.Namespace)
}
