package fakerunner

import (
	"context"
	"errors"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

// stepDuration stands for one call to GitHub, or for a worker's exit. The real ones take from 100 ms to seconds.
const stepDuration = 10 * time.Millisecond

// Worker is the process Runner.Worker.
type Worker interface {
	// Result waits for the job's script. The worker lives on.
	Result() (exitCode int, output string)
	// Exit ends the worker, and waits for that.
	Exit()
}

type noScript struct{}

func (noScript) Result() (int, string) { return 0, "" }
func (noScript) Exit()                 {}

// job is a job that the listener has acknowledged. The zero value is no job.
type job struct {
	wire.Event
	cancel context.CancelCauseFunc
	// timeUp closes when GitHub lets the job end, and done when the listener has finished with it.
	timeUp, done chan struct{}
}

// errCancelled is the cause of a job's context after a cancellation at GitHub.
var errCancelled = errors.New("the job was cancelled")

func (j *job) wait() {
	if j.done != nil {
		<-j.done
	}
}

func (j *job) handle(e wire.Event) {
	switch {
	case e.JobID != j.JobID:
	case e.Kind == wire.JobEnd:
		close(j.timeUp)
	case e.Kind == wire.JobCancel:
		j.cancel(errCancelled)
	}
}

// acknowledge takes a job, and runs it in the background once the previous one is done.
func (l *listener) acknowledge(ctx context.Context, e wire.Event, previous *job) *job {
	l.diag.write("BrokerMessageListener", "Acknowledging runner request '%d'.", e.JobID)
	l.OnStep(JobAcknowledged)
	ctx, cancel := context.WithCancelCause(ctx)
	j := &job{Event: e, cancel: cancel, timeUp: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(j.done)
		defer cancel(nil)
		pause(ctx, stepDuration/2) // acquiring the job
		l.diag.write("BrokerMessageListener", "Received job status event. JobState: Busy")
		previous.wait()
		l.say("Running job: %s", j.Name)
		pause(ctx, stepDuration) // renewing its lease
		// Only a worker reports, so a job that is stopped here is never heard of again.
		if l.await(ctx, WorkerStarted) || errors.Is(context.Cause(ctx), errCancelled) {
			l.work(ctx, j)
		}
		l.diag.write("BrokerMessageListener", "Received job status event. JobState: Online")
		l.OnStep(JobEnded)
	}()
	return j
}

// work is the life of a job's worker, which reports the job before it exits.
func (l *listener) work(ctx context.Context, j *job) {
	worker := l.StartWorker(ctx, j.Script, l.id.WorkFolder)
	l.OnStep(WorkerStarted)
	defer l.OnStep(WorkerExited)
	defer worker.Exit()

	result := wire.Result{JobID: j.JobID}
	result.ExitCode, result.Output = worker.Result()
	select {
	case <-j.timeUp:
	case <-ctx.Done():
	}
	cause := context.Cause(ctx)
	result.Signalled = errors.Is(cause, errShutdown)
	if errors.Is(cause, context.Canceled) {
		return // The listener was killed, or has lost its session or registration.
	}
	if err := l.call(l.alive, l.id.ServerURL+wire.PathFinish, l.id.Secret, result, nil); err != nil {
		l.say("Could not report job %s: %v", j.Name, err)
		return
	}
	l.say("Job %s completed with exit code %d", j.Name, result.ExitCode)
	pause(l.alive, stepDuration)
}
