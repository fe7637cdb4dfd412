package pool_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// withBacklog returns a full pool of two long-lived runners that are always busy.
func withBacklog(t *testing.T) *fixture {
	f := newPool(t, pool.Size{Min: 1, Max: 2})
	for _, name := range []string{"a", "b"} {
		f.addRunner(name, func(p *runner.Pod) { p.MarkedBusy = true })
		f.runners[name] = github.Runner{ID: int64(len(f.Pods)), Online: true, Busy: true, Labels: github.NewLabels(nil, []string{"ci"})}
	}
	f.expect(0)
	return f
}

// cordoned carries out cordons.
func (f *fixture) cordoned(actions []runner.Action) {
	for _, a := range actions {
		f.edit(a.Runner, func(p *runner.Pod) { p.MarkedCordoned = true })
		entry := f.runners[a.Runner]
		entry.Labels = github.Labels{}
		f.runners[a.Runner] = entry
	}
	f.answer(actions, runner.Result{})
}

func TestBusyLongLivedRunnersThatAreToGoAreCordonedAndNotDeleted(t *testing.T) {
	tests := []struct {
		name               string
		change             func(*fixture)
		cordon, deregister []string
	}{
		{"suspend", func(f *fixture) { f.Settings.Suspend = true }, []string{"cordon a", "cordon b"}, []string{"deregister a", "deregister b"}},
		{"delete", func(f *fixture) { f.DeletedAt = f.now }, []string{"cordon a", "cordon b"}, []string{"deregister a", "deregister b"}},
		{"lower maxRunners", func(f *fixture) { f.Settings.Size.Max = 1 }, []string{"cordon a"}, []string{"deregister a"}},
		{"change the template", func(f *fixture) { f.Hash = "newer" }, []string{"cordon a", "cordon b"}, []string{"deregister a"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := withBacklog(t)
			tt.change(f)
			f.cordoned(f.expect(0, tt.cordon...))
			for range 3 {
				f.answer(f.expect(30*time.Second, tt.deregister...), refused)
			}
			f.expect(0)
			said := slices.Concat(f.plan.Summary.Faults, f.plan.Summary.Limits)
			if said = append(said, f.plan.Summary.Progress); !strings.Contains(said[0].Error()+said[len(said)-1].Error(), "default labels") {
				t.Errorf("the status does not say why the runners stay: %v", said)
			}
		})
	}
}

func TestResumingRestoresTheLabels(t *testing.T) {
	f := withBacklog(t)
	f.Settings.Suspend = true
	f.cordoned(f.after(0))
	f.answer(f.after(0), refused)
	f.Settings.Suspend = false
	if got := f.expect(0, "uncordon a", "uncordon b")[0].Labels; !slices.Equal(got, []string{"ci"}) {
		t.Errorf("the labels restored are %q", got)
	}
}

func TestANewSpecThatCannotStartGivesTheOldRunnersTheirLabelsBack(t *testing.T) {
	f := withBacklog(t)
	f.Settings.Size.Max, f.Hash = 3, "newer"
	actions := f.expect(0, "create", "cordon a", "cordon b")
	f.cordoned(actions[1:])
	f.answer(actions[:1], runner.Result{Problem: failure})
	f.expect(0, "uncordon a", "uncordon b")
}

func TestARunnerThatAnEarlierOperatorCordonedIsReplaced(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a", func(p *runner.Pod) { p.MarkedCordoned = true })
	f.expect(0, "deregister a")
}

func TestOldRunnersKeepTheirLabelsWhileAPodOnADeadNodeBlocksTheNewSpec(t *testing.T) {
	f := withBacklog(t)
	f.edit("b", func(p *runner.Pod) { p.Deadline, p.NodeSilent = f.now.Add(time.Hour), true })
	f.Hash = "newer"
	f.expect(0, "cordon b")
}
