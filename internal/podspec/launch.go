package podspec

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	officialHome = "/home/runner"
	myoungHome   = "/actions-runner"
	// summerwindHome must be a mount, into which that image copies the runner at each start.
	summerwindHome = "/runner"
)

// ExitListenerCrashed is the runner container's exit code when the process Runner.Listener crashed or was killed,
// with or without a job. Only a container that has our command reports it: others exit 0, as run.sh does.
const ExitListenerCrashed = 70

var keepErrorsScript = script("keep-errors")

// launch gives the runner its image and, where the image cannot start itself, a command.
func (b *builder) launch() {
	b.runner.Image = cmp.Or(b.runner.Image, b.in.RunnerImage)
	if b.copiesRunner() {
		b.launchCopy()
	} else {
		b.launchInstalled()
	}
	if b.daemon != nil {
		b.keepOutput(b.daemon, b.daemonEnv)
	}
	if !b.garo {
		b.keepOutput(b.runner, b.env)
		b.env.set("ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE", text("1"))
	}
}

// keepOutput has the kubelet put the end of a failed container's log in the pod's status, where the operator reads it.
// Nothing can redact it there, and the runner's errors quote a proxy's login.
func (b *builder) keepOutput(c *corev1.Container, env *environment) {
	if proxy := b.gar.Spec.Proxy; proxy != nil && proxy.SecretRef != nil || env.mayHoldProxyLogin() {
		return
	}
	c.TerminationMessagePolicy = cmp.Or(c.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError)
}

// launchInstalled starts the runner that the image has.
func (b *builder) launchInstalled() {
	mode := b.gar.Spec.Launch
	bare := mode == v1alpha1.LaunchOfficial || IsGitHubsImage(b.runner.Image) || b.runner.Image == b.in.RunnerImage && !choosesLaunch(b.gar)
	// The scope variables tell the image only where it could register with them, or where we must guess its command.
	scopeTells := !b.gar.Spec.UsesJIT() || !choosesLaunch(b.gar)
	b.home = officialHome
	if !bare && (strings.Contains(b.runner.Image, "myoung34") || scopeTells && b.env.hasAny(myoungScope...)) {
		b.home = myoungHome
	}
	if b.garo {
		return
	}

	switch {
	case len(b.runner.Command) > 0 || bare && mode != v1alpha1.LaunchOfficial && hasOwnCommand(b.runner):
	case b.gar.Spec.UsesJIT() && mode == v1alpha1.LaunchEntrypoint:
	case b.gar.Spec.UsesJIT():
		b.runScript(runScript)
	case bare:
		b.runScript(registerScript + runScript)
	default:
		// People build on summerwind's image under their own names, so every unknown image gets its mount.
		b.mount(b.runner, summerwindHome, emptyDir("runner-home"))
	}
	if b.launched && b.home == myoungHome {
		b.env.set("RUNNER_ALLOW_RUNASROOT", text("1"))
	}
}

func (b *builder) runScript(script string) {
	b.runner.Command = []string{"/bin/bash", "-c", keepErrorsScript + script, path.Join(b.home, "run.sh")}
	b.launched = true
	b.env.set("RUNNER_MANUALLY_TRAP_SIG", text("1"))
}

// choosesLaunch reports whether the pool says how its runner starts, so that nothing is guessed.
func choosesLaunch(gar *v1alpha1.GithubActionRunner) bool {
	return gar.Spec.Launch != "" && gar.Spec.Launch != v1alpha1.LaunchAuto
}

// validateLaunch refuses a runner that would exit as soon as it starts.
func validateLaunch(gar *v1alpha1.GithubActionRunner, in Inputs) error {
	if gar.Spec.RunnerFrom != "" && gar.Spec.Launch == v1alpha1.LaunchEntrypoint {
		return problem.New(v1alpha1.ReasonInvalidSpec,
			"spec.launch is Entrypoint, which would not start the runner of spec.runnerFrom, so no pod is made.").
			WithFix("Remove spec.launch. To prepare something first, give a command that ends by starting %s/run.sh.", CopiedHome)
	}
	runner := templateRunner(gar)
	image := cmp.Or(runner.Image, in.RunnerImage)
	if gar.Spec.Launch != v1alpha1.LaunchEntrypoint || !IsGitHubsImage(image) || hasOwnCommand(runner) {
		return nil
	}
	return problem.New(v1alpha1.ReasonInvalidSpec, "spec.launch is Entrypoint, but %s has no entrypoint, so no pod is made.", image).
		WithFix("Remove spec.launch, or give the runner container an image that has one.")
}

// FailsUnlessRegistered reports whether a Token pod's runner exits 0 only after it has registered. Some images exit 0
// when they could not.
func FailsUnlessRegistered(pod *corev1.Pod) bool {
	runner := RunnerOf(pod)
	return runner != nil && slices.ContainsFunc(runner.Command, func(script string) bool {
		return strings.Contains(script, registerScript) || strings.Contains(script, registerCopyScript)
	})
}

// IsGitHubsImage reports whether an image is GitHub's own, by any tag or digest, also through a pull-through cache.
// That image has no entrypoint, and has the runner in /home/runner.
func IsGitHubsImage(image string) bool {
	repository, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexByte(repository, '/') {
		repository = repository[:colon]
	}
	return strings.HasSuffix(repository, "/actions/actions-runner")
}

// hasOwnCommand reports whether a container says what to run. With no entrypoint, args alone can do that.
func hasOwnCommand(c *corev1.Container) bool {
	return len(c.Command) > 0 || len(c.Args) > 0 && !strings.HasPrefix(c.Args[0], "-")
}

// workDir returns where jobs are checked out, and has a runner that registers itself use that place.
func (b *builder) workDir() string {
	dir := path.Join(b.home, "_work")
	if b.gar.Spec.UsesJIT() {
		return dir
	}
	spellings := []string{"RUNNER_WORKDIR", "ACTIONS_RUNNER_INPUT_WORK"}
	b.env.setAll(spellings, text(dir))
	for _, name := range spellings {
		switch own, _ := b.env.literal(name); {
		case path.IsAbs(own):
			return path.Clean(own)
		case own != "":
			return path.Join(b.home, own)
		}
	}
	return dir
}
