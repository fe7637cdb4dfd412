package podspec

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// reportingHooks read their input as the real ones do, print what they were given, and exit with a code of their own.
const reportingHooks = `
const lines = require('readline').createInterface({ input: process.stdin })
let input
lines.on('line', line => { input = JSON.parse(line) }).on('close', () => {
  const template = JSON.parse(require('fs').readFileSync(process.env.ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE))
  const bundle = process.env.RUNNER_TEMP + '/../_runner_ca/ca-certificates.crt'
  const ca = require('fs').existsSync(bundle) ? require('fs').readFileSync(bundle, 'utf8') : undefined
  console.log(JSON.stringify({ input, spec: template.spec, image: process.env.ACTIONS_RUNNER_IMAGE, ca }))
  process.exitCode = 3
})`

// runHookScript runs a pod's script in an image that has its hooks at a path, and returns what it prints.
func runHookScript(t *testing.T, spec, own, hooksAt, input string) (output string, exitCode int) {
	t.Helper()
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("the script needs Node.js")
	}
	root, pod := t.TempDir(), buildWith(t, spec, JobInputs{OwnTemplate: own})
	env := resolve(RunnerOf(pod))
	template := regexp.MustCompile(`"(/(home|runner|opt|etc)/)`).ReplaceAllString(pod.Annotations[v1alpha1.AnnotationHookTemplate], `"`+root+"$1")
	for file, content := range map[string]string{
		env[envHooks]: annotationAt(pod, env[envHooks]), env[envHookTemplate]: template, hooksAt: reportingHooks,
		bundleFile: "roots", "work/_temp/.made": "",
	} {
		file = filepath.Join(root, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), node, root+env[envHooks])
	command.Env = []string{envHookTemplate + "=" + root + env[envHookTemplate], envHookImage + "=" + env[envHookImage], "RUNNER_TEMP=" + root + "/work/_temp"}
	command.Stdin = strings.NewReader(input + "\n")
	printed, _ := command.CombinedOutput()
	return string(printed), command.ProcessState.ExitCode()
}

func TestTheHookScriptFitsTheTemplateToTheJob(t *testing.T) {
	const (
		official = "/home/runner/k8s-novolume/index.js"
		plain    = `{"command": "prepare_job", "args": {"container": {"image": "node", "registry": null}, "services": []}}`
		private  = `{"command": "prepare_job", "args": {"container": {"image": "node", "registry": {"username": "ü"}}}}`
		services = `{"command": "prepare_job", "args": {"services": [{"image": "mirror:5000/library/redis:7"}, {"image": "postgres"}]}}`
	)
	tests := []struct {
		name, spec, own, hooksAt, input, holds string
		lacks                                  []string
	}{
		{"a job has the pull secrets", copying + withPod(onSpot), "", official, plain,
			"spec: {imagePullSecrets: [{name: mirror}]}, image: '" + inputs.RunnerImage + "'", nil},
		{"unless it brings credentials", copying + withPod(onSpot), "", official, private,
			"input: {args: {container: {registry: {username: ü}}}}, spec: {priorityClassName: ci}", []string{"spec|imagePullSecrets"}},
		{"which the own template's pull secrets replace", copying + withPod(ownTemplate), "spec: {imagePullSecrets: [{name: mine}]}", official, private,
			"spec: {imagePullSecrets: [{name: mine}]}", nil},
		{"services get the pool's settings, under their own", "disruptionBudget: false, kubernetesJobs: {" + locked + "}, " + withPod(ownTemplate),
			"spec: {containers: [{name: $postgres, securityContext: {runAsUser: 999}}]}", official, services,
			"spec: {containers: [{name: $job}, {name: $redis, " + locked + ", lifecycle: {preStop: {sleep: {seconds: 3600}}}}, {name: $postgres, securityContext: {runAsUser: 999}}]}", nil},
		{"each job finds the CA in the work folder", copying + "caBundleRef: {name: a, key: b}", "", official, plain, "ca: roots", nil},
		{"a copied runner has the hooks and the Node.js of its source", copying + "runnerFrom: source, " + withCustomRunner(""), "",
			CopiedHome + "/k8s-novolume/index.js", plain, "image: source", []string{"ca"}},
		{"other commands pass through", copying, "", official, `{"command": "cleanup_job"}`, "input: {command: cleanup_job}", nil},
		{"summerwind's hooks are found under any image name", copying + withCustomRunner(""), "", "/runner/k8s/index.js", plain, "input: {command: prepare_job}", []string{"image"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			output, exitCode := runHookScript(t, tt.spec, tt.own, tt.hooksAt, tt.input)
			if exitCode != 3 {
				t.Fatalf("exit code %d is not the hooks':\n%s", exitCode, output)
			}
			assertHolds(t, json.RawMessage(output), tt.holds, tt.lacks...)
		})
	}
}

func TestTheHookScriptNamesHooksThatAreMissing(t *testing.T) {
	output, exitCode := runHookScript(t, copying, "", "/elsewhere/index.js", "{}")
	if exitCode != 1 || !strings.HasPrefix(output, "::error::") || !strings.Contains(output, "/home/runner/k8s-novolume/index.js") {
		t.Errorf("exit code %d, with:\n%s", exitCode, output)
	}
}
