package podspec

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

// copyCommand is containerCommand with the further paths that the scripts of runnerFrom read. The C library stands in
// for OpenSSL, which the machine may lack.
func copyCommand(t *testing.T, root string, c *corev1.Container) *exec.Cmd {
	cmd := containerCommand(t, root, c)
	paths := strings.NewReplacer(CopiedHome, root+CopiedHome, "/usr/lib", root+"/usr/lib", "/usr/local/lib", root+"/usr/local/lib",
		"libssl.so.10", "libc.so.6")
	for i := range cmd.Args {
		cmd.Args[i] = paths.Replace(cmd.Args[i])
	}
	return cmd
}

func filesIn(t *testing.T, dir string) (files []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestTheCopyTakesWhatThePoolNeedsAndNoCredentials(t *testing.T) {
	always := []string{".tools/ca-certificates.crt", ".tools/complete", "bin/Runner.Listener", "externals/node24/bin/node", "k8s/index.js", "run.sh"}
	const alpine = "externals/node24_alpine/bin/node"
	for spec, more := range map[string][]string{
		"":                   nil,
		"kubernetesJobs: {}": {alpine},
		"docker: {}":         {alpine, ".tools/bin/docker", ".tools/cli-plugins/docker-buildx"},
	} {
		t.Run(spec, func(t *testing.T) {
			root := t.TempDir()
			for _, file := range []string{
				"run.sh", "bin/Runner.Listener", "externals/node24/bin/node", alpine, "k8s/index.js",
				".credentials", ".credentials_migrated", ".runner", "_diag/Runner_1.log", "_work/web/README",
			} {
				writeFile(t, root, "home/runner/"+file, "")
			}
			for _, file := range []string{"bin/docker", "usr/local/lib/docker/cli-plugins/docker-buildx", "etc/ssl/certs/ca-certificates.crt"} {
				writeFile(t, root, file, "")
			}
			// The second run is that after a restart of the node, and must leave the copy alone.
			for range 2 {
				if out, err := copyCommand(t, root, copyOf(t, withRunnerFrom+spec)).CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
				writeFile(t, root, "home/runner/next-release", "")
			}
			if diff := cmp.Diff(slices.Sorted(slices.Values(slices.Concat(always, more))), filesIn(t, root+"/setup/runner")); diff != "" {
				t.Errorf("the copy (-want +got):\n%s", diff)
			}
			if mode := must(os.Stat(root + "/setup/runner/_work")).Mode().Perm(); mode != 0o777 {
				t.Errorf("the work folder has the mode %o, and the runner may be another user", mode)
			}
		})
	}
}

func TestACopyFromAnImageWithNoRunnerSaysSo(t *testing.T) {
	if out, err := copyCommand(t, t.TempDir(), copyOf(t, withRunnerFrom)).CombinedOutput(); err == nil || !strings.Contains(string(out), "no runner in") {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestTheScriptMakesUpOnlyForWhatTheImageLacks(t *testing.T) {
	for name, tt := range map[string]struct {
		files []string
		want  string
	}{
		"a plain image": {nil, "roots=@/opt/actions-runner/.tools/ca-certificates.crt invariant=1 home=@/opt/actions-runner token="},
		"a full image": {
			[]string{"etc/pki/tls/certs/ca-bundle.crt", "usr/lib/x86_64-linux-gnu/libicuuc.so.74", "home/runner/.profile"},
			"roots= invariant= home=@/home/runner token=",
		},
	} {
		for kind, spec := range launched {
			t.Run(name+" in a "+kind+" pod", func(t *testing.T) {
				root := t.TempDir()
				for _, file := range append(tt.files, CopiedHome+"/.tools/ca-certificates.crt") {
					writeFile(t, root, file, "content")
				}
				writeFile(t, root, CopiedHome+"/config.sh", "#!/bin/sh\necho 'Libicu is missing'; exit 1")
				writeFile(t, root, CopiedHome+"/bin/Runner.Listener", "#!/bin/sh\n[ \"$*\" = 'configure --unattended' ]")
				writeFile(t, root, CopiedHome+"/.tools/bin/from-the-copy",
					"#!/bin/sh\necho roots=$SSL_CERT_FILE invariant=$DOTNET_SYSTEM_GLOBALIZATION_INVARIANT home=$HOME token=$RUNNER_TOKEN")
				writeFile(t, root, CopiedHome+"/run.sh", "#!/bin/sh\nfrom-the-copy")
				// Bash reports on its error output a background command that ends at once.
				out, err := copyCommand(t, root, runnerOf(t, withRunnerFrom+spec)).Output()
				if got := strings.ReplaceAll(strings.TrimSpace(string(out)), root, "@"); err != nil || got != tt.want {
					t.Errorf("got %q, %v; want %q", got, err, tt.want)
				}
			})
		}
	}
}

func TestAnImageWhoseOpenSSLCannotBeLoadedStopsAtOnce(t *testing.T) {
	root := t.TempDir()
	writeFile(t, root, CopiedHome+"/run.sh", "#!/bin/sh\necho started")
	cmd := copyCommand(t, root, runnerOf(t, withRunnerFrom+launched["JIT"]))
	cmd.Args[2] = strings.NewReplacer("libssl.so", "libabsent.so", "libc.so", "libabsent.so").Replace(cmd.Args[2])
	if out, err := cmd.CombinedOutput(); err == nil || string(out) != "No usable version of libssl was found\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestThePoolsCAJoinsTheBorrowedRoots(t *testing.T) {
	root := t.TempDir()
	writeFile(t, root, CopiedHome+"/.tools/ca-certificates.crt", "public")
	writeFile(t, root, "setup/ca-source/ca.crt", "private")
	bundle := writeFile(t, root, "setup/ca/ca-certificates.crt", "")
	setup := &build(t, poolOf(t, withRunnerFrom+"caBundleRef: {name: ca, key: ca.crt}")).Spec.InitContainers[1]
	if out, err := copyCommand(t, root, setup).CombinedOutput(); err != nil || mountAt(setup, CopiedHome) == nil {
		t.Fatalf("%v, with the mounts %v\n%s", err, setup.VolumeMounts, out)
	}
	if got := strings.Fields(readFile(t, bundle)); !slices.Equal(got, []string{"public", "private"}) {
		t.Errorf("the bundle holds %q", got)
	}
}

// fillTree writes files of equal size, five to a folder as in Node's headers and npm.
func fillTree(b *testing.B, dir string, files, megabytes int) {
	content := []byte(strings.Repeat("x", megabytes<<20/files))
	for i := range files {
		file := filepath.Join(dir, fmt.Sprint(i/5), fmt.Sprint(i))
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(file, content, 0o644); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkRunnerCopy runs the copy on a tree like GitHub's image. The source is in the page cache, as on a node that
// starts runners often. TMPDIR chooses the disk.
func BenchmarkRunnerCopy(b *testing.B) {
	root := b.TempDir()
	home := root + "/home/runner"
	fillTree(b, home+"/run.sh", 1, 0)
	fillTree(b, home+"/bin", 250, 80)
	for _, hooks := range []string{"k8s", "k8s-novolume"} {
		fillTree(b, home+"/"+hooks, 1, 10)
	}
	for _, node := range []string{"node20", "node24"} {
		fillTree(b, home+"/externals/"+node+"/bin", 1, 110)
		fillTree(b, home+"/externals/"+node+"/lib", 4400, 64)
		fillTree(b, home+"/externals/"+node+"_alpine/bin", 1, 110)
	}
	fillTree(b, root+"/usr/local/lib/docker/cli-plugins", 2, 110)
	script := strings.ReplaceAll(rooted(root, copyRunnerScript), "/usr/local/lib", root+"/usr/local/lib")
	script = strings.ReplaceAll(script, "command -v docker", "false")

	for _, pool := range []struct {
		name string
		env  []string
	}{{"plain", nil}, {"docker", []string{"CONTAINER_JOBS=true", "DOCKER_CLIENT=true"}}} {
		b.Run(pool.name, func(b *testing.B) {
			var cpu, copied float64
			for b.Loop() {
				b.StopTimer()
				if err := os.RemoveAll(root + "/setup"); err != nil {
					b.Fatal(err)
				}
				b.StartTimer()
				cmd := exec.Command("/bin/sh", "-ec", script)
				cmd.Env = append([]string{"PATH=/usr/bin:/bin"}, pool.env...)
				if out, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, out)
				}
				cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
				copied += float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Oublock) * 512 / (1 << 20)
			}
			b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
			b.ReportMetric(copied/float64(b.N), "MiB-written/op")
		})
	}
}
