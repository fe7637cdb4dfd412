package kube

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/quota"
	"github.com/runneroperator/runner-operator/internal/times"
)

// HasEnded reports whether a pod has succeeded or failed.
func HasEnded(pod *corev1.Pod) bool { return isOver(pod) }

// WhyJobPodWaits returns since when and why no node fits a job pod. The problem is nil for any other job pod.
func WhyJobPodWaits(pod *corev1.Pod) (time.Time, *problem.Problem) {
	if whyUnschedulable(pod) == nil {
		return time.Time{}, nil
	}
	scheduled := condition(pod, corev1.PodScheduled)
	return times.Later(pod.CreationTimestamp.Time, scheduled.LastTransitionTime.Time),
		problem.New(v1alpha1.ReasonUnschedulable,
			"No node fits a job pod (%s). Its job waits, and fails when the container hooks give up, by default after 10 minutes.",
			Clip(scheduled.Message)).
			WithFix("Wait for the node autoscaler, add nodes, or ask for less in spec.kubernetesJobs.resources or the hooks' template.")
}

// JobAdmission is what a dry run has shown of a pool's job pods.
type JobAdmission struct {
	// Refused is set if the API server would refuse every one of them.
	Refused *problem.Problem
	// HintsRefused is set if it admits them only without the hints for node autoscalers.
	HintsRefused bool
}

// TryJobPod creates, in a dry run, a pod like those that the hooks make for a runner from podspec.Build. Its error is
// that of an API server which gave no answer.
func TryJobPod(ctx context.Context, c client.Writer, gar *v1alpha1.GithubActionRunner, runner *corev1.Pod) (JobAdmission, error) {
	bare := podspec.JobPod(runner)
	if bare == nil {
		return JobAdmission{}, nil
	}
	hinted := bare.DeepCopy()
	for key, value := range podspec.JobAutoscalerHints(gar) {
		metav1.SetMetaDataAnnotation(&hinted.ObjectMeta, key, value)
		delete(bare.Annotations, key)
	}
	err := c.Create(ctx, hinted, client.DryRunAll)
	if Refused(err) {
		if err = c.Create(ctx, bare, client.DryRunAll); err == nil {
			return JobAdmission{HintsRefused: true}, nil
		}
	}
	if err == nil {
		return JobAdmission{}, nil
	}
	if !Refused(err) && !apierrors.IsForbidden(err) && !apierrors.IsAlreadyExists(err) {
		return JobAdmission{}, err
	}
	return JobAdmission{Refused: whyJobPodRefused(err)}, nil
}

// whyJobPodRefused believes only the checks that ignore who creates a pod and which image it has. The hooks' pods
// differ from the dry run's in both, which matters to OpenShift's constraints and to most policies.
func whyJobPodRefused(err error) *problem.Problem {
	var fix string
	switch text := err.Error(); {
	case strings.Contains(text, "violates PodSecurity"):
		fix = "Set spec.kubernetesJobs.securityContext to what the level asks for, or lower the namespace's level."
	case QuotaRefusal(err) == quota.NoResources:
		fix = "Set spec.kubernetesJobs.resources, or give the namespace a LimitRange with defaults."
	case apierrors.IsInvalid(err) && strings.Contains(text, " is invalid: "):
		fix = "Correct spec.kubernetesJobs, or the hooks' template."
	default:
		return nil
	}
	return problem.New(v1alpha1.ReasonPodRefused, "The API server would refuse the pool's job pods, so container jobs will fail (%s).", Clip(err.Error())).
		WithFix("%s", fix)
}
