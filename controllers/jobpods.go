package controllers

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// readJobPod returns nil for a pod that is no job pod, or that is being deleted.
func readJobPod(pod *corev1.Pod) *pool.JobPod {
	parent := pod.Labels[v1alpha1.LabelRunner]
	if parent == "" || pod.DeletionTimestamp != nil {
		return nil
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	read := &pool.JobPod{
		Name: pod.Name, Runner: parent, HasNode: pod.Spec.NodeName != "",
		FinishedAction: owner != nil && owner.Kind == "Job" && kube.HasEnded(pod),
	}
	read.UnschedulableSince, read.Unschedulable = kube.WhyJobPodWaits(pod)
	return read
}

// readJobInputs returns what the hooks' template needs from the cluster, or the ConfigMap that is missing.
func (c *specChecks) readJobInputs(ctx context.Context, objects *kube.ObjectReader, gar *v1alpha1.GithubActionRunner) (podspec.JobInputs, *problem.Problem) {
	admission, _ := c.jobAdmission.Result()
	inputs := podspec.JobInputs{NoAutoscalerHints: admission.HintsRefused}
	ref := podspec.OwnHookTemplate(gar)
	if ref == nil {
		return inputs, nil
	}
	found, err := objects.ConfigMap(ctx, gar.Namespace, ref.Name)
	if apierrors.IsNotFound(err) && !ptr.Deref(ref.Optional, false) {
		// A pod made now would start when the ConfigMap comes, and its job pods would lack our part of the template.
		return inputs, problem.New(v1alpha1.ReasonConfigMissing,
			"ConfigMap %.260q, which holds the hooks' template, does not exist, so no runner can start.", ref.Name).
			WithFix("Create it, or correct the name in spec.podTemplateSpec.")
	}
	inputs.OwnTemplate = found.Data[ref.Key]
	return inputs, nil
}

// jobPodTried reports whether new runners have a hooks' template that fits the cluster's admission, as far as it is known.
func (c *specChecks) jobPodTried(spec *parsedSpec) bool {
	admission, asked := c.jobAdmission.Result()
	return spec.gar.Spec.KubernetesJobs == nil || asked && admission.HintsRefused == spec.jobs.NoAutoscalerHints
}

// jobPodRefusal returns why the cluster would refuse the pool's job pods, or nil.
func (c *specChecks) jobPodRefusal() *problem.Problem {
	admission, _ := c.jobAdmission.Result()
	return admission.Refused
}

// endedContainerActions returns the container actions that have ended, in a fixed order.
func endedContainerActions(seen *observation) (finished []tasks.FinishedAction) {
	for _, pod := range seen.JobPods {
		if !pod.FinishedAction {
			continue
		}
		if i := slices.IndexFunc(seen.Pods, func(parent runner.Pod) bool { return parent.Name == pod.Runner }); i >= 0 {
			key := client.ObjectKey{Namespace: seen.gar.Namespace, Name: pod.Runner}
			finished = append(finished, tasks.FinishedAction{Pod: pod.Name, Runner: key, RunnerUID: seen.Pods[i].UID})
		}
	}
	slices.SortFunc(finished, func(a, b tasks.FinishedAction) int { return strings.Compare(a.Pod, b.Pod) })
	return finished
}
