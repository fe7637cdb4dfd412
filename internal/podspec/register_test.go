package podspec

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakerunner"
)

const (
	evryfsImage     = "quay.io/evryfs/github-actions-runner:master"
	myoungImage     = "myoung34/github-runner:latest"
	summerwindImage = "summerwind/actions-runner:latest"
)

func startGitHub(t *testing.T) *fakegithub.Server {
	gh := fakegithub.Start(t)
	gh.AddOrg("acme", "website")
	gh.AddEnterprise("corp", "acme")
	gh.AddGroup(fakegithub.Org("acme"), "shared")
	return gh
}

// comeOnline runs the pool's runner container with only what its pod gives it, and returns its registration.
func comeOnline(t *testing.T, gh *fakegithub.Server, gar *v1alpha1.GithubActionRunner, secrets ...string) fakegithub.Runner {
	t.Helper()
	runner := RunnerContainer(&build(t, gar).Spec)
	var log bytes.Buffer
	process := fakerunner.Process{
		Image: runner.Image, Command: runner.Command, Args: runner.Args, Env: resolve(runner),
		Hostname: podName, HTTP: gh.RunnerClient(), Log: &log,
	}
	for name, value := range process.Env {
		process.Env[name] = strings.NewReplacer(secrets...).Replace(value)
	}
	for _, mount := range runner.VolumeMounts {
		process.Mounts = append(process.Mounts, mount.MountPath)
	}
	ctx, kill := context.WithCancel(t.Context())
	exited := make(chan int, 1)
	go func() { exited <- fakerunner.Run(ctx, process) }()
	defer func() { kill(); <-exited }()

	var registered fakegithub.Runner
	eventually(t, "a runner of the pod's name", func() bool {
		if len(exited) > 0 {
			t.Fatalf("the container exited:\n%s", &log)
		}
		registered, _ = gh.Runner(podName)
		return registered.Online
	})
	return registered
}

// checkLabels holds Labels to what GitHub has, apart from the architecture that config.sh finds by itself.
func checkLabels(t *testing.T, gar *v1alpha1.GithubActionRunner, runner fakegithub.Runner) {
	t.Helper()
	got := strings.Split(strings.ToLower(strings.Join(runner.Labels, ",")), ",")
	if diff := cmp.Diff(Labels(gar), slices.DeleteFunc(got, func(label string) bool { return label == "x64" })); diff != "" {
		t.Errorf("(-Labels() +GitHub):\n%s", diff)
	}
}

func TestAnImageAloneRegistersAsThePoolSays(t *testing.T) {
	tests := []struct {
		spec  string
		scope fakegithub.Scope
	}{
		{"runnerGroup: shared, labels: [a, b]", fakegithub.Org("acme")},
		{"repository: website, ephemeral: true, registration: Token", fakegithub.Repo("acme/website")},
		{"organization: '', enterprise: corp", fakegithub.Enterprise("corp")},
	}
	for _, image := range []string{inputs.RunnerImage, evryfsImage, myoungImage, summerwindImage} {
		for _, tt := range tests {
			t.Run(image+" in "+tt.scope.String(), func(t *testing.T) {
				gh, gar := startGitHub(t), poolOf(t, tt.spec+", "+withRunner("image: '"+image+"'"))
				got := comeOnline(t, gh, gar, "<ci-regtoken/RUNNER_TOKEN>", gh.RegistrationToken(tt.scope))
				if got.Scope != tt.scope || got.Ephemeral != gar.Spec.Ephemeral || (got.Group == "shared") != (gar.Spec.RunnerGroup != "") {
					t.Errorf("registered as %+v", got)
				}
				checkLabels(t, gar, got)
				hosts := slices.DeleteFunc(slices.Collect(maps.Keys(gh.RunnerHosts())), func(host string) bool { return host == gh.Addr })
				if !slices.Equal(hosts, []string{"git.acme.example"}) {
					t.Errorf("the runner called %v", hosts)
				}
			})
		}
	}
}

func TestAJITConfigReachesTheRunner(t *testing.T) {
	for _, image := range []string{inputs.RunnerImage, evryfsImage, myoungImage} {
		t.Run(image, func(t *testing.T) {
			gh, gar := startGitHub(t), poolOf(t, "ephemeral: true, "+withRunner("image: '"+image+"'"))
			client := must(github.NewClients(github.Options{}).Open(github.Target{
				Host:        github.Host{Web: gh.URL, API: gh.APIURL},
				Scope:       github.ScopeOf(&gar.Spec),
				Credentials: github.Credentials{Token: gh.AddToken(fakegithub.TokenSpec{})},
			}, func() {}))
			defer client.Close()
			jit := must(client.GenerateJIT(t.Context(), podName, Labels(gar), ""))
			if got := comeOnline(t, gh, gar, "<"+podName+"/jitconfig>", jit.Config); got.ID != jit.RunnerID {
				t.Errorf("runner %d is online, want %d", got.ID, jit.RunnerID)
			}
		})
	}
}

func TestAGAROPoolKeepsItsLabelsAndTakesOurFields(t *testing.T) {
	for _, file := range []string{"dind-and-exporter", "ghes-private-ca", "operator-app", "own-token", "restarting-single-use"} {
		for name, withFields := range map[string]bool{"as it is": false, "with our fields": true} {
			t.Run(file+" "+name, func(t *testing.T) {
				gh, gar := startGitHub(t), poolFile(t, "testdata/garo/"+file+".yaml")
				if withFields {
					gar.Spec.Labels, gar.Spec.RunnerGroup = []string{"gpu"}, "shared"
					gar.Spec.Ephemeral, gar.Spec.Registration = true, v1alpha1.RegistrationToken
				}
				got := comeOnline(t, gh, gar,
					"<"+gar.RegistrationSecretName()+"/RUNNER_TOKEN>", gh.RegistrationToken(fakegithub.Org("acme")),
					"<github/token>", gh.AddToken(fakegithub.TokenSpec{}))
				checkLabels(t, gar, got)
				if withFields && (!got.Ephemeral || got.Group != "shared" || !slices.Contains(got.Labels, "gpu")) {
					t.Errorf("registered as %+v", got)
				}
			})
		}
	}
}
