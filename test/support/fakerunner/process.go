// Package fakerunner behaves as the common runner images do, from only what a container is given,
// against the GitHub stand-in.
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
	"syscall"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

// Process is one start of a container.
type Process struct {
	Image         string
	Command, Args []string
	Env           map[string]string
	Hostname      string
	Mounts        []string // the paths at which volumes are mounted
	State         *State   // pass the same one to each start of a container; may be nil
	HTTP          *http.Client
	Log           io.Writer
	Signals       <-chan os.Signal
	OnJob         func(running bool)

	// The rest is for real processes.

	// StartListener replaces the listener that run.sh starts, and returns its exit code.
	StartListener func(ctx context.Context, signals <-chan os.Signal) int
	// RunScript runs a job's script. It is called for every job, and the job's time is up when
	// ended closes. Without it, scripts are ignored.
	RunScript func(ctx context.Context, script, workFolder string, ended <-chan struct{}) (exitCode int, output string)
}

const (
	exitNotFound = 127
	exitKilled   = 128 + int(syscall.SIGKILL)
)

// container is a Process with its image's defaults applied.
type container struct {
	Process
	kind Kind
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
	c.Env = map[string]string{}
	if c.kind == Official || c.kind == Other {
		c.Env["RUNNER_MANUALLY_TRAP_SIG"] = "1"
	}
	maps.Copy(c.Env, p.Env)
	// A restart discards the container's own files.
	if c.State == nil || c.State.dir == "" && !c.mounted(c.kind.directory()) {
		c.State = &State{}
	}
	if c.Log == nil {
		c.Log = io.Discard
	}
	if c.OnJob == nil {
		c.OnJob = func(bool) {}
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

func (c *container) say(format string, args ...any) { fmt.Fprintf(c.Log, format+"\n", args...) }

func (c *container) fail(code int, format string, args ...any) int {
	c.say(format, args...)
	return code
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
