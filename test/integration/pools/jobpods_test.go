package pools

import (
	"fmt"
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakehooks"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const withWorkVolume = "kubernetesJobs: {workVolume: {resources: {requests: {storage: 1Gi}}}}"

// allowJobs gives the account "jobs" the job Role.
func (e *env) allowJobs() *env {
	e.ApplyFile("../../../config/rbac/job_role.yaml")
	e.addAccount("jobs")
	e.bindJobRole("jobs")
	return e
}

func (e *env) hooksOf(runner *corev1.Pod) *fakehooks.Hooks {
	e.T.Helper()
	variables := map[string]string{}
	for _, variable := range rig.RunnerContainer(&runner.Spec).Env {
		if variables[variable.Name] = variable.Value; variable.ValueFrom != nil && variable.ValueFrom.FieldRef != nil {
			variables[variable.Name] = runner.Name
		}
	}
	hooks, err := fakehooks.In(fakehooks.Container{
		Getenv:   func(name string) string { return variables[name] },
		ReadFile: func(string) ([]byte, error) { return []byte(runner.Annotations[v1alpha1.AnnotationHookTemplate]), nil },
		Node:     fakenode.Name,
	})
	e.Must(err)
	return hooks
}

func decode[T any](e *env, object fakehooks.Object) *T {
	e.T.Helper()
	decoded, err := fakehooks.Decode[T](object)
	e.Must(err)
	return decoded
}

// jobPodOf returns the pod that a runner's hooks would create for a job.
func (e *env) jobPodOf(runner *corev1.Pod) *corev1.Pod {
	e.T.Helper()
	pod := decode[corev1.Pod](e, e.hooksOf(runner).JobPod("node"))
	pod.Namespace = e.Namespace
	return pod
}

func TestAJobPodIsHeldLikeItsRunnerAndIsNoRunner(t *testing.T) {
	e := start(t).allowJobs()
	e.addPool("ci", jobsAs("jobs"), "{minRunners: 2, maxRunners: 2}")
	e.settle("ci", 2)
	jobs := e.hold(2, "ci")
	busy := e.waitForMark(jobs[0])
	e.waitForMark(jobs[1])
	pod := e.jobPodOf(busy)
	e.Create(pod)
	e.assertBudgetHolds("ci", 3, busy, pod)
	same(e, "the job pod's marks", marks(busy), marks(pod))

	// The pool has as many pods with its label as it may have runners, and still replaces this one.
	e.finish(jobs[1])
	e.serve("ci")
	e.settleBeside(pod)
	same(e, "writes to the job pod", 0, len(slices.DeleteFunc(e.Proxy.Requests(rig.Match{Name: pod.Name}), func(r rig.Request) bool { return !r.IsWrite() })))

	e.PatchSpec("ci", "disruptionBudget: false")
	e.WaitFor("the job pod to be evicted", func() bool { return e.evict(pod) == nil })
	e.finish(jobs[0])
	e.waitUntilPodGone(pod)
	e.assertNoWarning("ci")
}

// settleBeside waits until the pool "ci" counts two runners, and not the job pod.
func (e *env) settleBeside(jobPod *corev1.Pod) {
	e.T.Helper()
	e.WaitFor("two runners beside the job pod", func() bool {
		status := e.Pool("ci").Status
		return status.CurrentSize == 2 && status.Ready == 2 && status.Busy == 1 && len(e.Pods("ci")) == 3 && e.Get(jobPod.Name, &corev1.Pod{})
	})
}

func TestThePoolsOwnHookTemplateIsMergedAndAnUnschedulableJobPodShows(t *testing.T) {
	e := start(t).allowJobs()
	e.addPool("ci", `{ephemeral: true, kubernetesJobs: {}, podTemplateSpec: {spec: {serviceAccountName: jobs, tolerations: [{key: ci, operator: Exists}],
		containers: [{name: runner, env: [{name: ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE, value: /own/content}], volumeMounts: [{name: own, mountPath: /own}]}],
		volumes: [{name: own, configMap: {name: own}}]}}}`)
	e.waitForFault("ci", v1alpha1.ReasonConfigMissing, `ConfigMap "own"`, "hooks' template")
	store := func(content string) {
		e.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: own}, data: {content: %q}}", content))
	}
	store("spec: {")
	e.assertSays(e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonSpecWarning).Message, `"content" of ConfigMap "own"`, "line 1")
	unmerged := e.settle("ci", 1)
	store("spec: {nodeSelector: {gpu: 'true'}}")
	e.WaitForCondition("ci", v1alpha1.ConditionDegraded, "")
	same(e, "the pods after a change to the ConfigMap", names(unmerged), names(e.settle("ci", 1)))
	e.serve("ci")

	job := e.hold(1, "ci")[0]
	pod := e.jobPodOf(e.podOfJob(job))
	same(e, "the job pod's tolerations", []corev1.Toleration{{Key: "ci", Operator: corev1.TolerationOpExists}}, pod.Spec.Tolerations)
	e.Create(pod)
	limit := e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonUnschedulable)
	e.assertSays(limit.Message, "No node fits a job pod", "node affinity/selector", "spec.kubernetesJobs.resources")
	same(e, "Ready", metav1.ConditionTrue, rig.Condition(e.Pool("ci"), v1alpha1.ConditionReady).Status)

	e.Node.AddLabels(map[string]string{"gpu": "true"})
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonNotLimited)
	e.finish(job)
}

