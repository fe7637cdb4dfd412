package packaging

import (
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	chart   = root + "charts/runner-operator"
	crdName = "githubactionrunners.garo.tietoevry.com"
)

// manifests are the objects that one route installs.
type manifests []*unstructured.Unstructured

func parse(t *testing.T, text string) manifests {
	t.Helper()
	var all manifests
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		var raw runtime.RawExtension
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		if raw.Raw != nil {
			object := &unstructured.Unstructured{}
			must(t, object.UnmarshalJSON(raw.Raw))
			all = append(all, object)
		}
	}
}

// names returns the sorted namespace/name of each object of a kind.
func (m manifests) names(kind string) []string {
	var names []string
	for _, object := range m {
		if object.GetKind() == kind {
			names = append(names, strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/"))
		}
	}
	slices.Sort(names)
	return names
}

// find returns the first object of a kind whose name ends as given.
func find[T any](t *testing.T, m manifests, kind, suffix string) *T {
	t.Helper()
	for _, object := range m {
		if object.GetKind() == kind && strings.HasSuffix(object.GetName(), suffix) {
			typed := new(T)
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed))
			return typed
		}
	}
	t.Fatalf("no %s ends in %q, among %v", kind, suffix, m.names(kind))
	return nil
}

func operatorPod(t *testing.T, m manifests) corev1.PodTemplateSpec {
	t.Helper()
	return find[appsv1.Deployment](t, m, "Deployment", "").Spec.Template
}

// environment returns the operator's variables. One that comes from a field or a Secret holds that source.
func environment(t *testing.T, pod corev1.PodTemplateSpec) map[string]string {
	t.Helper()
	env := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		if _, twice := env[variable.Name]; twice {
			t.Errorf("%s is set twice", variable.Name)
		}
		switch from := variable.ValueFrom; {
		case from == nil:
			env[variable.Name] = variable.Value
		case from.FieldRef != nil:
			env[variable.Name] = "field " + from.FieldRef.FieldPath
		default:
			env[variable.Name] = "secret " + from.SecretKeyRef.Name + "/" + from.SecretKeyRef.Key
		}
	}
	return env
}

func helm(t *testing.T, args ...string) (string, error) {
	t.Helper()
	path, err := exec.LookPath("helm")
	if err != nil {
		t.Skip(`helm is not on PATH: "hack/tool.sh helm" prints the path of one`)
	}
	command := exec.CommandContext(t.Context(), path, args...)
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return "", errors.Join(err, errors.New(stderr.String()))
	}
	return string(out), nil
}

func template(t *testing.T, args ...string) (string, error) {
	t.Helper()
	return helm(t, append([]string{"template", "runner-operator", chart, "--namespace", "ops"}, args...)...)
}

func render(t *testing.T, args ...string) manifests {
	t.Helper()
	out, err := template(t, args...)
	must(t, err)
	return parse(t, out)
}

func installer(t *testing.T) string {
	t.Helper()
	return kubectl(t, cluster(t), "", "kustomize", root+"config/default")
}

func bundle(t *testing.T) manifests {
	t.Helper()
	files, err := filepath.Glob(root + "bundle/manifests/*.yaml")
	must(t, err)
	var all manifests
	for _, file := range files {
		all = append(all, parse(t, readFile(t, file))...)
	}
	return all
}
