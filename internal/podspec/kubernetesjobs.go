package podspec

import (
	"cmp"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// The variables that the runner and its container hooks read.
const (
	envHooks        = "ACTIONS_RUNNER_CONTAINER_HOOKS"
	envHookTemplate = "ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE"
	envHookImage    = "ACTIONS_RUNNER_IMAGE"
	envUseScheduler = "ACTIONS_RUNNER_USE_KUBE_SCHEDULER"
)

// The folders of the two kinds of hooks in GitHub's image. summerwind's has one kind only, in the first.
const (
	sharingHooks = "k8s"
	copyingHooks = "k8s-novolume"
)

// hooks describes the container hooks of one runner.
type hooks struct {
	// paths are where the image may have them, the likeliest first. It is empty if the template names its own.
	paths []string
	// copyWork is set if they copy the work folder into job pods. Others share a volume, and so the runner's node.
	copyWork bool
	// image is where hooks that copy take the runner's Node.js from.
	image string
	// work is the runner's mount of the work folder.
	work corev1.VolumeMount
}

// addKubernetesJobs has the runner's hooks start container jobs as pods. addHookTemplate completes it.
func (b *builder) addKubernetesJobs() {
	jobs := b.gar.Spec.KubernetesJobs
	if jobs == nil {
		return
	}
	b.findHooks()
	work := emptyDir(workVolume)
	if jobs.WorkVolume == nil {
		b.env.set(envHookImage, text(b.hooks.image))
	} else {
		work = claimedVolume(jobs.WorkVolume)
		// A fresh volume belongs to root.
		pod := b.podSecurity()
		pod.FSGroup = cmp.Or(pod.FSGroup, new(int64(dockerGroup)))
	}
	b.hooks.work = b.mount(b.runner, b.workDir(), work)
	if !b.hooks.copyWork && jobs.Resources != nil {
		// Bound straight to the runner's node, a job pod that does not fit would fail instead of waiting for room.
		b.env.set(envUseScheduler, text("true"))
	}
	b.env.set("ACTIONS_RUNNER_POD_NAME", ownName())
	// A job with no container would run beside the service account's token.
	b.env.set("ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER", text("true"))
}

func (b *builder) findHooks() {
	h := hooks{copyWork: b.gar.Spec.KubernetesJobs.WorkVolume == nil, image: b.sourceImage()}
	folder := sharingHooks
	switch {
	case b.isSummerwind():
		// The hooks expect the work folder beside the runner, and Node.js where only GitHub's image has it.
		b.home, h.image = summerwindHome, b.in.RunnerImage
	case h.copyWork:
		folder = copyingHooks
	}
	h.paths = []string{path.Join(b.home, folder, "index.js")}
	if !b.launched && b.home != summerwindHome {
		// People build on summerwind's image under their own names.
		h.paths = append(h.paths, path.Join(summerwindHome, sharingHooks, "index.js"))
	}
	if b.env.has(envHooks) {
		own, _ := b.env.literal(envHooks)
		h.paths, h.copyWork = nil, strings.Contains(own, copyingHooks)
	}
	own, _ := b.env.literal(envHookImage)
	h.image = cmp.Or(own, h.image)
	b.hooks = h
}

// isSummerwind goes by the image's name, or by a work folder that the template puts in that image's place for it.
func (b *builder) isSummerwind() bool {
	work, _ := b.env.literal("RUNNER_WORKDIR")
	return !b.launched && !b.copiesRunner() && !IsGitHubsImage(b.runner.Image) && (strings.HasPrefix(work, summerwindHome+"/") ||
		strings.Contains(b.runner.Image, "summerwind/") || strings.Contains(b.runner.Image, "actions-runner-controller/actions-runner"))
}

// DropDefaultFSGroup takes the work volume's fsGroup off a pod from Build, and reports whether it had ours.
func DropDefaultFSGroup(gar *v1alpha1.GithubActionRunner, pod *corev1.Pod) bool {
	own, built := templateOf(gar).Spec.SecurityContext, pod.Spec.SecurityContext
	if own != nil && own.FSGroup != nil || built == nil || built.FSGroup == nil {
		return false
	}
	built.FSGroup = nil
	return true
}

func claimedVolume(claim *corev1.PersistentVolumeClaimSpec) corev1.Volume {
	template := &corev1.PersistentVolumeClaimTemplate{Spec: *claim.DeepCopy()}
	if len(template.Spec.AccessModes) == 0 {
		template.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	return corev1.Volume{
		Name:         workVolume,
		VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}},
	}
}
