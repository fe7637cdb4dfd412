package convert

import "testing"

func TestEachSampleConvertsAsItsCommentSays(t *testing.T) {
	checkConversions(t, []conversion{
		{"container-override", sample(t, "container-override.yaml"), `{organization: acme, repository: infra, registration: Token,
			podTemplateSpec: {metadata: null, spec: {containers: [{name: runner, image: "registry.acme.example/ci/deploy-runner:latest"}, {name: docker}]}}}`,
			[]string{"metadata.annotations.iam.amazonaws.com/role"}},
		{"deployment-with-autoscaler", sample(t, "deployment-with-autoscaler.yaml"),
			`{organization: acme, repository: backend, minRunners: 4, maxRunners: 500, ephemeral: true, docker: {}, scaling: {queue: {}}}`,
			[]string{"spec.metrics[0].repositoryNames[0]", "spec.scaleUpTriggers[0].githubEvent.checkRun"}},
		{"fixed-replicas", sample(t, "fixed-replicas.yaml"),
			`{minRunners: 3, maxRunners: 3, podTemplateSpec: {spec: {containers: [{envFrom: [{configMapRef: {name: build-env}}]}, {name: docker}]}}}`, nil},
		{"percentage-and-schedule", sample(t, "percentage-and-schedule.yaml"), `{labels: [ubuntu, medium], runnerGroup: shared,
			credentialsRef: {name: github}, minRunners: 5, maxRunners: 60, docker: {mtu: 1400, registryMirrors: ["https://mirror.acme.example"]},
			scaling: {scaleDownDelay: 10m, schedules: [{start: "0 0 * * 6", timeZone: Etc/GMT-1, duration: 48h, minRunners: 0}]},
			podTemplateSpec: {spec: {containers: [{name: runner}, {name: logs}, {name: docker, env: [{name: HTTPS_PROXY}], resources: {limits: {cpu: "2"}}}]}}}`,
			[]string{"spec.metrics[0].scaleUpThreshold", "spec.metrics[0].scaleDownThreshold", "spec.metrics[0].scaleUpFactor", "spec.metrics[0].scaleDownFactor"}},
		{"values-dind-ghes-proxy", sample(t, "values-dind-ghes-proxy.yaml"), `{githubURL: "https://git.acme.example", labels: [acme-docker, linux_x64],
			minRunners: 0, maxRunners: 40, scaling: {idleRunners: 2, scaleSet: {}}, docker: {}, caBundleRef: {name: acme-ca, key: ca.crt},
			proxy: {https: "http://proxy.acme.example:3128", secretRef: {name: proxy-login}, noProxy: [.svc, .acme.example, 10.0.0.0/8]}}`,
			[]string{"listenerTemplate", "githubServerTLS", "proxy", "proxy"}},
		{"values-kubernetes-mode", sample(t, "values-kubernetes-mode.yaml"), `{repository: monorepo, maxRunners: 100, credentialsRef: {name: ci-github},
			kubernetesJobs: {workVolume: {storageClassName: fast}}, podTemplateSpec: {spec: {serviceAccountName: ci-jobs}}}`,
			[]string{"", "githubConfigSecret"}},
	})
}

