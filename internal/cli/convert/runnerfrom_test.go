package convert

import (
	"slices"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

func TestRunnerFromIsSuggestedForAScaleSetsOwnImage(t *testing.T) {
	for image, want := range map[string]bool{"registry.acme.example/ci/tools:1": true, "ghcr.io/actions/actions-runner:latest": false} {
		result := must(t, valuesHead+"template: {spec: {containers: [{name: runner, image: '"+image+"', command: [/home/runner/run.sh]}]}}\n")
		suggested := slices.ContainsFunc(result.Diagnostics, func(d manifest.Diagnostic) bool {
			return d.Severity == manifest.Note && strings.Contains(d.Message, "set runnerFrom")
		})
		if from := result.pool().Spec.RunnerFrom; suggested != want || from != "" {
			t.Errorf("%s: suggested is %t, want %t, and the pool has runnerFrom %q", image, suggested, want, from)
		}
	}
}
