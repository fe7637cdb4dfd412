package controllers

import (
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// act starts everything that the plan and the observation call for, and waits for none of it.
func (r *Reconciler) act(p *poolState, seen *observation, plan pool.Plan, events []pool.Event) {
	exec := r.newExecutor(p, seen)
	for _, action := range p.runners.Begin(plan, seen.now) {
		exec.start(action)
	}
	if seen.Connected {
		requestReads(seen, plan)
	}

	r.publishPriority(p, seen.scaleSetConflict)
	r.syncSource(p, seen, plan)
	if set := p.source.scaleSet(); set != nil && foundUnnamedJob(seen, events) {
		// One write can then give the pod its busy label and its job's name.
		set.EndPoll()
	}
	r.removeLegacyFinalizers(p.key, seen.orphanedPods)
	p.tasks.jobPods.Sync(p.scheduler, r.kube, seen.gar, tasks.RunnerPods{
		Owns: p.names.Owns, Deleted: podWasDeleted(seen, events), Outdated: plan.Summary.Current != plan.Summary.UpToDate,
	})
	p.tasks.actionSecrets.Sync(p.scheduler, r.kube, endedContainerActions(seen))
	p.tasks.claims.Sync(p.scheduler, r.kube, seen.gar, plan.Volumes)
	if seen.deleting() {
		r.syncDeletion(p, seen, plan)
	} else {
		r.syncPrerequisites(p, seen, plan.Summary)
		r.syncChecks(p, seen, plan.Summary)
		r.syncRollout(p, seen, plan.Summary)
		p.tasks.disruptionBudget.Sync(p.scheduler, r.kube, seen.gar, len(seen.Pods), plan.Summary.Busy)
	}

	p.debounceUntil.Store(new(seen.now.Add(time.Duration(len(seen.Pods)) * debouncePerPod)))
	if waitsForUnwatchedChange(seen) {
		p.scheduler.EnqueueAt(seen.now.Add(recheckInterval))
	}
}

// requestReads asks for any list that is newer than the one observed, and for the plan's lookups.
func requestReads(seen *observation, plan pool.Plan) {
	if plan.ReadList {
		seen.client.Refresh(seen.Listing.At.Add(time.Nanosecond))
	}
	if plan.ReadWholeList {
		seen.client.RefreshWhole(seen.Listing.WholeAt().Add(time.Nanosecond))
	}
	if seen.Listing.Large {
		seen.client.LookUp(plan.Lookups)
	}
}

// podWasDeleted reports whether the informer or a call to the API server has shown a runner's pod to be gone. The
// informer can miss a deletion, or report it late.
func podWasDeleted(seen *observation, events []pool.Event) bool {
	return len(seen.DeletedPods) > 0 || slices.ContainsFunc(events, func(event pool.Event) bool {
		return event.Type == pool.Transitioned && event.Transition.To == runner.Gone
	})
}

// foundUnnamedJob reports whether a runner has just been found busy with a job that the source has not named.
func foundUnnamedJob(seen *observation, events []pool.Event) bool {
	return slices.ContainsFunc(events, func(event pool.Event) bool {
		return event.Type == pool.Transitioned && event.Transition.To == runner.Working && seen.Demand.Jobs[event.Runner].ID == ""
	})
}

// syncPrerequisites puts in place what must come before a pool's first runner. The finalizer is first, so that
// nothing is created at GitHub that nobody would remove.
func (r *Reconciler) syncPrerequisites(p *poolState, seen *observation, sum pool.Summary) {
	// A pool that has never reached GitHub has nothing to clean up there, and with no finalizer it deletes at once.
	if seen.client == nil || !seen.hasFinalizer && seen.Listing.At.IsZero() && len(seen.Pods) == 0 {
		return
	}
	if !seen.hasFinalizer {
		p.tasks.finalizer.Add(p.scheduler, r.kube, seen.gar)
		return
	}
	if group := groupToCheck(seen.gar); group != "" {
		p.tasks.group.Sync(p.scheduler, seen.client, group)
	}
	// A pod from an earlier spec may need the token when its container restarts.
	tokenWanted := seen.spec.needsToken && (sum.Desired > 0 || len(seen.Pods) > 0) ||
		seen.currentSpec().needsToken && sum.Canary.Awaited != nil ||
		slices.ContainsFunc(seen.Pods, func(pod runner.Pod) bool { return pod.Kind != runner.JIT })
	p.tasks.token.Sync(p.scheduler, r.kube, seen.client, seen.gar, tokenWanted && !seen.Listing.Problem.Denied())
}

// syncChecks starts the checks of a pool that is not being deleted. findings reads their results.
func (r *Reconciler) syncChecks(p *poolState, seen *observation, sum pool.Summary) {
	p.tasks.crd.Sync(p.scheduler, r.kube, seen.gar)
	if sum.Version != "" && seen.client != nil {
		p.tasks.version.Sync(p.scheduler, seen.client, sum.Version)
	}
	r.syncSpecChecks(p, &seen.spec, &p.tasks.specChecks, sum.SlowPod, sum.Busy)
	r.syncPodCheck(p, seen)
}

// waitsForUnwatchedChange reports whether the pool may be waiting for something that causes no event: a fixed Secret or
// ConfigMap, or the end of another pool's claim to its scale set.
func waitsForUnwatchedChange(seen *observation) bool {
	return seen.Frozen != nil || seen.Candidate.Problem != nil || seen.Listing.Problem.Denied() || seen.sourceDenied || seen.deleting() ||
		seen.scaleSetConflict.winner != nil || seen.scaleSetConflict.pending
}
