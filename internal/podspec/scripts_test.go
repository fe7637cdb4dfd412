package podspec

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func readFile(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func writeFile(t *testing.T, root, name, content string) string {
	t.Helper()
	file := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return file
}

// rooted moves the paths of a script below root, so that it sees only the test's own files and processes.
func rooted(root, script string) string {
	var pairs []string
	for _, dir := range []string{
		"/setup/", "/home/runner", "/etc/ssl/", "/etc/pki/", "/proc/", "/dev/shm/", "/dev/termination-log",
		"/sys/", "/etc/docker/", "/opt/docker-tools",
	} {
		pairs = append(pairs, dir, root+dir)
	}
	return strings.NewReplacer(append(pairs, "cd /run", "cd "+root+"/run")...).Replace(script)
}

// runContainer runs a container's command for real, with root/bin first in PATH.
func runContainer(t *testing.T, root string, c *corev1.Container) (string, error) {
	out, err := containerCommand(t, root, c).CombinedOutput()
	return string(out), err
}

func containerCommand(t *testing.T, root string, c *corev1.Container) *exec.Cmd {
	env := resolve(c)
	var argv []string
	for _, arg := range append(c.Command, c.Args...) {
		argv = append(argv, rooted(root, expand(arg, env)))
	}
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = []string{"PATH=" + root + "/bin:/usr/bin:/bin", "HOME=" + root + "/home/runner"}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+rooted(root, value))
	}
	return cmd
}

func TestTheOfficialImageRegistersAgainAfterARestart(t *testing.T) {
	root := t.TempDir()
	writeFile(t, root, "home/runner/config.sh", "#!/bin/sh\n[ ! -e .runner ] && [ ! -e .credentials_migrated ] && : >.credentials_migrated && echo \"$ACTIONS_RUNNER_INPUT_TOKEN\" >.runner\n")
	writeFile(t, root, "home/runner/run.sh", "#!/bin/sh\necho \"$(cat .runner) $* token=$RUNNER_TOKEN\"\n")
	runner := &build(t, poolOf(t, withRunner("args: [--once]"))).Spec.Containers[0]
	for range 2 {
		if out, err := runContainer(t, root, runner); err != nil || out != "<ci-regtoken/RUNNER_TOKEN> --once token=\n" {
			t.Fatalf("got %q, %v", out, err)
		}
	}

	writeFile(t, root, "home/runner/config.sh", "#!/bin/sh\nexit 1\n")
	if out, err := runContainer(t, root, runner); err == nil || out != "" {
		t.Errorf("after a failed registration, got %q, %v", out, err)
	}
}

func TestTheMTUOfLaterNetworksIsLeftOutOnlyWhereDockerLacksIt(t *testing.T) {
	daemon := container(build(t, poolOf(t, "docker: {mtu: 1400}")).Spec.InitContainers, dockerName)
	for help, current := range map[string]bool{"--mtu --default-network-opt": true, "--mtu": false} {
		root := t.TempDir()
		writeFile(t, root, "bin/dockerd", "#!/bin/sh\necho '"+help+"'\n")
		writeFile(t, root, "bin/dockerd-entrypoint.sh", "#!/bin/sh\necho \"started $*\"\n")
		out, err := runContainer(t, root, daemon)
		if err != nil || !strings.Contains(out, "started dockerd --host=") || !strings.Contains(out, "--mtu=1400") ||
			strings.Contains(out, "driver.mtu=1400") != current || strings.Contains(out, "older than 24") == current {
			t.Errorf("with flags %s: %q, %v", help, out, err)
		}
	}
}

