package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
)

func anyPool(kind) bool { return true }

func podFaults() []fault {
	// run.sh exits with 0 when its listener is killed.
	crashWithExit0 := func(node *fakenode.Node, ctx context.Context, pod *corev1.Pod) error { return node.Crash(ctx, pod, 0) }
	return []fault{
		{name: "the kubelet evicts a busy pod", inject: disrupt((*fakenode.Node).Evict, withRerun(fatal)), fits: anyPool},
		{name: "a busy runner runs out of memory", inject: disrupt((*fakenode.Node).OOMKill, transient), fits: anyPool},
		{name: "a busy runner crashes with exit code 0", inject: disrupt(crashWithExit0, transient), fits: anyPool, short: true},
		{name: "a busy pod is preempted", inject: disrupt((*fakenode.Node).Preempt, withRerun(deletion)), fits: anyPool, short: true},
		{name: "a busy pod's node dies for good", inject: disrupt((*fakenode.Node).LoseNode, withRerun(fatal)), fits: anyPool},
		{name: "a node is drained", inject: drain, fits: anyPool, short: true},
		{name: "an admin removes the runners", inject: removeRunners, fits: anyPool, short: true},
	}
}

func fatal(_ kind, pod string) disruption { return disruption{prefix: pod} }

func transient(_ kind, pod string) disruption { return disruption{prefix: pod, transient: true} }

func deletion(k kind, pod string) disruption {
	return disruption{prefix: pod, graceful: !k.has(noJobWait)}
}

// holdJob queues a job that runs until it is released, and returns its pod once it has one.
func (in *injection) holdJob(ctx context.Context) (busy *corev1.Pod, release func()) {
	job := in.pool.job()
	job.Hold = true
	id := in.GitHub.QueueJob(job)
	await(ctx, hitTimeout, func() bool {
		if runner := in.GitHub.Job(id).RunnerName; runner != "" {
			pod := &corev1.Pod{}
			if in.Client.Get(ctx, in.Key(runner), pod) == nil {
				busy = pod
			}
		}
		return busy != nil
	})
	// The job is clearly running by then, so that losing it to a deletion has no excuse.
	sleep(ctx, disruptionLag)
	return busy, func() { in.GitHub.ReleaseJob(id) }
}

func disrupt(act func(*fakenode.Node, context.Context, *corev1.Pod) error, effect func(kind, string) disruption) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		pod, release := in.holdJob(ctx)
		// The job runs on beyond the fault, if it survives.
		defer time.AfterFunc(in.faultDuration, release)
		if pod != nil {
			in.recordDisruption(effect(in.pool, pod.Name))
			if act(in.Node, ctx, pod) == nil {
				in.hits++
			}
		}
		return nil
	}
}

// drain asks for each pod's eviction, as kubectl drain does. The pool's disruption budget may refuse.
func drain(ctx context.Context, in *injection) error {
	_, release := in.holdJob(ctx)
	defer time.AfterFunc(in.faultDuration, release)
	for _, pod := range in.livePods(ctx, in.pool.name) {
		eviction := withRerun(deletion)(in.pool, pod.Name)
		eviction.at = time.Now()
		// A refusal comes with Retry-After, which the typed client would wait for.
		err := in.Cluster.Clientset.CoreV1().RESTClient().Post().Namespace(in.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
			Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}}).MaxRetries(0).Do(ctx).Error()
		if !apierrors.IsTooManyRequests(err) {
			in.recordDisruption(eviction)
		}
		in.hits++
	}
	return nil
}

func removeRunners(ctx context.Context, in *injection) error {
	in.forEachRunner(ctx, func(runner fakegithub.Runner) {
		in.recordDisruption(transient(in.pool, runner.Name))
		in.GitHub.RemoveRunner(runner.ID)
	})
	return nil
}

// forEachRunner gives the pool jobs, waits until it has registrations, and acts on each.
func (in *injection) forEachRunner(ctx context.Context, act func(fakegithub.Runner)) {
	in.addLoad()
	await(ctx, hitTimeout, func() bool {
		for _, runner := range in.GitHub.Runners() {
			if poolOf(runner.Name) == in.pool.name {
				act(runner)
				in.hits++
			}
		}
		return in.hits > 0
	})
}
