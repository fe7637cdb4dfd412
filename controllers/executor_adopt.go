package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// earlierSpec is the hash of an adopted pod that the current spec would not have made.
const earlierSpec = "unknown"

// adopt takes over a pod that GARO made: it loses GARO's finalizer and gains a hash. A take-over replaces no runner
// whose image is still the template's.
func (e *executor) adopt(ctx context.Context, known runner.Pod) runner.Result {
	const what = "take over one of GARO's pods"
	pod := &corev1.Pod{}
	if err := e.kube.APIReader.Get(ctx, client.ObjectKey{Namespace: e.gar.Namespace, Name: known.Name}, pod); err != nil {
		return e.result(nil, err, what)
	}
	patch := withoutLegacyFinalizer()
	if pod.Annotations[v1alpha1.AnnotationTemplateHash] == "" {
		hash := earlierSpec
		if e.wouldMake(pod) {
			hash = e.spec.hash
		}
		patch.Metadata.Annotations = map[string]*string{v1alpha1.AnnotationTemplateHash: &hash}
	}
	pod, err := patchPod(ctx, e.kube, e.gar.Namespace, known, patch)
	return e.result(pod, err, what)
}

func (e *executor) wouldMake(pod *corev1.Pod) bool {
	spec := &e.gar.Spec
	if spec.PodTemplateSpec == nil || spec.Ephemeral || len(spec.Labels) > 0 || spec.RunnerGroup != "" ||
		spec.Docker != nil || spec.KubernetesJobs != nil || spec.Proxy != nil || spec.CABundleRef != nil {
		return false
	}
	wanted, has := podspec.RunnerContainer(&spec.PodTemplateSpec.Spec), podspec.RunnerContainer(&pod.Spec)
	return wanted != nil && has != nil && wanted.Image == has.Image
}

func withoutLegacyFinalizer() podPatch {
	var patch podPatch
	patch.Metadata.DropFinalizers = []string{v1alpha1.LegacyPodFinalizer}
	return patch
}
