package podspec

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

func TestAGAROTemplateGainsOnlyTheWaitForItsJob(t *testing.T) {
	for _, file := range must(filepath.Glob("testdata/garo/*.yaml")) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			gar := poolFile(t, file)
			pod, want := build(t, gar), gar.Spec.PodTemplateSpec.Spec.DeepCopy()
			ownHook := hasPreStop(&want.Containers[0])
			if WaitsForJob(pod) == ownHook {
				t.Errorf("WaitsForJob() = %t, and the template has its own preStop = %t", !ownHook, ownHook)
			}
			if !ownHook {
				want.TerminationGracePeriodSeconds = new(int64(3600))
				for i := range want.Containers {
					want.Containers[i].Lifecycle = pod.Spec.Containers[i].Lifecycle
					if !hasPreStop(&want.Containers[i]) {
						t.Errorf("container %s would stop from under the job", want.Containers[i].Name)
					}
				}
			}
			if diff := cmp.Diff(*want, pod.Spec); diff != "" {
				t.Errorf("(-template +pod):\n%s", diff)
			}
			if pod.Labels[v1alpha1.LabelPool] != gar.Name || !NeedsRegistrationToken(gar) {
				t.Errorf("labels = %v, NeedsRegistrationToken() = %t", pod.Labels, NeedsRegistrationToken(gar))
			}
		})
	}
}

func TestWhoGetsACommand(t *testing.T) {
	tests := []struct{ name, spec, want string }{
		{"JIT on any image", "ephemeral: true, " + withCustomRunner(""), "/home/runner/run.sh"},
		{"JIT on myoung34's image", "ephemeral: true, " + withRunner("image: myoung34/github-runner"), "/actions-runner/run.sh"},
		{"the template's own stays", "ephemeral: true, " + withRunner("command: [/own]"), "/own"},
		{"the official image by tag", withRunner("image: 'ghcr.io/actions/actions-runner:2.336.0'"), "/home/runner/run.sh"},
		{"the official image by digest", withRunner("image: 'ghcr.io/actions/actions-runner:2@sha256:00'"), "/home/runner/run.sh"},
		{"the official image through a cache", withRunner("image: 'cache:5000/ghcr.io/actions/actions-runner'"), "/home/runner/run.sh"},
		{"the official image with flags", withRunner("args: [--once]"), "/home/runner/run.sh"},
		{"not the official image with a program in args", withRunner("args: [/own]"), ""},
		{"not summerwind's, whose name ends alike", withRunner("image: 'summerwind/actions-runner:latest'"), ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			// Our scripts get the path of run.sh as their last argument.
			command := append([]string{""}, build(t, poolOf(t, tt.spec)).Spec.Containers[0].Command...)
			if got := command[len(command)-1]; got != tt.want {
				t.Errorf("the command ends in %q, want %q", got, tt.want)
			}
		})
	}
	t.Run("the operator's own default image", func(t *testing.T) {
		pod := must(Build(poolOf(t, ""), Inputs{RunnerImage: customImage}, podName))
		if runner := pod.Spec.Containers[0]; runner.Image != customImage || !slices.Contains(runner.Command, keepErrorsScript+registerScript+runScript) {
			t.Errorf("image = %s, command = %q", runner.Image, runner.Command)
		}
	})
}

