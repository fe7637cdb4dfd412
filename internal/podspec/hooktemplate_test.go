package podspec

import (
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakehooks"
)

const (
	copying     = "kubernetesJobs: {}, "
	sharing     = "kubernetesJobs: {workVolume: {}}, "
	ownTemplate = `containers: [{name: runner, env: [{name: ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE, value: /own/pod.yaml}],
		volumeMounts: [{name: own, mountPath: /own}]}], volumes: [{name: own, configMap: {name: own}}], `
	onSpot = `nodeSelector: {pool: ci}, tolerations: [{key: ci, operator: Exists}], priorityClassName: ci, imagePullSecrets: [{name: mirror}],
		affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: spot, operator: Exists}]}]}},
		podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {garo.tietoevry.com/pool: ci}}}]}}, `
	locked = "securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false}"
)

func buildWith(t testing.TB, spec string, jobs JobInputs) *corev1.Pod {
	t.Helper()
	in := inputs
	in.Jobs = jobs
	return must(Build(poolOf(t, spec), in, podName))
}

// jobPodOf returns the pod that the hooks make in a runner's pod.
func jobPodOf(runner *corev1.Pod, own string) *corev1.Pod {
	env := resolve(RunnerOf(runner))
	read := func(file string) ([]byte, error) {
		if file == "/own/pod.yaml" {
			return []byte(own), nil
		}
		return []byte(annotationAt(runner, file)), nil
	}
	hooks := must(fakehooks.In(fakehooks.Container{Getenv: func(name string) string { return env[name] }, ReadFile: read, Node: "node-1"}))
	return must(fakehooks.Decode[corev1.Pod](hooks.JobPod("node")))
}

// annotationAt returns what a kubelet would put into a file of the runner's container.
func annotationAt(pod *corev1.Pod, file string) string {
	mount := mountAt(RunnerOf(pod), path.Dir(file))
	volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
	for _, item := range volume.DownwardAPI.Items {
		if item.Path == path.Base(file) {
			return pod.Annotations[strings.Split(item.FieldRef.FieldPath, "'")[1]]
		}
	}
	panic(os.ErrNotExist)
}

// assertHolds checks that an object has each value of a YAML mapping, and nothing at the paths in lacks.
func assertHolds(t *testing.T, object any, holds string, lacks ...string) {
	t.Helper()
	got := asJSON(object)
	var want any
	if err := yaml.Unmarshal([]byte("{"+holds+"}"), &want); err != nil {
		t.Fatal(err)
	}
	if !within(want, got) {
		t.Errorf("{%s} is not within:\n%s", holds, must(yaml.Marshal(got)))
	}
	for _, at := range lacks {
		value := got
		for field := range strings.SplitSeq(at, "|") {
			if items, isList := value.([]any); isList {
				value = items[0]
			}
			fields, _ := value.(map[string]any)
			value = fields[field]
		}
		if value != nil {
			t.Errorf("%s is %v", at, value)
		}
	}
}

