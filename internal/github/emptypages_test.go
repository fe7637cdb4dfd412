package github

import (
	"testing"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestEmptyListsShareAnETagOnlyWhereGitHubGivesThemOne(t *testing.T) {
	for differByURL, costOfAToken := range map[bool]int{false: 2, true: 2 * ActiveRunRequests} {
		f := newFixture(t)
		f.Set(func(s *fakegithub.Settings) { s.ETagsDifferByURL = differByURL })
		c := f.openAs(acme, asApp(f.AddApp("acme")))
		poll := func(when string, wantRuns, wantCost int) {
			t.Helper()
			f.ResetRequests()
			found := 0
			for _, repository := range []string{"acme/web", "acme/api"} {
				runs, err := c.ActiveRuns(t.Context(), repository)
				check(t, err)
				found += len(runs)
			}
			if cost := f.Counts().QuotaSpent; found != wantRuns || cost != wantCost {
				t.Errorf("%s, with ETagsDifferByURL %t: %d runs for %d requests, want %d for %d", when, differByURL, found, cost, wantRuns, wantCost)
			}
		}
		poll("at first", 0, costOfAToken)
		poll("with no change", 0, 0)
		f.ExpireInstallationTokens()
		poll("with a new token", 0, costOfAToken)
		f.QueueJob(fakegithub.JobSpec{Repository: "acme/api", Labels: ciLabels})
		poll("with a run", 1, 1)
		poll("with the same run", 1, 0)
	}
}
