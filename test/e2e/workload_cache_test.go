//go:build e2e

package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const restrictedPod = `podTemplateSpec: {spec: {
	securityContext: {runAsNonRoot: true, runAsUser: 1001, seccompProfile: {type: RuntimeDefault}},
	containers: [{name: runner, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`

func TestCacheOutlivesAJobAndNeverHoldsOneUp(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, restricted)
	disks := team.newStorage(3, "16m")
	// The last path lies below a folder that the image has filled.
	team.addPool("ci", byScaleSet+", "+restrictedPod+", "+disks.cache("/home/runner/.cache", "/home/runner/go/pkg/mod", "/home/runner/externals/a/b"))
	script := readFile(t, "testdata/cache-job.sh")
	notKept := []string{"go/bin: empty", "go/pkg/sumdb: empty", "_work/web: empty", "from the image: externals"}
	cold := append([]string{".cache: empty", "go/pkg/mod: empty", "_work/_tool: empty"}, notKept...)
	// A kubelet that changed the volume's ownership again would have made the mode 660.
	warm := append([]string{".cache: kept with mode 600", "go/pkg/mod: kept with mode 600", "_work/_tool: kept with mode 600"}, notKept...)

	contains(t, "the first job's output", team.runJob("ci", script).Output, cold...)
	team.awaitFreeVolumes("ci", 1)
	contains(t, "the second job's output", team.runJob("ci", script+"head -c 15000000 /dev/zero >.cache/hoard").Output, warm...)
	team.awaitFreeVolumes("ci", 1)

	contains(t, "the output after the volume has filled up", team.runJob("ci", script).Output, cold...)
	team.awaitFreeVolumes("ci", 1)
	equal(t, "the pool's warnings", team.kubectl("get", "events", "--output=name", "--field-selector", "type=Warning,involvedObject.name=ci"), "")

	disks.moveAway(team.claims("ci")[0].Spec.VolumeName)
	contains(t, "the output after the volume has lost its node", team.runJob("ci", script).Output, cold...)
	contains(t, "the condition", team.awaitCondition("ci", v1alpha1.ConditionDegraded).Message, "tied its pod to a node or zone")
	team.awaitFreeVolumes("ci", 1)

	// The class has no fourth volume.
	team.kubectl("delete", "persistentvolumeclaim", team.claims("ci")[0].Name)
	contains(t, "the output when no claim can be bound", team.runJob("ci", script).Output, cold...)
	contains(t, "the condition", team.awaitCondition("ci", v1alpha1.ConditionDegraded).Message, "was not bound")
	team.deletePools()
}

func TestCacheKeepsDockersImagesButNotItsContainers(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, privileged)
	team.addPool("ci", byScaleSet+", docker: {}, "+team.newStorage(4, onDisk).cache("/home/runner/.cache"))
	script := readFile(t, "testdata/cache-docker-job.sh")
	const clean, owners = "containers: [] volumes: [] networks: []", "owners: 755 0:0 755 0:0 600 0:0"
	contains(t, "the first job's output", team.runJob("ci", script).Output, "images: []", clean, "reused layers: 0", owners, "bind mount: []")
	team.awaitFreeVolumes("ci", 1)
	contains(t, "the second job's output", team.runJob("ci", script).Output,
		"images: [built]", clean, "reused layers: 3", owners, "bind mount: [from the runner]")
	team.awaitFreeVolumes("ci", 1)

	jobs := []job{team.holdJob("ci"), team.holdJob("ci"), team.holdJob("ci")}
	var held, daemons []string
	for _, j := range jobs {
		held = append(held, rig.CacheClaim(team.pod(j.pod())))
		daemons = append(daemons, team.kubectl("exec", j.pod(), "--container=runner", "--", "docker", "info", "--format={{.ID}}"))
	}
	distinct := func(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }
	equal(t, "the claims, the volumes held and the daemons' IDs", []int{len(team.claims("ci")), distinct(held), distinct(daemons)}, []int{3, 3, 3})

	must(t, kube.Delete(t.Context(), team.pod(jobs[0].pod()), client.GracePeriodSeconds(0)))
	jobs[1].finish()
	jobs[2].finish()
	eventually(t, "only the volume of the pod that was deleted by force is gone", func() error {
		claims := team.claims("ci")
		return expect(len(claims) == 2 && !slices.ContainsFunc(claims, func(c corev1.PersistentVolumeClaim) bool { return c.Name == held[0] }), claims)
	})
	team.deletePools()
	equal(t, "the claims that are left", len(team.claims("ci")), 0)
}
