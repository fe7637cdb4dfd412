package runner_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

var start = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// pod returns the event of a running JIT pod, after any edits.
func pod(edits ...func(*runner.Pod)) runner.Event {
	p := &runner.Pod{
		Name: "a", UID: "uid", Hash: "hash", Kind: runner.JIT, OneJob: true, RunnerID: 7, Hook: runner.DrainHook,
		Phase: runner.Running, RunningContainers: "runner", Created: start, Scheduled: start,
	}
	for _, edit := range edits {
		edit(p)
	}
	return runner.PodCached{Pod: p}
}

func longLived(p *runner.Pod)   { p.Kind, p.OneJob, p.RunnerID = runner.TokenOnFailure, false, 0 }
func markedBusy(p *runner.Pod)  { p.MarkedBusy = true }
func terminating(p *runner.Pod) { p.Deadline = start.Add(time.Hour) }
func crashed(p *runner.Pod)     { p.Phase, p.ExitCode = runner.Ended, 1 }

func listed(busy bool) runner.Event {
	entry := github.Runner{ID: 7, Online: true, Busy: busy, Labels: github.NewLabels(nil, []string{"ci"})}
	return runner.Listed{Entry: entry, Found: true, At: start}
}

var (
	idle, busy = listed(false), listed(true)
	unlisted   = runner.Listed{At: start}
	jobEnded   = runner.JobReported{Job: demand.Job{ID: "1", FinishedAt: start}}

	removal         = &runner.Action{Type: runner.Deregister, Reason: runner.Surplus, Began: start}
	deregistering   = runner.ActionBegan{Action: removal}
	deregistered    = runner.ActionEnded{Action: removal, Result: runner.Result{Answer: runner.AnswerRemoved}}
	sidecarProblem  = problem.New(v1alpha1.ReasonStartsFailing, "a sidecar has died")
	selectedSurplus = runner.Selection{Rule: "selected-by-pool", Reason: runner.Surplus}
)

// ruleTest says that after some events, a rule takes an action once a time has passed, and no rule does before.
type ruleTest struct {
	rule   string
	action runner.ActionType
	after  time.Duration
	events []runner.Event
	// inputs changes the inputs from those of a healthy pool.
	inputs func(*runner.Inputs)
	// orphan starts from a registration instead of a pod.
	orphan bool
}

func events(list ...runner.Event) []runner.Event { return list }

var ruleTests = []ruleTest{
	{rule: "expectation-timeout", action: runner.Confirm},
	{rule: "orphaned-registration", action: runner.Confirm, after: 10 * time.Second, orphan: true},
	{rule: "adopt", action: runner.Adopt, events: events(pod(func(p *runner.Pod) { p.Detached = true }), idle)},
	{rule: "cordon", action: runner.Cordon, events: events(pod(longLived, terminating), busy)},
	{rule: "pause-for-drain", action: runner.Cordon, after: time.Hour, events: events(pod(longLived, markedBusy), busy),
		inputs: func(in *runner.Inputs) { in.BlocksEviction, in.StartTimeout = true, 2*time.Hour }},
	{rule: "uncordon", action: runner.Uncordon, events: events(pod(longLived, func(p *runner.Pod) { p.MarkedCordoned = true }), idle)},
	{rule: "drain-timeout", action: runner.Deregister, after: 30 * time.Second, events: events(pod(markedBusy), busy),
		inputs: func(in *runner.Inputs) { in.DrainDeadline = start.Add(30 * time.Second) }},
	{rule: "finish-removal", action: runner.Delete, events: events(pod(), idle, deregistering, deregistered)},
	{rule: "delete-ended-pod", action: runner.Delete, events: events(pod(), busy, pod(crashed))},
	{rule: "shorten-grace-period", action: runner.Delete, events: events(pod(terminating), deregistering, deregistered)},
	{rule: "deregister-ended", action: runner.Deregister, events: events(pod(crashed))},
	{rule: "deregister-terminating", action: runner.Deregister, events: events(pod(terminating), idle)},
	{rule: "drain-without-github", action: runner.Delete, events: events(pod(markedBusy), busy),
		inputs: func(in *runner.Inputs) {
			in.DrainDeadline, in.CanCall, in.LockedOut = start.Add(time.Hour), false, true
		}},
	{rule: "selected-by-pool", action: runner.Deregister, events: events(pod(), idle),
		inputs: func(in *runner.Inputs) { in.Selection = selectedSurplus }},
	{rule: "start-timeout", action: runner.Deregister, after: 10 * time.Minute, events: events(pod())},
	{rule: "sidecar-failed", action: runner.Deregister, events: events(pod(func(p *runner.Pod) { p.Problem = sidecarProblem }), idle)},
	{rule: "no-exit-after-job", action: runner.Deregister, after: 45 * time.Second, events: events(pod(), jobEnded)},
	{rule: "no-exit-after-job", action: runner.Deregister, after: 45 * time.Second, events: events(pod(markedBusy), busy, unlisted)},
	{rule: "offline-timeout", action: runner.Deregister, after: 10 * time.Minute, events: events(pod(longLived), idle, unlisted)},
	{rule: "busy-label", action: runner.Mark, events: events(pod(), busy)},
}

