package convert

import (
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// mustWith converts files, each given as its name and its text.
func mustWith(t *testing.T, options Options, files ...string) Result {
	t.Helper()
	var objects []*manifest.Node
	for i := 0; i < len(files); i += 2 {
		read, err := manifest.Read(files[i], strings.NewReader(files[i+1]))
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, read...)
	}
	renderer, err := sharedRenderer()
	if err != nil {
		t.Fatal(err)
	}
	result, err := Convert(t.Context(), renderer, objects, options)
	if err != nil {
		t.Fatal(err, result.Diagnostics)
	}
	return result
}

func TestWhatPeopleKeepInGitIsRead(t *testing.T) {
	const (
		inline = "githubConfigUrl: 'https://github.com/acme', githubConfigSecret: github, maxRunners: 3"
		named  = valuesHead + "runnerScaleSetName: other\n"
		clean  = "\n0 warnings"
	)
	flux := func(fields string) string {
		return "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: hr, namespace: flux}, " +
			"spec: {chart: {spec: {chart: gha-runner-scale-set}}, " + fields + "}}\n"
	}
	argo := func(fields string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app}, spec: {destination: {namespace: ci}, " + fields + "}}\n"
	}
	multiSource := argo("sources: [{chart: gha-runner-scale-set, helm: {valueFiles: [$git/ci/values.yaml], valuesObject: {labels: {b: inline}}}}, {ref: git}]")
	for _, tt := range []struct {
		name        string
		files, want []string
	}{
		{"Flux names a release after its target", []string{"f", flux("targetNamespace: ci, values: {" + inline + "}")}, []string{"pool ci/ci-hr", clean}},
		{"Flux's order of values", []string{"f", flux(`releaseName: r, values: {labels: {b: inline, c: inline}}, valuesFrom: [
			{kind: ConfigMap, name: v, valuesKey: c, targetPath: labels.c}, {kind: ConfigMap, name: v}]`) +
			`---` + "\n" + `{kind: ConfigMap, metadata: {name: v}, data: {c: single, values.yaml: "{` + inline + `, labels: {a: map, b: map}}"}}`},
			[]string{"pool flux/r", "label a=map", "label b=inline", "label c=single", clean}},
		{"a generated ConfigMap", []string{"app/hr.yaml", flux("valuesFrom: [{kind: ConfigMap, name: v}]"), "app/helm/v.yaml", valuesHead,
			"app/kustomization.yaml", "{kind: Kustomization, configMapGenerator: [{name: v, files: [values.yaml=./helm/v.yaml]}]}"}, []string{"pool flux/hr", clean}},
		{"what Flux would fill in is named", []string{"f", flux("valuesFrom: [{kind: Secret, name: more}], postRenderers: [{kustomize: {}}], values: {" +
			inline + ", runnerGroup: '${GROUP}'}")}, []string{`add Secret "more"`, "${GROUP} stays", "postRenderers: left out", "\n3 warnings"}},
		{"a release with no values is not skipped in silence", []string{"f", flux("interval: 1m"), "g", named}, []string{`warning: f:1: skipped release "hr"`}},
		{"nor is one in another form", []string{"f", "{kind: ApplicationSet, spec: {source: {chart: gha-runner-scale-set}}}", "g", named}, []string{"\n1 warnings"}},
		{"the controller's release is no scale set", []string{"f", strings.Replace(flux("values: {replicaCount: 1}"), "-set", "-set-controller", 1), "g", named},
			[]string{"0 warnings, 1 objects"}},
		{"nor is another chart's with a pod template", []string{"f", argo("source: {chart: web, helm: {valuesObject: {job: {template: {spec: {}}}, runner: {mode: a}}}}"),
			"g", named}, []string{"0 warnings, 1 objects"}},
		{"Argo CD's text and parameters", []string{"f", argo(`source: {chart: gha-runner-scale-set, helm: {releaseName: r, values: "{` + inline + `}", parameters: [
			{name: containerMode.type, value: dind}, {name: "template.spec.containers[0].name", value: runner}, {name: 'labels.a\.b/c', value: d}]}}`)},
			[]string{"pool ci/r", "docker is privileged", "label a.b/c=d", clean}},
		{"Argo CD's files", []string{"f", multiSource, "repo/ci/values.yaml", valuesHead + "labels: {a: file, b: file}"},
			[]string{"pool ci/app", "label a=file", "label b=inline", "0 warnings, 1 objects"}},
		{"a file from another folder", []string{"f", multiSource, "values.yaml", valuesHead}, []string{"their folders differ"}},
		{"a file that is missing", []string{"f", multiSource, "g", named}, []string{"add the file ci/values.yaml with -f"}},
		{"Argo CD's chart in git", []string{"f", argo("source: {path: charts/ci}"), "charts/ci/values.yaml", "set: {" + inline + "}"}, []string{"pool ci/app", clean}},
		{"an umbrella chart with aliases", []string{"f", "other: {a: b}\nsmall: {" + inline + ", runnerScaleSetName: s}\nbig: {" + inline + ", runnerScaleSetName: b}",
			"g", "big: {labels: {a: b}}"}, []string{"pool /b", "label a=b", "0 warnings, 2 objects"}},
		{"layers", []string{"f", named + "labels: {a: f, b: f, c: f}", "g", "runnerScaleSetName: prod\nlabels: {b: g, c: null}\ntypo: 1"},
			[]string{"pool /prod", "label a=f", "label b=g", "!label c=", "warning: g:3: typo", "1 warnings, 1 objects"}},
		{"whole files stay apart", []string{"f", named, "g", valuesHead + "runnerScaleSetName: g"}, []string{"0 warnings, 2 objects"}},
		{"layers that may be two releases", []string{"f", valuesHead, "g", "runnerScaleSetName: g", "h", "runnerScaleSetName: h"}, []string{"convert them apart"}},
		{"a folder's order", []string{"values-prod.yaml", "maxRunners: 1", "values.yaml", named}, []string{"give it first"}},
		{"the experimental chart's daemon and labels", []string{"f", sample(t, "experimental-chart.yaml"), "g", `{runner: {dind: {waitForDockerInSeconds: 9,
			container: {image: own}}, pod: {spec: {initContainers: [{name: first, image: a}]}}},
			resource: {all: {metadata: {labels: {a: all, actions.github.com/organization: b}}}, autoscalingRunnerSet: {metadata: {labels: {a: set}}}}}`},
			[]string{"order runner-setup first docker runner", "DOCKER_IN_SECONDS=9", "label a=all", "organization=acme", clean}},
		{"the experimental chart's hooks", []string{"f", `{auth: {url: "https://github.com/acme", githubToken: SECRET}, scaleset: {name: s, maxRunners: 2},
			runner: {mode: kubernetes, env: [{name: A, value: b}], container: {image: a, workingDir: /w}, pod: {spec: {containers: [{name: logs, image: l}]}},
			kubernetesMode: {requireJobContainer: false, workVolumeClaim: {resources: {requests: {storage: 3Gi}}}}}}`},
			[]string{"volume work claims 3Gi", "REQUIRE_JOB_CONTAINER=false", "runner has A=b", `runner runs ["/home/runner/run.sh"]`, "order runner logs",
				"runner.container.workingDir: left out", "!SECRET", "\n2 warnings"}},
	} {
		t.Run(tt.name, func(t *testing.T) { checkFacts(t, mustWith(t, Options{}, tt.files...), tt.want) })
	}
}