func TestTheTemplatesVariablesWinUnderAnySpelling(t *testing.T) {
	const (
		unset    = "<unset>"
		proxy    = "proxy: {https: 'http://ours'}, "
		regtoken = "envFrom: [{secretRef: {name: ci-regtoken}}], "
	)
	type env = map[string]string
	own := func(name, value string) string { return "env: [{name: " + name + ", value: '" + value + "'}]" }
	tests := []struct {
		name, spec string
		want       env
	}{
		{"LABELS is not hidden", withCustomRunner(own("LABELS", "a,b")), env{"LABELS": "a,b", "RUNNER_LABELS": "a,b"}},
		{"labels add to LABELS", "labels: [gpu], " + withCustomRunner(regtoken+own("LABELS", "a")), env{"RUNNER_LABELS": "a,gpu"}},
		{"RUNNER_LABELS reaches the official image", withRunner(own("RUNNER_LABELS", "a")), env{"ACTIONS_RUNNER_INPUT_LABELS": "a"}},
		{"a proxy in lower case", proxy + withRunner(own("https_proxy", "mine")), env{"HTTPS_PROXY": "mine"}},
		{"a proxy in upper case", proxy + withRunner(own("HTTPS_PROXY", "mine")), env{"https_proxy": "mine"}},
		{"RUNNER_REPO is not beaten by RUNNER_ORG", withCustomRunner(own("RUNNER_REPO", "a/b")), env{"RUNNER_ORG": unset}},
		{"REPO_URL is not beaten by RUNNER_SCOPE", withCustomRunner(own("REPO_URL", "x")), env{"RUNNER_SCOPE": unset}},
		{"an App gets no token beside it", withCustomRunner(own("APP_PRIVATE_KEY", "x")), env{"RUNNER_TOKEN": unset}},
		{"a long-lived pool has no EPHEMERAL", withCustomRunner(""), env{"EPHEMERAL": unset}},
		{"a job's GH_TOKEN is not GARO's", withCustomRunner(own("GH_TOKEN", "x")), env{"GH_ORG": "acme", "RUNNER_NAME": podName}},
		{"the template can refer to a default", withRunner(own("ID", "id-$(RUNNER_NAME)")), env{"ID": "id-" + podName}},
		{"a label is not expanded", "labels: ['$(RUNNER_TOKEN)']", env{"RUNNER_LABELS": "$(RUNNER_TOKEN)"}},
		{"a bare GH_REPO does not reach the official image's jobs", "repository: web", env{"GH_REPO": unset}},
		{
			"SSL_CERT_FILE is not beaten for curl",
			"caBundleRef: {name: a, key: b}, " + withRunner(own("SSL_CERT_FILE", "/mine")),
			env{"SSL_CERT_FILE": "/mine", "CURL_CA_BUNDLE": unset},
		},
		{
			"our fields take effect on a GARO template, and add nothing else",
			"labels: [gpu], runnerGroup: g, ephemeral: true, registration: Token, " + withCustomRunner(regtoken),
			env{"ACTIONS_RUNNER_INPUT_LABELS": "gpu", "RUNNER_GROUP": "g", "EPHEMERAL": "true", "GH_ORG": unset},
		},
		{
			"the proxy's login is filled in by the kubelet",
			"proxy: {https: 'http://p:1', secretRef: {name: s}}",
			env{"https_proxy": "http://<s/username>:<s/password>@p:1", "NO_PROXY": "localhost,127.0.0.1,::1"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			resolved := resolve(&build(t, poolOf(t, tt.spec)).Spec.Containers[0])
			for name, want := range tt.want {
				got, found := resolved[name]
				if !found {
					got = unset
				}
				if got != want {
					t.Errorf("%s = %q, want %q", name, got, want)
				}
			}
		})
	}
}

func TestCredentialsInEnvFromMakeAGAROTemplate(t *testing.T) {
	gar := poolOf(t, withCustomRunner("envFrom: [{configMapRef: {name: settings}}]"))
	if env := build(t, gar, "ACCESS_TOKEN", "ORG_NAME").Spec.Containers[0].Env; len(env) > 0 {
		t.Errorf("env = %v, want none", env)
	}
}

