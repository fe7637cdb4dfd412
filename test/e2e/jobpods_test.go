//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

const (
	// asRoot can write to a hostPath volume, to which no fsGroup applies.
	asRoot     = "securityContext: {runAsUser: 0}, env: [{name: RUNNER_ALLOW_RUNASROOT, value: '1'}]"
	lockedDown = "securityContext: {runAsNonRoot: true, runAsUser: 1001, allowPrivilegeEscalation: false, " +
		"capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"
)

// addContainerJobsPool adds the pool "ci", whose runners may make job pods and have these fields in their container.
func (n *tenant) addContainerJobsPool(runner, spec string) {
	n.t.Helper()
	n.kubectl("apply", "--filename", "../../config/rbac/job_role.yaml")
	n.kubectl("create", "serviceaccount", "jobs")
	n.kubectl("create", "rolebinding", "jobs", "--role=runner-jobs", "--serviceaccount="+n.namespace+":jobs")
	n.addPool("ci", byScaleSet+", "+spec+", podTemplateSpec: {spec: {serviceAccountName: jobs, containers: [{name: runner, "+runner+"}]}}")
}

// startContainerJob returns a job whose pod runs, and that pod's name. The job goes on until endContainerJob.
func (n *tenant) startContainerJob(steps string) (job, string) {
	n.t.Helper()
	started := n.queue("ci", fakegithub.JobSpec{Script: "fakerunner hooks prepare " + runnerImage + "\n" + steps +
		"\nuntil [ -e /tmp/done ]; do sleep 0.2; done; fakerunner hooks cleanup"})
	started.awaitStart()
	name := started.pod() + "-workflow"
	eventually(n.t, "the job pod runs", func() error {
		pod := &corev1.Pod{}
		_ = kube.Get(n.t.Context(), key(n.namespace, name), pod)
		return expect(pod.Status.Phase == corev1.PodRunning, fmt.Sprint(pod.Status, started.state().Output))
	})
	return started, name
}

func (j job) endContainerJob() {
	j.n.t.Helper()
	j.n.kubectl("exec", j.pod(), "--container=runner", "--", "touch", "/tmp/done")
	j.awaitSuccess()
}

func TestJobPodsHoldADrainUnderTheRestrictedLevel(t *testing.T) {
	// Not parallel: it cordons the node.
	team := newTenant(t, sharedOperator(t).gh, restricted)
	team.addContainerJobsPool(lockedDown, "kubernetesJobs: {"+lockedDown+"}")
	inFlight, pod := team.startContainerJob("")
	equal(t, "the job pod's user, and what its init container copied", team.kubectl("exec", pod, "--container=job", "--", "sh", "-c", "id -u; cat /__e/marker"), "1001\nexternals")

	node := team.pod(pod).Spec.NodeName
	t.Cleanup(func() { kubectl(t, "uncordon", node) })
	// A job pod has no controller, so kubectl asks for --force. The budget holds all the same.
	drain := start(t, t, "kubectl", "drain", node, "--force", "--delete-emptydir-data", "--pod-selector", v1alpha1.LabelRunner+"="+inFlight.pod())
	eventually(t, "the budget refuses the eviction", func() error { return expect(strings.Contains(drain.String(), "disruption budget"), drain) })
	equal(t, "the job pod's deletion", team.pod(pod).DeletionTimestamp, nil)

	inFlight.endContainerJob()
	drain.awaitSuccess(t)
	kubectl(t, "uncordon", node)
	team.deletePools()
}

func TestJobPodsOutlastAnEvictionWithoutABudget(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, baseline)
	team.addContainerJobsPool("", "disruptionBudget: false, kubernetesJobs: {}")
	inFlight, pod := team.startContainerJob("")

	must(t, kube.SubResource("eviction").Create(t.Context(), team.pod(pod), &policyv1.Eviction{}))
	equal(t, "the job pod's grace period", *team.pod(pod).DeletionGracePeriodSeconds, 3600)
	equal(t, "a step in the evicted pod", team.kubectl("exec", pod, "--container=job", "--", "sh", "-c", "sleep 3; echo done"), "done")
	inFlight.endContainerJob()
	team.deletePools()
}

func TestJobPodsTrustTheCAAndGoWithAKilledRunner(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, baseline)
	must(t, tryApply(team.namespace, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {storageClassName: %[1]s,
		accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /var/lib/e2e/%[1]s, type: DirectoryOrCreate}}}`, team.namespace)))
	t.Cleanup(func() { kubectl(t, "delete", "persistentvolume", team.namespace, "--wait=false") })
	team.kubectl("create", "configmap", "ca", "--from-file=pem=/etc/ssl/certs/ca-certificates.crt")
	team.addContainerJobsPool(asRoot, "disruptionBudget: false, caBundleRef: {name: ca, key: pem}, kubernetesJobs: {workVolume: {storageClassName: "+team.namespace+", resources: {requests: {storage: 1Gi}}}}")
	inFlight, pod := team.startContainerJob("fakerunner hooks action " + runnerImage + " true; fakerunner hooks action " + runnerImage + " 'sleep 1000'")

	sum := func(pod, container string) string {
		return team.kubectl("exec", pod, "--container="+container, "--", "sh", "-c", `sha256sum <"$SSL_CERT_FILE"`)
	}
	equal(t, "the job pod's bundle", sum(pod, "job"), sum(inFlight.pod(), "runner"))
	eventually(t, "one action has ended and one runs", func() error {
		phases := team.kubectl("get", "pods", "--selector=job-name", "--sort-by=.status.phase", "--output=jsonpath={.items[*].status.phase}")
		return expect(phases == "Running Succeeded", phases)
	})

	// Without a budget, both running pods have a grace period of an hour, which must not hold them now.
	must(t, kube.SubResource("eviction").Create(t.Context(), team.pod(pod), &policyv1.Eviction{}))
	team.kubectl("delete", "pod", inFlight.pod(), "--grace-period=1")
	for _, list := range []client.ObjectList{&corev1.PodList{}, &batchv1.JobList{}, &corev1.SecretList{}} {
		team.awaitNoneOfRunner(list, inFlight.pod())
	}
	team.deletePools()
}

func (n *tenant) awaitNoneOfRunner(list client.ObjectList, runner string) {
	n.t.Helper()
	for _, label := range []string{"runner-pod", v1alpha1.LabelRunner} {
		eventually(n.t, fmt.Sprintf("the %T has nothing with the label %s", list, label), func() error {
			must(n.t, kube.List(n.t.Context(), list, client.InNamespace(n.namespace), client.MatchingLabels{label: runner}))
			return expect(meta.LenList(list) == 0, meta.LenList(list))
		})
	}
}
