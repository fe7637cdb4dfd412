package reasons_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAProxyLoginThatIsNotEncodedDegradesThePoolUntilItIs(t *testing.T) {
	e := rigtest.New(t)
	operator := e.StartOperator()
	e.PutSecret("login", map[string]string{"username": "builds", "password": "hunter@2"})
	e.Apply(manifest("ci", "minRunners: 1", `proxy: {https: "http://proxy.test:3128", secretRef: {name: login}}`))

	degraded := e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonProxyLoginInvalid)
	rigtest.AssertMentions(t, degraded.Message, `"password"`, `Secret "login"`, "URL-encoded", "p%40ss")
	// Some tools accept such a login, so the pool goes on making pods.
	e.WaitForPods("ci", 1)
	e.WaitForEvent("ci", v1alpha1.ReasonProxyLoginInvalid)
	if said := fmt.Sprint(e.Pool("ci").Status, e.Events("ci"), operator.Log()); strings.Contains(said, "hunter") {
		t.Errorf("the operator shows the password:\n%s", said)
	}

	e.PutSecret("login", map[string]string{"username": "builds", "password": "hunter%402"})
	e.WaitForPool("ci", "is no longer degraded", func(pool *v1alpha1.GithubActionRunner) bool {
		return rig.Condition(pool, v1alpha1.ConditionDegraded).Reason != string(v1alpha1.ReasonProxyLoginInvalid)
	})
}
