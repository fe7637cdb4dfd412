package podspec

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// The annotations that node autoscalers read.
const (
	safeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	doNotDisrupt = "karpenter.sh/do-not-disrupt"
)

// AutoscalerHints returns the annotations that tell node autoscalers whether they may evict a runner's pod. A nil value
// is one that the pod should not have. Those that the template sets are left out.
func AutoscalerHints(gar *v1alpha1.GithubActionRunner, busy bool) map[string]*string {
	// Unless told otherwise, cluster-autoscaler keeps a node for a pod that has an emptyDir or an unfamiliar owner.
	hints := map[string]*string{safeToEvict: new("true"), doNotDisrupt: nil}
	if busy {
		hints = map[string]*string{safeToEvict: new("false"), doNotDisrupt: new("true")}
	}
	for key := range templateOf(gar).Metadata.Annotations {
		delete(hints, key)
	}
	return hints
}

// addAutoscalerHints marks a new pod as idle, which saves a write.
func addAutoscalerHints(gar *v1alpha1.GithubActionRunner, meta *metav1.ObjectMeta) {
	for key, value := range AutoscalerHints(gar, false) {
		if value != nil {
			metav1.SetMetaDataAnnotation(meta, key, *value)
		}
	}
}

// DropAutoscalerHints takes our hints off a pod from Build, and reports whether it had any.
func DropAutoscalerHints(gar *v1alpha1.GithubActionRunner, pod *corev1.Pod) bool {
	before := len(pod.Annotations)
	for key := range AutoscalerHints(gar, false) {
		delete(pod.Annotations, key)
	}
	return len(pod.Annotations) < before
}