func TestLabels(t *testing.T) {
	const scaleSet = "ephemeral: true, scaling: {scaleSet: {}}, "
	const garo = "envFrom: [{secretRef: {name: ci-regtoken}}], "
	affinity := func(terms string) string {
		return withPod("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}")
	}
	const amd64 = "{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}"
	tests := []struct{ name, spec, want string }{
		{"the pool's name by default", "", "self-hosted linux ci"},
		{"no repeats in any case", "labels: [Linux, big]", "self-hosted linux big"},
		{"an architecture by selector", withPod("nodeSelector: {kubernetes.io/arch: arm64}"), "self-hosted linux arm64 ci"},
		{"an architecture by affinity", affinity(amd64), "self-hosted linux x64 ci"},
		{"no architecture where a term leaves it open", affinity(amd64 + ", {}"), "self-hosted linux ci"},
		{"another OS", withPod("os: {name: windows}"), "self-hosted windows ci"},
		{"a scale set has its name", scaleSet, "ci"},
		{"a scale set keeps its name beside labels", scaleSet + "labels: [big]", "ci big"},
		{"a GARO template gets none", withCustomRunner(garo), "self-hosted linux"},
		{"a GARO template keeps its own", withCustomRunner(garo + "env: [{name: LABELS, value: 'a, b'}]"), "self-hosted linux a b"},
		{"also once ephemeral", "ephemeral: true, " + withCustomRunner(garo+"env: [{name: LABELS, value: a}]"), "self-hosted linux a ci"},
		{"RUNNER_LABELS wins", "labels: [big], " + withRunner("env: [{name: RUNNER_LABELS, value: a}]"), "self-hosted linux a"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := strings.Join(Labels(poolOf(t, tt.spec)), " "); got != tt.want {
				t.Errorf("Labels() = %q, want %q", got, tt.want)
			}
		})
	}
}

func TestAJITPoolNeedsATokenOnlyIfItsTemplateReadsOne(t *testing.T) {
	for template, want := range map[string]bool{
		"": false,
		withRunner("envFrom: [{secretRef: {name: other-regtoken}}]"):                           false,
		withRunner("envFrom: [{secretRef: {name: ci-regtoken}}]"):                              true,
		withRunner("env: [{name: T, valueFrom: {secretKeyRef: {name: ci-regtoken, key: k}}}]"): true,
		withPod("volumes: [{name: v, secret: {secretName: ci-regtoken}}]"):                     true,
		withPod("volumes: [{name: v, projected: {sources: [{secret: {name: ci-regtoken}}]}}]"): true,
	} {
		if got := NeedsRegistrationToken(poolOf(t, "ephemeral: true, "+template)); got != want {
			t.Errorf("NeedsRegistrationToken(%s) = %t", template, got)
		}
	}
}

func TestOnlyAPodThatAsksMountsAServiceAccountToken(t *testing.T) {
	for spec, want := range map[string]bool{
		"":                                 false,
		withCustomRunner(""):               false,
		"kubernetesJobs: {}":               true,
		withPod("serviceAccountName: own"): true,
		withPod("automountServiceAccountToken: true"):                   true,
		withCustomRunner("envFrom: [{secretRef: {name: ci-regtoken}}]"): true,
	} {
		mount := build(t, poolOf(t, spec)).Spec.AutomountServiceAccountToken
		if got := mount == nil || *mount; got != want {
			t.Errorf("{%s} mounts a token = %t", spec, got)
		}
	}
}

func TestOurLabelsAndOneJobPerPodBeatTheTemplate(t *testing.T) {
	gar := poolOf(t, `ephemeral: true, podTemplateSpec: {spec: {restartPolicy: Always},
		metadata: {labels: {garo.tietoevry.com/pool: other, garo.tietoevry.com/busy: "true", team: a}}}`)
	gar.Labels = map[string]string{"app.kubernetes.io/instance": "gitops"}
	pod := build(t, gar)
	if diff := cmp.Diff(map[string]string{v1alpha1.LabelPool: "ci", v1alpha1.LabelNoBackup: "true", "team": "a"}, pod.Labels); diff != "" {
		t.Error(diff)
	}
	if pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
		t.Errorf("restartPolicy = %s", pod.Spec.RestartPolicy)
	}
}

