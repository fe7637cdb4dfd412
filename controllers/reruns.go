package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/rerun"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

const (
	// lastRerunsTimeout is the part of lastHistoryTimeout in which a leader that stops tries to store its reruns.
	lastRerunsTimeout  = 10 * time.Second
	lastRerunsInterval = 500 * time.Millisecond
)

// poolReruns is a pool's reruns, and what it takes to store them when the operator stops.
type poolReruns struct {
	tasks.Reruns
	// storedFor is the pool as it was last seen. It is nil unless the pool reruns jobs.
	storedFor *v1alpha1.GithubActionRunner
	checker   rerun.Checker
	kube      kube.Client
}

// syncReruns has lost jobs run again, and puts each decision in the log, an event and the job's record.
func (r *Reconciler) syncReruns(p *poolState, seen *observation, ended jobs.Changes) {
	checker := rerun.Checker{
		GitHub: seen.client, Policy: rerun.PolicyOf(seen.gar, p.names, seen.Settings.Period),
		Clock: r.Clock, Started: &r.startedAttempts, Leading: r.Leading,
	}
	in := tasks.RerunInputs{Hints: seen.gar.Status.Hints.Known().Reruns, Ended: ended, Reported: seen.Demand.Jobs}
	if p.reruns.storedFor = nil; seen.gar.Spec.Rerun != nil && !seen.deleting() {
		p.reruns.storedFor, p.reruns.checker, p.reruns.kube = seen.gar, checker, r.kube
	}
	for _, d := range p.reruns.Sync(p.scheduler, checker, in) {
		p.log.Info("Rerun decided", "key", d.Loss.Record, "pod", d.Loss.Runner, "cause", d.Loss.Cause,
			"repository", d.Loss.Repository, "runID", d.Loss.RunID, "decision", d.Outcome, "why", d.Why)
		eventType, reason := eventOfRerun(d.Outcome)
		r.recorder.Event(seen.gar, eventType, string(reason), d.String())
		p.jobs.history.SetRerun(d.Loss.Record, jobs.Rerun{Decision: d.Outcome, Message: d.Why, At: seen.now})
	}
}

// closeReruns stores the losses of the last seconds, whose pods may be gone before the next leader looks.
func (p *poolState) closeReruns(ctx context.Context, ended jobs.Changes) {
	reruns := &p.reruns
	if reruns.storedFor == nil || p.status.sent == nil || !reruns.checker.Leading() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lastRerunsTimeout)
	defer cancel()
	// A write in flight could land after the last one, and erase its reruns.
	p.status.await(string(reruns.storedFor.UID), lastRerunsTimeout/2)
	reruns.Add(reruns.checker.Policy, ended, p.scheduler.Now())
	status, hints := *p.status.sent, p.status.sent.Hints.Known()
	if equality.Semantic.DeepEqual(hints.Reruns, reruns.Hints()) {
		return
	}
	hints.Reruns = reruns.Hints()
	status.Hints = v1alpha1.NewHints(hints)
	if err := reruns.store(ctx, &status); err != nil {
		p.log.Info("Could not store the reruns that are owed", "reason", err.Error())
	}
}

// store writes the last status, and tries again while the failure may pass.
func (r *poolReruns) store(ctx context.Context, status *poolStatus) (err error) {
	_ = wait.PollUntilContextCancel(ctx, lastRerunsInterval, true, func(ctx context.Context) (bool, error) {
		// The write would replace the next leader's status.
		if !r.checker.Leading() {
			return true, nil
		}
		_, err = patchStatus(ctx, r.kube.Status(), r.storedFor, status)
		refused := kube.Refused(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
		return err == nil || refused, nil
	})
	return err
}

func eventOfRerun(outcome jobs.RerunDecision) (eventType string, reason v1alpha1.Reason) {
	switch outcome {
	case jobs.RerunPending:
		return corev1.EventTypeNormal, v1alpha1.ReasonRerunPending
	case jobs.RerunStarted, jobs.RerunAlreadyStarted:
		return corev1.EventTypeNormal, v1alpha1.ReasonJobRerun
	default:
		return corev1.EventTypeWarning, v1alpha1.ReasonRerunSkipped
	}
}
