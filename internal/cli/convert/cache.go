package convert

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

const dockerData = "/var/lib/docker"

// cacheClaim turns one of a RunnerSet's volumeClaimTemplates, which claimTemplate has made an ephemeral volume, into
// part of the pool's cache. It runs last, when the pod has all its mounts.
func (c *converter) cacheClaim(d *draft, source *manifest.Node) {
	pod, name := &d.Spec.PodTemplateSpec.Spec, source.Get("metadata", "name").String()
	volume := findVolume(pod, name)
	if volume == nil || volume.Ephemeral == nil || volume.Ephemeral.VolumeClaimTemplate == nil {
		return
	}
	claim := volume.Ephemeral.VolumeClaimTemplate
	paths, obstacle := cachedPaths(d, name, &claim.Spec)
	if obstacle != "" {
		c.warn(source, "becomes an ephemeral volume, which starts empty for each pod, because %s", obstacle)
		return
	}

	if d.Spec.Cache == nil {
		d.Spec.Cache = &v1alpha1.Cache{Volume: claim.Spec}
		c.warn(source, "becomes spec.cache, which also keeps the tool cache and, with spec.docker, Docker's images. Its volumes start empty, "+
			"so delete ARC's once you have moved. As under ARC, every job can read what the others wrote.")
	} else {
		cache := &d.Spec.Cache.Volume
		size := cache.Resources.Requests.Storage()
		size.Add(*claim.Spec.Resources.Requests.Storage())
		cache.Resources.Requests[corev1.ResourceStorage], cache.Resources.Limits = *size, nil
		if ptr.Equal(cache.StorageClassName, claim.Spec.StorageClassName) {
			c.note(source, "joins spec.cache, whose one volume grows by its size.")
		} else {
			c.warn(source, "joins spec.cache, whose one volume grows by its size and keeps the first claim's storage class. Check that the class suits both.")
		}
	}
	if len(claim.Labels)+len(claim.Annotations) > 0 {
		c.warn(source.Get("metadata"), "loses its labels and annotations, since a cache's claims have only the operator's. Set what the storage needs in its class.")
	}
	d.Spec.Cache.Paths = append(d.Spec.Cache.Paths, paths...)
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == name })
	for container := range allContainers(pod) {
		container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == name })
	}
}

// cachedPaths returns the folders at which the runner mounts a volume, or why a cache cannot take the volume's place.
func cachedPaths(d *draft, name string, claim *corev1.PersistentVolumeClaimSpec) (paths []string, obstacle string) {
	if claim.VolumeName != "" || ptr.Deref(claim.VolumeMode, corev1.PersistentVolumeFilesystem) != corev1.PersistentVolumeFilesystem ||
		claim.Resources.Requests.Storage().Sign() <= 0 {
		return nil, "a cache needs a claim for a file system, with a size and no volumeName."
	}
	pod, mounted := &d.Spec.PodTemplateSpec.Spec, false
	runner := runnerOf(pod)
	for container := range allContainers(pod) {
		isDaemon := container.Name == dockerContainer && d.Spec.Docker != nil
		for _, mount := range container.VolumeMounts {
			switch dir := path.Clean(mount.MountPath); {
			case mount.Name != name:
				continue
			case isDaemon && dir == dockerData && !podspec.HasOwnStartupCheck(container):
			case isDaemon && mountsAt(runner, dir) && mountsVolume(runner, name):
				// The daemon sees every cached path.
			case container != runner:
				return nil, "container " + container.Name + " mounts it, and a cache holds only the runner's folders and Docker's data. " +
					"To keep the runner's, list them in spec.cache.paths."
			case dir == dockerData:
				return nil, "only the daemon of spec.docker has the last job's containers removed. " +
					"To keep Docker's images, set spec.docker and spec.cache in place of the daemon in the runner's image."
			case mount.ReadOnly || !podspec.IsCacheable(dir) || dir == path.Clean(workDirOf(runner)):
				return nil, dir + " cannot be a cached path. To keep folders inside it, list them in spec.cache.paths."
			default:
				paths = append(paths, dir)
			}
			mounted = true
		}
	}
	if !mounted {
		return nil, "no container mounts it. Remove it from the pool."
	}
	return paths, ""
}

func workDirOf(runner *corev1.Container) string {
	if i := slices.IndexFunc(runner.Env, func(v corev1.EnvVar) bool { return v.Name == "RUNNER_WORKDIR" }); i >= 0 {
		return runner.Env[i].Value
	}
	return legacyWorkDir
}
