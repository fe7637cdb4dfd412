package pool_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/schedule"
)

const idleWindow = time.Hour

// newWindowPool returns an ephemeral pool with a source of demand. It creates no pod, so that a test need answer none.
func newWindowPool(t *testing.T, idle int) *fixture {
	f := newPool(t, pool.Size{Max: 100, Idle: idle})
	f.Settings.HasSource, f.Settings.OneJob, f.Settings.IdleWindow, f.Settings.Period = true, true, idleWindow, 24*time.Hour
	f.Unprepared = true
	return f
}

// burst lets time pass, and has jobs come and go.
func (f *fixture) burst(wait time.Duration, jobs int) {
	f.Demand.Queued = jobs
	f.after(wait)
	f.Demand.Queued = 0
	f.after(0)
}

func (f *fixture) wantSpares(wait time.Duration, want int, why string) {
	f.t.Helper()
	f.after(wait)
	sum := f.plan.Summary
	if sum.Spares.Desired != want || sum.Size.Idle != want || !strings.Contains(sum.Spares.Why, why) {
		f.t.Fatalf("the pool wants %d spares, and reports %+v; want %d and %q", sum.Size.Idle, sum.Spares, want, why)
	}
}

func TestSparesFollowABurstHalveAndFallToNone(t *testing.T) {
	f := newWindowPool(t, 10)
	f.wantSpares(0, 0, "No job has come")
	f.Demand.Queued = 5
	f.wantSpares(time.Minute, 5, "a burst of 5.")
	if f.plan.Summary.Desired != 10 {
		t.Errorf("the pool wants %d runners for 5 jobs and 5 spares", f.plan.Summary.Desired)
	}
	came := f.now
	f.Demand.Queued = 0
	for _, step := range []struct {
		at            time.Duration
		before, after int
	}{{idleWindow / 2, 5, 3}, {idleWindow, 3, 0}} {
		f.wantSpares(came.Add(step.at-time.Second).Sub(f.now), step.before, "")
		if !f.plan.RequeueAt.Equal(came.Add(step.at)) {
			t.Errorf("the pool next decides %s after the burst, want %s", f.plan.RequeueAt.Sub(came), step.at)
		}
		f.wantSpares(time.Second, step.after, "")
	}
	if record := f.plan.Summary.Spares.Record; record != nil {
		t.Errorf("a quiet pool keeps the hints %+v", record)
	}
}

func TestEachJobWeighsTheSameInTheAverageBurst(t *testing.T) {
	f := newWindowPool(t, 50)
	f.burst(0, 10)
	for range 10 {
		f.burst(2*time.Minute, 1)
	}
	f.wantSpares(0, 6, "a burst of 6.")
	f.burst(25*time.Minute, 1)
	f.wantSpares(16*time.Minute, 1, "a burst of 1.")
}

func TestOnlyAJobRaisesTheSpares(t *testing.T) {
	f := newWindowPool(t, 50)
	for range 8 {
		f.burst(2*time.Minute, 1)
	}
	f.burst(40*time.Minute, 8)
	f.wantSpares(0, 5, "")
	record := f.plan.Summary.Spares.Record
	f.wantSpares(25*time.Minute, 5, "")
	if got := f.plan.Summary.Spares.Record; !reflect.DeepEqual(got, record) {
		t.Errorf("with no job, the hints went from %+v to %+v", record, got)
	}
}

func TestABurstLastsAsLongAsARunnerTakesToStart(t *testing.T) {
	for start, want := range map[time.Duration]int{10 * time.Second: 2, 3 * time.Minute: 6} {
		f := newWindowPool(t, 50)
		f.addPod("a", jit, func(p *runner.Pod) { p.Created = f.now })
		f.after(0)
		f.Pods = nil
		f.addRunner("a", jit, func(p *runner.Pod) { p.Created = f.now })
		f.after(start)
		for range 3 {
			f.burst(70*time.Second, 2)
		}
		f.wantSpares(0, want, "")
	}
}

func TestAJobThatFollowsAnotherUsesUpOnlyAOneJobRunner(t *testing.T) {
	for oneJob, want := range map[bool]int{true: 4, false: 1} {
		f := newWindowPool(t, 50)
		f.Settings.OneJob = oneJob
		f.after(0)
		f.Demand.Running, f.Demand.Jobs = 1, map[string]demand.Job{}
		for i := range 3 {
			f.after(time.Second)
			// One poll shows a job's end and the next one's arrival, so the counts stay as they are.
			f.Demand.Jobs[fmt.Sprint("gone-", i)] = demand.Job{ID: fmt.Sprint(i), FinishedAt: f.now}
		}
		f.after(time.Second)
		f.wantSpares(time.Second, want, "")
	}
}

