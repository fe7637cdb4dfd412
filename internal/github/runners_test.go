package github

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestARunnersLifeInEveryScope(t *testing.T) {
	for _, scope := range []Scope{acme, acmeWeb, acmeCorp} {
		t.Run(scope.String(), func(t *testing.T) {
			f := newFixture(t)
			c := f.open(scope)
			jit, err := c.GenerateJIT(t.Context(), "ci-1", ciLabels, "")
			check(t, err)
			if stored, _ := f.Runner("ci-1"); stored.ID != jit.RunnerID || Scope(stored.Scope) != scope || jit.Config == "" {
				t.Fatalf("GitHub has %+v, we have %v", stored, jit)
			}
			f.SetOnline(jit.RunnerID, true)
			f.SetBusy(jit.RunnerID, true)
			if got, found, err := c.FindRunner(t.Context(), "ci-1"); !found || got.ID != jit.RunnerID || !got.Online || !got.Busy {
				t.Errorf("FindRunner() = %+v, %v, %v", got, found, err)
			}
			f.ResetRequests()
			for _, want := range []Deregistration{StillBusy, Removed, Removed} {
				if got, err := c.RemoveRunner(t.Context(), jit.RunnerID); got != want {
					t.Errorf("RemoveRunner() = %v, %v; want %v", got, err, want)
				}
				f.SetBusy(jit.RunnerID, false)
			}
			if sent := f.Counts().Total; sent != 3 {
				t.Errorf("three removals took %d requests", sent)
			}
			_, _, err = c.RegistrationToken(t.Context())
			check(t, err)
		})
	}
}

func TestALostJITReplyLeavesOneRegistration(t *testing.T) {
	f := newFixture(t)
	c := f.open(acme)
	f.AddFault(fakegithub.Fault{Operation: fakegithub.OpGenerateJIT, Kind: fakegithub.LoseReply, Count: 1})
	_, err := c.GenerateJIT(t.Context(), "ci-1", ciLabels, "")
	wantProblem(t, err, v1alpha1.ReasonGitHubUnreachable, "registering a runner")
	jit, err := c.GenerateJIT(t.Context(), "ci-1", ciLabels, "")
	check(t, err)
	if runners := f.Runners(); len(runners) != 1 || runners[0].ID != jit.RunnerID {
		t.Errorf("GitHub has %+v, want only %v", runners, jit)
	}
	f.SetBusy(jit.RunnerID, true)
	_, err = c.GenerateJIT(t.Context(), "ci-1", ciLabels, "")
	wantProblem(t, err, v1alpha1.ReasonGitHubRefused, "has a job")
}

func TestA404ThatIsNotAboutTheRunnerIsNoRemoval(t *testing.T) {
	f := newFixture(t)
	c, id := f.open(acme), f.addRunner("ci-1")
	f.AddFault(fakegithub.Fault{Kind: fakegithub.NotJSON, Status: http.StatusNotFound, Count: 1})
	_, err := c.RemoveRunner(t.Context(), id)
	wantProblem(t, err, v1alpha1.ReasonGitHubUnreachable)
	f.AddFault(fakegithub.Fault{Kind: fakegithub.NotJSON, Count: 1})
	_, err = c.RemoveRunner(t.Context(), id)
	wantProblem(t, err, v1alpha1.ReasonGitHubUnreachable)

	_, err = f.openAs(acme, asApp(f.AddApp())).RemoveRunner(t.Context(), id)
	wantProblem(t, err, v1alpha1.ReasonScopeNotFound, "not installed")

	f.AddFault(fakegithub.Fault{Status: http.StatusNotFound})
	_, err = c.RemoveRunner(t.Context(), id)
	wantProblem(t, err, v1alpha1.ReasonScopeNotFound)
}

func TestGroupsAreCachedAndANewOneIsFound(t *testing.T) {
	f := newFixture(t)
	c := f.open(acme)
	wantProblem(t, c.CheckGroup(t.Context(), "GPU & co"), v1alpha1.ReasonRunnerGroupNotFound, "spec.runnerGroup", `"GPU & co"`)
	f.AddGroup(fakegithub.Org("acme"), "gpu & co")
	eventually(t, "the group", func() bool { return c.CheckGroup(t.Context(), "GPU & co") == nil })
	f.ResetRequests()
	_, err := c.GenerateJIT(t.Context(), "ci-1", ciLabels, "GPU & co")
	check(t, err)
	if runner, _ := f.Runner("ci-1"); runner.Group != "gpu & co" || f.Counts().Total != 1 {
		t.Errorf("joined %q in %d requests", runner.Group, f.Counts().Total)
	}
}

