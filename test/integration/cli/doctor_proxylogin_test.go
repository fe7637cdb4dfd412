package cli

import (
	"testing"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestDoctorFindsAProxyLoginThatIsNotEncoded(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(pool("ci", withToken+`proxy: {https: "http://proxy.test:3128", secretRef: {name: login}}`))
	e.PutSecret("login", map[string]string{"username": "builds", "password": "hunter@2"})
	admin(e).doctor("ci").has("config", verdict.Fault, "URL-encoded")
	e.PutSecret("login", map[string]string{"username": "builds", "password": "hunter%402"})
	admin(e).doctor("ci").count("config", 0)
}
