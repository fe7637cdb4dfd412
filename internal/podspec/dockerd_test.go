package podspec

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func withDaemon(fields string) string {
	return "docker: {}, " + withPod("containers: [{name: docker, "+fields+"}]")
}

func daemonOf(t *testing.T, spec string) *corev1.Container {
	t.Helper()
	return container(build(t, poolOf(t, spec)).Spec.InitContainers, dockerName)
}

// startDaemon runs the daemon's command as root in a pod whose eth0 has an MTU of 1460, and returns what it printed.
// The given files are laid over that.
func startDaemon(t *testing.T, spec string, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for _, layer := range []map[string]string{{
		"bin/id":                    "#!/bin/sh\necho 0\n",
		"bin/dockerd":               "#!/bin/sh\necho --default-network-opt\n",
		"bin/dockerd-entrypoint.sh": "#!/bin/sh\necho \"started $*\"\n",
		"proc/net/route":            "Iface\tDestination\n",
		"sys/class/net/eth0/mtu":    "1460\n",
	}, files} {
		for name, content := range layer {
			writeFile(t, root, name, content)
		}
	}
	out, err := runContainer(t, root, daemonOf(t, spec))
	if err != nil || !strings.Contains(out, "started dockerd ") {
		t.Fatalf("%v\n%s", err, out)
	}
	return strings.ReplaceAll(out, root, "")
}

// lastValue returns the value that dockerd would use for a flag.
func lastValue(commandLine, prefix string) (value string) {
	for word := range strings.FieldsSeq(commandLine) {
		if rest, found := strings.CutPrefix(word, prefix); found {
			value = rest
		}
	}
	return value
}

func TestDockersNetworksGetThePodsMTU(t *testing.T) {
	type files = map[string]string
	const routes = "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\tMTU\n" +
		"eth0\t0000F40A\t00000000\t0001\t0\t0\t0\t00FFFFFF\t0\n" +
		"ens5\t00000000\t0100F40A\t0003\t0\t0\t0\t00000000\t0\n"
	tests := []struct {
		name, spec   string
		files        files
		first, later string
	}{
		{"that of eth0 with no default route", "docker: {}", nil, "1460", "1460"},
		{"that of the default route's device", "docker: {}", files{"proc/net/route": routes, "sys/class/net/ens5/mtu": "9001\n"}, "9001", "9001"},
		{"Docker's own if the pod's is unknown", "docker: {}", files{"proc/net/route": routes}, "", ""},
		{"Docker's own if it is rootless", "docker: {}", files{"bin/id": "#!/bin/sh\necho 1000\n"}, "", ""},
		{"the pool's wins", "docker: {mtu: 1280}", nil, "1280", "1280"},
		{"the template's flag wins", withDaemon("args: [--mtu=1300]"), nil, "1300", "1460"},
		{"no flag repeats daemon.json", "docker: {}", files{"etc/docker/daemon.json": `{"mtu": 1300}`}, "", "1460"},
		{
			"nor a file that a flag names", withDaemon("args: [--config-file=/etc/docker/own.json, --debug]"),
			files{"etc/docker/own.json": `{"default-network-opts": {}}`}, "1460", "",
		},
		{
			"nor one that two words name", withDaemon("args: [--config-file, /etc/docker/own.json]"),
			files{"etc/docker/own.json": `{"mtu": 1300}`}, "", "1460",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			out := startDaemon(t, tt.spec, tt.files)
			first, later := lastValue(out, "--mtu="), lastValue(out, "--default-network-opt=bridge=com.docker.network.driver.mtu=")
			if first != tt.first || later != tt.later {
				t.Errorf("the default network gets %q and later ones %q, want %q and %q:\n%s", first, later, tt.first, tt.later, out)
			}
		})
	}
}

func TestOnlyAMirrorWithoutTLSIsAnInsecureRegistry(t *testing.T) {
	const spec = "docker: {registryMirrors: ['https://safe', 'http://mirror:5000/']}"
	if out := startDaemon(t, spec, nil); strings.Count(out, "--insecure-registry") != 1 || lastValue(out, "--insecure-registry=") != "mirror:5000" {
		t.Error(out)
	}
	if out := startDaemon(t, spec, map[string]string{"etc/docker/daemon.json": `{"insecure-registries": []}`}); strings.Contains(out, "--insecure") {
		t.Errorf("dockerd would refuse a flag that repeats its file: %s", out)
	}
}

