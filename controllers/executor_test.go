package controllers

import (
	"testing"

	"github.com/runneroperator/runner-operator/internal/runner"
)

// A process can be frozen between the start of a reconcile and its actions. This executor has no client to call.
func TestAnActionIsNotSentOnceTheLeaseHasLapsed(t *testing.T) {
	e := &executor{leading: func() bool { return false }}
	for _, action := range []runner.ActionType{runner.Create, runner.Register, runner.Deregister, runner.Delete} {
		if result := e.run(t.Context(), runner.Action{Type: action}); result.Problem == nil || result.Ambiguous {
			t.Errorf("%s ended with %+v, want a plain failure", action, result)
		}
	}
}

func TestAPodIsNotCreatedIfTheLeaseLapsesWhileItsVolumeIsLeased(t *testing.T) {
	e := &executor{leading: func() bool { return false }}
	if result := e.create(t.Context(), runner.Action{Type: runner.Create}); result.Problem == nil || result.Ambiguous {
		t.Errorf("it ended with %+v, want a plain failure", result)
	}
}
