package convert

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

// What ARC's legacy controller and its images take for granted.
const (
	legacyImage   = "summerwind/actions-runner:latest"
	legacyHome    = "/runner"
	legacyWorkDir = "/runner/_work"
	homeVolume    = "runner"
	legacyHooks   = legacyHome + "/k8s/index.js"
	// legacyDockerHost is also /var/run/docker.sock, where the pool's daemon listens, since /var/run links to /run.
	legacyDockerHost = "unix:///run/docker.sock"
	runVolume        = "var-run"
)

// deploymentPod gathers the pod from a RunnerDeployment, which spreads it over fields of its own.
func (c *converter) deploymentPod(d *draft, config *manifest.Node) {
	pod := &d.Spec.PodTemplateSpec.Spec
	for key, into := range map[string]any{
		"affinity": &pod.Affinity, "automountServiceAccountToken": &pod.AutomountServiceAccountToken,
		"containers": &pod.Containers, "dnsConfig": &pod.DNSConfig, "dnsPolicy": &pod.DNSPolicy,
		"enableServiceLinks": &pod.EnableServiceLinks, "hostAliases": &pod.HostAliases,
		"imagePullSecrets": &pod.ImagePullSecrets, "initContainers": &pod.InitContainers, "nodeSelector": &pod.NodeSelector,
		"priorityClassName": &pod.PriorityClassName, "runtimeClassName": &pod.RuntimeClassName,
		"securityContext": &pod.SecurityContext, "serviceAccountName": &pod.ServiceAccountName,
		"terminationGracePeriodSeconds": &pod.TerminationGracePeriodSeconds, "tolerations": &pod.Tolerations,
		"topologySpreadConstraints": &pod.TopologySpreadConstraints, "volumes": &pod.Volumes,
	} {
		c.decode(config.Get(key), reflect.ValueOf(into).Elem())
	}
	c.fitPod(d, config)
	// ARC applies Docker's shorthand fields only to a container that it has by then.
	hasDocker := len(pod.Containers) == 0 || findContainer(pod, dockerContainer) != nil

	runner := runnerOf(pod)
	fill(c, &runner.ImagePullPolicy, config.Get("imagePullPolicy"))
	fill(c, &runner.Env, config.Get("env"))
	fill(c, &runner.EnvFrom, config.Get("envFrom"))
	c.fillResources(runner, config.Get("resources"))
	runner.VolumeMounts = append(runner.VolumeMounts, read[[]corev1.VolumeMount](c.tracker, config.Get("volumeMounts"))...)
	pod.Containers = append(pod.Containers, read[[]corev1.Container](c.tracker, config.Get("sidecarContainers"))...)

	if c.dockerMode(config) != dockerBeside || !hasDocker {
		for _, key := range []string{"dockerEnv", "dockerVolumeMounts", "dockerdContainerResources"} {
			c.drop(config.Get(key), "ARC ignored it too, as there is no Docker sidecar, or containers lists none named docker.")
		}
		return
	}
	docker := dockerOf(pod)
	fill(c, &docker.Env, config.Get("dockerEnv"))
	fill(c, &docker.VolumeMounts, config.Get("dockerVolumeMounts"))
	c.fillResources(docker, config.Get("dockerdContainerResources"))
}

// fill follows ARC: a shorthand field counts only where the container itself sets nothing.
func fill[T any](c *converter, into *T, shorthand *manifest.Node) {
	if reflect.ValueOf(into).Elem().IsZero() {
		*into = read[T](c.tracker, shorthand)
	} else {
		c.drop(shorthand, "the entry in containers sets this itself, so ARC ignored it too. If it should apply, add it to that container.")
	}
}

func (c *converter) fillResources(container *corev1.Container, shorthand *manifest.Node) {
	shorthand = c.enter(shorthand)
	fill(c, &container.Resources.Requests, shorthand.Get("requests"))
	fill(c, &container.Resources.Limits, shorthand.Get("limits"))
}

func dockerOf(pod *corev1.PodSpec) *corev1.Container {
	if findContainer(pod, dockerContainer) == nil {
		pod.Containers = append(pod.Containers, corev1.Container{Name: dockerContainer})
	}
	return findContainer(pod, dockerContainer)
}

// dockerMode is how a legacy runner runs containers.
type dockerMode int

const (
	dockerBeside dockerMode = iota
	dockerWithin
	dockerOff
	jobsAsPods
)

func (c *converter) dockerMode(config *manifest.Node) dockerMode {
	enabled := readOr(c.tracker, config.Get("dockerEnabled"), true)
	within := read[bool](c.tracker, config.Get("dockerdWithinRunnerContainer"))
	switch {
	case config.Get("containerMode").String() == "kubernetes":
		c.markHandled(config.Get("containerMode"))
		return jobsAsPods
	case within:
		return dockerWithin
	case enabled:
		return dockerBeside
	default:
		return dockerOff
	}
}

