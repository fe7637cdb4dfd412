package fakenode_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

const image = "quay.io/evryfs/github-actions-runner:latest"

// runnerPod returns a pod whose runner registers and takes jobs that ask for self-hosted.
func runnerPod(e *rigtest.Env) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "ci-", Labels: map[string]string{v1alpha1.LabelPool: "ci"}},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			TerminationGracePeriodSeconds: new(int64(3600)),
			Containers: []corev1.Container{{Name: "runner", Image: image, Env: []corev1.EnvVar{
				{Name: "GH_ORG", Value: rig.Organization},
				{Name: "RUNNER_TOKEN", Value: e.GitHub.RegistrationToken(fakegithub.Org(rig.Organization))},
			}}},
		},
	}
}

// busyPod returns a pod that has a preStop like the operator's, and the job that it holds.
func busyPod(e *rigtest.Env) (*corev1.Pod, int64) {
	e.T.Helper()
	pod := runnerPod(e)
	pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{
		Exec: &corev1.ExecAction{Command: []string{"sh", "-c", "while pgrep Runner.Worker; do sleep 1; done"}},
	}}
	e.Create(pod)
	job := e.HoldJobs(1, "self-hosted")[0]
	await(e, pod, "to run a job", func() bool { return e.Node.Record(pod).Worker && pod.Status.Phase == corev1.PodRunning })
	return pod, job
}

// await rereads the pod until done reports true.
func await(e *rigtest.Env, pod *corev1.Pod, what string, done func() bool) {
	e.T.Helper()
	e.WaitFor("the pod "+what, func() bool {
		name := pod.Name
		*pod = corev1.Pod{}
		if !e.Get(name, pod) {
			e.T.Fatalf("pod %s is gone", name)
		}
		return done()
	})
}

func awaitPhase(e *rigtest.Env, pod *corev1.Pod, phase corev1.PodPhase) {
	e.T.Helper()
	await(e, pod, "to be "+string(phase), func() bool { return pod.Status.Phase == phase })
}

// awaitWaiting returns the message with which the first container waits for this reason.
func awaitWaiting(e *rigtest.Env, pod *corev1.Pod, reason string) string {
	e.T.Helper()
	await(e, pod, "to wait with "+reason, func() bool { return state(pod).Waiting != nil && state(pod).Waiting.Reason == reason })
	return state(pod).Waiting.Message
}

func state(pod *corev1.Pod) corev1.ContainerState {
	if len(pod.Status.ContainerStatuses) == 0 {
		return corev1.ContainerState{}
	}
	return pod.Status.ContainerStatuses[0].State
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func reasonOf(pod *corev1.Pod, kind corev1.PodConditionType) string {
	return condition(pod, kind).Reason
}
