package convert

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// asStored is an AutoscalingRunnerSet as kubectl get prints it.
const asStored = `
apiVersion: v1
kind: List
items:
- apiVersion: actions.github.com/v1alpha1
  kind: AutoscalingRunnerSet
  metadata:
    name: big-ci
    namespace: arc
    uid: 5c1e
    resourceVersion: "7"
    finalizers: [autoscalingrunnerset.actions.github.com/finalizer]
    labels: {helm.sh/chart: gha-rs-0.12.1, app.kubernetes.io/name: big-ci, app.kubernetes.io/managed-by: Helm, team: build}
    annotations:
      meta.helm.sh/release-name: ci
      runner-scale-set-id: "3"
      actions.github.com/cleanup-github-secret-name: ci-gha-rs-github-secret
      actions.github.com/cleanup-no-permission-service-account-name: ci-gha-rs-no-permission
  spec:
    githubConfigUrl: https://github.com/enterprises/corp/
    githubConfigSecret: ci-gha-rs-github-secret
    runnerScaleSetName: big_ci
    maxRunners: 5
    template:
      metadata: {creationTimestamp: null}
      spec:
        restartPolicy: Never
        serviceAccountName: ci-gha-rs-no-permission
        containers: [{name: runner, image: "ghcr.io/actions/actions-runner:latest", command: [/home/runner/run.sh]}]
  status: {currentRunners: 1}
`

func TestAScaleSetKeepsItsRunsOn(t *testing.T) {
	checkConversions(t, []conversion{
		{"the release names it", valuesHead, `{ephemeral: true, minRunners: 0, labels: null, scaling: {scaleSet: {}, idleRunners: null}}`, nil},
		{"a name that no pool can bear stays the label", valuesHead + "runnerScaleSetName: Big_CI", `{labels: [Big_CI], scaling: {scaleSet: {name: Big_CI}}}`, nil},
		{"helm get values has a heading", "USER-SUPPLIED VALUES:\n" + valuesHead, `{maxRunners: 9}`, nil},
		{"as kubectl prints it", asStored, `{enterprise: corp, labels: [big_ci], podTemplateSpec: {spec: {serviceAccountName: null}}}`, []string{"spec.githubConfigSecret"}},
		{"a node's name becomes a selector", valuesHead + "template: {spec: {nodeName: a, restartPolicy: OnFailure}}",
			`{podTemplateSpec: {spec: {nodeName: null, restartPolicy: null, nodeSelector: {kubernetes.io/hostname: a}}}}`,
			[]string{"template.spec.nodeName", "template.spec.restartPolicy"}},
		{"hooks need no volume", valuesHead + "containerMode: {type: kubernetes-novolume}\ntemplate: {spec: {serviceAccountName: own}}",
			`{kubernetesJobs: {}, podTemplateSpec: {spec: {serviceAccountName: own}}}`, nil},
		{"what a pool lacks is named", valuesHead + "keyVault: {type: azure_key_vault}\nlistenerMetrics: {gauges: {}}\nresourceMeta: {listenerRole: {labels: {a: b}}}",
			`{maxRunners: 9}`, []string{"keyVault", "listenerMetrics", "resourceMeta.listenerRole"}},
	})
}

func TestTheMarksOfServersAndToolsStayBehind(t *testing.T) {
	gar := must(t, asStored).pool()
	if !maps.Equal(gar.Labels, map[string]string{"team": "build"}) || len(gar.Annotations)+len(gar.Finalizers)+len(gar.UID) > 0 || gar.Namespace != "arc" {
		t.Errorf("got metadata %+v", gar.ObjectMeta)
	}
}

func TestUnrelatedObjectsChangeNothing(t *testing.T) {
	text := sample(t, "percentage-and-schedule.yaml")
	other := "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: b}\n---\n"
	clean, mixed := must(t, text), must(t, other+strings.Replace(text, "---\n", other, 1))
	if diff := cmp.Diff(clean.printed(t), mixed.printed(t)); diff != "" || clean.Warnings() != mixed.Warnings() {
		t.Errorf("%d and %d warnings, and %s", clean.Warnings(), mixed.Warnings(), diff)
	}
}

func TestCredentialsAreNeverPrinted(t *testing.T) {
	for _, input := range []string{
		"githubConfigUrl: https://github.com/acme\ngithubConfigSecret: {github_token: SECRET, other: SECRET}",
		"githubConfigUrl: https://me:SECRET@github.com/acme",
		valuesHead + "proxy: {http: {url: 'http://me:SECRET@proxy:3128'}, https: {url: 'me:SECRET@proxy:3128'}}",
		valuesHead + "proxy: {http: {url: 'http://me:1/SECRET@proxy'}}",
		valuesHead + "---\nkind: Secret\nstringData: {github_token: SECRET}",
	} {
		result, err := try(input)
		if all := fmt.Sprint(result.Diagnostics, err, result.printed(t)); strings.Contains(all, "SECRET") {
			t.Errorf("%q gave %s", input, all)
		}
	}
}

