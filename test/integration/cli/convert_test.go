package cli

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/actions/scaleset"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// startWithApp starts an operator that has an App, in a namespace that has all that the samples refer to.
func startWithApp(t *testing.T) *rigtest.Env {
	e := rigtest.New(t)
	e.GitHub.AddOrg("acme", "infra", "backend", "tools", "monorepo")
	e.GitHub.AddGroup(fakegithub.Org("acme"), "shared")
	e.Node.AddLabels(map[string]string{"acme.example/capacity": "spot"})
	app := e.GitHub.AddApp("acme")
	e.PutSecret("monorepo-ci-github", map[string]string{"github_app_id": fmt.Sprint(app.ID), "github_app_private_key": app.PrivateKey})
	e.PutSecret("proxy-login", map[string]string{"username": "ci", "password": "open-sesame"})
	e.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "ci-jobs"}})
	e.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "build-env"}, Data: map[string]string{"CI_REGION": "north"}})
	server := httptest.NewTLSServer(nil)
	server.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	e.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "acme-ca"}, Data: map[string]string{"ca.crt": authority, "ca.pem": authority}})
	e.StartOperator(rig.OperatorOptions{Env: map[string]string{"GITHUB_APP_INTEGRATION_ID": fmt.Sprint(app.ID), "GITHUB_APP_PRIVATE_KEY": app.PrivateKey}})
	return e
}

// readSample moves a sample to the test's namespace and GitHub.
func readSample(e *rigtest.Env, name string) string {
	text, err := os.ReadFile(samples + name)
	e.Must(err)
	return strings.NewReplacer(
		"namespace: ci\n", "namespace: "+e.Namespace+"\n",
		"https://git.acme.example", e.GitHub.URL,
		"https://github.com", e.GitHub.URL,
	).Replace(string(text))
}

func converted(e *rigtest.Env, name string) string {
	e.T.Helper()
	return admin(e).piping(readSample(e, "arc/"+name)).succeed("convert", "-f", "-", "--name", "monorepo-ci").stdout
}

// apply goes through kubectl, whose reading of YAML and strict validation are what users meet.
func apply(e *rigtest.Env, manifest string) {
	e.T.Helper()
	command := e.Cluster.Kubectl(e.T.Context(), "apply", "-n", e.Namespace, "-f", "-")
	command.Stdin = strings.NewReader(manifest)
	if text, err := command.CombinedOutput(); err != nil {
		e.T.Fatalf("%v: %s", err, text)
	}
}

func TestAJobWithTheOldRunsOnRunsOnEachConvertedPool(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		file, pool string
		job        fakegithub.JobSpec
	}{
		{"container-override.yaml", "deployer", fakegithub.JobSpec{Repository: "acme/infra", Labels: []string{"self-hosted"}}},
		{"deployment-with-autoscaler.yaml", "backend-ci", fakegithub.JobSpec{Repository: "acme/backend", Labels: []string{"self-hosted", "linux"}}},
		{"fixed-replicas.yaml", "tools", fakegithub.JobSpec{Repository: "acme/tools", Labels: []string{"self-hosted", "linux", "x64"}}},
		{"percentage-and-schedule.yaml", "shared", fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"self-hosted", "ubuntu", "medium"}, Group: "shared"}},
		{"values-dind-ghes-proxy.yaml", "acme-docker", fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"acme-docker"}}},
		{"values-kubernetes-mode.yaml", "monorepo-ci", fakegithub.JobSpec{Repository: "acme/monorepo", Labels: []string{"monorepo-ci"}}},
	} {
		t.Run(tt.file, func(t *testing.T) {
			e := startWithApp(t)
			apply(e, converted(e, tt.file))
			e.WaitForCondition(tt.pool, v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
			id := e.GitHub.QueueJob(tt.job)
			e.WaitForJobs(fakegithub.Completed, id)
			if job := e.GitHub.Job(id); job.Outcome != fakegithub.Succeeded || !strings.HasPrefix(job.RunnerName, tt.pool+"-") {
				t.Errorf("got %+v", job)
			}
			admin(e).doctor(tt.pool).hasNoFault()
		})
	}
}