func TestUnderRestrictedTheStatusAsksForTheJobPodsSecurityContext(t *testing.T) {
	const context = "securityContext: {runAsNonRoot: true, runAsUser: 1001, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"
	e := start(t).allowJobs()
	e.enforceLevel("restricted")
	for pool, jobs := range map[string]string{"copying": "kubernetesJobs: {}", "sharing": withWorkVolume} {
		e.run(pool, func(e *env) {
			e.addPool(pool, jobs, "{ephemeral: true, podTemplateSpec: {spec: {serviceAccountName: jobs, containers: [{name: runner, "+context+"}]}}}")
			e.waitForFault(pool, v1alpha1.ReasonPodRefused, "job pods", `PodSecurity "restricted`, "spec.kubernetesJobs.securityContext")
			err := e.Client.Create(e.T.Context(), e.jobPodOf(e.WaitForPods(pool, 1)[0]), client.DryRunAll)
			same(e, "the job pod is refused", true, apierrors.IsForbidden(err))

			e.PatchSpec(pool, "kubernetesJobs: {"+context+"}")
			e.Must(e.Client.Create(e.T.Context(), e.jobPodOf(e.settle(pool, 1)[0]), client.DryRunAll))
			e.recovers(pool, 1)
		})
	}
}

func TestAQuotaThatWouldRefuseJobPodsShowsInTheStatus(t *testing.T) {
	const resources = "resources: {requests: {cpu: 100m}}"
	e := start(t).allowJobs()
	e.SetQuota("cpu", corev1.ResourceRequestsCPU, "10")
	e.addPool("ci", "{ephemeral: true, kubernetesJobs: {}, podTemplateSpec: {spec: {serviceAccountName: jobs, containers: [{name: runner, "+resources+"}]}}}")
	e.waitForFault("ci", v1alpha1.ReasonPodRefused, "job pods", "must specify requests.cpu", "spec.kubernetesJobs.resources")
	e.PatchSpec("ci", "kubernetesJobs: {"+resources+"}")
	e.Must(e.Client.Create(t.Context(), e.jobPodOf(e.settle("ci", 1)[0]), client.DryRunAll))
}

func TestPoliciesAgainstOurDefaultsCostNeitherRunnersNorJobPods(t *testing.T) {
	e := start(t).allowJobs()
	e.enforceSaying("pods", "object.metadata.?annotations[?'"+safeToEvict+"'].orValue('') != 'false' && object.spec.?securityContext.?fsGroup.orValue(0) != 123",
		// This is how OpenShift refuses a group.
		"provider restricted-v2: .spec.securityContext.fsGroup: Invalid value: []int64{123}: 123 is not an allowed group",
		&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "probe", Annotations: map[string]string{safeToEvict: "false"}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
		})
	e.run("the default fsGroup and the job pods' hints are left out", func(e *env) {
		e.addPool("ci", jobsAs("jobs"), withWorkVolume)
		runner := e.settle("ci", 1)[0]
		same(e, "the runner's fsGroup", nil, runner.Spec.SecurityContext.FSGroup)
		same(e, "the idle runner's marks", [3]string{"", "true", ""}, marks(runner))
		pod := e.jobPodOf(runner)
		e.Must(e.Client.Create(e.T.Context(), pod, client.DryRunAll))
		same(e, "the job pod's marks", [3]string{"true", "", ""}, marks(pod))
		e.assertNoWarning("ci")
	})
	e.run("the template's fsGroup is not", func(e *env) {
		e.addPool("own", withWorkVolume, "podTemplateSpec: {spec: {serviceAccountName: jobs, securityContext: {fsGroup: 123}}}")
		e.waitForFault("own", v1alpha1.ReasonPodRefused, "not an allowed group")
	})
}

