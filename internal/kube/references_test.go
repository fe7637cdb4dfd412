package kube

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestReferencesFindsEachUseOfASecretOrConfigMapOnce(t *testing.T) {
	var spec corev1.PodSpec
	if err := yaml.UnmarshalStrict([]byte(`
initContainers:
- envFrom: [{secretRef: {name: shared}}]
  env: [{name: CA, valueFrom: {configMapKeyRef: {name: init, key: ca}}}]
containers:
- envFrom: [{secretRef: {name: shared}}, {prefix: MY_, configMapRef: {name: extra, optional: true}}]
  env:
  - {name: PLAIN, value: x}
  - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: value}}}
volumes:
- {name: work, emptyDir: {}}
- {name: tls, secret: {secretName: tls, items: [{key: crt, path: a}, {key: key, path: b}]}}
- {name: hooks, configMap: {name: hooks}}
- name: both
  projected: {sources: [{secret: {name: inner}}, {configMap: {name: inner, optional: true}}, {downwardAPI: {}}]}
imagePullSecrets: [{name: registry}, {}]
`), &spec); err != nil {
		t.Fatal(err)
	}
	want := []Reference{
		{Kind: Secret, Name: "shared", Use: EnvFrom},
		{Kind: ConfigMap, Name: "init", Key: "ca", Use: Env, UseName: "CA"},
		{Kind: ConfigMap, Name: "extra", Optional: true, Use: EnvFrom, Prefix: "MY_"},
		{Kind: Secret, Name: "token", Key: "value", Use: Env, UseName: "TOKEN"},
		{Kind: Secret, Name: "tls", Key: "crt", Use: Volume, UseName: "tls"},
		{Kind: Secret, Name: "tls", Key: "key", Use: Volume, UseName: "tls"},
		{Kind: ConfigMap, Name: "hooks", Use: Volume, UseName: "hooks"},
		{Kind: Secret, Name: "inner", Use: Volume, UseName: "both"},
		{Kind: ConfigMap, Name: "inner", Optional: true, Use: Volume, UseName: "both"},
		{Kind: Secret, Name: "registry", Optional: true, Use: ImagePullSecret},
	}
	if diff := cmp.Diff(want, References(&spec)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
