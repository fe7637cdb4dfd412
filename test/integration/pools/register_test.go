package pools

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/garo"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestAPoolWithNoTemplateServesItsScopeAndLeavesNothing(t *testing.T) {
	e := start(t)
	e.GitHub.AddEnterprise("acme-corp", rig.Organization)
	e.GitHub.AddUser("octocat", "dotfiles")
	scopes := []struct {
		name, fields, repository string
		want                     fakegithub.Scope
	}{
		{"organization", "{}", rig.Repository, fakegithub.Org("acme")},
		{"repository", "repository: website", rig.Repository, fakegithub.Repo(rig.Repository)},
		{"user", "{organization: octocat, repository: dotfiles}", "octocat/dotfiles", fakegithub.Repo("octocat/dotfiles")},
		{"enterprise", "{organization: null, enterprise: acme-corp}", rig.Repository, fakegithub.Enterprise("acme-corp")},
	}
	for kind, field := range kinds {
		for _, scope := range scopes {
			pool := kind + "-" + scope.name
			e.run(pool, func(e *env) {
				e.addPool(pool, field, scope.fields)
				pod := e.settle(pool, 1)[0]
				runner := e.runners(pool)[0]
				same(e, "image", "ghcr.io/actions/actions-runner:latest", e.Node.Record(pod).Image)
				same(e, "scope", scope.want, runner.Scope)
				same(e, "JIT", kind == "ephemeral", runner.JIT)
				same(e, "ephemeral", kind == "ephemeral", runner.Ephemeral)

				e.finish(e.GitHub.QueueJob(fakegithub.JobSpec{Repository: scope.repository, Labels: []string{"self-hosted", "linux", pool}}))
				e.assertNoWarning(pool)
				e.DeletePool(pool)
				e.waitUntilGone(pool)
			})
		}
	}
}

// summerwind's image is the one that exits with "RUNNER_NAME must be set".
func TestARunnerContainerThatGivesOnlyAnImageRegistersUnderItsPodsName(t *testing.T) {
	e := start(t)
	const oneJobByToken = "{ephemeral: true, registration: Token}"
	for pool, tt := range map[string]struct{ image, fields string }{
		"official":           {newImage, "{}"},
		"official-one-job":   {newImage, oneJobByToken},
		"evryfs":             {evryfsImage, "repository: website"},
		"evryfs-jit":         {evryfsImage, "ephemeral: true"},
		"myoung34":           {"myoung34/github-runner:latest", "{}"},
		"myoung34-jit":       {"myoung34/github-runner:latest", "ephemeral: true"},
		"summerwind":         {"registry.acme.example/ci/runner:1", "{}"},
		"summerwind-one-job": {"summerwind/actions-runner:latest", oneJobByToken},
	} {
		e.run(pool, func(e *env) {
			e.addPool(pool, image(tt.image), tt.fields)
			pod := e.settle(pool, 1)[0]
			same(e, "ephemeral", e.Pool(pool).Spec.Ephemeral, e.runners(pool)[0].Ephemeral)
			same(e, "the job's runner", pod.Name, e.serve(pool))
			e.assertNoWarning(pool)
		})
	}
}

