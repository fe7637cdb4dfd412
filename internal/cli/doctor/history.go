package doctor

import (
	"context"
	"fmt"
	"strconv"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/kube"
)

// checkHistory finds an install with older RBAC before its first job has ended. It says nothing if the user may not ask.
func (e *examination) checkHistory(ctx context.Context) {
	operator, _ := e.opCtx.OperatorFor(ctx, e.gar.Namespace)
	if operator == nil {
		return
	}
	if kept, _ := strconv.ParseBool(operator.Settings.Get(cluster.JobHistory)); !kept {
		return
	}
	// RBAC cannot limit a create to a name.
	for _, wanted := range []authorizationv1.ResourceAttributes{{Verb: "create"}, {Verb: "update", Name: kube.HistoryName(e.gar.Name)}} {
		wanted.Namespace, wanted.Resource = e.gar.Namespace, "configmaps"
		if allowed, err := e.opCtx.Allows(ctx, operator, wanted); err == nil && !allowed {
			e.add(Finding{"history", verdict.Warning, v1alpha1.ReasonNoJobHistory,
				fmt.Sprintf("Deployment %s may not %s configmaps, so the pool can keep no history of jobs.", operator, wanted.Verb),
				"Apply this release's RBAC, or run the operator with --job-history=false."})
			return
		}
	}
}
