package convert

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/podspec"
)

// facts lists what a job or a policy could notice of the last pool's pod, one a line.
func (r Result) facts(t *testing.T) string {
	t.Helper()
	pod, err := podspec.Build(r.pool(), podspec.Inputs{RunnerImage: "runner", DockerImage: "docker"}, "pod")
	if err != nil {
		t.Fatal(err)
	}
	lines := []string{"pool " + pod.Namespace + "/" + r.pool().Name, "account " + pod.Spec.ServiceAccountName}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for key, value := range pod.Labels {
		add("label %s=%s", key, value)
	}
	for _, volume := range pod.Spec.Volumes {
		if add("volume %s", volume.Name); volume.Ephemeral != nil {
			add("volume %s claims %s", volume.Name, volume.Ephemeral.VolumeClaimTemplate.Spec.Resources.Requests.Storage())
		}
	}
	var order []string
	for c := range allContainers(&pod.Spec) {
		order = append(order, c.Name)
		add("%s runs %q %q", c.Name, c.Command, c.Args)
		for _, mount := range c.VolumeMounts {
			add("%s mounts %s at %s", c.Name, mount.Name, mount.MountPath)
		}
		for _, variable := range c.Env {
			add("%s has %s=%s", c.Name, variable.Name, variable.Value)
		}
		if own := c.SecurityContext; own != nil && own.Privileged != nil && *own.Privileged {
			add("%s is privileged", c.Name)
		}
	}
	add("order %s", strings.Join(order, " "))
	for _, selector := range podSelectors(&corev1.PodSpec{Affinity: pod.Spec.Affinity}) {
		add("selects %v", selector.MatchLabels)
	}
	for _, diagnostic := range r.Diagnostics {
		add("%s", diagnostic)
	}
	return strings.Join(append(lines, fmt.Sprintf("%d warnings, %d objects", r.Warnings(), len(r.Objects))), "\n") + "\n"
}

// checkFacts wants each text among the facts, and none that begins with "!".
func checkFacts(t *testing.T, result Result, wanted []string) {
	t.Helper()
	facts := result.facts(t)
	for _, want := range wanted {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(facts, text) == absent {
			t.Errorf("%q does not hold", want)
		}
	}
	if t.Failed() {
		t.Log(facts)
	}
}

