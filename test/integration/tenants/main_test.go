// Package tenants tests, with the real binary, that no secret shows, that a tenant gains nothing through the
// operator, and that each stated limit holds.
//
// Every address in these tests is that of a fake on loopback, so a guard that broke would reach only that. Beyond
// it, the rig gives the operator a proxy that refuses every connection, and run gives the commands one.
package tenants

import (
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

const (
	inAcme    = "organization: acme, "
	withToken = "tokenRef: {name: github, key: token}, "
)

// pool returns a manifest with these fields in its spec. The name may be namespace/name.
func pool(name string, fields ...string) string {
	return rigtest.Manifest(name, "{organization: null, tokenRef: null, maxRunners: 2}", "{"+strings.Join(fields, "")+"}")
}

// ownToken stores a new token in a Secret of this name, and returns it with the field that names it.
func ownToken(e *rigtest.Env, name string) (token, field string) {
	token = e.GitHub.AddToken(fakegithub.TokenSpec{})
	e.PutSecret(name, map[string]string{v1alpha1.KeyToken: token})
	return token, "credentialsRef: {name: " + e.Key(name).Name + "}, "
}

// refused waits until a pool gives this reason for making no runner, and checks its message.
func refused(e *rigtest.Env, name string, reason v1alpha1.Reason, phrase string) {
	e.T.Helper()
	if got := e.WaitForCondition(name, v1alpha1.ConditionScalingLimited, reason); !strings.Contains(got.Message, phrase) {
		e.T.Errorf("pool %s says %q, want %q", name, got.Message, phrase)
	}
}

func assertNoRequest(t *testing.T, server *fakegithub.Server) {
	t.Helper()
	if counts := server.Counts(); counts.Total+counts.InFlight+counts.RunnerSide > 0 {
		t.Errorf("%s got requests: %+v", server.URL, server.Requests())
	}
}

// run runs the binary as an admin who knows the operator's host, and returns all that it prints.
func run(e *rigtest.Env, variables map[string]string, stdin string, args ...string) (output string, code int) {
	e.T.Helper()
	binary, err := e.Cluster.OperatorBinary(e.T.Context())
	e.Must(err)
	var env []string
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	command := e.Command(e.Cluster.AdminKubeconfig, append(env, "GITHUB_V3_API_URL="+e.GitHub.APIURL), binary, args...)
	command.Stdin = strings.NewReader(stdin)
	text, err := command.CombinedOutput()
	if command.ProcessState == nil {
		e.T.Fatal(err)
	}
	return string(text), command.ProcessState.ExitCode()
}
