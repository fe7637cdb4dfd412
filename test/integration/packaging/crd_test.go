package packaging

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/config/crd"
	"github.com/runneroperator/runner-operator/test/support/garo"
)

type schema = apiextensionsv1.JSONSchemaProps

func poolSchema(t *testing.T) schema {
	t.Helper()
	var definition apiextensionsv1.CustomResourceDefinition
	must(t, yaml.UnmarshalStrict(crd.YAML, &definition))
	return *definition.Spec.Versions[0].Schema.OpenAPIV3Schema
}

// visit calls f for a schema and all below it. A list's items have the list's path.
func visit(path string, s schema, f func(path string, s schema)) {
	f(path, s)
	for name, field := range s.Properties {
		visit(strings.TrimPrefix(path+"."+name, "."), field, f)
	}
	if s.Items != nil {
		visit(path, *s.Items.Schema, f)
	}
}

// newPool returns a pool whose spec has the fields given, in YAML's flow style.
func newPool(t *testing.T, name, fields string) *unstructured.Unstructured {
	t.Helper()
	return parse(t, "apiVersion: garo.tietoevry.com/v1alpha1\nkind: GithubActionRunner\n"+
		"metadata: {namespace: default, name: "+name+"}\nspec: {"+fields+"}")[0]
}

func mergePatch(t *testing.T, text string) client.Patch {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte(text))
	must(t, err)
	return client.RawPatch(types.MergePatchType, patch)
}

func TestCRDIsUnder150KB(t *testing.T) {
	compact, err := yaml.YAMLToJSON(crd.YAML)
	must(t, err)
	if len(compact) >= 150_000 {
		t.Errorf("the CRD is %d bytes as JSON", len(compact))
	}
}

// embeddedType matches the fields inside Kubernetes' own types.
var embeddedType = regexp.MustCompile(`^spec\.(podTemplateSpec\.spec|kubernetesJobs\.\w+|cache\.volume|fallback\.(affinity|tolerations))[.\[]`)

func TestOurFieldsHaveDescriptions(t *testing.T) {
	described := map[string]bool{}
	visit("", poolSchema(t), func(path string, s schema) { described[path] = described[path] || s.Description != "" })
	for path, has := range described {
		embedded := embeddedType.MatchString(path)
		if has == embedded && path != "metadata" {
			t.Errorf("%s: has a description = %t, want %t", path, has, !embedded)
		}
	}
}

func TestTemplatesAreStoredAsApplied(t *testing.T) {
	for name, template := range map[string]string{
		"with labels and annotations": `{metadata: {labels: {egress: github}, annotations: {a: b}}}`,
		"with no containers":          `{spec: {nodeSelector: {pool: ci}}}`,
		"with partial containers":     `{spec: {containers: [{name: docker}], initContainers: [{name: a, restartPolicy: Always}]}}`,
		"with a variable set twice":   `{spec: {containers: [{name: runner, env: [{name: A, value: a}, {name: A, value: b}]}]}}`,
		"with an address given twice": `{spec: {hostAliases: [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}]}}`,
		"with a port's protocol unset": `{spec: {containers: [{name: runner, ports: [{containerPort: 80}],
			resources: {limits: {cpu: 2, memory: 1.5Gi, ephemeral-storage: "1e9"}}}]}}`,
		"with a claim's labels": `{spec: {volumes: [{name: work, ephemeral: {volumeClaimTemplate:
			{metadata: {labels: {backup: "no"}, annotations: {a: b}}, spec: {accessModes: [ReadWriteOnce]}}}}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			applied := newPool(t, "stored", "organization: acme, maxRunners: 1, podTemplateSpec: "+template)
			stored := applied.DeepCopy()
			must(t, cluster(t).Client.Create(t.Context(), stored, client.DryRunAll))
			want, _, _ := unstructured.NestedMap(applied.Object, "spec", "podTemplateSpec")
			got, _, _ := unstructured.NestedMap(stored.Object, "spec", "podTemplateSpec")
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-applied +stored):\n%s", diff)
			}
		})
	}
}

func TestAQuantityThatGoCannotReadIsRefused(t *testing.T) {
	pool := newPool(t, "quantity", `organization: acme, maxRunners: 1,
		kubernetesJobs: {workVolume: {resources: {requests: {storage: "1e1.5"}}}}`)
	wantError(t, cluster(t).Client.Create(t.Context(), pool, client.DryRunAll), "workVolume.resources.requests.storage")
	pool = newPool(t, "quantity", `organization: acme, maxRunners: 1,
		kubernetesJobs: {resources: {limits: {cpu: "1e1.5"}}, securityContext: {runAsUser: 1e19}}`)
	err := cluster(t).Client.Create(t.Context(), pool, client.DryRunAll)
	wantError(t, err, "kubernetesJobs.resources.limits.cpu")
	wantError(t, err, "kubernetesJobs.securityContext.runAsUser")
}

func TestAPoolThatOnlyGAROWouldAcceptCanBeReportedOnAndFixed(t *testing.T) {
	plane, ctx := clusterWith(t, garo.CRD), t.Context()
	pool := newPool(t, strings.Repeat("a", 64), `organization: acme, minRunners: 5, maxRunners: 2, minTtl: 1d,
		podTemplateSpec: {spec: {containers: [{name: runner, env: [{name: A}, {name: A}]}]}}`)
	must(t, plane.Client.Create(ctx, pool))

	kubectl(t, plane, installer(t), "apply", "--filename", "-")
	eventually(t, "the new rules hold", func() bool {
		probe := newPool(t, "probe", "organization: acme, maxRunners: 1, ephemeral: true")
		return plane.Client.Create(ctx, probe, client.DryRunAll, client.FieldValidation("Strict")) == nil
	})

	must(t, plane.Client.Patch(ctx, pool, mergePatch(t, "metadata: {finalizers: ["+v1alpha1.PoolFinalizer+"]}")))
	must(t, plane.Client.Status().Patch(ctx, pool, mergePatch(t, "status: {currentSize: 0, desired: 2}")))
	must(t, plane.Client.Patch(ctx, pool, mergePatch(t, "spec: {maxRunners: 5}")))
	must(t, plane.Client.Patch(ctx, pool, mergePatch(t, "spec: {minTtl: 24h}")))
}