// runSetup runs the init container of a pool with Docker, a proxy and a CA, on an image with the given files.
func runSetup(t *testing.T, files map[string]string) (root string) {
	t.Helper()
	root = t.TempDir()
	for _, volume := range []string{"externals", "docker-config", "docker-tools", "ca", "run", "sudo"} {
		writeFile(t, root, "setup/"+volume+"/.mounted", "")
	}
	writeFile(t, root, "setup/ca-source/ca.crt", "private")
	for name, content := range files {
		writeFile(t, root, name, content)
	}
	pod := build(t, poolOf(t, `docker: {}, caBundleRef: {name: a, key: b},
		proxy: {https: "http://p:1", noProxy: ['odd"\'], secretRef: {name: s}}`))
	// A kubelet may run an init container again.
	for range 2 {
		if out, err := runContainer(t, root, &pod.Spec.InitContainers[0]); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	return root
}

func TestTheSetupAddsTheCAToThePublicRootsAndCopiesTheExternals(t *testing.T) {
	root := runSetup(t, map[string]string{"etc/pki/tls/certs/ca-bundle.crt": "public", "home/runner/externals/node24/bin/node": "node"})
	if got := readFile(t, root+"/setup/ca/ca-certificates.crt"); got != "public\nprivate\n" {
		t.Errorf("bundle = %q", got)
	}
	if got := readFile(t, root+"/setup/externals/node24/bin/node"); got != "node" {
		t.Errorf("node = %q", got)
	}
}

func TestTheDockerClientGetsTheProxyAndKeepsTheImagesSettings(t *testing.T) {
	const ours = `"proxies":{"default":{"httpProxy":"","httpsProxy":"http://<s/username>:<s/password>@p:1","noProxy":"localhost,127.0.0.1,::1,odd\"\\"}}`
	for own, want := range map[string]string{
		"":                          "{" + ours + "}",
		"{ }":                       "{" + ours + "}",
		"{\n\"auths\": {\"r\":{}}}": "{" + ours + `,"auths":{"r":{}}}`,
		`{"proxies":{}}`:            `{"proxies":{}}`,
	} {
		files := map[string]string{}
		if own != "" {
			files["home/runner/.docker/config.json"] = own
		}
		got := readFile(t, runSetup(t, files)+"/setup/docker-config/config.json")
		if diff := cmp.Diff(asJSON(json.RawMessage(want)), asJSON(json.RawMessage(got))); diff != "" {
			t.Errorf("over %q:\n%s", own, diff)
		}
	}
}

// The runner hands an action its inputs as "docker exec -e NAME", so the client must have each variable as it was.
func TestTheWrappersPassOnEveryVariable(t *testing.T) {
	const printsEnvironment = "#!/bin/bash -p\nexec /usr/bin/env\n"
	root := runSetup(t, map[string]string{"bin/docker": printsEnvironment, "bin/sudo": printsEnvironment, "profile": "exit 1"})
	variables := []string{"INPUT_FETCH-DEPTH=0", "a.b=c", "name=1", "dir=2", "bundle=3", "verb=4", "sudo=5", "keep=6", "BASH_ENV=" + root + "/profile"}
	for _, wrapper := range []string{"/setup/ca/docker", "/setup/sudo/sudo"} {
		cmd := exec.CommandContext(t.Context(), root+wrapper, "run")
		cmd.Env = append([]string{"PATH=" + root + "/bin"}, variables...)
		got := string(must(cmd.Output()))
		for _, variable := range variables {
			if !strings.Contains("\n"+got, "\n"+variable+"\n") {
				t.Errorf("%s lost %s", wrapper, variable)
			}
		}
	}
}

func TestContainersThatAJobStartsGetTheCA(t *testing.T) {
	root := runSetup(t, map[string]string{"bin/docker": "#!/bin/sh\nprintf '%s|' \"$@\"\n"})
	docker := func(host string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), root+"/setup/ca/docker", args...)
		cmd.Env = []string{"PATH=" + root + "/setup/ca:" + root + "/bin", "DOCKER_HOST=" + host}
		return string(must(cmd.Output()))
	}
	for _, args := range [][]string{{"run", "img", "a b"}, {"create", "img", "a b"}, {"container", "run", "img", "a b"}} {
		got := docker(dockerHost, args...)
		if !strings.HasPrefix(got, args[len(args)-3]+"|--volume="+bundleDir+":"+bundleDir+":ro|") ||
			!strings.HasSuffix(got, "|--env=SSL_CERT_FILE="+bundleFile+"|img|a b|") {
			t.Errorf("docker %q ran %s", args, got)
		}
	}
	for _, host := range []string{"", "unix:///var/run/docker.sock", "unix:///run/docker.sock"} {
		if got, want := docker(host, "run", "img"), docker(dockerHost, "run", "img"); got != want {
			t.Errorf("with DOCKER_HOST=%s, it ran %s, want %s", host, got, want)
		}
	}
	if got := docker(dockerHost, "build", "run"); got != "build|run|" {
		t.Errorf("another verb ran %s", got)
	}
	if got := docker("ssh://elsewhere", "run", "img"); got != "run|img|" {
		t.Errorf("for a daemon that lacks the file, it ran %s", got)
	}
}
