package podspec

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func withCache(paths string) string {
	return "cache: {volume: {resources: {requests: {storage: 1Gi}}}, paths: [" + paths + "]}, "
}

// cachedMounts returns where a container mounts the cache volume.
func cachedMounts(c *corev1.Container) (dirs []string) {
	for _, mount := range c.VolumeMounts {
		if mount.Name == cacheVolume {
			dirs = append(dirs, mount.MountPath)
		}
	}
	return dirs
}

func TestACacheHoldsItsPathsTheToolCacheAndDockersData(t *testing.T) {
	const tools = "/home/runner/_work/_tool"
	for name, tt := range map[string]struct {
		spec           string
		runner, daemon []string
	}{
		"no path":                    {spec: withCache(""), runner: []string{tools}},
		"repeated and nested paths":  {spec: withCache("/a/b/c, /a/b/, /a/b, /a/b-2"), runner: []string{"/a/b", "/a/b-2", tools}},
		"the runner's own folder":    {spec: withCache("/home/runner"), runner: []string{tools}},
		"the template's own mount":   {spec: withCache("/a") + withRunner("volumeMounts: [{name: own, mountPath: /a}]"), runner: []string{tools}},
		"the template's tool cache":  {spec: withCache("") + withRunner("env: [{name: RUNNER_TOOL_CACHE, value: /opt/tools}]"), runner: []string{"/opt/tools"}},
		"a copied runner":            {spec: withCache("/home/runner/_work/_actions") + "runnerFrom: runner", runner: []string{CopiedHome + "/_work/_actions", CopiedHome + "/_work/_tool"}},
		"Docker":                     {withCache("/a") + "docker: {}", []string{"/a", tools}, []string{dockerData, "/a", tools}},
		"the template's Docker data": {withCache("") + "docker: {}, " + withPod("volumes: [{name: docker-storage, emptyDir: {}}]"), []string{tools}, []string{tools}},
		"the template's own probe":   {withCache("") + "docker: {}, " + withPod("containers: [{name: docker, startupProbe: {exec: {command: [sh]}}}]"), []string{tools}, []string{tools}},
	} {
		t.Run(name, func(t *testing.T) {
			pod := build(t, poolOf(t, tt.spec))
			got := [][]string{cachedMounts(RunnerOf(pod)), nil}
			if daemon := container(pod.Spec.InitContainers, dockerName); daemon != nil {
				got[1] = cachedMounts(daemon)
				cleans := slices.Contains(daemon.StartupProbe.Exec.Command, cleanDockerScript)
				if cleans != slices.Contains(got[1], dockerData) {
					t.Errorf("the daemon mounts %q, and whether it is cleaned is %t", got[1], cleans)
				}
			}
			if diff := cmp.Diff([][]string{tt.runner, tt.daemon}, got); diff != "" {
				t.Errorf("the mounts of the runner and the daemon (-want +got):\n%s", diff)
			}
			seen := map[string]bool{}
			for _, variable := range RunnerOf(pod).Env {
				if seen[variable.Name] {
					t.Errorf("the runner has %s twice", variable.Name)
				}
				seen[variable.Name] = true
			}
		})
	}
}

func TestOnlyWhatShapesAVolumeReplacesIt(t *testing.T) {
	base := poolOf(t, withCache("/a, /b")+"docker: {}")
	for _, tt := range []struct {
		spec          string
		pods, volumes bool
	}{
		{spec: withCache("/b/, /a, /a") + "docker: {}"},
		{spec: "cache: {maxAge: 1h, paths: [/a, /b], volume: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}, docker: {}"},
		{spec: withCache("/a, /b") + "docker: {mtu: 1400}, " + withCustomRunner(""), pods: true},
		{withCache("/a") + "docker: {}", true, true},
		{withCache("/a, /b"), true, true},
		{withCache("/a, /b") + "docker: {image: 'docker:20-dind'}", true, true},
		{withCache("/a, /b") + "docker: {}, " + withPod("nodeSelector: {kubernetes.io/arch: arm64}"), true, true},
		{withCache("/a, /b") + "docker: {}, " + withPod("nodeSelector: {team: build}"), true, false},
		{withCache("/a, /b") + "docker: {}, " + withPod("securityContext: {fsGroup: 7}"), true, true},
	} {
		changed := poolOf(t, tt.spec)
		if pods, volumes := Hash(changed) != Hash(base), CacheHash(changed) != CacheHash(base); pods != tt.pods || volumes != tt.volumes {
			t.Errorf("%s replaces pods: %t, volumes: %t", tt.spec, pods, volumes)
		}
	}
}

func TestALeaseLeavesAnUncachedPoolsOwnClaimAlone(t *testing.T) {
	pod := build(t, poolOf(t, withPod("volumes: [{name: pool-cache, persistentVolumeClaim: {claimName: team-cache-1}}]")))
	before := pod.DeepCopy()
	UseCacheVolume(pod, "")
	if diff := cmp.Diff(before, pod); diff != "" {
		t.Error(diff)
	}
}

