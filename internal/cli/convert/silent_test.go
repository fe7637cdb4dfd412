package convert

import (
	"strings"
	"testing"
)

func TestStrictPassesOverNothingThatMayBeAScaleSet(t *testing.T) {
	const (
		inline = "githubConfigUrl: 'https://github.com/acme', githubConfigSecret: github, maxRunners: 3"
		named  = valuesHead + "runnerScaleSetName: other\n"
		inGit  = "chart: {spec: {chart: ./charts/ci, sourceRef: {kind: GitRepository, name: repo}}}, "
		byRef  = "chartRef: {kind: OCIRepository, name: ci}, valuesFrom: [{kind: ConfigMap, name: v}]"
		clean  = "\n0 warnings"
	)
	flux := func(fields string) string {
		return "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: hr}, spec: {" + fields + "}}\n"
	}
	argo := func(source string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app}, spec: {source: {" + source + "}}}\n"
	}
	for _, tt := range []struct {
		name        string
		files, want []string
	}{
		{"Flux's chart in git has values of its own", []string{"f", flux(inGit + "values: {set: {" + inline + "}}")},
			[]string{"add the chart's own charts/ci/values.yaml", "\n1 warnings"}},
		{"which lie below the release's", []string{"f", flux(inGit + "values: {set: {" + inline + "}}"), "charts/ci/values.yaml", "set: {containerMode: {type: dind}}"},
			[]string{"pool /hr", "docker is privileged", clean}},
		{"neither Flux's chart nor its values are known", []string{"f", flux(byRef), "g", named}, []string{`add ConfigMap "v"`, "\n1 warnings"}},
		{"Flux's chart is known to be another", []string{"f", flux(byRef), "g", named,
			"h", "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: ci}, spec: {url: 'oci://acme/web'}}"}, []string{clean}},
		{"neither Argo CD's chart nor its values are known", []string{"f", argo("path: charts/ci, helm: {valueFiles: [prod.yaml]}"), "g", named},
			[]string{"add the file charts/ci/prod.yaml", "!" + clean}},
		{"Argo CD's chart is known to be another", []string{"f", argo("chart: web, helm: {valueFiles: [prod.yaml]}"), "g", named}, []string{clean}},
		{"a whole release with no name of its own", []string{"f", named, "g", valuesHead + "containerMode: {type: dind}"}, []string{"convert them apart"}},
		{"an encrypted value", []string{"f", named + "runnerGroup: 'ENC[AES256_GCM,data:a,type:str]'"}, []string{"runnerGroup: cannot be followed", "\n1 warnings"}},
		{"a vault's placeholder", []string{"f", named + "runnerGroup: '<path:ci/data/arc#group>'"}, []string{"runnerGroup: cannot be followed", "\n1 warnings"}},
		{"an encrypted credential is not needed", []string{"f", strings.Replace(named, "Secret: github", "Secret: {github_token: 'ENC[AES256_GCM,data:a]'}", 1)},
			[]string{"!cannot be followed"}},
	} {
		t.Run(tt.name, func(t *testing.T) { checkFacts(t, mustWith(t, Options{}, tt.files...), tt.want) })
	}
}

func TestACredentialInAVariableMovesToASecret(t *testing.T) {
	const env = `env: [{name: https_proxy, value: "http://me:SECRET@proxy"}, {name: KEPT, value: "http://me:$(PASSWORD)@proxy"}]`
	for _, input := range []string{valuesHead + "template: {spec: {containers: [{name: runner, " + env + "}]}}", deployment(env)} {
		result := must(t, input)
		checkFacts(t, result, []string{"--from-file=runner.https_proxy=FILE", "KEPT=http://me:$(PASSWORD)@proxy", "!SECRET"})
		if printed := result.printed(t); strings.Contains(printed, "SECRET") || !strings.Contains(printed, "key: runner.https_proxy") {
			t.Errorf("the variable does not read a Secret:\n%s", printed)
		}
	}
}