func TestExpiriesAreOnOurClock(t *testing.T) {
	f := newFixture(t)
	f.Set(func(s *fakegithub.Settings) { s.ClockSkew = -5 * time.Hour })
	_, expires, err := f.open(acme).RegistrationToken(t.Context())
	check(t, err)
	if life := time.Until(expires); life < 55*time.Minute || life > 61*time.Minute {
		t.Errorf("the token lives %s, want an hour", life)
	}
}

func TestDeprecationsAreCachedAndOptional(t *testing.T) {
	f := newFixture(t)
	c := f.open(acme)
	want := Deprecation{RegistrationEnds: time.Date(2031, 1, 2, 0, 0, 0, 0, time.UTC), JobsEnd: time.Date(2031, 3, 4, 0, 0, 0, 0, time.UTC)}
	f.SetVersion(fakegithub.Version{Version: "2.300.0", RegistrationEnds: want.RegistrationEnds, JobsEnd: want.JobsEnd})
	for range 2 {
		got, err := c.Deprecation(t.Context(), "2.300.0")
		check(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	f.Set(func(s *fakegithub.Settings) { s.NoDeprecations = true })
	for _, version := range []string{"2.301.0", "2.301.0", "../1", ""} {
		if got, err := c.Deprecation(t.Context(), version); err != nil || got != (Deprecation{}) {
			t.Errorf("%q gives %v, %v", version, got, err)
		}
	}
	if sent := f.Counts().Total; sent != 2 {
		t.Errorf("two versions took %d requests", sent)
	}
}

func TestTheJobQueueIsReadConditionally(t *testing.T) {
	f := newFixture(t)
	c := f.open(acme)
	specs := make([]fakegithub.JobSpec, 130)
	for i := range specs {
		specs[i] = fakegithub.JobSpec{Repository: "acme/api", Labels: ciLabels, Name: fmt.Sprint("build ", i), Workflow: "CI"}
	}
	queued, ids := f.QueueRun(specs...)
	gated, _ := f.QueueRun(fakegithub.JobSpec{Repository: "acme/api", Labels: ciLabels, NeedsApproval: true})
	for range 2 {
		f.ResetRequests()
		runs, err := c.ActiveRuns(t.Context(), "acme/api")
		check(t, err)
		jobs, err := c.RunJobs(t.Context(), "acme/api", queued)
		check(t, err)
		recent, err := c.RecentRepositories(t.Context(), 1)
		check(t, err)
		if len(runs) != 2 || runs[0].ID != queued || runs[1].ID != gated || len(jobs) != len(ids) || !cmp.Equal(recent, []string{"acme/api"}) {
			t.Fatalf("got runs %v, %d jobs and repositories %v", runs, len(jobs), recent)
		}
		if job := jobs[0]; job.ID != ids[0] || job.Repository != "acme/api" || job.Status != "queued" || job.Workflow != "CI" || !cmp.Equal(job.Labels, ciLabels) {
			t.Errorf("the first job is %+v", job)
		}
	}
	if spent := f.Counts().QuotaSpent; spent != 0 {
		t.Errorf("reading again spent %d requests", spent)
	}
	if jobs, err := c.RunJobs(t.Context(), "acme/api", 999999); jobs != nil || err != nil {
		t.Errorf("a deleted run gives %v, %v", jobs, err)
	}
	_, err := c.ActiveRuns(t.Context(), "acme/gone")
	wantProblem(t, err, v1alpha1.ReasonScopeNotFound, `repository "acme/gone"`, "spec.scaling.queue.repositories")
}

func TestThePageCacheIsBounded(t *testing.T) {
	cache := newPageCache[int](3 * (10 + pageOverhead))
	for _, path := range []string{"a", "b", "b", "b", "c", "d"} {
		cache.put(path, &page[int]{items: make([]int, 10)})
	}
	for path, want := range map[string]bool{"a": false, "b": true, "c": true, "d": true} {
		if kept := cache.get(path) != nil; kept != want {
			t.Errorf("page %s kept: %v", path, kept)
		}
	}
}

func TestAnAbsentRunnerCountsAsRemovedWhateverGitHubAnswers(t *testing.T) {
	for _, notFound := range []bool{false, true} {
		f := newFixture(t)
		f.Set(func(s *fakegithub.Settings) { s.UnknownRunner404 = notFound })
		c := f.open(acme)
		for _, runners := range []registry{c, c.ScaleSets(), c} {
			f.ResetRequests()
			if got, err := runners.RemoveRunner(t.Context(), 999); got != Removed {
				t.Errorf("with 404 %v, %T gives %v, %v", notFound, runners, got, err)
			}
		}
		if spent := f.Counts().QuotaSpent; spent != 1 {
			t.Errorf("with 404 %v, a later removal spent %d requests", notFound, spent)
		}
	}
}

func TestFindRunnerCostsOneRequest(t *testing.T) {
	f := newFixture(t)
	for i := range 250 {
		f.addRunner(fmt.Sprint("ci-", i))
	}
	c := f.open(acme)
	for name, want := range map[string]bool{"ci-249": true, "ci-250": false} {
		f.ResetRequests()
		if _, found, err := c.FindRunner(t.Context(), name); found != want || err != nil || f.Counts().Total != 1 {
			t.Errorf("FindRunner(%q) = %v, %v in %d requests", name, found, err, f.Counts().Total)
		}
	}
}

func TestFindRunnerFindsARunnerThatMovesBetweenPages(t *testing.T) {
	var f *fixture
	var first int64
	f = newFixtureAnswering(t, "/runners", func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		query := r.URL.Query()
		query.Del("name") // An older server has no filter.
		r.URL.RawQuery = query.Encode()
		github.ServeHTTP(w, r)
		f.RemoveRunner(first)
	})
	first = f.addRunner("first")
	for i := range 150 {
		f.addRunner(fmt.Sprint("ci-", i))
	}
	if _, found, err := f.open(acme).FindRunner(t.Context(), "ci-99"); !found {
		t.Errorf("the runner was not found: %v", err)
	}
}

func TestCustomLabelsAreRemovedAndRestored(t *testing.T) {
	f := newFixture(t)
	c := f.open(acme)
	id := f.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: "ci-1", Labels: []string{"self-hosted", "gpu", "ci"}})
	before := refreshed(t, c).Runners["ci-1"].Labels
	removed := before.Custom()
	check(t, c.RemoveCustomLabels(t.Context(), id))
	left := refreshed(t, c).Runners["ci-1"].Labels
	if !cmp.Equal(removed, []string{"ci", "gpu"}) || !cmp.Equal(left.All(), []string{"self-hosted"}) {
		t.Errorf("removed %v of %v, which left %v", removed, before.All(), left.All())
	}
	check(t, c.AddLabels(t.Context(), id, removed))
	if after := refreshed(t, c).Runners["ci-1"].Labels; after != before {
		t.Errorf("restored %v, want %v", after.All(), before.All())
	}
	f.RemoveRunner(id)
	check(t, c.AddLabels(t.Context(), id, removed))
	check(t, c.RemoveCustomLabels(t.Context(), id))
}

