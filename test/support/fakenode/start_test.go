package fakenode_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAPodWaitsForItsGateAndForAMatchingNode(t *testing.T) {
	e := rigtest.New(t)
	pod := runnerPod(e)
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/gate"}}
	pod.Spec.NodeSelector = map[string]string{"gpu": "yes"}
	e.Create(pod)
	e.WaitFor("the node to see the pod", func() bool { return !e.Node.Record(pod).FirstSeen.IsZero() })
	e.Consistently("a gated pod is not schedulable", 300*time.Millisecond, func() bool { return e.Node.Record(pod).Schedulable.IsZero() })

	pod.Spec.SchedulingGates = nil
	e.Must(e.Client.Update(t.Context(), pod))
	await(e, pod, "to be unschedulable", func() bool { return reasonOf(pod, corev1.PodScheduled) == corev1.PodReasonUnschedulable })

	e.Node.AddLabels(pod.Spec.NodeSelector)
	e.WaitForOnline(1)
	awaitPhase(e, pod, corev1.PodRunning)
}

func TestVariablesResolveAsUnderAKubelet(t *testing.T) {
	e := rigtest.New(t)
	e.Node.SetFault("ci", fakenode.Fault{Hang: true})
	e.Apply(`
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {A: map, B: map}
---
apiVersion: v1
kind: Pod
metadata: {name: pod, labels: {garo.tietoevry.com/pool: ci, team: red}}
spec:
  containers:
    - name: runner
      image: any
      command: ["$(B)"]
      args: ["$(LATER)", "$$(B)"]
      envFrom:
        - configMapRef: {name: settings}
        - {prefix: S_, secretRef: {name: late}}
        - secretRef: {name: absent, optional: true}
      env:
        - {name: B, value: "env over $(B), $(LATER)"}
        - {name: LATER, valueFrom: {secretKeyRef: {name: late, key: K}}}
        - {name: A, valueFrom: {configMapKeyRef: {name: settings, key: absent, optional: true}}}
        - {name: TEAM, valueFrom: {fieldRef: {fieldPath: "metadata.labels['team']"}}}`)
	pod := e.Pods("ci")[0]
	if got, want := awaitWaiting(e, pod, "CreateContainerConfigError"), `secret "late" not found`; got != want {
		t.Errorf("the container waits with %q, want %q", got, want)
	}

	e.PutSecret("late", map[string]string{"K": "secret"})
	awaitPhase(e, pod, corev1.PodRunning)
	record := e.Node.Record(pod)
	want := map[string]string{"A": "map", "B": "env over map, $(LATER)", "S_K": "secret", "LATER": "secret", "TEAM": "red"}
	if diff := cmp.Diff(want, record.Env); diff != "" {
		t.Errorf("variables (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{want["B"], "secret", "$(B)"}, append(record.Command, record.Args...)); diff != "" {
		t.Errorf("command line (-want +got):\n%s", diff)
	}
}

func TestAMissingVolumeShowsOnlyInAnEvent(t *testing.T) {
	e := rigtest.New(t)
	pod := runnerPod(e)
	pod.Spec.Volumes = []corev1.Volume{{Name: "ca", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "ca"}}}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "ca", MountPath: "/ca"}}
	e.Create(pod)
	awaitWaiting(e, pod, "ContainerCreating")

	var events corev1.EventList
	e.Must(e.Client.List(t.Context(), &events, client.InNamespace(e.Namespace), client.MatchingFields{"reason": "FailedMount"}))
	if want := `MountVolume.SetUp failed for volume "ca" : secret "ca" not found`; len(events.Items) != 1 || events.Items[0].Message != want {
		t.Errorf("events = %v, want one that says %q", events.Items, want)
	}
	e.PutSecret("ca", nil)
	e.WaitForOnline(1)
}

