package rig

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
)

// Request is one request of an operator to the API server.
type Request struct {
	// Operator is the Name of the operator that sent it.
	Operator string
	// Verb is as in RBAC: get, list, watch, create, update, patch or delete. For a dry run it is VerbDryRun.
	Verb string
	// Resource includes the subresource, as in githubactionrunners/status. It is empty for discovery.
	Resource        string
	Namespace, Name string
	// Status is the code that the operator got: 0 until then, and for ever if the reply was lost.
	Status int
	// At is when it reached the proxy.
	At time.Time
}

// VerbDryRun keeps a dry run from meeting a fault that is meant for the real request.
const VerbDryRun = "dry-run"

// IsWrite reports whether the request asks for a change to what is stored. A dry run counts, since it costs as much admission.
func (r Request) IsWrite() bool {
	return !slices.Contains([]string{"get", "list", "watch"}, r.Verb) && !strings.HasSuffix(r.Resource, "reviews")
}

// Match selects requests. An empty field matches anything.
type Match struct {
	Operator, Verb, Resource, Namespace, Name string
}

func (m Match) matches(r Request) bool {
	same := func(want, got string) bool { return want == "" || want == got }
	return same(m.Operator, r.Operator) && same(m.Verb, r.Verb) && same(m.Resource, r.Resource) &&
		same(m.Namespace, r.Namespace) && same(m.Name, r.Name)
}

// Proxy stands between operators and the API server, to count their requests and to make them fail.
type Proxy struct {
	server   *httptest.Server
	upstream *httputil.ReverseProxy

	mu       sync.Mutex
	requests []*Request
	faults   []*Injection
	watches  map[*Request]context.CancelFunc
}

// newProxy forwards requests with the permissions of the given user. It speaks TLS and HTTP/2, as the API server does.
func newProxy(user *rest.Config) (*Proxy, error) {
	target, err := url.Parse(user.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(user)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{watches: map[*Request]context.CancelFunc{}}
	p.upstream = &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
		// An API server that is down gives no answer at all.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, quiet
	p.server.StartTLS()
	return p, nil
}

// Config returns the client settings that lead through the proxy, for a client with this name.
func (p *Proxy) Config(operator string) *rest.Config {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return &rest.Config{Host: p.server.URL, QPS: -1, BearerToken: operator, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
}

func (p *Proxy) close() {
	_ = p.server.Config.Close() // Open watches would hold up a gentle close.
	p.server.Close()
}

var requestInfo = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	info, err := requestInfo.NewRequestInfo(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	seen := Request{
		Operator:  strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		Verb:      info.Verb,
		Resource:  strings.TrimSuffix(info.Resource+"/"+info.Subresource, "/"),
		Namespace: info.Namespace,
		Name:      info.Name,
		At:        time.Now(),
	}
	if r.URL.Query().Has("dryRun") {
		seen.Verb = VerbDryRun
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()

	entry := new(seen)
	p.mu.Lock()
	p.requests = append(p.requests, entry)
	if seen.Verb == "watch" {
		p.watches[entry] = cancel
	}
	fault := p.faultFor(seen)
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, entry)
	}()

	fault.serve(&statusWriter{w, p, entry}, r.WithContext(ctx), seen, p.upstream)
}

// statusWriter records the status of a reply.
type statusWriter struct {
	http.ResponseWriter
	proxy *Proxy
	entry *Request
}

func (w *statusWriter) WriteHeader(status int) {
	w.proxy.mu.Lock()
	w.entry.Status = status
	w.proxy.mu.Unlock()
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets a watch be flushed.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Requests returns the matching requests since the last Reset, oldest first.
func (p *Proxy) Requests(match Match) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	var found []Request
	for _, r := range p.requests {
		if match.matches(*r) {
			found = append(found, *r)
		}
	}
	return found
}

// Writes returns the writes since the last Reset, the lease aside.
func (p *Proxy) Writes() []Request {
	return slices.DeleteFunc(p.Requests(Match{}), func(r Request) bool { return !r.IsWrite() || r.Resource == "leases" })
}

// Counts returns the number of requests since the last Reset, under keys such as "create pods".
func (p *Proxy) Counts() map[string]int {
	counts := map[string]int{}
	for _, r := range p.Requests(Match{}) {
		counts[strings.TrimSpace(r.Verb+" "+r.Resource)]++
	}
	return counts
}

// Reset forgets the requests so far.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = nil
}

// DropWatches cuts every open watch.
func (p *Proxy) DropWatches() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cancel := range p.watches {
		cancel()
	}
}

// CutConnections drops every connection of the operators. A request that a Fault's Delay holds back still reaches
// the API server.
func (p *Proxy) CutConnections() { p.server.CloseClientConnections() }