func TestAnErrorGivesItsLineAndFix(t *testing.T) {
	for input, want := range map[string]string{
		deployment("repository: acme/web"):                                              "f:4: spec.template.spec: RunnerDeployment \"ci\" must have exactly one of",
		deployment("labels: big"):                                                       "f:4: spec.template.spec.labels: must be a list",
		deployment("resources: {limits: {cpu: 1e-999999999}}"):                          "limits.cpu: must be a quantity",
		deployment("dockerMTU: 12"):                                                     `pool "ci" would be refused: spec.docker.mtu`,
		deployment("") + "---\n" + deployment(""):                                       `f:6: pool "ci" also comes from f:1`,
		deploymentHead + "spec: {template: {spec: {repository: web}}}":                  "repository: must be owner/name",
		strings.Replace(deployment(""), "summerwind.dev", "summerwind.net", 1):          "is not spelled as ARC's",
		autoscaled("scheduledOverrides: [{startTime: '2024-01-06 00:00', endTime: x}]"): "startTime: must be a time with its offset",
		valuesHead + "minRunners: -1":                                                   "f:4: minRunners: must not be negative",
		"githubConfigUrl: github.com/acme":                                              "f:1: githubConfigUrl: must be the address",
		"maxRunners: 3":                                                                 "helm get values",
		"kind: ConfigMap":                                                               "nothing to convert",
	} {
		if _, err := try(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", input, err, want)
		}
	}
}

func allInputs(t testing.TB) []string {
	files, err := filepath.Glob("../testdata/arc/*")
	if err != nil || len(files) == 0 {
		t.Fatal("no samples:", err)
	}
	inputs := []string{asStored, autoscaled("scaleUpTriggers: [{githubEvent: {workflowJob: {}}, amount: 1}]")}
	for _, file := range files {
		inputs = append(inputs, sample(t, filepath.Base(file)))
	}
	return inputs
}

// Each mapping of each input gains a field in turn. It must reach the output, be refused, or be under something that is named.
func TestNoFieldIsDroppedInSilence(t *testing.T) {
	for _, input := range allInputs(t) {
		objects, err := manifest.Read("f", strings.NewReader(input))
		if err != nil {
			t.Fatal(err)
		}
		var documents []any
		for _, object := range objects {
			documents = append(documents, object.Unstructured())
		}
		for _, document := range documents {
			eachMapping(document, "", func(path string, mapping map[string]any) {
				mapping["novelty"] = "1"
				defer delete(mapping, "novelty")
				text, _ := json.Marshal(documents)
				result, err := try(string(text))
				if err != nil {
					if !strings.Contains(err.Error(), "novelty") {
						t.Error(err)
					}
					return
				}
				path = strings.TrimPrefix(path+".novelty", ".")
				named := slices.ContainsFunc(result.Diagnostics, func(r manifest.Diagnostic) bool {
					leftOut := strings.HasPrefix(r.Message, "left out") || strings.HasPrefix(r.Message, "not needed")
					return leftOut && (r.Path != "" && strings.HasPrefix(path, r.Path) || path == "status.novelty" && strings.Contains(r.Message, "status"))
				})
				// One note covers an object that is no pool, and one all that a HelmRelease has beside its values.
				kind := document.(map[string]any)["kind"]
				named = named || kind == "NetworkPolicy" || kind == "HelmRelease" && !strings.HasPrefix(path, "spec.values.")
				if !named && !strings.Contains(result.printed(t), "novelty") {
					t.Errorf("%s was dropped with no diagnostic", path)
				}
			})
		}
	}
}

func eachMapping(value any, path string, visit func(string, map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(path, value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			eachMapping(value[key], path+"."+key, visit)
		}
	case []any:
		for i, item := range value {
			eachMapping(item, fmt.Sprintf("%s[%d]", path, i), visit)
		}
	}
}

// Random bytes seldom get past the parser, so this puts each wrong shape in each place.
func TestAValueOfTheWrongShapeNeverPanics(t *testing.T) {
	for _, input := range allInputs(t) {
		objects, _ := manifest.Read("f", strings.NewReader(input))
		var documents []any
		for _, object := range objects {
			documents = append(documents, object.Unstructured())
		}
		eachMapping(documents, "", func(path string, mapping map[string]any) {
			for _, key := range slices.Sorted(maps.Keys(mapping)) {
				original := mapping[key]
				for _, wrong := range []any{nil, "", -1, []any{nil, "x"}, map[string]any{"name": []any{}}} {
					mapping[key] = wrong
					text, _ := json.Marshal(documents)
					if result, err := try(string(text)); (err == nil) == (len(result.Objects) == 0) {
						t.Errorf("%s.%s = %v gave %d objects and error %v", path, key, wrong, len(result.Objects), err)
					}
				}
				mapping[key] = original
			}
		})
	}
}

func FuzzConvert(f *testing.F) {
	for _, input := range allInputs(f) {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		result, err := try(input)
		if err != nil {
			return
		}
		objects, err := manifest.Read("output", strings.NewReader(result.printed(t)))
		if err != nil {
			t.Fatal(err)
		}
		renderer, _ := sharedRenderer()
		if _, err := renderer.Render(t.Context(), objects); err != nil {
			t.Errorf("the output is refused: %v", err)
		}
	})
}
