package rig

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// Evidence is a sign that an operator has had its chance to act. A check that something does not happen waits for
// evidence, because on a loaded machine any fixed time can pass before the operator has run at all.
type Evidence struct {
	what string
	// begin takes the baseline, and returns the test for what has come since.
	begin func(context.Context) (seen func() (bool, error), err error)
}

// HoldsUntil fails unless holds is true from now until each piece of evidence has come, one after the other.
func (e *Env) HoldsUntil(ctx context.Context, what string, holds func() bool, first Evidence, more ...Evidence) error {
	for _, evidence := range append([]Evidence{first}, more...) {
		seen, err := evidence.begin(ctx)
		if err != nil {
			return fmt.Errorf("asking for %s: %w", evidence.what, err)
		}
		broken := false
		err = e.WaitFor(ctx, fmt.Sprintf("%s, as evidence that %s", evidence.what, what), func() (bool, error) {
			// The evidence is read first, so that the last check comes after it.
			done, err := seen()
			if broken = !holds(); broken {
				return true, nil
			}
			return done, err
		})
		if broken {
			return errors.Join(fmt.Errorf("this did not hold: %s", what), errors.New(e.Describe(ctx)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Observed is evidence of the test's own choosing, such as a metric or an event.
func Observed(what string, seen func() bool) Evidence {
	return Evidence{what, func(context.Context) (func() (bool, error), error) {
		return func() (bool, error) { return seen(), nil }, nil
	}}
}

// increase is evidence that a count has grown by n.
func increase(what string, n int, count func() int) Evidence {
	return Evidence{what, func(context.Context) (func() (bool, error), error) {
		want := count() + n
		return func() (bool, error) { return count() >= want, nil }, nil
	}}
}

// RunnerLists is evidence that n further runner lists were read. A pool reads one every reconciliationPeriod.
func (e *Env) RunnerLists(n int) Evidence { return e.GitHubCalls(fakegithub.OpListRunners, n) }

// GitHubCalls is evidence that n further calls of an operation have begun and ended.
func (e *Env) GitHubCalls(operation string, n int) Evidence {
	return Evidence{fmt.Sprintf("%d more calls of %s", n, operation), func(context.Context) (func() (bool, error), error) {
		began := time.Now()
		return func() (bool, error) {
			since := 0
			for _, request := range e.Calls(operation) {
				if request.Time.After(began) {
					since++
				}
			}
			return since >= n, nil
		}, nil
	}}
}

// Calls returns the operators' finished requests to GitHub for one operation, oldest first.
func (e *Env) Calls(operation string) (calls []fakegithub.Request) {
	for _, request := range e.GitHub.Requests() {
		if request.Operation == operation {
			calls = append(calls, request)
		}
	}
	return calls
}

// APIRequests is evidence that n further matching requests were sent to the API server.
func (e *Env) APIRequests(match Match, n int) Evidence {
	return increase(fmt.Sprintf("%d more requests like %+v", n, match), n, func() int { return len(e.Proxy.Requests(match)) })
}

// Logged is evidence that an operator has logged the text once more.
func (e *Env) Logged(text string) Evidence {
	return increase(fmt.Sprintf("the log line %q", text), 1, func() (count int) {
		for _, o := range e.Operators() {
			count += strings.Count(o.Log(), text)
		}
		return count
	})
}

// Reconciled is evidence that a pool was reconciled twice more, so that what the first reconcile began in the
// background has had a round trip to the API server to show. It needs no reconciliationPeriod: each time it adds a
// nanosecond to spec.minTtl, and waits for status.observedGeneration.
func (e *Env) Reconciled(name string) Evidence {
	return Evidence{"two more reconciles of pool " + name, func(ctx context.Context) (func() (bool, error), error) {
		left := 2
		return func() (bool, error) {
			pool, err := e.Pool(ctx, name)
			if err != nil || pool.Status.ObservedGeneration != pool.Generation {
				return false, err
			}
			if left == 0 {
				return true, nil
			}
			if err = e.EditPool(ctx, name, nextGeneration); err == nil {
				left--
			}
			return false, err
		}, nil
	}}
}

func nextGeneration(pool *v1alpha1.GithubActionRunner) {
	ttl, _ := pool.Spec.MinTTL.Parse(0) // The CRD admits only what parses.
	pool.Spec.MinTTL = v1alpha1.Duration((ttl + time.Nanosecond).String())
}
