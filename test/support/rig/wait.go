package rig

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// WaitFor polls until done reports true. Errors are retried. It fails, with the state of the Env, once the Env's
// timeout has passed, the context has ended or an operator has crashed.
func (e *Env) WaitFor(ctx context.Context, what string, done func() (bool, error)) error {
	began := time.Now()
	for {
		ok, err := done()
		if ok && err == nil {
			return nil
		}
		if crash := e.Crashes(); crash != nil {
			return fmt.Errorf("waiting for %s: %w", what, crash)
		}
		waited := time.Since(began)
		if waited > e.timeout {
			return errors.Join(fmt.Errorf("waited %s in vain for %s", e.timeout, what), err, errors.New(e.Describe(ctx)))
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(min(40*time.Millisecond+waited/5, 250*time.Millisecond)):
		}
	}
}

// WaitForPool waits until a pool satisfies done, and returns it.
func (e *Env) WaitForPool(ctx context.Context, name, what string, done func(*v1alpha1.GithubActionRunner) bool) (*v1alpha1.GithubActionRunner, error) {
	var pool *v1alpha1.GithubActionRunner
	err := e.WaitFor(ctx, fmt.Sprintf("pool %s: %s", name, what), func() (_ bool, err error) {
		pool, err = e.Pool(ctx, name)
		return err == nil && done(pool), err
	})
	return pool, err
}

// maxDescribed bounds each list of a description.
const maxDescribed = 25

// Describe tells the state of the Env's pools, pods, runners and jobs, for a person who looks into a failure.
func (e *Env) Describe(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	var out strings.Builder
	for _, namespace := range e.Namespaces() {
		var pools v1alpha1.GithubActionRunnerList
		var pods corev1.PodList
		var events corev1.EventList
		in := client.InNamespace(namespace)
		if err := errors.Join(e.Client.List(ctx, &pools, in), e.Client.List(ctx, &pods, in), e.Client.List(ctx, &events, in)); err != nil {
			fmt.Fprintf(&out, "namespace %s cannot be read: %v\n", namespace, err)
		}
		describeEach(&out, pools.Items, describePool)
		describeEach(&out, pods.Items, e.describePod)
		describeEach(&out, events.Items, func(event corev1.Event) string {
			return fmt.Sprintf("event on %s: %s: %s", event.InvolvedObject.Name, event.Reason, event.Message)
		})
	}
	describeEach(&out, e.GitHub.Runners(), describeRunner)
	fmt.Fprintf(&out, "jobs: %+v", e.GitHub.JobCounts())
	return out.String()
}

func describeEach[T any](out *strings.Builder, items []T, describe func(T) string) {
	for _, item := range items[:min(len(items), maxDescribed)] {
		fmt.Fprintln(out, describe(item))
	}
	if len(items) > maxDescribed {
		fmt.Fprintf(out, "and %d more\n", len(items)-maxDescribed)
	}
}

func describePool(pool v1alpha1.GithubActionRunner) string {
	s := pool.Status
	text := fmt.Sprintf("pool %s: generation=%d observed=%d deleting=%t desired=%d current=%d ready=%d busy=%d upToDate=%d queued=%d",
		pool.Name, pool.Generation, s.ObservedGeneration, pool.DeletionTimestamp != nil, s.Desired, s.CurrentSize, s.Ready, s.Busy, s.UpToDate, s.QueuedJobs)
	for _, c := range s.Conditions {
		text += fmt.Sprintf("\n    %s=%s %s %s", c.Type, c.Status, c.Reason, c.Message)
	}
	return text
}

func (e *Env) describePod(pod corev1.Pod) string {
	text := fmt.Sprintf("pod %s: %s gated=%t bound=%t deleting=%t finalizers=%v",
		pod.Name, pod.Status.Phase, len(pod.Spec.SchedulingGates) > 0, pod.Spec.NodeName != "", pod.DeletionTimestamp != nil, pod.Finalizers)
	for _, c := range pod.Status.ContainerStatuses {
		if waiting := c.State.Waiting; waiting != nil {
			text += fmt.Sprintf("\n    %s waits: %s %s", c.Name, waiting.Reason, waiting.Message)
		}
		if end := c.State.Terminated; end != nil {
			text += fmt.Sprintf("\n    %s ended: %s, code %d", c.Name, end.Reason, end.ExitCode)
		}
	}
	if log := e.Node.Record(&pod).Log; log != "" {
		text += "\n    | " + strings.ReplaceAll(child.Tail(log, 3), "\n", "\n    | ")
	}
	return text
}

func describeRunner(r fakegithub.Runner) string {
	return fmt.Sprintf("registration %s: id=%d scope=%s online=%t busy=%t labels=%v", r.Name, r.ID, r.Scope, r.Online, r.Busy, r.Labels)
}
