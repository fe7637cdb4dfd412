package doctor

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

// checkFallback tries the fallback pod now, since the pool first needs it when its other nodes have run out.
func (e *examination) checkFallback(ctx context.Context, inputs podspec.Inputs, podName string) {
	const check = "fallback"
	if inputs.Fallback = e.gar.Spec.Fallback; inputs.Fallback == nil {
		return
	}
	pod, err := podspec.Build(e.gar, inputs, podName)
	if err != nil {
		e.failed(check, err)
		return
	}
	pod.OwnerReferences[0].BlockOwnerDeletion = nil
	switch err := kube.CreatePod(ctx, e.opCtx, e.gar, pod, client.DryRunAll); {
	case err == nil:
		e.ok(check, "The API server accepts the pool's fallback pod in a dry run.")
	case kube.Refused(err), kube.QuotaRefusal(err).NeedsPerson():
		e.add(Finding{check, verdict.Warning, v1alpha1.ReasonPodRefused, fmt.Sprintf("The API server refuses the pool's fallback pod: %v.", err),
			"Change spec.fallback or the policy. The render command prints that pod with --fallback."})
	default:
		e.found(check, verdict.Unchecked, "The fallback pod could not be tried in a dry run.", "See the pod check.")
	}
}
