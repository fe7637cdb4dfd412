package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// earlierSpec is the hash of an adopted pod that the current spec would not have made.
const earlierSpec = "unknown"

// adopt gives a pod what every pod of the pool has: the pool's label, its owner reference and a hash. It also removes
// GARO's finalizer. A pod of GARO's whose image is still the template's gets the current hash, and so is not replaced.
func (e *executor) adopt(ctx context.Context, known runner.Pod) runner.Result {
	const what = "adopt a runner's pod"
	pod := &corev1.Pod{}
	err := e.kube.APIReader.Get(ctx, client.ObjectKey{Namespace: e.gar.Namespace, Name: known.Name}, pod)
	if read := e.result(pod, err, what); read.Pod == nil {
		return read
	}
	patch := withoutLegacyFinalizer()
	patch.Metadata.Labels = map[string]*string{v1alpha1.LabelPool: &e.gar.Name}
	if controllerOf(pod) == "" {
		if cannot := e.canOwnPods(ctx); cannot != nil {
			return runner.Result{Problem: cannot}
		}
		patch.Metadata.Owners = kube.ChildMeta(e.gar, pod.Name).OwnerReferences
	}
	if pod.Annotations[v1alpha1.AnnotationTemplateHash] == "" {
		hash := earlierSpec
		if e.wouldMake(pod) {
			hash = e.spec.hash
		}
		patch.Metadata.Annotations = map[string]*string{v1alpha1.AnnotationTemplateHash: &hash}
	}
	pod, err = patchPod(ctx, e.kube, e.gar.Namespace, known, patch)
	result := e.result(pod, err, what)
	if result.Pod != nil && result.Pod.Detached {
		// As a success, this would be repeated with no backoff.
		return runner.Result{Problem: problem.New(v1alpha1.ReasonWriteFailed,
			"Could not %s: admission removes its label %s or its owner reference.", what, v1alpha1.LabelPool).
			WithFix("Exempt runner pods from the mutating webhook or policy that does so.")}
	}
	return result
}

// canOwnPods reads the pool past the cache, as the ReplicaSet controller does before it adopts a pod. The garbage
// collector removes owner references for --cascade=orphan, and would delete a pod whose reference was put back.
func (e *executor) canOwnPods(ctx context.Context) *problem.Problem {
	latest := &v1alpha1.GithubActionRunner{}
	switch err := e.kube.APIReader.Get(ctx, client.ObjectKeyFromObject(e.gar), latest); {
	case client.IgnoreNotFound(err) != nil:
		return kube.CallFailed("read the pool", err)
	case latest.UID != e.gar.UID || latest.DeletionTimestamp != nil:
		return problem.New(v1alpha1.ReasonDeleting, "The pool has been deleted, and leaves its pods as they are.")
	}
	return nil
}

func (e *executor) wouldMake(pod *corev1.Pod) bool {
	spec := &e.gar.Spec
	if spec.PodTemplateSpec == nil || spec.Ephemeral || len(spec.Labels) > 0 || spec.RunnerGroup != "" ||
		spec.RunnerFrom != "" || spec.Launch != "" && spec.Launch != v1alpha1.LaunchAuto ||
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
