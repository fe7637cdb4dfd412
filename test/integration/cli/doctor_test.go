package cli

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/doctor"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestDoctorListsRunnersWithTheirJobsAndChangesNothing(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(pool("ci", withToken+"ephemeral: true, minRunners: 2, scaling: {scaleSet: {}}"))
	e.WaitForReady("ci", 2)
	e.GitHub.QueueJob(fakegithub.JobSpec{Repository: "acme/website", Labels: []string{"ci"}, Name: "unit", Hold: true})
	e.WaitFor("the job on its pod", func() bool {
		return slices.ContainsFunc(e.Pods("ci"), func(pod *corev1.Pod) bool { return pod.Annotations[v1alpha1.AnnotationJob] != "" })
	})
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonNotLimited)
	e.Operator.Kill()
	before := e.Pool("ci").ResourceVersion

	d := admin(e).doctor("ci").hasNoFault()
	for _, check := range []string{"crd", "status", "credentials", "permissions", "scale-set", "rate-limit", "pod", "runners"} {
		d.has(check, verdict.OK, "")
	}
	runners := d.Pools[0].Runners
	slices.SortFunc(runners, func(a, b doctor.Runner) int { return strings.Compare(string(a.State), string(b.State)) })
	if len(runners) != 2 || runners[0].State != "busy" || !strings.Contains(runners[0].Job, "unit") || runners[1].State != "idle" || runners[1].Created.IsZero() {
		t.Errorf("got runners %+v", runners)
	}
	text := admin(e).succeed("doctor")
	t.Log("\n" + text.stdout + text.stderr)
	if !strings.Contains(text.stdout, runners[0].Name+"   busy") || !strings.Contains(text.stderr, "0 faults") {
		t.Error("the text lacks the busy runner or the summary")
	}

	issuesTokens := []string{fakegithub.OpRegistrationToken, fakegithub.OpSignIn}
	for _, request := range e.GitHub.Requests() {
		if strings.Contains(request.UserAgent, "kubectl-gar") && request.Method != http.MethodGet && !slices.Contains(issuesTokens, request.Operation) {
			t.Errorf("doctor sent %+v", request)
		}
	}
	if len(e.Pods("ci")) != 2 || e.Pool("ci").ResourceVersion != before || e.GitHub.RunnerCounts().Registered != 2 {
		t.Error("doctor changed the pool, its pods or its registrations")
	}
}

// No operator runs here, so each finding is doctor's own.
func TestDoctorFindsEachFaultItself(t *testing.T) {
	e := rigtest.New(t)
	token := func(name string, permissions ...fakegithub.Permission) (value, reference string) {
		value = e.GitHub.AddToken(fakegithub.TokenSpec{Permissions: permissions})
		e.PutSecret(name, map[string]string{"github_token": value})
		return value, "credentialsRef: {name: " + name + "}, "
	}
	revokedToken, revoked := token("revoked")
	e.GitHub.RevokeToken(revokedToken)
	_, weak := token("weak", fakegithub.Metadata)
	_, runnersOnly := token("runners-only", fakegithub.OrgRunners)
	readOnlyToken, readOnly := token("read-only")
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpRegistrationToken, Credential: readOnlyToken, Status: http.StatusForbidden})
	echoedToken, echoed := token("echoed")
	e.GitHub.AddFault(fakegithub.Fault{Kind: fakegithub.EchoCredential, Credential: echoedToken})
	cutOffToken, cutOff := token("cut-off")
	e.GitHub.AddFault(fakegithub.Fault{Credential: cutOffToken, Status: http.StatusBadGateway})
	e.GitHub.Set(func(s *fakegithub.Settings) { s.RateLimit = 1000 })
	lowToken, low := token("low")
	e.GitHub.SetRemaining(lowToken, 50)
	spentToken, spent := token("spent")
	e.GitHub.SetRemaining(spentToken, 0)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "baseline"}}}
	e.Must(e.Client.Update(t.Context(), namespace))

	for _, tt := range []struct {
		name, fields, check string
		status              verdict.Status
		text                string
	}{
		{"no-secret", "tokenRef: {name: absent, key: token}", "credentials", verdict.Fault, `CredentialsMissing Secret "absent"`},
		{"revoked", revoked, "credentials", verdict.Fault, "CredentialsRejected"},
		{"echoed", echoed, "credentials", verdict.Fault, "CredentialsRejected"},
		{"weak", weak, "credentials", verdict.Fault, "admin:org"},
		{"read-only", readOnly, "permissions", verdict.Fault, "Self-hosted runners: write"},
		{"no-actions", runnersOnly + "scaling: {queue: {repositories: [website]}}", "queue", verdict.Fault, "Actions: read"},
		{"cut-off", cutOff, "credentials", verdict.Unchecked, "from this machine"},
		{"low", low, "rate-limit", verdict.Warning, "of 1000 requests"},
		{"spent", spent, "credentials", verdict.Fault, "RateLimited"},
		{"no-group", withToken + "runnerGroup: absent", "group", verdict.Fault, "RunnerGroupNotFound"},
		{"no-set-group", withToken + "runnerGroup: absent, ephemeral: true, scaling: {scaleSet: {}}", "group", verdict.Fault, "RunnerGroupNotFound"},
		{"no-set", withToken + "ephemeral: true, scaling: {scaleSet: {}}", "scale-set", verdict.Warning, "no scale set"},
		{"app", "", "credentials", verdict.Unchecked, "operator's App"},
		{"schedule", withToken + "scaling: {schedules: [{name: a, start: nine, duration: 1h}]}", "spec", verdict.Fault, "InvalidSchedule"},
		{"privileged", withToken + "docker: {}", "pod", verdict.Fault, "spec.kubernetesJobs"},
		{"no-account", withToken + "podTemplateSpec: {spec: {serviceAccountName: absent}}", "pod", verdict.Fault, "Create the service account"},
		{"renamed", withToken + "podTemplateSpec: {spec: {containers: [{name: runner, envFrom: [{secretRef: {name: old-regtoken}}]}]}}",
			"config", verdict.Fault, `"renamed-regtoken"`},
	} {
		e.Apply(pool(tt.name, tt.fields))
		admin(e).doctor(tt.name).has(tt.check, tt.status, tt.text)
	}
	if got := admin(e).run("doctor", "absent"); got.code != 1 || !strings.Contains(got.stderr, `no pool "absent"`) {
		t.Errorf("got %+v", got)
	}
}

