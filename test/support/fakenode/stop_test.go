package fakenode_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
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

func TestAShortenedGracePeriodKillsTheJob(t *testing.T) {
	e := rigtest.New(t)
	pod, job := busyPod(e)
	e.ExpectKilled(job)
	e.Delete(pod)
	e.Delete(pod, client.GracePeriodSeconds(1))
	e.WaitForPods("ci", 0)
	e.WaitFor("the job to count as killed", func() bool { return len(e.KilledJobs()) == 1 })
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
