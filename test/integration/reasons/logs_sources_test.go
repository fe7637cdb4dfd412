package reasons_test

import (
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestTheLogTellsOfLeadershipSessionsAndCredentials(t *testing.T) {
	e := rigtest.Start(t, rigtest.Options{Operator: rig.OperatorOptions{LeaderElection: true}})
	e.Apply(rigtest.Manifest("set", "{ephemeral: true, minRunners: 0, maxRunners: 1, scaling: {scaleSet: {}}}"))
	e.Apply(rigtest.Manifest("token", "{minRunners: 1, maxRunners: 1}"))
	e.WaitUntilAvailable("set", "token")
	e.PutSecret("rotated", map[string]string{rig.TokenKey: e.GitHub.AddToken(fakegithub.TokenSpec{})})
	e.PatchSpec("token", "tokenRef: {name: rotated}")
	e.WaitUntilAvailable("token")
	e.Must(e.Operator.Stop())

	set, token := `"pool":"`+e.Key("set").String(), `"pool":"`+e.Key("token").String()
	for message, field := range map[string]string{
		"Became the leader":                  `"identity"`,
		"Stopped leading":                    `"identity"`,
		"Created the scale set":              set,
		"Opened the scale set's session":     set,
		"Signed in to the scale set service": `"scope"`,
		"Renewed the registration token":     token,
		"Credentials changed":                token,
	} {
		found := false
		for line := range strings.Lines(e.Operator.Log()) {
			found = found || strings.Contains(line, `"msg":"`+message+`"`) && strings.Contains(line, field)
		}
		if !found {
			t.Errorf("no line says %q with %s", message, field)
		}
	}
}
