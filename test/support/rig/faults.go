package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Fault is what the proxy does to matching requests, in the order of these fields. Of several faults that match
// a request, the first injected acts.
type Fault struct {
	Match Match
	// Skip lets so many matching requests pass first.
	Skip int
	// Times is how often the fault strikes. Zero means until it is removed.
	Times int

	// Before runs before the API server sees the request, which waits for it.
	Before func(Request)
	// Delay holds the request back. It goes on even if the operator has stopped waiting.
	Delay time.Duration
	// Refuse answers with this status code, in the API server's form, and passes nothing on.
	Refuse int
	// Message replaces the usual text of that error.
	Message string
	// Lag holds back each piece of a watch, so that the operator's cache goes stale. It holds for the life of watches
	// opened from now on: follow both Inject and Remove with DropWatches.
	Lag time.Duration
	// StaleAt answers as an API server whose watch cache stopped at this resourceVersion: a list that accepts cached
	// data shows that moment, and a watch brings nothing. Follow Remove with DropWatches.
	StaleAt string
	// After runs once the request has had its effect, before the operator hears of it. Watches are exempt.
	After func(Request)
	// LoseReply breaks off the exchange once the request has had its effect. Watches are exempt.
	LoseReply bool
}

// Injection is a fault in force.
type Injection struct {
	proxy         *Proxy
	fault         Fault
	skipped, hits int
}

// Inject puts a fault in force.
func (p *Proxy) Inject(fault Fault) *Injection {
	p.mu.Lock()
	defer p.mu.Unlock()
	injection := &Injection{proxy: p, fault: fault}
	p.faults = append(p.faults, injection)
	return injection
}

// Hits returns how often the fault has struck.
func (i *Injection) Hits() int {
	i.proxy.mu.Lock()
	defer i.proxy.mu.Unlock()
	return i.hits
}

// Remove ends the fault.
func (i *Injection) Remove() {
	i.proxy.mu.Lock()
	defer i.proxy.mu.Unlock()
	i.proxy.faults = slices.DeleteFunc(i.proxy.faults, func(other *Injection) bool { return other == i })
}

// faultFor returns the fault that strikes the request, or the zero one. The caller holds the lock.
func (p *Proxy) faultFor(r Request) Fault {
	for _, i := range p.faults {
		switch {
		case !i.fault.Match.matches(r), i.fault.Times > 0 && i.hits >= i.fault.Times:
		case i.skipped < i.fault.Skip:
			i.skipped++
		default:
			i.hits++
			return i.fault
		}
	}
	return Fault{}
}

func (f Fault) serve(w http.ResponseWriter, r *http.Request, seen Request, upstream http.Handler) {
	watch := seen.Verb == "watch"
	if !watch && (f.Before != nil || f.Delay > 0) {
		r = detach(r)
	}
	if f.Before != nil {
		f.Before(seen)
	}
	time.Sleep(f.Delay)

	switch {
	case f.Refuse != 0:
		f.refuse(w, r, seen)
	case f.StaleAt != "":
		f.serveStale(w, r, seen, upstream)
	case watch && f.Lag > 0:
		upstream.ServeHTTP(laggingWriter{w, f.Lag}, r)
	case watch || f.After == nil && !f.LoseReply:
		upstream.ServeHTTP(w, r)
	default:
		reply := httptest.NewRecorder()
		upstream.ServeHTTP(reply, r)
		if seen.Status = reply.Code; f.After != nil {
			f.After(seen)
		}
		if f.LoseReply {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}
}

func (f Fault) serveStale(w http.ResponseWriter, r *http.Request, seen Request, upstream http.Handler) {
	query := r.URL.Query()
	switch {
	case query.Get("sendInitialEvents") == "true":
		// A streamed list is never stale. A client falls back on a plain list where the server has none.
		Fault{Refuse: http.StatusUnprocessableEntity}.refuse(w, r, seen)
		return
	case seen.Verb == "watch":
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	case seen.Verb == "list" && query.Get("resourceVersion") == "0":
		query.Set("resourceVersion", f.StaleAt)
		query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
		r.URL.RawQuery = query.Encode()
	}
	upstream.ServeHTTP(w, r)
}

// detach lets a request outlive its sender, as one on the wire does.
func detach(r *http.Request) *http.Request {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	// ReverseProxy falls back on watching the connection if the context can never end.
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	time.AfterFunc(10*time.Minute, cancel)
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return r
}

func (f Fault) refuse(w http.ResponseWriter, r *http.Request, seen Request) {
	resource := schema.GroupResource{Resource: seen.Resource}
	status := apierrors.NewGenericServerResponse(f.Refuse, r.Method, resource, seen.Name, "refused by the test", 0, false).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	if f.Message != "" {
		status.Message = f.Message
	}
	if f.Refuse == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.Refuse)
	_ = json.NewEncoder(w).Encode(status)
}

type laggingWriter struct {
	http.ResponseWriter
	lag time.Duration
}

func (w laggingWriter) Write(data []byte) (int, error) {
	time.Sleep(w.lag)
	return w.ResponseWriter.Write(data)
}

// Unwrap lets the watch be flushed.
func (w laggingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
