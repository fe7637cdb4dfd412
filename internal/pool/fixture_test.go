package pool_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

var (
	names    = runner.NewNames("ci", "uid")
	failure  = problem.New(v1alpha1.ReasonWriteFailed, "it failed")
	outage   = problem.New(v1alpha1.ReasonGitHubUnreachable, "GitHub is down")
	removed  = runner.Result{Answer: runner.AnswerRemoved}
	refused  = runner.Result{Answer: runner.AnswerBusy}
	notFound = runner.Result{Answer: runner.AnswerNotFound}
)

// fixture plays a pool reconcile by reconcile. The test says what the world shows, and answers each action.
type fixture struct {
	pool.Observed
	t     *testing.T
	now   time.Time
	state *pool.State
	// runners is what the next list shows.
	runners map[string]github.Runner
	plan    pool.Plan
}

func newPool(t *testing.T, size pool.Size, initial ...string) *fixture {
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	return &fixture{
		t: t, now: now, runners: map[string]github.Runner{},
		state: pool.NewState(names, rand.New(rand.NewPCG(1, 2)), initial, now),
		Observed: pool.Observed{
			Hash: "new", Connected: true,
			Settings: pool.Settings{Size: size, Period: time.Minute, StartTimeout: 10 * time.Minute, DrainTimeout: time.Hour},
		},
	}
}

func jit(p *runner.Pod) {
	p.Kind, p.OneJob, p.RunnerID = runner.JIT, true, int64(p.Revision)
}
func outdated(p *runner.Pod) { p.Hash = "old" }

// addPod adds a running pod that GitHub does not list. Later ones are younger.
func (f *fixture) addPod(name string, edits ...func(*runner.Pod)) {
	serial := len(f.Pods) + 1
	created := f.now.Add(time.Duration(serial-100) * time.Second)
	p := runner.Pod{
		Name: name, UID: types.UID(name), Revision: uint64(serial), Hash: f.Hash, Phase: runner.Running,
		Kind: runner.TokenOnFailure, Hook: runner.DrainHook, Grace: time.Hour, RunningContainers: "runner", Created: created, Scheduled: created,
	}
	for _, edit := range edits {
		edit(&p)
	}
	f.Pods = append(f.Pods, p)
}

// addRunner adds a pod whose runner is online and idle.
func (f *fixture) addRunner(name string, edits ...func(*runner.Pod)) {
	f.addPod(name, edits...)
	f.runners[name] = github.Runner{ID: int64(len(f.Pods)), Name: name, Online: true}
}

func (f *fixture) setBusy(name string, busy bool) {
	entry := f.runners[name]
	entry.Busy = busy
	f.runners[name] = entry
	f.edit(name, func(p *runner.Pod) { p.MarkedBusy = busy })
}

func (f *fixture) edit(name string, edit func(*runner.Pod)) {
	p := &f.Pods[f.indexOf(name)]
	p.Revision += 100
	edit(p)
}

func (f *fixture) deletePod(name string) {
	i := f.indexOf(name)
	f.DeletedPods = append(f.DeletedPods, f.Pods[i])
	f.Pods = slices.Delete(f.Pods, i, i+1)
}

func (f *fixture) indexOf(name string) int {
	return slices.IndexFunc(f.Pods, func(p runner.Pod) bool { return p.Name == name })
}

// after lets time pass, reads the list unless GitHub is down, and plays a reconcile.
func (f *fixture) after(wait time.Duration) []runner.Action {
	f.now = f.now.Add(max(wait, time.Millisecond))
	if f.Listing.Problem == nil {
		f.Listing = github.Listing{At: f.now, Runners: maps.Clone(f.runners)}
	}
	if f.Settings.HasSource && f.Demand.Problem == nil {
		f.Demand.At = f.now
	}
	f.plan = pool.Decide(f.state.Observe(f.Observed, f.now), f.now)
	f.DeletedPods = nil
	return f.state.Begin(f.plan, f.now)
}

// expect plays a reconcile whose actions must be the given ones, such as "deregister a" or, for any runner, "create".
func (f *fixture) expect(wait time.Duration, want ...string) []runner.Action {
	f.t.Helper()
	actions := f.after(wait)
	var got []string
	for _, a := range actions {
		got = append(got, strings.ToLower(string(a.Type))+" "+a.Runner)
	}
	if !slices.EqualFunc(got, want, func(got, want string) bool { return got == want || strings.HasPrefix(got, want+" ") }) {
		f.t.Fatalf("the pool does %q, want %q", got, want)
	}
	return actions
}

func (f *fixture) answer(actions []runner.Action, result runner.Result) {
	f.now = f.now.Add(time.Millisecond)
	for _, a := range actions {
		f.state.Finish(a, result, f.now)
	}
}

// made answers creates with pods that the cache does not show yet.
func (f *fixture) made(actions []runner.Action, phase runner.Phase) {
	for _, a := range actions {
		p := runner.Pod{Name: a.Runner, UID: types.UID(a.Runner), Revision: 1, Hash: f.Hash, Phase: phase, Kind: runner.TokenOnce, Created: f.now}
		f.state.Finish(a, runner.Result{Pod: &p}, f.now)
	}
}

func (f *fixture) wantFault(want v1alpha1.Reason) {
	f.t.Helper()
	if got := reasonOf(f.plan.Summary.Faults); got != want {
		f.t.Errorf("the fault is %q (%v), want %q", got, f.plan.Summary.Faults, want)
	}
}

func (f *fixture) wantLimit(want v1alpha1.Reason) {
	f.t.Helper()
	if got := reasonOf(f.plan.Summary.Limits); got != want {
		f.t.Errorf("the limit is %q (%v), want %q", got, f.plan.Summary.Limits, want)
	}
}

func reasonOf(problems []*problem.Problem) v1alpha1.Reason {
	if len(problems) == 0 {
		return ""
	}
	return problems[0].Reason
}

func (f *fixture) events(what pool.EventType) []pool.Event {
	return slices.DeleteFunc(f.state.Events(), func(n pool.Event) bool { return n.Type != what })
}
