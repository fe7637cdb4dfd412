package convert

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// What ARC's legacy controller and its images take for granted.
const (
	legacyImage   = "summerwind/actions-runner:latest"
	legacyHome    = "/runner"
	legacyWorkDir = "/runner/_work"
	homeVolume    = "runner"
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

	runner := runnerOf(pod)
	fill(c, &runner.ImagePullPolicy, config.Get("imagePullPolicy"))
	fill(c, &runner.Env, config.Get("env"))
	fill(c, &runner.EnvFrom, config.Get("envFrom"))
	c.fillResources(runner, config.Get("resources"))
	runner.VolumeMounts = append(runner.VolumeMounts, read[[]corev1.VolumeMount](c.tracker, config.Get("volumeMounts"))...)
	pod.Containers = append(pod.Containers, read[[]corev1.Container](c.tracker, config.Get("sidecarContainers"))...)

	if c.dockerMode(config) != dockerBeside {
		for _, key := range []string{"dockerEnv", "dockerVolumeMounts", "dockerdContainerResources"} {
			c.drop(config.Get(key), "the pod has no Docker sidecar, so ARC ignored it too.")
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
	defaultEnv(runner, "RUNNER_WORKDIR", cmp.Or(read[string](c.tracker, config.Get("workDir")), legacyWorkDir))
	c.homeVolume(pod, config)

	switch c.dockerMode(config) {
	case dockerBeside:
		c.dockerBeside(d, config)
	case dockerWithin:
		c.dockerWithin(pod, config)
	case jobsAsPods:
		c.jobsAsPods(d, config)
	}
	for _, key := range []string{"dockerMTU", "dockerRegistryMirror", "dockerVarRunVolumeSizeLimit", "containerMode", "workVolumeClaimTemplate", "podTemplateName"} {
		if field := config.Get(key); !c.handled[field] && !c.entered[field] {
			c.drop(field, "it has no effect with this way of running containers, so there is nothing to do.")
		}
	}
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
	c.drop(config.Get("dockerVarRunVolumeSizeLimit"), "Docker's socket has a volume without a limit. For one, add a volume named docker-socket to the template.")
	pod := &d.Spec.PodTemplateSpec.Spec
	pod.Containers = slices.DeleteFunc(pod.Containers, func(container corev1.Container) bool {
		return equality.Semantic.DeepEqual(container, corev1.Container{Name: dockerContainer})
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
	defaultEnv(runner, "ACTIONS_RUNNER_CONTAINER_HOOKS", legacyHome+"/k8s/index.js")
	if name := read[string](c.tracker, config.Get("podTemplateName")); name != "" {
		defaultEnv(runner, "ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE", "/templates/"+name+".yaml")
	}
	c.jobAccount(d, config.Get("containerMode"))
}
