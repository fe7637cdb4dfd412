package tasks

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// retry stays short, because no watch reports that a Secret, a permission or a runner group has been fixed.
var retry = backoff.Backoff{Base: time.Second, Max: 5 * time.Second}

// task runs a function in the background, one run at a time. It runs it again when the input changes, and with backoff
// after a failure.
type task[Input comparable, Value any] struct {
	// running is nil unless a run is in flight.
	running chan *result[Input, Value]
	last    *result[Input, Value]
	// maxAfterDenial is the longest wait after GitHub has denied a run. The default suits work that the pool needs.
	maxAfterDenial time.Duration
}

type result[Input comparable, Value any] struct {
	input   Input
	value   Value
	problem *problem.Problem
	endedAt time.Time
	// failures counts the failed runs in a row for this input, of which the first ended at failingSince.
	failures     int
	failingSince time.Time
}

// latest returns the result of the last finished run, or nil.
func (t *task[Input, Value]) latest() *result[Input, Value] {
	select {
	case t.last = <-t.running:
		t.running = nil
	default:
	}
	return t.last
}

// resultFor returns the latest result if it is for this input, or nil.
func (t *task[Input, Value]) resultFor(input Input) *result[Input, Value] {
	if last := t.latest(); last != nil && last.input == input {
		return last
	}
	return nil
}

// problem returns the failure of the last finished run, whatever its input.
func (t *task[Input, Value]) problem() *problem.Problem {
	if last := t.latest(); last != nil {
		return last.problem
	}
	return nil
}

// problemFor returns the failure of the last finished run, if that was for this input.
func (t *task[Input, Value]) problemFor(input Input) *problem.Problem {
	if last := t.resultFor(input); last != nil {
		return last.problem
	}
	return nil
}

// once runs work until it has succeeded for this input.
func (t *task[Input, Value]) once(s *Scheduler, input Input, work func(context.Context) (Value, error)) {
	if last := t.resultFor(input); t.running == nil && (last == nil || last.problem != nil) {
		t.every(s, 0, input, work)
	}
}

// every runs work for a new input at once, and then again an interval after each success.
func (t *task[Input, Value]) every(s *Scheduler, interval time.Duration, input Input, work func(context.Context) (Value, error)) {
	last, failures, failingSince := t.resultFor(input), 0, time.Time{}
	if t.running != nil {
		return
	}
	if last != nil {
		if due := last.nextRun(fmt.Sprintf("%p", t), interval, t.maxAfterDenial); s.Now().Before(due) {
			s.EnqueueAt(due)
			return
		}
		failures, failingSince = last.failures, last.failingSince
	}

	done := make(chan *result[Input, Value], 1)
	t.running = done
	s.Go(func(ctx context.Context) {
		value, err := work(ctx)
		ended := &result[Input, Value]{input: input, value: value, endedAt: s.Now()}
		if err != nil {
			ended.problem, ended.failures = problem.From(err, v1alpha1.ReasonWriteFailed), failures+1
			ended.failingSince = cmp.Or(failingSince, ended.endedAt)
		}
		done <- ended
	})
}

func (r *result[Input, Value]) nextRun(jitterKey string, interval, maxAfterDenial time.Duration) time.Time {
	if r.problem == nil {
		return r.endedAt.Add(interval)
	}
	delay := retry.Delay(jitterKey, r.failures)
	if r.problem.Denied() {
		delay = backoff.Lasting(r.endedAt.Sub(r.failingSince), delay, cmp.Or(maxAfterDenial, backoff.MaxWhileDown))
	}
	if due := r.endedAt.Add(delay); due.After(r.problem.RetryAt) {
		return due
	}
	return r.problem.RetryAt
}

// check is a task that yields nothing but success or failure.
type check[Input comparable] = task[Input, struct{}]

func noValue(work func(context.Context) error) func(context.Context) (struct{}, error) {
	return func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) }
}
