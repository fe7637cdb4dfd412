package cli

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/internal/cli/convert"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/render"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// admitConverted has the API server judge all that convert prints, and the pod that render makes of it. It reports
// whether convert printed anything.
func admitConverted(e *rigtest.Env, renderer *render.Renderer, input string) bool {
	e.T.Helper()
	objects, err := manifest.Read("input", strings.NewReader(input))
	e.Must(err)
	result, err := convert.Convert(e.T.Context(), renderer, objects, convert.Options{Release: "ci", Namespace: e.Namespace})
	if err != nil {
		return false
	}
	var printed strings.Builder
	e.Must(output.Objects(&printed, output.YAML, result.Objects))
	objects, err = manifest.Read("output", strings.NewReader(printed.String()))
	e.Must(err)
	rendered, err := renderer.Render(e.T.Context(), objects)
	if err != nil {
		e.T.Fatalf("render refuses what convert made of\n%s\n%v", input, err)
	}
	for _, pod := range rendered.Pods {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: pod.Spec.ServiceAccountName, Namespace: e.Namespace}}
		if account.Name != "" {
			e.Must(client.IgnoreAlreadyExists(e.Client.Create(e.T.Context(), account)))
		}
		result.Objects = append(result.Objects, pod)
	}
	for _, object := range result.Objects {
		if err := e.Client.Create(e.T.Context(), object.(client.Object), client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
			e.T.Errorf("the API server refuses what convert made of\n%s\n%v", input, err)
		}
	}
	return true
}

func TestWhateverConvertPrintsGivesAPodThatTheAPIServerAccepts(t *testing.T) {
	e := rigtest.New(t)
	renderer, err := render.New(render.Options{RunnerImage: "runner", DockerImage: "docker"})
	e.Must(err)
	files, err := filepath.Glob(samples + "arc/*")
	e.Must(err)
	for _, file := range files {
		if !admitConverted(e, renderer, strings.ReplaceAll(readSample(e, "arc/"+filepath.Base(file)), ", namespace: ci}", "}")) {
			t.Errorf("%s is refused", file)
		}
	}
	const seeds = 200
	printed := 0
	for seed := range uint64(seeds) {
		if admitConverted(e, renderer, randomARC(rand.New(rand.NewPCG(seed, 0)))) {
			printed++
		}
	}
	if printed < seeds/4 || printed == seeds {
		t.Errorf("%d of %d inputs were converted, so they do not test both outcomes", printed, seeds)
	}
}

// randomARC returns one of ARC's pools. Its names collide with ARC's and the operator's, and some of it is wrong.
func randomARC(random *rand.Rand) string {
	pick := func(items ...string) string { return items[random.IntN(len(items))] }
	oneIn := func(n int, items ...string) string {
		var chosen strings.Builder
		for _, item := range items {
			if random.IntN(n) == 0 {
				chosen.WriteString(item + ", ")
			}
		}
		return chosen.String()
	}
	volume := func() string {
		return pick("work", "work", "work", "dind-sock", "dind-externals", "var-run", "runner", "docker-socket", "github-server-tls-cert")
	}
	mount := func() string {
		return fmt.Sprintf("{name: %s, mountPath: %s, %s}", volume(),
			pick("/home/runner/_work", "/runner/_work", "/var/run", "/run", "/runner", "/own"), oneIn(4, "subPath: a"))
	}
	container := func(name string) string {
		return "{name: " + name + ", image: " + pick("own", "ghcr.io/actions/actions-runner") + ", " + oneIn(3,
			"command: [/own]", "args: [--own]", "env: [{name: DOCKER_HOST, value: own}]", "volumeMounts: ["+mount()+", "+oneIn(4, mount())+"]",
			"securityContext: "+pick("{runAsUser: 5}", "{allowPrivilegeEscalation: false}"),
		) + oneIn(30, "resources: {requests: {cpu: 2}, limits: {cpu: 1}}", "envFrom: [{secretRef: {name: Not_A_Name}}]", "imagePullPolicy: always") + "}"
	}
	other := func() string { return container(pick("logs", "cache", "docker", "dind")) }
	pod := oneIn(2, "containers: ["+container("runner")+", "+oneIn(3, other())+"]", "volumes: [{name: "+volume()+", emptyDir: {}}]") +
		oneIn(4, "initContainers: ["+other()+"]", "serviceAccountName: own", "securityContext: {runAsNonRoot: true}")
	labels := "labels: {" + oneIn(3, "team: a", "actions-runner: ''") + oneIn(30, "bad: 'not a label'") + "}"
	template := "template: {metadata: {" + labels + "}, spec: {" + pod + "}}"
	const (
		claim  = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
		legacy = "{apiVersion: actions.summerwind.dev/v1alpha1, metadata: {name: ci}, kind: "
		set    = "githubConfigUrl: 'https://github.com/acme', githubConfigSecret: github, "
	)
	network := oneIn(4, "proxy: {https: {url: 'http://proxy:3128', credentialSecretRef: login}}",
		"githubServerTLS: {certificateFrom: {configMapKeyRef: {name: ca, key: ca.crt}}, runnerMountPath: /ca}")
	runner := "organization: acme, " + pick("", "", "dockerEnabled: false, ", "dockerdWithinRunnerContainer: true, ",
		"containerMode: kubernetes, workVolumeClaimTemplate: "+claim+", ") + oneIn(5, "ephemeral: false", "workDir: /own", "dockerMTU: 1400")
	return pick(
		"{"+set+network+template+", containerMode: {type: dind}}",
		"{"+set+network+template+", containerMode: {type: "+pick("kubernetes", "kubernetes-novolume", "none")+", kubernetesModeWorkVolumeClaim: "+claim+"}}",
		"{apiVersion: actions.github.com/v1alpha1, kind: AutoscalingRunnerSet, metadata: {name: ci, "+labels+"}, spec: {"+set+network+template+"}}",
		"{auth: {url: 'https://github.com/acme', secretName: github}, "+network+"runner: {mode: "+pick("''", "dind", "kubernetes")+
			", pod: {spec: {"+oneIn(2, "initContainers: ["+other()+"]")+"}}}}",
		legacy+"RunnerDeployment, spec: {template: {metadata: {"+labels+"}, spec: {"+runner+pod+"}}}}",
		legacy+"RunnerSet, spec: {"+runner+template+"}}",
	)
}