func TestTheGracePeriodIsTheDrainTimeout(t *testing.T) {
	for spec, want := range map[string]int64{
		"drainTimeout: 90m": 5400, "drainTimeout: 0s": 1, "drainTimeout: 1d": 3600,
		withPod("terminationGracePeriodSeconds: 7"): 7,
	} {
		if got := *build(t, poolOf(t, spec)).Spec.TerminationGracePeriodSeconds; got != want {
			t.Errorf("{%s} gives %d s, want %d", spec, got, want)
		}
	}
}

func TestAPodThatSeesTheNodesProcessesSignalsNone(t *testing.T) {
	hook := build(t, poolOf(t, withPod("hostPID: true"))).Spec.Containers[0].Lifecycle.PreStop.Exec.Command
	if strings.Contains(strings.Join(hook, " "), "kill") {
		t.Errorf("preStop = %q", hook)
	}
}

func TestAPartialDockerContainerKeepsTheDaemonsFlags(t *testing.T) {
	for _, list := range []string{"containers", "initContainers"} {
		for _, args := range []string{"[--debug]", "[dockerd, --debug]"} {
			pod := build(t, poolOf(t, "docker: {mtu: 1400}, "+withPod(list+": [{name: docker, args: "+args+"}]")))
			want := []string{
				"dockerd", "--host=" + dockerHost, "--host=unix:///var/run/docker.sock", "--group=123",
				"--mtu=1400", "--default-network-opt=bridge=com.docker.network.driver.mtu=1400", "--debug",
			}
			if diff := cmp.Diff(want, container(pod.Spec.InitContainers, dockerName).Args); diff != "" {
				t.Errorf("%s with %s:\n%s", list, args, diff)
			}
			if len(pod.Spec.Containers) != 1 || pod.Spec.Containers[0].Name != runnerName {
				t.Errorf("%s: containers = %v, want only the runner", list, pod.Spec.Containers)
			}
		}
	}
}

func TestDockerSeesTheTemplatesOwnWorkFolder(t *testing.T) {
	pod := build(t, poolOf(t, "docker: {}, "+withRunner(
		"env: [{name: RUNNER_WORKDIR, value: /fast}], volumeMounts: [{name: ssd, mountPath: /fast/, subPath: ci}]")))
	want := &corev1.VolumeMount{Name: "ssd", MountPath: "/fast", SubPath: "ci"}
	if diff := cmp.Diff(want, mountAt(container(pod.Spec.InitContainers, dockerName), "/fast")); diff != "" {
		t.Error(diff)
	}
}

func TestABadTemplateIsNamedWithItsFix(t *testing.T) {
	unreadable := poolOf(t, "")
	stored := `{"podTemplateSpec":{"spec":{"containers":[{"ports":[{"containerPort":99999999999}]}]}}}`
	if err := json.Unmarshal([]byte(stored), &unreadable.Spec); err != nil {
		t.Fatal(err)
	}
	for want, gar := range map[string]*v1alpha1.GithubActionRunner{
		"containerPort": unreadable,
		"nodeSelector":  poolOf(t, "ephemeral: true, "+withPod("nodeName: n1")),
		"spec.docker":   poolOf(t, withPod("containers: [{name: docker}]")),
	} {
		_, err := Build(gar, inputs, podName)
		if got := problem.From(err, ""); got == nil || got.Reason != v1alpha1.ReasonInvalidSpec || !strings.Contains(got.Error(), want) {
			t.Errorf("error = %v, want InvalidSpec that names %s", err, want)
		}
	}
}

func TestRenameGivesWhatBuildWould(t *testing.T) {
	for name, spec := range combinations() {
		gar := poolOf(t, spec)
		first := build(t, gar)
		if diff := cmp.Diff(must(Build(gar, inputs, "second")), Rename(first, "second")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if !cmp.Equal(first, build(t, gar)) {
			t.Errorf("%s: Rename changed the original", name)
		}
	}
}

func BenchmarkBuild(b *testing.B) {
	for _, name := range []string{"jit", "jit-docker-proxy-ca"} {
		gar := poolOf(b, combinations()[name])
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(Build(gar, inputs, podName))
			}
		})
	}
}
