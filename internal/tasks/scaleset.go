package tasks

import (
	"cmp"
	"context"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// denialsToGiveUp is how often every credential must be denied before the scale set is left. A single denial can be
// a passing error at GitHub.
const denialsToGiveUp = 3

// ScaleSetDeletion deletes the scale set of a deleted pool.
type ScaleSetDeletion struct {
	// The input changes with the pool's credentials.
	task      check[int]
	startedAt time.Time
}

// Result reports whether there is no more reason to wait, and why the scale set still exists, if it does. A session
// that a crash left behind expires, so another session is waited for, but only for sessionTimeout.
func (d *ScaleSetDeletion) Result(credentials int, now time.Time, sessionTimeout time.Duration) (done bool, left *problem.Problem) {
	switch last := d.task.resultFor(credentials); {
	case last == nil:
		return false, nil
	case last.problem == nil:
		return true, nil
	case last.problem.Reason == v1alpha1.ReasonSessionHeldElsewhere:
		return now.After(d.startedAt.Add(sessionTimeout)), last.problem
	default:
		return last.problem.Denied() && last.failures >= denialsToGiveUp, last.problem
	}
}

// Sync deletes the scale set with the first of the attempts that GitHub does not deny. There is one attempt for each
// credential that the pool has.
func (d *ScaleSetDeletion) Sync(s *Scheduler, credentials int, attempts []func(context.Context) error) {
	d.startedAt = cmp.Or(d.startedAt, s.Now())
	d.task.once(s, credentials, noValue(func(ctx context.Context) (err error) {
		for _, attempt := range attempts {
			if err = attempt(ctx); !problem.From(err, v1alpha1.ReasonGitHubUnreachable).Denied() {
				break
			}
		}
		return err
	}))
}
