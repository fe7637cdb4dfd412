package controllers

import (
	"cmp"
	"slices"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// effect is what a finding does to a pool's conditions.
type effect int

const (
	// fault makes Ready false and ScalingLimited true.
	fault effect = iota
	// limit makes ScalingLimited true, unless there is a fault.
	limit
	// degradation makes Degraded true.
	degradation
	// stall makes Stalled true and Ready false, while jobs are served.
	stall
)

type reasonRow struct {
	reason v1alpha1.Reason
	effect effect
	// normal reasons are part of normal operation, and cause no warning event.
	normal bool
	// notAnError faults leave GARO's condition at ReconcileSuccess.
	notAnError bool
}

// reasons ranks every reason that a finding can have. Each condition shows the first one that was found, so a cause
// stands above its symptoms.
var reasons = []reasonRow{
	{reason: v1alpha1.ReasonDeleting, effect: fault, normal: true, notAnError: true},

	{reason: v1alpha1.ReasonInvalidSpec, effect: fault},
	{reason: v1alpha1.ReasonHostNotAllowed, effect: fault},
	{reason: v1alpha1.ReasonCredentialsMissing, effect: fault},
	{reason: v1alpha1.ReasonCredentialsRejected, effect: fault},
	{reason: v1alpha1.ReasonPermissionMissing, effect: fault},
	{reason: v1alpha1.ReasonScopeNotFound, effect: fault},
	{reason: v1alpha1.ReasonRunnerGroupNotFound, effect: fault},
	{reason: v1alpha1.ReasonConfigMissing, effect: fault},
	{reason: v1alpha1.ReasonNameTaken, effect: fault},

	{reason: v1alpha1.ReasonRateLimited, effect: fault},
	{reason: v1alpha1.ReasonGitHubUnreachable, effect: fault},
	{reason: v1alpha1.ReasonSessionHeldElsewhere, effect: fault},
	{reason: v1alpha1.ReasonGitHubRefused, effect: fault},

	{reason: v1alpha1.ReasonJobRoleMissing, effect: fault},
	{reason: v1alpha1.ReasonPodRefused, effect: fault},
	{reason: v1alpha1.ReasonQuotaExceeded, effect: fault},
	{reason: v1alpha1.ReasonImagePullFailed, effect: fault},
	{reason: v1alpha1.ReasonLibraryMissing, effect: fault},
	{reason: v1alpha1.ReasonFolderNotWritable, effect: fault},
	{reason: v1alpha1.ReasonRunnerVersionRefused, effect: fault},
	{reason: v1alpha1.ReasonWriteFailed, effect: fault},
	{reason: v1alpha1.ReasonRunnerNameMismatch, effect: fault},
	{reason: v1alpha1.ReasonUnschedulable, effect: fault, notAnError: true},
	{reason: v1alpha1.ReasonStartsFailing, effect: fault},

	{reason: v1alpha1.ReasonCanaryFailed, effect: stall},

	{reason: v1alpha1.ReasonSuspended, effect: limit, normal: true},
	{reason: v1alpha1.ReasonStartDelayed, effect: limit},
	{reason: v1alpha1.ReasonRunnersOffline, effect: limit},
	{reason: v1alpha1.ReasonJobsNotTaken, effect: limit},
	{reason: v1alpha1.ReasonLimitedBySchedule, effect: limit, normal: true},
	{reason: v1alpha1.ReasonAtMaxRunners, effect: limit, normal: true},
	{reason: v1alpha1.ReasonRateBudgetLow, effect: limit},
	{reason: v1alpha1.ReasonRunnerVersionAging, effect: limit},

	{reason: v1alpha1.ReasonCRDOutdated, effect: degradation},
	{reason: v1alpha1.ReasonYielding, effect: degradation},
	{reason: v1alpha1.ReasonUsingFallback, effect: degradation},
	{reason: v1alpha1.ReasonProxyLoginInvalid, effect: degradation},
	{reason: v1alpha1.ReasonInvalidSchedule, effect: degradation},
	{reason: v1alpha1.ReasonLabelsDropped, effect: degradation},
	{reason: v1alpha1.ReasonRepositorySkipped, effect: degradation},
	{reason: v1alpha1.ReasonArchitectureMissing, effect: degradation},
	{reason: v1alpha1.ReasonRerunNotPermitted, effect: degradation},
	{reason: v1alpha1.ReasonNoDisruptionBudget, effect: degradation},
	{reason: v1alpha1.ReasonProvenSpecNotStored, effect: degradation},
	{reason: v1alpha1.ReasonCacheUnavailable, effect: degradation},
	{reason: v1alpha1.ReasonNoJobHistory, effect: degradation},
	// A warning may be about a pool that works and stay for good, so it must hide no other degradation.
	{reason: v1alpha1.ReasonSpecWarning, effect: degradation},
}

// findings is everything that a reconcile has found wrong, in any order. Entries may be nil.
type findings struct {
	// problems have the effect that the table gives their reason.
	problems []*problem.Problem
	// limits are never a fault, whatever their reason: an unschedulable pod is one while a node may still come.
	limits []*problem.Problem
}

// verdict holds the highest-ranking finding of each kind, or nil.
type verdict struct {
	fault, limit, degradation, stall *problem.Problem
	// warning is the fault or limit that deserves an event.
	warning *problem.Problem
}

// rankOf returns the index of a reason's row. A reason that the table lacks ranks last.
func rankOf(reason v1alpha1.Reason) int {
	if rank := slices.IndexFunc(reasons, func(row reasonRow) bool { return row.reason == reason }); rank >= 0 {
		return rank
	}
	return len(reasons)
}

// rowOf returns a reason's row. A reason that the table lacks is a fault.
func rowOf(reason v1alpha1.Reason) reasonRow {
	if rank := rankOf(reason); rank < len(reasons) {
		return reasons[rank]
	}
	return reasonRow{reason: reason, effect: fault}
}

// sorted returns all findings by rank. Of two with the same reason, the earlier stays first.
func (f findings) sorted() []*problem.Problem {
	all := slices.DeleteFunc(slices.Concat(f.problems, f.limits), func(found *problem.Problem) bool { return found == nil })
	slices.SortStableFunc(all, func(a, b *problem.Problem) int { return rankOf(a.Reason) - rankOf(b.Reason) })
	return all
}

// rank picks the findings to report.
func (f findings) rank() (v verdict) {
	for _, found := range f.sorted() {
		row := rowOf(found.Reason)
		switch {
		case row.effect == degradation:
			v.degradation = cmp.Or(v.degradation, found)
			continue
		case row.effect == stall:
			v.stall = cmp.Or(v.stall, found)
			continue
		case row.effect == fault && slices.Contains(f.problems, found):
			v.fault = cmp.Or(v.fault, found)
		default:
			v.limit = cmp.Or(v.limit, found)
		}
		// A fault hides the limits, so it alone decides on the warning.
		if found == v.fault {
			v.warning = nil
		}
		if !row.normal && (v.fault == nil || found == v.fault) {
			v.warning = cmp.Or(v.warning, found)
		}
	}
	return v
}

// reconcileError returns the fault as the error for GARO's condition ReconcileError, or nil.
func (v verdict) reconcileError() error {
	if v.fault == nil || rowOf(v.fault.Reason).notAnError {
		return nil
	}
	return v.fault
}
