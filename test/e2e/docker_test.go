//go:build e2e

package e2e

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// onSudoRunner is the template of a runner with sudo, apt and buildx. hack/e2e/deps.sh names the tests that get its image.
const onSudoRunner = `podTemplateSpec: {spec: {containers: [{name: runner, image: "localhost/e2e/sudo-runner:test"}]}}`

func TestSudoWorksBehindTheProxyAndCA(t *testing.T) {
	t.Parallel()
	const password = "let:me/through"
	team := newTenant(t, sharedOperator(t).gh, privileged)
	corporate, ca := corporateNamespace(t)
	describeOnFailure(t, corporate)
	values := map[string]string{"Host": corporateHost, "User": proxyUser, "Password": password}
	apply(t, corporate, render(t, "packages.yaml", values))
	kubectl(t, "wait", "pod/packages", "--namespace", corporate, "--for=condition=Ready", "--timeout", waitTimeout.String())

	must(t, kube.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: team.named("ca"), Data: map[string]string{"ca.crt": ca}}))
	must(t, kube.Create(t.Context(), &corev1.Secret{
		ObjectMeta: team.named("proxy"), StringData: map[string]string{"username": proxyUser, "password": url.QueryEscape(password)},
	}))
	proxy := "proxy." + corporate + ".svc.cluster.local:3128"
	spec := fmt.Sprintf(`%s, %s, caBundleRef: {name: ca, key: ca.crt},
  proxy: {http: "http://%s", https: "http://%[3]s", noProxy: [.svc.cluster.local], secretRef: {name: proxy}}`, byScaleSet, onSudoRunner, proxy)
	team.addPool("apt", spec)
	team.addPool("docker", spec+", docker: {}")

	apt := team.queue("apt", fakegithub.JobSpec{Script: render(t, "sudo-apt-job.sh", values)})
	docker := team.queue("docker", fakegithub.JobSpec{Script: render(t, "sudo-docker-job.sh", values)})
	contains(t, "the output of apt's job", apt.awaitSuccess().Output,
		"the real sudo drops the proxy", "apt ignores SSL_CERT_FILE", "installed over http\n", "installed over https\n", "curl got through",
		"a login shell: /etc/runner-ca/", "another user: /etc/runner-ca/", "the caller's value: own", "other variables: dropped")
	contains(t, "the output of Docker's job", docker.awaitSuccess().Output,
		"the real sudo finds the daemon", "root's build had "+proxy, "the runner can build after root", "root's container got through")
	team.deletePools()
}

func TestMirrorSampleServesPullsAndBuildKit(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, privileged)
	apply(t, team.namespace, readFile(t, "testdata/hub.yaml"))
	team.kubectl("wait", "pod/hub", "--for=condition=Ready", "--timeout", waitTimeout.String())
	team.addPool("seed", byScaleSet+`, docker: {mtu: 1280}, podTemplateSpec: {spec: {containers: [{name: docker, args: ["--insecure-registry=hub:5000"]}]}}`)
	contains(t, "the output of a pool with an MTU", team.runJob("seed", readFile(t, "testdata/seed-job.sh")).Output,
		"MTU of bridge: 1280", "MTU of later: 1280")

	sample := readFile(t, filepath.Join(checkout, "config", "samples", "docker-mirror.yaml"))
	for public, ours := range map[string]string{
		"organization: acme":           "organization: " + team.org + "\n  " + onSudoRunner,
		"docker.io/library/registry:3": dockerImage,
		"https://registry-1.docker.io": "http://hub:5000",
	} {
		contains(t, "the sample", sample, public)
		sample = strings.Replace(sample, public, ours, 1)
	}
	team.applyPool(sample)
	team.kubectl("rollout", "status", "deployment/docker-mirror", "--timeout", waitTimeout.String())

	build := func(when string) {
		t.Helper()
		contains(t, "the job's output "+when, team.runJob("mirrored", readFile(t, "testdata/mirror-job.sh")).Output,
			"pulled: the image pulled", "built on: the image base", "a build step has the pod's MTU")
	}
	build("with an empty mirror")
	team.kubectl("delete", "pod/hub", "service/hub")
	build("on a new runner, with the hub gone")
	team.deletePools()
}

func TestLongLivedRunnerKeepsItsSocketAndLimitsWhenTheDaemonRestarts(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, privileged)
	team.addPool("ci", longLived+", docker: {}, podTemplateSpec: {spec: {containers: [{name: docker, resources: {limits: {memory: 256Mi}}}]}}")
	team.awaitOnline(1)
	pod := team.pods()[0]

	// The command can die with its container, so its own result says nothing.
	_, _ = try("kubectl", "exec", "--namespace", team.namespace, pod, "--container=docker", "--", "kill", "1")
	eventually(t, "the daemon has started again", func() error {
		statuses := team.pod(pod).Status.InitContainerStatuses
		daemon := statuses[len(statuses)-1]
		return expect(daemon.RestartCount > 0 && daemon.Ready, daemon)
	})
	done := team.runJob("ci", `unset DOCKER_HOST
tar -C /opt -c busybox | docker import - tool
for size in 16M 512M; do
	docker run --rm tool /busybox dd if=/dev/zero of=/dev/null bs=$size count=1 && echo "$size fits" || echo "$size does not fit"
done`)
	equal(t, "the job's runner", done.RunnerName, pod)
	contains(t, "the job's output", done.Output, "16M fits", "512M does not fit")
	team.deletePools()
}