func TestAConvertedScaleSetKeepsItsMinimumIdleOnTopOfJobs(t *testing.T) {
	e := startWithApp(t)
	apply(e, converted(e, "values-dind-ghes-proxy.yaml"))
	e.WaitForReady("acme-docker", 2)
	e.WaitForJobs(fakegithub.InProgress, e.HoldJobs(1, "linux_x64")...)
	e.WaitForReady("acme-docker", 3)
}

func TestAConvertedScaleSetWaitsForARCAndThenTakesOver(t *testing.T) {
	e := rigtest.Start(t)
	arc, err := github.NewClients(github.Options{}).Open(github.Target{
		Host: github.Host{Web: e.GitHub.URL, API: e.GitHub.APIURL}, Scope: github.Scope{Owner: "acme"}, Credentials: github.Credentials{Token: e.Token},
	}, nil)
	e.Must(err)
	defer arc.Close()
	set, err := arc.ScaleSets().Create(t.Context(), &scaleset.RunnerScaleSet{Name: "builds", RunnerGroupID: github.DefaultGroupID})
	e.Must(err)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.SessionTimeout = time.Hour })
	listener, err := arc.ScaleSets().OpenSession(t.Context(), set.ID, "arc-listener")
	e.Must(err)

	values := "githubConfigUrl: " + e.GitHub.URL + "/acme\ngithubConfigSecret: github\nmaxRunners: 2"
	apply(e, admin(e).piping(values).succeed("convert", "-f", "-", "--name", "builds", "--strict").stdout)
	e.WaitForCondition("builds", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonSessionHeldElsewhere)
	admin(e).doctor("builds").has("status", verdict.Fault, "SessionHeldElsewhere").has("pod", verdict.OK, "")

	// ARC stops its listener before it deletes the set, so the pool may take the old one for a moment.
	e.Must(listener.Close(t.Context()))
	e.WaitForCondition("builds", v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	e.Must(arc.ScaleSets().Delete(t.Context(), set.ID))
	e.WaitFor("a new scale set", func() bool { return len(e.GitHub.ScaleSets()) == 1 })
	e.WaitForJobs(fakegithub.Completed, e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"builds"}}))
}

// The Env itself fails the test if a pod is ever made beyond maxRunners.
func TestANewImageReplacesFixedReplicasWithoutDoublingThePool(t *testing.T) {
	e := startWithApp(t)
	manifest := converted(e, "fixed-replicas.yaml")
	apply(e, manifest)
	e.WaitForReady("tools", 3)
	apply(e, strings.Replace(manifest, "runner:1.0", "runner:1.1", 1))
	e.WaitFor("three pods with the new image", func() bool {
		pods := e.Pods("tools")
		return len(pods) == 3 && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
			return !strings.HasSuffix(rig.RunnerContainer(&pod.Spec).Image, ":1.1")
		})
	})
}

func TestStringsThatLookLikeOtherThingsReachTheClusterAsStrings(t *testing.T) {
	e := rigtest.New(t)
	labels := []string{"on", "1e3", "0755", "0o17", "0x1F", "1_000", "y", "NO", "null", "~", "1.10", "12:30", "2024-01-06", ".inf", "=", "<<"}
	input := "githubConfigUrl: " + e.GitHub.URL + "/acme\ngithubConfigSecret: github\nscaleSetLabels: ['" + strings.Join(labels, "', '") + "']"
	apply(e, admin(e).piping(input).succeed("convert", "-f", "-", "--name", "ci").stdout)
	if got := e.Pool("ci").Spec.Labels[1:]; !slices.Equal(got, labels) {
		t.Errorf("got %q", got)
	}
}
