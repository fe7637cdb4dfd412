package kube

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestAPodIsJudgedByItsRunnerContainer(t *testing.T) {
	const ran = `startedAt: "2030-01-01T00:00:00Z"`
	disrupted := func(reason string) string {
		return `conditions: [{type: DisruptionTarget, status: "True", reason: ` + reason + `}], `
	}
	status := func(state string) string {
		return `containerStatuses: [{name: logs, state: {running: {}}}, {name: runner, ` + state + `}]`
	}
	exit := func(fields string) string { return status(`state: {terminated: {` + ran + `, ` + fields + `}}`) }
	tests := []struct {
		name    string
		restart corev1.RestartPolicy
		status  string
		phase   runner.Phase
		cause   runner.Cause
		problem v1alpha1.Reason
	}{
		{name: "a live sidecar hides no exit", status: `phase: Running, ` + exit(`exitCode: 0`), phase: runner.Ended},
		{name: "a clean exit is the end under OnFailure", restart: "OnFailure", status: exit(`exitCode: 0`), phase: runner.Ended},
		{name: "a crash is not", restart: "OnFailure", status: exit(`exitCode: 1`), phase: runner.Restarting},
		{name: "an OOM kill shows after the restart", restart: "Always", phase: runner.Running, cause: runner.OOMKilled,
			status: status(`state: {running: {}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}`)},
		{name: "an eviction that waited for the job lost nothing", phase: runner.Ended,
			status: disrupted("EvictionByEvictionAPI") + exit(`exitCode: 0`)},
		{name: "a preemption that did not wait did", phase: runner.Ended, cause: runner.Preempted,
			status: disrupted("PreemptionByScheduler") + exit(`exitCode: 137`)},
		{name: "a silent node leaves its pod running", phase: runner.Running, cause: runner.NodeLost,
			status: disrupted("DeletionByTaintManager") + status(`state: {running: {}}`)},
		{name: "the kubelet's eviction waits for no job", phase: runner.Ended, cause: runner.Evicted,
			status: disrupted("TerminationByKubelet") + exit(`exitCode: 143`)},
		{name: "our script tells a crash from a clean exit", phase: runner.Ended, cause: runner.Crashed, status: exit(`exitCode: 70`)},
		{name: "a sidecar that fails for good spoils the pod", restart: "Never", phase: runner.Running, problem: v1alpha1.ReasonStartsFailing,
			status: `containerStatuses: [{name: logs, state: {terminated: {exitCode: 1}}}, {name: runner, state: {running: {}}}]`},
		{name: "one that finishes does not", restart: "Never", phase: runner.Running,
			status: `containerStatuses: [{name: logs, state: {terminated: {exitCode: 0}}}, {name: runner, state: {running: {}}}]`},
		{name: "a sidecar's bad image blocks the pod", phase: runner.Blocked, problem: v1alpha1.ReasonImagePullFailed,
			status: `initContainerStatuses: [{name: docker, state: {waiting: {reason: ImagePullBackOff}}}]`},
		{name: "a kubelet that is slow to read a Secret does not", phase: runner.Pending,
			status: status(`state: {waiting: {reason: CreateContainerConfigError, message: "failed to sync secret cache: timed out"}}`)},
		{name: "a pod that no node fits is still on its way", phase: runner.Pending, problem: v1alpha1.ReasonUnschedulable,
			status: `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]`},
		{name: "a pod that its node rejected never ran", phase: runner.Ended, problem: v1alpha1.ReasonStartsFailing,
			status: `phase: Failed, reason: OutOfcpu`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			pod := &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: tt.restart, Containers: []corev1.Container{{Name: "logs"}, {Name: "runner"}}}}
			if err := yaml.UnmarshalStrict([]byte("{"+tt.status+"}"), &pod.Status); err != nil {
				t.Fatal(err)
			}
			// The decisions see only what the cache keeps.
			if _, err := StripPod(pod); err != nil {
				t.Fatal(err)
			}
			read := ReadPod(pod)
			var problem v1alpha1.Reason
			if read.Problem != nil {
				problem = read.Problem.Reason
			}
			if read.Phase != tt.phase || read.Cause != tt.cause || problem != tt.problem {
				t.Errorf("got phase %s, cause %q, problem %q; want %s, %q, %q", read.Phase, read.Cause, problem, tt.phase, tt.cause, tt.problem)
			}
		})
	}
}

func readStatus(t *testing.T, status string) runner.Pod {
	t.Helper()
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "runner"}}}}
	if err := yaml.UnmarshalStrict([]byte("{"+status+"}"), &pod.Status); err != nil {
		t.Fatal(err)
	}
	return ReadPod(pod)
}

func TestAPendingPodsStatusIsQuoted(t *testing.T) {
	const creating = `containerStatuses: [{name: runner, state: {waiting: {reason: ContainerCreating}}}]`
	for status, want := range map[string]string{
		creating: `container "runner" is waiting with reason ContainerCreating`,
		creating + `, conditions: [{type: PodReadyToStartContainers, status: "False"}]`:                                  "PodReadyToStartContainers is False",
		`initContainerStatuses: [{name: docker, ready: true, state: {running: {}}}, {name: warm, state: {running: {}}}]`: `init container "warm"`,
	} {
		if got := readStatus(t, status).Status; !strings.Contains(got, want) {
			t.Errorf("for %s the status is %q, want it to hold %q", status, got, want)
		}
	}
}

func TestASilentNodeIsToldFromAnUnreadyPod(t *testing.T) {
	const containersReady = `{type: ContainersReady, status: "True"}`
	for conditions, want := range map[string]bool{
		`{type: Ready, status: "False"}, ` + containersReady:                                                       true,
		`{type: Ready, status: "False", reason: ReadinessGatesNotReady}, ` + containersReady:                       false,
		`{type: Ready, status: "False"}, {type: ContainersReady, status: "False"}`:                                 false,
		`{type: Ready, status: "False"}, {type: DisruptionTarget, status: "True", reason: DeletionByTaintManager}`: true,
	} {
		if got := readStatus(t, "conditions: ["+conditions+"]").NodeSilent; got != want {
			t.Errorf("for %s NodeSilent is %t", conditions, got)
		}
	}
}
