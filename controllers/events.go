package controllers

import (
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// newRecorder limits events by reason as well as by pool, so that a fault that comes and goes cannot crowd out a
// lost job.
func newRecorder(scheme *runtime.Scheme, core typedcorev1.EventsGetter) record.EventRecorder {
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		SpamKeyFunc: func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason },
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})
	return broadcaster.NewRecorder(scheme, corev1.EventSource{Component: "runner-operator"})
}

// noEvents is ReconcilerBase's recorder. That emits "ProcessingError" on every reconcile with a fault, where we emit
// one event for each new fault, under its own reason.
type noEvents struct{ record.EventRecorder }

func (noEvents) Event(runtime.Object, string, string, string) {}

// warn puts a problem in an event and in the log, which outlasts a namespace that is being deleted.
func (r *round) warn(p *problem.Problem) {
	r.log.Info(p.Error(), "reason", p.Reason)
	r.events.Event(r.gar, corev1.EventTypeWarning, string(p.Reason), p.Error())
}

// warnOnce warns of a problem, which may be nil, unless it is of the kind that was last warned of.
func (r *round) warnOnce(last *v1alpha1.Reason, p *problem.Problem) {
	if p == nil {
		*last = ""
	} else if *last != p.Reason {
		*last = p.Reason
		r.warn(p)
	}
}

func (r *round) tellNews() {
	for _, news := range r.memory.News() {
		r.Metrics.Tell(r.key, news)
		switch news.What {
		case pool.JobLost:
			r.warn(news.Problem)
		case pool.StartFailed:
			r.log.Info("Runner failed to start", "runner", news.Runner, "reason", news.Problem.Reason)
		}
	}
}

var answers = map[github.Deregistration]string{github.Removed: "removed", github.AlreadyGone: "already gone", github.StillBusy: "refused: busy"}

// logAction writes one line for an action.
func logAction(log logr.Logger, action pool.Action, outcome pool.Outcome) {
	if action.Verb == pool.Confirm && outcome.Problem == nil {
		log = log.V(1)
	}
	fields := []any{"runner", action.Runner}
	switch {
	case outcome.Problem != nil:
		fields = append(fields, "failed", outcome.Problem.Error())
	case action.Verb == pool.Deregister:
		fields = append(fields, "answer", answers[outcome.Deregistration])
	case action.Verb == pool.Mark:
		fields = append(fields, "busy", action.Busy)
	}
	if action.Motive != "" {
		fields = append(fields, "why", action.Motive)
	}
	log.Info(strings.ToUpper(string(action.Verb[:1]))+string(action.Verb[1:]), fields...)
}
