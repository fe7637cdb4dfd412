package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const maxOutput = 64 << 10

// setName sets what /proc/PID/comm shows, where there is such a file.
func setName(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }

// child is this program under another name, without the runner's inputs.
func child(ctx context.Context, name string, args ...string) *exec.Cmd {
	self, _ := os.Executable()
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Args[0] = os.Getenv(dirVariable) + "/bin/" + name
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ACTIONS_RUNNER_INPUT_") })
	return cmd
}

func exitCode(cmd *exec.Cmd, err error) int {
	if cmd.ProcessState == nil {
		fmt.Println(err)
		return 127
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}

func startListener(dir string, signals <-chan os.Signal) int {
	_ = os.Setenv(dirVariable, dir)
	cmd := child(context.Background(), listenerName, "run")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return exitCode(cmd, err)
	}
	go func() { _ = cmd.Process.Signal(<-signals) }()
	return exitCode(cmd, cmd.Wait())
}

// workerProcess is the listener's handle on a worker. The worker writes its result to a pipe, and lives until its
// input is closed.
type workerProcess struct {
	cmd    *exec.Cmd
	input  io.Closer
	result *os.File
	err    error
}

type scriptResult struct {
	ExitCode int
	Output   string
}

const (
	scriptVariable = "FAKE_RUNNER_SCRIPT"
	resultFD       = 3
)

func startWorker(ctx context.Context, script, workFolder string) *workerProcess {
	w := &workerProcess{cmd: child(ctx, workerName, "spawnclient")}
	w.cmd.Dir, w.cmd.Stdout = workFolder, os.Stdout
	w.cmd.Env = append(w.cmd.Env, scriptVariable+"="+script)
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	w.cmd.Cancel = func() error { return syscall.Kill(-w.cmd.Process.Pid, syscall.SIGKILL) }
	w.err = w.start()
	return w
}

func (w *workerProcess) start() error {
	if err := os.MkdirAll(w.cmd.Dir, 0o755); err != nil {
		return err
	}
	result, workersEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer workersEnd.Close()
	w.result, w.cmd.ExtraFiles = result, []*os.File{workersEnd}
	if w.input, err = w.cmd.StdinPipe(); err != nil {
		return err
	}
	return w.cmd.Start()
}

func (w *workerProcess) Result() (int, string) {
	if w.err != nil {
		return 1, w.err.Error()
	}
	var result scriptResult
	if err := json.NewDecoder(w.result).Decode(&result); err != nil {
		return 1, "The worker was killed."
	}
	return result.ExitCode, result.Output
}

func (w *workerProcess) Exit() {
	if w.err == nil {
		_ = w.input.Close()
		_ = w.cmd.Wait()
	}
	_ = w.result.Close()
}

func worker([]string) int {
	setName(workerName)
	syscall.CloseOnExec(resultFD)
	var result scriptResult
	if script := os.Getenv(scriptVariable); script != "" {
		_ = os.Unsetenv(scriptVariable)
		var printed bytes.Buffer
		cmd := exec.Command("/bin/sh", "-e", "-c", script)
		cmd.Stdout, cmd.WaitDelay = io.MultiWriter(&printed, os.Stdout), time.Second
		cmd.Stderr = cmd.Stdout
		result.ExitCode = exitCode(cmd, cmd.Run())
		result.Output = string(printed.Bytes()[max(0, printed.Len()-maxOutput):])
	}
	_ = json.NewEncoder(os.NewFile(resultFD, "result")).Encode(result)
	_, _ = io.Copy(io.Discard, os.Stdin)
	return 0
}
