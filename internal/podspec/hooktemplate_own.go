package podspec

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// longestOwnTemplate leaves room within the 256 KiB that a pod's annotations may take together.
const longestOwnTemplate = 64 << 10

// OwnHookTemplate returns the ConfigMap key that holds a pool's own template for the container hooks. It is nil if the
// pool has none, or if its file comes from anywhere else.
func OwnHookTemplate(gar *v1alpha1.GithubActionRunner) *corev1.ConfigMapKeySelector {
	runner := templateRunner(gar)
	file, _ := newEnvironment(gar, runner, nil, "").literal(envHookTemplate)
	if gar.Spec.KubernetesJobs == nil || !path.IsAbs(file) {
		return nil
	}
	// The deepest mount above the file is the one that holds it.
	dir := path.Clean(file)
	for mountAt(runner, dir) == nil {
		if dir == "/" {
			return nil
		}
		dir = path.Dir(dir)
	}
	mount, volumes := mountAt(runner, dir), templateOf(gar).Spec.Volumes
	index := slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
	if index < 0 || volumes[index].ConfigMap == nil || mount.SubPathExpr != "" {
		return nil
	}
	source := volumes[index].ConfigMap
	inVolume := strings.TrimPrefix(path.Join(mount.SubPath, strings.TrimPrefix(path.Clean(file), dir)), "/")
	if len(source.Items) == 0 {
		return &corev1.ConfigMapKeySelector{LocalObjectReference: source.LocalObjectReference, Key: inVolume, Optional: source.Optional}
	}
	for _, item := range source.Items {
		if path.Clean(item.Path) == inVolume {
			return &corev1.ConfigMapKeySelector{LocalObjectReference: source.LocalObjectReference, Key: item.Key, Optional: source.Optional}
		}
	}
	return nil
}

// HasOpaqueHookTemplate reports whether a pod from Build gives the hooks a template that the operator cannot read. An
// empty path is none: it turns the template off.
func HasOpaqueHookTemplate(gar *v1alpha1.GithubActionRunner, pod *corev1.PodSpec) bool {
	if gar.Spec.KubernetesJobs == nil || OwnHookTemplate(gar) != nil {
		return false
	}
	for _, variable := range slices.Backward(RunnerContainer(pod).Env) {
		if variable.Name == envHookTemplate {
			return variable.ValueFrom != nil || variable.Value != "" && variable.Value != hookTemplateFile
		}
	}
	// It comes from envFrom.
	return true
}

// CheckOwnHookTemplate says why the content of OwnHookTemplate cannot be merged with ours, or returns nil.
func CheckOwnHookTemplate(gar *v1alpha1.GithubActionRunner, in JobInputs) *problem.Problem {
	ref := OwnHookTemplate(gar)
	if ref == nil {
		return nil
	}
	_, _, err := parseHookTemplate(in.OwnTemplate)
	if err == nil {
		return nil
	}
	return problem.New(v1alpha1.ReasonSpecWarning,
		"The hooks' template in key %.260q of ConfigMap %.260q cannot be read (%.300s), so job pods get nothing from the pool, and a drain evicts them.",
		ref.Key, ref.Name, err).WithFix("Store a pod template there, with metadata and spec at the top.")
}

// parseHookTemplate reads YAML 1.2, as the hooks do, where "yes" and "on" are strings.
func parseHookTemplate(content string) (template hookTemplate, spec corev1.PodSpec, err error) {
	if len(content) > longestOwnTemplate {
		return template, spec, fmt.Errorf("it is over %d KiB", longestOwnTemplate>>10)
	}
	var document map[string]any
	if err := yaml.Unmarshal([]byte(content), &document); err != nil {
		return template, spec, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	if document == nil {
		return template, spec, errors.New("it is missing or empty")
	}
	encoded, err := json.Marshal(map[string]any{"metadata": document["metadata"], "spec": document["spec"]})
	if err != nil || len(encoded) > 2*longestOwnTemplate {
		return template, spec, errors.New("it has a key that is no string, or aliases that make it too long")
	}
	var typed corev1.PodTemplateSpec
	if err := json.Unmarshal(encoded, &typed); err != nil {
		return template, spec, err
	}
	err = json.Unmarshal(encoded, &template)
	return template, typed.Spec, err
}
