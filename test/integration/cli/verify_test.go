package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/cli/verify"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestVerifyUsesAPoolsCredentialsAndLeavesThePoolAlone(t *testing.T) {
	e := rigtest.Start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout, s.SessionTimeout = time.Second, 5*time.Second })
	e.GitHub.AddGroup(fakegithub.Org("acme"), "linux")
	e.Apply(pool("builds", withToken+"minRunners: 1, ephemeral: true, runnerGroup: linux, scaling: {scaleSet: {}}"))
	e.WaitForReady("builds", 1)
	runner := e.GitHub.Runners()[0].Name

	if got := admin(e).run("verify"); got.code != 1 || !strings.Contains(got.stderr, `runner group "linux"`) || !strings.Contains(got.stderr, "--yes") {
		t.Errorf("with no answer: got %+v", got)
	}
	got := admin(e).piping("y\n").succeed("verify", "builds", "-o", "json")
	if !slices.ContainsFunc(decode[verify.Report](t, got).Results, func(r verify.Result) bool { return r.Check == "set-deletion" && r.Status == verdict.OK }) {
		t.Errorf("got %+v", got)
	}
	for _, name := range []string{"acme", "linux", "builds", e.Namespace, e.GitHub.Addr} {
		if strings.Contains(got.stdout, name) {
			t.Errorf("the JSON names %s: %s", name, got.stdout)
		}
	}
	assertRegistered(e, runner)
	if sets := e.GitHub.ScaleSets(); len(sets) != 1 || sets[0].Name != "builds" || sets[0].Session == nil {
		t.Errorf("GitHub has the scale sets %+v", sets)
	}
}