func TestLegacyRunnersKeepTheirBehaviour(t *testing.T) {
	const in = "spec.template.spec."
	checkConversions(t, []conversion{
		{"they are ephemeral, have Docker and register by token", deployment(""), `{ephemeral: true, docker: {}, registration: Token,
			podTemplateSpec: {spec: {containers: [{image: "summerwind/actions-runner:latest", imagePullPolicy: Always, volumeMounts: [{mountPath: /runner}, {mountPath: /run}]}, {name: docker}]}}}`, nil},
		{"unless told otherwise", deployment("ephemeral: no, dockerEnabled: false, dockerMTU: 1400, dockerEnv: [{name: A}]"),
			`{ephemeral: null, docker: null}`, []string{in + "dockerMTU", in + "dockerEnv"}},
		{"a daemon within the runner is privileged", deployment("dockerdWithinRunnerContainer: true, dockerMTU: 1400"), `{docker: null, podTemplateSpec: {spec: {containers: [
			{securityContext: {privileged: true}, env: [{name: RUNNER_WORKDIR}, {name: DOCKER_ENABLED}, {name: DOCKERD_IN_RUNNER}, {name: MTU, value: "1400"}]}]}}}`, nil},
		{"kubernetes mode uses the image's own hooks", deployment("containerMode: kubernetes, workVolumeClaimTemplate: {storageClassName: fast, resources: {requests: {storage: 1Gi}}}"),
			`{docker: null, kubernetesJobs: {workVolume: {storageClassName: fast}}, podTemplateSpec: {spec: {containers: [{env: [{name: RUNNER_WORKDIR}, {value: /runner/k8s/index.js},
				{name: ACTIONS_RUNNER_REQUIRE_SAME_NODE}, {name: ACTIONS_RUNNER_JOB_NAMESPACE}]}]}}}`, nil},
		{"a container's own settings beat the shorthand", deployment("dockerEnabled: false, env: [{name: A}], resources: {limits: {cpu: 1}}, containers: [{name: runner, env: [{name: B}]}]"),
			`{podTemplateSpec: {spec: {containers: [{env: [{name: B}, {name: RUNNER_WORKDIR}], resources: {limits: {cpu: "1"}}}]}}}`, []string{in + "env"}},
		{"another container is not taken for the runner", deployment("containers: [{name: cache, image: redis}]"),
			`{podTemplateSpec: {spec: {containers: [{name: runner}, {name: cache}, {name: docker}]}}}`, nil},
		{"the home volume keeps its limit", deployment("dockerEnabled: false, volumeSizeLimit: 4Gi, volumeStorageMedium: Memory, workDir: /w"),
			`{podTemplateSpec: {spec: {containers: [{env: [{value: /w}]}], volumes: [{emptyDir: {medium: Memory, sizeLimit: 4Gi}}]}}}`, nil},
		{"labels stay the text that was written", deployment(`labels: [on, 1e3, 0755, "no", 1.10, "a, b"]`),
			`{labels: ["on", "1e3", "0755", "no", "1.10", a, b]}`, nil},
		{"no replicas at all is a suspended pool", deploymentHead + "spec: {replicas: 0, template: {spec: {enterprise: corp}}}",
			`{enterprise: corp, suspend: true, minRunners: 0, maxRunners: 1}`, nil},
		{"a RunnerSet's claims become ephemeral volumes", `
apiVersion: actions.summerwind.dev/v1alpha1
kind: RunnerSet
metadata: {name: ci}
spec:
  repository: acme/web
  serviceName: ci
  serviceAccountName: jobs
  selector: {matchLabels: {app: ci}}
  template:
    metadata: {labels: {app: ci}}
    spec: {containers: [{name: docker, volumeMounts: [{name: cache, mountPath: /var/lib/docker}]}]}
  volumeClaimTemplates: [{metadata: {name: cache}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: fast}}]
` + autoscalerHead + "spec: {scaleTargetRef: {kind: RunnerSet, name: ci}, maxReplicas: 7}",
			`{maxRunners: 7, podTemplateSpec: {metadata: {labels: {app: ci}}, spec: {serviceAccountName: jobs, containers: [{name: runner}, {name: docker}],
				volumes: [{name: runner}, {name: var-run}]}}, cache: {volume: {storageClassName: fast}}}`,
			[]string{"spec.serviceAccountName", "spec.volumeClaimTemplates[0]"}},
	})
}

func TestAnAutoscalerBecomesThePoolsScaling(t *testing.T) {
	override := func(start, end, rule string) string {
		return autoscaled(`scheduledOverrides: [{startTime: "` + start + `", endTime: "` + end + `", minReplicas: 3, recurrenceRule: {` + rule + `}}]`)
	}
	const first = "spec.scheduledOverrides[0]"
	checkConversions(t, []conversion{
		{"with no metric the pool does not grow", autoscaled(""), `{minRunners: 1, maxRunners: 9, scaling: {idleRunners: 0, queue: null}}`, nil},
		{"a job trigger is a queue", autoscaled("scaleUpTriggers: [{githubEvent: {workflowJob: {}}, duration: 30m}]"), `{scaling: {queue: {}}}`, nil},
		{"the scope's repositories are polled", autoscaled("metrics: [{type: TotalNumberOfQueuedAndInProgressWorkflowRuns, repositoryNames: [a, Acme/b, other/c]}]"),
			`{scaling: {queue: {repositories: [a, b]}}}`, []string{"spec.metrics[0].repositoryNames[2]"}},
		{"a step is kept as spare runners", autoscaled("metrics: [{type: PercentageRunnersBusy, scaleUpAdjustment: 4}]"), `{scaling: {idleRunners: 4}}`, nil},
		{"one for another kind is not taken", deployment("") + autoscalerHead + "spec: {scaleTargetRef: {kind: RunnerSet, name: ci}, maxReplicas: 9}",
			`{maxRunners: 2}`, []string{""}},
		{"a daily override keeps its clock time", override("2024-01-06 08:30:00-0500", "2024-01-06T18:00:00-05:00", "frequency: Daily"),
			`{scaling: {schedules: [{start: "30 8 * * *", timeZone: Etc/GMT+5, duration: 9h30m, minRunners: 3}]}}`, nil},
		{"a half-hour offset is read in UTC", override("2024-01-06T00:00:00+05:30", "2024-01-07T00:00:00+05:30", "frequency: Weekly"),
			`{scaling: {schedules: [{start: "30 18 * * 5", timeZone: null}]}}`, nil},
		{"a yearly override with an end says so", override("2024-12-24T00:00:00Z", "2024-12-27T00:00:00Z", `frequency: Yearly, untilTime: "2030-01-01T00:00:00Z"`),
			`{scaling: {schedules: [{start: "0 0 24 12 *", duration: 72h}]}}`, []string{first + ".recurrenceRule.untilTime"}},
		{"an override that is over is left out", override("2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z", `frequency: Monthly, untilTime: "2025-01-01T00:00:00Z"`),
			`{scaling: {schedules: null}}`, []string{first}},
		{"a single override is left out", override("2027-01-01T00:00:00Z", "2027-01-02T00:00:00Z", ""), `{scaling: {schedules: null}}`, []string{first}},
	})
}
