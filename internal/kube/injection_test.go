package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestTheRecordedContainerIsTheRunnerWhereverAdmissionPutsIt(t *testing.T) {
	pod := &corev1.Pod{}
	if err := yaml.UnmarshalStrict([]byte(`
metadata: {annotations: {garo.tietoevry.com/runner-container: main}}
spec: {restartPolicy: Never, containers: [{name: proxy}, {name: main}]}
status: {containerStatuses: [{name: proxy, state: {running: {}}}, {name: main, state: {terminated: {exitCode: 0}}}]}`), pod); err != nil {
		t.Fatal(err)
	}
	cached, _ := StripPod(pod.DeepCopy())
	for view, pod := range map[string]*corev1.Pod{"the API server's": pod, "the informer's": cached.(*corev1.Pod)} {
		if phase := ReadPod(pod).Phase; phase != runner.Ended {
			t.Errorf("%s pod is %s, though its runner has ended", view, phase)
		}
	}
}
