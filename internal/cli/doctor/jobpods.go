package doctor

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

const jobPodCheck = "job-pod"

// readJobInputs returns the pool's own template for the container hooks, and reports what is wrong with its content.
func (e *examination) readJobInputs(ctx context.Context) (inputs podspec.JobInputs) {
	ref := podspec.OwnHookTemplate(e.gar)
	if ref == nil {
		return inputs
	}
	// checkReferences reports the error.
	if data, err := e.opCtx.Data(ctx, kube.ConfigMap, e.gar.Namespace, ref.Name); err == nil {
		inputs.OwnTemplate = data[ref.Key]
		if bad := podspec.CheckOwnHookTemplate(e.gar, inputs); bad != nil {
			e.add(findingOf(jobPodCheck, verdict.Warning, bad))
		}
	}
	return inputs
}

// checkJobPod adds only what it finds wrong, because a dry run cannot show that every job pod will be admitted.
func (e *examination) checkJobPod(ctx context.Context, runner *corev1.Pod) {
	if e.gar.Spec.KubernetesJobs == nil {
		return
	}
	switch admission, err := kube.TryJobPod(ctx, e.opCtx, e.gar, runner); {
	case err != nil:
		e.readFailed(jobPodCheck, "try a job pod in a dry run", err)
	case admission.Refused != nil:
		e.add(findingOf(jobPodCheck, verdict.Fault, admission.Refused))
	case admission.HintsRefused:
		e.found(jobPodCheck, verdict.Warning, "A policy refuses the annotations that keep node autoscalers away, so job pods go without them.",
			"Exempt job pods from the policy, or rely on the disruption budget.")
	}

	operator, _ := e.opCtx.OperatorFor(ctx, e.gar.Namespace)
	if operator == nil {
		return
	}
	for _, verb := range []string{"list", "delete"} {
		wanted := authorizationv1.ResourceAttributes{Namespace: e.gar.Namespace, Verb: verb, Group: batchv1.GroupName, Resource: "jobs"}
		if allowed, err := e.opCtx.Allows(ctx, operator, wanted); err == nil && !allowed {
			e.found(jobPodCheck, verdict.Warning, fmt.Sprintf("Deployment %s may not %s Jobs, so a container action's Job can outlast its runner.", operator, verb),
				"Apply this release's RBAC.")
			return
		}
	}
}
