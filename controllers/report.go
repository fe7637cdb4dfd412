package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/metrics"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// remarks is what a round has found wrong, from the gravest down.
type remarks struct {
	// fault keeps the pool from serving jobs.
	fault *problem.Problem
	// advice may come to delay them.
	advice *problem.Problem
	// degraded names a safeguard or feature that the pool does without.
	degraded *problem.Problem
}

// report writes how the pool stands to its status, events and metrics.
func (r *round) report(ctx context.Context, sum pool.Summary, facts pool.Facts) (ctrl.Result, error) {
	r.gatherRemarks(ctx, sum, facts)
	r.tellNews()
	limit := cmp.Or(r.fault, sum.Limit, r.advice)
	if facts.DeletedAt.IsZero() {
		r.warnOnce(&r.status.warnedFault, cmp.Or(r.fault, r.advice))
	} else if sum.DrainTimedOut {
		r.warnOnce(&r.status.warnedFault, problem.New(v1alpha1.ReasonDrainTimedOut,
			"spec.drainTimeout (%s) has run out, so the pool's pods are deleted whether or not they have a job.", facts.Settings.DrainTimeout))
	}
	r.warnOnce(&r.status.warnedDegraded, r.degraded)

	standing := metrics.Standing{Summary: sum, Source: r.link.source}
	if limit != nil {
		standing.Limited = limit.Reason
	}
	if r.link.client != nil {
		standing.Budget = r.link.client.RateLimit()
	}
	r.Metrics.Set(r.key, standing)

	// The cached pool is shared, so ReconcilerBase gets a copy that holds only the new status.
	reported := &v1alpha1.GithubActionRunner{ObjectMeta: r.gar.ObjectMeta, Status: r.statusOf(sum, facts, limit)}
	var issue error
	if r.fault != nil && r.fault.Reason != v1alpha1.ReasonDeleting && r.fault.Reason != v1alpha1.ReasonUnschedulable {
		issue = r.fault
	}
	result, err := r.ManageOutcomeWithRequeue(withRound(ctx, r), reported, issue, time.Until(r.next))
	// The status writer may want to come back sooner. A fault has a pace of its own, which an error would replace
	// with the queue's.
	result.RequeueAfter = max(min(result.RequeueAfter, time.Until(r.next)), time.Millisecond)
	if errors.Is(err, issue) {
		err = nil
	}
	return result, err
}

func (r *round) gatherRemarks(ctx context.Context, sum pool.Summary, facts pool.Facts) {
	if !facts.DeletedAt.IsZero() {
		r.fault = cmp.Or(r.fault, sum.Fault)
		return
	}
	r.checkJobRole()
	r.fault = cmp.Or(sum.Fault, r.fault)
	if r.gar.Spec.KubernetesJobs != nil && r.fault != nil && r.fault.Reason == v1alpha1.ReasonPodRefused {
		r.fault = cmp.Or(r.chores.jobRole.problem, r.fault)
	}
	if sum.SlowPod && r.fault == nil {
		r.fault = r.missingVolume(ctx)
		r.again(r.now.Add(recheck))
	}
	r.checkVersion(sum.Version)

	notice := facts.Demand.Notice
	if notice != nil && notice.Reason == v1alpha1.ReasonRateBudgetLow {
		r.advice, notice = notice, nil
	} else if r.link.client != nil && r.link.client.RateLimit().Low() {
		reset := r.link.client.RateLimit().Reset
		r.advice = problem.New(v1alpha1.ReasonRateBudgetLow,
			"The credential's hourly budget of GitHub requests is low, so GitHub is read less often and jobs are noticed later. "+
				"Runners still start and stop. Give the pool a credential of its own, or use a GitHub App.")
		r.again(reset.Add(time.Second))
	}
	r.degraded = cmp.Or(r.outdatedCRD(ctx), notice, r.degraded)
}

func (r *round) statusOf(sum pool.Summary, facts pool.Facts, limit *problem.Problem) v1alpha1.GithubActionRunnerStatus {
	status := v1alpha1.GithubActionRunnerStatus{
		CurrentSize: sum.Current, Desired: sum.Desired, Ready: sum.Ready, Busy: sum.Busy, UpToDate: sum.UpToDate,
		QueuedJobs: sum.Queued, ActiveSchedule: sum.Schedule, ObservedGeneration: r.gar.Generation,
	}
	set := func(kind string, holds bool, reason v1alpha1.Reason, message string) {
		condition := metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: string(reason), Message: message, ObservedGeneration: r.gar.Generation,
		}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		status.Conditions = append(status.Conditions, condition)
	}

	unheard := facts.Listing.At.IsZero() || facts.Settings.HasSource && r.link.lastDemand.At.IsZero()
	// A one-job pool dips under its minimum after each job, which is no reason to wake anyone.
	if sum.Ready >= sum.Size.Min || r.fault != nil {
		r.status.reachedSize = min(sum.Ready, sum.Size.Min)
	}
	switch {
	case r.fault != nil:
		set(v1alpha1.ConditionReady, false, r.fault.Reason, r.fault.Error())
	case facts.Settings.Suspend:
		set(v1alpha1.ConditionReady, true, v1alpha1.ReasonSuspended, "The pool is suspended, as its spec asks.")
	case unheard:
		set(v1alpha1.ConditionReady, false, v1alpha1.ReasonStarting, "The pool waits for GitHub's first answer.")
	case r.status.reachedSize < sum.Size.Min:
		set(v1alpha1.ConditionReady, false, v1alpha1.ReasonStarting, fmt.Sprintf("The pool waits until %d of its runners are online.", sum.Size.Min))
	default:
		set(v1alpha1.ConditionReady, true, v1alpha1.ReasonAvailable, "The pool serves jobs.")
	}
	set(v1alpha1.ConditionProgressing, sum.Progress != v1alpha1.ReasonSettled, sum.Progress, progressWords[sum.Progress])

	if limit == nil {
		set(v1alpha1.ConditionScalingLimited, false, v1alpha1.ReasonNotLimited, "Nothing holds the pool back.")
	} else {
		message := limit.Error()
		if asOf := r.link.lastDemand.At; facts.Demand.Problem != nil && !asOf.IsZero() {
			status.DemandAsOf = &metav1.Time{Time: asOf.Truncate(time.Second)}
			message += " " + r.demandAge(asOf)
		}
		set(v1alpha1.ConditionScalingLimited, true, limit.Reason, message)
	}
	if r.degraded != nil {
		set(v1alpha1.ConditionDegraded, true, r.degraded.Reason, r.degraded.Error())
	}
	return status
}

// demandAge counts in minutes, so that it costs one write in each.
func (r *round) demandAge(asOf time.Time) string {
	age := r.now.Sub(asOf).Truncate(time.Minute)
	r.again(asOf.Add(age + time.Minute))
	if age == 0 {
		return "The count of jobs is under a minute old."
	}
	return fmt.Sprintf("The count of jobs is %d min old.", int(age.Minutes()))
}

var progressWords = map[v1alpha1.Reason]string{
	v1alpha1.ReasonStarting:    "Runners are starting.",
	v1alpha1.ReasonScalingDown: "The pool has more pods than it needs. They go once idle, after scaleDownDelay and minTtl.",
	v1alpha1.ReasonRollingOut:  "Runners of an earlier spec are being replaced. Busy ones finish first.",
	v1alpha1.ReasonSettled:     "The pool has the runners that it should.",
}
