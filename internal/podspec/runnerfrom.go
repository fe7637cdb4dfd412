package podspec

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	// CopyContainer is the init container that copies the runner from spec.runnerFrom.
	CopyContainer = "runner-copy"
	// CopiedHome is where it puts the runner. A volume at /home/runner would hide the tools that an image has there.
	CopiedHome = "/opt/actions-runner"
	// LatestRunner is the image that keeps spec.runnerFrom current.
	LatestRunner = "ghcr.io/actions/actions-runner:latest"

	copiedVolume = "runner-files"
	// pluginsDir is searched by the Docker client, and used by neither Docker's packages nor its images.
	pluginsDir = "/usr/local/libexec/docker/cli-plugins"
)

var (
	copyRunnerScript  = script("copy-runner")
	borrowRootsScript = script("borrow-roots")
	adaptImageScript  = script("adapt-image")
	// config.sh refuses an image without libicu or ldconfig, which the runner can do without, and then calls this.
	registerCopyScript = strings.Replace(registerScript, "./config.sh", "bin/Runner.Listener configure", 1)

	// fixedImage matches a digest, or a tag that names one release.
	fixedImage = regexp.MustCompile(`@|:v?\d+\.\d+\.\d+[^/]*$`)
)

// IsFixedImage reports whether an image's name stands for one release for good.
func IsFixedImage(image string) bool { return fixedImage.MatchString(image) }

func (b *builder) copiesRunner() bool { return b.gar.Spec.RunnerFrom != "" }

// sourceImage returns the image that has the runner's files.
func (b *builder) sourceImage() string { return cmp.Or(b.gar.Spec.RunnerFrom, b.runner.Image) }

// launchCopy starts the runner from a volume, which addCopyContainer fills.
func (b *builder) launchCopy() {
	b.home = CopiedHome
	b.repeatMounts(b.runner, "_work")
	for _, c := range b.otherContainers() {
		b.repeatMounts(c, "_work", "externals")
	}
	files := b.mount(b.runner, CopiedHome, emptyDir(copiedVolume))
	if b.daemon != nil {
		// The daemon mounts the runner's Node into job containers.
		share(b.daemon, CopiedHome, files)
		share(b.runner, pluginsDir, corev1.VolumeMount{Name: files.Name, SubPath: path.Join(files.SubPath, ".tools/cli-plugins"), ReadOnly: true})
	}
	if b.gar.Spec.CABundleRef != nil {
		share(&b.setup.defaults, CopiedHome, files)
		b.setup.add(borrowRootsScript)
	}

	switch start := borrowRootsScript + adaptImageScript; {
	case len(b.runner.Command) > 0:
	case b.gar.Spec.UsesJIT():
		b.runScript(start + runScript)
	default:
		b.runScript(start + registerCopyScript + runScript)
	}
	b.env.set("RUNNER_ALLOW_RUNASROOT", text("1"))
}

func (b *builder) otherContainers() []*corev1.Container {
	var others []*corev1.Container
	for _, list := range [][]corev1.Container{b.spec.InitContainers, b.spec.Containers} {
		for i := range list {
			if c := &list[i]; c != b.runner && c.Name != CopyContainer {
				others = append(others, c)
			}
		}
	}
	if b.daemon != nil {
		others = append(others, b.daemon)
	}
	return others
}

// repeatMounts gives the copied runner what a template has mounted in the folders of GitHub's image.
func (b *builder) repeatMounts(c *corev1.Container, folders ...string) {
	for _, mount := range slices.Clone(c.VolumeMounts) {
		rest, inHome := strings.CutPrefix(path.Clean(mount.MountPath), officialHome+"/")
		if folder, _, _ := strings.Cut(rest, "/"); inHome && slices.Contains(folders, folder) {
			share(c, path.Join(b.home, rest), mount)
		}
	}
}

// addCopyContainer puts the copy before every other init container, since those may use the runner's files.
func (b *builder) addCopyContainer() {
	if !b.copiesRunner() {
		return
	}
	defaults := corev1.Container{Name: CopyContainer, Image: b.gar.Spec.RunnerFrom, Command: []string{"/bin/sh", "-ec", copyRunnerScript}}
	if !IsFixedImage(defaults.Image) {
		// Kubernetes does this for the tag latest only, and would keep the first release that any other tag gave a node.
		defaults.ImagePullPolicy = corev1.PullAlways
	}
	if b.daemon != nil {
		defaults.Env = append(defaults.Env, corev1.EnvVar{Name: "DOCKER_CLIENT", Value: "true"})
	}
	if b.daemon != nil || b.gar.Spec.KubernetesJobs != nil || b.env.hasAny("DOCKER_HOST", "ACTIONS_RUNNER_CONTAINER_HOOKS") {
		defaults.Env = append(defaults.Env, corev1.EnvVar{Name: "CONTAINER_JOBS", Value: "true"})
	}
	share(&defaults, "/setup/runner", *mountAt(b.runner, CopiedHome))
	b.runFirst(defaults)
}
