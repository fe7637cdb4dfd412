package podspec

import (
	"cmp"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	// socketDir is where every container of the pod can mount the daemon's socket.
	socketDir  = "/run/docker-socket"
	dockerHost = "unix://" + socketDir + "/docker.sock"
	// dockerGroup is the group "docker" of the official image.
	dockerGroup = 123
	// workVolume is also the name from which the Kubernetes hooks derive the claim's.
	workVolume = "work"
)

// addDocker completes the daemon as a native sidecar, which starts before the runner and stops after it.
func (b *builder) addDocker() {
	if b.daemon == nil {
		return
	}
	b.daemon.Image = cmp.Or(b.daemon.Image, b.gar.Spec.Docker.Image, b.in.DockerImage)
	b.daemon.RestartPolicy = cmp.Or(b.daemon.RestartPolicy, new(corev1.ContainerRestartPolicyAlways))
	b.daemon.SecurityContext = privileged(b.daemon.SecurityContext, b.spec.SecurityContext)
	b.daemon.StartupProbe = daemonProbe(b.daemon.StartupProbe)
	b.setDaemonCommand()
	b.mount(b.daemon, "/var/lib/docker", emptyDir("docker-storage"))
	b.shareSocket()

	// The daemon resolves bind mounts, so it must see these at the runner's paths.
	work := b.workDir()
	share(b.daemon, work, b.mount(b.runner, work, emptyDir(workVolume)))
	if home := mountAt(b.runner, summerwindHome); home != nil {
		share(b.daemon, summerwindHome, *home)
	}
	if !b.copiesRunner() {
		externals := path.Join(b.home, "externals")
		share(&b.setup.defaults, "/setup/externals", b.mount(b.daemon, externals, emptyDir("docker-externals")))
		b.setup.add(externalsScript, corev1.EnvVar{Name: "EXTERNALS", Value: externals})
	}

	b.env.set("DOCKER_HOST", text(dockerHost))
	// Images differ in their group "docker", so every user joins the socket's.
	if pod := b.podSecurity(); !slices.Contains(pod.SupplementalGroups, dockerGroup) {
		pod.SupplementalGroups = append(pod.SupplementalGroups, dockerGroup)
	}
}

// shareSocket gives the runner the daemon's socket, at DOCKER_HOST and at /var/run/docker.sock.
func (b *builder) shareSocket() {
	templateDecides := mountsAny(b.runner, socketDir, "/run", "/var/run", "/run/docker.sock", "/var/run/docker.sock")
	socket := b.mount(b.runner, socketDir, emptyDir("docker-socket"))
	share(b.daemon, socketDir, socket)
	if templateDecides {
		return
	}
	// A mount of the socket alone would be dead after a restart of the daemon. Runtimes mount shorter paths first, so
	// /run, to which /var/run links, covers neither the service account's token nor any other mount.
	share(b.runner, "/run", socket)
	share(&b.setup.defaults, "/setup/run", socket)
	b.setup.add(prepareRunScript)
}

func mountsAny(c *corev1.Container, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return mountAt(c, dir) != nil })
}

// privileged fills in what dockerd needs, also against pod-wide settings that were meant for the runner.
func privileged(own *corev1.SecurityContext, pod *corev1.PodSecurityContext) *corev1.SecurityContext {
	own = cmp.Or(own, &corev1.SecurityContext{})
	// The API server refuses privileged beside allowPrivilegeEscalation: false.
	if own.AllowPrivilegeEscalation == nil || *own.AllowPrivilegeEscalation {
		own.Privileged = cmp.Or(own.Privileged, new(true))
	}
	if pod != nil && (pod.RunAsUser != nil || pod.RunAsNonRoot != nil) && own.RunAsUser == nil && own.RunAsNonRoot == nil {
		own.RunAsUser, own.RunAsNonRoot = new(int64(0)), new(false)
	}
	return own
}

// daemonProbe holds the runner back until the daemon answers, for two minutes or more.
func daemonProbe(own *corev1.Probe) *corev1.Probe {
	own = cmp.Or(own, &corev1.Probe{})
	if own.ProbeHandler == (corev1.ProbeHandler{}) {
		own.Exec = &corev1.ExecAction{Command: []string{"docker", "--host=" + dockerHost, "version"}}
	}
	own.PeriodSeconds = cmp.Or(own.PeriodSeconds, 1)
	own.TimeoutSeconds = cmp.Or(own.TimeoutSeconds, 10)
	own.FailureThreshold = cmp.Or(own.FailureThreshold, 120)
	return own
}

func (b *builder) podSecurity() *corev1.PodSecurityContext {
	b.spec.SecurityContext = cmp.Or(b.spec.SecurityContext, &corev1.PodSecurityContext{})
	return b.spec.SecurityContext
}
