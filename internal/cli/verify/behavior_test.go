package verify

import (
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

type settings = fakegithub.Settings

// switches holds, by the name of the fake's setting, what a run must say once it is set.
var switches = map[string]struct {
	profile func(*settings)
	set     func(*settings)
	check   string
	status  verdict.Status
	text    string
}{
	"UnknownRunner404":          {nil, func(s *settings) { s.UnknownRunner404 = true }, "unknown-runner", verdict.OK, "404"},
	"NameFilterIgnored":         {nil, func(s *settings) { s.NameFilterIgnored = true }, "name-filter", verdict.Warning, "other runners"},
	"InheritedGroupsFirst":      {nil, func(s *settings) { s.InheritedGroupsFirst = true }, "group", verdict.OK, "groups first"},
	"QueuedRunsShownPending":    {nil, func(s *settings) { s.QueuedRunsShownPending = true }, "job-listed", verdict.OK, "pending"},
	"SeparateRegistrationQuota": {nil, func(s *settings) { s.SeparateRegistrationQuota = true }, "jit", verdict.OK, "actions_runner_registration"},
	"ETagsDifferByURL":          {nil, func(s *settings) { s.ETagsDifferByURL = true }, "empty-etag", verdict.OK, "its own"},
	"RegistrationTokenDelay":    {nil, func(s *settings) { s.RegistrationTokenDelay = time.Second }, "service-sign-in", verdict.OK, "later try"},
	"RequireAcquire":            {nil, func(s *settings) { s.RequireAcquire = true }, "job-announced", verdict.OK, "offered"},
	"NoOffersToNewSession":      {fakegithub.GHES, func(s *settings) { s.NoOffersToNewSession = true }, "job-acquired", verdict.OK, "did not repeat"},
	"QueueTimeSet":              {nil, func(s *settings) { s.QueueTimeSet = true }, "job-announced", verdict.OK, "its queueTime"},
	"LateJobCompleted":          {nil, func(s *settings) { s.LateJobCompleted = true }, "job-cancelled", verdict.OK, "does not end a waiting poll"},
	"QueueEndsWithSession":      {nil, func(s *settings) { s.QueueEndsWithSession = true }, "message-replay", verdict.OK, "dropped"},
	"ExpiredSession404":         {nil, func(s *settings) { s.ExpiredSession404 = true }, "session-handover", verdict.OK, "404"},
	"StaleReplayedStatistics":   {nil, func(s *settings) { s.StaleReplayedStatistics = true }, "message-replay", verdict.OK, "first delivery"},
	"GetStatistics":             {nil, func(s *settings) { s.GetStatistics = fakegithub.StatisticsZero }, "statistics", verdict.OK, "set's showed none"},
	"GetStatistics missing":     {nil, func(s *settings) { s.GetStatistics = fakegithub.StatisticsMissing }, "statistics", verdict.OK, "missing"},
	"PatchLabels":               {nil, func(s *settings) { s.PatchLabels = fakegithub.LabelsEchoed }, "set-update", verdict.OK, "although"},
	"PatchLabels applied":       {nil, func(s *settings) { s.PatchLabels = fakegithub.LabelsApplied }, "set-update", verdict.OK, "in place"},
	"MaxSetNameLength":          {nil, func(s *settings) { s.MaxSetNameLength = 64 }, "set-name-length", verdict.OK, "64 characters and a label of 64"},

	"ClockSkew":                    {nil, func(s *settings) { s.ClockSkew = -time.Hour }, "sign-in", verdict.Warning, "clock"},
	"ListLag":                      {nil, func(s *settings) { s.ListLag = 8 * time.Second }, "runner-list", verdict.Warning, "only after"},
	"NoDeprecations":               {nil, func(s *settings) { s.NoDeprecations = true }, "deprecations", verdict.Warning, "404"},
	"OldGHES":                      {fakegithub.GHES, func(s *settings) { s.OldGHES = true }, "scale-set", verdict.Warning, "dropped"},
	"ZeroStatisticsBesideAssigned": {nil, func(s *settings) { s.ZeroStatisticsBesideAssigned = true }, "job-counted", verdict.OK, "message did not count"},
	"RateLimit":                    {nil, func(s *settings) { s.RateLimit = 5000 }, "rate-limit", verdict.OK, "allows 5000"},
	"RegistrationLimit":            {nil, func(s *settings) { s.RegistrationLimit = 3 }, "set-jit", verdict.Unchecked, "rate limit"},
	"RegistrationTokenTTL":         {nil, func(s *settings) { s.RegistrationTokenTTL = 10 * time.Minute }, "registration-token", verdict.OK, "10 minutes"},
	"PollTimeout":                  {nil, func(s *settings) { s.PollTimeout = 0 }, "long-poll", verdict.Warning, "no message"},
	"SessionTimeout":               {nil, func(s *settings) { s.SessionTimeout = time.Hour }, "session-lapse", verdict.Warning, "still blocked"},
}

func TestEachSwitchChangesTheReportAndNoneIsAFault(t *testing.T) {
	for name, tt := range switches {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				if tt.profile != nil {
					f.Set(tt.profile)
				}
				if before := resultOf(f.verify(withJob), tt.check); strings.Contains(before.Observed+before.Meaning, tt.text) {
					t.Errorf("without the switch it also says %+v", before)
				}
				f.Set(tt.set)
				report := f.verify(withJob)
				f.want(report, tt.check, tt.status, tt.text)
				f.wantNoFault(report)
				f.wantNothingLeft()
			})
		})
	}
}

