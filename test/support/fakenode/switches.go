package fakenode

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakerunner"
)

// NoCPU is what the scheduler says of a pod that fits on no node, for Fault.Unschedulable.
const NoCPU = "0/1 nodes are available: 1 Insufficient cpu. preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."

const noMatchingNode = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector. preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling."

// Fault is what goes wrong with a pool's pods from now on. The zero value is no fault.
type Fault struct {
	// Unschedulable keeps pods unbound, with this message from the scheduler.
	Unschedulable string
	// Hang makes runner containers run without ever registering. They stay so when the fault is lifted.
	Hang bool
	// ExitCode makes runner containers exit with this code as soon as they start.
	ExitCode *int
	// Output is what they print first. A $NAME in it is their variable of that name, and $RANDOM a random word.
	Output string

	// FailedMount and FailedSandbox keep pods in ContainerCreating, with PodReadyToStartContainers false. As under a
	// kubelet, the message is only in an event, whose reason is FailedMount or FailedCreatePodSandBox.
	FailedMount, FailedSandbox string
	// HangInit keeps init containers running.
	HangInit bool
	// NoConnection makes listeners run without ever opening a session. A Token runner still registers.
	NoConnection bool
	// HangBeforeWorker stops runners after they have acknowledged a job, and before its worker exists.
	HangBeforeWorker bool
	// HangAfterJob keeps one-job runners from exiting after they have reported their job. SIGTERM still ends them.
	HangAfterJob bool
	// StuckSidecars makes sidecars ignore SIGTERM, so that they hold a terminating pod for its whole grace period.
	StuckSidecars bool
}

// stalls reports whether the fault keeps a runner from taking a step.
func (f Fault) stalls(step fakerunner.Step) bool {
	return step == fakerunner.SessionOpened && f.NoConnection ||
		step == fakerunner.WorkerStarted && f.HangBeforeWorker ||
		step == fakerunner.ListenerExited && f.HangAfterJob
}

// switches are the node's settings. Its maps are replaced, never changed, so that a copy is safe to read.
type switches struct {
	startDelay time.Duration
	labels     map[string]string
	unpullable map[string]bool
	faults     map[string]Fault
	// registry holds the images that moved tags stand for, and pulled those that the node has, by the pod's name for them.
	registry, pulled map[string]string
}

func newSwitches(startDelay time.Duration) switches {
	return switches{
		startDelay: startDelay,
		labels:     map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelHostname: Name},
		faults:     map[string]Fault{},
	}
}

func (s switches) faultOf(pool string) Fault {
	if fault, ok := s.faults[pool]; ok {
		return fault
	}
	return s.faults[""]
}

// whyUnschedulable returns why the pod cannot be scheduled, or "".
func (s switches) whyUnschedulable(pod *corev1.Pod) string {
	for key, want := range pod.Spec.NodeSelector {
		if have, ok := s.labels[key]; !ok || have != want {
			return noMatchingNode
		}
	}
	return s.faultOf(pod.Labels[v1alpha1.LabelPool]).Unschedulable
}

// fault returns the fault of the pool that the pod was created in. Any goroutine may call it.
func (w *worker) fault() Fault { return w.node.settings().faultOf(w.journal.read().Pool) }

func (n *Node) settings() switches {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.switches
}

// change alters the settings and lets every pod react.
func (n *Node) change(alter func(*switches)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	alter(&n.switches)
	for _, w := range n.workers {
		w.poke()
	}
}

// SetStartDelay changes the start delay, also for pods that are waiting it out.
func (n *Node) SetStartDelay(delay time.Duration) {
	n.change(func(s *switches) { s.startDelay = delay })
}

// AddLabels gives the node labels for nodeSelectors to match. It starts as linux on amd64.
func (n *Node) AddLabels(labels map[string]string) {
	n.change(func(s *switches) {
		s.labels = maps.Clone(s.labels)
		maps.Copy(s.labels, labels)
	})
}

// SetUnpullable replaces the set of images that cannot be pulled.
func (n *Node) SetUnpullable(images ...string) {
	n.change(func(s *switches) {
		s.unpullable = map[string]bool{}
		for _, image := range images {
			s.unpullable[image] = true
		}
	})
}

// SetFault sets the fault of the pool with this name. With no name, it holds for pools that have none of their own.
func (n *Node) SetFault(pool string, fault Fault) {
	n.change(func(s *switches) {
		s.faults = maps.Clone(s.faults)
		s.faults[pool] = fault
		if fault == (Fault{}) {
			delete(s.faults, pool)
		}
	})
}
