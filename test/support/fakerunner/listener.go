package fakerunner

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"syscall"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

// The listener's exit codes.
const (
	listenerDone     = 0
	listenerFatal    = 1
	listenerConflict = 5
	listenerTooOld   = 7
	reconnect        = -1 // not an exit
)

const (
	retryPause    = time.Second
	conflictLimit = 4 * time.Minute
)

// runSh is run.sh, which hides nearly all of the listener's exit codes.
func (c *container) runSh(ctx context.Context, signals <-chan os.Signal, trap bool) int {
	if jit := c.Env[inputPrefix+"JITCONFIG"]; jit != "" {
		id, err := wire.DecodeJIT(jit)
		if err == nil {
			err = c.State.save(id)
		}
		if err != nil {
			return c.fail(0, "An error occurred: %v\nRunner listener exit with terminated error, stop the service, no retry needed.", err)
		}
	}
	start := c.StartListener
	if start == nil {
		start = c.listen
	}
	if !trap {
		signals = nil
	}
	forward, exited := make(chan os.Signal, 1), make(chan int, 1)
	go func() { exited <- start(ctx, forward) }()
	select {
	case sig := <-signals:
		forward <- os.Interrupt
		<-exited
		number, _ := sig.(syscall.Signal)
		return 128 + int(number)
	case code := <-exited:
		c.say("Runner listener exit with %d return code, stop the service, no retry needed.", code)
		if code == listenerTooOld {
			return code
		}
		return 0
	}
}

// Listen is Runner.Listener alone, for a real process that run.sh has started.
func Listen(ctx context.Context, p Process) (exitCode int) {
	return newContainer(p).listen(ctx, p.Signals)
}

func (c *container) listen(ctx context.Context, signals <-chan os.Signal) int {
	id, ok := c.State.load()
	if !ok {
		return c.fail(listenerFatal, "An error occurred: Not configured. Run config.(sh/cmd) to configure the runner.")
	}
	for began := time.Now(); ; {
		code := c.session(ctx, id, signals)
		if code != reconnect && (code != listenerConflict || time.Since(began) > conflictLimit) {
			return code
		}
		select {
		case <-time.After(retryPause):
		case <-signals:
			return listenerDone
		case <-ctx.Done():
			return exitKilled
		}
	}
}

func (c *container) refused(err error) int {
	c.say("Runner connect error: %v", err)
	switch statusOf(err) {
	case http.StatusNotFound:
		return listenerFatal
	case http.StatusConflict:
		return listenerConflict
	case http.StatusUpgradeRequired:
		if c.Env["ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE"] == "1" {
			return listenerTooOld
		}
		return listenerFatal
	}
	return reconnect
}

func readEvents(ctx context.Context, stream io.Reader) <-chan wire.Event {
	events := make(chan wire.Event)
	go func() {
		defer close(events)
		for decoder := json.NewDecoder(stream); ; {
			var e wire.Event
			if decoder.Decode(&e) != nil {
				return
			}
			select {
			case events <- e:
			case <-ctx.Done():
				return
			}
		}
	}()
	return events
}

// session serves one connection to GitHub.
func (c *container) session(ctx context.Context, id wire.Identity, signals <-chan os.Signal) int {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.open(ctx, id.ServerURL+wire.PathConnect, id.Secret, wire.Hello{Version: c.version()})
	if err != nil {
		return c.refused(err)
	}
	defer stream.Close()
	for events := readEvents(ctx, stream); ; {
		select {
		case <-signals:
			return c.stop(ctx, id)
		case e, open := <-events:
			switch {
			case !open:
				return reconnect
			case e.Kind == wire.Connected:
				c.say("√ Connected to GitHub\nCurrent runner version: '%s'\nListening for Jobs", c.version())
			case e.Kind == wire.Deleted:
				return c.retire()
			case e.Kind == wire.JobStart:
				if code, over := c.work(ctx, id, e, events, signals); over {
					return code
				}
			}
		}
	}
}

// work sees a job through, and says whether the session ends with it.
func (c *container) work(ctx context.Context, id wire.Identity, job wire.Event, events <-chan wire.Event, signals <-chan os.Signal) (code int, over bool) {
	c.say("Running job: %s", job.Name)
	c.OnJob(true)
	defer c.OnJob(false)
	jobCtx, abort := context.WithCancel(ctx)
	ended, done, result := make(chan struct{}), make(chan struct{}), wire.Result{JobID: job.JobID}
	go func() {
		defer close(done)
		if c.RunScript != nil {
			result.ExitCode, result.Output = c.RunScript(jobCtx, job.Script, id.WorkFolder, ended)
			return
		}
		select {
		case <-ended:
		case <-jobCtx.Done():
		}
	}()
	defer func() { abort(); <-done }()
	for {
		select {
		case <-signals:
			c.say("Job %s completed with result: Canceled", job.Name)
			return c.stop(ctx, id), true
		case e, open := <-events:
			switch {
			case !open:
				return reconnect, true
			case e.Kind == wire.Deleted:
				return c.retire(), true
			case e.Kind == wire.JobEnd && e.JobID == job.JobID:
				close(ended)
			case e.Kind == wire.JobCancel && e.JobID == job.JobID:
				abort()
			}
		case <-done:
			return c.report(ctx, id, job, result)
		}
	}
}

func (c *container) report(ctx context.Context, id wire.Identity, job wire.Event, result wire.Result) (code int, over bool) {
	if err := c.call(ctx, id.ServerURL+wire.PathFinish, id.Secret, result, nil); err != nil {
		return c.fail(reconnect, "Could not report job %s: %v", job.Name, err), true
	}
	c.say("Job %s completed with exit code %d", job.Name, result.ExitCode)
	if id.Ephemeral {
		return c.retire(), true
	}
	return 0, false
}

// stop aborts any job. It does not deregister.
func (c *container) stop(ctx context.Context, id wire.Identity) int {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_ = c.call(ctx, id.ServerURL+wire.PathStop, id.Secret, nil, nil)
	return c.fail(listenerDone, "Exiting...")
}

func (c *container) retire() int {
	c.State.remove()
	return c.fail(listenerDone, "√ Removed .credentials\n√ Removed .runner")
}