// legacyPod gives the pod what the legacy controller added: the image's folders, and its way of running containers.
func (c *converter) legacyPod(d *draft, config *manifest.Node) {
	pod := &d.Spec.PodTemplateSpec.Spec
	runner := runnerOf(pod)
	image := read[string](c.tracker, config.Get("image"))
	if image != "" && runner.Image != "" && image != runner.Image {
		c.warn(config.Get("image"), "wins over the runner container's image, %s, as under ARC. Change it in the pool if you meant that one.", runner.Image)
	}
	if runner.Image = cmp.Or(image, runner.Image); runner.Image == "" {
		runner.Image = legacyImage
		c.note(config, "names no image, so the pool keeps ARC's default, %s. If ARC's controller was given another, set that.", legacyImage)
	}
	// ARC's default. It matters, as GitHub refuses runners that fall behind.
	runner.ImagePullPolicy = cmp.Or(runner.ImagePullPolicy, corev1.PullAlways)
	workDir := cmp.Or(read[string](c.tracker, config.Get("workDir")), legacyWorkDir)
	c.dropOverridden(d, config, workDir)
	defaultEnv(runner, "RUNNER_WORKDIR", workDir)
	if d.Spec.Repository != "" && !podspec.IsGitHubsImage(runner.Image) {
		// Without this, a pool sets GH_REPO for another image's entrypoint, in a form that breaks the gh command of jobs.
		defaultEnv(runner, "GH_ORG", d.Spec.Organization)
	}
	c.homeVolume(pod, config)

	switch c.dockerMode(config) {
	case dockerBeside:
		c.dockerBeside(d, config)
		supplyWork(d, workDir)
	case dockerWithin:
		c.dockerWithin(pod, config)
	case jobsAsPods:
		c.jobsAsPods(d, config)
		supplyWork(d, workDir)
	}
	c.keepLaunch(d, config)
	c.keepDefaultAccount(d)
	for _, key := range []string{"dockerMTU", "dockerRegistryMirror", "dockerVarRunVolumeSizeLimit", "containerMode", "workVolumeClaimTemplate", "podTemplateName"} {
		if field := config.Get(key); !c.handled[field] && !c.entered[field] {
			c.drop(field, "it has no effect with this way of running containers, so there is nothing to do.")
		}
	}
}

// dropOverridden removes the variables that ARC set again after the template's. In a pool, the template's would win.
func (c *converter) dropOverridden(d *draft, config *manifest.Node, workDir string) {
	mode := c.dockerMode(config)
	fromARC := map[string]string{
		"RUNNER_ORG": config.Get("organization").String(), "RUNNER_REPO": config.Get("repository").String(), "RUNNER_ENTERPRISE": d.Spec.Enterprise,
		"RUNNER_LABELS": strings.Join(d.Spec.Labels, ","), "RUNNER_GROUP": d.Spec.RunnerGroup, "GITHUB_URL": d.Spec.GitHubURL,
		"RUNNER_WORKDIR": workDir, "RUNNER_EPHEMERAL": strconv.FormatBool(d.Spec.Ephemeral), "RUNNER_STATUS_UPDATE_HOOK": "false",
		"DOCKER_ENABLED": strconv.FormatBool(mode == dockerBeside || mode == dockerWithin), "DOCKERD_IN_RUNNER": strconv.FormatBool(mode == dockerWithin),
	}
	switch mode {
	case dockerBeside:
		fromARC["DOCKER_HOST"] = legacyDockerHost
	case jobsAsPods:
		fromARC[envHooks], fromARC[envRequireContainer] = legacyHooks, "true"
	}
	runner := runnerOf(&d.Spec.PodTemplateSpec.Spec)
	runner.Env = slices.DeleteFunc(runner.Env, func(variable corev1.EnvVar) bool {
		value, overridden := fromARC[variable.Name]
		if overridden && variable != (corev1.EnvVar{Name: variable.Name, Value: value}) {
			c.warn(config, "left out the runner's variable %s, which ARC overrode. If its value should apply, add it to the pool's template.", variable.Name)
		}
		return overridden
	})
}

func (c *converter) homeVolume(pod *corev1.PodSpec, config *manifest.Node) {
	home := corev1.EmptyDirVolumeSource{
		Medium:    read[corev1.StorageMedium](c.tracker, config.Get("volumeStorageMedium")),
		SizeLimit: read[*resource.Quantity](c.tracker, config.Get("volumeSizeLimit")),
	}
	// A limit of zero tells ARC that the user supplies the folder.
	if home.SizeLimit == nil || !home.SizeLimit.IsZero() {
		defaultEmptyDir(pod, homeVolume, home)
		defaultMount(runnerOf(pod), homeVolume, legacyHome)
	}
}