func TestAFailedMountOrSandboxLeavesThePodCreating(t *testing.T) {
	for reason, fault := range map[string]fakenode.Fault{"FailedMount": {FailedMount: "why"}, "FailedCreatePodSandBox": {FailedSandbox: "why"}} {
		t.Run(reason, func(t *testing.T) {
			e := rigtest.New(t)
			e.Node.SetFault("ci", fault)
			pod := runnerPod(e)
			e.Create(pod)
			if message := awaitWaiting(e, pod, "ContainerCreating"); message != "" || condition(pod, corev1.PodReadyToStartContainers).Status != corev1.ConditionFalse {
				t.Errorf("status = %+v", pod.Status)
			}
			var events corev1.EventList
			e.Must(e.Client.List(t.Context(), &events, client.InNamespace(e.Namespace), client.MatchingFields{"reason": reason}))
			if len(events.Items) != 1 || events.Items[0].Message != "why" {
				t.Errorf("events = %v", events.Items)
			}
			e.Node.SetFault("ci", fakenode.Fault{})
			await(e, pod, "to get a sandbox", func() bool { return condition(pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue })
		})
	}
}

func TestAHungInitContainerKeepsThePodPending(t *testing.T) {
	e := rigtest.New(t)
	e.Node.SetFault("ci", fakenode.Fault{HangInit: true})
	pod := runnerPod(e)
	pod.Spec.InitContainers = []corev1.Container{{Name: "copy", Image: "any"}}
	e.Create(pod)
	awaitWaiting(e, pod, "PodInitializing")
	if pod.Status.Phase != corev1.PodPending || pod.Status.InitContainerStatuses[0].State.Running == nil || reasonOf(pod, corev1.PodInitialized) == "" {
		t.Errorf("status = %+v", pod.Status)
	}
	e.Node.SetFault("ci", fakenode.Fault{})
	e.WaitForOnline(1)
}

func TestARunnerWithNoConnectionRunsButIsOffline(t *testing.T) {
	e := rigtest.New(t)
	e.Node.SetFault("ci", fakenode.Fault{NoConnection: true})
	pod := runnerPod(e)
	e.Create(pod)
	await(e, pod, "to fail to connect", func() bool {
		return pod.Status.Phase == corev1.PodRunning && strings.Contains(e.Node.Record(pod).Log, "connect error")
	})
	if counts := e.GitHub.RunnerCounts(); counts.Registered != 1 || counts.Online != 0 {
		t.Errorf("runners = %+v", counts)
	}
	e.Node.SetFault("ci", fakenode.Fault{})
	e.WaitForOnline(1)
}

func TestAPodStartsOnceItsImageCanBePulled(t *testing.T) {
	e := rigtest.New(t)
	e.Node.SetUnpullable(image)
	pod := runnerPod(e)
	e.Create(pod)
	awaitWaiting(e, pod, "ImagePullBackOff")
	e.Node.SetUnpullable()
	e.WaitForOnline(1)
}

func TestAnImageWithNoEntrypointAndNoCommandEndsUnregistered(t *testing.T) {
	e := rigtest.New(t)
	pod := runnerPod(e)
	pod.Spec.Containers[0].Image = "ghcr.io/actions/actions-runner:latest"
	e.Create(pod)
	awaitPhase(e, pod, corev1.PodSucceeded)
	if runners := e.GitHub.Runners(); len(runners) > 0 {
		t.Errorf("registered: %v", runners)
	}
}

func TestAFailingContainerRestartsWithBackoff(t *testing.T) {
	e := rigtest.New(t)
	e.Node.SetFault("", fakenode.Fault{ExitCode: new(3)})
	pod := runnerPod(e)
	pod.Spec.RestartPolicy = corev1.RestartPolicyAlways
	e.Create(pod)
	awaitWaiting(e, pod, "CrashLoopBackOff")
	if status := pod.Status.ContainerStatuses[0]; status.RestartCount == 0 || status.LastTerminationState.Terminated.ExitCode != 3 || pod.Status.Phase != corev1.PodRunning {
		t.Errorf("status = %+v", pod.Status)
	}
	e.Node.SetFault("", fakenode.Fault{})
	e.WaitForOnline(1)
}

func TestOnlyAPlainSidecarKeepsAFinishedPodRunning(t *testing.T) {
	e := rigtest.New(t)
	e.Node.SetFault("ci", fakenode.Fault{ExitCode: new(0)})
	native, plain := runnerPod(e), runnerPod(e)
	native.Spec.InitContainers = []corev1.Container{
		{Name: "copy", Image: "any"},
		{Name: "docker", Image: "dind", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)},
	}
	plain.Spec.Containers = append(plain.Spec.Containers, corev1.Container{Name: "docker", Image: "dind"})
	e.Create(native)
	e.Create(plain)

	awaitPhase(e, native, corev1.PodSucceeded)
	await(e, plain, "to lose its runner", func() bool { return state(plain).Terminated != nil })
	if plain.Status.Phase != corev1.PodRunning {
		t.Errorf("phase = %s, want Running", plain.Status.Phase)
	}
}
