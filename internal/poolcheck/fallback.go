package poolcheck

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/runneroperator/runner-operator/internal/podspec"
)

func (c *checker) fallback() {
	fallback, at := c.gar.Spec.Fallback, field.NewPath("spec", "fallback")
	if fallback == nil || fallback.DecodeError != "" {
		return
	}
	c.placement(at, &corev1.PodSpec{NodeSelector: fallback.NodeSelector, Tolerations: fallback.Tolerations, Affinity: fallback.Affinity})

	moved := c.pod.DeepCopy()
	podspec.ApplyFallback(moved, fallback)
	switch {
	case c.pod.NodeName != "":
		c.warnf(at, "has no effect, because the template's nodeName bypasses the scheduler: use a nodeSelector in the template")
	case equality.Semantic.DeepEqual(c.pod, moved):
		c.warnf(at, "is the same placement as the template's: name other nodes, or remove it")
	}
	for _, key := range []string{corev1.LabelArchStable, corev1.LabelOSStable} {
		if value := podspec.Pinned(c.pod, key); value != "" && value != podspec.Pinned(moved, key) {
			c.warnf(at, "drops the template's %s=%s, so jobs could run on another platform: repeat it in the fallback", key, value)
		}
	}
}
