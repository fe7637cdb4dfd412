package convert

import (
	"cmp"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

// What the scale set's chart takes for granted.
const (
	chartHome       = "/home/runner"
	chartDockerHost = "unix:///var/run/docker.sock"
	socketVolume    = "dind-sock"
	tlsVolume       = "github-server-tls-cert"

	envHooks            = "ACTIONS_RUNNER_CONTAINER_HOOKS"
	envWaitForDocker    = "RUNNER_WAIT_FOR_DOCKER_IN_SECONDS"
	envRequireContainer = "ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER"
)

// keepLaunch has the runner start as under ARC, which never gives it a command.
func (c *converter) keepLaunch(d *draft, source *manifest.Node) {
	runner := findContainer(&d.Spec.PodTemplateSpec.Spec, runnerContainer)
	switch {
	case runner == nil:
	case runner.Image != "" && !podspec.IsGitHubsImage(runner.Image):
		if len(runner.Command) == 0 || !d.Spec.UsesJIT() {
			d.Spec.Launch = v1alpha1.LaunchEntrypoint
		} else if d.Spec.Docker != nil || d.Spec.KubernetesJobs != nil {
			// The chart's modes expect the runner in /home/runner, whatever else the template suggests.
			d.Spec.Launch = v1alpha1.LaunchOfficial
		}
	case len(runner.Command)+len(runner.Args) == 0 && source != nil:
		c.note(source, "the runner has no command, and GitHub's image has no entrypoint, so the pool starts it with the operator's script.")
	}
	c.suggestRunnerFrom(d, source)
}

// keepDefaultAccount keeps the token that ARC's pods had. A pool mounts none unless the template names an account.
func (c *converter) keepDefaultAccount(d *draft) {
	spec := &d.Spec.PodTemplateSpec.Spec
	if spec.ServiceAccountName == "" && spec.DeprecatedServiceAccount == "" && spec.AutomountServiceAccountToken == nil {
		spec.ServiceAccountName = "default"
		c.note(d.source, "pool %q names the service account default, so that jobs keep its token. If they need none, remove that line.", d.Name)
	}
}

func (c *converter) containerMode(d *draft, mode *manifest.Node) {
	claim := mode.Get("kubernetesModeWorkVolumeClaim")
	switch kind := read[string](c.tracker, mode.Get("type")); kind {
	case "":
	case "dind":
		c.dind(d, mode)
	case "kubernetes":
		d.Spec.KubernetesJobs = &v1alpha1.KubernetesJobs{WorkVolume: c.workVolume(d, mode, claim)}
		claim = nil
		supplyWork(d, chartHome+"/_work")
		c.jobAccount(d, mode.Get("type"))
	case "kubernetes-novolume":
		d.Spec.KubernetesJobs = &v1alpha1.KubernetesJobs{}
		c.warnOfCoveredWork(d, mode)
		c.jobAccount(d, mode.Get("type"))
	default:
		c.note(mode.Get("type"), "not needed: the chart takes anything but dind, kubernetes and kubernetes-novolume for no mode, and so does the pool.")
	}
	c.notNeeded(claim, "only container mode kubernetes uses it.")
	c.drop(mode.Get("kubernetesModeServiceAccount"), "add these settings to the service account that the pool's template names.")
	c.drop(mode.Get("kubernetesModeAdditionalRoleRules"), "add these rules to the Role of the service account that the pool's template names.")
}

func (c *converter) warnOfCoveredWork(d *draft, mode *manifest.Node) {
	runner := findContainer(&d.Spec.PodTemplateSpec.Spec, runnerContainer)
	if runner != nil && runner.Image != "" && !podspec.IsGitHubsImage(runner.Image) && !mountsAt(runner, chartHome+"/_work") {
		c.warn(mode, "a pool mounts the volume work at %s/_work, which ARC did not. If the image has files there, such as a tool "+
			"cache, move them.", chartHome)
	}
}

// dind gives the pool's daemon the chart's socket, and its place before the template's init containers.
func (c *converter) dind(d *draft, mode *manifest.Node) {
	d.Spec.Docker = &v1alpha1.Docker{}
	spec := &d.Spec.PodTemplateSpec.Spec
	c.dropOwnDind(d)
	for container := range allContainers(spec) {
		if container.Name == dockerContainer {
			container.Name = "own-" + dockerContainer
			c.warn(mode, "the template's container docker is now named %s, since a pool gives that name to its daemon.", container.Name)
		}
	}
	freeDockerVolumes(spec)
	if findVolume(spec, "dind-externals") == nil {
		renameVolume(spec, "dind-externals", "docker-externals")
	}
	runner := runnerOf(spec)
	defaultEnv(runner, "DOCKER_HOST", chartDockerHost)
	defaultEnv(runner, envWaitForDocker, "120")
	supplyMount(runner, socketVolume, "/var/run")
	defaultEmptyDir(spec, socketVolume, corev1.EmptyDirVolumeSource{})
	spec.InitContainers = slices.Insert(spec.InitContainers, 0, corev1.Container{
		Name: dockerContainer, VolumeMounts: []corev1.VolumeMount{{Name: socketVolume, MountPath: "/var/run"}},
	})
	supplyWork(d, chartHome+"/_work")
}

// dropOwnDind follows the chart, which in dind mode has a container of that name itself.
func (c *converter) dropOwnDind(d *draft) {
	const advice = "To tune the daemon, change the container named docker in the pool's template."
	spec, source := &d.Spec.PodTemplateSpec.Spec, d.source.Get("template", "spec")
	isDind := func(container corev1.Container) bool { return container.Name == "dind" }
	spec.Containers, spec.InitContainers = slices.DeleteFunc(spec.Containers, isDind), slices.DeleteFunc(spec.InitContainers, isDind)
	c.drop(itemNamed(source.Get("containers"), "dind"), "the chart ignored it in dind mode too. "+advice)
	c.drop(itemNamed(source.Get("initContainers"), "dind"), "dind mode brings its own daemon. "+advice)
}

// freeDockerVolumes renames the template's volumes that a pool would take for its daemon's.
func freeDockerVolumes(spec *corev1.PodSpec) {
	for _, name := range []string{"docker-socket", "docker-externals", "docker-config", "docker-tools", "docker-storage"} {
		daemon := findContainer(spec, dockerContainer)
		isStorage := name == "docker-storage" && daemon != nil && mountsAt(daemon, "/var/lib/docker")
		if findVolume(spec, name) != nil && !isStorage {
			renameVolume(spec, name, "own-"+name)
		}
	}
}

// supplyWork makes the volume work exist for each container that mounts it. A pool adds that volume only together with
// its own mount at dir.
func supplyWork(d *draft, dir string) {
	spec := &d.Spec.PodTemplateSpec.Spec
	runner := findContainer(spec, runnerContainer)
	if runner == nil || findVolume(spec, workVolume) != nil {
		return
	}
	runner.VolumeMounts = slices.DeleteFunc(runner.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return equality.Semantic.DeepEqual(mount, corev1.VolumeMount{Name: workVolume, MountPath: dir})
	})
	if !mountsAt(runner, dir) {
		return
	}
	if jobs := d.Spec.KubernetesJobs; jobs != nil && jobs.WorkVolume != nil {
		claim := &corev1.PersistentVolumeClaimTemplate{Spec: *jobs.WorkVolume.DeepCopy()}
		spec.Volumes = append(spec.Volumes, corev1.Volume{
			Name: workVolume, VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: claim}},
		})
	}
	defaultEmptyDir(spec, workVolume, corev1.EmptyDirVolumeSource{})
}

