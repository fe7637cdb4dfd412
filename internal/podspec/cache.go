package podspec

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

const (
	cacheVolume = "pool-cache"
	// cachePaths and cacheDockerData are the two folders at the top of a cache volume.
	cachePaths      = "paths"
	cacheDockerData = "docker"
	// parentsDir is where the setup sees the volumes that hold the folders above the cached paths.
	parentsDir = "/setup/parents"

	dockerData    = "/var/lib/docker"
	dockerStorage = "docker-storage"
)

var (
	prepareCacheScript = script("prepare-cache")
	cleanDockerScript  = script("clean-docker")

	// cacheablePath is the CRD's rule, which also makes a path safe as a word of a script.
	cacheablePath = regexp.MustCompile(`^(/[A-Za-z0-9._@+-]+)+$`)
	inHome        = regexp.MustCompile(`^/home/[^/]+/[^/]+`)
)

// validateCache refuses a template whose own volume a lease would replace.
func validateCache(gar *v1alpha1.GithubActionRunner) error {
	if gar.Spec.Cache == nil || !hasVolume(&templateOf(gar).Spec, cacheVolume) {
		return nil
	}
	return problem.New(v1alpha1.ReasonInvalidSpec,
		"spec.cache needs the name of volume %q in spec.podTemplateSpec, so no pod is made.", cacheVolume).
		WithFix("Rename that volume.")
}

// addCache mounts the parts of a cache volume. It follows the other features, because it builds on their mounts.
func (b *builder) addCache() {
	if b.gar.Spec.Cache == nil {
		return
	}
	b.addVolume(corev1.Volume{Name: cacheVolume, VolumeSource: claimSource(volumes.NameFor(b.name))})
	pod := b.podSecurity()
	pod.FSGroup = cmp.Or(pod.FSGroup, new(int64(dockerGroup)))
	// The default would change the group of every file at each start, which is slow and corrupts Docker's layers.
	pod.FSGroupChangePolicy = cmp.Or(pod.FSGroupChangePolicy, new(corev1.FSGroupChangeOnRootMismatch))

	dirs := b.cachedDirs()
	var mountPoints, parents []string
	for _, dir := range dirs {
		root, hidesImage := b.mountParents(dir)
		if root != "" {
			mountPoints = append(mountPoints, dir)
		}
		for parent := path.Dir(dir); hidesImage && isWithin(parent, root); parent = path.Dir(parent) {
			parents = append(parents, parent)
		}
		mount := corev1.VolumeMount{Name: cacheVolume, SubPath: cachePaths + dir}
		share(b.runner, dir, mount)
		if b.daemon != nil {
			// The daemon resolves bind mounts, and the runner gives each job container the tool cache.
			share(b.daemon, dir, mount)
		}
	}
	slices.Sort(parents)
	share(&b.setup.defaults, "/setup/cache", corev1.VolumeMount{Name: cacheVolume})
	b.setup.add(prepareCacheScript,
		wordsVariable("CACHE_PATHS", dirs), wordsVariable("CACHE_MOUNT_POINTS", mountPoints), wordsVariable("CACHE_PARENTS", slices.Compact(parents)))
	b.cacheDockerData(dirs)
}

func wordsVariable(name string, words []string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: strings.Join(words, " ")}
}

