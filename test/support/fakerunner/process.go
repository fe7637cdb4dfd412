// Package fakerunner behaves as the common runner images do, from only what a container is given,
// against the fake GitHub.
package fakerunner

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

// Process is one start of a container.
type Process struct {
	Image          string
	Command, Args  []string
	Env            map[string]string
	Hostname       string
	Mounts         []string // the paths at which volumes are mounted
	State          *State   // pass the same one to each start of a container; may be nil
	HTTP           *http.Client
	Log            io.Writer
	Errors         io.Writer // the standard error; the default is Log
	TerminationLog io.Writer // the file /dev/termination-log
	// Copy is set if an init container has put a runner in one of the Mounts.
	Copy *Copy
	// Signals go to the container's first process.
	Signals <-chan os.Signal
	// ListenerSignals go to Runner.Listener alone. SIGKILL crashes it.
	ListenerSignals <-chan os.Signal
	// OnStep is called as the runner takes each step, from several goroutines.
	OnStep func(Step)
	// Stalls is asked before SessionOpened, before WorkerStarted, and before the ListenerExited that follows a one-job
	// runner's job. The runner takes the step only once the answer is false.
	Stalls func(Step) bool

	// The rest is for real processes.

	// StartListener replaces the listener that run.sh starts, and returns its exit code.
	StartListener func(ctx context.Context, signals <-chan os.Signal) int
	// StartWorker starts a job's worker, and a cancelled ctx aborts the script. Without it, scripts are ignored.
	StartWorker func(ctx context.Context, script, workFolder string) Worker
}

// Copy is a runner that was copied from its image.
type Copy struct{ Image, Dir string }

// Step is something that a runner does, and that can be seen from inside its container.
type Step int

// The steps. A long-lived runner can acknowledge its next job before the last one's worker has exited.
const (
	ListenerStarted Step = iota
	SessionOpened
	JobAcknowledged
	WorkerStarted
	WorkerExited
	JobEnded
	ListenerExited
)

const (
	exitNotFound   = 127
	exitTerminated = 128 + int(syscall.SIGTERM)
	exitKilled     = 128 + int(syscall.SIGKILL)
)

// container is a Process with its image's defaults applied.
type container struct {
	Process
	kind Kind
	// dir is where the runner is.
	dir string
	// crashed is set once the listener has ended without an orderly exit.
	crashed bool
}

// Run runs a container to its end and returns the exit code. A cancelled ctx is SIGKILL.
func Run(ctx context.Context, p Process) (exitCode int) {
	c := newContainer(p)
	code := c.run(ctx)
	if ctx.Err() != nil {
		return exitKilled
	}
	return code
}

func newContainer(p Process) *container {
	c := &container{Process: p, kind: KindOf(p.Image)}
	c.dir, c.Env = c.kind.directory(), map[string]string{}
	if c.kind == Official || c.kind == Other {
		c.Env["RUNNER_MANUALLY_TRAP_SIG"] = "1"
	}
	maps.Copy(c.Env, p.Env)
	if p.Copy != nil {
		c.dir, c.Image = p.Copy.Dir, p.Copy.Image
	}
	// A restart discards the container's own files.
	if c.State == nil || c.State.dir == "" && !c.mounted(c.dir) {
		c.State = &State{}
	}
	if c.Log == nil {
		c.Log = io.Discard
	}
	c.Log = &lockedWriter{writer: c.Log}
	if c.Errors == nil {
		c.Errors = c.Log
	}
	if c.TerminationLog == nil {
		c.TerminationLog = io.Discard
	}
	if c.OnStep == nil {
		c.OnStep = func(Step) {}
	}
	if c.Stalls == nil {
		c.Stalls = func(Step) bool { return false }
	}
	if c.StartWorker == nil {
		c.StartWorker = func(context.Context, string, string) Worker { return noScript{} }
	}
	return c
}

func (c *container) run(ctx context.Context) int {
	if len(c.Command) == 0 {
		switch c.kind {
		case Evryfs, Evryfs2020:
			return c.evryfs(ctx)
		case Myoung34:
			return c.myoung34(ctx)
		case Summerwind:
			return c.summerwind(ctx)
		case Official:
			if len(c.Args) == 0 {
				return 0 // the base image's shell, which ends with its input
			}
		}
	}
	return c.command(ctx, slices.Concat(c.Command, c.Args))
}

// idle is any program but a runner.
func (c *container) idle(ctx context.Context) int {
	select {
	case <-ctx.Done():
	case <-c.Signals:
	}
	return 0
}

func (c *container) mounted(dir string) bool {
	return slices.ContainsFunc(c.Mounts, func(mount string) bool {
		return strings.HasPrefix(dir+"/", strings.TrimSuffix(mount, "/")+"/")
	})
}

// lockedWriter lets a listener and its jobs share the log.
type lockedWriter struct {
	mu     sync.Mutex
	writer io.Writer
}

func (w *lockedWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writer.Write(text)
}

func (c *container) say(format string, args ...any) { fmt.Fprintf(c.Log, format+"\n", args...) }

func (c *container) fail(code int, format string, args ...any) int {
	c.say(format, args...)
	return code
}

// complain prints an error of Runner.Listener's. Those go to the standard error.
func (c *container) complain(format string, args ...any) { fmt.Fprintf(c.Errors, format+"\n", args...) }

func (c *container) abort(format string, args ...any) int {
	c.complain(format, args...)
	return listenerFatal
}

// version is FAKE_RUNNER_VERSION, else the image's tag where that is a release.
func (c *container) version() string {
	if v := c.Env["FAKE_RUNNER_VERSION"]; v != "" {
		return v
	}
	if m := releaseTag.FindStringSubmatch(c.Image); m != nil {
		return m[1]
	}
	return wire.DefaultVersion
}
