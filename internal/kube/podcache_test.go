package kube

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/internal/volumes"
)

func TestAPodShowsWhatBecameOfItsCacheVolume(t *testing.T) {
	const claim = "ci-0a1b2c3d-cache-bcdfgh"
	exit := func(name, fields string) string {
		return `{name: ` + name + `, containerID: id, state: {terminated: {startedAt: "2030-01-01T00:00:00Z", ` + fields + `}}}`
	}
	runnerIs := func(status string) string { return "containerStatuses: [" + status + "], " }
	initIs := func(status string) string { return "initContainerStatuses: [" + status + "], " }
	refused := func(message string) string {
		return `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/3 nodes are available: ` + message + `"}]`
	}
	done, waiting := runnerIs(exit("runner", "exitCode: 0")), runnerIs("{name: runner, state: {waiting: {reason: PodInitializing}}}")
	used, stopped := volumes.Mount{Mounted: true, Used: true}, volumes.Mount{Mounted: true, Used: true, Stopped: true}
	pinned, unbound := volumes.Mount{Blamed: true, BlamedFor: volumes.Pinned}, volumes.Mount{Blamed: true, BlamedFor: volumes.Unbound}
	tests := []struct {
		name, status    string
		noNode, deleted bool
		want            volumes.Mount
	}{
		{name: "a pod that has succeeded", status: "phase: Succeeded, " + done + initIs(exit("docker", "exitCode: 0")), want: stopped},
		{name: "one whose daemon still runs", status: "phase: Running, " + done + initIs("{name: docker, state: {running: {}}}"), deleted: true, want: used},
		{name: "one whose daemon was killed", status: "phase: Succeeded, " + done + initIs(exit("docker", "exitCode: 137")), want: used},
		{name: "a runner that failed by itself", status: "phase: Failed, " + runnerIs(exit("runner", "exitCode: 1")), want: stopped},
		{name: "one that a signal ended", status: "phase: Failed, " + runnerIs(exit("runner", "exitCode: 143")), want: used},
		{name: "one that the kubelet evicted", status: "phase: Failed, reason: Evicted, " + done, want: used},
		{name: "a pod that only the control plane calls failed", want: used, status: "phase: Failed, " + runnerIs("{name: runner, state: {running: {}}}") +
			`conditions: [{type: DisruptionTarget, status: "True", reason: DeletionByPodGC}]`},
		{name: "one that was deleted before its runner was created", deleted: true, want: volumes.Mount{Mounted: true, Stopped: true},
			status: "phase: Failed, " + runnerIs("{name: runner, state: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}}")},
		{name: "one whose setup was killed while it filled the volume", deleted: true, want: volumes.Mount{Mounted: true},
			status: "phase: Failed, " + waiting + initIs(exit("runner-setup", "exitCode: 137"))},
		{name: "one whose node went out of service while its daemon started", deleted: true, want: volumes.Mount{Mounted: true},
			status: "phase: Failed, " + waiting + initIs("{name: docker, state: {running: {}}}")},
		{name: "or while its runner was not ready", deleted: true, want: used, status: "phase: Failed, " + runnerIs("{name: runner, state: {running: {}}}")},
		{name: "one that was deleted before it had a node", noNode: true, deleted: true, want: volumes.Mount{Stopped: true}},
		{name: "a full cluster", noNode: true, status: refused("3 Insufficient cpu.")},
		{name: "another zone", noNode: true, status: refused("3 node(s) had volume node affinity conflict."), want: pinned},
		{name: "in later words", noNode: true, status: refused("1 Insufficient cpu, 2 node(s) didn't match PersistentVolume's node affinity."), want: pinned},
		{name: "no storage left", noNode: true, status: refused("3 node(s) did not have enough free storage."), want: unbound},
		{name: "no volume left", noNode: true, status: refused("3 node(s) didn't find available persistent volumes to bind."), want: unbound},
		{name: "no slot for a disk", noNode: true, status: refused("3 node(s) exceed max volume count."), want: volumes.Mount{Blamed: true}},
		{name: "a taint", noNode: true, status: refused("3 node(s) had untolerated taint {example.com/volume-server: true}.")},
		{name: "the template's claim", noNode: true, status: refused(`waiting for ephemeral volume controller to create the persistentvolumeclaim \"work\".`)},
		{name: "its own claim", noNode: true, status: refused(`persistentvolumeclaim \"` + claim + `\" not found.`), want: volumes.Mount{Blamed: true}},
		{name: "no provisioner", noNode: true, status: refused("pod has unbound immediate PersistentVolumeClaims."), want: unbound},
		{name: "a mount that hangs", status: waiting},
		{name: "an image that cannot be pulled", status: runnerIs("{name: runner, state: {waiting: {reason: ErrImagePull}}}"), want: volumes.Mount{Mounted: true}},
		{name: "a full volume", status: waiting + initIs(exit("runner-setup", "exitCode: 85")), want: volumes.Mount{Mounted: true, Fault: volumes.Full}},
		{name: "another user's", status: waiting + initIs(exit("runner-setup", "exitCode: 86")), want: volumes.Mount{Mounted: true, Fault: volumes.Unwritable}},
		{name: "any other failure of the setup", status: waiting + initIs(exit("runner-setup", "exitCode: 1")), want: volumes.Mount{Mounted: true}},
		{name: "a daemon that its probe has stopped", want: volumes.Mount{Mounted: true, Fault: volumes.DockerFailed},
			status: waiting + initIs("{name: docker, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 0}}}")},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "ci-0a1b2c3d-zzzzzz"}}
			spec := "{restartPolicy: Never, containers: [{name: runner}], volumes: [{name: pool-cache, persistentVolumeClaim: {claimName: " + claim + "}}]}"
			if err := yaml.UnmarshalStrict([]byte("{spec: "+spec+", status: {"+tt.status+"}}"), pod); err != nil {
				t.Fatal(err)
			}
			if !tt.noNode {
				pod.Spec.NodeName = "node"
			}
			if tt.deleted {
				pod.DeletionTimestamp = new(metav1.Now())
			}
			if _, err := StripPod(pod); err != nil {
				t.Fatal(err)
			}
			tt.want.Claim = claim
			if diff := cmp.Diff(tt.want, ReadPod(pod).Cache); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
