package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand/scaleset"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
)

// crowd is how many actions keep an API server busy. More would only queue there, and time out. It is above what one
// pool can have under way.
const crowd = 128

// actionTimeout bounds one action, with all of its calls.
const actionTimeout = 40 * time.Second

// actor carries out the actions of one plan, in the background. Nothing in it changes once it is made.
type actor struct {
	*Reconciler
	gar      *v1alpha1.GithubActionRunner
	spec     parsedSpec
	github   *github.Client
	scaleSet *scaleset.Source
}

// act starts all that the plan asks for, and waits for none of it.
func (r *round) act(plan pool.Plan, facts pool.Facts) {
	r.again(plan.Next)
	if wants := plan.Summary.Desired > 0; wants != r.wantsPods {
		// What pods need is prepared only for a pool that wants some.
		if r.wantsPods = wants; wants && facts.Unprepared {
			r.waker()()
		}
	}
	if plan.ReadList {
		r.link.client.Refresh(facts.Listing.At.Add(time.Nanosecond))
	}
	if r.link.source != nil {
		capacity := plan.Summary.Size.Max
		// Of the queue pools that fit a job only one counts it, so one that cannot serve it must give way.
		if r.gar.Spec.UsesQueue() && (facts.Blocker != nil || facts.Listing.Problem.Denied()) {
			capacity = 0
		}
		r.link.source.SetCapacity(capacity)
	}

	doer := &actor{Reconciler: r.Reconciler, gar: r.gar, spec: r.spec, github: r.link.client, scaleSet: r.link.scaleSet}
	state := r.poolState
	for _, action := range r.memory.Begin(plan, r.now) {
		r.underWay.Add(1)
		r.inBackground(func(ctx context.Context) func() {
			outcome := doer.do(ctx, action)
			doer.underWay.Add(-1)
			ended := time.Now()
			if ctx.Err() == nil {
				logAction(state.log, action, outcome)
			}
			return func() { state.memory.Finish(action, outcome, ended) }
		})
	}
	r.keepDisruptionBudget(plan.Summary)
	r.removeJobPods(plan.Summary)
}

func (a *actor) do(ctx context.Context, action pool.Action) pool.Outcome {
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	switch action.Verb {
	case pool.Create:
		return a.create(ctx, action.Runner)
	case pool.Register:
		return a.register(ctx, action.Pod)
	case pool.Mark:
		return a.mark(ctx, action)
	case pool.Deregister:
		return a.deregister(ctx, action)
	case pool.Delete:
		return a.delete(ctx, action)
	case pool.Adopt:
		return a.adopt(ctx, action.Pod)
	default:
		return a.confirm(ctx, action.Runner)
	}
}

// awaitGitHub takes an action out of the crowd, until the function that it returns is called.
func (a *actor) awaitGitHub() (back func()) {
	a.underWay.Add(-1)
	return func() { a.underWay.Add(1) }
}

func (a *actor) confirm(ctx context.Context, name string) pool.Outcome {
	pod := &corev1.Pod{}
	err := a.live.Get(ctx, client.ObjectKey{Namespace: a.gar.Namespace, Name: name}, pod)
	return a.outcome(pod, err, "read a runner's pod")
}

// outcome describes the answer to a call about one pod.
func (a *actor) outcome(pod *corev1.Pod, err error, what string) pool.Outcome {
	switch {
	case apierrors.IsNotFound(err):
		return pool.Outcome{Gone: true}
	case err != nil:
		return pool.Outcome{Problem: writeFailed(what, err), Unsure: mayHaveLanded(err)}
	case !metav1.IsControlledBy(pod, a.gar):
		return pool.Outcome{Foreign: true}
	}
	facts := podFacts(pod)
	a.spec.complete(&facts)
	return pool.Outcome{Pod: &facts}
}
