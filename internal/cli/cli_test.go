package cli

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/options"
)

const poolHead = "apiVersion: garo.tietoevry.com/v1alpha1\nkind: GithubActionRunner\nmetadata: {name: ci}\nspec:\n  organization: acme\n  maxRunners: 3\n"

type outcome struct {
	code           int
	stdout, stderr string
}

// invoke runs a command line with no cluster, and none of the operator's variables.
func invoke(t *testing.T, stdin, line string) outcome {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for setting := range cluster.Given(func(string) (string, bool) { return "", true }) {
		t.Setenv(setting.Variable, "")
	}
	var stdout, stderr strings.Builder
	code := Run(t.Context(), strings.Fields(line), strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func TestOnlyACommandOrThePluginsNameKeepsTheOperatorFromRunning(t *testing.T) {
	for line, want := range map[string]bool{
		"": false, "/manager": false, "/manager --enable-leader-election": false, "/manager --metrics-addr 0": false,
		"/manager doctor": true, "/manager nonsense": true, "/bin/kubectl-gar": true, "kubectl-gar.exe --metrics-addr 0": true, "kubectl_complete-gar -": true,
	} {
		if got := Handles(strings.Fields(line)); got != want {
			t.Errorf("Handles(%q) = %v", line, got)
		}
	}
}

func TestResultsGoToStdoutDiagnosticsToStderrAndTheExitCodeIsHonest(t *testing.T) {
	const arc = "kubectl-gar convert -f testdata/arc/"
	for _, tt := range []struct {
		line string
		want outcome
	}{
		{"kubectl-gar", outcome{0, "kubectl gar [command]", ""}},
		{"manager help prune", outcome{0, "manager prune ci --yes", ""}},
		{"kubectl-gar completion bash", outcome{0, "bash completion", ""}},
		{"kubectl_complete-gar doc", outcome{0, "doctor\t", "directive"}},
		{"kubectl_complete-gar render -o j", outcome{0, "json", "directive"}},
		{"kubectl-gar docter", outcome{2, "", "Did you mean this?"}},
		{"kubectl-gar --metrics-addr 0", outcome{2, "", "unknown flag"}},
		{"kubectl-gar render", outcome{2, "", `"filename" not set`}},
		{"kubectl-gar render pool.yaml", outcome{2, "", "put -f before"}},
		{"kubectl-gar render -f - -o wide", outcome{2, "", "use one of yaml, json"}},
		{"kubectl-gar render -f absent.yaml", outcome{1, "", "error: absent.yaml: no such file"}},
		{"kubectl-gar render -f testdata/arc", outcome{1, "", "through convert first"}},
		{arc + "container-override.yaml", outcome{0, "iam.amazonaws.com/role: acme-deployer", "warning: testdata/arc/container-override.yaml:8"}},
		{arc + "container-override.yaml --strict --selectors-checked", outcome{1, "", "1 warning, and --strict"}},
		{arc + "fixed-replicas.yaml --strict", outcome{1, "", "garo.tietoevry.com/pool=tools"}},
		{arc + "fixed-replicas.yaml --strict --selectors-checked -n ci", outcome{0, "namespace: ci", "--credentials-secret"}},
		{arc + "fixed-replicas.yaml --credentials-secret arc -o json", outcome{0, `"name": "arc"`, "lose the labels"}},
		{arc + "values-kubernetes-mode.yaml", outcome{1, "", "give it with --name"}},
		{arc + "values-kubernetes-mode.yaml --name ci -o json", outcome{0, `"kind": "List"`, "maxRunners: 100"}},
		{arc + "values-kubernetes-mode.yaml --name ci --max-runners 7", outcome{0, "maxRunners: 7", "kubectl create secret"}},
		{arc + "values-kubernetes-mode.yaml --name ci", outcome{0, "repository: monorepo", "If that is not github.com"}},
		{"kubectl-gar doctor", outcome{1, "", "no cluster is configured"}},
		{"kubectl-gar doctor ci -A", outcome{2, "", "use -n"}},
		{"kubectl-gar prune --prefix= --organization acme --yes", outcome{2, "", "--prefix is empty"}},
		{"kubectl-gar prune --prefix ci-", outcome{2, "", "needs one scope"}},
		{"kubectl-gar prune --organization acme", outcome{2, "", "add --prefix"}},
		{"kubectl-gar prune ci --prefix x --organization acme", outcome{2, "", "when no pool is left"}},
	} {
		t.Run(tt.line, func(t *testing.T) {
			got := invoke(t, "", tt.line)
			holds := func(text, part string) bool { return strings.Contains(text, part) && (part != "" || text == "") }
			if got.code != tt.want.code || !holds(got.stdout, tt.want.stdout) || !holds(got.stderr, tt.want.stderr) {
				t.Errorf("got %+v, want %+v", got, tt.want)
			}
		})
	}
}

func TestRenderNamesTheLineAndFixOfEachError(t *testing.T) {
	for input, want := range map[string]string{
		poolHead + "  maxRuners: 4": "stdin:7: spec.maxRuners: unknown field: did you mean maxRunners?",
		poolHead + "  podTemplateSpec: {spec: {containers: [{name: r, imgae: x}]}}":  "containers[0].imgae: unknown field",
		poolHead + "  labels:\n  - big\n  - on":                                      `stdin:9: spec.labels[1]: must be of type string: write "on", with the quotes`,
		poolHead + "  minRunners: '1'":                                               "stdin:7: spec.minRunners: must be of type integer, without quotes",
		poolHead + "  minTtl: 1d":                                                    "stdin:7: spec.minTtl: give a duration",
		poolHead + "  scaling: {scaleSet: {}}":                                       "stdin:4: spec: scaling.scaleSet needs JIT",
		poolHead + "  scaling: {schedules: [{name: a, start: nine, duration: 1h}]}":  "stdin:7: spec.scaling.schedules:",
		strings.Replace(poolHead, "{name: ci}", "{name: ci, labels: {a.b/c: 1}}", 1): `stdin:3: metadata.labels.a.b/c: must be of type string: write "1"`,
		strings.Replace(poolHead, "GithubA", "GitHubA", 1):                           "a pool has apiVersion",
	} {
		if got := invoke(t, input, "kubectl-gar render -f -"); got.code != 1 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestRenderKnowsOfTheOperatorOnlyWhatItIsTold(t *testing.T) {
	input := poolHead + "  githubURL: https://git.acme.example\n"
	if got := invoke(t, input, "kubectl-gar render -f - --runner-image mine"); got.code != 0 || !strings.Contains(got.stdout, "image: mine") {
		t.Errorf("got %+v", got)
	}
	if got := invoke(t, input, "kubectl-gar render -f - --github-hosts other.example"); got.code != 1 || !strings.Contains(got.stderr, "not a host that the operator may call") {
		t.Errorf("got %+v", got)
	}
}

func TestRenderPrintsNoSecretAndHeedsTheKeysOfEnvFrom(t *testing.T) {
	token := "ghp_" + strings.Repeat("a", 36)
	pool := poolHead + "  podTemplateSpec: {spec: {containers: [{name: runner, env: [{name: MINE, value: " + token + "}], envFrom: [{secretRef: {name: s}}]}]}}\n"
	sets := func(got outcome, name string) bool {
		var pod corev1.Pod
		if err := json.Unmarshal([]byte(got.stdout), &pod); err != nil {
			t.Fatal(err, got)
		}
		return strings.Contains(fmt.Sprint(pod.Spec.Containers[0].Env), "{"+name+" ")
	}
	alone := invoke(t, pool, "kubectl-gar render -f - -o json")
	if !sets(alone, "ACTIONS_RUNNER_INPUT_REPLACE") || !strings.Contains(alone.stderr, `Secret "s", which is not in the input`) {
		t.Errorf("got %+v", alone)
	}
	both := invoke(t, pool+"---\nkind: Secret\nmetadata: {name: s}\nstringData: {ACTIONS_RUNNER_INPUT_REPLACE: "+token+"}", "kubectl-gar render -f - -o json")
	if sets(both, "ACTIONS_RUNNER_INPUT_REPLACE") || strings.Contains(both.stdout+both.stderr, token) || !strings.Contains(both.stderr, "variable MINE") {
		t.Errorf("got %+v", both)
	}
}

func TestRenderWarnsOfAnotherPoolsTokenWhereverThePodReadsIt(t *testing.T) {
	for _, spec := range []string{
		"containers: [{name: runner, envFrom: [{secretRef: {name: old-regtoken}}]}]",
		"initContainers: [{name: a, image: b, env: [{name: T, valueFrom: {secretKeyRef: {name: old-regtoken, key: k}}}]}]",
		"volumes: [{name: v, secret: {secretName: old-regtoken, items: [{key: a, path: a}, {key: b, path: b}]}}]",
		"volumes: [{name: v, projected: {sources: [{secret: {name: old-regtoken}}]}}]",
	} {
		got := invoke(t, poolHead+"  podTemplateSpec: {spec: {"+spec+"}}\n", "kubectl-gar render -f -")
		if got.code != 0 || strings.Count(got.stderr, "\n") != 1 || !strings.Contains(got.stderr, `reads Secret "old-regtoken"`) {
			t.Errorf("%s gave exit code %d and %q", spec, got.code, got.stderr)
		}
	}
}

func TestRenderReportsAtMostAHundredErrorsOfAPool(t *testing.T) {
	got := invoke(t, poolHead+"  podTemplateSpec: {spec: {containers: [{name: r, args: ["+strings.Repeat("0,", 150)+"]}]}}", "kubectl-gar render -f -")
	if got.code != 1 || strings.Count(got.stderr, "\n") != 101 || !strings.Contains(got.stderr, "50 more errors") {
		t.Errorf("got %+v", got)
	}
}

func TestRenderRefusesAPoolThatIsTooLargeToValidate(t *testing.T) {
	got := invoke(t, poolHead+"  podTemplateSpec: {spec: {containers: [{name: r, args: ["+strings.Repeat("a,", 10_000)+"]}]}}", "kubectl-gar render -f -")
	if got.code != 1 || !strings.Contains(got.stderr, "stdin:1: the pool has more than the limit of 10000 values") {
		t.Errorf("got exit code %d and %q", got.code, got.stderr)
	}
}

func TestRenderTakesGAROsManifestsAndFindsEachErrorInTheBadOnes(t *testing.T) {
	files, _ := filepath.Glob("testdata/garo/*")
	for _, file := range files {
		if got := invoke(t, "", "kubectl-gar render -f "+file); (got.code == 0) == strings.HasSuffix(file, "invalid.yaml") {
			t.Errorf("%s gave %+v", file, got)
		}
	}
	got := invoke(t, "", "kubectl-gar render -f testdata/garo/invalid.yaml")
	for _, want := range []string{":9: spec.minRunners", ":30: spec.minTtl", "minRunners exceeds maxRunners", `is in "renamed-regtoken"`} {
		if !strings.Contains(got.stderr, want) {
			t.Errorf("%q is not in:\n%s", want, got.stderr)
		}
	}
}

func TestTheCommandsKnowTheOperatorsSettingsByTheirRealNames(t *testing.T) {
	var help strings.Builder
	asked := map[string]bool{}
	_, err := options.Parse("manager", []string{"--help"}, func(name string) string { asked[name] = true; return "" }, &help)
	if !errors.Is(err, flag.ErrHelp) {
		t.Fatal(err)
	}
	for setting := range cluster.Given(func(string) (string, bool) { return "", true }) {
		usage := regexp.MustCompile(`-` + setting.Flag + `\b.*\n.*`).FindString(help.String())
		wrongDefault := setting.Default != "false" && !strings.Contains(usage, setting.Default)
		if !asked[setting.Variable] || setting.Flag != "" && (usage == "" || wrongDefault) {
			t.Errorf("the operator has no %+v, but %q", setting, usage)
		}
	}
}

func TestTheManualNamesEveryFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range newRoot(pluginName).Commands() {
		command.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !regexp.MustCompile("--" + f.Name + "[` ]").Match(manual) {
				t.Errorf("docs/cli.md lacks %s --%s", command.Name(), f.Name)
			}
		})
	}
}