func TestAnOrganizationsOwnGroupWinsOverAnInheritedOne(t *testing.T) {
	for _, inheritedFirst := range []bool{false, true} {
		f := newFixture(t)
		f.Set(func(s *fakegithub.Settings) { s.InheritedGroupsFirst = inheritedFirst })
		f.SetGroup(fakegithub.Org("acme"), fakegithub.GroupSpec{AllowsPublic: true, Repositories: []string{"acme/web"}, Workflows: []string{"ci"}})
		c := f.open(acme)
		_, err := c.GenerateJIT(t.Context(), "ci-1", ciLabels, "Default")
		check(t, err)
		got, err := c.Group(t.Context(), "")
		check(t, err)
		if diff := cmp.Diff(&Group{
			ID: DefaultGroupID, Name: "Default", Default: true, Visibility: "selected",
			AllowsPublicRepositories: true, RestrictedToWorkflows: true, SelectedWorkflows: []string{"ci"},
		}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAPublicRepositoryIsToldFromAPrivateOne(t *testing.T) {
	f := newFixture(t)
	f.SetPublic("acme/web", true)
	c := f.open(acme)
	for repository, want := range map[string]bool{"acme/web": true, "acme/api": false} {
		if got, err := c.IsPublic(t.Context(), repository); got != want || err != nil {
			t.Errorf("IsPublic(%q) = %v, %v", repository, got, err)
		}
	}
	_, err := c.IsPublic(t.Context(), "acme/gone")
	wantProblem(t, err, v1alpha1.ReasonScopeNotFound, `"acme/gone"`)
}
