package podspec

import (
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestErrorsReachTheLogAndWithoutCredentialsTheTerminationMessage(t *testing.T) {
	const script = `echo chatter
echo "via http://alice:open@proxy:3128 as $RUNNER_PROXY_PASSWORD" >&2
printf 'refused %s' "$ACTIONS_RUNNER_INPUT_JITCONFIG" >&2`
	for kind, spec := range launched {
		t.Run(kind, func(t *testing.T) {
			root := withRunScript(t, script)
			cmd := containerCommand(t, root, runnerOf(t, spec))
			cmd.Env = append(cmd.Env, "RUNNER_PROXY_PASSWORD=h*nter2", envJITConfig+"=config")
			log, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(log), "chatter\n") || !strings.Contains(string(log), "refused config\n") {
				t.Errorf("the log is %q, and the error %v", log, err)
			}
			if got := readFile(t, root+"/dev/termination-log"); got != "via http://[redacted]@proxy:3128 as [redacted]\nrefused [redacted]\n" {
				t.Errorf("the termination message is %q", got)
			}
		})
	}
}

func TestAFailedRegistrationLeavesItsError(t *testing.T) {
	root := withRunScript(t, "")
	writeFile(t, root, "home/runner/config.sh", "#!/bin/sh\necho \"no such token as $RUNNER_TOKEN\" >&2; exit 1")
	cmd := containerCommand(t, root, runnerOf(t, launched["Token"]))
	_ = cmd.Run()
	if got, code := readFile(t, root+"/dev/termination-log"), cmd.ProcessState.ExitCode(); got != "no such token as [redacted]\n" || code != 1 {
		t.Errorf("exit code %d, and the termination message is %q", code, got)
	}
}

func TestAProcessThatIsLeftBehindDoesNotHoldTheContainer(t *testing.T) {
	root := withRunScript(t, "(while [ -d ../runner ] && [ ! -e release ]; do /bin/sleep 0.1; done) &")
	cmd := containerCommand(t, root, runnerOf(t, launched["JIT"]))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the container to exit", watch(cmd).succeeded)
	writeFile(t, root, "home/runner/release", "")
}

func TestMigratedCredentialsOfAnotherRunnerAreRemovedBeforeTheStart(t *testing.T) {
	for kind, spec := range launched {
		t.Run(kind, func(t *testing.T) {
			root := withRunScript(t, "ls -A")
			writeFile(t, root, "home/runner/.credentials_migrated", "")
			writeFile(t, root, "home/runner/.runner_migrated", "")
			if out, err := runContainer(t, root, runnerOf(t, spec)); err != nil || !strings.Contains(out, "run.sh") || strings.Contains(out, "_migrated") {
				t.Errorf("the runner finds %q, %v", out, err)
			}
		})
	}
}

func TestAMissingTerminationFileCostsNoErrorLine(t *testing.T) {
	root := withRunScript(t, "echo oops >&2")
	if err := os.RemoveAll(root + "/dev"); err != nil {
		t.Fatal(err)
	}
	if out, err := runContainer(t, root, runnerOf(t, launched["JIT"])); err != nil || out != "oops\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestTheTemplateOrAProxysLoginKeepsTheLogOutOfThePodsStatus(t *testing.T) {
	for spec, want := range map[string]corev1.TerminationMessagePolicy{
		withCustomRunner(""): corev1.TerminationMessageFallbackToLogsOnError,
		withCustomRunner("terminationMessagePolicy: File"):         corev1.TerminationMessageReadFile,
		"proxy: {https: 'http://proxy', secretRef: {name: login}}": "",
	} {
		if got := runnerOf(t, spec).TerminationMessagePolicy; got != want {
			t.Errorf("%s gives %q", spec, got)
		}
	}
}

func TestALoginInTheTemplatesOwnProxyKeepsTheLogOutOfThePodsStatus(t *testing.T) {
	for variables, quoted := range map[string]bool{
		"env: [{name: https_proxy, valueFrom: {secretKeyRef: {name: proxy, key: url}}}]": false,
		"env: [{name: HTTP_PROXY, value: 'http://$(LOGIN)@proxy'}]":                      false,
		"env: [{name: HTTPS_PROXY, value: $(PROXY)}]":                                    false,
		"envFrom: [{secretRef: {name: proxy}}]":                                          false,
		"env: [{name: https_proxy, value: 'http://proxy'}]":                              true,
	} {
		pod := build(t, poolOf(t, "docker: {}, "+withPod("containers: [{name: runner, "+variables+"}, {name: docker, "+variables+"}]")), "https_proxy")
		for _, c := range []*corev1.Container{RunnerOf(pod), container(pod.Spec.InitContainers, dockerName)} {
			if got := c.TerminationMessagePolicy; (got == corev1.TerminationMessageFallbackToLogsOnError) != quoted {
				t.Errorf("%s with {%s} has the policy %q", c.Name, variables, got)
			}
		}
	}
}