// cachedDirs returns the folders that get a mount: the listed ones and the tool cache, less those that lie inside
// another, and those at which the template mounts something itself.
func (b *builder) cachedDirs() (dirs []string) {
	listed := append(slices.Clone(b.gar.Spec.Cache.Paths), b.toolCache())
	for i := range listed {
		listed[i] = path.Clean(listed[i])
		if inWork, found := strings.CutPrefix(listed[i], officialHome+"/_work/"); found && b.copiesRunner() {
			listed[i] = path.Join(b.home, "_work", inWork)
		}
	}
	slices.Sort(listed)
	for _, dir := range listed {
		covered := slices.ContainsFunc(dirs, func(other string) bool { return isWithin(dir, other) })
		if !covered && IsCacheable(dir) && mountAt(b.runner, dir) == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// IsCacheable reports whether a cache may hold a folder, given as a clean path. One that has a runner or its work folder
// inside would pass a registration and a checkout to the next job.
func IsCacheable(dir string) bool {
	holds := func(home string) bool { return isWithin(path.Join(home, "_work"), dir) }
	return cacheablePath.MatchString(dir) && !slices.ContainsFunc([]string{officialHome, myoungHome, summerwindHome, CopiedHome}, holds)
}

// toolCache returns where the setup actions keep their tools. It sets no variable, which would override an image's own.
func (b *builder) toolCache() string {
	for _, name := range []string{"RUNNER_TOOL_CACHE", "RUNNER_TOOLSDIRECTORY", "AGENT_TOOLSDIRECTORY"} {
		if own, _ := b.env.literal(name); path.IsAbs(own) {
			return own
		}
	}
	// Another feature may have asked for the work folder already, and so added these.
	b.env.drop("RUNNER_WORKDIR", "ACTIONS_RUNNER_INPUT_WORK")
	work := b.workDir()
	b.mount(b.runner, work, emptyDir(workVolume))
	return path.Join(work, "_tool")
}

// mountParents lets the setup make the folders above a cached one, as the runner's user. It returns the top of the
// volume that holds them, or "" if they are left to the image. That volume hides the image's files if it is added here.
func (b *builder) mountParents(dir string) (root string, hidesImage bool) {
	for parent := path.Dir(dir); parent != "/"; parent = path.Dir(parent) {
		if mount := mountAt(b.runner, parent); mount != nil {
			share(&b.setup.defaults, parentsDir+parent, *mount)
			return parent, strings.HasPrefix(mount.Name, cacheVolume+"-parent-")
		}
	}
	// Outside a home folder they are the system's, such as /var, and no job expects to write them.
	if root = inHome.FindString(dir); root == "" || root == dir {
		return "", false
	}
	b.mount(b.runner, root, emptyDir(fmt.Sprintf("%s-parent-%d", cacheVolume, len(b.spec.Volumes))))
	return b.mountParents(dir)
}

func isWithin(dir, root string) bool { return strings.HasPrefix(dir+"/", root+"/") }

// cacheDockerData moves the daemon's data onto the cache volume, and has it cleaned before each runner starts.
func (b *builder) cacheDockerData(dirs []string) {
	if !CachesDockerData(b.gar) {
		return
	}
	*mountAt(b.daemon, dockerData) = corev1.VolumeMount{Name: cacheVolume, MountPath: dockerData, SubPath: cacheDockerData}
	b.spec.Volumes = slices.DeleteFunc(b.spec.Volumes, func(v corev1.Volume) bool { return v.Name == dockerStorage })
	clean := []string{"/bin/sh", "-ec", cleanDockerScript, "clean-docker", socketDir}
	for _, dir := range dirs {
		// The script changes owners, which it must not do on a volume of the template.
		foreign := func(mount corev1.VolumeMount) bool {
			return mount.Name != cacheVolume && isWithin(path.Clean(mount.MountPath), dir)
		}
		if !slices.ContainsFunc(b.daemon.VolumeMounts, foreign) {
			clean = append(clean, dir)
		}
	}
	// A postStart hook would do too, but the kubelet would begin to probe only after it, which costs a second.
	b.daemon.StartupProbe.Exec = &corev1.ExecAction{Command: clean}
}

// CachesDockerData reports whether a pool keeps Docker's data on its cache volumes. It does not if the template places
// that data itself, or takes the probe that would remove the last job's containers.
func CachesDockerData(gar *v1alpha1.GithubActionRunner) bool {
	template := &templateOf(gar).Spec
	if gar.Spec.Cache == nil || gar.Spec.Docker == nil || hasVolume(template, dockerStorage) {
		return false
	}
	for _, c := range slices.Concat(template.InitContainers, template.Containers) {
		if slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == dockerStorage }) {
			return false
		}
	}
	own := anyContainer(template, dockerName)
	return own == nil || mountAt(own, dockerData) == nil && !HasOwnStartupCheck(own)
}

// HasOwnStartupCheck reports whether a container says what its startup probe does, and not only when.
func HasOwnStartupCheck(c *corev1.Container) bool {
	return c.StartupProbe != nil && c.StartupProbe.ProbeHandler != corev1.ProbeHandler{}
}

func hasVolume(spec *corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
}
