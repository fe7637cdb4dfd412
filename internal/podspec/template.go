package podspec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

const (
	runnerName = "runner"
	dockerName = "docker"
	setupName  = "runner-setup"

	// dockerPrefix keeps the Docker container's variables apart from the runner's in Inputs.Provided.
	dockerPrefix = dockerName + "="
)

// The variables by which the common images take a credential and a scope.
var (
	credentialVariables = []string{
		envToken, inputToken, "ACTIONS_RUNNER_INPUT_PAT", "GH_TOKEN", "GITHUB_TOKEN", "GITHUB_PAT", "ACCESS_TOKEN", envAppKey,
	}
	scopeVariables = slices.Concat([]string{inputURL, "GH_ORG"}, myoungScope, summerwindScope)
)

// RunnerContainer returns the container named runner, else the first. It returns nil if there is none.
func RunnerContainer(spec *corev1.PodSpec) *corev1.Container {
	if runner := container(spec.Containers, runnerName); runner != nil {
		return runner
	}
	if len(spec.Containers) == 0 {
		return nil
	}
	return &spec.Containers[0]
}

// RunnerOf returns the runner's container in a pod that has been through admission. A pod that does not record it is
// from GARO or an earlier release.
func RunnerOf(pod *corev1.Pod) *corev1.Container {
	if recorded := container(pod.Spec.Containers, pod.Annotations[v1alpha1.AnnotationRunnerContainer]); recorded != nil {
		return recorded
	}
	return RunnerContainer(&pod.Spec)
}

// NeedsRegistrationToken reports whether the Secret <pool>-regtoken must exist before the pool's pods.
func NeedsRegistrationToken(gar *v1alpha1.GithubActionRunner) bool {
	return !gar.Spec.UsesJIT() || slices.Contains(secretNames(&templateOf(gar).Spec), gar.RegistrationSecretName())
}

// EnvSources returns the Secrets and ConfigMaps whose keys belong in Inputs.Provided. A kubelet lets env beat
// envFrom, so a default can give way to them only by being left out.
func EnvSources(gar *v1alpha1.GithubActionRunner) []corev1.EnvFromSource {
	var sources []corev1.EnvFromSource
	collect := func(c *corev1.Container, prefix string) {
		for _, source := range c.EnvFrom {
			if !isRegistrationSecret(gar, source) {
				source.Prefix = prefix + source.Prefix
				sources = append(sources, source)
			}
		}
	}
	collect(templateRunner(gar), "")
	if docker := anyContainer(&templateOf(gar).Spec, dockerName); docker != nil && gar.Spec.Docker != nil {
		collect(docker, dockerPrefix)
	}
	return sources
}

// isGARO reports whether the template registers its runner as it had to under GARO, which added nothing to a pod.
func isGARO(gar *v1alpha1.GithubActionRunner, provided map[string]bool) bool {
	if gar.Spec.UsesJIT() || gar.Spec.Enterprise != "" || gar.Spec.GitHubURL != "" || choosesLaunch(gar) || gar.Spec.RunnerFrom != "" {
		return false
	}
	runner := templateRunner(gar)
	if runner.Image == "" || IsGitHubsImage(runner.Image) && !hasOwnCommand(runner) {
		return false
	}
	// Any pool's Secret counts: after a rename, the pod should fail on the old name instead of hiding the error.
	isTokenSecret := func(name string) bool { return strings.HasSuffix(name, "-regtoken") }
	if slices.ContainsFunc(secretNames(&templateOf(gar).Spec), isTokenSecret) {
		return true
	}
	// A credential alone proves nothing, since jobs use GH_TOKEN too.
	env := newEnvironment(gar, runner, provided, "")
	return env.hasAny(credentialVariables...) && (env.hasAny(scopeVariables...) || hasOwnCommand(runner))
}

func isRegistrationSecret(gar *v1alpha1.GithubActionRunner, source corev1.EnvFromSource) bool {
	return source.SecretRef != nil && source.SecretRef.Name == gar.RegistrationSecretName()
}

// secretNames lists the Secrets that a pod's variables and volumes read.
func secretNames(spec *corev1.PodSpec) []string {
	var names []string
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, source := range c.EnvFrom {
			if source.SecretRef != nil {
				names = append(names, source.SecretRef.Name)
			}
		}
		for _, variable := range c.Env {
			if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
				names = append(names, variable.ValueFrom.SecretKeyRef.Name)
			}
		}
	}
	for _, volume := range spec.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	}
	return names
}

func templateOf(gar *v1alpha1.GithubActionRunner) *v1alpha1.PodTemplate {
	if gar.Spec.PodTemplateSpec == nil {
		return &v1alpha1.PodTemplate{}
	}
	return gar.Spec.PodTemplateSpec
}

// templateRunner returns the template's part of the runner container, for reading only.
func templateRunner(gar *v1alpha1.GithubActionRunner) *corev1.Container {
	containers := templateOf(gar).Spec.Containers
	if runner := container(containers, runnerName); runner != nil {
		return runner
	}
	for i := range containers {
		if containers[i].Name != dockerName || gar.Spec.Docker == nil {
			return &containers[i]
		}
	}
	return &corev1.Container{}
}

func anyContainer(spec *corev1.PodSpec, name string) *corev1.Container {
	if found := container(spec.InitContainers, name); found != nil {
		return found
	}
	return container(spec.Containers, name)
}

func container(containers []corev1.Container, name string) *corev1.Container {
	for i := range containers {
		if containers[i].Name == name {
			return &containers[i]
		}
	}
	return nil
}

func named(name string) func(corev1.Container) bool {
	return func(c corev1.Container) bool { return c.Name == name }
}
