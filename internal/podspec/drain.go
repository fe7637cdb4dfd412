package podspec

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// hookName is the $0 of the runner's preStop. It marks the hook as ours, whichever version wrote the script.
const hookName = "wait-for-job"

// WaitsForJob reports whether deleting the pod lets a running job finish, by our preStop.
func WaitsForJob(pod *corev1.Pod) bool {
	runner := RunnerOf(pod)
	if runner == nil || !hasPreStop(runner) || runner.Lifecycle.PreStop.Exec == nil {
		return false
	}
	return slices.Contains(runner.Lifecycle.PreStop.Exec.Command, hookName)
}

// protectJobs makes a deleted pod wait for its job.
func (b *builder) protectJobs() {
	if !getsPreStop(b.gar) {
		return
	}
	b.spec.TerminationGracePeriodSeconds = cmp.Or(b.spec.TerminationGracePeriodSeconds, new(drainSeconds(b.gar)))
	script := waitForJobScript
	// Among the node's processes, a listener may be another pod's.
	if !b.spec.HostPID {
		script += stopListenerScript
	}
	setPreStop(b.runner, script, hookName)

	// The kubelet stops plain sidecars at once, from under the job. The node's /dev/shm cannot tell pods apart.
	for i := range b.spec.Containers {
		if sidecar := &b.spec.Containers[i]; !hasPreStop(sidecar) && !b.spec.HostIPC {
			setPreStop(sidecar, waitForRunnerScript, "wait-for-runner")
		}
	}
}

func getsPreStop(gar *v1alpha1.GithubActionRunner) bool {
	return !hasPreStop(templateRunner(gar)) && operatingSystem(&templateOf(gar).Spec) != string(corev1.Windows)
}

// drainSeconds is never zero, which would drop the pod from the API while it still runs.
func drainSeconds(gar *v1alpha1.GithubActionRunner) int64 {
	// The controller reports a wrong duration, and uses the default meanwhile.
	timeout, _ := gar.Spec.DrainTimeout.Parse(v1alpha1.DefaultDrainTimeout)
	return max(1, int64(math.Ceil(timeout.Seconds())))
}

func hasPreStop(c *corev1.Container) bool {
	return c.Lifecycle != nil && c.Lifecycle.PreStop != nil
}

func setPreStop(c *corev1.Container, script, name string) {
	c.Lifecycle = cmp.Or(c.Lifecycle, &corev1.Lifecycle{})
	c.Lifecycle.PreStop = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/bin/sh", "-c", script, name}}}
}