func TestWhatAJobPodGets(t *testing.T) {
	const spot = "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: spot}]}]}}}"
	const hint = "metadata|annotations|" + safeToEvict
	tests := []struct {
		name, spec string
		jobs       JobInputs
		holds      string
		lacks      []string
	}{
		{name: "by default, marks and nothing else", spec: copying,
			holds: `metadata: {labels: {garo.tietoevry.com/pool: ci, garo.tietoevry.com/busy: "true", garo.tietoevry.com/runner: ` + podName + `,
				velero.io/exclude-from-backup: "true"}, annotations: {` + safeToEvict + `: "false", ` + doNotDisrupt + `: "true"}},
				spec: {securityContext: {fsGroup: 1001}, initContainers: [{securityContext: {runAsGroup: 1001}}]}`,
			lacks: []string{"spec|containers|securityContext", "spec|containers|lifecycle", "spec|terminationGracePeriodSeconds"}},
		{name: "neither the runner's user nor its token",
			spec:  sharing + withPod("serviceAccountName: hooks, securityContext: {runAsUser: 1001}, containers: [{name: runner, "+locked+"}]"),
			lacks: []string{"spec|serviceAccountName", "spec|automountServiceAccountToken", "spec|securityContext", "spec|containers|securityContext"}},
		{name: "no hints that a policy refuses", spec: copying, jobs: JobInputs{NoAutoscalerHints: true}, lacks: []string{hint}},
		{name: "the template's own hint", spec: copying + "podTemplateSpec: {metadata: {annotations: {" + doNotDisrupt + ": 'false', a: b}}}",
			holds: "metadata: {annotations: {" + doNotDisrupt + ": 'false'}}", lacks: []string{"metadata|annotations|a"}},
		{name: "the runner's placement, but not what keeps runners apart", spec: copying + withPod(onSpot),
			holds: "spec: {nodeSelector: {pool: ci}, tolerations: [{key: ci}], priorityClassName: ci, imagePullSecrets: [{name: mirror}], affinity: " + spot + "}",
			lacks: []string{"spec|affinity|podAntiAffinity"}},
		{name: "the node of a shared volume", spec: sharing + withPod(onSpot), holds: "spec: {nodeName: node-1, tolerations: [{key: ci}]}"},
		{name: "that node through the scheduler, if it needs room", spec: "kubernetesJobs: {workVolume: {}, resources: {requests: {cpu: 2}}}, " + withPod(onSpot),
			holds: `spec: {containers: [{resources: {requests: {cpu: "2"}}}],
				affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{values: [node-1]}]}]}}}}`,
			lacks: []string{"spec|nodeName", "spec|initContainers"}},
		{name: "the pool's settings, in the init container too", spec: "kubernetesJobs: {resources: {limits: {cpu: 2, acme.example/gpu: 1}}, " + locked + "}",
			holds: `spec: {containers: [{workingDir: /__w, resources: {limits: {acme.example/gpu: "1"}}, ` + locked + `}],
				initContainers: [{image: "` + inputs.RunnerImage + `", resources: {limits: {cpu: "2"}}, securityContext: {runAsNonRoot: true, runAsUser: 1001}}]}`,
			lacks: []string{"spec|initContainers|resources|limits|acme.example/gpu", "spec|containers|securityContext|runAsUser"}},
		{name: "one user for all containers", spec: "kubernetesJobs: {podSecurityContext: {runAsUser: 5}}",
			holds: "spec: {securityContext: {runAsUser: 5}}", lacks: []string{"spec|securityContext|fsGroup", "spec|initContainers|securityContext|runAsUser"}},
		{name: "the joined CA bundle", spec: copying + "caBundleRef: {name: ca, key: pem}",
			holds: "spec: {containers: [{env: [{name: SSL_CERT_FILE, value: /__w/_runner_ca/ca-certificates.crt}, {name: GIT_SSL_CAINFO}]}]}"},
		{name: "time to finish where no budget holds it", spec: copying + "disruptionBudget: false, drainTimeout: 2h",
			holds: "spec: {terminationGracePeriodSeconds: 7200, containers: [{lifecycle: {preStop: {sleep: {seconds: 7200}}}}]}"},
		{name: "no pull secrets that would replace a job's credentials under the template's own hooks",
			spec:  sharing + withPod(onSpot+"containers: [{name: runner, env: [{name: ACTIONS_RUNNER_CONTAINER_HOOKS, value: /mine.js}]}]"),
			holds: "spec: {priorityClassName: ci}", lacks: []string{"spec|imagePullSecrets"}},

		{name: "both templates", spec: "kubernetesJobs: {resources: {limits: {cpu: 2}}, " + locked + "}, caBundleRef: {name: ca, key: pem}, " + withPod(onSpot+ownTemplate),
			jobs: JobInputs{OwnTemplate: `{metadata: {labels: {team: a, garo.tietoevry.com/busy: "false"}, annotations: {` + safeToEvict + `: "true"}},
				spec: {tolerations: [{key: gpu}], imagePullSecrets: [{name: mine}], priorityClassName: low, serviceAccountName: deploy,
				containers: [{name: $job, resources: {limits: {cpu: 8}}, env: [{name: NODE_EXTRA_CA_CERTS, value: /mine}]}, {name: proxy, image: proxy}]}}`},
			holds: `metadata: {labels: {team: a, garo.tietoevry.com/busy: "true"}, annotations: {` + safeToEvict + `: "true", ` + doNotDisrupt + `: "true"}},
				spec: {nodeSelector: {pool: ci}, tolerations: [{key: gpu}, {key: ci}], imagePullSecrets: [{name: mine}, {name: mirror}], priorityClassName: low,
				serviceAccountName: deploy, containers: [{name: proxy}, {name: job, resources: {limits: {cpu: "8"}}, ` + locked + `,
				env: [{name: NODE_EXTRA_CA_CERTS, value: /mine}, {name: SSL_CERT_FILE}]}]}`},
		{name: "the own template's placement alone", spec: copying + withPod(onSpot+ownTemplate), jobs: JobInputs{OwnTemplate: "spec: {nodeSelector: {gpu: yes}}"},
			holds: "spec: {nodeSelector: {gpu: 'yes'}, tolerations: [{key: ci}]}", lacks: []string{"spec|nodeSelector|pool", "spec|affinity"}},
		{name: "an empty field that frees it from the runner's node", spec: sharing + withPod(ownTemplate), jobs: JobInputs{OwnTemplate: "spec: {nodeName: ''}"},
			holds: "metadata: {labels: {garo.tietoevry.com/pool: ci}}", lacks: []string{"spec|nodeName"}},
		{name: "a template as Windows saves it", spec: copying + withPod(ownTemplate), jobs: JobInputs{OwnTemplate: "\ufeff---\r\nmetadata:\r\n  labels:\r\n    team: a\r\n"},
			holds: "metadata: {labels: {team: a, garo.tietoevry.com/pool: ci}}"},
		{name: "only the own template, if that is beyond us", spec: copying + withPod(ownTemplate),
			jobs:  JobInputs{OwnTemplate: "metadata: {labels: {team: a}}\n#" + strings.Repeat("x", longestOwnTemplate)},
			holds: "metadata: {labels: {team: a}}", lacks: []string{hint}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assertHolds(t, jobPodOf(buildWith(t, tt.spec, tt.jobs), tt.jobs.OwnTemplate), tt.holds, tt.lacks...)
		})
	}
}

