package fakegithub

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

const apiPrefix = "/api/v3"

// object is a JSON object in a reply.
type object = map[string]any

// call is one request on its way through the server.
type call struct {
	*http.Request
	replyLost bool // a fault will drop or cut the reply
	entry     Request
	header    http.Header // of the reply
	body      []byte
	token     *token
	scope     *scope
	rateLimit *rateLimit // holds one of its concurrent requests
}

type callKey struct{}

type reply struct {
	status int
	body   any
}

func (c *call) decode(into any) bool { return json.Unmarshal(c.body, into) == nil }

func (c *call) id(name string) int64 {
	id, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return id
}

// route serves a pattern with a handler that runs under the lock.
func (s *Server) route(pattern, operation string, handle func(*call) reply) {
	s.operations[pattern] = operation
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := r.Context().Value(callKey{}).(*call)
		c.Request, c.header = r, w.Header()
		c.body, _ = io.ReadAll(io.LimitReader(r.Body, 4<<20))
		out := func() reply {
			defer s.lock()()
			if s.misdirected(r) {
				return notFound()
			}
			return handle(c)
		}()
		out.write(w)
	})
}

func (out reply) write(w http.ResponseWriter) {
	if out.body == nil {
		w.WriteHeader(out.status)
		return
	}
	body, ok := out.body.(json.RawMessage)
	if !ok {
		body, _ = json.Marshal(out.body)
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(out.status)
	_, _ = w.Write(body)
}

// buffer holds a reply back, so that it can be delayed or altered.
type buffer struct {
	header http.Header
	status int
	bytes.Buffer
}

func (b *buffer) Header() http.Header    { return b.header }
func (b *buffer) WriteHeader(status int) { b.status = status }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.Host, "api.") && !strings.HasPrefix(r.URL.Path, apiPrefix) {
		r.URL.Path, r.URL.RawPath = apiPrefix+r.URL.Path, "" // as api.github.com
	}
	c := s.newCall(r)
	r = r.WithContext(context.WithValue(r.Context(), callKey{}, c))
	f, latency := s.begin(c)
	if c.entry.Operation == opConnect {
		s.end(c)
		s.mux.ServeHTTP(w, r)
		return
	}
	out := &buffer{header: w.Header(), status: http.StatusOK}
	func() {
		defer s.end(c)
		if c.entry.Operation != OpPoll {
			sleep(r.Context(), latency/2)
		}
		if f == nil || f.afterEffect() {
			s.inner.ServeHTTP(out, r)
		}
		if f != nil {
			s.applyFault(f, r, c, out)
		}
		sleep(r.Context(), latency/2)
		c.entry.Status = out.status
	}()
	deliver(w, out, f != nil && f.Kind == CutBody)
}

func deliver(w http.ResponseWriter, out *buffer, cut bool) {
	if out.status == 0 {
		panic(http.ErrAbortHandler)
	}
	body := out.Bytes()
	if len(body) > 0 {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	w.WriteHeader(out.status)
	if cut {
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	_, _ = w.Write(body)
}

func (s *Server) newCall(r *http.Request) *call {
	_, pattern := s.mux.Handler(r)
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return &call{Request: r, entry: Request{
		Time: time.Now(), Method: r.Method, Host: r.Host, Path: strings.TrimPrefix(r.URL.EscapedPath(), apiPrefix),
		Query: r.URL.RawQuery, Operation: s.operations[pattern], Credential: credential, UserAgent: r.UserAgent(),
		FromRunner: r.UserAgent() == wire.UserAgent || strings.HasPrefix(r.URL.Path, wire.Prefix),
	}}
}

// RunnerClient returns a client for runners. Whatever host a request names, it goes to this server.
func (s *Server) RunnerClient() *http.Client { return &http.Client{Transport: redirector{s}} }

// RunnerHosts counts the requests through RunnerClient by the host that they named.
func (s *Server) RunnerHosts() map[string]int {
	defer s.lock()()
	return maps.Clone(s.hosts)
}

type redirector struct{ s *Server }

func (d redirector) RoundTrip(r *http.Request) (*http.Response, error) {
	d.s.mu.Lock()
	d.s.hosts[r.URL.Host]++
	d.s.mu.Unlock()
	r = r.Clone(r.Context())
	r.Host, r.URL.Host, r.URL.Scheme = r.URL.Host, d.s.Addr, d.s.scheme()
	r.Header.Set("User-Agent", wire.UserAgent)
	return d.s.transport.RoundTrip(r)
}
