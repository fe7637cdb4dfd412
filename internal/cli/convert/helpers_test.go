package convert

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/render"
)

const (
	deploymentHead = "apiVersion: actions.summerwind.dev/v1alpha1\nkind: RunnerDeployment\nmetadata: {name: ci}\n"
	autoscalerHead = "---\napiVersion: actions.summerwind.dev/v1alpha1\nkind: HorizontalRunnerAutoscaler\nmetadata: {name: scaler}\n"
	valuesHead     = "githubConfigUrl: https://github.com/acme\ngithubConfigSecret: github\nmaxRunners: 9\n"
)

var sharedRenderer = sync.OnceValues(func() (*render.Renderer, error) {
	return render.New(render.Options{RunnerImage: "runner", DockerImage: "docker"})
})

// deployment is a RunnerDeployment with more fields in its runner's spec.
func deployment(fields string) string {
	return deploymentHead + "spec: {replicas: 2, template: {spec: {organization: acme, " + fields + "}}}\n"
}

// autoscaled is a RunnerDeployment with more fields in its autoscaler's spec.
func autoscaled(fields string) string {
	return deployment("") + autoscalerHead + "spec: {scaleTargetRef: {name: ci}, minReplicas: 1, maxReplicas: 9, " + fields + "}\n"
}

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("../testdata/arc/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func try(text string) (Result, error) {
	objects, err := manifest.Read("f", strings.NewReader(text))
	if err != nil {
		return Result{}, err
	}
	renderer, err := sharedRenderer()
	if err != nil {
		return Result{}, err
	}
	return Convert(context.Background(), renderer, objects, Options{Release: "ci", SelectorsChecked: true, Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)})
}

func must(t *testing.T, text string) Result {
	t.Helper()
	result, err := try(text)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (r Result) pool() *v1alpha1.GithubActionRunner {
	return r.Objects[len(r.Objects)-1].(*v1alpha1.GithubActionRunner)
}

func (r Result) printed(t testing.TB) string {
	t.Helper()
	var text strings.Builder
	if err := output.Objects(&text, output.YAML, r.Objects); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func (r Result) warnedPaths() []string {
	var paths []string
	for _, diagnostic := range r.Diagnostics {
		if diagnostic.Severity == manifest.Warning {
			paths = append(paths, diagnostic.Path)
		}
	}
	return slices.Sorted(slices.Values(paths))
}

// conversion is an input, some of the pool that it must give, and all the fields that it must warn about.
type conversion struct {
	name, input string
	// spec is part of the pool's spec. A null stands for a field that must be absent.
	spec   string
	warned []string
}

func checkConversions(t *testing.T, tests []conversion) {
	t.Helper()
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			result := must(t, tt.input)
			var got, want map[string]any
			documents := strings.Split(result.printed(t), "---\n")
			if err := yaml.Unmarshal([]byte(documents[len(documents)-1]), &got); err != nil {
				t.Fatal(err)
			}
			if err := yaml.Unmarshal([]byte(tt.spec), &want); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, project(got["spec"], want)); diff != "" {
				t.Errorf("spec (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(slices.Sorted(slices.Values(tt.warned)), result.warnedPaths(), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("warnings (-want +got):\n%s", diff)
			}
		})
	}
}

// project keeps of got the keys that want names. Lists must be whole.
func project(got, want any) any {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		if !ok || len(want) == 0 {
			return got
		}
		kept := map[string]any{}
		for key := range want {
			kept[key] = project(fields[key], want[key])
		}
		return kept
	case []any:
		items, ok := got.([]any)
		if !ok || len(items) != len(want) {
			return got
		}
		kept := make([]any, len(want))
		for i := range want {
			kept[i] = project(items[i], want[i])
		}
		return kept
	default:
		return got
	}
}
