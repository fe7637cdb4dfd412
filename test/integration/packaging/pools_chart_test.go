package packaging

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

const (
	poolsChart = root + "charts/runner-pools"
	sizes      = "--values=" + poolsChart + "/examples/sizes.yaml"
)

// writeFiles returns a new folder with these files.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return folder
}

func valuesFlag(t *testing.T, values string) string {
	t.Helper()
	return "--values=" + filepath.Join(writeFiles(t, map[string]string{"values.yaml": values}), "values.yaml")
}

func templatePools(t *testing.T, args ...string) (string, error) {
	t.Helper()
	return helm(t, append([]string{"template", "pools", poolsChart, "--namespace=default", "--kubeconfig=" + os.DevNull}, args...)...)
}

func sameYAML[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	var wanted T
	must(t, yaml.UnmarshalStrict([]byte(want), &wanted))
	equal(t, what, got, wanted)
}

func TestAPoolIsMergedOverTheDefaults(t *testing.T) {
	out, err := templatePools(t, "--values=testdata/pools/merge.yaml")
	must(t, err)
	pools, want := parse(t, out), parse(t, readFile(t, "testdata/pools/merged.yaml"))
	equal(t, "pools", pools.names("GithubActionRunner"), want.names("GithubActionRunner"))
	for i, pool := range pools {
		equal(t, "spec of "+pool.GetName(), pool.Object["spec"], want[i].Object["spec"])
		equal(t, "team of "+pool.GetName(), pool.GetLabels()["team"], want[i].GetLabels()["team"])
	}
	again, err := templatePools(t, "--values=testdata/pools/merge.yaml")
	must(t, err)
	equal(t, "another rendering", again, out)
	kubectl(t, cluster(t), out, "create", "--dry-run=server", "--validate=strict", "--filename=-")
}

func TestTheSizesInstallAndAnUpgradeChangesOnlyWhatItNames(t *testing.T) {
	plane := cluster(t)
	must(t, plane.CreateNamespace(t.Context(), "sizes"))
	apply := func(args ...string) string {
		t.Helper()
		_, err := helm(t, append([]string{"upgrade", "--install", "pools", poolsChart, sizes, "--namespace=sizes", "--kubeconfig", plane.AdminKubeconfig}, args...)...)
		must(t, err)
		return kubectl(t, plane, "", "get", "gar", "--namespace=sizes", `--output=jsonpath={range .items[*]}{.metadata.name}:{.metadata.generation}:`+
			`{.spec.podTemplateSpec.spec.containers[*].resources.requests.cpu} {end}`)
	}
	equal(t, "name:generation:CPUs", apply(), "arm64:1:1 docker:1:1 2 large:1:16 medium:1:4 small:1:1 ")
	equal(t, "after an upgrade", apply("--set=pools.medium.runner.resources.requests.cpu=6,pools.large.enabled=false"),
		"arm64:1:1 docker:1:1 2 medium:2:6 small:1:1 ")
}

func TestBadPoolsAreRefusedByName(t *testing.T) {
	for values, phrase := range map[string]string{
		"pool: {}":                                                  "'pool'",
		"defaults: {maxRunner: 1}":                                  "maxRunner",
		"pools: {Big: {}}":                                          "Big",
		"pools: {a: }":                                              "pools.a is empty",
		"pools: {a: {registration: jit}}":                           "registration",
		"pools: {a: {minRunners: -1}}":                              "minRunners",
		"pools: {a: {runner: {resource: {}}}}":                      "resource",
		"pools: {a: {runner: {env: [{value: b}]}}}":                 "has no name",
		"pools: {a: {runner: {env: [{name: B, $patch: delete}]}}}":  `deletes "B"`,
		"pools: {a: {runner: {resources: {requests: {cpu: 0.5}}}}}": "requests/cpu",
		"pools: {a: {maxRunners: null}}":                            "pools.a has no maxRunners",
		"pools: {a: {enterprise: acme}}":                            "pools.a needs exactly one of organization and enterprise",
		"pools: {a: {metadata: {name: small}}}":                     "pools.a and pools.small are both the pool default/small",
	} {
		t.Run(values, func(t *testing.T) {
			t.Parallel()
			_, err := templatePools(t, sizes, valuesFlag(t, values))
			wantError(t, err, phrase)
		})
	}
}

func TestThePoolsChartTakesEverySampleAsItIs(t *testing.T) {
	files, err := filepath.Glob(root + "config/samples/*.yaml")
	must(t, err)
	specs := map[string]any{}
	for _, file := range files {
		for _, object := range parse(t, readFile(t, file)) {
			if object.GetKind() == "GithubActionRunner" {
				specs[object.GetName()] = object.Object["spec"]
			}
		}
	}
	values, err := yaml.Marshal(map[string]any{"pools": specs})
	must(t, err)
	out, err := templatePools(t, valuesFlag(t, string(values)))
	must(t, err)
	got := map[string]any{}
	for _, pool := range parse(t, out) {
		got[pool.GetName()] = pool.Object["spec"]
	}
	equal(t, "specs", got, specs)
}

func TestThePoolsChartKnowsEveryFieldOfTheSpec(t *testing.T) {
	var values struct{ Definitions map[string]valueSchema }
	must(t, yaml.Unmarshal([]byte(readFile(t, poolsChart+"/values.schema.json")), &values))
	var check func(path string, field schema, value valueSchema)
	check = func(path string, field schema, value valueSchema) {
		if field.Items != nil && value.Items != nil {
			field, value = *field.Items.Schema, *value.Items
		}
		for name, child := range field.Properties {
			if known, ok := value.Properties[name]; ok {
				check(path+"."+name, child, known)
			} else {
				t.Errorf(`the chart refuses %s.%s: run "make generate"`, path, name)
			}
		}
	}
	check("spec", poolSchema(t).Properties["spec"], values.Definitions["pool"])
}

type valueSchema struct {
	Properties map[string]valueSchema
	Items      *valueSchema
}

func TestThePoolsChartHasTheReleasesVersion(t *testing.T) {
	out, err := templatePools(t, sizes)
	must(t, err)
	pool := find[v1alpha1.GithubActionRunner](t, parse(t, out), "GithubActionRunner", "small")
	equal(t, "chart", pool.Labels["helm.sh/chart"], "runner-pools-"+strings.TrimSpace(readFile(t, root+"VERSION")))
}

func TestAVariableThatBuildsOnItselfStaysRepeated(t *testing.T) {
	const env = `[{name: PATH, value: /a}, {name: PATH, value: "$(PATH):/b"}]`
	out, err := templatePools(t, sizes, valuesFlag(t, "pools: {tools: {runner: {env: "+env+"}}}"))
	must(t, err)
	pool := find[v1alpha1.GithubActionRunner](t, parse(t, out), "GithubActionRunner", "tools")
	sameYAML(t, "variables", pool.Spec.PodTemplateSpec.Spec.Containers[0].Env, env)
}