func TestAProxysLoginBesideContainerJobsIsWarnedOf(t *testing.T) {
	e := start(t).allowJobs()
	e.addPool("ci", jobsAs("jobs"), "{minRunners: 0, proxy: {https: 'http://proxy:3128', secretRef: {name: login}}, scaling: {scaleSet: {}}}")
	e.assertSays(e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonSpecWarning).Message, "spec.proxy.secretRef", "spec of each job pod")
	e.PatchSpec("ci", "proxy: {secretRef: null}")
	e.WaitForCondition("ci", v1alpha1.ConditionDegraded, "")
}

// action is what a container action consists of.
type action struct {
	secret *corev1.Secret
	job    *batchv1.Job
	pod    *corev1.Pod
}

// addAction does the work of the hooks, and of the Job controller unless the phase is empty.
func (e *env) addAction(runner *corev1.Pod, phase corev1.PodPhase) action {
	secret, job := e.hooksOf(runner).Action("alpine", "true")
	made := action{secret: decode[corev1.Secret](e, secret), job: decode[batchv1.Job](e, job)}
	e.Create(made.secret)
	e.Create(made.job)
	made.pod = &corev1.Pod{ObjectMeta: made.job.Spec.Template.ObjectMeta, Spec: made.job.Spec.Template.Spec}
	made.pod.Name = made.job.Name + "-x"
	made.pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(made.job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	if phase != "" {
		// The gate keeps the fake node from writing over the status.
		made.pod.Spec.NodeName, made.pod.Spec.SchedulingGates = "", []corev1.PodSchedulingGate{{Name: "example.com/held"}}
		e.Create(made.pod)
		e.Must(e.Client.Status().Patch(e.T.Context(), made.pod, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"phase": %q}}`, phase))))
	}
	return made
}

func (e *env) leftOf(a action) (kinds []string) {
	for kind, object := range map[string]client.Object{"Secret": a.secret, "Job": a.job, "Pod": a.pod} {
		if e.Get(object.GetName(), object.DeepCopyObject().(client.Object)) {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func TestAContainerActionGoesWithItsRunner(t *testing.T) {
	e := start(t).allowJobs()
	e.addPool("ci", jobsAs("jobs"), withWorkVolume, "minRunners: 2")
	runners := e.settle("ci", 2)
	actions := map[string]action{
		"running": e.addAction(runners[0], corev1.PodRunning), "podless": e.addAction(runners[0], ""),
		"finished": e.addAction(runners[0], corev1.PodSucceeded), "expired": e.addAction(runners[0], corev1.PodFailed),
	}
	inUse, expired := e.addAction(runners[1], corev1.PodRunning), actions["expired"]
	e.WaitFor("a finished action's Secret to get an owner", func() bool {
		return e.Get(expired.secret.Name, expired.secret) && len(expired.secret.OwnerReferences) > 0
	})
	e.Delete(expired.job, client.PropagationPolicy(metav1.DeletePropagationBackground))
	e.WaitFor("only the expired action's Secret to be left", func() bool { return slices.Equal(e.leftOf(expired), []string{"Secret"}) })

	e.Delete(runners[0], client.GracePeriodSeconds(0))
	for name, a := range actions {
		e.WaitFor("the "+name+" action to go", func() bool { return len(e.leftOf(a)) == 0 })
	}
	same(e, "what is left of another runner's action", []string{"Job", "Pod", "Secret"}, e.leftOf(inUse))
	e.assertNoWarning("ci")
}

func TestWithoutPermissionForJobsAnActionsPodAndSecretStillGo(t *testing.T) {
	shipped, err := rig.ShippedPermissions()
	if err != nil {
		t.Fatal(err)
	}
	e := prepare(t, rigtest.Options{Options: rig.Options{Permissions: new(shipped.Without("jobs"))}}).allowJobs()
	e.StartOperator()
	e.addPool("ci", jobsAs("jobs"), withWorkVolume)
	runner := e.settle("ci", 1)[0]
	running := e.addAction(runner, corev1.PodRunning)
	e.Delete(runner, client.GracePeriodSeconds(0))
	e.WaitFor("only the Job to be left", func() bool { return slices.Equal(e.leftOf(running), []string{"Job"}) })
	e.recovers("ci", 1)
	e.assertNoWarning("ci")
}
