package cli

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestDoctorQuotesTheStateAndEventsOfAPodThatDoesNotComeOnline(t *testing.T) {
	const notReady = `container "runner" is waiting with reason ContainerCreating, and PodReadyToStartContainers is False`
	const notOnline = "the runner container is running, but GitHub does not show the runner online"
	tests := []struct {
		name, fields string
		fault        fakenode.Fault
		quoted       []string
	}{
		{"mount", "", fakenode.Fault{FailedMount: "nfs: access denied"}, []string{notReady, "Event FailedMount: nfs: access denied."}},
		{"sandbox", "", fakenode.Fault{FailedSandbox: "no IP address is left"}, []string{notReady, "Event FailedCreatePodSandBox: no IP address is left."}},
		{"init", "podTemplateSpec: {spec: {initContainers: [{name: setup, image: setup}]}}", fakenode.Fault{HangInit: true},
			[]string{`init container "setup" is still running`}},
		{"jit", "ephemeral: true", fakenode.Fault{NoConnection: true}, []string{notOnline, "resolve and reach GitHub"}},
		{"token", "", fakenode.Fault{NoConnection: true}, []string{notOnline}},
	}
	e := rigtest.Start(t)
	for _, tt := range tests {
		e.Node.SetFault(tt.name, tt.fault)
		e.Apply(pool(tt.name, withToken+"minRunners: 2, "+tt.fields))
	}
	for _, tt := range tests {
		e.WaitFor("two pods on a node", func() bool {
			return len(slices.DeleteFunc(e.Pods(tt.name), func(pod *corev1.Pod) bool { return len(pod.Status.ContainerStatuses) == 0 })) == 2
		})
	}
	// With the operator gone, a short startTimeout shortens doctor's wait and replaces no pod.
	e.Operator.Kill()
	for _, tt := range tests {
		e.Apply(pool(tt.name, withToken+"minRunners: 2, startTimeout: 1ms, "+tt.fields))
		d := admin(e).doctor(tt.name).count("runners", 1).has("runners", verdict.Warning, "StartDelayed")
		for _, text := range append(tt.quoted, "2 runners", fmt.Sprintf("kubectl describe pod %s -n %s", d.Pools[0].Runners[0].Name, e.Namespace)) {
			d.has("runners", verdict.Warning, text)
		}
		if first := d.Pools[0].Runners[0]; first.State != runner.Starting || first.Detail == "" {
			t.Errorf("%s: got %+v", tt.name, first)
		}
	}
	admin(e).as(mayRead("githubactionrunners", "pods", "secrets")).doctor("mount").
		has("runners", verdict.Warning, notReady).has("runners", verdict.Unchecked, "read the pod's events")
}
