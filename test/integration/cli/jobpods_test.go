package cli

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const ownHookTemplate = `kubernetesJobs: {}, podTemplateSpec: {spec: {volumes: [{name: own, configMap: {name: own}}], containers: [{name: runner,
  env: [{name: ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE, value: /own/pod.yaml}], volumeMounts: [{name: own, mountPath: /own}]}]}}`

func hookTemplate(content string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\ndata: {pod.yaml: %q}\n---\n", content)
}

func TestRenderShowsTheHooksTemplateAndWhatIsWrongWithIt(t *testing.T) {
	e := rigtest.New(t)
	for _, tt := range []struct{ input, template, says string }{
		{hookTemplate("spec: {runtimeClassName: gvisor}") + pool("ci", ownHookTemplate), `"runtimeClassName":"gvisor"`, ""},
		{pool("ci", ownHookTemplate), v1alpha1.LabelRunner, "Only the operator's part is shown"},
		{hookTemplate("spec: {") + pool("ci", ownHookTemplate), "", `"pod.yaml" of ConfigMap "own" cannot be read`},
		{hookTemplate("metadata: {annotations: {a: 'http://me:secret@proxy'}}") + pool("ci", ownHookTemplate), "(hidden)", "credential written into the hooks' template"},
		{pool("ci", strings.Replace(ownHookTemplate, "configMap: {name", "secret: {secretName", 1)), "", "a file that the operator cannot read"},
		{pool("ci", "kubernetesJobs: {}, proxy: {http: 'http://proxy', secretRef: {name: login}}"), v1alpha1.LabelRunner, "spec of each job pod"},
	} {
		got := admin(e).piping(tt.input).succeed("render", "-f", "-", "-o", "json")
		template := decode[corev1.Pod](t, got).Annotations[v1alpha1.AnnotationHookTemplate]
		if !strings.Contains(template, tt.template) || (template == "") != (tt.template == "") || !strings.Contains(got.stderr, tt.says) || (got.stderr == "") != (tt.says == "") {
			t.Errorf("%s\ngives the template %s\nand says: %s", tt.input, template, got.stderr)
		}
	}
}

func TestDoctorTriesAJobPod(t *testing.T) {
	// The operator's Deployment would be seen by every other test of the cluster.
	e := rigtest.New(t, rigtest.Options{OwnCluster: &controlplane.Options{}})
	e.Apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}", e.Namespace))
	e.Apply(hookTemplate("spec: {") + pool("own", withToken+ownHookTemplate) + pool("plain", withToken+"kubernetesJobs: {}"))
	e.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: container-jobs}}")
	e.ApplyFile("../../../config/samples/container-jobs-restricted.yaml")

	e.WaitFor("the level to be enforced", func() bool { return strings.Contains(admin(e).run("doctor", "plain").stdout, "PodSecurity") })
	admin(e).doctor("plain").has("job-pod", verdict.Fault, "spec.kubernetesJobs.securityContext")
	admin(e).doctor("own").has("job-pod", verdict.Warning, `ConfigMap "own" cannot be read`)
	admin(e).doctor("container-jobs-restricted").has("pod", verdict.OK, "dry run").count("job-pod", 0)

	deploy(e, e.Namespace, func(manager *corev1.Container) { manager.Args = []string{"--github-api-url", e.GitHub.APIURL} })
	admin(e).doctor("container-jobs-restricted").has("job-pod", verdict.Warning, "may not list Jobs")
}
