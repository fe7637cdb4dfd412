package pool

import (
	"cmp"
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
)

// Explanation says how one runner stands and what it waits for. It answers "Why is this pod still here?".
type Explanation struct {
	Name         string                   `json:"name"`
	Role         Role                     `json:"role"`
	State        runner.State             `json:"state"`
	Pod          runner.PodState          `json:"pod"`
	Phase        runner.Phase             `json:"phase,omitempty"`
	Registration runner.RegistrationState `json:"registration"`
	Activity     runner.Activity          `json:"activity"`
	Outcome      runner.Outcome           `json:"outcome"`
	Outdated     bool                     `json:"outdated,omitempty"`
	Cordoned     bool                     `json:"cordoned,omitempty"`
	Removal      runner.Reason            `json:"removal,omitempty"`

	// WaitsFor and Until say what comes next. Until is zero where that does not depend on the time.
	WaitsFor string    `json:"waitsFor"`
	Until    time.Time `json:"until,omitzero"`
	// NextRule would then take NextAction, if nothing has changed.
	NextRule   string            `json:"nextRule,omitempty"`
	NextAction runner.ActionType `json:"nextAction,omitempty"`
	LastError  string            `json:"lastError,omitempty"`
}

// explain describes a runner, given the soonest step that a rule has for it.
func (d *decision) explain(m *member, next runner.Step) Explanation {
	e := Explanation{
		Name: m.Name, Role: d.roleOf(m), State: m.State(), Pod: m.PodState, Phase: m.Pod.Phase,
		Registration: m.Run.Registration.State, Activity: m.Run.Activity, Outcome: m.Run.Outcome,
		Outdated: d.isOutdated(m), Cordoned: m.Run.Registration.Cordoned, Removal: cmp.Or(m.Removal, d.selected[m].Reason),
		NextRule: next.Rule, NextAction: next.Action, Until: next.At,
	}
	if failed := cmp.Or(m.Retries[cmp.Or(m.InFlight, next.Action)].Problem, m.Pod.Problem); failed != nil {
		e.LastError = failed.Error()
	}
	switch {
	case m.InFlight != "" || d.planned[m] != "":
		e.WaitsFor, e.Until = "the answer to "+string(cmp.Or(m.InFlight, d.planned[m])), time.Time{}
	case m.HasJob():
		e.WaitsFor = "its job to end"
	case m.PodState == runner.Terminating && next.Action == "":
		e.WaitsFor, e.Until = "the kubelet to remove the pod", m.Pod.Deadline
	case e.State == runner.Starting || e.State == runner.Stuck || e.State == runner.Unknown:
		e.WaitsFor = "the runner to come online"
	case e.State == runner.Idle && (next.Action == "" || next.At.After(d.now)):
		var until time.Time
		if e.WaitsFor, until = d.whyIdleRunnerStays(m); e.Until.IsZero() || !until.IsZero() && until.Before(e.Until) {
			e.Until = until
		}
	case next.NeedsList:
		e.WaitsFor = "a newer runner list"
	case next.Action != "":
		e.WaitsFor = "its next action to be due"
	default:
		e.WaitsFor = "GitHub or the informer to catch up"
	}
	return e
}

func (d *decision) whyIdleRunnerStays(m *member) (waitsFor string, until time.Time) {
	surplus := d.plan.timers.surplus
	switch {
	case d.Frozen != nil:
		return "a job; the pool is frozen by " + string(d.Frozen.Reason), time.Time{}
	case surplus.IsZero() && d.isOutdated(m):
		return "a job, or enough runners of the new spec", time.Time{}
	case surplus.IsZero():
		return "a job; the pool needs this runner", time.Time{}
	case !d.sourcesWork():
		return "a job, or GitHub to answer before the pool scales down", time.Time{}
	case m.Pod.Created.Add(d.Settings.MinTTL).After(surplus.Add(d.Settings.ScaleDownDelay)):
		return "a job, or spec.minTtl", m.Pod.Created.Add(d.Settings.MinTTL)
	default:
		return "a job, or spec.scaling.scaleDownDelay", surplus.Add(d.Settings.ScaleDownDelay)
	}
}
