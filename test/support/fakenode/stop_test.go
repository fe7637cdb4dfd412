package fakenode_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestThePreStopHookLetsTheJobFinish(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.Delete(pod)
	e.Consistently("the job runs on", 300*time.Millisecond, func() bool { return e.GitHub.Job(job).Outcome == "" })
	e.GitHub.ReleaseJob(job)
	e.WaitForPods("ci", 0)
	if outcome := e.GitHub.Job(job).Outcome; outcome != fakegithub.Succeeded {
		t.Errorf("the job ended as %q", outcome)
	}
}

func TestAShortGracePeriodEndsTheJobWithSIGTERM(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.ExpectKilled(job)
	e.Must(e.Node.DeleteWithGrace(t.Context(), pod, 1))
	e.WaitForPods("ci", 0)
	if outcome := e.GitHub.Job(job).Outcome; outcome != fakegithub.RunnerSignalled {
		t.Errorf("the job ended as %q", outcome)
	}
}

func TestAShortenedGracePeriodIsIgnored(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.Delete(pod)
	e.WaitFor("the hook to begin", func() bool { return !e.Node.Record(pod).PreStopBegan.IsZero() })
	e.Delete(pod, client.GracePeriodSeconds(1))
	await(e, pod, "to outlive its deletion timestamp", func() bool { return time.Since(pod.DeletionTimestamp.Time) > 4*time.Second })
	e.GitHub.ReleaseJob(job)
	e.WaitForPods("ci", 0)
	if outcome := e.GitHub.Job(job).Outcome; outcome != fakegithub.Succeeded {
		t.Errorf("the job ended as %q", outcome)
	}
}

func TestAStuckSidecarHoldsATerminatingPod(t *testing.T) {
	e := rigtest.New(t)
	e.Node.SetFault("ci", fakenode.Fault{StuckSidecars: true})
	pod := runnerPod(e)
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "exporter", Image: "any"})
	e.Create(pod)
	e.WaitForOnline(1)
	e.Delete(pod)
	await(e, pod, "to lose its runner", func() bool { return pod.Status.Phase == corev1.PodRunning && state(pod).Terminated != nil })
	if sidecar := pod.Status.ContainerStatuses[1]; sidecar.State.Running == nil {
		t.Errorf("the sidecar is %+v", sidecar.State)
	}
	e.Node.SetFault("ci", fakenode.Fault{})
	e.WaitForPods("ci", 0)
}

func TestADeadSidecarLeavesTheRunnerOnline(t *testing.T) {
	e := rigtest.New(t)
	pod := runnerPod(e)
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "docker", Image: "dind"})
	e.Create(pod)
	e.WaitForOnline(1)
	e.Must(e.Node.CrashSidecar(t.Context(), pod, "docker", 1))
	await(e, pod, "to lose its sidecar", func() bool {
		return len(pod.Status.ContainerStatuses) == 2 && pod.Status.ContainerStatuses[1].State.Terminated != nil
	})
	if pod.Status.Phase != corev1.PodRunning || state(pod).Running == nil || e.GitHub.RunnerCounts().Online != 1 {
		t.Errorf("status = %+v", pod.Status)
	}
}

func TestACrashedListenerLooksLikeSuccess(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.ExpectKilled(job)
	e.Must(e.Node.CrashListener(t.Context(), pod))
	awaitPhase(e, pod, corev1.PodSucceeded)
	e.WaitFor("the job to die", func() bool { return e.GitHub.Job(job).Outcome == fakegithub.RunnerDied })
}

func TestAnEvictionForDiskShowsOnlyAfterTheRunnersExit(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.ExpectKilled(job)
	changes, err := e.Cluster.Clientset.CoreV1().Pods(e.Namespace).Watch(t.Context(), metav1.SingleObject(pod.ObjectMeta))
	e.Must(err)
	defer changes.Stop()
	e.Must(e.Node.EvictForDisk(t.Context(), pod))
	for change := range changes.ResultChan() {
		if pod = change.Object.(*corev1.Pod); state(pod).Terminated != nil {
			break
		}
	}
	if pod.Status.Phase != corev1.PodRunning || pod.Status.Reason != "" || state(pod).Terminated.ExitCode != 143 {
		t.Errorf("at the exit, status = %+v", pod.Status)
	}
	awaitPhase(e, pod, corev1.PodFailed)
	if pod.Status.Reason != "Evicted" || reasonOf(pod, corev1.DisruptionTarget) != "" {
		t.Errorf("at the end, status = %+v", pod.Status)
	}
}

func TestThePodOfASilentNodeIsUnreadyThoughItsContainersSeemReady(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.ExpectKilled(job)
	e.Must(e.Node.SilenceNode(t.Context(), pod))
	await(e, pod, "to be unready", func() bool { return condition(pod, corev1.PodReady).Status == corev1.ConditionFalse })
	if condition(pod, corev1.ContainersReady).Status != corev1.ConditionTrue || pod.DeletionTimestamp != nil {
		t.Errorf("status = %+v", pod.Status)
	}
	e.Node.RecoverNodes()
	awaitPhase(e, pod, corev1.PodFailed)
}

func TestAPodDeletedBeforeItStartsGoes(t *testing.T) {
	e := rigtest.New(t)
	e.Node.SetStartDelay(time.Hour)
	pod := runnerPod(e)
	e.Create(pod)
	awaitWaiting(e, pod, "ContainerCreating")
	e.Delete(pod)
	e.WaitForPods("ci", 0)
}

func TestAnOOMKillShowsInTheContainer(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.ExpectKilled(job)
	e.Must(e.Node.OOMKill(t.Context(), pod))
	awaitPhase(e, pod, corev1.PodFailed)
	if end := state(pod).Terminated; end.Reason != "OOMKilled" || end.ExitCode != 137 {
		t.Errorf("the container ended as %+v", end)
	}
	e.WaitFor("the job to die", func() bool { return e.GitHub.Job(job).Killed() })
}

func TestAnEvictedPodFailsAndStays(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.ExpectKilled(job)
	e.Must(e.Node.Evict(t.Context(), pod))
	awaitPhase(e, pod, corev1.PodFailed)
	if pod.Status.Reason != "Evicted" || reasonOf(pod, corev1.DisruptionTarget) != corev1.PodReasonTerminationByKubelet {
		t.Errorf("status = %+v", pod.Status)
	}
}

func TestAPreemptedPodIsMarkedAndDeleted(t *testing.T) {
	e := rigtest.New(t)
	pod, _ := busyPod(e)
	e.Must(e.Node.Preempt(t.Context(), pod))
	await(e, pod, "to be preempted", func() bool {
		return pod.DeletionTimestamp != nil && reasonOf(pod, corev1.DisruptionTarget) == corev1.PodReasonPreemptionByScheduler
	})
}

func TestThePodOfALostNodeTerminatesOnlyOnceTheNodeIsBack(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.ExpectKilled(job)
	e.Must(e.Node.LoseNode(t.Context(), pod))
	e.WaitFor("the job to die", func() bool { return e.GitHub.Job(job).Killed() })
	e.Consistently("the pod seems to run", 500*time.Millisecond, func() bool {
		return e.Get(pod.Name, pod) && pod.DeletionTimestamp != nil && state(pod).Running != nil
	})
	e.Node.RecoverNodes()
	e.WaitForPods("ci", 0)
}
