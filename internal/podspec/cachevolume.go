package podspec

import (
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// The init containers that can find fault with a cache volume, and the setup's exit codes when it does.
const (
	SetupContainer  = setupName
	DockerContainer = dockerName

	ExitCacheFull       = 85
	ExitCacheUnwritable = 86
)

// cacheShape is the part of spec.cache that shapes a pod.
type cacheShape struct {
	Volume corev1.PersistentVolumeClaimSpec `json:"volume"`
	Paths  []string                         `json:"paths"`
}

func cacheShapeOf(gar *v1alpha1.GithubActionRunner) *cacheShape {
	if gar.Spec.Cache == nil {
		return nil
	}
	shape := &cacheShape{Volume: CacheClaimSpec(gar)}
	for _, dir := range gar.Spec.Cache.Paths {
		shape.Paths = append(shape.Paths, path.Clean(dir))
	}
	slices.Sort(shape.Paths)
	shape.Paths = slices.Compact(shape.Paths)
	return shape
}

// CacheHash returns a versioned digest of the settings that a cache volume is made for, or "" for a pool with no cache.
// It leaves out the rest of the pod, so that a new runner image finds the cache warm.
func CacheHash(gar *v1alpha1.GithubActionRunner) string {
	input := struct {
		Cache *cacheShape `json:"cache"`
		// One Docker may not read the data of another.
		DockerImage *string `json:"dockerImage"`
		// A new group makes the kubelet change every file, Docker's too.
		FSGroup *int64 `json:"fsGroup"`
		// Images and programs of one architecture do not run on another.
		Arch string `json:"arch"`
	}{Cache: cacheShapeOf(gar), FSGroup: templateGroup(gar), Arch: templateOf(gar).Spec.NodeSelector[corev1.LabelArchStable]}
	if input.Cache == nil {
		return ""
	}
	if CachesDockerData(gar) {
		input.DockerImage = &gar.Spec.Docker.Image
		if own := anyContainer(&templateOf(gar).Spec, dockerName); own != nil && own.Image != "" {
			input.DockerImage = &own.Image
		}
	}
	return digest(reflect.ValueOf(input))
}

// CacheClaimSpec returns the spec of the claims of a pool that has a cache.
func CacheClaimSpec(gar *v1alpha1.GithubActionRunner) corev1.PersistentVolumeClaimSpec {
	return claimedVolume(&gar.Spec.Cache.Volume).Ephemeral.VolumeClaimTemplate.Spec
}

// CacheVolumeOf returns the volume by which a pod mounts one of its pool's cache volumes, or nil.
func CacheVolumeOf(pod *corev1.Pod) *corev1.Volume {
	for i := range pod.Spec.Volumes {
		volume := &pod.Spec.Volumes[i]
		// A pool with no cache may use the volume's name for a claim of its own.
		if claim := volume.PersistentVolumeClaim; volume.Name == cacheVolume && claim != nil && stem(claim.ClaimName) == stem(volumes.NameFor(pod.Name)) {
			return volume
		}
	}
	return nil
}

func stem(name string) string { return name[:strings.LastIndexByte(name, '-')+1] }

// UseCacheVolume has a pod from Build mount a claim as its cache or, for "", an emptyDir. It leaves a pod that has no
// cache as it is.
func UseCacheVolume(pod *corev1.Pod, claim string) {
	switch volume := CacheVolumeOf(pod); {
	case volume == nil:
	case claim == "":
		*volume = emptyDir(cacheVolume)
	default:
		volume.VolumeSource = claimSource(claim)
	}
}

func claimSource(claim string) corev1.VolumeSource {
	return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
}

func templateGroup(gar *v1alpha1.GithubActionRunner) *int64 {
	if security := templateOf(gar).Spec.SecurityContext; security != nil {
		return security.FSGroup
	}
	return nil
}
