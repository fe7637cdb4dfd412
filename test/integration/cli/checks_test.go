package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// acceptance is what render and the API server make of a pool.
type acceptance int

const (
	// fine has no finding, and its pod is accepted.
	fine acceptance = iota
	// suspect has one warning, and its pod is accepted.
	suspect
	// hopeless has one error, although its pod is accepted.
	hopeless
	// podRefused has one error, and its pod is refused.
	podRefused
	// poolRefused has one error, and makes no pod.
	poolRefused
)

func inPod(fields string) string    { return "podTemplateSpec: {spec: {" + fields + "}}" }
func inRunner(fields string) string { return inPod("containers: [{name: runner, " + fields + "}]") }

func mounting(mounts string) string {
	return inPod("volumes: [{name: v, emptyDir: {}}], containers: [{name: runner, volumeMounts: [" + mounts + "]}]")
}

func caching(paths string) string {
	return "cache: {volume: {resources: {requests: {storage: 1Gi}}}, paths: [" + paths + "]}"
}

func requiringNode(expression string) string {
	return inPod("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" + expression + "]}]}}}")
}

var checkCases = []struct {
	acceptance   acceptance
	fields, says string
}{
	{fine, inRunner("resources: {requests: {cpu: '0.5', memory: 512Mi}, limits: {cpu: 2, memory: 1G, acme.example/gpu: 1}}"), ""},
	{fine, "docker: {}, " + inPod("containers: [{name: docker, startupProbe: {periodSeconds: 2}, volumeMounts: [{name: work, mountPath: /w}]}]"), ""},
	{fine, inPod("containers: [{name: proxy, image: envoy}, {name: runner}]"), ""},
	{fine, inPod("containers: [{name: ci, image: acme/ci, envFrom: [{secretRef: {name: ci-regtoken, optional: true}}]}]"), ""},
	{fine, inPod("tolerations: [{operator: Exists}], initContainers: [{name: s, image: x, restartPolicy: Always, startupProbe: {exec: {command: [x]}}}]"), ""},
	{fine, inRunner(`env: [{name: a.b, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}}]`), ""},
	{fine, "minRunners: 0, scaling: {idleRunners: 0, schedules: [{name: day, start: '0 8 * * *', duration: 8h, minRunners: 1}]}", ""},
	{fine, "minRunners: 0, scaling: {idleRunners: 0, queue: {}}", ""},
	{fine, "docker: {}, " + inPod("containers: [{name: docker}], initContainers: [{name: docker}]"), ""},
	{fine, "tokenRef: {key: ''}", ""},
	{fine, "docker: {}, " + caching("/home/runner/go/pkg/mod/, /home/runner/go, /nix"), ""},
	{suspect, caching("/var/lib/docker"), "not of Docker's"},
	{suspect, caching("/c") + ", " + mounting("{name: v, mountPath: /c/}"), "the template mounts a volume there"},
	{suspect, caching("") + ", docker: {}, " + inPod("volumes: [{name: docker-storage, emptyDir: {}}]"), "does not keep Docker's data"},
	{suspect, caching("") + ", " + inPod("securityContext: {fsGroupChangePolicy: Always}"), "every cached file"},
	{hopeless, caching("/home/runner"), "holds the runner's own files"},
	{poolRefused, caching("") + ", " + inPod("volumes: [{name: pool-cache, emptyDir: {}}]"), "Rename that volume"},

	{suspect, "docker: ", "write docker: {}"},
	{suspect, "ephemeral: true, scaling: {scaleSet: }", "write scaleSet: {}"},
	{suspect, "minRunners: 0, scaling: {idleRunners: 0}", "never starts a runner"},
	{suspect, inPod("containers: [{name: proxy, image: envoy}]"), `if "proxy" is a sidecar`},
	{suspect, inRunner("resources: {requests: {memory: 512m}}"), "write 512Mi"},
	{suspect, inRunner("resources: {requests: {cpu: 500}}"), "whole cores"},
	{suspect, inPod("imagePullSecrets: [{name: My_Login}]"), "pulled without it"},

	{hopeless, inRunner("resources: {limits: {memory: 512m}}"), "write 512Mi"},
	{hopeless, inRunner("resources: {limits: {memory: 2048}}"), "only 2048 bytes"},
	{hopeless, "tokenRef: {name: GitHub_Token, key: token}", "spec.tokenRef.name: cannot be the name of a Secret"},
	{hopeless, "credentialsRef: {name: ci/github}", "no namespace"},
	{hopeless, inRunner("image: 'https://ghcr.io/acme/runner'"), "no https://"},
	{hopeless, inRunner("securityContext: {runAsNonRoot: true, runAsUser: 0}"), "never starts"},

	{podRefused, inPod("volumes: [{name: v, secret: {secretName: s, defaultMode: 755}}]"), "leading zero"},
	{podRefused, inPod("volumes: [{name: v, hostPath: {path: ''}}]"), "a path on the node"},
	{podRefused, inPod("tolerations: [{key: a, value: 'b c'}]"), "tolerations[0].value"},
	{podRefused, inRunner("livenessProbe: {exec: {command: [x]}, successThreshold: 2}"), "only a readinessProbe"},
	{podRefused, mounting("{name: cache, mountPath: /c}"), `volumeMounts[0]: names the volume "cache"`},
	{podRefused, mounting("{name: v, mountPath: /c, subPath: ../x}"), "relative path"},
	{podRefused, mounting("{name: v, mountPath: /c, mountPropagation: Bidirectional}"), "not privileged"},
	{podRefused, inRunner("resources: {requests: {cpu: 4}, limits: {cpu: 2}}"), "is 4, above its limit of 2"},
	{podRefused, inRunner("resources: {requests: {memory: 1Gi}, limits: {memory: 512m}}"), "write 512Mi"},
	{podRefused, inRunner("resources: {requests: {acme.example/gpu: 1}}"), "limit of the same size"},
	{podRefused, inRunner("resources: {limits: {gpu: 1}}"), "nvidia.com/gpu"},
	{podRefused, inRunner("imagePullPolicy: always"), "Always, IfNotPresent, Never"},
	{podRefused, inRunner("envFrom: [{secretRef: {name: My_Secret}}]"), "name of a Secret"},
	{podRefused, inRunner("env: [{name: A=b}]"), "put the value in value"},
	{podRefused, inRunner("env: [{name: A, value: b, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"), "keep one"},
	{podRefused, inRunner("env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: 'b c'}}}]"), "cannot be a key"},
	{podRefused, inRunner("env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.hostname}}}]"), "spec.nodeName"},
	{podRefused, inRunner("ports: [{containerPort: 80, name: prometheus-metrics}]"), "up to 15"},
	{podRefused, inRunner("livenessProbe: {periodSeconds: 5}"), "one handler"},
	{podRefused, inRunner("securityContext: {privileged: true, allowPrivilegeEscalation: false}"), "remove privileged"},
	{podRefused, inPod("containers: [{name: runner}, {name: proxy}]"), "containers[1]: has no image"},
	{podRefused, inPod("containers: [{name: runner}, {name: My_Proxy, image: x}]"), "lowercase"},
	{podRefused, inPod("containers: [{name: runner}], initContainers: [{name: runner, image: x}]"), "name of its own"},
	{podRefused, inPod("initContainers: [{name: s, image: x, startupProbe: {exec: {command: [x]}}}]"), "restartPolicy to Always"},
	{podRefused, inPod("volumes: [{name: v, emptyDir: {}, hostPath: {path: /x}}]"), "more than one source"},
	{podRefused, inPod("volumes: [{name: v, secret: {}}]"), "secretName: is missing"},
	{podRefused, inPod("tolerations: [{key: a, operator: Exists, value: b}]"), "use Equal"},
	{podRefused, inPod("tolerations: [{key: a, effect: noSchedule}]"), "NoSchedule"},
	{podRefused, inPod("nodeSelector: {pool: 'big nodes'}"), "label value"},
	{podRefused, inPod("dnsPolicy: None"), "dnsConfig.nameservers"},
	{podRefused, requiringNode("{key: a, operator: In}"), "no values"},
	{podRefused, "podTemplateSpec: {metadata: {labels: {'a b': c}}}", "not a valid key"},
	{podRefused, "ephemeral: true, kubernetesJobs: {workVolume: {}}", "asks for no storage"},

	{poolRefused, inRunner("resources: {limits: {cpu: 0.5}}"), `write "0.5", with the quotes`},
	{poolRefused, inRunner("resources: {limits: {memory: 4GB}}"), "write 4Gi"},
	{poolRefused, inRunner("resources: {limits: {memory: lots}}"), "not a quantity"},
	{poolRefused, "docker: true", "write {} to turn it on"},
	{poolRefused, "docker: false", "remove the field"},
	{poolRefused, "credentialsRef: github", "such as name"},
	{poolRefused, "labels: linux", "write a list"},
	{poolRefused, "template: {spec: {}}", "did you mean podTemplateSpec?"},
	{poolRefused, "idleRunners: 1", "move it to scaling.idleRunners"},
	{poolRefused, "podTemplateSpec: {containers: []}", "move it to spec.containers"},
}

