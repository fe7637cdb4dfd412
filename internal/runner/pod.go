package runner

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// Pod is what the decisions know of a runner's pod. Package kube reads it from the real one.
type Pod struct {
	Name string
	UID  types.UID
	// Revision is the resource version, which tells the later of two views.
	Revision uint64
	// Hash is that of the spec which the pod was made from. It is empty on GARO's pods.
	Hash string
	// Fallback is the hash of the fallback placement, if the pod has that.
	Fallback string

	Kind Kind
	Hook Hook
	// RunnerID is set once a JIT pod has its config.
	RunnerID int64
	// GateLost is set while a JIT pod has neither its RunnerID nor its scheduling gate, which admission may strip.
	GateLost bool
	// OneJob pods end after their first job.
	OneJob bool
	// FailsUnlessRegistered is set on Token pods that exit 0 only after they have registered.
	FailsUnlessRegistered bool

	Phase    Phase
	Restarts int
	// ExitCode and Cause describe the runner container's latest exit.
	ExitCode int
	Cause    Cause
	// Output is what it printed last, made fit for the status. Unfit is set if that names a missing library or an
	// unwritable folder.
	Output string
	Unfit  *problem.Problem
	// Disruption is why the cluster is deleting the pod, if it says so. The job may still finish.
	Disruption Cause
	// Problem is why the pod is Blocked, why a Pending one has no node, why an Ended one never ran, or which sidecar
	// of a Running one has died.
	Problem *problem.Problem
	// Status says in Kubernetes' own words what a Pending pod with a node waits for.
	Status string
	// RunningContainers lists the quoted names of the containers that the pod shows running.
	RunningContainers string
	// NodeSilent is set when the pod's kubelet has stopped reporting.
	NodeSilent bool
	// Nominated is set while the scheduler is making room for the pod on some node.
	Nominated bool
	// Cache is what the pod shows of its cache volume.
	Cache volumes.Mount

	// Details is nil unless package kube has read the pod.
	Details *PodDetails

	Created, Scheduled time.Time
	// Grace is the pod's own grace period. Deadline is set once the pod is being deleted: its grace period ends then.
	Grace    time.Duration
	Deadline time.Time

	// MarkedBusy and MarkedCordoned are what an operator has written on the pod.
	MarkedBusy, MarkedCordoned bool
	// LegacyFinalizer is set while the pod has GARO's finalizer.
	LegacyFinalizer bool
	// Detached pods have lost the pool's label or owner reference.
	Detached bool
}

// NeverRan is true while the kubelet has reported no run of the runner container.
func (p *Pod) NeverRan() bool {
	return p.Restarts == 0 && (p.Phase == Gated || p.Phase == Pending || p.Phase == Blocked)
}

// heldByGate is true for a pod that cannot start without a change to it. One that has lost its gate starts as soon as
// its Secret exists.
func (p *Pod) heldByGate() bool { return p.Phase == Gated && !p.GateLost }

// signalledWithoutCause reports whether a signal ended the runner container, and the pod does not say why.
func (p *Pod) signalledWithoutCause() bool {
	const firstSignalCode = 128
	return p.ExitCode > firstSignalCode && p.Cause == ""
}

// mayRestartUnseen is true for a deleted pod whose runner the kubelet may start again before it hears of the deletion,
// even if the pod shows it ended. Only the drain hook, with its full grace period, would then protect a job.
func (p *Pod) mayRestartUnseen() bool {
	return (p.Kind == TokenAlways || p.Kind == TokenOnFailure && p.ExitCode != 0) && p.Hook == DrainHook && !p.NodeSilent
}

// runNumber is the Number of the run that the pod is in, or waits for.
func (p *Pod) runNumber() int {
	if p.Phase == Restarting {
		return p.Restarts + 1
	}
	return p.Restarts
}

// Kind is how a runner registers, and whether it can do so again.
type Kind string

// The kinds. The three Token kinds register by themselves, and differ by the pod's restartPolicy.
const (
	// JIT runners are registered once, by the operator.
	JIT            Kind = "JIT"
	TokenOnce      Kind = "TokenOnce"
	TokenOnFailure Kind = "TokenOnFailure"
	// TokenAlways runners register again even after the clean exit that follows a deregistration.
	TokenAlways Kind = "TokenAlways"
)

// Hook is the preStop hook that stands between a pod's deletion and its job.
type Hook string

// The hooks.
const (
	NoHook Hook = "None"
	// TemplateHook is the template's own, which may or may not wait for the job.
	TemplateHook Hook = "Template"
	// DrainHook is the operator's preStop hook, which waits for the job.
	DrainHook Hook = "Drain"
)

// Phase is how far a pod's runner container has come. Sidecars and the pod's own phase do not count.
type Phase string

// The phases.
const (
	// Gated pods wait for their JIT config.
	Gated Phase = "Gated"
	// Pending pods wait for a node, or are being set up on one.
	Pending Phase = "Pending"
	// Blocked pods cannot start: their image or configuration is at fault.
	Blocked Phase = "Blocked"
	Running Phase = "Running"
	// Restarting pods wait for the kubelet to run the runner container again.
	Restarting Phase = "Restarting"
	// Ended pods will never run it again.
	Ended Phase = "Ended"
)

// Cause is what took a runner away from its job.
type Cause string

// The causes of a lost job.
const (
	OOMKilled Cause = "OOMKilled"
	Evicted   Cause = "Evicted"
	Preempted Cause = "Preempted"
	NodeLost  Cause = "NodeLost"
	// Deleted is a deletion of the pod whose grace period was too short for the job.
	Deleted Cause = "Deleted"
	// Crashed is an exit in the middle of a job, for none of the reasons above.
	Crashed Cause = "Crashed"
)

// Causes lists every Cause.
var Causes = []Cause{OOMKilled, Evicted, Preempted, NodeLost, Deleted, Crashed}
