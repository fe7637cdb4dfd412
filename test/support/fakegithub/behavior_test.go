package fakegithub_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/actions/scaleset"

	fg "github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestASeedFixesTheBehaviorAndEverySwitchIsDrawnBothWays(t *testing.T) {
	equal(t, "the same seed", fg.DrawBehavior(7), fg.DrawBehavior(7))
	for field := range reflect.TypeFor[fg.Behavior]().Fields() {
		zero := map[bool]bool{}
		for seed := range uint64(100) {
			zero[reflect.ValueOf(fg.DrawBehavior(seed)).FieldByIndex(field.Index).IsZero()] = true
		}
		equal(t, "sides drawn of "+field.Name, len(zero), 2)
	}
}

func TestDeletingAnUnknownRunnerSucceedsUnlessSwitched(t *testing.T) {
	w := newSetWorld(t, func(*fg.Settings) {})
	w.want(204, "DELETE", orgRunners+"/9", "")
	must(t, w.client.RemoveRunner(t.Context(), 9))
	w.want(404, "GET", orgRunners+"/9", "")

	w.Set(func(s *fg.Settings) { s.UnknownRunner404 = true })
	w.want(404, "DELETE", orgRunners+"/9", "")
	equal(t, "not found", errors.Is(w.client.RemoveRunner(t.Context(), 9), scaleset.RunnerNotFoundError), true)
}

func TestARunnerThatRegistersAgainSurvivesTheDeletionOfItsOldID(t *testing.T) {
	w := newWorld(t)
	old := w.AddRunner(ciRunner("r"))
	id, job := w.ReregisterRunner(old), w.QueueJob(heldJob)
	w.want(204, "DELETE", fmt.Sprint(orgRunners, "/", old), "")
	w.want(422, "DELETE", fmt.Sprint(orgRunners, "/", id), "")
	equal(t, "the job's runner", w.Job(job).RunnerID, id)
	equal(t, "listed", w.want(200, "GET", orgRunners, "").Total, 1)

	w.Set(func(s *fg.Settings) { s.BusyRunnersDeletable = true })
	w.want(204, "DELETE", fmt.Sprint(orgRunners, "/", id), "")
	equal(t, "outcome", w.Job(job).Outcome, fg.RunnerRemoved)
}

func TestRemovalsRecordOnlyDeletionsThatRemovedARunner(t *testing.T) {
	w := newWorld(t)
	w.want(204, "DELETE", orgRunners+"/9", "")
	w.want(204, "DELETE", fmt.Sprint(orgRunners, "/", w.AddRunner(ciRunner("a"))), "")
	w.AddFault(fg.Fault{Kind: fg.LoseReply, Status: 504})
	w.want(504, "DELETE", fmt.Sprint(orgRunners, "/", w.AddRunner(ciRunner("b"))), "")
	var got []string
	for _, removal := range w.Removals() {
		got = append(got, fmt.Sprint(removal.RunnerName, " ", removal.ReplyLost))
	}
	equal(t, "removals", got, []string{"a false", "b true"})
}

func TestAUsedRunnerCanStayListedButTakesNoOtherJob(t *testing.T) {
	w, spec := newWorld(t), ciRunner("r")
	spec.Ephemeral = true
	runJob := func(listedFor time.Duration) {
		w.Set(func(s *fg.Settings) { s.UsedRunnerListedFor = listedFor })
		w.AddRunner(spec)
		w.ReleaseAll()
	}
	w.QueueJob(heldJob)
	runJob(0)
	equal(t, "runners by default", len(w.Runners()), 0)
	w.QueueJob(heldJob)
	runJob(time.Millisecond)
	eventually(t, "the runner deregistered", func() bool { return len(w.Runners()) == 0 })
	w.QueueJob(heldJob)
	runJob(time.Hour)
	equal(t, "runners", w.RunnerCounts(), fg.RunnerCounts{Registered: 1, Online: 1})
	equal(t, "the next job", w.Job(w.QueueJob(heldJob)).Status, fg.Queued)
}

