package doctor

import (
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

func TestRunnerFromIsSuggestedOnlyWhereTheImageHoldsTheRunnerBack(t *testing.T) {
	const official, own = "ghcr.io/actions/actions-runner", "registry.acme.example/ci/tools:1"
	for _, tt := range []struct{ image, from, want string }{
		{own, "", "set spec.runnerFrom to " + official + ":latest"},
		{official + ":2.336.0", "", "set spec.runnerFrom to"},
		{official + ":latest", "", "Each new pod has the runner of"},
		{own, official + ":latest", "Each new pod copies the runner"},
		{own, official + ":2.336.0", "names one release"},
	} {
		gar := &v1alpha1.GithubActionRunner{}
		gar.Spec.RunnerFrom, gar.Status.RunnerVersion = tt.from, "2.336.0"
		if got := describeVersion(gar, tt.image); !strings.Contains(got, tt.want) || !strings.Contains(got, "version 2.336.0") {
			t.Errorf("%s with runnerFrom %q gives %q, want %q and the version", tt.image, tt.from, got, tt.want)
		}
	}
}
