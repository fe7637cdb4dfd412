//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// storage is a tenant's storage class, with local volumes that were made by hand. The node has no provisioner.
type storage struct {
	n     *tenant
	class string
}

// onDisk is the size of volumes that are plain folders of the node's disk.
const onDisk = ""

// newStorage makes volumes that belong to root, as a new disk does. Given a size, each is a file system in memory.
func (n *tenant) newStorage(volumes int, size string) storage {
	n.t.Helper()
	s, home := storage{n, n.namespace}, newNamespace(n.t, "storage", privileged)
	apply(n.t, home, render(n.t, "storage.yaml", map[string]string{"class": s.class, "image": busyboxImage}))
	kubectl(n.t, "wait", "--namespace", home, "pod/disks", "--for=condition=Ready", "--timeout", waitTimeout.String())
	onNode := func(script string) { kubectl(n.t, "exec", "--namespace", home, "disks", "--", "sh", "-ec", script) }
	n.t.Cleanup(func() {
		kubectl(n.t, "delete", "persistentvolumes,storageclasses", "--selector", "e2e.example/class="+s.class, "--wait=false")
		if !n.t.Failed() {
			onNode(`for dir in /disks/*; do umount -l "$dir" 2>/dev/null || true; rm -rf "$dir"; done`)
		}
	})

	for i := range volumes {
		name := fmt.Sprint(s.class, "-", i)
		onNode("mkdir /disks/" + name)
		if size != onDisk {
			onNode("mount -t tmpfs -o mode=755,size=" + size + " tmpfs /disks/" + name)
		}
		kubectl(n.t, "label", "nodes", "--all", "e2e.example/"+name+"=here")
		n.t.Cleanup(func() { s.moveAway(name) })
		apply(n.t, home, render(n.t, "volume.yaml", map[string]string{"class": s.class, "name": name}))
	}
	return s
}

// moveAway leaves a volume with no node.
func (s storage) moveAway(volume string) {
	kubectl(s.n.t, "label", "nodes", "--all", "e2e.example/"+volume+"-")
}

// cache returns a pool's field for this class.
func (s storage) cache(paths ...string) string {
	return "cache: {volume: {storageClassName: " + s.class + ", resources: {requests: {storage: 1Gi}}}, paths: [" + strings.Join(paths, ", ") + "]}"
}

// claims returns a pool's claims that are not being deleted.
func (n *tenant) claims(pool string) (claims []corev1.PersistentVolumeClaim) {
	n.t.Helper()
	var list corev1.PersistentVolumeClaimList
	must(n.t, kube.List(n.t.Context(), &list, client.InNamespace(n.namespace), client.MatchingLabels{v1alpha1.LabelPool: pool}))
	for _, claim := range list.Items {
		if claim.DeletionTimestamp == nil {
			claims = append(claims, claim)
		}
	}
	return claims
}

// awaitFreeVolumes waits until a pool has no pod, and this many volumes.
func (n *tenant) awaitFreeVolumes(pool string, count int) {
	n.t.Helper()
	eventually(n.t, fmt.Sprint(pool, " has ", count, " free volumes"), func() error {
		status := n.pool(pool).Status
		return expect(status.CurrentSize == 0 && status.Cache != nil && status.Cache.Free == count && len(n.claims(pool)) == count, status.Cache)
	})
}
