package doctor

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestDescribeGivesTheOperatorsStateAndAProblemOnlyWhenOneIsVisible(t *testing.T) {
	now := time.Now()
	ago := func(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }
	running := func(d time.Duration) corev1.ContainerState {
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(d)}}
	}
	exited := func(code int32) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, StartedAt: ago(time.Minute)}}
	}
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}
	listed := func(online, busy bool) map[string]github.Runner {
		return map[string]github.Runner{"r": {ID: 1, Name: "r", Online: online, Busy: busy}}
	}
	unlisted := map[string]github.Runner{}
	deleted := func(pod *corev1.Pod) { pod.DeletionTimestamp = new(ago(-time.Hour)) }
	labelledBusy := func(pod *corev1.Pod) { pod.Labels = map[string]string{v1alpha1.LabelBusy: "true"} }
	restarts := func(pod *corev1.Pod) { pod.Spec.RestartPolicy = corev1.RestartPolicyAlways }
	justCreated := func(pod *corev1.Pod) { pod.CreationTimestamp = ago(time.Second) }

	for _, tt := range []struct {
		name       string
		container  corev1.ContainerState
		edit       func(*corev1.Pod)
		registered map[string]github.Runner
		state      runner.State
		detail     string
		problem    bool
	}{
		{"online", running(time.Hour), nil, listed(true, false), runner.Idle, "", false},
		{"with a job", running(time.Hour), nil, listed(true, true), runner.Busy, "", false},
		{"labelled busy and shown offline", running(time.Hour), labelledBusy, listed(false, false), runner.Busy, "", false},
		{"deleted with a job", running(time.Hour), deleted, listed(true, true), runner.Leaving, "finishing its job", false},
		{"exited", exited(3), nil, unlisted, runner.Finished, "exit code 3", false},
		{"new", waiting("ContainerCreating"), justCreated, unlisted, runner.Starting, "", false},
		{"an old pod whose container has just started", running(time.Second), nil, unlisted, runner.Starting, "", false},
		{"offline", running(time.Minute), nil, listed(false, false), runner.Starting, "running, but offline at GitHub", true},
		{"not registered", running(time.Minute), nil, unlisted, runner.Starting, "running, but not registered", true},
		{"GitHub could not be asked", running(time.Hour), nil, nil, runner.Unknown, "running", false},
		{"no image", waiting("ErrImagePull"), justCreated, unlisted, runner.Stuck, "ImagePullFailed", true},
		{"restarting after a failure", exited(1), restarts, unlisted, runner.Stuck, "StartsFailing", true},
		{"restarting, perhaps after a job", exited(0), restarts, unlisted, runner.Unknown, "restarting after exit code 0", false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			pod := &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "r", CreationTimestamp: ago(time.Hour)},
				Spec:       corev1.PodSpec{NodeName: "node", RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "runner"}}},
				Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "runner", State: tt.container}}},
			}
			if tt.edit != nil {
				tt.edit(pod)
			}
			if got := describe(pod, tt.registered, 10*time.Minute, now); got.State != tt.state || got.Detail != tt.detail || (got.problem != nil) != tt.problem {
				t.Errorf("got %s (%s) with problem %v", got.State, got.Detail, got.problem)
			}
		})
	}
}