func TestARenamedPodsJobPodsNameIt(t *testing.T) {
	gar := poolOf(t, "ephemeral: true, "+copying)
	if diff := cmp.Diff(must(Build(gar, inputs, "other")), Rename(build(t, gar), "other")); diff != "" {
		t.Error(diff)
	}
}

func TestRulesThatKeepRunnersApartLeaveOutJobPods(t *testing.T) {
	const spread = `topologySpreadConstraints: [{topologyKey: a, labelSelector: {matchLabels: {app: web}}},
		{topologyKey: b, labelSelector: {matchExpressions: [{key: garo.tietoevry.com/pool, operator: Exists}]}}]`
	const runnersOnly = "labelSelector: {matchExpressions: [{key: garo.tietoevry.com/runner, operator: DoesNotExist}]}"
	assertHolds(t, build(t, poolOf(t, copying+withPod(onSpot+spread))).Spec,
		"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{"+runnersOnly+"}]}}, topologySpreadConstraints: [{topologyKey: b, "+runnersOnly+"}]",
		"topologySpreadConstraints|labelSelector|matchExpressions")
}

func TestSummerwindsImageGetsItsOwnHooks(t *testing.T) {
	const theirs, official = "/runner/k8s/index.js", "/home/runner/k8s-novolume/index.js"
	for runner, want := range map[string]struct {
		paths       []string
		work, image string
	}{
		"image: summerwind/actions-runner": {[]string{theirs}, "/runner/_work", inputs.RunnerImage},
		"image: ghcr.io/actions-runner-controller/actions-runner-controller/actions-runner:v2": {[]string{theirs}, "/runner/_work", inputs.RunnerImage},
		"image: derived, env: [{name: RUNNER_WORKDIR, value: /runner/w}]":                      {[]string{theirs}, "/runner/w", inputs.RunnerImage},
		"command: [/home/runner/run.sh], env: [{name: RUNNER_WORKDIR, value: /runner/w}]":      {[]string{official, theirs}, "/runner/w", inputs.RunnerImage},
		"image: derived": {[]string{official, theirs}, "/home/runner/_work", "derived"},
		"":               {[]string{official}, "/home/runner/_work", inputs.RunnerImage},
	} {
		pod := build(t, poolOf(t, copying+withRunner(runner)))
		var template hookTemplate
		if err := json.Unmarshal([]byte(pod.Annotations[v1alpha1.AnnotationHookTemplate]), &template); err != nil {
			t.Fatal(err)
		}
		env := resolve(RunnerOf(pod))
		if !slices.Equal(template.Script.Hooks, want.paths) || env["RUNNER_WORKDIR"] != want.work || mountAt(RunnerOf(pod), want.work) == nil || env[envHookImage] != want.image {
			t.Errorf("{%s} has hooks at %v, works in %s and copies from %s", runner, template.Script.Hooks, env["RUNNER_WORKDIR"], env[envHookImage])
		}
	}
}