func TestPodsAndJobs(t *testing.T) {
	e := start(t)
	e.run("a long-lived runner serves job after job in one pod", func(e *env) {
		e.addPool("steady", "maxRunners: 1")
		pod := e.settle("steady", 1)[0]
		for range 3 {
			same(e, "the job's runner", pod.Name, e.serve("steady"))
		}
		same(e, "pods made", 1, len(e.everMade("steady")))
	})
	for pool, registration := range map[string]string{"jit": "registration: JIT", "token": "registration: Token"} {
		e.run("each job of an ephemeral pool gets a new pod by "+pool, func(e *env) {
			e.addPool(pool, "{ephemeral: true, maxRunners: 1}", registration,
				"podTemplateSpec: {spec: {restartPolicy: Always, containers: [{name: runner}, {name: exporter, image: exporter}]}}")
			used := map[string]bool{}
			for range 3 {
				used[e.serve(pool)] = true
			}
			same(e, "pods used", 3, len(used))
			spare := e.settle(pool, 1)[0]
			same(e, "restartPolicy", corev1.RestartPolicyNever, spare.Spec.RestartPolicy)
			same(e, "pods made", 4, len(e.everMade(pool)))
			e.WaitFor("the finished pods' Secrets to go", func() bool { return len(e.secrets(pool)) == 1 })
			e.assertNoWarning(pool)
		})
	}
	e.run("a JIT config is in a Secret that the pod owns", func(e *env) {
		e.addPool("config", "ephemeral: true")
		pod := e.settle("config", 1)[0]
		secrets := e.secrets("config")
		if len(secrets) != 1 || secrets[0].Name != pod.Name || !metav1.IsControlledBy(&secrets[0], pod) {
			e.T.Errorf("want one Secret, named for and owned by pod %s; got %d", pod.Name, len(secrets))
		}
		same(e, "the runner's id", strconv.FormatInt(e.runners("config")[0].ID, 10), pod.Annotations[v1alpha1.AnnotationRunnerID])
	})
	e.run("the longest name of a pool gives runner names that fit", func(e *env) {
		pool := strings.Repeat("long.", 12) + "one"
		e.addPool(pool)
		e.WaitForReady(pool, 1)
		if name := e.serve(pool); len(name) > 63 || name != e.Pods(pool)[0].Name {
			e.T.Errorf("runner %q must bear its pod's name, of at most 63 characters", name)
		}
	})
}

func TestLabelsAndGroups(t *testing.T) {
	e := start(t)
	e.GitHub.AddEnterprise("acme-corp", rig.Organization)
	e.GitHub.AddGroup(fakegithub.Org("acme"), "Build Farm")
	e.GitHub.AddGroup(fakegithub.Enterprise("acme-corp"), "Shared")
	for kind, field := range kinds {
		e.run("a job may list several labels of a pool that is "+kind, func(e *env) {
			pool := kind + "-labels"
			e.addPool(pool, field, "labels: [gpu, "+kind+"]", "podTemplateSpec: {spec: {nodeSelector: {kubernetes.io/arch: amd64}}}")
			e.settle(pool, 1)
			want := []string{"self-hosted", "linux", "x64", "gpu", kind}
			got := strings.Split(strings.ToLower(strings.Join(e.runners(pool)[0].Labels, ",")), ",")
			same(e, "labels", slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
			e.serve(want...)
		})
		for group, scope := range map[string]string{"Build Farm": "{}", "Shared": "{organization: null, enterprise: acme-corp}"} {
			e.run("a pool that is "+kind+" joins the group "+group, func(e *env) {
				pool := kind + "-" + strings.ToLower(group[:5])
				e.addPool(pool, field, scope, "runnerGroup: "+group)
				e.settle(pool, 1)
				same(e, "group", group, e.runners(pool)[0].Group)
				e.finish(e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Group: group, Labels: []string{pool}}))
			})
		}
	}
}

func TestTheRegistrationTokenIsReplaced25MinutesBeforeItExpires(t *testing.T) {
	e := prepare(t)
	e.addPool("ci", noPeriod)
	first := e.GitHub.RegistrationToken(fakegithub.Org("acme"))
	due := time.Now().Add(6 * time.Second).Truncate(time.Second)
	e.Create(garo.RegistrationSecret(e.Pool("ci"), first, due.Add(25*time.Minute)))
	e.StartOperator()
	e.settle("ci", 1)

	e.WaitFor("a new token", func() bool { return e.registrationToken("ci") != first })
	if asked := e.Calls(fakegithub.OpRegistrationToken)[0].Time; asked.Before(due) {
		t.Errorf("the token was replaced %s early", due.Sub(asked))
	}
	e.GitHub.RevokeToken(first)
	e.PatchSpec("ci", "minRunners: 2")
	e.settle("ci", 2)
	e.assertNoWarning("ci")
}

func TestADeletedRegistrationSecretComesBack(t *testing.T) {
	e := start(t)
	e.addPool("ci", noPeriod)
	e.settle("ci", 1)
	e.Delete(&e.secrets("ci")[0])
	e.PatchSpec("ci", "minRunners: 2")
	e.recovers("ci", 2)
}