// workVolume returns the claim for job pods. The chart lets a template's own volume named work replace it.
func (c *converter) workVolume(d *draft, mode, source *manifest.Node) *corev1.PersistentVolumeClaimSpec {
	spec := &d.Spec.PodTemplateSpec.Spec
	if own := findVolume(spec, workVolume); own != nil {
		c.notNeeded(source, "the template's volume named work overrides it.")
		if own.Ephemeral != nil && own.Ephemeral.VolumeClaimTemplate != nil {
			return &own.Ephemeral.VolumeClaimTemplate.Spec
		}
		// With no claim, a pool would choose the hooks that copy the work folder.
		defaultEnv(runnerOf(spec), envHooks, chartHome+"/k8s/index.js")
		return nil
	}
	if source.Empty() {
		c.markHandled(source)
		c.warn(mode, "has no kubernetesModeWorkVolumeClaim, so the hooks copy the work folder to job pods. To share a volume, set kubernetesJobs.workVolume.")
		return nil
	}
	return read[*corev1.PersistentVolumeClaimSpec](c.tracker, source)
}

// mountCertificate keeps the chart's copy of the CA, which run.sh adds to the system's.
func (c *converter) mountCertificate(d *draft, source *manifest.Node) {
	dir, ref := read[string](c.tracker, source), d.Spec.CABundleRef
	if dir == "" || ref == nil {
		return
	}
	spec := &d.Spec.PodTemplateSpec.Spec
	runner, file := runnerOf(spec), path.Join(dir, ref.Key)
	defaultEnv(runner, "NODE_EXTRA_CA_CERTS", file)
	defaultEnv(runner, "RUNNER_UPDATE_CA_CERTS", "1")
	if !mountsVolume(runner, tlsVolume) {
		runner.VolumeMounts = append(runner.VolumeMounts, corev1.VolumeMount{Name: tlsVolume, MountPath: file, SubPath: ref.Key})
	}
	if findVolume(spec, tlsVolume) == nil {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: tlsVolume, VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Items: []corev1.KeyToPath{{Key: ref.Key, Path: ref.Key}},
		}}})
	}
}

// keepUnprivileged keeps a pool from granting a daemon the privilege that its own security context withheld under ARC.
func keepUnprivileged(own *corev1.SecurityContext) {
	if own != nil {
		own.Privileged = cmp.Or(own.Privileged, new(false))
	}
}
