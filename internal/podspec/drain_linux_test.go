package podspec

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// sandbox stands for a pod's /proc and /dev/shm. Its /proc links to the real entries of the test's own processes.
type sandbox struct {
	t    *testing.T
	root string
}

type process struct {
	cmd  *exec.Cmd
	done chan struct{}
}

func newSandbox(t *testing.T) sandbox {
	s := sandbox{t, t.TempDir()}
	writeFile(t, s.root, "dev/shm/.mounted", "")
	// A process may end between the listing and the read.
	writeFile(t, s.root, "proc/0/.gone", "")
	for _, tool := range []string{"sleep", "rm", "grep"} {
		s.link(must(exec.LookPath(tool)), "bin/"+tool)
	}
	return s
}

func (s sandbox) link(target, name string) string {
	link := filepath.Join(s.root, name)
	if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		s.t.Fatal(err)
	}
	return link
}

func (s sandbox) start(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = []string{"PATH=" + s.root + "/bin"}
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	pid := strconv.Itoa(cmd.Process.Pid)
	s.link("/proc/"+pid, "proc/"+pid)
	return cmd
}

// named starts an idle process, which takes its name from the link that it is run by.
func (s sandbox) named(name string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), s.link("/bin/sh", "home/runner/bin/"+name), "-c", "read line")
	must(cmd.StdinPipe())
	s.start(cmd)
	eventually(s.t, name, func() bool {
		return strings.TrimSpace(readFile(s.t, "/proc/"+strconv.Itoa(cmd.Process.Pid)+"/comm")) == name
	})
	return cmd
}

func (s sandbox) preStop(c *corev1.Container) process {
	hook := c.Lifecycle.PreStop.Exec.Command
	return watch(s.start(exec.CommandContext(s.t.Context(), hook[0], hook[1], rooted(s.root, hook[2]), hook[3])))
}

// skipSleeps makes sleep return at once, so that a script reaches its bounds quickly.
func (s sandbox) skipSleeps() {
	if err := os.Remove(s.root + "/bin/sleep"); err != nil {
		s.t.Fatal(err)
	}
	s.link(must(exec.LookPath("true")), "bin/sleep")
}

// log appends to the listener's log.
func (s sandbox) log(lines ...string) {
	const name = "home/runner/_diag/Runner_20260101-000000-utc.log"
	before, _ := os.ReadFile(filepath.Join(s.root, name))
	if err := os.Rename(writeFile(s.t, s.root, name+".new", string(before)+logText(lines...)), filepath.Join(s.root, name)); err != nil {
		s.t.Fatal(err)
	}
}

func (s sandbox) beats() int {
	content, _ := os.ReadFile(s.root + "/dev/shm/runner-draining")
	count, _ := strconv.Atoi(strings.TrimSpace(string(content)))
	return count
}

func watch(cmd *exec.Cmd) process {
	p := process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.done)
	}()
	return p
}

func (p process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p process) succeeded() bool { return p.ended() && p.cmd.ProcessState.Success() }

func TestAnIdleRunnerStopsAtOnceAndTakesNoJob(t *testing.T) {
	s := newSandbox(t)
	listener := watch(s.named("Runner.Listener"))
	hook := s.preStop(&build(t, poolOf(t, "")).Spec.Containers[0])
	eventually(t, "the hook to succeed", hook.succeeded)
	eventually(t, "the listener to stop", listener.ended)
}

func TestABusyRunnerAndItsSidecarsWaitForTheJob(t *testing.T) {
	s := newSandbox(t)
	pod := build(t, poolFile(t, "testdata/garo/dind-and-exporter.yaml"))
	listener, worker := watch(s.named("Runner.Listener")), s.named("Runner.Worker")
	runner, sidecar := s.preStop(&pod.Spec.Containers[0]), s.preStop(&pod.Spec.Containers[1])

	// Twenty beats outlast the pause with which the sidecar's hook begins.
	eventually(t, "the hook to keep waiting", func() bool { return s.beats() > 20 || runner.ended() })
	if runner.ended() || sidecar.ended() || listener.ended() {
		t.Fatalf("under a job, ended: runner's hook %t, sidecar's hook %t, listener %t", runner.ended(), sidecar.ended(), listener.ended())
	}

	// The worker stays a zombie, as it does under an entrypoint that reaps no orphans.
	if err := worker.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	defer watch(worker)
	eventually(t, "the runner's hook to succeed", runner.succeeded)
	eventually(t, "the sidecar's hook to succeed", sidecar.succeeded)
	eventually(t, "the listener to stop", listener.ended)
}