func TestOnlyAJobThatItsRunnerAbandonedIsKilled(t *testing.T) {
	w := newWorld(t)
	id := w.AddRunner(ciRunner("r"))
	w.ReleaseJob(w.QueueJob(heldJob))
	w.CancelJob(w.QueueJob(heldJob))
	abandoned := w.QueueJob(heldJob)
	w.SetOnline(id, false)
	equal(t, "killed jobs", w.KilledJobs(), []fg.Job{w.Job(abandoned)})
}

func TestRoutingFollowsARunnersCustomLabels(t *testing.T) {
	w := newWorld(t)
	labels := fmt.Sprint(orgRunners, "/", w.AddRunner(ciRunner("r")), "/labels")
	types := func(method, path, body string) map[string]string {
		got := map[string]string{}
		for _, label := range w.want(200, method, path, body).Labels {
			got[label.Name] = label.Type
		}
		return got
	}
	equal(t, "listed", types("GET", labels, ""), map[string]string{"CI": "custom", "linux": "read-only"})
	equal(t, "after DELETE", types("DELETE", labels, ""), map[string]string{"linux": "read-only"})
	job := w.QueueJob(heldJob)
	equal(t, "after POST", len(types("POST", labels, `{"labels":["gpu","GPU"]}`)), 2)
	equal(t, "the job without its label", w.Job(job).Status, fg.Queued)
	equal(t, "after PUT", types("PUT", labels, `{"labels":["ci"]}`), map[string]string{"ci": "custom", "linux": "read-only"})
	equal(t, "the job with its label", w.Job(job).Status, fg.InProgress)
	equal(t, "after removing one", len(types("DELETE", labels+"/ci", "")), 1)
	equal(t, "the running job", w.Job(job).Status, fg.InProgress)
	w.want(422, "DELETE", labels+"/linux", "")
	w.want(422, "POST", labels, `{"labels":[]}`)
	w.want(404, "DELETE", orgRunners+"/9/labels", "")
}

func TestAGroupsPolicyKeepsJobsQueuedUntilItChanges(t *testing.T) {
	for name, tc := range map[string]struct {
		public bool
		policy fg.GroupSpec
		shown  string
	}{
		"public repository": {true, fg.GroupSpec{}, `"allows_public_repositories":false`},
		"other repository":  {false, fg.GroupSpec{Repositories: []string{"acme/api"}}, `"visibility":"selected"`},
		"other workflow":    {false, fg.GroupSpec{Workflows: []string{"Deploy"}}, `"restricted_to_workflows":true`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.SetPublic("acme/web", tc.public)
			w.SetGroup(fg.Org("acme"), tc.policy)
			w.AddRunner(ciRunner("r"))
			job := w.QueueJob(heldJob)
			equal(t, "status", w.Job(job).Status, fg.Queued)
			contains(t, w.want(200, "GET", "/orgs/acme/actions/runner-groups", "").text, tc.shown)
			contains(t, w.want(200, "GET", "/repos/acme/web", "").text, fmt.Sprintf(`"private":%t`, !tc.public))
			w.SetGroup(fg.Org("acme"), fg.GroupSpec{AllowsPublic: true})
			equal(t, "status once allowed", w.Job(job).Status, fg.InProgress)
		})
	}
}

func TestARepositorysOwnRunnerTakesItsPublicJobs(t *testing.T) {
	w, spec := newWorld(t), ciRunner("r")
	spec.Scope = fg.Repo("acme/web")
	w.SetPublic("acme/web", true)
	w.AddRunner(spec)
	equal(t, "status", w.Job(w.QueueJob(heldJob)).Status, fg.InProgress)
}

func TestAnOrganizationListsAnInheritedDefaultGroupThatTakesNoRunners(t *testing.T) {
	w := newWorld(t)
	w.AddEnterprise("corp", "acme")
	own, inherited := groupAnswer{1, "Default", false}, groupAnswer{2, "Default", true}
	equal(t, "groups", w.want(200, "GET", "/orgs/acme/actions/runner-groups", "").Groups, []groupAnswer{own, inherited})
	w.Set(func(s *fg.Settings) { s.InheritedGroupsFirst = true })
	equal(t, "groups", w.want(200, "GET", "/orgs/acme/actions/runner-groups", "").Groups, []groupAnswer{inherited, own})
	w.want(404, "POST", orgRunners+"/generate-jitconfig", `{"name":"r","runner_group_id":2,"labels":["ci"]}`)
}