func (c *converter) dockerBeside(d *draft, config *manifest.Node) {
	d.Spec.Docker = &v1alpha1.Docker{MTU: read[*int32](c.tracker, config.Get("dockerMTU"))}
	if mirror := read[string](c.tracker, config.Get("dockerRegistryMirror")); mirror != "" {
		d.Spec.Docker.RegistryMirrors = []string{mirror}
	}
	pod := &d.Spec.PodTemplateSpec.Spec
	freeDockerVolumes(pod)
	daemon := dockerOf(pod)
	supplyMount(daemon, runVolume, "/run")
	if own := pod.SecurityContext; own != nil && own.SELinuxOptions != nil {
		// With SELinux options, ARC leaves the privilege to them.
		daemon.SecurityContext = cmp.Or(daemon.SecurityContext, &corev1.SecurityContext{})
	}
	keepUnprivileged(daemon.SecurityContext)
	if len(daemon.Command) > 0 && !slices.Equal(daemon.Command, []string{"dockerd"}) {
		daemon.Args = slices.Concat([]string{"dockerd", "--host=" + legacyDockerHost}, daemon.Args, []string{"--group=123"})
		daemon.StartupProbe = cmp.Or(daemon.StartupProbe, &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
			Exec: &corev1.ExecAction{Command: []string{"docker", "--host=" + legacyDockerHost, "version"}},
		}})
		c.warn(config, "the container docker has its own command, so docker.mtu and docker.registryMirrors do not reach it, and the runner "+
			"waits until it serves %s. Add any such flags to its args.", legacyDockerHost)
	}
	runner := runnerOf(pod)
	supplyMount(runner, runVolume, "/run")
	defaultEnv(runner, "DOCKER_ENABLED", "true")
	defaultEnv(runner, "DOCKER_HOST", legacyDockerHost)
	defaultEmptyDir(pod, runVolume, corev1.EmptyDirVolumeSource{
		Medium: corev1.StorageMediumMemory, SizeLimit: read[*resource.Quantity](c.tracker, config.Get("dockerVarRunVolumeSizeLimit")),
	})
}

// dockerWithin keeps a daemon that the runner's own image starts.
func (c *converter) dockerWithin(pod *corev1.PodSpec, config *manifest.Node) {
	runner := runnerOf(pod)
	defaultEnv(runner, "DOCKER_ENABLED", "true")
	defaultEnv(runner, "DOCKERD_IN_RUNNER", "true")
	if mtu := read[*int32](c.tracker, config.Get("dockerMTU")); mtu != nil {
		defaultEnv(runner, "MTU", strconv.Itoa(int(*mtu)))
	}
	if mirror := read[string](c.tracker, config.Get("dockerRegistryMirror")); mirror != "" {
		defaultEnv(runner, "DOCKER_REGISTRY_MIRROR", mirror)
	}
	// With SELinux options, ARC leaves the privilege to them.
	if pod.SecurityContext == nil || pod.SecurityContext.SELinuxOptions == nil {
		runner.SecurityContext = cmp.Or(runner.SecurityContext, &corev1.SecurityContext{})
		runner.SecurityContext.Privileged = new(true)
	}
}

func (c *converter) jobsAsPods(d *draft, config *manifest.Node) {
	claim := read[*corev1.PersistentVolumeClaimSpec](c.tracker, config.Get("workVolumeClaimTemplate"))
	if claim == nil {
		c.fail(config.Get("containerMode"), "kubernetes needs workVolumeClaimTemplate: add it")
	}
	d.Spec.KubernetesJobs = &v1alpha1.KubernetesJobs{WorkVolume: claim}
	pod := &d.Spec.PodTemplateSpec.Spec
	if findContainer(pod, dockerContainer) != nil {
		pod.Containers = slices.DeleteFunc(pod.Containers, func(container corev1.Container) bool { return container.Name == dockerContainer })
		c.warn(config.Get("containerMode"), "left out the container named docker, as ARC did in this mode.")
	}
	runner := runnerOf(pod)
	defaultEnv(runner, envHooks, legacyHooks)
	sameNode := claim != nil && slices.Contains(claim.AccessModes, corev1.ReadWriteOnce)
	defaultEnv(runner, "ACTIONS_RUNNER_REQUIRE_SAME_NODE", strconv.FormatBool(sameNode))
	runner.Env = append(runner.Env, corev1.EnvVar{
		Name: "ACTIONS_RUNNER_JOB_NAMESPACE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}},
	})
	if name := read[string](c.tracker, config.Get("podTemplateName")); name != "" {
		defaultEnv(runner, "ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE", "/templates/"+name+".yaml")
	}
	c.jobAccount(d, config.Get("containerMode"))
}