func TestAnEndThatIsReportedAfterTheCountFellIsNoArrival(t *testing.T) {
	f := newWindowPool(t, 50)
	f.Demand.Running, f.Demand.Jobs = 3, map[string]demand.Job{}
	f.after(0)
	f.Demand.Running = 1
	f.after(time.Second)
	f.Demand.Jobs["a"], f.Demand.Jobs["b"] = demand.Job{ID: "1", FinishedAt: f.now}, demand.Job{ID: "2", FinishedAt: f.now}
	f.wantSpares(30*time.Second, 0, "No job has come")
	// The fall explains no later end: here one job ends and another comes.
	f.Demand.Jobs["c"] = demand.Job{ID: "3", FinishedAt: f.now}
	f.wantSpares(time.Second, 1, "a burst of 1.")
}

func TestABacklogOfEndsFromBeforeARestartIsNoBurst(t *testing.T) {
	f := newWindowPool(t, 50)
	f.after(0)
	f.Demand.Jobs = map[string]demand.Job{"a": {ID: "1", FinishedAt: f.now.Add(-time.Minute)}}
	f.wantSpares(time.Second, 0, "No job has come")
}

func TestTheLimitsInForceBoundTheSpares(t *testing.T) {
	f := newWindowPool(t, 4)
	f.burst(0, 9)
	f.wantSpares(0, 4, "but idleRunners allows 4")
	var err error
	if f.Settings.Schedules, err = schedule.Parse([]v1alpha1.Schedule{{Name: "day", Start: "0 0 * * *", Duration: "10h", IdleRunners: new(7)}}); err != nil {
		t.Fatal(err)
	}
	f.wantSpares(0, 7, `idleRunners of schedule "day" allows 7`)
	f.Settings.Size.Max = 5
	f.wantSpares(0, 5, "maxRunners allows 5")
	f.Settings.Suspend = true
	f.wantSpares(0, 0, "suspended")
	f.Settings.Suspend, f.Settings.Size.Min = false, 2
	if f.wantSpares(idleWindow, 0, "No job"); f.plan.Summary.Desired != 2 {
		t.Errorf("a quiet pool wants %d runners, and not its minimum", f.plan.Summary.Desired)
	}
}

func TestAPoolWithNoSourceGrowsWhileNoRunnerIsIdleAndKeepsOneSpare(t *testing.T) {
	f := newWindowPool(t, 10)
	f.Settings.HasSource, f.Settings.OneJob = false, false
	f.wantSpares(0, 1, "One spare stays")
	for i := range 3 {
		name := fmt.Sprint("r", i)
		f.addRunner(name)
		f.setBusy(name, true)
		f.wantSpares(2*time.Minute, i+1, "")
	}
	f.addRunner("last")
	f.after(2 * time.Minute)
	f.setBusy("last", true)
	f.wantSpares(2*time.Minute, 3, "a burst of 3.")
	f.wantSpares(idleWindow, 1, "One spare stays")
}

func TestARestartTakesOverTheRecordAndCountsNoJobTwice(t *testing.T) {
	old := newWindowPool(t, 50)
	old.burst(0, 6)
	f := newWindowPool(t, 50)
	f.now, f.HintedBursts = old.now.Add(10*time.Minute), old.plan.Summary.Spares.Record
	f.Demand.Queued, f.Demand.Running = 2, 20
	f.wantSpares(0, 6, "a burst of 6.")
	f.wantSpares(20*time.Minute, 3, "halves")
	f.wantSpares(30*time.Minute, 0, "")
	f.wantSpares(0, 0, "")

	unhinted := newWindowPool(t, 50)
	unhinted.Demand.Queued, unhinted.Demand.Running = 2, 20
	unhinted.wantSpares(0, 2, "")
}

func TestFalseHintsCostAtMostIdleRunnersForOneWindow(t *testing.T) {
	f := newWindowPool(t, 3)
	f.HintedBursts = []pool.Bursts{
		{LastJobAt: f.now.AddDate(1, 0, 0), Jobs: 1, SizeSum: 1 << 40}, {LastJobAt: f.now}, {LastJobAt: f.now, Jobs: -1, SizeSum: 1},
		{LastJobAt: f.now, Jobs: 1, SizeSum: 1<<63 - 1},
	}
	f.wantSpares(0, 3, "")
	f.wantSpares(idleWindow, 0, "")
}

func TestTheRecordFitsTheHintsHoweverJobsAndEditsCome(t *testing.T) {
	const maxItems = 20
	random := rand.New(rand.NewPCG(1, 1))
	f := newWindowPool(t, 50)
	for i := range 5000 {
		if i%500 == 0 {
			f.Settings.IdleWindow = time.Duration(1+random.IntN(600)) * time.Minute
		}
		f.burst(time.Duration(random.IntN(200))*time.Second, 1+random.IntN(5))
		if spares := f.plan.Summary.Spares; len(spares.Record) > maxItems || spares.Desired < 1 {
			t.Fatalf("after %d bursts, the pool reports %+v", i+1, spares)
		}
	}
}

func TestWithNoWindowTheSparesAreFixedAndNothingIsReported(t *testing.T) {
	f := newWindowPool(t, 3)
	f.burst(0, 1)
	f.Settings.IdleWindow = 0
	if f.after(0); f.plan.Summary.Desired != 3 || f.plan.Summary.Spares != nil {
		t.Errorf("the pool wants %d runners, and reports %+v", f.plan.Summary.Desired, f.plan.Summary.Spares)
	}
}
