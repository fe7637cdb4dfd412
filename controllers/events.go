package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// newRecorder rate-limits events by reason as well as by pool, so that a flapping fault cannot suppress a lost job.
func newRecorder(scheme *runtime.Scheme, core typedcorev1.EventsGetter) record.EventRecorder {
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		SpamKeyFunc: func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason },
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})
	return broadcaster.NewRecorder(scheme, corev1.EventSource{Component: "runner-operator"})
}

// noEvents is ReconcilerBase's recorder. ReconcilerBase would emit "ProcessingError" on every reconcile with a fault,
// whereas reportEvents emits one event for each new fault, under the fault's own reason.
type noEvents struct{ record.EventRecorder }

func (noEvents) Event(runtime.Object, string, string, string) {}

// warnings holds the reason of the last warning of each kind, so that a lasting problem causes one event.
type warnings struct {
	scaling, degraded, stalled, status, drain, left v1alpha1.Reason
	// stalledHash is that of the spec which stalled is about, so that each bad spec has its event.
	stalledHash string
}

// reportEvents records what has happened to the pool's runners, and warns of each new problem. A warning is also
// logged, because the log outlasts a namespace that is being deleted.
func (r *Reconciler) reportEvents(p *poolState, seen *observation, sum pool.Summary, v verdict, events []pool.Event) {
	warn := func(found *problem.Problem) {
		p.log.Info(found.Error(), "reason", found.Reason)
		r.recorder.Event(seen.gar, corev1.EventTypeWarning, string(found.Reason), found.Error())
	}
	for _, event := range events {
		r.Metrics.Record(p.key, event)
		switch event.Type {
		case pool.Transitioned:
			if debug := p.log.V(1); debug.Enabled() {
				t := event.Transition
				debug.Info("Runner changed", "runner", event.Runner, "part", t.To.Part(), "from", t.From, "to", t.To)
			}
		case pool.JobLost:
			warn(lossWarning(seen, &event))
		case pool.StartFailed:
			p.log.Info("Runner failed to start", "runner", event.Runner, "reason", event.Problem.Reason)
		}
	}

	warnOnce := func(last *v1alpha1.Reason, found *problem.Problem) {
		if found == nil {
			*last = ""
		} else if *last != found.Reason {
			*last = found.Reason
			warn(found)
		}
	}
	warnOnce(&p.warnings.scaling, v.warning)
	warnOnce(&p.warnings.degraded, v.degradation)
	if hash := seen.currentSpec().hash; hash != p.warnings.stalledHash {
		p.warnings.stalled, p.warnings.stalledHash = "", hash
	}
	warnOnce(&p.warnings.stalled, v.stall)
	warnOnce(&p.warnings.status, p.status.problem)
	warnOnce(&p.warnings.left, p.deletion.left)
	if sum.DrainTimedOut {
		warnOnce(&p.warnings.drain, problem.New(v1alpha1.ReasonDrainTimedOut,
			"spec.drainTimeout (%s) has run out, so the pool's pods are deleted whether or not they have a job.", seen.Settings.DrainTimeout))
	}
}

// lossWarning does not ask a person to run a job again that the pool reruns, or it would run twice.
func lossWarning(seen *observation, lost *pool.Event) *problem.Problem {
	rerun := seen.gar.Spec.Rerun
	if rerun == nil || seen.deleting() || !slices.Contains(rerun.Causes, v1alpha1.LossCause(lost.Cause)) {
		return lost.Problem
	}
	return lost.Problem.WithFix("The pool reruns the job, or says why not in a %s event. To prevent such losses, %s.",
		v1alpha1.ReasonRerunSkipped, lost.Cause.Fix())
}