func TestTheHookWaitsForAJobThatHasNoWorkerYet(t *testing.T) {
	for name, tt := range map[string]struct{ before, after []string }{
		"while it is acquired":             {[]string{logAcknowledged}, []string{logBusy, logOnline}},
		"while its lease is renewed":       {[]string{logAcknowledged, logBusy}, []string{logOnline}},
		"when it needs no acknowledgement": {[]string{logBusy}, []string{logOnline}},
		"until another runner wins it":     {[]string{logAcknowledged}, []string{logSkipped}},
		"until acquiring it fails":         {[]string{logAcknowledged}, []string{logAcquireFailed}},
		"acquired as the last one ends":    {[]string{logAcknowledged, logBusy, logAcknowledged, logOnline}, []string{logBusy, logOnline}},
		"renewed as the last one ends":     {[]string{logAcknowledged, logBusy, logAcknowledged, logBusy, logOnline}, []string{logOnline}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.log(append([]string{logStarted}, tt.before...)...)
			listener := watch(s.named("Runner.Listener"))
			hook := s.preStop(&build(t, poolOf(t, "")).Spec.Containers[0])
			eventually(t, "the hook to keep waiting", func() bool { return s.beats() > 1 || hook.ended() })
			if hook.ended() || listener.ended() {
				t.Fatalf("under a job, ended: hook %t, listener %t", hook.ended(), listener.ended())
			}
			s.log(tt.after...)
			eventually(t, "the hook to succeed", func() bool {
				if s.beats() > 200 {
					t.Fatal("the hook waits for a job that is over")
				}
				return hook.succeeded()
			})
			eventually(t, "the listener to stop", listener.ended)
		})
	}
}

func TestTheHookDoesNotWaitForTheJobOfAListenerThatCrashed(t *testing.T) {
	s := newSandbox(t)
	s.log(logStarted, logAcknowledged, logBusy, logStarted)
	listener := watch(s.named("Runner.Listener"))
	s.preStop(&build(t, poolOf(t, "")).Spec.Containers[0])
	eventually(t, "the listener to stop", func() bool {
		if s.beats() > 0 {
			t.Fatal("the hook waits")
		}
		return listener.ended()
	})
}

func TestTheHookGivesUpOnAJobThatNeverGetsAWorkerAndOnAListenerThatNeverExits(t *testing.T) {
	s := newSandbox(t)
	s.skipSleeps()
	s.log(logStarted, logAcknowledged)
	_, signalled := s.slowListener()
	hook := s.preStop(&build(t, poolOf(t, "")).Spec.Containers[0])
	eventually(t, "the hook to succeed", hook.succeeded)
	eventually(t, "the listener's signal", signalled)
}

func TestTheHookWaitsForTheListenerToCloseItsSession(t *testing.T) {
	s := newSandbox(t)
	naps := s.root + "/naps"
	if err := os.Remove(s.root + "/bin/sleep"); err != nil {
		t.Fatal(err)
	}
	writeFile(t, s.root, "bin/sleep", "#!/bin/sh\necho >>"+naps+"\nexec "+must(exec.LookPath("sleep"))+" $1\n")
	listener, signalled := s.slowListener()
	hook := s.preStop(&build(t, poolOf(t, "")).Spec.Containers[0])
	eventually(t, "the hook to keep waiting", func() bool {
		slept, _ := os.ReadFile(naps)
		return signalled() && len(slept) > 3 || hook.ended()
	})
	if hook.ended() {
		t.Fatal("the hook ended before the listener")
	}
	if err := listener.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the hook to succeed", hook.succeeded)
}

// slowListener starts a listener that outlives SIGTERM, and returns whether it has had one.
func (s sandbox) slowListener() (listener process, signalled func() bool) {
	exists := func(name string) func() bool {
		return func() bool {
			_, err := os.Stat(filepath.Join(s.root, name))
			return err == nil
		}
	}
	cmd := exec.CommandContext(s.t.Context(), s.link("/bin/sh", "home/runner/bin/Runner.Listener"),
		"-c", "trap ': >signalled' TERM; : >ready; while :; do "+must(exec.LookPath("sleep"))+" 0.05; done")
	cmd.Dir = s.root
	listener = watch(s.start(cmd))
	eventually(s.t, "the listener to start", exists("ready"))
	return listener, exists("signalled")
}

func TestASidecarDoesNotWaitForARunnerThatWasKilled(t *testing.T) {
	s := newSandbox(t)
	writeFile(t, s.root, "dev/shm/runner-draining", "7\n")
	s.skipSleeps()
	hook := s.preStop(&build(t, poolFile(t, "testdata/garo/dind-and-exporter.yaml")).Spec.Containers[1])
	eventually(t, "the sidecar's hook to succeed", hook.succeeded)
}
