package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func runURL(gh *fakegithub.Server, job int64) string {
	return fmt.Sprintf("%s/%s/actions/runs/%d", gh.URL, gh.Job(job).Repository, gh.Job(job).RunID)
}

func jobURL(gh *fakegithub.Server, job int64) string {
	return fmt.Sprintf("%s/job/%d?pr=7#step:2:1", runURL(gh, job), job)
}

func TestDoctorSaysWhatKeepsAJobFromEveryPool(t *testing.T) {
	e := rigtest.New(t)
	e.GitHub.SetPublic("acme/open", true)
	for name, policy := range map[string]fakegithub.GroupSpec{
		"private":  {},
		"selected": {Repositories: []string{"acme/api"}},
		"releases": {Workflows: []string{"acme/website/.github/workflows/release.yml@refs/heads/main"}},
	} {
		policy.Name = name
		e.GitHub.SetGroup(fakegithub.Org("acme"), policy)
		e.Apply(pool(name, withToken+"runnerGroup: "+name))
	}
	e.Apply(pool("narrow", withToken+"scaling: {queue: {repositories: [api]}}"))

	for _, tt := range []struct {
		job         fakegithub.JobSpec
		check, text string
		status      verdict.Status
	}{
		{fakegithub.JobSpec{Labels: []string{"private", "gpu"}}, "runs-on", "No pool would serve runs-on: [private, gpu]", verdict.Fault},
		{fakegithub.JobSpec{Labels: []string{"private"}, Repository: "acme/open"}, "group", "excludes public repositories", verdict.Fault},
		{fakegithub.JobSpec{Labels: []string{"selected"}}, "group", "acme/website is not among them", verdict.Fault},
		{fakegithub.JobSpec{Labels: []string{"selected"}, Repository: "acme/api"}, "job", "/selected serves it", verdict.Warning},
		{fakegithub.JobSpec{Labels: []string{"releases"}}, "group", "other workflows than .github/workflows/ci.yml", verdict.Fault},
		{fakegithub.JobSpec{Labels: []string{"releases"}, Workflow: "Release"}, "job", "/releases serves it", verdict.Warning},
		{fakegithub.JobSpec{Labels: []string{"narrow"}}, "job", "Add acme/website to spec.scaling.queue.repositories", verdict.Warning},
		{fakegithub.JobSpec{Labels: []string{"ubuntu-latest"}}, "job", "GitHub's own runners", verdict.OK},
		{fakegithub.JobSpec{Labels: []string{"private"}, NeedsApproval: true}, "job", "approval", verdict.OK},
		{fakegithub.JobSpec{Labels: []string{"private"}, Repository: "globex/web"}, "link", "No pool has repository globex/web", verdict.Fault},
	} {
		if tt.job.Repository == "" {
			tt.job.Repository = "acme/website"
		}
		admin(e).doctor(jobURL(e.GitHub, e.GitHub.QueueJob(tt.job))).has(tt.check, tt.status, tt.text)
	}

	job := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: "acme/website", Labels: []string{"private", "gpu"}, Name: "\x1b[2Jtrain"})
	text := admin(e).run("doctor", runURL(e.GitHub, job))
	t.Log("\n" + text.stdout)
	if rigtest.AssertMentions(t, text.stdout, "train", "LACKS", "gpu"); strings.Contains(text.stdout, "\x1b") {
		t.Error("the job's name reached the terminal as it is")
	}
	admin(e).doctor(e.GitHub.URL+"/acme/website/actions/runs/1").has("link", verdict.Fault, "GitHub has no run 1")
	admin(e).doctor(runURL(e.GitHub, job)+"/attempts/3").has("link", verdict.Fault, "no attempt 3")
	if got := admin(e).run("doctor", e.GitHub.URL+"/acme/website/pull/7"); got.code != 2 || !strings.Contains(got.stderr, "URL of a job or run") {
		t.Errorf("a pull request's URL gave %+v", got)
	}
}

func TestDoctorSendsNothingToTheHostOfALink(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(pool("ci", withToken))
	other := fakegithub.Start(t)
	job := other.QueueJob(fakegithub.JobSpec{Repository: "acme/website", Labels: []string{"ci"}})
	// Not even a host that the operator may call gets the credentials of a pool that uses another.
	admin(e).doctor(jobURL(other, job), "--github-hosts", other.Addr).has("link", verdict.Fault, "No pool uses the host")
	admin(e).withoutVariables().doctor(jobURL(other, job)).has("link", verdict.Unchecked, "sent nowhere")
	if there, here := other.Counts().Total, e.GitHub.Counts().Total; there+here > 0 {
		t.Errorf("sent %d requests to the link's host, and %d to the pool's", there, here)
	}
}

