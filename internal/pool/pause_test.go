package pool_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// withOneBusyRunner returns a full pool, with a disruption budget, whose long-lived runner has just begun to work.
func withOneBusyRunner(t *testing.T) *fixture {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.Settings.BlocksEviction = true
	f.addRunner("a", func(p *runner.Pod) { p.MarkedBusy = true })
	f.runners["a"] = github.Runner{ID: 1, Online: true, Busy: true, Labels: github.NewLabels(nil, []string{"ci"})}
	f.expect(0)
	return f
}

// turns shows the runner busy or idle after a wait, and carries out the change of its label.
func (f *fixture) turns(wait time.Duration, busy bool) {
	f.t.Helper()
	entry := f.runners["a"]
	entry.Busy = busy
	f.runners["a"] = entry
	marks := f.expect(wait, "mark a")
	f.edit("a", func(p *runner.Pod) { p.MarkedBusy = busy })
	f.answer(marks, runner.Result{})
}

// uncordoned carries out the runner's uncordon.
func (f *fixture) uncordoned(actions []runner.Action) {
	f.edit("a", func(p *runner.Pod) { p.MarkedCordoned = false })
	f.answer(actions, runner.Result{})
}

func TestARunnerWithABacklogPausesSoThatADrainCanEvictIt(t *testing.T) {
	f := withOneBusyRunner(t)
	f.turns(30*time.Minute, false)
	f.turns(2*time.Second, true)
	f.expect(29 * time.Minute)
	f.cordoned(f.expect(time.Minute, "cordon a"))
	f.expect(10 * time.Minute)

	f.turns(time.Minute, false)
	f.expect(29 * time.Second)
	f.uncordoned(f.expect(time.Second, "uncordon a"))
	f.turns(time.Second, true)
	f.expect(59 * time.Minute)
	f.expect(time.Minute, "cordon a")
}

func TestARunnerThatHadABreakDoesNotPause(t *testing.T) {
	f := withOneBusyRunner(t)
	f.turns(50*time.Minute, false)
	f.turns(20*time.Second, true)
	f.expect(50 * time.Minute)
}

func TestACordonThatBringsNoPauseIsLiftedAndTriedAgain(t *testing.T) {
	f := withOneBusyRunner(t)
	f.cordoned(f.expect(time.Hour, "cordon a"))
	f.expect(59 * time.Minute)
	f.uncordoned(f.expect(time.Minute, "uncordon a"))
	f.expect(59 * time.Minute)
	f.expect(time.Minute, "cordon a")
}

func TestNoRunnerPausesWithoutADisruptionBudget(t *testing.T) {
	f := withOneBusyRunner(t)
	f.cordoned(f.expect(time.Hour, "cordon a"))
	f.Settings.BlocksEviction = false
	f.uncordoned(f.expect(0, "uncordon a"))
	f.expect(time.Minute)
}

func TestAPoolBlocksEvictionUnlessItsSpecSaysNot(t *testing.T) {
	for field, want := range map[*bool]bool{nil: true, new(true): true, new(false): false} {
		spec := v1alpha1.GithubActionRunnerSpec{Organization: "acme", MaxRunners: 1, DisruptionBudget: field}
		if got, err := pool.ParseSettings(&v1alpha1.GithubActionRunner{Spec: spec}); err != nil || got.BlocksEviction != want {
			t.Errorf("BlocksEviction is %t (%v), want %t", got.BlocksEviction, err, want)
		}
	}
}
