package controllers

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

func TestAPodFromGAROIsOutdatedOnceThePoolStartsItsRunnerAnotherWay(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "runner", Image: "tools:1"}}}}
	for _, tt := range []struct {
		spec     v1alpha1.GithubActionRunnerSpec
		upToDate bool
	}{
		{v1alpha1.GithubActionRunnerSpec{}, true},
		{v1alpha1.GithubActionRunnerSpec{Launch: v1alpha1.LaunchAuto}, true},
		{v1alpha1.GithubActionRunnerSpec{Launch: v1alpha1.LaunchOfficial}, false},
		{v1alpha1.GithubActionRunnerSpec{RunnerFrom: "actions-runner"}, false},
	} {
		tt.spec.PodTemplateSpec = &v1alpha1.PodTemplate{Spec: pod.Spec}
		if got := (&executor{gar: &v1alpha1.GithubActionRunner{Spec: tt.spec}}).wouldMake(pod); got != tt.upToDate {
			t.Errorf("with launch %q and runnerFrom %q, up to date is %t", tt.spec.Launch, tt.spec.RunnerFrom, got)
		}
	}
}
