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
)

var (
	names      = pool.NewNames("ci", "uid")
	failure    = problem.New(v1alpha1.ReasonWriteFailed, "it failed")
	outage     = problem.New(v1alpha1.ReasonGitHubUnreachable, "GitHub is down")
	removed    = pool.Outcome{Deregistration: github.Removed}
	refused    = pool.Outcome{Deregistration: github.StillBusy}
	noneOfThat = pool.Outcome{Deregistration: github.AlreadyGone}
)

// fixture plays a pool round by round. The test says what the world shows, and answers each action.
type fixture struct {
	pool.Facts
	t      *testing.T
	now    time.Time
	memory *pool.Memory
	// runners is what the next list shows.
	runners map[string]github.Runner
	plan    pool.Plan
}

func newPool(t *testing.T, size pool.Size, inherited ...string) *fixture {
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	return &fixture{
		t: t, now: now, runners: map[string]github.Runner{},
		memory: pool.NewMemory(names, rand.New(rand.NewPCG(1, 2)), inherited, now),
		Facts: pool.Facts{
			Hash: "new", Connected: true,
			Settings: pool.Settings{Size: size, Period: time.Minute, StartTimeout: 10 * time.Minute, DrainTimeout: time.Hour},
		},
	}
}

func jit(p *pool.Pod) {
	p.JIT, p.OneJob, p.MayRestart, p.RunnerID = true, true, false, int64(p.Revision)
}
func outdated(p *pool.Pod) { p.Hash = "old" }

// addPod adds a running pod that GitHub does not list. Later ones are younger.
func (f *fixture) addPod(name string, edits ...func(*pool.Pod)) {
	serial := len(f.Pods) + 1
	created := f.now.Add(time.Duration(serial-100) * time.Second)
	p := pool.Pod{
		Name: name, UID: types.UID(name), Revision: uint64(serial), Hash: f.Hash, Phase: pool.Running,
		MayRestart: true, Guard: pool.WaitsForJob, Created: created, Scheduled: created,
	}
	for _, edit := range edits {
		edit(&p)
	}
	f.Pods = append(f.Pods, p)
}

// addRunner adds a pod whose runner is online and idle.
func (f *fixture) addRunner(name string, edits ...func(*pool.Pod)) {
	f.addPod(name, edits...)
	f.runners[name] = github.Runner{ID: int64(len(f.Pods)), Name: name, Online: true}
}

func (f *fixture) setBusy(name string, busy bool) {
	runner := f.runners[name]
	runner.Busy = busy
	f.runners[name] = runner
	f.edit(name, func(p *pool.Pod) { p.MarkedBusy = busy })
}

func (f *fixture) edit(name string, edit func(*pool.Pod)) {
	p := &f.Pods[f.indexOf(name)]
	p.Revision += 100
	edit(p)
}

func (f *fixture) vanish(name string) {
	i := f.indexOf(name)
	f.Vanished = append(f.Vanished, f.Pods[i])
	f.Pods = slices.Delete(f.Pods, i, i+1)
}

func (f *fixture) indexOf(name string) int {
	return slices.IndexFunc(f.Pods, func(p pool.Pod) bool { return p.Name == name })
}

// after lets time pass, reads the list unless GitHub is down, and plays a round.
func (f *fixture) after(wait time.Duration) []pool.Action {
	f.now = f.now.Add(max(wait, time.Millisecond))
	if f.Listing.Problem == nil {
		f.Listing = github.Listing{At: f.now, Runners: maps.Clone(f.runners)}
	}
	if f.Settings.HasSource && f.Demand.Problem == nil {
		f.Demand.At = f.now
	}
	f.plan = pool.Decide(f.memory.Observe(f.Facts, f.now), f.now)
	f.Vanished = nil
	return f.memory.Begin(f.plan, f.now)
}

// expect plays a round whose actions must be the given ones, such as "deregister a" or, for any runner, "create".
func (f *fixture) expect(wait time.Duration, want ...string) []pool.Action {
	f.t.Helper()
	actions := f.after(wait)
	var got []string
	for _, a := range actions {
		got = append(got, string(a.Verb)+" "+a.Runner)
	}
	if !slices.EqualFunc(got, want, func(got, want string) bool { return got == want || strings.HasPrefix(got, want+" ") }) {
		f.t.Fatalf("the pool does %q, want %q", got, want)
	}
	return actions
}

func (f *fixture) answer(actions []pool.Action, outcome pool.Outcome) {
	f.now = f.now.Add(time.Millisecond)
	for _, a := range actions {
		f.memory.Finish(a, outcome, f.now)
	}
}

// made answers creates with pods that the cache does not show yet.
func (f *fixture) made(actions []pool.Action, phase pool.Phase) {
	for _, a := range actions {
		p := pool.Pod{Name: a.Runner, UID: types.UID(a.Runner), Revision: 1, Hash: f.Hash, Phase: phase, JIT: phase == pool.Gated, Created: f.now}
		f.memory.Finish(a, pool.Outcome{Pod: &p}, f.now)
	}
}

func (f *fixture) wantFault(want v1alpha1.Reason) {
	f.t.Helper()
	if got := reasonOf(f.plan.Summary.Fault); got != want {
		f.t.Errorf("the fault is %q (%v), want %q", got, f.plan.Summary.Fault, want)
	}
}

func reasonOf(p *problem.Problem) v1alpha1.Reason {
	if p == nil {
		return ""
	}
	return p.Reason
}

func (f *fixture) news(what pool.Happening) []pool.News {
	return slices.DeleteFunc(f.memory.News(), func(n pool.News) bool { return n.What != what })
}
