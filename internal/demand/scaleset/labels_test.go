package scaleset

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func (f *fixture) awaitLabels(s *Source, labels ...string) {
	f.t.Helper()
	f.await("the labels", func() bool {
		d := s.Read()
		return slices.Equal(f.set().Labels, labels) && d.Notice == nil && d.Problem == nil && !d.Standby
	})
}

func (f *fixture) awaitNotice(s *Source, parts ...string) {
	f.t.Helper()
	f.await("a notice that says "+strings.Join(parts, " and "), func() bool {
		d := s.Read()
		return d.Problem == nil && d.Notice != nil && d.Notice.Reason == v1alpha1.ReasonLabelsDropped &&
			!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(d.Notice.Error(), part) })
	})
}

func TestLabelsChangeOnAnIdleSet(t *testing.T) {
	for _, mode := range []fakegithub.PatchLabelsMode{fakegithub.LabelsIgnored, fakegithub.LabelsEchoed, fakegithub.LabelsApplied} {
		t.Run("PATCH "+string(mode), func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.Set(func(s *fakegithub.Settings) { s.PatchLabels = mode })
				id := f.addSet("ci", "prod")
				s := f.start(Options{Capacity: 5, Labels: []string{"gpu"}})
				f.awaitLabels(s, "ci", "gpu")
				if kept := f.set().ID == id; kept != (mode == fakegithub.LabelsApplied) {
					t.Errorf("the set was kept: %v", kept)
				}
				f.runJob(s, "ci-1")
			})
		})
	}
}

func TestLabelsWaitUntilTheSetHasNoJobAndNoRunner(t *testing.T) {
	for _, mode := range []fakegithub.PatchLabelsMode{fakegithub.LabelsIgnored, fakegithub.LabelsEchoed} {
		t.Run("PATCH "+string(mode), func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				f.Set(func(s *fakegithub.Settings) { s.PatchLabels, s.GetStatistics = mode, fakegithub.StatisticsZero })
				first := f.listen(5, "prod")
				job := f.runJob(first, "ci-1")
				spare, err := first.GenerateJIT(t.Context(), "ci-2")
				f.check(err)
				<-first.Close()
				id := f.set().ID
				kept := func(d demand.Demand) bool { return f.set().ID == id && !d.Standby }

				s := f.listen(5)
				f.awaitNotice(s, "prod", "spec.suspend")
				f.holds(s, 2*time.Minute, kept)
				f.ReleaseJob(job)
				f.holds(s, 2*time.Minute, kept)
				f.RemoveRunner(spare.RunnerID)
				time.Sleep(time.Minute)
				f.awaitLabels(s, "ci")
			})
		})
	}
}

func TestLabelsThatGitHubDropsAreNamedAndCostOneNewSetAtMost(t *testing.T) {
	for name, tt := range map[string]struct {
		prepare func(*fixture)
		says    string
		created int
	}{
		"on a new set": {func(f *fixture) { f.Set(func(s *fakegithub.Settings) { s.OldGHES = true }) }, "3.21", 1},
		"on an old set": {func(f *fixture) {
			f.Set(func(s *fakegithub.Settings) { s.OldGHES = true })
			f.addSet()
		}, "3.21", 1},
		"with an error": {func(f *fixture) {
			f.addSet()
			f.AddFault(fakegithub.Fault{Operation: fakegithub.OpUpdateScaleSet, Status: 400, Message: "Too long"})
		}, "Too long", 0},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				tt.prepare(f)
				s := f.listen(1, "linux", "x64")
				f.awaitNotice(s, "linux, x64", tt.says)
				time.Sleep(10 * time.Minute)
				if created := f.sent(fakegithub.OpCreateScaleSet); created != tt.created {
					t.Errorf("created %d sets, want %d", created, tt.created)
				}
			})
		})
	}
}

func TestASetThatCannotBeDeletedServesJobsUnderItsOldLabels(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		f.addSet("ci", "prod")
		allow := f.AddFault(fakegithub.Fault{Operation: fakegithub.OpDeleteScaleSet, Status: 400})
		s := f.start(Options{Capacity: 5})
		f.await("an attempt", func() bool { return f.sent(fakegithub.OpDeleteScaleSet) > 0 })
		time.Sleep(10 * time.Second)
		f.ReleaseJob(f.runJob(s, "ci-1"))
		allow()
		time.Sleep(deletionInterval + time.Minute)
		f.awaitLabels(s, "ci")
	})
}

func TestAJobThatArrivesAsTheSetIsAboutToBeDeletedKeepsTheSet(t *testing.T) {
	for delay := time.Duration(0); delay < 4*time.Second; delay += 50 * time.Millisecond {
		withFixture(t, func(t *testing.T, f *fixture) {
			<-f.listen(5, "prod").Close()
			old := f.set().ID
			f.Set(func(s *fakegithub.Settings) { s.Latency = 100 * time.Millisecond })
			s := f.start(Options{Capacity: 5})
			time.Sleep(delay)
			job := f.queue(1)[0]
			assignedTo := f.Job(job).ScaleSetID
			f.awaitDemand(s, 1, 0)
			if assignedTo == old && f.set().ID != old {
				t.Errorf("a job that came after %s lost its set", delay)
			}
		})
	}
}
