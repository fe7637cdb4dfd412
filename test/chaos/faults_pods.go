package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/test/support/fakenode"
)

func anyPool(kind) bool { return true }

func podFaults() []fault {
	return []fault{
		{name: "the kubelet evicts a busy pod", inject: disrupt((*fakenode.Node).Evict, fatal), fits: anyPool},
		{name: "a busy runner runs out of memory", inject: disrupt((*fakenode.Node).OOMKill, passing), fits: anyPool},
		{name: "a busy pod is preempted", inject: disrupt((*fakenode.Node).Preempt, deletion), fits: anyPool, short: true},
		{name: "a busy pod's node dies for good", inject: disrupt((*fakenode.Node).LoseNode, fatal), fits: anyPool},
		{name: "a node is drained", inject: drain, fits: anyPool, short: true},
		{name: "an admin removes the runners", inject: removeRunners, fits: anyPool, short: true},
	}
}

func fatal(_ kind, pod string) blow { return blow{prefix: pod} }

func passing(_ kind, pod string) blow { return blow{prefix: pod, passes: true} }

func deletion(k kind, pod string) blow { return blow{prefix: pod, sparesRunning: !k.has(unguarded)} }

// holdJob queues a job that runs until it is released, and returns its pod once it has one.
func (s *strike) holdJob(ctx context.Context) (busy *corev1.Pod, release func()) {
	job := s.pool.job()
	job.Hold = true
	id := s.GitHub.QueueJob(job)
	await(ctx, strikeWait, func() bool {
		if runner := s.GitHub.Job(id).RunnerName; runner != "" {
			pod := &corev1.Pod{}
			if s.Client.Get(ctx, s.Key(runner), pod) == nil {
				busy = pod
			}
		}
		return busy != nil
	})
	// The job is plainly under way by then, so that losing it to a deletion has no excuse.
	sleep(ctx, blowLag)
	return busy, func() { s.GitHub.ReleaseJob(id) }
}

func disrupt(act func(*fakenode.Node, context.Context, *corev1.Pod) error, effect func(kind, string) blow) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		pod, release := s.holdJob(ctx)
		// The job runs on beyond the fault, if it survives.
		defer time.AfterFunc(s.faultLasts, release)
		if pod != nil {
			s.deal(effect(s.pool, pod.Name))
			if act(s.Node, ctx, pod) == nil {
				s.hits++
			}
		}
		return nil
	}
}

// drain asks for each pod's eviction, as kubectl drain does. The pool's disruption budget may refuse.
func drain(ctx context.Context, s *strike) error {
	_, release := s.holdJob(ctx)
	defer time.AfterFunc(s.faultLasts, release)
	for _, pod := range s.livePods(ctx, s.pool.name) {
		s.deal(deletion(s.pool, pod.Name))
		// A refusal comes with a time to try again, which the client would wait out.
		once, cancel := context.WithTimeout(ctx, time.Second)
		_ = s.Cluster.Clientset.CoreV1().Pods(s.Namespace).EvictV1(once, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}})
		cancel()
		s.hits++
	}
	return nil
}

func removeRunners(ctx context.Context, s *strike) error {
	s.stir()
	await(ctx, strikeWait, func() bool {
		for _, runner := range s.GitHub.Runners() {
			if poolOf(runner.Name) == s.pool.name {
				s.deal(passing(s.pool, runner.Name))
				s.GitHub.RemoveRunner(runner.ID)
				s.hits++
			}
		}
		return s.hits > 0
	})
	return nil
}
