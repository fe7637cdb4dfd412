package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
)

// leaseSlack allows for a change of leader, and for a user's clock that is a little off.
const leaseSlack = time.Minute

func checkCRD(ctx context.Context, opCtx *cluster.OperatorContext, findings *Findings) {
	const check = "crd"
	var definition apiextensionsv1.CustomResourceDefinition
	if err := opCtx.Get(ctx, client.ObjectKey{Name: cluster.CRDName}, &definition); err != nil {
		findings.readFailed(check, "read the CRD", err)
		return
	}
	// GARO's CRD has no revision, which counts as 0.
	switch revision, _ := strconv.Atoi(definition.Annotations[v1alpha1.AnnotationCRDRevision]); {
	case revision < v1alpha1.CRDRevision:
		findings.add(Finding{check, verdict.Fault, v1alpha1.ReasonCRDOutdated,
			fmt.Sprintf("The CRD is at revision %d, not %d, so the API server drops the newer fields of pools.", revision, v1alpha1.CRDRevision),
			"Apply this release's CRD: kubectl apply --server-side --force-conflicts -k config/crd"})
	case revision > v1alpha1.CRDRevision:
		findings.found(check, verdict.Warning, fmt.Sprintf("The CRD is at revision %d, and this program knows only %d.", revision, v1alpha1.CRDRevision),
			"Use the kubectl-gar of the operator's release.")
	default:
		findings.ok(check, "The CRD is at revision %d.", revision)
	}
}

func checkOperator(ctx context.Context, opCtx *cluster.OperatorContext, namespace string, findings *Findings) {
	const check = "operator"
	if opCtx.NoOperator() {
		// It is only a warning, as the operator may run outside the cluster.
		findings.found(check, verdict.Warning, "The cluster has no Deployment of the operator. Unless it runs elsewhere, the pools' status is stale.",
			"Install the operator. If its Deployment has another name and image, pass --operator NAMESPACE/NAME.")
		return
	}
	if opCtx.Unwatched(namespace) {
		findings.found(check, verdict.Fault, fmt.Sprintf("No operator watches namespace %q.", namespace),
			fmt.Sprintf("Add it to WATCH_NAMESPACE of Deployment %s, or move the pools.", opCtx.Operators[0]))
		return
	}
	operator, unknown := opCtx.OperatorFor(ctx, namespace)
	if unknown != nil {
		findings.failed(check, unknown)
		return
	}
	if flags := opCtx.Overruled(ctx, namespace); len(flags) > 0 {
		findings.found(check, verdict.Warning, fmt.Sprintf("Deployment %s has its own value for %s, which was used instead of yours.", operator, strings.Join(flags, ", ")),
			"Leave out the flag and its variable, or change the Deployment.")
	}
	where := fmt.Sprintf("-n %s deployment/%s", operator.Namespace, operator.Name)
	switch wanted := ptr.Deref(operator.Spec.Replicas, 1); {
	case wanted == 0:
		findings.found(check, verdict.Fault, fmt.Sprintf("Deployment %s is scaled to zero.", operator), "Run kubectl scale --replicas=1 "+where)
	case operator.Status.AvailableReplicas == 0:
		findings.found(check, verdict.Fault, fmt.Sprintf("Deployment %s has no available replica.", operator),
			fmt.Sprintf("See why with kubectl describe %s and kubectl logs %[1]s", where))
	default:
		findings.ok(check, "Deployment %s has %d of %d replicas available.", operator, operator.Status.AvailableReplicas, wanted)
		if elects, _ := strconv.ParseBool(operator.Settings.Get(cluster.LeaderElection)); elects {
			checkLease(ctx, opCtx, operator, findings)
		}
	}
}

// checkLease finds an operator that runs but does not act, since only the leader does.
func checkLease(ctx context.Context, opCtx *cluster.OperatorContext, operator *cluster.Operator, findings *Findings) {
	const check = "leader"
	key := client.ObjectKey{
		Namespace: cmp.Or(operator.Settings.Get(cluster.LeaderNamespace), operator.Namespace),
		Name:      operator.Settings.Get(cluster.LeaderID),
	}
	var lease coordinationv1.Lease
	if err := opCtx.Get(ctx, key, &lease); err != nil && !apierrors.IsNotFound(err) {
		findings.readFailed(check, "read the operator's lease", err)
		return
	}
	holder, life := ptr.Deref(lease.Spec.HolderIdentity, ""), time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
	if holder == "" || lease.Spec.RenewTime == nil || time.Since(lease.Spec.RenewTime.Time) > life+leaseSlack {
		findings.found(check, verdict.Fault, fmt.Sprintf("No replica holds lease %s, so none acts on pools.", key),
			fmt.Sprintf("See why with kubectl logs -n %s deployment/%s", operator.Namespace, operator.Name))
		return
	}
	findings.ok(check, "%s holds the lease.", holder)
}
