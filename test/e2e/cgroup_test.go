//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

// The node has whichever cgroup version its machine has, so this test boots an emulated one. There, runc starts the
// daemon's container as a kubelet's runtime would: privileged, with a memory limit, in the node's cgroup namespace.
func TestCgroupV2KeepsContainersInsideTheDaemonsLimits(t *testing.T) {
	// Not parallel: it takes a whole core.
	if runtime.GOARCH != "amd64" {
		t.Skip("the emulated machine runs this machine's programs, and is an amd64")
	}
	vm := newMachine(t)
	vm.addDaemon("default", "")
	vm.addDaemon("node-cgroups", `podTemplateSpec: {spec: {volumes: [{name: cgroups, hostPath: {path: /sys/fs/cgroup}}],
  containers: [{name: docker, volumeMounts: [{name: cgroups, mountPath: /sys/fs/cgroup}]}]}}`)
	console := vm.boot(readFile(t, "testdata/cgroup-v2/init.sh"))

	const inside = " is in /kubepods/default/docker/"
	contains(t, "the console", console,
		"default: run"+inside, "default: buildx"+inside, "default: build"+inside,
		"default: the probe works", "default: exec works in a container with cgroups of its own",
		"default: a container's own limit holds", "default: 16M fits", "default: 700M does not fit", "default: no cgroup is left",
		"node-cgroups: run is in /docker/", "node-cgroups: 700M fits")
}

// machine is the root file system of a virtual machine, which is also the image of its daemons.
type machine struct {
	t *testing.T
	// runner holds the files of the runner's image.
	root, runner string
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, root: t.TempDir(), runner: t.TempDir()}
	run(t, exec.Command("tar", "--extract", "--file", os.Getenv("E2E_DOCKER_FILES"), "--directory", m.root))
	run(t, exec.Command("tar", "--extract", "--file", os.Getenv("E2E_RUNNER_FILES"), "--directory", m.runner))
	run(t, exec.Command("cp", "-R", m.runner+"/usr/libexec", m.root+"/usr/"))
	run(t, exec.Command("install", "-D", "/bin/busybox", m.root+"/tool/busybox"))
	run(t, exec.Command("install", checkout+"/hack/e2e/images/dockerd-entrypoint.sh", m.root+"/usr/bin/"))
	return m
}

// addDaemon runs the setup of a pool's pod, and writes the bundle of its daemon to /pods/NAME.
func (m *machine) addDaemon(name, template string) {
	t, dir := m.t, filepath.Join("/pods", name)
	pool := &v1alpha1.GithubActionRunner{}
	must(t, yaml.UnmarshalStrict([]byte("{organization: acme, ephemeral: true, docker: {}, "+template+"}"), &pool.Spec))
	pod, err := podspec.Build(pool, podspec.Inputs{}, name)
	must(t, err)
	setup, daemon := pod.Spec.InitContainers[0], pod.Spec.InitContainers[1]

	must(t, os.MkdirAll(m.root+dir, 0o755))
	cmd := exec.Command("chroot", append([]string{m.runner}, setup.Command...)...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin"}
	for _, mount := range setup.VolumeMounts {
		must(t, os.MkdirAll(m.runner+mount.MountPath, 0o777))
	}
	for _, variable := range setup.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	run(t, cmd)
	for _, mount := range setup.VolumeMounts {
		must(t, os.Rename(m.runner+mount.MountPath, filepath.Join(m.root, dir, mount.Name)))
	}

	var mounts strings.Builder
	for _, mount := range daemon.VolumeMounts {
		source := filepath.Join(dir, mount.Name)
		must(t, os.MkdirAll(m.root+source, 0o777))
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.HostPath != nil {
			source = volume.HostPath.Path
		}
		mounts.WriteString(`,{"type": "bind", "options": ["rbind", "rprivate"], "source": "` + source + `", "destination": "` + mount.MountPath + `"}`)
	}
	if len(daemon.Command) == 0 {
		daemon.Command = []string{"dockerd-entrypoint.sh"}
	}
	// The kernel comes without its modules.
	args, err := json.Marshal(slices.Concat(daemon.Command, daemon.Args, []string{"--storage-driver=vfs", "--bridge=none", "--iptables=false"}))
	must(t, err)
	writeFile(t, m.root+dir, "config.json", render(t, "cgroup-v2/config.json", map[string]string{"Pod": name, "Args": string(args), "Mounts": mounts.String()}))
}

// boot runs a script as the machine's first process, and returns what the console showed.
func (m *machine) boot(script string) string {
	t, files := m.t, filepath.Join(m.t.TempDir(), "initramfs")
	must(t, os.Chmod(writeFile(t, m.root, "init", script), 0o755))
	pack := exec.Command("sh", "-c", `find . | /bin/busybox cpio -o -H newc >"$0"`, files)
	pack.Dir = m.root
	run(t, pack)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
	defer cancel()
	// Its clock counts instructions, so dockerd's timeouts hold however loaded this machine is.
	console := run(t, exec.CommandContext(ctx, "qemu-system-x86_64", "-accel", "tcg", "-icount", "shift=0,sleep=off", "-m", "2560",
		"-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", os.Getenv("E2E_KERNEL"), "-initrd", files, "-append", "console=ttyS0 loglevel=1 panic=-1 mitigations=off"))
	t.Log(console)
	return console
}
