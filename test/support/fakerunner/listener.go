package fakerunner

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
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
			c.complain("An error occurred: %v", err)
			return c.fail(0, "Runner listener exit with terminated error, stop the service, no retry needed.")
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
		if code > listenerTooOld {
			c.crashed = code != exitTerminated
			return c.fail(0, "Exiting with unknown error code: %d", code)
		}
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

// listener is one run of Runner.Listener.
type listener struct {
	*container
	id wire.Identity
	// alive ends when the listener is killed.
	alive context.Context
	diag  *diagLog
}

// errShutdown is the cause of a listener's context after SIGINT or SIGTERM.
var errShutdown = errors.New("the runner is shutting down")

func (c *container) listen(ctx context.Context, signals <-chan os.Signal) int {
	c.OnStep(ListenerStarted)
	defer c.OnStep(ListenerExited)
	alive, kill := context.WithCancel(ctx)
	running, shutDown := context.WithCancelCause(alive)
	l := &listener{container: c, alive: alive, diag: openDiagLog(alive, c.State.dir)}
	l.diag.write("Listener", "Version: %s", c.version())

	var watcher sync.WaitGroup
	var terminated atomic.Bool
	watcher.Go(func() {
		for alive.Err() == nil {
			var sig os.Signal
			select {
			case sig = <-signals:
			case sig = <-c.ListenerSignals:
			case <-alive.Done():
			}
			if sig == nil || sig == os.Kill {
				kill()
			} else {
				terminated.Store(sig == syscall.SIGTERM)
				l.diag.write("HostContext", "Runner will be shutdown for UserCancelled")
				shutDown(errShutdown)
			}
		}
	})
	defer watcher.Wait()
	defer shutDown(nil)
	defer kill()

	code := l.run(running)
	if alive.Err() != nil {
		return exitKilled
	}
	if terminated.Load() {
		// After SIGTERM the listener shuts down in order, but the runtime can end it before it logs a return code.
		return exitTerminated
	}
	l.diag.write("Listener", "Runner execution has finished with return code %d", code)
	return code
}

func (l *listener) run(ctx context.Context) int {
	var configured bool
	if l.id, configured = l.State.load(); !configured {
		return l.abort("An error occurred: Not configured. Run config.(sh/cmd) to configure the runner.")
	}
	if l.Stalls(SessionOpened) {
		l.say("Runner connect error: Resource temporarily unavailable. Retrying until reconnected.")
	}
	for began := time.Now(); l.await(ctx, SessionOpened); pause(ctx, retryPause) {
		code := l.session(ctx)
		if code != reconnect && (code != listenerConflict || time.Since(began) > conflictLimit) {
			return code
		}
	}
	return listenerDone
}

// await waits while the step stalls, and reports whether the runner may still take it.
func (l *listener) await(ctx context.Context, step Step) bool {
	for ctx.Err() == nil && l.Stalls(step) {
		pause(ctx, 50*time.Millisecond)
	}
	return ctx.Err() == nil
}

func (l *listener) connectFailed(err error) int {
	l.complain("Runner connect error: %v", err)
	switch statusOf(err) {
	case http.StatusNotFound:
		return listenerFatal
	case http.StatusConflict:
		return listenerConflict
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

// session serves one connection to GitHub. It ends only after its jobs have.
func (l *listener) session(ctx context.Context) int {
	// The connection outlasts a shutdown, because GitHub takes its loss for the runner's death.
	connected, disconnect := context.WithCancel(l.alive)
	defer disconnect()
	stream, err := l.open(connected, l.id.ServerURL+wire.PathConnect, l.id.Secret, wire.Hello{Version: l.version()})
	if err != nil {
		return l.connectFailed(err)
	}
	defer stream.Close()

	jobs, abort := context.WithCancel(ctx)
	defer abort()
	current := &job{}
	endJobs := func() { abort(); current.wait() }
	// oneJobDone is nil, and so never ready, until a one-job runner has its job.
	var oneJobDone <-chan struct{}
	for events := readEvents(connected, stream); ; {
		select {
		case <-ctx.Done():
			endJobs()
			return l.closeSession(listenerDone)
		case <-oneJobDone:
			if ctx.Err() == nil && l.await(ctx, ListenerExited) {
				return l.removeConfig()
			}
			return l.closeSession(listenerDone)
		case e, open := <-events:
			switch {
			case ctx.Err() != nil:
			case (!open || e.Kind == wire.Deleted) && oneJobDone != nil:
				// GitHub deregisters a one-job runner as soon as it reports, which is before its worker exits.
				abort()
				events = nil
			case !open:
				endJobs()
				return reconnect
			case e.Kind == wire.Deleted:
				endJobs()
				return l.removeConfig()
			case e.Kind == wire.Connected:
				l.OnStep(SessionOpened)
				l.say("√ Connected to GitHub\nCurrent runner version: '%s'\nListening for Jobs", l.version())
			case e.Kind == wire.TooOld:
				return l.refuseVersion(ctx)
			case e.Kind == wire.JobStart:
				if current = l.acknowledge(jobs, e, current); l.id.Ephemeral {
					oneJobDone = current.done
				}
			default:
				current.handle(e)
			}
		}
	}
}

func (l *listener) refuseVersion(ctx context.Context) int {
	pause(ctx, stepDuration)
	l.complain("An error occurred: Runner version v%s is deprecated and cannot receive messages.", l.version())
	if l.Env["ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE"] == "1" {
		return l.closeSession(listenerTooOld)
	}
	return l.closeSession(listenerFatal)
}

// closeSession takes the runner offline. It does not deregister.
func (l *listener) closeSession(code int) int {
	ctx, cancel := context.WithTimeout(l.alive, 30*time.Second)
	defer cancel()
	l.diag.write("Runner", "Deleting Runner Session...")
	_ = l.call(ctx, l.id.ServerURL+wire.PathStop, l.id.Secret, nil, nil)
	return code
}

func (l *listener) removeConfig() int {
	if l.alive.Err() == nil {
		l.State.remove()
	}
	return l.fail(listenerDone, "√ Removed .credentials\n√ Removed .runner")
}