func TestEachStepChangesTheETagOfARunsJobs(t *testing.T) {
	w := newWorld(t)
	w.Set(func(s *fg.Settings) { s.StepDuration = time.Hour })
	w.AddRunner(ciRunner("r"))
	run, _ := w.QueueRun(heldJob)
	jobs := fmt.Sprintf("/repos/acme/web/actions/runs/%d/jobs", run)
	tag := w.want(200, "GET", jobs, "").header.Get("ETag")
	w.want(304, "GET", jobs, "", "If-None-Match", tag)
	w.Set(func(s *fg.Settings) { s.StepDuration = time.Microsecond })
	contains(t, w.want(200, "GET", jobs, "", "If-None-Match", tag).text, `"Step 2"`)
}

func TestAJobCanStayQueuedInARunThatHasEnded(t *testing.T) {
	w := newWorld(t)
	run, jobs := w.QueueRun(heldJob)
	w.CancelJobLeavingItQueued(jobs[0])
	equal(t, "ended runs", w.want(200, "GET", "/repos/acme/web/actions/runs?status=completed", "").Total, 1)
	contains(t, w.want(200, "GET", fmt.Sprintf("/repos/acme/web/actions/runs/%d/jobs", run), "").text, `"status":"queued"`)
	w.AddRunner(ciRunner("r"))
	equal(t, "busy runners", w.RunnerCounts().Busy, 0)
}

func TestAPendingRunCanHoldAQueuedJob(t *testing.T) {
	w := newWorld(t)
	w.Set(func(s *fg.Settings) { s.QueuedRunsShownPending = true })
	w.QueueJob(heldJob)
	equal(t, "queued runs", w.want(200, "GET", "/repos/acme/web/actions/runs?status=queued", "").Total, 0)
	contains(t, w.want(200, "GET", "/repos/acme/web/actions/runs?status=pending", "").text, `"status":"pending"`)
}

func TestTooManyRegistrationsStopOnlyTheirScope(t *testing.T) {
	w := newWorld(t)
	w.Set(func(s *fg.Settings) { s.RegistrationLimit = 1 })
	jit := orgRunners + "/generate-jitconfig"
	w.want(201, "POST", jit, jitBody("a"))
	equal(t, "Retry-After", w.want(429, "POST", jit, jitBody("b")).header.Get("Retry-After"), "")
	w.want(200, "GET", orgRunners, "")
	w.want(201, "POST", "/repos/acme/web/actions/runners/generate-jitconfig", jitBody("b"))

	w.Set(func(s *fg.Settings) { s.RegistrationRetryAfter = true })
	set := w.AddScaleSet(fg.ScaleSetSpec{Scope: fg.Org("acme"), Name: "ci"})
	refusal := w.atService().want(429, "POST", fmt.Sprintf("/_apis/runtime/runnerscalesets/%d/generatejitconfig?api-version=6.0-preview", set), `{"name":"b"}`)
	contains(t, refusal.text, "ConfigureTooManyRunnersException")
	equal(t, "has Retry-After", refusal.header.Get("Retry-After") != "", true)

	w.Set(func(s *fg.Settings) { s.RegistrationWindow = time.Nanosecond })
	w.want(201, "POST", jit, jitBody("b"))
}

func TestRegistrationsCanHaveARateLimitOfTheirOwn(t *testing.T) {
	w := newWorld(t)
	w.SetRemaining(w.token, 0)
	w.want(403, "POST", orgRunners+"/generate-jitconfig", jitBody("a"))
	w.Set(func(s *fg.Settings) { s.SeparateRegistrationQuota = true })
	created := w.want(201, "POST", orgRunners+"/generate-jitconfig", jitBody("a"))
	equal(t, "resource", created.header.Get("X-Ratelimit-Resource"), "actions_runner_registration")
	w.want(403, "GET", orgRunners, "")
}

