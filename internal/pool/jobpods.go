package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/problem"
)

// JobPod is a pod in which the container hooks run a runner's job, or one of its container actions. It is no runner,
// and never counts toward the pool's size.
type JobPod struct {
	Name string
	// Runner is the name of its runner's pod.
	Runner string
	// HasNode is set once the pod is bound to a node.
	HasNode bool
	// Unschedulable is what the scheduler says of a pod that fits on no node, and UnschedulableSince when it first did.
	Unschedulable      *problem.Problem
	UnschedulableSince time.Time
	// FinishedAction is set for a container action that ran as a batch Job and has ended.
	FinishedAction bool
}

// JobPods are the job pods of a pool's runners, in no order.
type JobPods []JobPod

// UnschedulableSince returns since when a runner's job has waited for a node, if it does.
func (pods JobPods) UnschedulableSince(runner string) (since time.Time, waits bool) {
	pod := pods.longestWaiting(func(pod *JobPod) bool { return pod.Runner == runner })
	return pod.UnschedulableSince, pod.Unschedulable != nil
}

// Unschedulable says why the job that has waited longest for a node still waits. It is nil if none does.
func (pods JobPods) Unschedulable() *problem.Problem {
	return pods.longestWaiting(func(*JobPod) bool { return true }).Unschedulable
}

// longestWaiting breaks ties by name, so that the status does not change with the order of the pods.
func (pods JobPods) longestWaiting(counts func(*JobPod) bool) (longest JobPod) {
	for _, pod := range pods {
		if pod.Unschedulable == nil || !counts(&pod) {
			continue
		}
		order := pod.UnschedulableSince.Compare(longest.UnschedulableSince)
		if longest.Unschedulable == nil || order < 0 || order == 0 && pod.Name < longest.Name {
			longest = pod
		}
	}
	return longest
}