func TestEveryBehaviorIsObservedOrKnownNotToBe(t *testing.T) {
	elsewhere := map[string]string{
		"NoBroker":                   "has its own test, since a network in memory has no second address",
		"UsedRunnerListedFor":        "needs a runner",
		"IdleSetRunnersShownOffline": "needs a runner",
		"DispatchDelay":              "needs a runner",
		"PromptJobStarted":           "needs a runner",
		"OldestSetFirst":             "needs two runner groups and many jobs",
		"RegistrationRetryAfter":     "needs 1,500 registrations",
		"CarriedJobsKeepID":          "needs a rerun",
		"CancelledRunShownFailed":    "needs a runner",
		"RerunShownAfter":            "needs a rerun",
		"UnknownJobHidesPermission":  "needs a second token",
		"TokensKeepGrants":           "needs a change to an App's installation",
	}
	for field := range reflect.TypeFor[fakegithub.Behavior]().Fields() {
		if _, observed := switches[field.Name]; observed == (elsewhere[field.Name] != "") {
			t.Errorf("Behavior.%s must be in either the switches or this test's list", field.Name)
		}
	}
}

func TestNoMixOfBehaviorsIsAFault(t *testing.T) {
	for seed := range uint64(20) {
		onFakeClock(t, func(f *fixture) {
			f.Set(func(s *settings) { s.Behavior, s.Latency = fakegithub.DrawBehavior(seed), 200*time.Millisecond })
			report := f.verify(withJob)
			if f.Settings().NameFilterIgnored {
				f.want(report, "name-filter", verdict.Warning, "other runners")
				report.Results = slices.DeleteFunc(report.Results, func(r Result) bool { return r.Check == "name-filter" })
			}
			f.wantAllPassed(report)
			f.wantNothingLeft()
		})
	}
}

func answering(status int, body string) interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// rewriting changes the text of GitHub's reply, and drops its headers.
func rewriting(old, replacement string) interceptor {
	return func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		reply := httptest.NewRecorder()
		github.ServeHTTP(reply, r)
		answering(reply.Code, strings.ReplaceAll(reply.Body.String(), old, replacement))(w, r, nil)
	}
}

