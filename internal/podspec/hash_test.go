package podspec

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// A new value here replaces every runner of every user at the next upgrade.
func TestHashesStayAsReleased(t *testing.T) {
	for want, got := range map[string]string{
		"v1-56d2267344be3a16": Hash(poolOf(t, "")),
		"v1-7c7ea44069ebc6e0": Hash(poolOf(t, combinations()["jit-docker-proxy-ca"])),
		"v1-b7905cf4660ad944": Hash(poolOf(t, combinations()["token-jobs-volume"])),
		"v1-963f791f316a509d": Hash(poolFile(t, "testdata/garo/dind-and-exporter.yaml")),
	} {
		if got != want {
			t.Errorf("Hash() = %s, want %s", got, want)
		}
	}
}

func TestAPodOfTheLastReleaseIsCurrentAndWaitsForItsJob(t *testing.T) {
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict([]byte(readFile(t, "testdata/released/token-pod.yaml")), &pod); err != nil {
		t.Fatal(err)
	}
	if got, want := pod.Annotations[v1alpha1.AnnotationTemplateHash], Hash(poolOf(t, "")); got != want {
		t.Errorf("the pod's hash is %s, and its pool's is %s", got, want)
	}
	if !WaitsForJob(&pod) {
		t.Error("the pod's hook is not recognized as ours")
	}
}

func TestTheHashIgnoresWhatShapesNoPod(t *testing.T) {
	const scaleSet = "ephemeral: true, scaling: {scaleSet: {}}, "
	ownGrace := withPod("terminationGracePeriodSeconds: 5")
	tests := []struct{ name, a, b string }{
		{"sizes", "", "minRunners: 3, maxRunners: 9, suspend: true, scaling: {idleRunners: 2, queue: {}}"},
		{"periods", "", "minTtl: 5m, reconciliationPeriod: 5s, startTimeout: 1m, deletionOrder: MostRecent"},
		{"credentials", "tokenRef: {name: a, key: b}", "credentialsRef: {name: c}"},
		{"a default spelt out", "ephemeral: true", "ephemeral: true, registration: JIT, drainTimeout: 60m"},
		{"a drainTimeout that the template overrides", ownGrace, "drainTimeout: 2h, " + ownGrace},
		{"an empty template", "", "podTemplateSpec: {metadata: {name: x, labels: {}}, spec: {containers: []}}"},
		{"empty fields", withRunner(""), withRunner("env: [], resources: {limits: {}}")},
		{"the protocol that GARO's CRD fills in", withRunner("ports: [{containerPort: 1}]"), withRunner("ports: [{containerPort: 1, protocol: TCP}]")},
		{"how a quantity is spelt", withRunner("resources: {limits: {cpu: 1}}"), withRunner("resources: {limits: {cpu: 1000m}}")},
		{"the order of labels", "labels: [a, b]", "labels: [b, a]"},
		{"a scale set's labels", scaleSet, scaleSet + "labels: [a]"},
	}
	for _, tt := range tests {
		if Hash(poolOf(t, tt.a)) != Hash(poolOf(t, tt.b)) {
			t.Errorf("the hash changes with %s", tt.name)
		}
	}
}

func TestTheHashCoversWhatShapesAPod(t *testing.T) {
	seen := map[string]string{}
	for _, spec := range []string{
		"", "organization: other", "repository: web", "enterprise: e", "githubURL: 'https://a'",
		"ephemeral: true", "ephemeral: true, registration: Token", "ephemeral: true, scaling: {scaleSet: {}}",
		"labels: [a]", "runnerGroup: g", "drainTimeout: 2h", "docker: {}", "docker: {mtu: 1400}", "kubernetesJobs: {}",
		"proxy: {http: 'http://p'}", "caBundleRef: {name: a, key: b}",
		"podTemplateSpec: {metadata: {labels: {a: ''}}}", "podTemplateSpec: {metadata: {annotations: {a: ''}}}",
		withPod("automountServiceAccountToken: false"), withPod("securityContext: {}"), withPod("securityContext: {runAsUser: 0}"),
		withRunner("image: a"), withRunner("image: b"), withRunner("args: [a, b]"), withRunner("args: [b, a]"), withRunner(`args: ['a","b']`),
		withRunner("resources: {limits: {cpu: 1}}"), withRunner("resources: {limits: {cpu: 2}}"),
		withRunner("envFrom: [{secretRef: {name: a}}]"), withRunner("envFrom: [{secretRef: {name: b}}]"),
	} {
		hash := Hash(poolOf(t, spec))
		if other, taken := seen[hash]; taken {
			t.Errorf("{%s} and {%s} have one hash", spec, other)
		}
		seen[hash] = spec
	}
}

func TestNewAndReorderedFieldsChangeNoHash(t *testing.T) {
	type before struct {
		A string `json:"a"`
		B int    `json:"b"`
	}
	type after struct {
		B      int    `json:"b"`
		Flag   bool   `json:"flag"`
		Nested before `json:"nested"`
		A      string `json:"a"`
	}
	if was, is := canonical(reflect.ValueOf(before{"x", 1})), canonical(reflect.ValueOf(after{A: "x", B: 1})); was != is {
		t.Errorf("%s became %s", was, is)
	}
}