func TestRenderGivesOneFindingForEachMistakeAndAgreesWithTheAPIServer(t *testing.T) {
	e := rigtest.New(t)
	folder := t.TempDir()
	file := func(i int) string { return filepath.Join(folder, fmt.Sprintf("case-%d.yaml", i)) }
	for i, c := range checkCases {
		e.Must(os.WriteFile(file(i), []byte(pool("ci", c.fields)), 0o600))
	}
	stderr := admin(e).run("render", "-f", folder).stderr
	for i, c := range checkCases {
		var found []string
		for line := range strings.Lines(stderr) {
			if strings.Contains(line, file(i)+":") && !strings.HasPrefix(line, "note:") {
				found = append(found, line)
			}
		}
		switch {
		case c.acceptance == fine && len(found) == 0:
		case c.acceptance == fine, len(found) != 1, !strings.Contains(found[0], c.says), strings.HasPrefix(found[0], "warning:") != (c.acceptance == suspect):
			t.Errorf("for %s, want verdict %d saying %q, got %q", c.fields, c.acceptance, c.says, found)
		}
		if c.acceptance == poolRefused {
			continue
		}
		var gar v1alpha1.GithubActionRunner
		e.Must(yaml.Unmarshal([]byte(pool("ci", c.fields)), &gar))
		gar.Namespace, gar.UID = e.Namespace, "uid"
		pod, err := podspec.Build(&gar, podspec.Inputs{RunnerImage: "runner", DockerImage: "docker"}, "ci")
		e.Must(err)
		if err := e.Client.Create(t.Context(), pod, client.DryRunAll); (err != nil) != (c.acceptance == podRefused) {
			t.Errorf("for %s, the API server answered: %v", c.fields, err)
		}
	}
}

func TestAWarningFailsOnlyAStrictRenderAndStopsNoPool(t *testing.T) {
	e := rigtest.Start(t)
	manifest := pool("ci", withToken+inRunner("resources: {requests: {memory: 512m, cpu: 500}}"))
	admin(e).piping(manifest).succeed("render", "-f", "-")
	if strict := admin(e).piping(manifest).run("render", "--strict", "-f", "-"); strict.code != 1 || strict.stdout != "" {
		t.Errorf("with --strict: %+v", strict)
	}

	e.Apply(manifest)
	e.WaitUntilAvailable("ci")
	degraded := e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonSpecWarning)
	rigtest.AssertMentions(t, degraded.Message, "containers[0].resources.requests[cpu] is 500 whole cores", "1 more")
	admin(e).doctor("ci").has("spec", verdict.Warning, "write 512Mi").count("spec", 2).hasNoFault()

	e.PatchSpec("ci", "podTemplateSpec: null")
	e.WaitForCondition("ci", v1alpha1.ConditionDegraded, "")
}
