package fakegithub_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	fg "github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakegithub/speccheck"
)

func TestEveryDescribedOperationFollowsTheDescription(t *testing.T) {
	checker, err := speccheck.New()
	if errors.Is(err, speccheck.ErrNoSpec) {
		t.Skip(err)
	}
	must(t, err)
	w := newWorld(t, fg.Options{Middleware: checker.Middleware})
	w.AddEnterprise("corp", "acme")
	for _, scope := range []string{"/orgs/acme", "/repos/acme/web", "/enterprises/corp"} {
		runners := scope + "/actions/runners"
		one := fmt.Sprint(runners, "/", w.want(201, "POST", runners+"/generate-jitconfig", jitBody("a")).Runner.ID)
		w.want(409, "POST", runners+"/generate-jitconfig", jitBody("a"))
		w.want(201, "POST", runners+"/registration-token", "")
		w.want(200, "GET", runners, "")
		w.want(200, "GET", one, "")
		w.want(204, "DELETE", one, "")
	}
	w.want(200, "GET", "/orgs/acme/actions/runner-groups", "")
	w.want(200, "GET", "/enterprises/corp/actions/runner-groups", "")
	w.want(422, "DELETE", fmt.Sprint(orgRunners, "/", w.AddRunner(fg.RunnerSpec{Scope: fg.Org("acme"), Name: "b", Busy: true})), "")
	w.AddRunner(ciRunner("r"))
	run, jobs := w.QueueRun(heldJob, heldJob, heldJob, fg.JobSpec{NeedsApproval: true})
	w.CancelJob(jobs[2])
	w.want(200, "GET", "/repos/acme/web/actions/runs?status=waiting", "")
	w.want(200, "GET", fmt.Sprintf("/repos/acme/web/actions/runs/%d/jobs", run), "")
	app := w.AddApp()
	id := w.Install(fg.InstallationSpec{AppID: app.ID, Owner: "acme"})
	asApp := w.as(appJWT(app, 9*time.Minute))
	for _, owner := range []string{"/orgs/acme", "/repos/acme/web", "/users/acme"} {
		asApp.want(200, "GET", owner+"/installation", "")
	}
	asApp.want(201, "POST", fmt.Sprintf("/app/installations/%d/access_tokens", id), "")
	equal(t, "violations", checker.Violations(), nil)
	equal(t, "operations not run", checker.Unseen(), nil)

	w.want(422, "POST", orgRunners+"/generate-jitconfig", `{"name":"x"}`)
	equal(t, "violations after a bad request", len(checker.Violations()), 1)
}

func TestCredentialsReachOnlyWhatTheyWereGranted(t *testing.T) {
	w := newWorld(t)
	w.as(w.AddToken(fg.TokenSpec{Permissions: []fg.Permission{fg.RepoRunners}})).want(403, "GET", orgRunners, "")
	w.as(w.AddToken(fg.TokenSpec{Owners: []string{"other"}})).want(404, "GET", "/repos/acme/web/actions/runners", "")
	w.as(w.AddToken(fg.TokenSpec{ExpiresIn: -time.Second})).want(401, "GET", orgRunners, "")
	w.want(404, "GET", "/orgs/nobody/actions/runners", "")
	w.RevokeToken(w.token)
	w.want(401, "GET", orgRunners, "")

	app := w.AddApp()
	exchange := fmt.Sprintf("/app/installations/%d/access_tokens", w.Install(fg.InstallationSpec{AppID: app.ID, Owner: "acme"}))
	w.as(appJWT(app, time.Hour)).want(401, "POST", exchange, "")
	w.as(appJWT(fg.App{ID: app.ID, PrivateKey: w.AddApp().PrivateKey}, 9*time.Minute)).want(401, "POST", exchange, "")
	installed := w.as(w.as(appJWT(app, 9*time.Minute)).want(201, "POST", exchange, "").Token)
	equal(t, "repositories", installed.want(200, "GET", "/installation/repositories", "").Total, 1)
	w.ExpireInstallationTokens()
	installed.want(401, "GET", orgRunners, "")
	w.Set(func(s *fg.Settings) { s.ClockSkew = time.Hour })
	w.as(appJWT(app, 9*time.Minute)).want(401, "POST", exchange, "")
}