func TestDoctorFollowsAJobFromTheQueueToItsRerun(t *testing.T) {
	e := rigtest.Start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout, s.DeadRunnerBusyFor = time.Second, time.Second })
	e.Apply(rigtest.Manifest("ci", "{minRunners: 0, maxRunners: 1, ephemeral: true, reconciliationPeriod: 1s, scaling: {scaleSet: {}}, rerun: {}}"))
	first := e.HoldJobs(1, "ci")[0]
	e.WaitForJobs(fakegithub.InProgress, first)
	second := e.HoldJobs(1, "ci")[0]
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonAtMaxRunners)
	admin(e).doctor(jobURL(e.GitHub, second)).has("job", verdict.Warning, "AtMaxRunners Pool "+e.Namespace+"/ci serves it").has("rerun", verdict.OK, "")

	pod := &corev1.Pod{}
	e.WaitFor("the job on its pod", func() bool {
		return e.Get(e.GitHub.Job(first).RunnerName, pod) && pod.Annotations[v1alpha1.AnnotationJob] != ""
	})
	admin(e).doctor(runURL(e.GitHub, first)).has("job", verdict.OK, "It runs in pod "+pod.Name).has("job", verdict.OK, "on node "+pod.Spec.NodeName)

	e.ExpectKilled(first)
	e.Must(e.Node.Evict(t.Context(), pod))
	e.WaitFor("the rerun in the history", func() bool {
		history, err := kube.ReadHistory(t.Context(), e.Client, e.Pool("ci"))
		return err == nil && len(history.Records) > 0 && history.Records[0].Rerun != nil && history.Records[0].Rerun.Decision == jobs.RerunStarted
	})
	for _, address := range []string{jobURL(e.GitHub, first), runURL(e.GitHub, first) + "/attempts/1"} {
		admin(e).doctor(address).hasNoFault().has("link", verdict.OK, "Attempt 2 is the latest").has("job", verdict.OK, `"failure"`).
			has("record", verdict.Warning, "(Evicted)").has("record", verdict.Warning, "Attempt 2 runs it again")
	}
	t.Log("\n" + admin(e).succeed("doctor", jobURL(e.GitHub, first)).stdout)

	// A scale set works without the permission to read jobs, and its history still knows the run.
	e.GitHub.AddToken(fakegithub.TokenSpec{Value: e.Token, Permissions: []fakegithub.Permission{fakegithub.OrgRunners}})
	admin(e).doctor(jobURL(e.GitHub, first)).hasNoFault().has("link", verdict.Unchecked, "Actions: read").has("record", verdict.Warning, "(Evicted)")
}

func TestDoctorLooksForAJobsPoolInEveryNamespaceThatItMayRead(t *testing.T) {
	e := rigtest.New(t)
	e.GitHub.AddRepo("initech/web")
	e.Apply(rigtest.Manifest("ci", "{organization: initech, maxRunners: 1}"))
	address := jobURL(e.GitHub, e.GitHub.QueueJob(fakegithub.JobSpec{Repository: "initech/web", Labels: []string{"ci"}}))
	binary, err := e.Cluster.OperatorBinary(t.Context())
	e.Must(err)
	rigtest.AssertMentions(t, admin(e).exec(binary, "doctor", address).stdout, "Pool "+e.Namespace+"/ci serves it")
	confined := admin(e).as(mayRead("*")).exec(binary, "doctor", address)
	rigtest.AssertMentions(t, confined.stdout+confined.stderr, "Pool "+e.Namespace+"/ci serves it", "may not list the pools of every namespace")
}

func TestDoctorFindsAMissingPermissionToRerunBeforeAJobIsLost(t *testing.T) {
	e := rigtest.New(t)
	e.GitHub.AddRepo(rig.Repository)
	app := e.GitHub.AddApp()
	e.PutSecret("app", map[string]string{v1alpha1.KeyAppID: fmt.Sprint(app.ID), v1alpha1.KeyAppPrivateKey: app.PrivateKey})
	const fields = "rerun: {}, scaling: {queue: {}}"
	e.Apply(pool("token", withToken+fields) + pool("app", "credentialsRef: {name: app}, "+fields))
	for permission, status := range map[fakegithub.Permission]verdict.Status{fakegithub.ReadActions: verdict.Fault, fakegithub.WriteActions: verdict.OK} {
		granted := []fakegithub.Permission{fakegithub.OrgRunners, permission}
		e.GitHub.AddToken(fakegithub.TokenSpec{Value: e.Token, Permissions: granted})
		e.GitHub.Install(fakegithub.InstallationSpec{AppID: app.ID, Owner: "acme", Permissions: granted})
		for _, name := range []string{"token", "app"} {
			admin(e).doctor(name).has("rerun", status, map[verdict.Status]string{verdict.Fault: "Actions: write"}[status]).count("rerun", 1)
		}
	}
}
