package podspec

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// ApplyFallback replaces those parts of a pod's placement that the fallback gives. It accepts nil.
func ApplyFallback(spec *corev1.PodSpec, fallback *v1alpha1.Fallback) {
	if fallback = fallback.DeepCopy(); fallback == nil {
		return
	}
	if fallback.NodeSelector != nil {
		spec.NodeSelector = fallback.NodeSelector
	}
	if fallback.Tolerations != nil {
		spec.Tolerations = fallback.Tolerations
	}
	if fallback.Affinity != nil {
		spec.Affinity = fallback.Affinity
	}
}

// ChangesFirstChoice reports whether a pool's template differs from an earlier one in a field that its fallback replaces.
func ChangesFirstChoice(gar, earlier *v1alpha1.GithubActionRunner) bool {
	fallback, is, was := gar.Spec.Fallback, &templateOf(gar).Spec, &templateOf(earlier).Spec
	same := equality.Semantic.DeepEqual
	return fallback != nil && (fallback.NodeSelector != nil && !same(is.NodeSelector, was.NodeSelector) ||
		fallback.Tolerations != nil && !same(is.Tolerations, was.Tolerations) ||
		fallback.Affinity != nil && !same(is.Affinity, was.Affinity))
}

// FallbackHash returns a versioned digest of a fallback's placement, or "" for nil. It is no part of Hash, so that a
// change to the fallback concerns only the pods that use it.
func FallbackHash(fallback *v1alpha1.Fallback) string {
	if fallback == nil {
		return ""
	}
	// Pointers tell a field that clears the template's from one that is not given.
	placement := struct {
		NodeSelector *map[string]string   `json:"nodeSelector"`
		Tolerations  *[]corev1.Toleration `json:"tolerations"`
		Affinity     *corev1.Affinity     `json:"affinity"`
	}{Affinity: fallback.Affinity}
	if fallback.NodeSelector != nil {
		placement.NodeSelector = &fallback.NodeSelector
	}
	if fallback.Tolerations != nil {
		placement.Tolerations = &fallback.Tolerations
	}
	return digest(reflect.ValueOf(placement))
}

// labelFallback marks a pod that has the fallback placement. A template copied from such a pod does not pass the mark on.
func labelFallback(meta *metav1.ObjectMeta, fallback *v1alpha1.Fallback) {
	delete(meta.Labels, v1alpha1.LabelFallback)
	if fallback != nil {
		metav1.SetMetaDataLabel(meta, v1alpha1.LabelFallback, FallbackHash(fallback))
	}
}
