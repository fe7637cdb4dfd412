package podspec

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTheRunnersUserGetsWhatAContainerMadeInTheCacheAsRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make another user's files")
	}
	const user = 1001
	root := t.TempDir()
	home := root + "/home/runner/"
	writeFile(t, root, "bin/docker", "#!/bin/sh")
	want := map[string]uint32{
		"_work/_tool/node/22/x64/bin/node": user, "_work/_tool/go/1.25/x64/VERSION": user, ".cache/pip/wheel": user,
		"outside/file": 0, ".m2/shared/file": 0,
	}
	for file := range want {
		writeFile(t, home, file, "")
	}
	for _, dir := range []string{"_work/_tool", "_work/_tool/go", ".cache", ".m2"} {
		if err := os.Chown(home+dir, user, user); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(home+"outside", home+".cache/link"); err != nil {
		t.Fatal(err)
	}

	spec := withCache("/home/runner/.cache, /home/runner/.m2") + "docker: {}, " +
		withPod("containers: [{name: docker, volumeMounts: [{name: own, mountPath: /home/runner/.m2/shared}]}]")
	probe := container(build(t, poolOf(t, spec)).Spec.InitContainers, dockerName).StartupProbe.Exec.Command
	probe[slices.Index(probe, socketDir)] = root
	probe[2] = strings.ReplaceAll(probe[2], dockerData, root)
	if out, err := runContainer(t, root, &corev1.Container{Command: probe}); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for file, owner := range want {
		for _, name := range []string{file, filepath.Dir(file)} {
			info, err := os.Stat(home + name)
			if err != nil {
				t.Fatal(err)
			}
			if got := info.Sys().(*syscall.Stat_t).Uid; got != owner {
				t.Errorf("%s belongs to %d, want %d", name, got, owner)
			}
		}
	}
}