func TestWhatTheOperatorCannotLiveWithIsAFault(t *testing.T) {
	failing := func(fault fakegithub.Fault) func(*fixture) { return func(f *fixture) { f.AddFault(fault) } }
	token := func(spec fakegithub.TokenSpec) func(*fixture) {
		return func(f *fixture) { f.target.Credentials = github.Credentials{Token: f.AddToken(spec)} }
	}
	on := func(method, path string, answer interceptor) func(*fixture) {
		return func(f *fixture) { f.on(method, path, answer) }
	}
	const session = `{"sessionId":"00000000-0000-4000-8000-000000000001","messageQueueUrl":"http://hush.test:8080/queue"}`
	for _, tt := range []struct {
		check, text string
		arrange     func(*fixture)
	}{
		{"sign-in", "CredentialsRejected", failing(fakegithub.Fault{Kind: fakegithub.EchoCredential})},
		{"sign-in", "ScopeNotFound", func(f *fixture) { f.target.Scope.Owner = "hush-absent" }},
		{"sign-in", "firewall", failing(fakegithub.Fault{Kind: fakegithub.NotJSON, Status: http.StatusForbidden})},
		{"sign-in", "Self-hosted runners: write", token(fakegithub.TokenSpec{Permissions: []fakegithub.Permission{fakegithub.Metadata}})},
		{"registration-token", "PermissionMissing", token(fakegithub.TokenSpec{CannotRegister: true})},
		{"jit", "PermissionMissing", token(fakegithub.TokenSpec{CannotRegister: true})},
		{"group", "has id 7", on("GET", "runner-groups$", rewriting(`"id":1,`, `"id":7,`))},
		{"runner-list", "did not list", func(f *fixture) { f.Set(func(s *settings) { s.EmptyLists = true }) }},
		{"runner-list", "online", on("GET", "runners$", rewriting("offline", "online"))},
		{"paging", "no second runner", on("GET", "runners$", rewriting("", ""))},
		{"runner-labels", "still listed", on("DELETE", "labels$", answering(http.StatusOK, "{}"))},
		{"removal", "still listed", on("DELETE", `runners/\d+$`, ignoringAfter(1))},
		{"service-sign-in", "GitHubUnreachable", failing(fakegithub.Fault{Path: "/_services/", Kind: fakegithub.DropConnection})},
		{"service-sign-in", "401", func(f *fixture) { f.Set(func(s *settings) { s.RegistrationTokenDelay = time.Minute }) }},
		{"scale-set", "403", failing(fakegithub.Fault{Operation: fakegithub.OpCreateScaleSet, Status: http.StatusForbidden})},
		{"session", "second session", on("POST", "sessions$", answering(http.StatusOK, session))},
		{"session-handover", "renewed", on("PATCH", "sessions/", answering(http.StatusOK, session))},
		{"set-runner-removal", "still had", on("DELETE", "agents/", ignoringAfter(1))},
		{"long-poll", "no proper answer", func(f *fixture) { f.Set(func(s *settings) { s.PollTimeout = 2 * time.Minute }) }},
		{"long-poll", "GitHubUnreachable", failing(fakegithub.Fault{Operation: fakegithub.OpPoll, Kind: fakegithub.Hang, Duration: 30 * time.Second})},
		{"job-announced", "cannot read", on("GET", "queues/", rewriting("RunnerScaleSetJobMessages", "Other"))},
		{"job-acquired", "did not list", func(f *fixture) {
			f.Set(func(s *settings) { s.RequireAcquire, s.NoOffersToNewSession = true, true })
			f.AddFault(fakegithub.Fault{Operation: fakegithub.OpListOffers, Status: http.StatusNotFound})
		}},
		{"message-replay", "counted no job", func(f *fixture) {
			f.Set(func(s *settings) { s.QueueEndsWithSession = true })
			f.on("POST", "sessions$", rewriting(`"totalAssignedJobs":1`, `"totalAssignedJobs":0`))
		}},
		{"set-deletion", "still has", on("DELETE", `runnerscalesets/\d+$`, ignoringAfter(2))},
		{"clean-up", "These may remain: " + namePrefix, failing(fakegithub.Fault{Operation: fakegithub.OpDeleteScaleSet})},
	} {
		t.Run(tt.check+" "+tt.text, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				tt.arrange(f)
				f.want(f.verify(withJob), tt.check, verdict.Fault, tt.text)
			})
		})
	}
}

// ignoringAfter lets some deletions through, and only claims to make the rest.
func ignoringAfter(deletions int) interceptor {
	return func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		if deletions--; deletions >= 0 {
			github.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	}
}
