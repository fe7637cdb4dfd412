package pool_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// withSurplus returns a pool that wants one runner, and has the idle ones a and then b.
func withSurplus(t *testing.T) *fixture {
	f := newPool(t, pool.Size{Min: 1, Max: 5})
	f.addRunner("a")
	f.addRunner("b")
	return f
}

func TestAPodIsDeletedOnlyOnceGitHubHasAgreed(t *testing.T) {
	f := withSurplus(t)
	asked := f.expect(0, "deregister a")
	f.expect(time.Second)
	f.answer(asked, removed)
	if f.expect(0, "delete a")[0].Grace != runner.ShortGrace {
		t.Error("a deregistered pod got its full grace period")
	}
}

func TestARefusalOutweighsAListThatSaysIdle(t *testing.T) {
	f := withSurplus(t)
	f.answer(f.expect(0, "deregister a"), refused)
	if !f.expect(0, "deregister b", "mark a")[1].Busy {
		t.Error("the runner that has a job is not marked busy")
	}
}

func TestAFailedDeregistrationDeletesNothing(t *testing.T) {
	f := withSurplus(t)
	f.setBusy("b", true)
	f.answer(f.expect(0, "deregister a"), runner.Result{Problem: outage})
	f.expect(time.Second, "deregister a")
}

func TestWhoGoesAndWhen(t *testing.T) {
	tests := []struct {
		name    string
		prepare func(*fixture)
		want    []string
	}{
		{"the youngest goes first under MostRecent", func(f *fixture) { f.Settings.NewestFirst = true }, []string{"deregister b"}},
		{"a busy runner stays", func(f *fixture) { f.setBusy("a", true) }, []string{"deregister b"}},
		{"nobody goes before minTtl", func(f *fixture) { f.Settings.MinTTL = time.Hour }, nil},
		{"nobody goes before scaleDownDelay", func(f *fixture) { f.Settings.ScaleDownDelay = time.Minute }, nil},
		{"a lowered maxRunners holds at once", func(f *fixture) {
			f.Settings.Size.Max, f.Settings.MinTTL, f.Settings.ScaleDownDelay = 1, time.Hour, time.Hour
		}, []string{"deregister a"}},
		{"nobody goes on a stale count of jobs", func(f *fixture) { f.Settings.HasSource, f.Demand.Problem = true, outage }, nil},
		{"nobody goes while a job waits", func(f *fixture) { f.Settings.HasSource, f.Demand.Queued = true, 1 }, nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := withSurplus(t)
			tt.prepare(f)
			f.expect(0, tt.want...)
		})
	}
}

func TestNothingShrinksWhileTheListCannotBeRead(t *testing.T) {
	f := withSurplus(t)
	f.Settings.Size.Min = 2
	f.expect(0)
	f.Settings.Size.Min, f.Listing.Problem = 1, outage
	f.expect(0)
	f.wantFault(outage.Reason)
}

func TestAPodThatMayWorkUnderItsOwnNameKeepsItsGracePeriod(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a")
	f.expect(0)
	f.answer(f.expect(f.Settings.StartTimeout, "deregister a"), notFound)
	if f.expect(0, "delete a")[0].Grace == runner.ShortGrace {
		t.Error("the pod's preStop hook would be cut short")
	}
}

func TestSuchAPodIsLeftAloneIfItHasNoHook(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addPod("a", func(p *runner.Pod) { p.Hook = runner.NoHook })
	f.expect(0)
	f.expect(time.Hour)
}

func TestOneNewRunnerMustComeOnlineBeforeIdleOnesGo(t *testing.T) {
	f := newPool(t, pool.Size{Min: 2, Max: 5})
	f.addRunner("a", outdated)
	f.addRunner("b", outdated)
	trial := f.expect(0, "create")
	f.addPod(trial[0].Runner)
	f.answer(trial, runner.Result{Pod: &f.Pods[2]})
	f.expect(time.Minute)
	f.runners[trial[0].Runner] = github.Runner{ID: 3, Online: true}
	f.expect(0, "deregister a")
}

func TestOnlyOurOwnOfflineOrphansAreRemoved(t *testing.T) {
	f := newPool(t, pool.Size{Max: 5})
	orphan, online, namesake := names.New(), names.New(), runner.NewNames("ci", "another").New()
	f.runners = map[string]github.Runner{orphan: {ID: 1}, online: {ID: 2, Online: true}, namesake: {ID: 3}}
	f.expect(0)
	f.answer(f.expect(time.Minute, "confirm "+orphan), runner.Result{Gone: true})
	f.expect(0, "deregister "+orphan)
}

func TestAPodThatIsDeletedIsDeregisteredAtOnce(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.addRunner("a")
	f.expect(0)
	f.deletePod("a")
	f.expect(0, "create", "deregister a")
}