func TestTheDaemonsImageKeepsItsEntrypoint(t *testing.T) {
	if command := daemonOf(t, "docker: {image: own}").Command; len(command) > 0 {
		t.Errorf("command = %q", command)
	}
}

// TestCgroupV2KeepsContainersInsideTheDaemonsLimits in test/e2e shows what the namespace does.
func TestWhenTheDaemonGetsACgroupNamespace(t *testing.T) {
	const (
		outside = "outside this pod's limits"
		busybox = "#!/bin/sh\nexit 1\n"
		// It succeeds in the trial, and later runs only the command that follows the script and its $0.
		working = "#!/bin/sh\ncase $* in *--mount*) exit ;; esac\necho \"namespace by ${0##*/}\"\nuntil [ \"$1\" = docker ]; do shift; done\nshift\nexec \"$@\"\n"
	)
	v2 := func(cgroup, own, lent string) map[string]string {
		return map[string]string{
			"sys/fs/cgroup/cgroup.controllers": "memory", "proc/self/cgroup": "0::" + cgroup + "\n",
			"bin/unshare": own, "opt/docker-tools/ld-linux.so.2": lent,
		}
	}
	tests := []struct {
		name, spec string
		files      map[string]string
		want       string
	}{
		{"by its own unshare", "docker: {}", v2("/pod/docker", working, working), "namespace by unshare"},
		{"by the runner's", "docker: {}", v2("/pod/docker", busybox, working), "namespace by ld-linux.so.2"},
		{"with neither, it starts and says so", "docker: {}", v2("/pod/docker", busybox, busybox), outside},
		{"not if it has one", "docker: {}", v2("/", working, working), ""},
		{"not on cgroup v1", "docker: {}", map[string]string{"bin/unshare": working}, ""},
		{"not over the template's mount", withDaemon("volumeMounts: [{name: a, mountPath: /sys/fs/cgroup}]"), v2("/pod/docker", working, working), ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			before, _, _ := strings.Cut(startDaemon(t, tt.spec, tt.files), "started dockerd")
			if !strings.Contains(before, tt.want) || strings.Count(before, "\n") != min(len(tt.want), 1) {
				t.Errorf("before dockerd came %q, want %q", before, tt.want)
			}
		})
	}
}

func TestTheRunnersRunIsTheSocketsVolumeUnlessTheTemplateDecides(t *testing.T) {
	if mount := mountAt(&build(t, poolOf(t, "docker: {}")).Spec.Containers[0], "/run"); mount == nil || mount.Name != "docker-socket" {
		t.Errorf("at /run is %v", mount)
	}
	for _, dir := range []string{"/run", "/var/run/", "/var/run/docker.sock", "/run/docker.sock", socketDir} {
		runner := build(t, poolOf(t, "docker: {}, "+withRunner("volumeMounts: [{name: own, mountPath: "+dir+"}]"))).Spec.Containers[0]
		if slices.ContainsFunc(runner.VolumeMounts[1:], func(m corev1.VolumeMount) bool { return m.MountPath == "/run" }) {
			t.Errorf("beside a mount at %s: %v", dir, runner.VolumeMounts)
		}
	}
	if lock := must(os.Stat(filepath.Join(runSetup(t, nil), "setup/run/lock"))); lock.Mode() != os.ModeDir|os.ModeSticky|os.ModePerm {
		t.Errorf("/run/lock is %s", lock.Mode())
	}
}

func TestTheRunnerKeepsTheFoldersThatItsImageGivesItInRun(t *testing.T) {
	root := runSetup(t, map[string]string{"run/user/1001/stale.pid": "1", "run/secrets/kubernetes.io/token": "token"})
	if entries, err := os.ReadDir(root + "/setup/run/user/1001"); err != nil || len(entries) > 0 {
		t.Errorf("/run/user/1001 holds %v: %v", entries, err)
	}
	if _, err := os.Stat(root + "/setup/run/secrets"); err == nil {
		t.Error("the folder of the service account's token was copied")
	}
}
