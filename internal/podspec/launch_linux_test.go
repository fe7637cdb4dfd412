package podspec

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// Lines of the log of runner 2.336.0, without their time.
const (
	logStarted       = "INFO Listener] Version: 2.336.0"
	logAcknowledged  = "INFO BrokerMessageListener] Acknowledging runner request '1'."
	logSkipped       = "INFO Runner] Skipping message Job. Job message already acquired '1'."
	logAcquireFailed = "ERR  Runner] Caught exception from acquiring job message: System.Exception"
	logBusy          = "INFO BrokerMessageListener] Received job status event. JobState: Busy"
	logOnline        = "INFO BrokerMessageListener] Received job status event. JobState: Online"
	logShutdown      = "INFO HostContext] Runner will be shutdown for UserCancelled"
	logFinished      = "INFO Listener] Runner execution has finished with return code 0"
	logFatal         = "ERR  Listener] GitHub.Runner.Common.NonRetryableException: Get next message failed"
)

func logText(lines ...string) (text string) {
	for _, line := range lines {
		text += "[2026-01-01 00:00:00Z " + line + "\n"
	}
	return text
}

// launched holds a pool of each kind whose runner gets our command.
var launched = map[string]string{"JIT": "ephemeral: true", "Token": ""}

func runnerOf(t *testing.T, spec string) *corev1.Container {
	return RunnerContainer(&build(t, poolOf(t, spec)).Spec)
}

// withRunScript returns the root of an image whose run.sh is the script.
func withRunScript(t *testing.T, script string) (root string) {
	root = t.TempDir()
	writeFile(t, root, "dev/termination-log", "")
	writeFile(t, root, "bin/sleep", "#!/bin/sh\n")
	writeFile(t, root, "home/runner/config.sh", "#!/bin/sh\n")
	writeFile(t, root, "home/runner/run.sh", "#!/bin/bash\ncd "+root+"/home/runner\n"+script)
	return root
}

func TestOnlyACrashedListenerChangesTheExitCode(t *testing.T) {
	const configured = ": >.runner"
	for name, tt := range map[string]struct {
		script string
		log    []string
		want   int
	}{
		"a crash under a job":          {configured, []string{logStarted, logAcknowledged, logBusy}, ExitListenerCrashed},
		"a crash while idle":           {configured, []string{logStarted}, ExitListenerCrashed},
		"a crash after an earlier run": {configured, []string{logStarted, logFinished, logStarted}, ExitListenerCrashed},
		"a crash after its one job":    {"", []string{logStarted, logBusy, logOnline}, 0},
		"a finish with --once":         {configured, []string{logStarted, logBusy, logOnline, logFinished}, 0},
		"a stop by the hook":           {configured, []string{logStarted, logShutdown}, 0},
		"a fatal error":                {configured, []string{logStarted, logFatal}, 0},
		"a runner that has no log":     {configured, nil, 0},
		"an old version":               {configured + "; exit 7", []string{logStarted, logFatal}, 7},
	} {
		for kind, spec := range launched {
			t.Run(name+" in a "+kind+" pod", func(t *testing.T) {
				root := withRunScript(t, tt.script)
				if tt.log != nil {
					writeFile(t, root, "home/runner/_diag/Runner_20260101-000000-utc.log", logText(tt.log...))
				}
				cmd := containerCommand(t, root, runnerOf(t, spec))
				out, _ := cmd.CombinedOutput()
				code, message := cmd.ProcessState.ExitCode(), readFile(t, root+"/dev/termination-log")
				if code != tt.want || strings.Contains(message, "crashed") != (tt.want == ExitListenerCrashed) {
					t.Errorf("exit code %d, want %d; termination message %q; output %q", code, tt.want, message, out)
				}
			})
		}
	}
}

func TestSIGTERMReachesRunShAndTheContainerWaitsForIt(t *testing.T) {
	for kind, spec := range launched {
		t.Run(kind, func(t *testing.T) {
			nap := must(exec.LookPath("sleep")) + " 0.1"
			root := withRunScript(t, "trap '"+nap+"; exit 42' TERM; "+nap+"; : >ready; while :; do "+nap+"; done")
			cmd := containerCommand(t, root, runnerOf(t, spec))
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			container := watch(cmd)
			eventually(t, "run.sh to start", func() bool {
				_, err := os.Stat(root + "/home/runner/ready")
				return err == nil
			})
			if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the container to exit", container.ended)
			if code := cmd.ProcessState.ExitCode(); code != 42 {
				t.Errorf("exit code %d, want that of run.sh", code)
			}
		})
	}
}

