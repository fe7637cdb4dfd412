package github

import (
	"context"
	"net/http"
	"time"
)

// Reply is what GitHub answered to one request, without the body. The client's calls hide the differences between
// GitHub's products, and a Reply shows them.
type Reply struct {
	// Operation is the kind of request, as metrics name it.
	Operation string
	Host      string
	Status    int
	// Charged is set if the request counts against the hourly rate limit, on a server that has one. An error does.
	Charged bool
	// Date is GitHub's clock. It is zero if the reply does not state it.
	Date time.Time
	// Resource names the primary rate limit that the request counted against, if the reply states one.
	Resource  string
	RateLimit RateLimit
}

// ClockAhead returns how far GitHub's clock is ahead of ours, to a second. It is zero for a nil client, and before a reply.
func (c *Client) ClockAhead() time.Duration {
	if c == nil {
		return 0
	}
	return time.Duration(c.shared.transport.clockAhead.Load())
}

type onReplyKey struct{}

// WithReplies returns a context whose calls pass each of their replies to onReply, possibly from other goroutines.
func WithReplies(ctx context.Context, onReply func(Reply)) context.Context {
	return context.WithValue(ctx, onReplyKey{}, onReply)
}

func reportReply(c call, req *http.Request, resp *http.Response) {
	onReply, ok := req.Context().Value(onReplyKey{}).(func(Reply))
	if !ok {
		return
	}
	date, _ := http.ParseTime(resp.Header.Get("Date"))
	stated, _ := parseWindow(resp.Header, time.Now())
	onReply(Reply{
		Operation: c.op.name, Host: req.URL.Host, Status: resp.StatusCode, Date: date,
		Charged:  c.op.family == familyREST && resp.StatusCode != http.StatusNotModified,
		Resource: resp.Header.Get(headerResource), RateLimit: stated.RateLimit,
	})
}