func (tt ruleTest) nextStep(at time.Time) (runner.Step, bool) {
	r := runner.Discovered("a", start)
	if tt.orphan {
		r = runner.Orphan("a", start)
	}
	for _, event := range tt.events {
		r.Apply(event, start)
	}
	in := runner.Inputs{Now: at, ListedAt: at, CanCall: true, StartTimeout: 10 * time.Minute, DrainTimeout: time.Hour}
	if tt.inputs != nil {
		tt.inputs(&in)
	}
	return r.Next(&in, func(runner.Step) {})
}

func TestRules(t *testing.T) {
	for _, tt := range ruleTests {
		t.Run(tt.rule, func(t *testing.T) {
			if step, due := tt.nextStep(start.Add(tt.after - time.Second)); due && tt.after > 0 {
				t.Errorf("rule %s acts a second early", step.Rule)
			}
			if step, due := tt.nextStep(start.Add(tt.after)); !due || step.Rule != tt.rule || step.Action != tt.action {
				t.Errorf("the step is %+v, want %s", step, tt.action)
			}
		})
	}
}

func TestEveryRuleHasATest(t *testing.T) {
	for _, rule := range runner.Rules {
		if !slices.ContainsFunc(ruleTests, func(tt ruleTest) bool { return tt.rule == rule.Name }) {
			t.Errorf("ruleTests has no row for %s", rule.Name)
		}
	}
}

func TestARestartReplacesTheRunAndDropsAnswersAboutTheOldOne(t *testing.T) {
	r := runner.Discovered("a", start)
	for _, event := range events(pod(longLived), idle, deregistering, pod(longLived, func(p *runner.Pod) { p.Restarts = 1 }), deregistered) {
		r.Apply(event, start)
	}
	if run := r.Run; run.Number != 1 || run.Activity != runner.Connecting || run.Registration.State != runner.Unconfirmed || run.Registration.ID != 0 {
		t.Errorf("the new run is %+v", run)
	}
}

// The kubelet may restart the container before it hears of the deletion, and would then take the shorter period.
func TestATerminatingPodThatMayRestartKeepsItsGracePeriod(t *testing.T) {
	for kind, exitCode := range map[runner.Kind]int{runner.TokenAlways: 0, runner.TokenOnFailure: 1} {
		exited := func(p *runner.Pod) { p.Kind, p.Phase, p.ExitCode = kind, runner.Ended, exitCode }
		tt := ruleTest{events: events(pod(longLived, terminating, exited), deregistering, deregistered)}
		if step, due := tt.nextStep(start.Add(time.Minute)); due {
			t.Errorf("rule %s acts on a pod of kind %s", step.Rule, kind)
		}
	}
}

func TestApplyReturnsEachTransitionOnce(t *testing.T) {
	r := runner.Discovered("a", start)
	r.Apply(pod(), start)
	want := []runner.Transition{{From: runner.Connecting, To: runner.Working}}
	if got := r.Apply(busy, start); !slices.Equal(got, want) {
		t.Errorf("the transitions are %v, want %v", got, want)
	}
	if again := r.Apply(busy, start); len(again) > 0 {
		t.Errorf("the same list causes %v", again)
	}
}

func TestALateCreateIsRuledOutOnlyByAReadAfterItsDeadline(t *testing.T) {
	r, create := runner.New("a", start), &runner.Action{Type: runner.Create}
	unanswered := runner.Result{Problem: sidecarProblem, Ambiguous: true}
	for range 2 {
		r.Apply(runner.ActionBegan{Action: create}, start)
		r.Apply(runner.ActionEnded{Action: create, Result: unanswered}, start)
	}
	later := start.Add(time.Minute)
	// The informer lags, and still shows a pod that has gone.
	r.Apply(pod(crashed, func(p *runner.Pod) { p.Deadline, p.RunningContainers = start, "" }), later)
	if step, _ := r.Next(&runner.Inputs{Now: later}, func(runner.Step) {}); !r.Counts(later) || step.Action != runner.Confirm {
		t.Errorf("the runner counts: %t, and its step is %+v", r.Counts(later), step)
	}
	r.Apply(runner.ActionEnded{Action: &runner.Action{Type: runner.Confirm, Began: later}, Result: runner.Result{Gone: true}}, later)
	if r.Counts(later) {
		t.Error("the runner still counts after the read")
	}
}

func TestThePodOfALateCreateDoesNotInheritTheFirstPodsJob(t *testing.T) {
	r, later := runner.Discovered("a", start), start.Add(time.Minute)
	r.Apply(pod(), start)
	r.Apply(pod(func(p *runner.Pod) { p.UID = "second" }), later)
	r.Apply(runner.JobReported{Job: demand.Job{ID: "1", StartedAt: start, FinishedAt: later}}, later)
	if r.Run.Activity != runner.Connecting {
		t.Errorf("the second pod is %s", r.Run.Activity)
	}
}

func TestARestartedPodIsLookedUpSoonAfterItsDeadRegistrationGoes(t *testing.T) {
	answer := func(answer runner.Answer) runner.Event {
		action := &runner.Action{Type: runner.Deregister, Run: 1, Began: start}
		return runner.ActionEnded{Action: action, Result: runner.Result{Answer: answer}}
	}
	refused := answer(runner.AnswerBusy)
	r := runner.Discovered("a", start)
	for _, event := range events(pod(longLived), pod(longLived, func(p *runner.Pod) { p.Restarts = 1 }), refused, refused, refused, answer(runner.AnswerRemoved)) {
		r.Apply(event, start)
	}
	if failures := r.Retries[runner.Deregister].Failures; failures != 1 {
		t.Errorf("the next lookup waits as after %d failures", failures)
	}
}
