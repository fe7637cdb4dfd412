package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/metrics"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// report publishes the state of a pool in its metrics, events and status. It does not call GitHub.
func (r *Reconciler) report(ctx context.Context, p *poolState, seen *observation, plan pool.Plan, events []pool.Event) (ctrl.Result, error) {
	sum := plan.Summary
	found := p.findings(seen, sum)
	v := found.rank()
	if seen.Explain {
		p.reportDebug(seen, plan, found)
	}
	r.reportMetrics(p, seen, sum, v)
	p.logSize(seen, sum)
	r.reportEvents(p, seen, sum, v, events)

	// The cached pool is shared, so ReconcilerBase gets a copy that holds only the new status.
	reported := &v1alpha1.GithubActionRunner{ObjectMeta: seen.gar.ObjectMeta, Status: p.statusOf(seen, sum, v)}
	p.status.observe(seen.gar, load{plan.BurstUntil, r.kubeActions.overloadedUntil()})
	issue := v.reconcileError()
	requeueAfter := max(plan.RequeueAt.Sub(r.Clock.Now()), time.Millisecond)
	result, err := r.ManageOutcomeWithRequeue(ctx, reported, issue, requeueAfter)
	if errors.Is(err, issue) {
		// A fault has its own retries. Returning it would replace RequeueAfter with the work queue's backoff.
		return result, nil
	}
	return result, err
}

// logSize logs each change of the desired size, with what it follows from.
func (p *poolState) logSize(seen *observation, sum pool.Summary) {
	if sum.Desired != p.loggedSize {
		p.log.Info("Desired size changed", "from", p.loggedSize, "to", sum.Desired,
			"queuedJobs", sum.Queued, "assignedJobs", sum.Assigned, "busyRunners", sum.States[runner.Busy],
			"minRunners", sum.Size.Min, "idleRunners", sum.Size.Idle, "maxRunners", sum.Size.Max,
			"schedule", sum.Schedule, "draining", seen.Settings.Suspend || seen.deleting())
		p.loggedSize = sum.Desired
	}
}

// findings collects what the plan, the tasks and the source of demand have found wrong.
func (p *poolState) findings(seen *observation, sum pool.Summary) findings {
	if seen.deleting() {
		var cleanUp *problem.Problem
		if failing := p.deletion.waitingFor; failing != nil {
			cleanUp = problem.New(v1alpha1.ReasonDeleting, "The pool is being deleted, and has not finished cleaning up. %s", failing.Message).
				WithFix("%s", failing.Fix)
		}
		return findings{problems: append([]*problem.Problem{cleanUp}, sum.Faults...)}
	}

	t := &p.tasks
	found := findings{
		problems: append(slices.Clip(sum.Faults),
			seen.Settings.BadSchedule, seen.badProxyLogin, seen.currentSpec().warning, sum.Yield.Notice, sum.Fallback.Notice,
			t.jobPods.Problem(), t.disruptionBudget.Problem(), t.crd.Problem(seen.gar), t.version.Problem(sum.Version, seen.now),
			p.jobs.history.Problem(), p.reruns.Problem(seen.gar, seen.client),
		),
		limits: append(slices.Clip(sum.Limits), seen.Demand.Notice, seen.JobPods.Unschedulable()),
	}
	found.problems = append(found.problems, t.problems(&seen.spec, sum.SlowPod)...)
	p.addRolloutFindings(&found, seen, sum)
	if sum.Cache != nil {
		found.problems = append(found.problems, sum.Cache.Problem)
	}
	if seen.client != nil && seen.client.RateLimit().Low() {
		found.limits = append(found.limits, rateLimitLow)
		p.scheduler.EnqueueAt(seen.client.RateLimit().Reset.Add(time.Second))
	}
	return found
}

var rateLimitLow = problem.New(v1alpha1.ReasonRateBudgetLow,
	"Little is left of the credential's hourly rate limit, so GitHub is read less often and jobs are noticed later. Runners still start and stop.").
	WithFix("Give the pool a credential of its own, or use a GitHub App.")

func (r *Reconciler) reportMetrics(p *poolState, seen *observation, sum pool.Summary, v verdict) {
	state := metrics.PoolState{Summary: sum, Source: p.source.open}
	if limited := cmp.Or(v.fault, v.limit); limited != nil {
		state.Limited = limited.Reason
	}
	if v.stall != nil {
		state.CanaryFailed = p.canaryFailure(seen, sum).Reason
	}
	if seen.client != nil {
		state.RateLimit = seen.client.RateLimit()
	}
	r.Metrics.Set(p.key, state)
}

