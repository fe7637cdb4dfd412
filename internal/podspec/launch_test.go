package podspec

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLaunchChoosesWhatStartsTheRunner(t *testing.T) {
	const jit, garoToken = "ephemeral: true, ", "envFrom: [{secretRef: {name: ci-regtoken}}]"
	starts := []string{"/bin/bash", "-c", keepErrorsScript + runScript, "/home/runner/run.sh"}
	registers := []string{"/bin/bash", "-c", keepErrorsScript + registerScript + runScript, "/home/runner/run.sh"}
	for spec, want := range map[string][]string{
		jit + "launch: Auto, " + withCustomRunner(""):                                      starts,
		jit + "launch: Entrypoint, " + withCustomRunner("args: [--cores=8]"):               nil,
		jit + "launch: Entrypoint, " + withRunner("args: [/home/runner/run.sh]"):           nil,
		jit + "launch: Official, " + withCustomRunner("env: [{name: ORG_NAME, value: a}]"): starts,
		"launch: Auto, " + withCustomRunner(""):                                            nil,
		"launch: Entrypoint, " + withCustomRunner(""):                                      nil,
		"launch: Official, " + withCustomRunner(""):                                        registers,
		"launch: Official, " + withCustomRunner("args: [once]"):                            registers,
		"launch: Official, " + withCustomRunner(garoToken):                                 registers,
		"launch: Official, " + withCustomRunner("command: [/own]"):                         {"/own"},
	} {
		if got := RunnerContainer(&build(t, poolOf(t, spec)).Spec).Command; !slices.Equal(got, want) {
			t.Errorf("{%s} gives the command %q", spec, got)
		}
	}
}

func TestAnEntrypointGetsItsRegistrationWhateverElseTheTemplateSets(t *testing.T) {
	// Without launch, a job's token beside a scope variable passes for a template from GARO.
	runner := withCustomRunner("env: [{name: GH_TOKEN, value: a}, {name: GH_ORG, value: acme}]")
	if env := resolve(RunnerContainer(&build(t, poolOf(t, "launch: Entrypoint, "+runner)).Spec)); env[envToken] == "" {
		t.Errorf("no token among %v", env)
	}
}

func TestAnEntrypointThatDoesNotExistIsRefused(t *testing.T) {
	for _, runner := range []string{"", "image: 'ghcr.io/actions/actions-runner:2', args: [--once]"} {
		_, err := Build(poolOf(t, "launch: Entrypoint, "+withRunner(runner)), inputs, podName)
		if err == nil || !strings.Contains(err.Error(), "has no entrypoint") {
			t.Errorf("{%s} gives %v", runner, err)
		}
	}
}

func TestLaunchAutoIsTheSameAsUnset(t *testing.T) {
	for name, spec := range combinations() {
		if diff := cmp.Diff(build(t, poolOf(t, spec)), build(t, poolOf(t, "launch: Auto, "+spec))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	auto, entrypoint, official := Hash(poolOf(t, "")), Hash(poolOf(t, "launch: Entrypoint")), Hash(poolOf(t, "launch: Official"))
	if auto == entrypoint || auto == official || entrypoint == official {
		t.Errorf("the hashes are %s, %s and %s", auto, entrypoint, official)
	}
}

func TestARefusedVersionExitsSevenWhoeverWroteTheCommand(t *testing.T) {
	for _, spec := range []string{
		"", withCustomRunner(""), withRunner("command: [/own]"), "ephemeral: true, " + withRunner("command: [/home/runner/run.sh]"),
		"ephemeral: true, launch: Entrypoint, " + withCustomRunner(""),
	} {
		if env := resolve(RunnerContainer(&build(t, poolOf(t, spec)).Spec)); env["ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE"] != "1" {
			t.Errorf("{%s} gives %v", spec, env)
		}
	}
}