func TestUnchangedPagesAreFreeForTheSameTokenOnly(t *testing.T) {
	w := newWorld(t)
	for i := range 31 {
		w.AddRunner(ciRunner(fmt.Sprint("r", i)))
	}
	first := w.want(200, "GET", orgRunners, "")
	equal(t, "has a next page", strings.Contains(first.header.Get("Link"), `page=2>; rel="next"`), true)
	equal(t, "runners on page 2", strings.Count(w.want(200, "GET", orgRunners+"?page=2", "").text, `"os"`), 1)
	w.want(304, "GET", orgRunners, "", "If-None-Match", first.header.Get("ETag"))
	equal(t, "quota spent", w.Counts().QuotaSpent, 2)
	w.as(w.AddToken(fg.TokenSpec{})).want(200, "GET", orgRunners, "", "If-None-Match", first.header.Get("ETag"))
}

func TestRateLimitsRefuseUntilReset(t *testing.T) {
	w := newWorld(t)
	w.Set(func(s *fg.Settings) { s.RateLimit = 1 })
	w.want(200, "GET", orgRunners, "")
	equal(t, "remaining", w.want(403, "GET", orgRunners, "").header.Get("X-Ratelimit-Remaining"), "0")
	w.want(200, "GET", "/rate_limit", "")
	w.Set(func(s *fg.Settings) { s.RateLimit, s.RateLimitStatus, s.Secondary.Points = 0, 429, 9 })
	w.want(201, "POST", orgRunners+"/registration-token", "")
	equal(t, "has retry-after", w.want(429, "POST", orgRunners+"/registration-token", "").header.Get("Retry-After") != "", true)
	w.ResetRateLimits()
	w.want(201, "POST", orgRunners+"/registration-token", "")
}

func TestListsCanMisleadWhileDeleteDoesNot(t *testing.T) {
	w := newWorld(t)
	id := w.AddRunner(ciRunner("r"))
	w.QueueJob(heldJob)
	w.Set(func(s *fg.Settings) { s.BusyLie = fg.BusyShownIdle })
	equal(t, "shown idle", strings.Contains(w.want(200, "GET", orgRunners, "").text, `"busy":false`), true)
	w.want(422, "DELETE", fmt.Sprint(orgRunners, "/", id), "")
	w.Set(func(s *fg.Settings) { s.ListLag = time.Hour })
	equal(t, "runners an hour ago", w.want(200, "GET", orgRunners, "").Total, 0)
	w.Set(func(s *fg.Settings) { s.ListLag, s.ListSkip = 0, 1 })
	equal(t, "list", w.want(200, "GET", orgRunners, "").text, `{"runners":[],"total_count":1}`)
}

func TestAFaultAppliesOnlyToItsCount(t *testing.T) {
	for _, tc := range []struct {
		fault           fg.Fault
		status, runners int
		broken          bool
	}{
		{fg.Fault{Status: 502}, 502, 0, false},
		{fg.Fault{Kind: fg.Hang, Duration: time.Millisecond}, 0, 0, true},
		{fg.Fault{Kind: fg.CutBody}, 201, 1, true},
		{fg.Fault{Kind: fg.NotJSON}, 200, 0, false},
		{fg.Fault{Kind: fg.LoseReply}, 0, 1, true},
		{fg.Fault{Kind: fg.PrimaryLimit}, 403, 0, false},
		{fg.Fault{Kind: fg.SecondaryLimit, Status: 429}, 429, 0, false},
		{fg.Fault{Kind: fg.EchoCredential}, 401, 0, false},
		{fg.Fault{Kind: fg.Redirect}, 307, 0, false},
		{fg.Fault{Kind: fg.ForeignLink}, 201, 1, false},
	} {
		t.Run(string(tc.fault.Kind), func(t *testing.T) {
			w := newWorld(t)
			tc.fault.Count, tc.fault.Operation = 1, fg.OpGenerateJIT
			w.AddFault(tc.fault)
			w.want(200, "GET", orgRunners, "")
			a := w.want(tc.status, "POST", orgRunners+"/generate-jitconfig", jitBody("a"))
			equal(t, "connection broke", a.err != nil, tc.broken)
			equal(t, "echoed", strings.Contains(a.text, w.token), tc.fault.Kind == fg.EchoCredential)
			equal(t, "runners", len(w.Runners()), tc.runners)
			w.want(201, "POST", orgRunners+"/generate-jitconfig", jitBody("b"))
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
