package fakegithub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// FaultKind is what goes wrong. The zero value answers Fault.Status with an error body.
type FaultKind string

// The kinds of fault. CutBody, LoseReply, ForeignLink and OmitField let the request take effect; the rest do not.
const (
	Hang           FaultKind = "hang"            // no reply until the client gives up, Duration passes or the fault is removed
	DropConnection FaultKind = "drop-connection" // at once, as by a firewall
	OmitField      FaultKind = "omit-field"      // the reply lacks the top-level JSON field Field
	CutBody        FaultKind = "cut-body"        // the connection drops halfway through the body
	NotJSON        FaultKind = "not-json"        // an HTML page; Status defaults to 200
	LoseReply      FaultKind = "lose-reply"      // the connection drops; with a Status, that is answered instead
	PrimaryLimit   FaultKind = "primary-limit"   // remaining 0, resetting after Duration (a minute); Status defaults to 403
	SecondaryLimit FaultKind = "secondary-limit" // with retry-after if Duration is set; Status defaults to 403
	EchoCredential FaultKind = "echo-credential" // the error quotes the credential; Status defaults to 401
	Redirect       FaultKind = "redirect"        // to URL plus the request's path; Status defaults to 307
	ForeignLink    FaultKind = "foreign-link"    // the next page is said to be at URL plus the request's path
)

// Fault is a rule that makes requests fail. Empty fields match everything but runners' own traffic.
type Fault struct {
	Method     string
	Host       string // host:port, such as Server.BrokerAddr
	Path       string // a part of the path
	Operation  string
	Credential string

	Count       int     // how many requests it applies to; default: all
	Probability float64 // default: always

	Kind     FaultKind
	Status   int // default 500
	Message  string
	Duration time.Duration
	URL      string
	Field    string

	removed context.Context
}

type fault struct {
	Fault
	remove context.CancelFunc
	hits   int
}

// AddFault adds a rule, and returns a function that removes it. The oldest matching rule applies.
func (s *Server) AddFault(rule Fault) (remove func()) {
	defer s.lock()()
	f := &fault{Fault: rule}
	f.removed, f.remove = context.WithCancel(s.ctx)
	s.faults = append(s.faults, f)
	return func() {
		defer s.lock()()
		f.remove()
		s.faults = slices.DeleteFunc(s.faults, func(other *fault) bool { return other == f })
	}
}

// ClearFaults removes every rule.
func (s *Server) ClearFaults() {
	defer s.lock()()
	for _, f := range s.faults {
		f.remove()
	}
	s.faults = nil
}

func (s *Server) faultFor(r Request) *Fault {
	for _, f := range s.faults {
		if f.matches(r) && (f.Count == 0 || f.hits < f.Count) && (f.Probability == 0 || s.chance(f.Probability)) {
			f.hits++
			return &f.Fault
		}
	}
	return nil
}

func (f *Fault) matches(r Request) bool {
	return cmp.Or(f.Method, r.Method) == r.Method && cmp.Or(f.Operation, r.Operation) == r.Operation &&
		cmp.Or(f.Credential, r.Credential) == r.Credential && cmp.Or(f.Host, r.Host) == r.Host && strings.Contains(r.Path, f.Path)
}

func (f *Fault) afterEffect() bool {
	return f.Kind == CutBody || f.Kind == LoseReply || f.Kind == ForeignLink || f.Kind == OmitField
}

// applyFault rewrites a reply. Status 0 drops the connection.
func (s *Server) applyFault(f *Fault, r *http.Request, c *call, out *buffer) {
	now := time.Now().Add(s.Settings().ClockSkew)
	out.header.Set("Date", now.UTC().Format(http.TimeFormat))
	switch f.Kind {
	case CutBody:
	case DropConnection:
		out.status = 0
	case OmitField:
		var fields map[string]json.RawMessage
		if json.Unmarshal(out.Bytes(), &fields) == nil {
			delete(fields, f.Field)
			out.Reset()
			reply{out.status, fields}.write(out)
		}
	case Hang:
		// The server notices that a client has left only once the body is read.
		_, _ = io.Copy(io.Discard, r.Body)
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(f.removed, cancel)()
		sleep(ctx, cmp.Or(f.Duration, 24*time.Hour))
		out.status = 0
	case LoseReply:
		out.Reset()
		out.status = 0
		if f.Status != 0 {
			failure(f.Status, http.StatusText(f.Status)).write(out)
		}
	case NotJSON:
		out.header.Set("Content-Type", "text/html")
		out.status = cmp.Or(f.Status, http.StatusOK)
		out.WriteString("<html><body><h1>Down for maintenance</h1></body></html>")
	case PrimaryLimit:
		c.entry.RateLimited, c.entry.RetryAt = true, time.Now().Add(cmp.Or(f.Duration, time.Minute))
		setRateHeaders(out.header, coreResource, 5000, 5000, now.Add(cmp.Or(f.Duration, time.Minute)))
		primaryRefusal(cmp.Or(f.Status, http.StatusForbidden)).write(out)
	case SecondaryLimit:
		c.entry.RateLimited, c.entry.RetryAt = true, time.Now().Add(cmp.Or(f.Duration, time.Minute))
		setRetryAfter(out.header, f.Duration)
		secondaryRefusal(cmp.Or(f.Status, http.StatusForbidden)).write(out)
	case EchoCredential:
		failure(cmp.Or(f.Status, http.StatusUnauthorized), "Bad credentials: "+r.Header.Get("Authorization")).write(out)
	case Redirect:
		out.header.Set("Location", f.URL+r.URL.RequestURI())
		failure(cmp.Or(f.Status, http.StatusTemporaryRedirect), "Moved").write(out)
	case ForeignLink:
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		out.header.Set("Link", fmt.Sprintf(`<%s%s?page=%d>; rel="next"`, f.URL, r.URL.EscapedPath(), max(page, 1)+1))
	default:
		status := cmp.Or(f.Status, http.StatusInternalServerError)
		setRetryAfter(out.header, f.Duration)
		failure(status, cmp.Or(f.Message, http.StatusText(status))).write(out)
	}
}