func TestThePoolsOwnTemplateIsFoundThroughItsMount(t *testing.T) {
	const volumes = `volumes: [{name: all, configMap: {name: hooks}}, {name: some, configMap: {name: hooks, items: [{key: k, path: in/pod.yaml}]}},
		{name: secret, secret: {secretName: hooks}}]`
	for _, tt := range []struct {
		value, mounts, key string
		opaque             bool
	}{
		{value: "value: /t/pod.yaml", mounts: "{name: all, mountPath: /t/}", key: "pod.yaml"},
		{value: "value: /t/in/pod.yaml", mounts: "{name: some, mountPath: /t}", key: "k"},
		{value: "value: /t/pod.yaml", mounts: "{name: secret, mountPath: /t}, {name: all, mountPath: /t/pod.yaml, subPath: content}", key: "content"},
		{value: "value: /t/pod.yaml", mounts: "{name: some, mountPath: /t, subPath: in}", key: "k"},
		{value: "value: /t/pod.yaml", mounts: "{name: secret, mountPath: /t}", opaque: true},
		{value: "value: /templates/pod.yaml", mounts: "{name: all, mountPath: /t}", opaque: true},
		{value: "value: pod.yaml", mounts: "{name: all, mountPath: /t}", opaque: true},
		{value: "valueFrom: {configMapKeyRef: {name: a, key: b}}", opaque: true},
		{value: "value: ''"},
	} {
		gar := poolOf(t, copying+withPod(volumes+", containers: [{name: runner, env: [{name: "+envHookTemplate+", "+tt.value+"}], volumeMounts: ["+tt.mounts+"]}]"))
		var key string
		if ref := OwnHookTemplate(gar); ref != nil {
			key = ref.Key
		}
		if opaque := HasOpaqueHookTemplate(gar, &build(t, gar).Spec); key != tt.key || opaque != tt.opaque {
			t.Errorf("%s under [%s] has key %q, and opaque is %t", tt.value, tt.mounts, key, opaque)
		}
	}
}

func TestABadOwnTemplateIsNamed(t *testing.T) {
	gar := poolOf(t, copying+withPod(ownTemplate))
	for content, want := range map[string]string{
		"":                                "missing or empty",
		"spec: {":                         "line 1",
		"- a list":                        "cannot unmarshal",
		"spec: {containers: {name: one}}": "spec.containers",
		"spec: {nodeSelector: {1: a}}":    "no string",
	} {
		found := CheckOwnHookTemplate(gar, JobInputs{OwnTemplate: content})
		if found == nil || !strings.Contains(found.Message, want) || !strings.Contains(found.Message, `"pod.yaml" of ConfigMap "own"`) {
			t.Errorf("%q gives %v", content, found)
		}
	}
}

func TestAJobPodFollowsItsRunnerToTheFallbackPlacement(t *testing.T) {
	gar := poolOf(t, copying+"fallback: {nodeSelector: {pool: on-demand}, affinity: {}}, "+withPod(onSpot))
	in := inputs
	in.Fallback = gar.Spec.Fallback
	assertHolds(t, jobPodOf(must(Build(gar, in, podName)), ""), "spec: {nodeSelector: {pool: on-demand}, tolerations: [{key: ci}]}", "spec|affinity")
}

func TestTheSetupLeavesAWorkFolderAloneThatTheTemplatePrepares(t *testing.T) {
	const (
		chown    = "initContainers: [{name: chown, image: busybox}]"
		ownHooks = "containers: [{name: runner, env: [{name: " + envHooks + ", value: /own.js}]}], "
	)
	for spec, writes := range map[string]bool{
		sharing:                  true,
		sharing + withPod(chown): false,
		copying + withRunner("volumeMounts: [{name: disk, mountPath: /home/runner/_work, subPathExpr: $(POD)}]"): false,
		// Without our script, nothing else would.
		sharing + withPod(ownHooks+chown): true,
	} {
		setup := container(build(t, poolOf(t, "caBundleRef: {name: a, key: b}, "+spec)).Spec.InitContainers, setupName)
		if got := mountAt(setup, "/setup/work") != nil; got != writes {
			t.Errorf("with {%s}, the setup mounts the work folder = %t", spec, got)
		}
	}
}
