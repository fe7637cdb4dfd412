package podspec

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// combinations returns the spec of each combination of settings, by name.
func combinations() map[string]string {
	const (
		proxy = "proxy: {http: 'http://proxy:3128', https: 'http://proxy:3128', noProxy: [.svc], secretRef: {name: login}},"
		ca    = "caBundleRef: {name: acme-ca, key: root.pem},"
	)
	registrations := map[string]string{"jit": "ephemeral: true,", "token": ""}
	modes := map[string]string{
		"":             "",
		"-docker":      "docker: {mtu: 1400, registryMirrors: ['https://mirror.acme.example']},",
		"-jobs":        "kubernetesJobs: {},",
		"-jobs-volume": "kubernetesJobs: {workVolume: {resources: {requests: {storage: 1Gi}}}},",
	}
	networks := map[string]string{"": "", "-proxy": proxy, "-ca": ca, "-proxy-ca": proxy + ca}

	specs := map[string]string{
		"token-own-image":           "repository: web, labels: [big], " + withCustomRunner(""),
		"token-own-image-ephemeral": "ephemeral: true, registration: Token, runnerGroup: shared, docker: {}, " + withCustomRunner(""),
	}
	for r, registration := range registrations {
		for m, mode := range modes {
			for n, network := range networks {
				specs[r+m+n] = registration + mode + network
			}
		}
	}
	return specs
}

func TestEachCombinationOfSettingsGivesItsGoldenPod(t *testing.T) {
	for name, spec := range combinations() {
		t.Run(name, func(t *testing.T) {
			got := must(yaml.Marshal(withScriptNames(build(t, poolOf(t, spec)))))
			file := filepath.Join("testdata", "golden", name+".yaml")
			if *update {
				if err := os.WriteFile(file, got, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(must(os.ReadFile(file))), string(got)); diff != "" {
				t.Errorf("the pod differs; if it should, run with -update (-want +got):\n%s", diff)
			}
		})
	}
}

// withScriptNames keeps the golden files readable. The scripts have tests of their own.
func withScriptNames(pod *corev1.Pod) *corev1.Pod {
	var pairs []string
	for _, file := range must(scripts.ReadDir("scripts")) {
		pairs = append(pairs, script(strings.TrimSuffix(file.Name(), ".sh")), "<"+file.Name()+">")
	}
	names := strings.NewReplacer(pairs...)
	if pod.Annotations[v1alpha1.AnnotationHookScript] == hookScript {
		pod.Annotations[v1alpha1.AnnotationHookScript] = "<index.js>"
	}
	shorten := func(command []string) {
		for i := range command {
			command[i] = names.Replace(command[i])
		}
	}
	for _, c := range append(pod.Spec.Containers, pod.Spec.InitContainers...) {
		shorten(c.Command)
		shorten(c.Args)
		if hasPreStop(&c) {
			shorten(c.Lifecycle.PreStop.Exec.Command)
		}
		for i := range c.Env {
			switch c.Env[i].Value {
			case escape(wrapperScript):
				c.Env[i].Value = "<docker-wrapper.sh>"
			case escape(sudoWrapperScript):
				c.Env[i].Value = "<sudo-wrapper.sh>"
			}
		}
	}
	return pod
}
