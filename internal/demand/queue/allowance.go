package queue

import (
	"context"
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/internal/github"
)

// maxOwed is small, so that polls are prompt again a few minutes after a busy spell.
const maxOwed = 50

// allowance bounds the charged requests that a pool can do without. It is never spent on a server with no rate limit.
type allowance struct {
	// bucket's burst is how many requests can be saved up.
	bucket *rate.Limiter
	// share is the part of an hourly rate limit that it refills in an hour.
	share float64
}

// newEarlyAllowance is for the polls that come sooner than a pool's period, and the lookups that stand in for them.
// Jobs wait for these.
func newEarlyAllowance() allowance { return allowance{rate.NewLimiter(1, 100), 0.175} }

// newCheckAllowance is for the polls that only check on deliveries.
func newCheckAllowance() allowance { return allowance{rate.NewLimiter(1, 200), 1.0 / 8} }

func (a allowance) isSpent() bool { return a.bucket.Tokens() < 1 }

// isLow holds from well before the allowance is spent, and steadily while it is spent as fast as it refills.
func (a allowance) isLow() bool { return a.bucket.Tokens() < float64(a.bucket.Burst())*3/4 }

// refilledAt returns when a spent allowance has a request again.
func (a allowance) refilledAt(now time.Time) time.Time {
	seconds := (1 - a.bucket.TokensAt(now)) / float64(a.bucket.Limit())
	return now.Add(time.Duration(math.Ceil(min(seconds, time.Hour.Seconds()))) * time.Second)
}

// pay takes the charged requests of a context from the allowance.
func (a allowance) pay(ctx context.Context) context.Context {
	return github.WithReplies(ctx, func(reply github.Reply) {
		if !reply.Charged || !reply.RateLimit.Known {
			return
		}
		a.bucket.SetLimit(rate.Limit(a.share * float64(reply.RateLimit.Limit) / time.Hour.Seconds()))
		a.spend(1)
	})
}

func (a allowance) spend(requests int) {
	for ; requests > 0 && a.bucket.Tokens() > -maxOwed; requests-- {
		a.bucket.Reserve()
	}
}
