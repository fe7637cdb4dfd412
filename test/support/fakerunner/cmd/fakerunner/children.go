package main

import (
	"bytes"
	"context"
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

// startWorker runs a job. The worker lives until its script is done and its input is closed.
func startWorker(ctx context.Context, script, workFolder string, ended <-chan struct{}) (code int, output string) {
	if err := os.MkdirAll(workFolder, 0o755); err != nil {
		return 1, err.Error()
	}
	var printed bytes.Buffer
	cmd := child(ctx, workerName, "spawnclient")
	cmd.Dir, cmd.Stdout, cmd.WaitDelay = workFolder, io.MultiWriter(&printed, os.Stdout), time.Second
	cmd.Env = append(cmd.Env, scriptVariable+"="+script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	input, err := cmd.StdinPipe()
	if err != nil {
		return 1, err.Error()
	}
	go func() {
		select {
		case <-ended:
		case <-ctx.Done():
		}
		_ = input.Close()
	}()
	code = exitCode(cmd, cmd.Run())
	return code, string(printed.Bytes()[max(0, printed.Len()-maxOutput):])
}

const scriptVariable = "FAKE_RUNNER_SCRIPT"

func worker([]string) (code int) {
	setName(workerName)
	if script := os.Getenv(scriptVariable); script != "" {
		_ = os.Unsetenv(scriptVariable)
		cmd := exec.Command("/bin/sh", "-e", "-c", script)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
		code = exitCode(cmd, cmd.Run())
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	return code
}
