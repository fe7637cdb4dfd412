// Package doctor finds out why jobs wait. It changes nothing, in Kubernetes or at GitHub, beyond short-lived tokens.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// parallelPools keeps one pool whose host hangs from holding up the rest.
	parallelPools = 4
	// statusTimeout is how long the operator may take to report on a new pool.
	statusTimeout = 30 * time.Second
)

// Request says what to examine.
type Request struct {
	// Namespace is empty for all namespaces, and Pool for all pools.
	Namespace, Pool string
	// Labels is a runs-on. If it is set, only the pools that would serve it are examined.
	Labels []string
	// Link names a job or run. If it is set, only the pools for which one of its jobs waits are examined.
	Link *Link
}

// Examine runs every check. An error means that the pools could not be read at all.
func Examine(ctx context.Context, opCtx *cluster.OperatorContext, request Request) (Report, error) {
	report := Report{Pools: []PoolReport{}}
	pools, err := opCtx.Pools(ctx, request.Namespace, request.Pool)
	if errors.Is(err, cluster.ErrNoCRD) {
		report.Cluster.found("crd", verdict.Fault, "The cluster has no CRD "+cluster.CRDName+".", "Install the operator, as docs/install.md describes.")
		return report, nil
	}
	if err != nil {
		return report, err
	}
	checkCRD(ctx, opCtx, &report.Cluster)
	if len(pools) == 0 {
		checkOperator(ctx, opCtx, request.Namespace, &report.Cluster)
		where := "The cluster"
		if request.Namespace != "" {
			where = fmt.Sprintf("Namespace %q", request.Namespace)
		}
		report.Cluster.found("pools", verdict.Warning, where+" has no pools.", "Apply one, or look elsewhere with -n or -A.")
	}
	checked := map[string]bool{}
	for _, gar := range pools {
		if !checked[gar.Namespace] {
			checked[gar.Namespace] = true
			checkOperator(ctx, opCtx, gar.Namespace, &report.Cluster)
		}
	}
	if len(request.Labels) > 0 {
		report.RunsOn, pools = matchPools(pools, request.Labels, &report.Cluster)
	}
	if request.Link != nil {
		report.Jobs, pools = examineLink(ctx, opCtx, *request.Link, pools, &report.Cluster)
	}

	report.Pools = make([]PoolReport, len(pools))
	var group errgroup.Group
	group.SetLimit(parallelPools)
	for i := range pools {
		group.Go(func() error {
			report.Pools[i] = examinePool(ctx, opCtx, &pools[i])
			return ctx.Err()
		})
	}
	return report, group.Wait()
}

// examination is the checks of one pool.
type examination struct {
	Findings
	opCtx *cluster.OperatorContext
	gar   *v1alpha1.GithubActionRunner
}

func examinePool(ctx context.Context, opCtx *cluster.OperatorContext, gar *v1alpha1.GithubActionRunner) PoolReport {
	e := &examination{opCtx: opCtx, gar: gar}
	settings := e.checkSpec()
	e.checkStatus()
	e.checkSpares()
	registered := e.checkGitHub(ctx)
	e.checkPod(ctx)
	e.checkProxyLogin(ctx)
	e.checkCache(ctx)
	e.checkHistory(ctx)
	runners := e.checkRunners(ctx, registered, settings.StartTimeout)
	return PoolReport{Namespace: gar.Namespace, Name: gar.Name, Findings: e.Findings, Runners: runners}
}

func (e *examination) checkSpec() pool.Settings {
	settings, err := pool.ParseSettings(e.gar)
	if err != nil {
		e.failed("spec", err)
	}
	if settings.BadSchedule != nil {
		e.failed("spec", settings.BadSchedule)
	}
	return settings
}

// checkStatus reports the conditions that the operator wrote.
func (e *examination) checkStatus() {
	const check = "status"
	status := e.gar.Status
	limited := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionScalingLimited)
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	switch {
	case limited == nil && time.Since(e.gar.CreationTimestamp.Time) > statusTimeout:
		e.found(check, verdict.Fault, "The operator has never reported on this pool.",
			"Check that it runs, that its WATCH_NAMESPACE covers this namespace, and what its log says.")
		return
	case limited == nil || limited.ObservedGeneration < e.gar.Generation:
		e.found(check, verdict.Warning, "The operator has not yet reported on the pool's latest spec.",
			"Try again in a few seconds. If this lasts, check that the operator runs.")
	case meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionScalingLimited):
		e.ok(check, "Nothing limits the pool: %d of %d runners are ready and %d busy, with %d queued.", status.Ready, status.Desired, status.Busy, status.QueuedJobs)
	case ready != nil && ready.Status == metav1.ConditionFalse && ready.Reason == limited.Reason && limited.Reason != string(v1alpha1.ReasonDeleting):
		e.add(conditionFinding(verdict.Fault, limited))
	default:
		e.add(conditionFinding(verdict.Warning, limited))
	}
	if stalled := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled); stalled != nil && stalled.Status == metav1.ConditionTrue {
		e.add(conditionFinding(verdict.Fault, stalled))
	}
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionDegraded) {
		degraded := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDegraded)
		e.add(conditionFinding(verdict.Warning, degraded))
	}
}

// conditionFinding shows a condition's message whole, since the status does not keep the fix apart.
func conditionFinding(status verdict.Status, condition *metav1.Condition) Finding {
	return findingOf("status", status, &problem.Problem{Reason: v1alpha1.Reason(condition.Reason), Message: condition.Message})
}