func TestATokenCanBeForbiddenOnlyToRegister(t *testing.T) {
	w := newWorld(t)
	w = w.as(w.AddToken(fg.TokenSpec{CannotRegister: true}))
	w.want(403, "POST", orgRunners+"/generate-jitconfig", jitBody("a"))
	w.want(403, "POST", orgRunners+"/registration-token", "")
	w.want(200, "GET", orgRunners, "")
	w.want(204, "DELETE", fmt.Sprint(orgRunners, "/", w.AddRunner(ciRunner("r"))), "")
}

func TestANewRegistrationTokenMayNotSignInAtOnce(t *testing.T) {
	w := newWorld(t)
	token := w.RegistrationToken(fg.Org("acme"))
	w.Set(func(s *fg.Settings) { s.RegistrationTokenDelay = time.Hour })
	w.signIn(401, token)
	w.Set(func(s *fg.Settings) { s.RegistrationTokenDelay = time.Nanosecond })
	w.signIn(200, token)
}

func TestAnAppsJWTMayNameItByClientID(t *testing.T) {
	w := newWorld(t)
	app := w.AddApp("acme")
	found := w.as(signJWT(app, app.ClientID, time.Minute)).want(200, "GET", "/orgs/acme/installation", "")
	contains(t, found.text, fmt.Sprintf(`"app_id":%d`, app.ID))
	w.as(signJWT(app, "Iv23liUnknown", time.Minute)).want(401, "GET", "/orgs/acme/installation", "")
}

func TestTheServiceIsAtTheBrokerExceptOnGHES(t *testing.T) {
	const sets = "/_apis/runtime/runnerscalesets?api-version=6.0-preview"
	w := newWorld(t)
	service := w.atService()
	equal(t, "the broker is apart", w.BrokerAddr != w.Addr, true)
	contains(t, service.base, w.BrokerURL+"/")
	service.want(200, "GET", sets, "")

	misdirected := service
	misdirected.base = strings.Replace(service.base, w.BrokerURL, w.URL, 1)
	misdirected.want(404, "GET", sets, "")

	w.AddFault(fg.Fault{Host: w.BrokerAddr, Kind: fg.DropConnection})
	equal(t, "the firewall broke the connection", service.do("GET", sets, "").err != nil, true)
	w.Set(fg.GHES)
	w.atService().want(200, "GET", sets, "")
}

func TestAScaleSetsIdleRunnerCanBeShownOffline(t *testing.T) {
	w := newSetWorld(t, func(*fg.Settings) {})
	w.addOnlineRunner("r")
	contains(t, w.want(200, "GET", orgRunners, "").text, `"status":"online"`)
	w.Set(func(s *fg.Settings) { s.IdleSetRunnersShownOffline = true })
	contains(t, w.atService().want(200, "GET", "/_apis/distributedtask/pools/0/agents?api-version=6.0-preview", "").text, `"status":"online"`)
	contains(t, w.want(200, "GET", orgRunners, "").text, `"status":"offline"`)
}

func TestUpdatingAScaleSetIgnoresItsLabelsUnlessSwitched(t *testing.T) {
	for mode, want := range map[fg.PatchLabelsMode][2]int{fg.LabelsIgnored: {2, 2}, fg.LabelsEchoed: {1, 2}, fg.LabelsApplied: {1, 1}} {
		w := newSetWorld(t, func(s *fg.Settings) { s.PatchLabels = mode })
		reply, err := w.client.UpdateRunnerScaleSet(t.Context(), w.set.ID, &scaleset.RunnerScaleSet{Labels: []scaleset.Label{{Name: "ci"}}})
		must(t, err)
		equal(t, "labels in the reply and in the set", [2]int{len(reply.Labels), len(w.ScaleSets()[0].Labels)}, want)
	}
}

func TestAScaleSetsNameCanBeTooLong(t *testing.T) {
	w := newSetWorld(t, func(s *fg.Settings) { s.MaxSetNameLength = 3 })
	_, err := w.client.CreateRunnerScaleSet(t.Context(), &scaleset.RunnerScaleSet{Name: "long", RunnerGroupID: 1})
	contains(t, fmt.Sprint(err), "ArgumentException")
}
