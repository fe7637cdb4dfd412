package podspec

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestWhichRunnersGetTheSudoWrapper(t *testing.T) {
	const proxy = "proxy: {https: 'http://p:1'}, "
	for spec, want := range map[string]bool{
		"":                               false,
		"docker: {}":                     false,
		proxy:                            true,
		"caBundleRef: {name: a, key: b}": true,
		proxy + withRunner("command: [/home/runner/run.sh]"): true,
		proxy + "ephemeral: true, " + withCustomRunner(""):   true,
		proxy + "docker: {}, " + withCustomRunner(""):        true,
		// This image may have no shell.
		proxy + withCustomRunner("command: [/own]"):                                                         false,
		proxy + withPod("containers: [{name: runner, image: own}], initContainers: [{name: runner-setup}]"): true,
	} {
		pod := build(t, poolOf(t, spec))
		if got := mountAt(&pod.Spec.Containers[0], sudoWrapperPath) != nil; got != want {
			t.Errorf("{%s} has the wrapper = %t", spec, got)
		}
	}
}

// sudoThrough runs the wrapper before a fake sudo, which prints its arguments unless the given line stops it.
func sudoThrough(t *testing.T, policy string, args ...string) []string {
	t.Helper()
	root := runSetup(t, map[string]string{"bin/sudo": "#!/bin/sh\n" + policy + "\nprintf '%s|' \"$@\"\n"})
	cmd := exec.CommandContext(t.Context(), root+"/setup/sudo/sudo", args...)
	cmd.Env = []string{"PATH=" + root + "/setup/sudo:" + root + "/bin"}
	return strings.Split(strings.TrimSuffix(string(must(cmd.Output())), "|"), "|")
}

func TestSudoKeepsEachVariableOfTheProxyTheCAAndDocker(t *testing.T) {
	got := sudoThrough(t, "", "-u", "a b", "apt-get")
	kept, found := strings.CutPrefix(got[0], "--preserve-env=")
	if !found || !slices.Equal(got[1:], []string{"-u", "a b", "apt-get"}) {
		t.Fatalf("it ran sudo %q", got)
	}
	plain := resolve(&build(t, poolOf(t, combinations()["jit"])).Spec.Containers[0])
	for name := range resolve(&build(t, poolOf(t, combinations()["jit-docker-proxy-ca"])).Spec.Containers[0]) {
		_, isOthers := plain[name]
		if !isOthers && name != envProxyUsername && name != envProxyPassword && !slices.Contains(strings.Split(kept, ","), name) {
			t.Errorf("sudo would drop %s", name)
		}
	}
}

func TestSudoIsLeftAloneWhereTheFlagWouldBreakIt(t *testing.T) {
	const singleCommands = "case $* in *--preserve-env=*) exit 1 ;; esac"
	for policy, args := range map[string][]string{singleCommands: {"apt-get", "update"}, "": {"--edit", "file"}} {
		if got := sudoThrough(t, policy, args...); !slices.Equal(got, args) {
			t.Errorf("it ran sudo %q, want %q", got, args)
		}
	}
}

func TestAnImageWithoutSudoGetsNone(t *testing.T) {
	root := t.TempDir()
	writeFile(t, root, "setup/sudo/.mounted", "")
	cmd := containerCommand(t, root, &build(t, poolOf(t, "proxy: {https: 'http://p:1'}")).Spec.InitContainers[0])
	cmd.Env = append(cmd.Env, "PATH="+root+"/bin")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if _, err := os.Stat(root + "/setup/sudo/sudo"); !os.IsNotExist(err) {
		t.Errorf("scripts that look for sudo would find the wrapper: %v", err)
	}
}