// prepareCache runs the setup below root, and returns its exit code.
func prepareCache(t *testing.T, root, paths string) int {
	t.Helper()
	setup := container(build(t, poolOf(t, "ephemeral: true, "+withCache(paths))).Spec.InitContainers, setupName)
	out, err := runContainer(t, root, setup)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Log(out)
		return exit.ExitCode()
	} else if err != nil {
		t.Fatal(err)
	}
	return 0
}

func TestTheSetupFillsTheCacheOnceAndItsParentsEachTime(t *testing.T) {
	root := t.TempDir()
	// The test moves the image's paths below root, and the volumes too.
	cache, parents := root+"/setup/cache/paths"+root+"/home/runner/", root+"/setup/parents"+root+"/home/runner/"
	for _, name := range []string{".cargo/bin/cargo", ".cargo/.env file", ".cargo/registry/index", ".cargo/registry/src/crate"} {
		writeFile(t, root, "home/runner/"+name, "image")
	}
	writeFile(t, root, "bin/stat", "#!/bin/sh\necho 100 50 100 50")
	const paths = "/home/runner/.cargo/registry/src, /home/runner/go/pkg/mod"
	if code := prepareCache(t, root, paths); code != 0 {
		t.Fatalf("the setup exits with %d", code)
	}
	for _, file := range []string{parents + ".cargo/bin/cargo", parents + ".cargo/.env file", parents + ".cargo/registry/index", cache + ".cargo/registry/src/crate"} {
		if got := readFile(t, file); got != "image" {
			t.Errorf("%s holds %q", file, got)
		}
	}
	for _, dir := range []string{parents + ".cargo/registry/src", parents + "go/pkg/mod", parents + "_work/_tool", cache + "go/pkg/mod", cache + "_work/_tool"} {
		if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
			t.Errorf("%s should be an empty folder: %v, %v", dir, entries, err)
		}
	}

	writeFile(t, cache, ".cargo/registry/src/crate", "job")
	if code := prepareCache(t, root, paths); code != 0 || readFile(t, cache+".cargo/registry/src/crate") != "job" {
		t.Errorf("the second setup exits with %d, or has replaced what a job wrote", code)
	}
}

func TestTheSetupTurnsDownAVolumeThatWouldBreakAJob(t *testing.T) {
	for name, tt := range map[string]struct {
		// stat is what stat -f does. It prints the blocks, those left, the inodes and those left.
		stat, file string
		want       int
	}{
		"15% are left":               {"echo 100 15 100 15", "paths/used", 0},
		"few blocks are left":        {"echo 100 14 100 90", "paths/used", ExitCacheFull},
		"few inodes are left":        {"echo 100 90 100 14", "paths/used", ExitCacheFull},
		"inodes are not counted":     {"echo 100 90 0 0", "paths/used", 0},
		"stat fails":                 {"exit 1", "paths/used", 0},
		"a new one on a full disk":   {"echo 100 1 100 1", "lost+found/x", ExitCacheFull},
		"its folders cannot be made": {"echo 100 90 100 90", "paths", ExitCacheUnwritable},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			writeFile(t, root, "bin/stat", "#!/bin/sh\n"+tt.stat)
			writeFile(t, root, "setup/cache/"+tt.file, "")
			if got := prepareCache(t, root, "/home/runner/.cache"); got != tt.want {
				t.Errorf("the setup exits with %d, want %d", got, tt.want)
			}
		})
	}
}

func TestDockerIsCleanedOnceAndARestartKeepsTheRunningJobsContainers(t *testing.T) {
	root := t.TempDir()
	// Each removal takes one container away.
	writeFile(t, root, "bin/docker", "#!/bin/sh\ncd "+root+"\ncase $1 in ps) cat containers ;; rm) sed -i 1d containers ;; esac")
	probe := container(build(t, poolOf(t, withCache("")+"docker: {}")).Spec.InitContainers, dockerName).StartupProbe.Exec.Command
	probe[slices.Index(probe, socketDir)] = root
	probe[2] = strings.ReplaceAll(probe[2], dockerData, root)
	for i, tt := range []struct {
		containers, left string
		ready            bool
	}{
		{"old\nspawned\n", "spawned\n", false},
		{"spawned\n", "", true},
		{"the job's own\n", "the job's own\n", true},
	} {
		file := writeFile(t, root, "containers", tt.containers)
		out, err := runContainer(t, root, &corev1.Container{Command: probe})
		if left := readFile(t, file); left != tt.left || (err == nil) != tt.ready {
			t.Errorf("probe %d leaves %q, and gives %v: %s", i, left, err, out)
		}
	}
}
