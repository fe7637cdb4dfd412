package queue

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// earlyShare is for the polls that come sooner than a pool's period, and checkShare for those that only check on
	// deliveries. Jobs wait for the former.
	earlyShare, checkShare = 1.0 / 6, 1.0 / 8
	// allowanceBurst is how many requests can be saved up.
	allowanceBurst = 200
	// maxOwed is small, so that polls are prompt again a few minutes after a busy spell.
	maxOwed = 50
)

// allowance bounds the charged requests of polls that a pool can do without. It is never spent on a server with no rate limit.
type allowance struct {
	bucket *rate.Limiter
	// share is the part of an hourly rate limit that it refills in an hour.
	share float64
}

func newAllowance(share float64) allowance {
	return allowance{rate.NewLimiter(1, allowanceBurst), share}
}

func (a allowance) isSpent() bool { return a.bucket.Tokens() < 1 }

// pay takes the charged requests of a context from the allowance.
func (a allowance) pay(ctx context.Context) context.Context {
	return github.WithReplies(ctx, func(reply github.Reply) {
		if !reply.RateLimit.Known || reply.Status == http.StatusNotModified {
			return
		}
		a.bucket.SetLimit(rate.Limit(a.share * float64(reply.RateLimit.Limit) / time.Hour.Seconds()))
		if a.bucket.Tokens() > -maxOwed {
			a.bucket.Reserve()
		}
	})
}
