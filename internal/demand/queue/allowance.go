package queue

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// allowanceShare is the part of an hourly rate limit that the allowance refills in an hour.
	allowanceShare = 1.0 / 8
	// allowanceBurst is how many requests can be saved up, and also how many can be owed.
	allowanceBurst = 200
)

// allowance bounds the charged requests of the polls that a pool can do without: those that come sooner than its
// period, and those that only check on deliveries. It is never spent on a server with no rate limit.
type allowance struct{ bucket *rate.Limiter }

func newAllowance() allowance { return allowance{rate.NewLimiter(1, allowanceBurst)} }

func (a allowance) isSpent() bool { return a.bucket.Tokens() < 1 }

// pay takes the charged requests of a context from the allowance.
func (a allowance) pay(ctx context.Context) context.Context {
	return github.WithReplies(ctx, func(reply github.Reply) {
		if !reply.RateLimit.Known || reply.Status == http.StatusNotModified {
			return
		}
		a.bucket.SetLimit(rate.Limit(allowanceShare * float64(reply.RateLimit.Limit) / time.Hour.Seconds()))
		if a.bucket.Tokens() > -allowanceBurst {
			a.bucket.Reserve()
		}
	})
}
