package poolcheck

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/runneroperator/runner-operator/internal/podspec"
)

func (c *checker) cache() {
	cache, at := c.gar.Spec.Cache, field.NewPath("spec", "cache")
	if cache == nil {
		return
	}
	c.claim(at.Child("volume"), &cache.Volume)
	if modes := cache.Volume.AccessModes; slices.Equal(modes, []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}) {
		c.errorf(at.Child("volume", "accessModes"), "lets no job write the cache: remove it")
	}
	for i, dir := range cache.Paths {
		switch dir = path.Clean(dir); {
		case !podspec.IsCacheable(dir):
			c.errorf(at.Child("paths").Index(i), "is not cached, because it holds the runner's own files or a job's checkout: list the folders inside it that are worth keeping")
		case dir == "/var/lib/docker":
			c.warnf(at.Child("paths").Index(i), "names a folder of the runner's container, not of Docker's: remove it, since a pool with spec.docker keeps that data anyway")
		case c.templateMounts(dir):
			c.warnf(at.Child("paths").Index(i), "is not cached, because the template mounts a volume there: remove one of the two")
		}
	}
	if c.gar.Spec.Docker != nil && !podspec.CachesDockerData(c.gar) {
		c.warnf(at, "does not keep Docker's data, because the template places that data itself or gives the daemon's startupProbe a check of its own: "+
			"remove the volume docker-storage, the mount at /var/lib/docker or that check")
	}
	if security := c.pod.SecurityContext; *security.FSGroupChangePolicy == corev1.FSGroupChangeAlways {
		c.warnf(field.NewPath("spec", "podTemplateSpec", "spec", "securityContext", "fsGroupChangePolicy"),
			"makes the kubelet change every cached file at each start, which is slow and damages Docker's layers: remove it")
	}
}

// templateMounts reports whether the template gives the runner a mount at a folder.
func (c *checker) templateMounts(dir string) bool {
	template := c.gar.Spec.PodTemplateSpec
	return template != nil && slices.ContainsFunc(template.Spec.Containers, func(container corev1.Container) bool {
		return container.Name == podspec.RunnerContainer(c.pod).Name &&
			slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return path.Clean(mount.MountPath) == dir })
	})
}