func TestDoctorShowsTheGroupsPolicyAndWarnsOfAnExcludedPublicRepository(t *testing.T) {
	e := rigtest.New(t)
	e.GitHub.AddRepo("acme/site")
	e.GitHub.AddRepo("acme/internal")
	e.GitHub.SetPublic("acme/site", true)
	e.GitHub.SetGroup(fakegithub.Org("acme"), fakegithub.GroupSpec{
		Name: "open", AllowsPublic: true, Repositories: []string{"acme/site"}, Workflows: []string{"release.yaml"},
	})
	const queue = "scaling: {queue: {repositories: [site, acme/internal]}}"
	e.Apply(pool("default", withToken+queue) + pool("open", withToken+"runnerGroup: open, "+queue) +
		pool("set", withToken+"ephemeral: true, scaling: {scaleSet: {}}") + pool("repository", withToken+"repository: site"))

	admin(e).doctor("default").has("group", verdict.Warning, `acme/site is public, and runner group "Default" excludes`).count("group", 2)
	admin(e).doctor("open").has("group", verdict.OK, "selected repositories, and only to the workflows [release.yaml]. It allows public").count("group", 1)
	admin(e).doctor("set").has("group", verdict.OK, `"Default" is open to all repositories. It excludes public`).count("group", 1)
	admin(e).doctor("repository").count("group", 0)

	// Only the operator's own calls can show a fault, and it lists no groups for the default one.
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpListGroups, Status: http.StatusForbidden})
	admin(e).doctor("set").has("group", verdict.Unchecked, "policy could not be read").has("scale-set", verdict.Warning, "no scale set")
	admin(e).doctor("open").has("group", verdict.Fault, "PermissionMissing")
}

func TestDoctorGivesAProblemsFixApartAndAConditionsMessageWhole(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(pool("ci", withToken+"runnerGroup: 'Build. Linux'"))
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonRunnerGroupNotFound)
	condition := meta.FindStatusCondition(e.Pool("ci").Status.Conditions, v1alpha1.ConditionScalingLimited)
	for _, f := range admin(e).doctor("ci").count("status", 1).count("group", 1).findings {
		if f.Check == "status" && f.Message != condition.Message ||
			f.Check == "group" && (!strings.Contains(f.Message, `"Build. Linux"`) || f.Message+" "+f.Fix != condition.Message) {
			t.Errorf("got %+v for %q", f, condition.Message)
		}
	}
}

func TestDoctorPassesOnWhatTheOperatorSeesUntilItClears(t *testing.T) {
	e := rigtest.Start(t)
	e.Node.SetUnpullable("ghcr.io/actions/actions-runner:latest")
	e.Apply(pool("ci", withToken+"ephemeral: true"))
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonImagePullFailed)
	admin(e).doctor("ci").has("status", verdict.Fault, "ImagePullFailed").has("runners", verdict.Warning, "kubectl describe pod ci-")

	e.Node.SetUnpullable()
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonNotLimited)
	admin(e).doctor("ci").hasNoFault()
}

func TestDoctorSaysWhichChecksTheUsersPermissionsDoNotAllow(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(pool("ci", withToken))
	e.WaitForReady("ci", 1)
	user := admin(e).as(mayRead("githubactionrunners"))
	d := user.doctor().hasNoFault()
	for _, check := range []string{"crd", "operator", "credentials", "pod", "runners"} {
		d.has(check, verdict.Unchecked, "forbidden")
	}
	if got := user.run("doctor", "--strict"); got.code != 1 || !strings.Contains(got.stderr, "5 checks not made") {
		t.Errorf("got %+v", got)
	}
}

func TestDoctorSaysWhichPoolsWouldServeARunsOn(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(pool("gpu", withToken+"labels: [GPU, big]") + pool("set", withToken+"ephemeral: true, labels: [gpu], scaling: {scaleSet: {}}"))

	d := admin(e).doctor("--labels", "[self-hosted, gpu]").has("runs-on", verdict.OK, "1 pool")
	if len(d.Pools) != 1 || !d.RunsOn[0].Serves || !slices.Equal(d.RunsOn[1].Lacks, []string{"self-hosted"}) {
		t.Errorf("got %+v", d.Report)
	}
	admin(e).doctor("--labels", "gpu,windows").has("runs-on", verdict.Fault, "No pool")
	admin(e).doctor("--labels", "big,x64").has("runs-on", verdict.Warning, "kubernetes.io/arch")
}