func (p *poolState) statusOf(seen *observation, sum pool.Summary, v verdict) poolStatus {
	status := poolStatus{
		CurrentSize: sum.Current, Desired: sum.Desired, Ready: sum.Ready, Busy: sum.Busy, UpToDate: sum.UpToDate,
		QueuedJobs: sum.Queued, ActiveSchedule: sum.Schedule, ObservedGeneration: seen.gar.Generation,
		RunnerVersion: sum.Version, Hints: p.hintsOf(seen, sum),
		Cache: cacheStatus(seen.gar, sum.Cache), Spares: sparesStatus(sum.Spares),
		Placement: sum.Fallback.Placement, FallbackRunners: sum.Fallback.Pods, Capacity: sum.Yield.Capacity,
	}
	set := func(conditionType string, isTrue bool, reason v1alpha1.Reason, message string) {
		condition := metav1.Condition{
			Type: conditionType, Status: metav1.ConditionFalse, Reason: string(reason), Message: message, ObservedGeneration: seen.gar.Generation,
		}
		if isTrue {
			condition.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}

	// A one-job pool dips under its minimum after each job, which must not make it unready.
	if sum.Ready >= sum.Size.Min || v.fault != nil {
		p.reachedSize = min(sum.Ready, sum.Size.Min)
	}
	demandAt := p.source.last.At
	switch {
	case v.fault != nil:
		set(v1alpha1.ConditionReady, false, v.fault.Reason, v.fault.Error())
	case v.stall != nil:
		set(v1alpha1.ConditionReady, false, v.stall.Reason, v.stall.Error())
	case sum.Canary.Awaited != nil:
		set(v1alpha1.ConditionReady, false, v1alpha1.ReasonStarting, sum.Canary.Awaited.Error())
	case p.tasks.pod.Awaited():
		set(v1alpha1.ConditionReady, false, v1alpha1.ReasonStarting, "The pool waits for the API server to try its pod in a dry run.")
	case seen.Settings.Suspend:
		set(v1alpha1.ConditionReady, true, v1alpha1.ReasonSuspended, "The pool is suspended, as its spec asks.")
	case seen.Listing.At.IsZero() || seen.Settings.HasSource && demandAt.IsZero():
		set(v1alpha1.ConditionReady, false, v1alpha1.ReasonStarting, "The pool waits for GitHub's first answer.")
	case p.reachedSize < sum.Size.Min:
		set(v1alpha1.ConditionReady, false, v1alpha1.ReasonStarting, fmt.Sprintf("The pool waits until %d of its runners are online.", sum.Size.Min))
	default:
		set(v1alpha1.ConditionReady, true, v1alpha1.ReasonAvailable, "The pool serves jobs.")
	}
	set(v1alpha1.ConditionProgressing, sum.Progress.Reason != v1alpha1.ReasonSettled, sum.Progress.Reason, sum.Progress.Error())

	switch limited := cmp.Or(v.fault, v.limit); {
	case limited == nil && v.stall != nil:
		// No job waits, but kubectl get shows this condition's reason.
		set(v1alpha1.ConditionScalingLimited, false, v.stall.Reason, v.stall.Error())
	case limited == nil:
		set(v1alpha1.ConditionScalingLimited, false, v1alpha1.ReasonNotLimited, "Nothing holds the pool back.")
	case seen.Demand.Problem != nil && !demandAt.IsZero():
		status.DemandAsOf = &metav1.Time{Time: demandAt.Truncate(time.Second)}
		set(v1alpha1.ConditionScalingLimited, true, limited.Reason, limited.Error()+" "+p.demandAge(demandAt, seen.now))
	default:
		set(v1alpha1.ConditionScalingLimited, true, limited.Reason, limited.Error())
	}
	if v.stall != nil {
		set(v1alpha1.ConditionStalled, true, v.stall.Reason, v.stall.Error())
	}
	if v.degradation != nil {
		set(v1alpha1.ConditionDegraded, true, v.degradation.Reason, v.degradation.Error())
	}
	return status
}

// demandAge counts in whole minutes, so that it costs one status write a minute.
func (p *poolState) demandAge(demandAt, now time.Time) string {
	age := now.Sub(demandAt).Truncate(time.Minute)
	p.scheduler.EnqueueAt(demandAt.Add(age + time.Minute))
	if age == 0 {
		return "The count of jobs is under a minute old."
	}
	return fmt.Sprintf("The count of jobs is %d min old.", int(age.Minutes()))
}
