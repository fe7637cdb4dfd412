package kube

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// CreatePod creates a runner's pod. If that is refused, it tries again without those of our defaults that the pod can
// do without. The hints for node autoscalers go on any refusal, because a policy's message need not say what it objects to.
func CreatePod(ctx context.Context, c client.Writer, gar *v1alpha1.GithubActionRunner, pod *corev1.Pod, opts ...client.CreateOption) error {
	err := c.Create(ctx, pod, opts...)
	if Refused(err) && strings.Contains(err.Error(), "fsGroup") && podspec.DropDefaultFSGroup(gar, pod) {
		// OpenShift allows only a group from the namespace's range, and fills one in where there is none.
		err = c.Create(ctx, pod, opts...)
	}
	if Refused(err) && podspec.DropAutoscalerHints(gar, pod) {
		return c.Create(ctx, pod, opts...)
	}
	return err
}

// PodNotCreated describes an error of CreatePod. What completes the sentence "Could not …".
func PodNotCreated(what string, gar *v1alpha1.GithubActionRunner, err error) *problem.Problem {
	if !Refused(err) {
		return CallFailed(what, err)
	}
	fix := "Correct spec.podTemplateSpec."
	switch {
	case strings.Contains(err.Error(), "cannot find RESTMapping"):
		fix = "The API server learns of a new CRD within 30 seconds, so this passes by itself."
	case gar.Spec.Docker != nil && strings.Contains(strings.ToLower(err.Error()), "privileged"):
		fix = "spec.docker adds a privileged sidecar: allow that in this namespace, or use spec.kubernetesJobs, which needs no privilege."
	}
	return problem.New(v1alpha1.ReasonPodRefused, "Could not %s (%s).", what, Clip(err.Error())).WithFix("%s", fix)
}
