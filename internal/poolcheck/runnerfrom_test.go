package poolcheck

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

func TestARunnerFromThatWouldHaveNoEffectIsFound(t *testing.T) {
	for _, tt := range []struct{ from, runner, says string }{
		{podspec.LatestRunner, "args: [--once]", ""},
		{podspec.LatestRunner, "command: [sh, -c, 'prepare && /opt/actions-runner/run.sh']", ""},
		{podspec.LatestRunner, "command: [./run.sh], workingDir: /opt/actions-runner", ""},
		{podspec.LatestRunner, "command: [/home/runner/run.sh]", "start /opt/actions-runner/run.sh"},
		{podspec.LatestRunner, "args: [./run.sh]", "start /opt/actions-runner/run.sh"},
		{"ghcr.io/Actions/actions-runner", "", "capital letter"},
		{"", "command: [/home/runner/run.sh]", ""},
	} {
		gar := &v1alpha1.GithubActionRunner{Spec: v1alpha1.GithubActionRunnerSpec{RunnerFrom: tt.from}}
		if err := yaml.Unmarshal([]byte("podTemplateSpec: {spec: {containers: [{name: runner, image: ubuntu, "+tt.runner+"}]}}"), &gar.Spec); err != nil {
			t.Fatal(err)
		}
		pod, err := podspec.Build(gar, podspec.Inputs{}, "ci-x2k4q")
		if err != nil {
			t.Fatal(err)
		}
		found := Check(gar, pod)
		if len(found) != min(len(tt.says), 1) || len(found) == 1 && !strings.Contains(found[0].Message, tt.says) {
			t.Errorf("runnerFrom %q with {%s} gives %v, want %q", tt.from, tt.runner, found, tt.says)
		}
	}
}
