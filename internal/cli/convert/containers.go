package convert

import (
	"iter"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Names that ARC and a pool share, so that a template's parts merge into the operator's.
const (
	runnerContainer = "runner"
	dockerContainer = "docker"
	workVolume      = "work"
)

// runnerOf returns the container named runner, adding it if need be: a pool would take another one for it.
func runnerOf(spec *corev1.PodSpec) *corev1.Container {
	if findContainer(spec, runnerContainer) == nil {
		spec.Containers = slices.Insert(spec.Containers, 0, corev1.Container{Name: runnerContainer})
	}
	return findContainer(spec, runnerContainer)
}

func findContainer(spec *corev1.PodSpec, name string) *corev1.Container {
	if i := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return &spec.Containers[i]
	}
	return nil
}

func defaultEnv(container *corev1.Container, name, value string) {
	if !slices.ContainsFunc(container.Env, func(e corev1.EnvVar) bool { return e.Name == name }) {
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
	}
}

func defaultMount(container *corev1.Container, name, dir string) {
	if !mountsAt(container, dir) {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: dir})
	}
}

func defaultEmptyDir(spec *corev1.PodSpec, name string, source corev1.EmptyDirVolumeSource) {
	if findVolume(spec, name) == nil {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &source}})
	}
}

// supplyMount follows ARC, which mounts one of its volumes unless the container has put it somewhere itself.
func supplyMount(container *corev1.Container, name, dir string) {
	if !mountsVolume(container, name) {
		defaultMount(container, name, dir)
	}
}

func mountsVolume(container *corev1.Container, name string) bool {
	return slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == name })
}

func mountsAt(container *corev1.Container, dir string) bool {
	return slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return path.Clean(m.MountPath) == path.Clean(dir) })
}

func findVolume(spec *corev1.PodSpec, name string) *corev1.Volume {
	if i := slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == name }); i >= 0 {
		return &spec.Volumes[i]
	}
	return nil
}

func renameVolume(spec *corev1.PodSpec, from, to string) {
	if volume := findVolume(spec, from); volume != nil {
		volume.Name = to
	}
	for container := range allContainers(spec) {
		for i := range container.VolumeMounts {
			if container.VolumeMounts[i].Name == from {
				container.VolumeMounts[i].Name = to
			}
		}
	}
}

func allContainers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}
