package kube_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/internal/kube"
)

// slowServer answers each request after the time at the end of its path, such as 20ms.
type slowServer struct {
	limited             http.RoundTripper
	received, inFlight  atomic.Int32
	lostLease, overflow atomic.Bool
}

func newSlowServer() *slowServer {
	s := &slowServer{}
	s.limited = kube.LimitWrites(func() bool { return !s.lostLease.Load() })(s)
	return s
}

func (s *slowServer) RoundTrip(request *http.Request) (*http.Response, error) {
	s.received.Add(1)
	if s.inFlight.Add(1) > 64 {
		s.overflow.Store(true)
	}
	defer s.inFlight.Add(-1)
	latency, err := time.ParseDuration(path.Base(request.URL.Path))
	select {
	case <-time.After(latency):
	case <-request.Context().Done():
	}
	return &http.Response{Body: http.NoBody}, err
}

// call returns how long a request waited for its turn.
func (s *slowServer) call(ctx context.Context, method string, latency time.Duration) (time.Duration, error) {
	began := time.Now()
	response, err := s.limited.RoundTrip(httptest.NewRequestWithContext(ctx, method, "/api/v1/namespaces/ci/pods/"+latency.String(), nil))
	if err == nil {
		err = response.Body.Close()
	}
	return time.Since(began) - latency, err
}

// flood sends writes in the background. They end with the test.
func (s *slowServer) flood(ctx context.Context, writes int, latency time.Duration) {
	for range writes {
		go func() { _, _ = s.call(ctx, http.MethodPatch, latency) }()
	}
	synctest.Wait()
}

func TestAFloodOfWritesReachesTheAPIServerAFewAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowServer()
		s.flood(t.Context(), 1000, 200*time.Millisecond)
		s.flood(kube.ForStart(t.Context()), 1000, 200*time.Millisecond)
		time.Sleep(15 * time.Second)
		if got := s.received.Load(); got != 2000 || s.overflow.Load() {
			t.Errorf("%d writes arrived, and more than 64 at once: %t", got, s.overflow.Load())
		}
	})
}

func TestHowLongARequestWaitsBehindOtherWrites(t *testing.T) {
	tests := []struct {
		name            string
		ahead           int
		latency, atMost time.Duration
		method          string
		start           bool
	}{
		{"a read never waits", 1000, 200 * time.Millisecond, 0, http.MethodGet, false},
		{"a start does not wait for other writes", 1000, 200 * time.Millisecond, 0, http.MethodPost, true},
		{"fifty writes that hang hold one up for under a second", 50, time.Hour, 750 * time.Millisecond, http.MethodPatch, false},
		{"two hundred do so for three seconds", 200, time.Hour, 3 * time.Second, http.MethodPatch, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, ctx := newSlowServer(), t.Context()
				s.flood(ctx, tt.ahead, tt.latency)
				if tt.start {
					ctx = kube.ForStart(ctx)
				}
				if waited, err := s.call(ctx, tt.method, time.Millisecond); err != nil || waited > tt.atMost {
					t.Errorf("it waited %s, and ended with %v", waited, err)
				}
			})
		})
	}
}

func TestWritesThatHangStopCountingWhileOthersGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowServer()
		s.flood(t.Context(), 15, time.Hour)
		s.flood(t.Context(), 1000, 90*time.Millisecond)
		time.Sleep(1900 * time.Millisecond)
		before := s.inFlight.Load()
		time.Sleep(200 * time.Millisecond)
		if after := s.inFlight.Load(); before != 16 || after != 15+16 {
			t.Errorf("%d writes were in flight before two seconds and %d after, want 16 and 31", before, after)
		}
	})
}

func TestAWaitingWriteIsNotSentOnceTheLeaseHasLapsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowServer()
		s.flood(t.Context(), 16, 200*time.Millisecond)
		time.AfterFunc(100*time.Millisecond, func() { s.lostLease.Store(true) })
		if _, err := s.call(t.Context(), http.MethodPost, 0); err == nil || s.received.Load() != 16 {
			t.Errorf("%d writes arrived, and the last ended with %v", s.received.Load(), err)
		}
	})
}

func TestSlowWritesInOneNamespaceBarelyDelayAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ctx := newSlowServer(), kube.ForStart(t.Context())
		for i := range 200 {
			s.flood(ctx, 1, time.Duration(100+i*37%140)*time.Millisecond)
		}
		began := time.Now()
		response, err := s.limited.RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodPost, "/api/v1/namespaces/other/pods/0s", nil))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if waited := time.Since(began); waited > 200*time.Millisecond {
			t.Errorf("it waited %s", waited)
		}
	})
}
