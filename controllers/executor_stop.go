package controllers

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
)

func (e *executor) deregister(ctx context.Context, action pool.Action) pool.Outcome {
	defer e.callingGitHub()()
	answer, err := e.removeRunner(ctx, action)
	if err != nil {
		return pool.Outcome{Problem: withoutRunnerName(problem.From(err, v1alpha1.ReasonGitHubUnreachable), action.Runner)}
	}
	return pool.Outcome{Deregistration: answer}
}

func (e *executor) removeRunner(ctx context.Context, action pool.Action) (github.Deregistration, error) {
	if action.RunnerID != 0 {
		registrar := e.rest
		if action.Pod.Hash == e.spec.hash {
			registrar = e.registrar
		}
		answer, err := registrar.RemoveRunner(ctx, action.RunnerID)
		if err != nil || answer != github.AlreadyGone || !action.CheckName {
			return answer, err
		}
	}
	runner, found, err := e.rest.FindRunner(ctx, action.Runner)
	if err != nil || !found {
		return github.AlreadyGone, err
	}
	return e.rest.RemoveRunner(ctx, runner.ID)
}

func (e *executor) delete(ctx context.Context, action pool.Action) pool.Outcome {
	only := client.Preconditions{UID: &action.Pod.UID}
	if action.IfUnchanged {
		only.ResourceVersion = new(strconv.FormatUint(action.Pod.Revision, 10))
	}
	options := []client.DeleteOption{only}
	if action.Hurry {
		options = append(options, client.GracePeriodSeconds(pool.ShortGrace.Seconds()))
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: e.gar.Namespace, Name: action.Runner}}
	err := e.kube.Delete(ctx, pod, options...)
	switch {
	case err == nil || apierrors.IsNotFound(err):
		// The cache will show the pod gone.
		return pool.Outcome{}
	case apierrors.IsConflict(err) && action.IfUnchanged:
		latest := e.confirm(ctx, action.Runner)
		if latest.Changed = true; latest.Pod == nil || latest.Pod.Revision != action.Pod.Revision {
			return latest
		}
	}
	return e.outcome(nil, err, "delete a runner's pod")
}
