package pools

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func jobsAs(account string) string {
	return "{ephemeral: true, kubernetesJobs: {}, podTemplateSpec: {spec: {serviceAccountName: " + account + "}}}"
}

func (e *env) addAccount(name string) {
	e.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

func (e *env) bindJobRole(account string) {
	e.Apply(fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %s}, "+
		"roleRef: {kind: Role, name: runner-jobs}, subjects: [{kind: ServiceAccount, name: %[1]s}]}", account))
}

// addJobPod makes a pod and its Secret as the runner's hooks do: with the runner's name in a label, and no owner.
func (e *env) addJobPod(runner string) *corev1.Pod {
	meta := metav1.ObjectMeta{Name: runner + "-workflow", Labels: map[string]string{"runner-pod": runner}}
	e.Create(&corev1.Secret{ObjectMeta: meta})
	pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		Containers:       []corev1.Container{{Name: "job", Image: "node"}},
		ImagePullSecrets: []corev1.LocalObjectReference{{Name: meta.Name}, {Name: "github"}},
	}}
	e.Create(pod)
	return pod
}

func TestKubernetesJobs(t *testing.T) {
	e := start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.DeadRunnerBusyFor = time.Second })
	e.ApplyFile("../../../config/rbac/job_role.yaml")
	e.run("a missing account and then a missing binding are named", func(e *env) {
		e.addPool("unbound", jobsAs("late"), noPeriod)
		e.waitForFault("unbound", v1alpha1.ReasonJobRoleMissing, `ServiceAccount "late"`, "does not exist")
		e.addAccount("late")
		e.waitForFault("unbound", v1alpha1.ReasonJobRoleMissing, `ServiceAccount "late"`, "RoleBinding")
		e.bindJobRole("late")
		e.recovers("unbound", 1)
	})
	e.run("job pods go with their runner, and no others", func(e *env) {
		e.addAccount("jobs")
		e.bindJobRole("jobs")
		e.addPool("hooks", jobsAs("jobs"), noPeriod)
		jobs := e.hold(2, "hooks")
		doomed, working := e.podOfJob(jobs[0]), e.podOfJob(jobs[1])
		orphan, inUse, notOwned := e.addJobPod(doomed.Name), e.addJobPod(working.Name), e.addJobPod("hooks-of-another")
		stays := func(pod *corev1.Pod) bool { return e.Get(pod.Name, pod) && pod.DeletionTimestamp == nil }

		e.ExpectKilled(jobs[0])
		e.Must(e.Node.OOMKill(e.T.Context(), doomed))
		e.waitUntilPodGone(orphan)
		same(e, "the job pod's Secret exists", false, e.Get(orphan.Name, &corev1.Secret{}))
		same(e, "the user's Secret exists", true, e.Get("github", &corev1.Secret{}))
		same(e, "the pod of a running job stays", true, stays(inUse))

		e.DeletePool("hooks")
		e.finish(jobs[1])
		e.waitUntilGone("hooks")
		same(e, "a job pod outlives its pool", false, stays(inUse))
		same(e, "another's job pod stays", true, stays(notOwned))
	})
}

// enforceLevel has the namespace enforce a Pod Security level other than privileged.
func (e *env) enforceLevel(level string) {
	e.Apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: %s}}}", e.Namespace, level))
	// Admission reads namespaces from a cache.
	e.WaitFor("the level to be enforced", func() bool {
		probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "probe"}}
		probe.Spec = corev1.PodSpec{HostPID: true, Containers: []corev1.Container{{Name: "probe", Image: "probe"}}}
		return apierrors.IsForbidden(e.Client.Create(e.T.Context(), probe, client.DryRunAll))
	})
}

func TestTheBaselineLevelRefusesTheDockerSidecarAndAdmitsTheDefaultPod(t *testing.T) {
	e := start(t)
	e.enforceLevel("baseline")
	e.addPool("ci", "{ephemeral: true, docker: {}}")
	e.waitForFault("ci", v1alpha1.ReasonPodRefused, "PodSecurity", "spec.docker adds a privileged sidecar", "spec.kubernetesJobs")
	same(e, "registrations", nil, e.runners("ci"))
	e.PatchSpec("ci", "docker: null")
	same(e, "automountServiceAccountToken", new(false), e.settle("ci", 1)[0].Spec.AutomountServiceAccountToken)
	e.recovers("ci", 1)
}
