package github

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"
)

// callError is a failed call. Clients share it, and each turns it into a Problem that names its own Secret.
type callError struct {
	call call
	kind errorKind
	// host is where the request went. It is empty if that is not known.
	host string
	// status and exception are set when GitHub answered. Only the scale set service names exceptions.
	status    int
	exception string
	// detail is safe to show, and the same each time.
	detail  string
	retryAt time.Time
}

type errorKind int

const (
	answered errorKind = iota
	cancelled
	timedOut
	unreachable
	untrusted
	malformed
	limited
	registrationsLimited
	rateLimitLow
)

func (f *callError) Error() string { return "GitHub failed while " + f.call.op.doing }

// is reports whether GitHub answered op with status. The failure of a sign-in on the way to op does not count.
func (f *callError) is(op *operation, status int) bool {
	return f != nil && f.call.op == op && f.status == status
}

// denied reports whether GitHub turned the credentials away.
func (f *callError) denied() bool {
	return f != nil && (f.status == http.StatusUnauthorized || f.status == http.StatusForbidden || f.status == http.StatusNotFound)
}

func (f *callError) threw(exception string) bool {
	return f != nil && strings.Contains(f.exception, exception)
}

// same reports whether two errors, either of which may be nil, would be reported alike.
func (f *callError) same(other *callError) bool {
	return f == other || f != nil && other != nil && *f == *other
}

// errorIn returns the callError inside err. The transport reports all that goes wrong on the way, so any other error is a
// library's complaint about a reply, whose text may quote that reply and is dropped.
func errorIn(c call, err error) *callError {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*callError](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return networkError(c, err)
	}
	return unexpectedReply(c)
}

var (
	errIncomplete   = errors.New("the reply lacks a part")
	errProxyRefused = errors.New("the proxy refused to connect")
)

func unexpectedReply(c call) *callError {
	return &callError{call: c, kind: malformed, detail: "its reply is not what GitHub's API sends"}
}

// networkError names the kind of err and drops its text, which holds ports and addresses that change.
func networkError(c call, err error) *callError {
	f := &callError{call: c, kind: unreachable, detail: "the connection broke"}
	netErr, isNet := errors.AsType[net.Error](err)
	opErr, isOp := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.Canceled):
		f.kind, f.detail = cancelled, "the call was cancelled"
	case isOp && opErr.Op == "proxyconnect":
		f.detail = "the proxy cannot be reached"
	case errors.Is(err, errProxyRefused):
		f.detail = "the proxy refuses to connect to it"
	case has[*net.DNSError](err):
		f.detail = "its name does not resolve"
	case isNet && netErr.Timeout():
		f.kind, f.detail = timedOut, "no answer came in time"
	case has[x509.UnknownAuthorityError](err):
		f.kind, f.detail = untrusted, "its certificate is signed by an unknown authority"
	case has[*tls.CertificateVerificationError](err):
		f.detail = "its certificate has expired or is for another name"
	case has[tls.RecordHeaderError](err):
		f.detail = "it does not speak TLS"
	case errors.Is(err, syscall.ECONNREFUSED):
		f.detail = "the connection was refused"
	}
	return f
}

func has[E error](err error) bool {
	var target E
	return errors.As(err, &target)
}