// run.sh stops its listener with SIGINT, and the worker a cancelled step.
func TestRunShDoesNotIgnoreSIGINT(t *testing.T) {
	if signal.Ignored(os.Interrupt) {
		t.Skip("this test was started with SIGINT ignored, which a shell cannot undo")
	}
	root := withRunScript(t, "trap 'exit 42' INT; kill -INT $$")
	if out, err := runContainer(t, root, runnerOf(t, launched["JIT"])); err == nil || !strings.Contains(err.Error(), "42") {
		t.Errorf("got %q, %v; want the exit code of the trap", out, err)
	}
}

// The end-to-end tests run the scripts against this program, so its log and processes must be what they look for.
func TestTheScriptsWorkWithTheFakeRunnerProgram(t *testing.T) {
	program := t.TempDir() + "/fakerunner"
	if out, err := exec.Command("go", "build", "-o", program, "../../test/support/fakerunner/cmd/fakerunner").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	runner := runnerOf(t, "")
	// stall starts a runner, and returns once it has acknowledged a job for which it has no worker.
	stall := func(t *testing.T) (s sandbox, gh *fakegithub.Server, job int64, container process, listener int) {
		s, gh = newSandbox(t), startGitHub(t)
		s.link(program, "home/runner/config.sh")
		s.link(program, "home/runner/run.sh")
		writeFile(t, s.root, "home/runner/stall-before-worker", "")
		cmd := containerCommand(t, s.root, runner)
		cmd.Env = append(cmd.Env, "RUNNER_ALLOW_RUNASROOT=1", inputURL+"="+gh.URL+"/acme", inputToken+"="+gh.RegistrationToken(fakegithub.Org("acme")))
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		container = watch(cmd)
		t.Cleanup(func() { <-container.done })
		job = gh.QueueJob(fakegithub.JobSpec{Repository: "acme/website", Labels: []string{"self-hosted"}})
		eventually(t, "the job to be acknowledged", func() bool {
			logs := must(filepath.Glob(s.root + "/home/runner/_diag/Runner_*.log"))
			return len(logs) > 0 && strings.Contains(readFile(t, logs[0]), "Acknowledging")
		})
		listener = childNamed(t, childNamed(t, cmd.Process.Pid, "run.sh"), "Runner.Listener")
		s.link("/proc/"+strconv.Itoa(listener), "proc/"+strconv.Itoa(listener))
		return s, gh, job, container, listener
	}

	t.Run("the hook lets the job finish", func(t *testing.T) {
		s, gh, job, container, _ := stall(t)
		hook := s.preStop(runner)
		eventually(t, "the hook to keep waiting", func() bool { return s.beats() > 1 || hook.ended() })
		if err := os.Remove(s.root + "/home/runner/stall-before-worker"); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the hook to succeed", hook.succeeded)
		eventually(t, "the container to succeed", container.succeeded)
		if outcome, online := gh.Job(job).Outcome, gh.RunnerCounts().Online; outcome != fakegithub.Succeeded || online != 0 {
			t.Errorf("the job ended as %q, and %d runners are online", outcome, online)
		}
	})
	t.Run("a crash is reported", func(t *testing.T) {
		_, _, _, container, listener := stall(t)
		if err := syscall.Kill(listener, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the container to exit", container.ended)
		if code := container.cmd.ProcessState.ExitCode(); code != ExitListenerCrashed {
			t.Errorf("exit code %d", code)
		}
	})
}

// childNamed returns a child of a process.
func childNamed(t *testing.T, parent int, name string) int {
	t.Helper()
	for _, file := range must(filepath.Glob("/proc/[0-9]*/status")) {
		status, _ := os.ReadFile(file)
		if strings.HasPrefix(string(status), "Name:\t"+name+"\n") && strings.Contains(string(status), "\nPPid:\t"+strconv.Itoa(parent)+"\n") {
			return must(strconv.Atoi(filepath.Base(filepath.Dir(file))))
		}
	}
	t.Fatalf("process %d has no child %s", parent, name)
	return 0
}
