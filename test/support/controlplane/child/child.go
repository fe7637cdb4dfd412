// Package child runs programs that do not outlive their parent, however the parent ends.
package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Command is a program to run.
type Command struct {
	Path string
	Args []string
	// Env is the whole environment: nothing is inherited.
	Env []string
	// LogFile gets the program's output, appended.
	LogFile string
}

// Process is a program that was started.
type Process struct {
	command Command
	cmd     *exec.Cmd
	done    chan struct{}
}

// Start runs the command in a process group of its own, so that Ctrl-C leaves the order of shutdown to the parent.
func Start(command Command) (*Process, error) {
	log, err := os.OpenFile(command.LogFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(command.Path, command.Args...)
	cmd.Env = append([]string{}, command.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	release, err := whenOrphaned(`kill -9 "$1"`, strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}

	p := &Process{command: command, cmd: cmd, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ExitCode reports the outcome.
		release()
		close(p.done)
	}()
	return p, nil
}

// TempDir makes a folder that goes when remove is called or this process ends.
func TempDir(pattern string) (dir string, remove func(), err error) {
	if dir, err = os.MkdirTemp("", pattern); err != nil {
		return "", nil, err
	}
	// The pause lets the programs that write there die first.
	release, err := whenOrphaned(`sleep 1; rm -rf "$1"`, dir)
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	return dir, func() {
		_ = os.RemoveAll(dir)
		release()
	}, nil
}

// whenOrphaned runs the script if this process ends before release is called. A shell waits on a pipe that only we
// hold open, which works on every Unix and after kill -9.
func whenOrphaned(script, argument string) (release func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", "read -r _ || { "+script+"; }", "watchdog", argument)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting a watchdog: %w", err)
	}
	return func() {
		_, _ = fmt.Fprintln(pipe)
		_ = cmd.Wait()
	}, nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// ExitCode waits for the end of the process. It returns -1 if a signal killed it.
func (p *Process) ExitCode() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process at once, and waits for it.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Stop sends SIGTERM, and kills the process if it outlasts the grace period. It fails unless the exit code is 0.
func (p *Process) Stop(grace time.Duration) error {
	p.Signal(syscall.SIGTERM)
	p.Signal(syscall.SIGCONT)
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Kill()
		return p.failure(fmt.Sprintf("was still running %s after SIGTERM", grace))
	}
	if p.ExitCode() != 0 {
		return p.failure(fmt.Sprintf("answered SIGTERM with %s", p.cmd.ProcessState))
	}
	return nil
}

// Log returns all that was written to the log file.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.command.LogFile)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// WaitUntil polls until ready succeeds. It fails, with the end of the log, if the process or the context ends first.
func (p *Process) WaitUntil(ctx context.Context, ready func(context.Context) error) error {
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return p.failure(fmt.Sprintf("ended with %s before it was ready", p.cmd.ProcessState))
		case <-ctx.Done():
			return p.failure(fmt.Sprintf("did not become ready (%v)", err))
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (p *Process) failure(what string) error {
	return fmt.Errorf("%s %s; its log ends:\n%s", filepath.Base(p.command.Path), what, Tail(p.Log(), 20))
}

// Tail returns the last lines of a text.
func Tail(text string, lines int) string {
	all := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
