package poolcheck

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

func (c *checker) poolReferences() {
	spec, at := &c.gar.Spec, field.NewPath("spec")
	// GARO's manifests have a tokenRef with no name, which means the operator's App.
	if ref := spec.TokenRef; ref != nil && ref.Name != "" {
		c.objectName(at.Child("tokenRef", "name"), "Secret", ref.Name)
		c.key(at.Child("tokenRef", "key"), ref.Key)
	}
	if ref := spec.CredentialsRef; ref != nil {
		c.objectName(at.Child("credentialsRef", "name"), "Secret", ref.Name)
	}
	if proxy := spec.Proxy; proxy != nil && proxy.SecretRef != nil {
		c.objectName(at.Child("proxy", "secretRef", "name"), "Secret", proxy.SecretRef.Name)
	}
	if ref := spec.CABundleRef; ref != nil {
		c.objectName(at.Child("caBundleRef", "name"), "ConfigMap", ref.Name)
		c.key(at.Child("caBundleRef", "key"), ref.Key)
	}
}

// size finds a pool that nothing would ever make grow from zero.
func (c *checker) size() {
	spec := &c.gar.Spec
	if spec.Suspend || spec.Scaling == nil || spec.UsesScaleSet() || spec.UsesQueue() {
		return
	}
	wantsRunners := func(s v1alpha1.Schedule) bool { return ptr.Deref(s.MinRunners, 0)+ptr.Deref(s.IdleRunners, 0) > 0 }
	if ptr.Deref(spec.MinRunners, 1)+ptr.Deref(spec.Scaling.IdleRunners, 1) == 0 && !slices.ContainsFunc(spec.Scaling.Schedules, wantsRunners) {
		c.warnf(field.NewPath("spec", "scaling", "idleRunners"), "is 0, as is minRunners, and the pool has no source of demand, so it never starts a runner: "+
			"set scaling.scaleSet or scaling.queue to {}, or raise one of the two")
	}
}

var runnerHint = regexp.MustCompile(`(?i)runner|actions|run\.sh|config\.sh|-regtoken|\b(GH|GITHUB|ACCESS)_(TOKEN|PAT|ORG)\b`)

// exporterImage is a sidecar's, although it is often named after the runner that it watches.
var exporterImage = regexp.MustCompile(`[-/](exporter|metrics)([:@]|$)`)

// runnerChoice finds a container that is the runner only because it comes first.
func (c *checker) runnerChoice(at *field.Path, containers []corev1.Container) {
	chosen := podspec.RunnerContainer(c.pod).Name
	index := slices.IndexFunc(containers, func(container corev1.Container) bool { return container.Name == chosen })
	if index >= 0 && !looksLikeRunner(&containers[index]) {
		c.warnf(at.Index(index), "is taken for the runner, because it comes first and no container is named runner: "+
			"if %q is a sidecar, add a container with only name: runner; if it is the runner, rename it", chosen)
	}
}

func looksLikeRunner(container *corev1.Container) bool {
	words := slices.Concat([]string{container.Name, container.Image}, container.Command, container.Args)
	for _, variable := range container.Env {
		words = append(words, variable.Name)
	}
	for _, source := range container.EnvFrom {
		words = append(words, ptr.Deref(source.SecretRef, corev1.SecretEnvSource{}).Name)
	}
	// With no image of its own, it gets the runner's.
	return container.Image == "" || !exporterImage.MatchString(container.Image) && slices.ContainsFunc(words, runnerHint.MatchString)
}