func TestThePodDoesWhatARCsDid(t *testing.T) {
	const dind, clean = valuesHead + "containerMode: {type: dind}\n", "\n0 warnings"
	const login = "---\n{kind: Secret, metadata: {name: proxy-login}, stringData: {username: ci, password: '%s'}}"
	pod := func(fields string) string { return "template: {spec: {" + fields + "}}\n" }
	for _, tt := range []struct {
		name, input string
		want        []string
	}{
		{"chart-volume", sample(t, "chart-volume.yaml"), []string{"volume work claims 4Gi", "runner mounts work at /home/runner/_work", clean}},
		{"docker-socket", sample(t, "docker-socket.yaml"), []string{"runner mounts dind-sock at /var/run\n", "docker mounts dind-sock at /var/run\n",
			`"--host=unix:///var/run/docker.sock"`, "runner has DOCKER_HOST=unix:///var/run/docker.sock", clean}},
		{"entrypoint", sample(t, "entrypoint.yaml"), []string{`runner runs [] ["--cores=8" "--zone=north"]`, "account default", clean}},
		{"experimental-chart", sample(t, "experimental-chart.yaml"), []string{"pool /builds", "docker is privileged", clean}},
		{"gitops-wrapper", sample(t, "gitops-wrapper.yaml"), []string{"pool ci/builds", "label actions.github.com/scale-set-namespace=ci", clean}},
		{"pod-labels", sample(t, "pod-labels.yaml"), []string{"label actions.github.com/scale-set-name=untrusted", "label actions.github.com/organization=acme",
			"label app.kubernetes.io/component=runner", "label actions-ephemeral-runner=True", clean}},
		{"proxy-login", sample(t, "proxy-login.yaml"), []string{"store it URL-encoded", "\n1 warnings"}},
		{"unknown-mode", sample(t, "unknown-mode.yaml"), []string{"order runner\n", clean}},

		{"a login that needs no encoding", sample(t, "proxy-login.yaml") + fmt.Sprintf(login, "abc"), []string{clean}},
		{"a login that does", sample(t, "proxy-login.yaml") + fmt.Sprintf(login, "x/y#z"), []string{"URL-encoded", "!x/y#z"}},
		{"Docker starts before init containers, which share its volumes", dind + pod(`initContainers: [{name: pull, image: a, volumeMounts:
			[{name: dind-sock, mountPath: /var/run}, {name: dind-externals, mountPath: /e}, {name: work, mountPath: /w}]}]`),
			[]string{"order runner-setup docker pull runner", "pull mounts docker-externals at /e", "volume work\n", "volume dind-sock"}},
		{"a template's own socket", dind + pod(`containers: [{name: runner, env: [{name: DOCKER_HOST, value: "unix:///d/docker.sock"}],
			volumeMounts: [{name: dind-sock, mountPath: /d}]}]`), []string{"DOCKER_HOST=unix:///d/docker.sock", "!runner mounts dind-sock at /var/run"}},
		{"names that a pool uses itself", dind + pod(`containers: [{name: runner}, {name: docker, image: a, volumeMounts: [{name: docker-socket, mountPath: /h}]}],
			volumes: [{name: docker-socket, hostPath: {path: /h}}]`), []string{"own-docker mounts own-docker-socket at /h", "\n1 warnings"}},
		{"a job's variable does not move the runner's folder", dind + pod("containers: [{name: runner, image: a, command: [/r], env: [{name: REPO_URL, value: a}]}]"),
			[]string{"docker mounts work at /home/runner/_work"}},
		{"an own work volume keeps the hooks that share it", valuesHead + "containerMode: {type: kubernetes}\n" + pod("volumes: [{name: work, hostPath: {path: /w}}]"),
			[]string{"ACTIONS_RUNNER_CONTAINER_HOOKS=/home/runner/k8s/index.js", clean}},
		{"the CA stays at its path", sample(t, "values-dind-ghes-proxy.yaml"),
			[]string{"runner mounts github-server-tls-cert at /usr/local/share/ca-certificates/ca.crt", "RUNNER_UPDATE_CA_CERTS=1"}},
		{"labels come down from the set", valuesHead + `labels: {team: a, tier: a, argocd.argoproj.io/instance: x}
resourceMeta: {ephemeralRunner: {labels: {egress: none}}}
template: {metadata: {labels: {tier: b}}}`, []string{"label team=a", "label tier=b", "label egress=none", "label app.kubernetes.io/name=ci", "!label argocd",
			"lose the labels argocd.argoproj.io/instance", "garo.tietoevry.com/pool=ci"}},
		{"a policy selects a label that is gone", valuesHead + "---\n{kind: NetworkPolicy, spec: {podSelector: {matchLabels: {helm.sh/chart: a}}}}",
			[]string{"warning: f:5: spec.podSelector.matchLabels.helm.sh/chart: selects"}},

		{"legacy labels give way to the pool's", deployment(`affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
			[{topologyKey: zone, labelSelector: {matchLabels: {runner-deployment-name: ci}}}]}}`),
			[]string{"selects map[garo.tietoevry.com/pool:ci]", "!label runner-deployment-name", "runner-deployment-name, by which", "\n1 warnings"}},
		{"the legacy socket and work folder", deployment(`env: [{name: DOCKER_HOST, value: "tcp://localhost:2376"}], volumeMounts: [{name: work, mountPath: /runner/_work, subPath: a}]`),
			[]string{"runner mounts var-run at /run\n", "docker mounts var-run at /run\n", "DOCKER_HOST=unix:///run/docker.sock", "!tcp://", "volume work\n"}},
		{"a daemon gains no privilege", deployment("containers: [{name: runner}, {name: docker, securityContext: {runAsUser: 1000}}]"), []string{"!privileged"}},
		{"a job's token does not cost the registration", deployment("env: [{name: GITHUB_TOKEN, value: a}, {name: GH_ORG, value: a}]"), []string{"runner has RUNNER_TOKEN="}},
		{"gh keeps working", sample(t, "fixed-replicas.yaml"), []string{"!GH_REPO", "RUNNER_REPO=acme/tools"}},
	} {
		t.Run(tt.name, func(t *testing.T) { checkFacts(t, mustWith(t, Options{Release: "ci"}, "f", tt.input), tt.want) })
	}
}
