package podspec

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// setDaemonCommand puts our flags before the template's: dockerd keeps the last value of a flag, or all of a list.
func (b *builder) setDaemonCommand() {
	daemon, flags := b.daemon, b.daemonFlags()
	if len(daemon.Command) > 0 {
		if path.Base(daemon.Command[0]) == "dockerd" && len(daemon.Command) == 1 {
			daemon.Args = slices.Concat(flags, daemon.Args)
		}
		return
	}
	// Unless the first argument is "dockerd", the image's entrypoint adds a TCP listener.
	program, own := "dockerd", daemon.Args
	if len(own) > 0 && !strings.HasPrefix(own[0], "-") {
		program, own = own[0], own[1:]
	}
	if path.Base(program) != "dockerd" {
		return
	}
	shell := []string{"/bin/sh", "-c", b.daemonScript(), dockerName}
	daemon.Args = slices.Concat([]string{program}, flags, own)
	// A pool with an MTU has never run its image's own entrypoint, and any other may rely on it.
	if b.gar.Spec.Docker.MTU != nil {
		daemon.Command = shell
	} else {
		daemon.Args = slices.Concat(shell, daemon.Args)
	}
}

func (b *builder) daemonFlags() []string {
	docker := b.gar.Spec.Docker
	// The runner mounts the second socket into job containers, by that fixed path.
	flags := []string{"--host=" + dockerHost, "--host=unix:///var/run/docker.sock", fmt.Sprintf("--group=%d", dockerGroup)}
	if docker.MTU != nil {
		flags = append(flags,
			fmt.Sprintf("--mtu=%d", *docker.MTU),
			fmt.Sprintf("--default-network-opt=bridge=com.docker.network.driver.mtu=%d", *docker.MTU))
	}
	for _, mirror := range docker.RegistryMirrors {
		flags = append(flags, "--registry-mirror="+escape(mirror))
	}
	return flags
}

// daemonScript joins steps that each complete the command line in "$@", and then runs it.
func (b *builder) daemonScript() string {
	steps := daemonDefaultsScript + dockerdScript
	// A template that mounts the node's cgroups wants Docker to use them.
	if !mountsAny(b.daemon, "/sys", "/sys/fs", "/sys/fs/cgroup") {
		steps += daemonCgroupScript
		tools := b.mount(&b.setup.defaults, "/setup/docker-tools", emptyDir("docker-tools"))
		b.setup.add(copyUnshareScript)
		tools.ReadOnly = true
		share(b.daemon, "/opt/docker-tools", tools)
	}
	return steps + `exec "$@"`
}
