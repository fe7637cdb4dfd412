package pools

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const gitOpsPool = `
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: ci
  labels: {app.kubernetes.io/instance: runners}
  annotations: {argocd.argoproj.io/tracking-id: "runners:garo.tietoevry.com/GithubActionRunner:ci/ci"}
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  maxRunners: 2
  podTemplateSpec:
    metadata:
      labels: {egress: github}
      annotations: {prometheus.io/scrape: "true"}
    spec:
      containers:
        - {name: exporter, image: exporter}
        - name: runner
          env: [{name: RUNNER_LABELS, value: mine}]
          volumeMounts: [{name: scratch, mountPath: /scratch}]
      volumes:
        - name: scratch
          ephemeral:
            volumeClaimTemplate:
              metadata: {labels: {backup: never}, annotations: {team: platform}}
              spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

func TestAPoolUnderGitOps(t *testing.T) {
	e := start(t)
	e.Apply(gitOpsPool)
	pod := e.settle("ci", 1)[0]

	e.run("the stored spec equals the applied one, defaults aside", func(e *env) {
		objects, err := rig.Decode(gitOpsPool)
		e.Must(err)
		applied, stored := objects[0], &unstructured.Unstructured{}
		for field, value := range map[string]any{
			"minRunners": int64(1), "minTtl": "0m", "deletionOrder": "LeastRecent", "reconciliationPeriod": "1m",
			"drainTimeout": "1h", "startTimeout": "10m", "launch": "Auto",
		} {
			e.Must(unstructured.SetNestedField(applied.Object, value, "spec", field))
		}
		stored.SetGroupVersionKind(applied.GroupVersionKind())
		e.Get("ci", stored)
		same(e, "spec", applied.Object["spec"], stored.Object["spec"])
		same(e, "generation", 1, stored.GetGeneration())
	})
	e.run("template labels and annotations reach the pod and its claim", func(e *env) {
		same(e, "labels", map[string]string{"egress": "github", v1alpha1.LabelPool: "ci", v1alpha1.LabelNoBackup: "true"}, pod.Labels)
		same(e, "annotation", "true", pod.Annotations["prometheus.io/scrape"])
		var claim metav1.ObjectMeta
		for _, volume := range pod.Spec.Volumes {
			if volume.Name == "scratch" {
				claim = volume.Ephemeral.VolumeClaimTemplate.ObjectMeta
			}
		}
		same(e, "the claim", metav1.ObjectMeta{Labels: map[string]string{"backup": "never"}, Annotations: map[string]string{"team": "platform"}}, claim)
	})
	e.run("the template is merged by name and wins", func(e *env) {
		same(e, "containers", 2, len(pod.Spec.Containers))
		same(e, "the exporter's variables", []corev1.EnvVar{}, pod.Spec.Containers[0].Env)
		same(e, "the job's runner", pod.Name, e.serve("mine"))
	})
	e.run("the registration token is in its Secret and in no other object", func(e *env) {
		token := e.registrationToken("ci")
		same(e, "the token is GitHub's", true, slices.Contains(e.GitHub.Secrets(), token))
		same(e, "the token shows", false, strings.Contains(e.kubectl("get", "gar,pods,events", "-o", "yaml", "-n", e.Namespace), token))
	})
	e.run("children have an owner, no finalizer and none of the pool's own metadata", func(e *env) {
		for _, child := range []client.Object{pod, &e.secrets("ci")[0]} {
			same(e, child.GetName()+" is the pool's", true, metav1.IsControlledBy(child, e.Pool("ci")))
			same(e, "finalizers", nil, child.GetFinalizers())
			same(e, "label", "", child.GetLabels()["app.kubernetes.io/instance"])
			same(e, "annotation", "", child.GetAnnotations()["argocd.argoproj.io/tracking-id"])
		}
		var credentials corev1.Secret
		e.Get(rig.TokenSecret, &credentials)
		same(e, "finalizers on the user's Secret", nil, credentials.Finalizers)
	})
}
