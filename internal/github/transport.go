package github

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// maxInFlight stays well under the 100 concurrent requests that GitHub allows a credential.
	maxInFlight = 64
	// maxReplyBytes leaves room for a page of 100 workflow runs, the largest thing that we read.
	maxReplyBytes = 16 << 20
	maxRedirects  = 3
)

// transport is the one way out to the network. As an http.RoundTripper it returns only whole, bounded replies of 2xx or
// 304. All else is a *callError, so the libraries above it never retry, follow a redirect or quote a reply.
type transport struct {
	host    Host
	account *account
	options Options
	http    *http.Transport
	closed  atomic.Bool

	// An App signs in once for each CA bundle, so that neither a TLS error nor a token passes to a pool that trusts
	// other authorities.
	tokens            installationTokens
	foundInstallation atomic.Int64
	// clockAhead is a time.Duration, by the latest reply that had a date.
	clockAhead atomic.Int64
}

func newTransport(t Target, account *account, options Options) *transport {
	return &transport{host: t.Host, account: account, options: options, http: &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
			if resp.StatusCode != http.StatusOK {
				return errProxyRefused
			}
			return nil
		},
		DialContext:         options.Dial,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: rootsWith(t.CABundle)},
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		// Without pings, a dead HTTP/2 connection would swallow every later request too.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second},
		MaxIdleConnsPerHost:    2 * maxInFlight,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}}
}

// rootsWith returns the system's roots plus bundle. Nil stands for the system's alone.
func rootsWith(bundle string) *x509.CertPool {
	if bundle == "" {
		return nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(bundle))
	return roots
}

func (t *transport) close() {
	t.closed.Store(true)
	t.http.CloseIdleConnections()
}

// reply is a response that has been read to its end.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	c := callIn(req.Context())
	for hops := 0; ; hops++ {
		began := time.Now()
		answer, failure := t.exchange(c, req)
		if next := redirected(c, req, answer); next != nil && hops < maxRedirects {
			req = next
			continue
		}
		if failure == nil {
			failure = t.classify(c, req, answer, began)
		}
		if failure != nil {
			failure.host = req.URL.Host
			return nil, failure
		}
		return answer.response(req), nil
	}
}

// exchange sends one request, if the rate limits allow it.
func (t *transport) exchange(c call, req *http.Request) (reply, *callError) {
	ctx := req.Context()
	// A long poll has a deadline of its own, and would count as in flight for most of a minute.
	if c.op != opSetPoll {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.options.Timeout)
		defer cancel()
		select {
		case t.account.inFlight <- struct{}{}:
			defer func() { <-t.account.inFlight }()
		case <-ctx.Done():
			return reply{}, networkError(c, ctx.Err())
		}
	}
	if failure := t.account.limits.admit(c, time.Now()); failure != nil {
		return reply{}, failure
	}

	req = req.Clone(ctx)
	req.Close = t.closed.Load()
	if c.op.family != familyService {
		req.Header.Set("User-Agent", t.options.UserAgent)
	}
	resp, err := t.http.RoundTrip(req)
	if err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) {
			t.options.OnRequest(t.host.name(), c.op.name, 0)
		}
		return reply{}, networkError(c, err)
	}
	defer resp.Body.Close()
	t.options.OnRequest(t.host.name(), c.op.name, resp.StatusCode)
	reportReply(c, req, resp)
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		t.clockAhead.Store(int64(time.Until(date)))
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return reply{}, networkError(c, err)
	case len(body) > maxReplyBytes:
		return reply{}, &callError{call: c, kind: malformed, detail: "its reply is larger than 16 MiB"}
	default:
		return reply{status: resp.StatusCode, header: resp.Header, body: bytes.TrimPrefix(body, []byte("\ufeff"))}, nil
	}
}

// redirected returns the request that a redirect asks for, if it is safe to follow. GitHub redirects for a renamed
// repository. An App's own calls never follow, since a moved repository would lead to another owner's installation.
func redirected(c call, req *http.Request, answer reply) *http.Request {
	keepsMethod := answer.status == http.StatusTemporaryRedirect || answer.status == http.StatusPermanentRedirect
	moved := answer.status == http.StatusMovedPermanently || answer.status == http.StatusFound
	if follow := keepsMethod || moved && req.Method == http.MethodGet; !follow || c.op.family != familyREST {
		return nil
	}
	location, err := req.URL.Parse(answer.header.Get("Location"))
	if err != nil || location.User != nil || originOf(location) != originOf(req.URL) {
		return nil
	}
	next := replay(req.Context(), req)
	next.URL = location
	return next
}

// replay returns a copy of req that can be sent although req was.
func replay(ctx context.Context, req *http.Request) *http.Request {
	next := req.Clone(ctx)
	if req.GetBody != nil {
		next.Body, _ = req.GetBody() // Our bodies are buffers, which cannot fail.
	}
	return next
}

// classify records the rate limits that the reply states, and returns the error that it is, if any.
func (t *transport) classify(c call, req *http.Request, answer reply, began time.Time) *callError {
	succeeded := answer.status/100 == 2 || answer.status == http.StatusNotModified
	var said struct{ Message, TypeName string }
	// Only GitHub's own error format is quoted. Anything else is some proxy's page.
	fromProxy := !succeeded && len(answer.body) > 0 && json.Unmarshal(answer.body, &said) != nil
	if limited := t.account.limits.observe(c, answer, said.Message, began, time.Now()); limited != nil {
		return limited
	}
	if succeeded {
		return nil
	}
	if fromProxy && (answer.status == http.StatusForbidden || answer.status == http.StatusProxyAuthRequired) {
		return &callError{call: c, kind: unreachable, detail: "a firewall or proxy refuses the request"}
	}
	if c.runner != "" {
		said.Message = strings.ReplaceAll(said.Message, c.runner, "NAME")
	}
	_, credential, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	return &callError{
		call: c, kind: answered, status: answer.status, exception: said.TypeName,
		detail: t.account.secrets.quotable(said.Message, credential),
	}
}

func (r reply) response(req *http.Request) *http.Response {
	// go-github would keep a limit of its own from this, blind to resources and to GitHub's clock.
	r.header.Del(headerReset)
	return &http.Response{
		StatusCode: r.status, Header: r.header, Request: req,
		Body: io.NopCloser(bytes.NewReader(r.body)), ContentLength: int64(len(r.body)),
	}
}

// onOurClock converts a time that a reply states, using the reply's Date, so that a skewed clock does no harm.
func onOurClock(theirs time.Time, header http.Header, now time.Time) time.Time {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return theirs
	}
	return now.Add(theirs.Sub(date))
}

// roundTripper makes an http.RoundTripper of a function.
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }
