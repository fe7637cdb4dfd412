package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// essence blanks what differs between any two pods, and what scheduling changes.
func essence(e *rigtest.Env, pod *corev1.Pod) corev1.Pod {
	kept := corev1.Pod{Spec: pod.Spec}
	kept.Labels, kept.Annotations, kept.OwnerReferences = pod.Labels, pod.Annotations, pod.OwnerReferences
	kept.Spec.NodeName, kept.Spec.SchedulingGates = "", nil
	kept.OwnerReferences[0].UID = ""
	delete(kept.Annotations, v1alpha1.AnnotationRunnerID)
	text, err := json.Marshal(kept)
	e.Must(err)
	var blanked corev1.Pod
	e.Must(json.Unmarshal(regexp.MustCompile(regexp.QuoteMeta(pod.Name)+`|kube-api-access-\w+`).ReplaceAll(text, []byte("random")), &blanked))
	return blanked
}

func TestRenderPrintsThePodThatTheOperatorMakes(t *testing.T) {
	t.Parallel()
	const variables = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\ndata: {RUNNER_LABELS: mine}\n---\n"
	for name, manifest := range map[string]func(*rigtest.Env) string{
		"ci":          func(e *rigtest.Env) string { return readSample(e, "garo/dind-and-exporter.yaml") },
		"shared":      func(e *rigtest.Env) string { return converted(e, "percentage-and-schedule.yaml") },
		"acme-docker": func(e *rigtest.Env) string { return converted(e, "values-dind-ghes-proxy.yaml") },
		"env-from": func(*rigtest.Env) string {
			return variables + pool("env-from", "drainTimeout: 2h, podTemplateSpec: {spec: {containers: [{name: runner, envFrom: [{configMapRef: {name: own}}]}]}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := startWithApp(t)
			text := manifest(e)
			rendered := decode[corev1.Pod](t, admin(e).piping(text).succeed("render", "-f", "-", "-o", "json"))
			// A dry run fills in the API server's defaults, as the real pod has them.
			e.Must(e.Client.Create(t.Context(), &rendered, client.DryRunAll))
			apply(e, text)
			e.WaitFor("a pod", func() bool { return len(e.Pods(name)) > 0 })
			if diff := cmp.Diff(essence(e, e.Pods(name)[0]), essence(e, &rendered)); diff != "" {
				t.Errorf("(-operator +render):\n%s", diff)
			}
		})
	}
}

func TestRenderRejectsJustWhatTheAPIServerDoes(t *testing.T) {
	e := rigtest.New(t)
	folder, cases := t.TempDir(), map[string]string{}
	for _, fields := range []string{
		"", "ephemeral: yes", "ephemeral: 'yes'", "minRunners: 4", "minRunners: 2.0", "minRunners: 0.5", "minRunners: null", "minRunner: 1",
		"labels: [on]", "labels: ['on', '0755']", "labels: ['a,b']", "labels: [2024-01-06]", "enterprise: corp", "repository: acme/web",
		"minTtl: 1d", "deletionOrder: Oldest", "registration: JIT", "docker: {}, kubernetesJobs: {}", "docker: {mtu: 5}", "docker: null",
		"proxy: {}", "tokenRef: {name: a}", "scaling: {scaleSet: {}}", "ephemeral: true, scaling: {scaleSet: {}}",
		"scaling: {schedules: [&s {name: a, start: '0 8 * * *', duration: 1h}, *s]}",
		"podTemplateSpec: {spec: {containers: [{name: runner, resources: {limits: {cpu: 2}}}]}}",
		"podTemplateSpec: {spec: {containers: [{name: runner, resources: {limits: {cpu: 0.5}}}]}}",
		"podTemplateSpec: {spec: {containers: [{name: runner, resources: {limits: {memory: 4GB}}}]}}",
		"podTemplateSpec: {spec: {containers: [{name: runner, imgae: x}]}}",
		"podTemplateSpec: {spec: {containers: [{image: x}]}}",
		"podTemplateSpec: {metadata: {annotations: {port: 80}}}",
	} {
		name := fmt.Sprint("case-", len(cases))
		cases[name] = fields
		e.Must(os.WriteFile(filepath.Join(folder, name+".yaml"), []byte(pool(name, fields)), 0o600))
	}
	// Both go on after a bad file. The server names the pools that it accepts, and render the files that it does not.
	accepted, _ := e.Cluster.Kubectl(t.Context(), "create", "--dry-run=server", "-n", e.Namespace, "-f", folder, "-o", "name").Output()
	complaints := admin(e).run("render", "-f", folder).stderr
	for name, fields := range cases {
		if server, render := bytes.Contains(accepted, []byte(name+"\n")), !strings.Contains(complaints, "error: "+filepath.Join(folder, name)+".yaml:"); server != render {
			t.Errorf("for %q, accepted by the server: %v, by render: %v", fields, server, render)
		}
	}
	if got := bytes.Count(accepted, []byte("\n")); got != 9 {
		t.Errorf("the server accepted %d", got)
	}
}
