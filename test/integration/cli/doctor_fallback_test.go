package cli

import (
	"testing"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestDoctorTriesTheFallbackPod(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(pool("good", withToken+"fallback: {nodeSelector: {type: steady}}"))
	e.Apply(pool("bad", withToken+"fallback: {tolerations: [{key: a, operator: Exists, value: b}]}"))
	admin(e).doctor("good").has("fallback", verdict.OK, "accepts")
	admin(e).doctor("bad").has("pod", verdict.OK, "accepts").has("fallback", verdict.Warning, "refuses").has("spec", verdict.Warning, "spec.fallback.tolerations[0]")
}
