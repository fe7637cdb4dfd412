package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	hookSecret = "a secret of the webhook"

	mediaJSON = "application/json"
	mediaForm = "application/x-www-form-urlencoded"

	queuedPayload = `{"action":"queued","workflow_job":{"id":1,"run_id":2,"status":"queued","labels":["ci"]},` +
		`"repository":{"full_name":"acme/web","html_url":"https://git.test/acme/web"}}`
)

// hookRequest is a delivery, which a test may spoil before it is sent.
type hookRequest struct {
	method, path string
	header       http.Header
	body         io.Reader
}

func hexMAC(algorithm func() hash.Hash, secret, body string) string {
	mac := hmac.New(algorithm, []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func signedHook(event, mediaType, body string) hookRequest {
	header := http.Header{}
	header.Set("Content-Type", mediaType)
	header.Set("X-GitHub-Event", event)
	header.Set("X-Hub-Signature", "sha1="+hexMAC(sha1.New, hookSecret, body))
	header.Set(headerSignature, "sha256="+hexMAC(sha256.New, hookSecret, body))
	return hookRequest{http.MethodPost, Path, header, strings.NewReader(body)}
}

func jobHook(body string) hookRequest { return signedHook(eventWorkflowJob, mediaJSON, body) }

func (h hookRequest) with(name, value string) hookRequest {
	h.header.Set(name, value)
	return h
}

func (h hookRequest) to(method, path string) hookRequest {
	h.method, h.path = method, path
	return h
}

func (h hookRequest) chunked() hookRequest {
	h.body = io.MultiReader(h.body)
	return h
}

func (h hookRequest) send(t *testing.T, addr string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), h.method, "http://"+addr+h.path, h.body)
	if err != nil {
		t.Fatal(err)
	}
	// Waiting for leave to send keeps an early error from cutting the connection under a large body.
	request.Header = h.with("Expect", "100-continue").header
	transport := &http.Transport{ExpectContinueTimeout: time.Minute}
	defer transport.CloseIdleConnections()
	answer, err := transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	return answer.StatusCode
}

func paddedPayload(size int) string {
	return queuedPayload + strings.Repeat(" ", size-len(queuedPayload))
}

// inbox counts the deliveries that a server has passed on.
type inbox struct{ atomic.Int32 }

func (i *inbox) Deliver(Delivery) { i.Add(1) }

func (i *inbox) count() int { return int(i.Load()) }

func startWebhooks(t *testing.T, received *inbox, leader func() (bool, string)) (addr string) {
	t.Helper()
	return serve(t, newTestServer(t, received, leader))
}

func newTestServer(t *testing.T, received *inbox, leader func() (bool, string)) *manager.Server {
	t.Helper()
	server, err := NewServer(Options{Addr: "127.0.0.1:0", Secret: hookSecret, Deliver: received.Deliver, Leader: leader})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Listener.Close() })
	if server.NeedLeaderElection() {
		t.Fatal("a replica that does not lead would not serve")
	}
	return server
}

func serve(t *testing.T, server *manager.Server) (addr string) {
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- server.Start(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return server.Listener.Addr().String()
}

func TestOnlyAValidAndSignedDeliveryChangesAnything(t *testing.T) {
	spoilt := func(old, replacement string) hookRequest {
		return jobHook(strings.Replace(queuedPayload, old, replacement, 1))
	}
	signed := func(signature string) hookRequest { return jobHook(queuedPayload).with(headerSignature, signature) }
	tests := []struct {
		name         string
		request      hookRequest
		status, jobs int
	}{
		{"JSON", jobHook(queuedPayload), 200, 1},
		{"JSON with a charset", signedHook(eventWorkflowJob, mediaJSON+"; charset=utf-8", queuedPayload), 200, 1},
		{"a form", signedHook(eventWorkflowJob, mediaForm, "payload="+url.QueryEscape(queuedPayload)), 200, 1},
		{"a body at the limit", jobHook(paddedPayload(MaxBodyBytes)), 200, 1},
		{"a body past the limit", jobHook(paddedPayload(MaxBodyBytes + 1)), 413, 0},
		{"the same with no length given", jobHook(paddedPayload(MaxBodyBytes + 1)).chunked(), 413, 0},
		{"no signature", signed("").with("X-Hub-Signature", ""), 401, 0},
		{"SHA-1 only", signed(""), 401, 0},
		{"SHA-1 in the header for SHA-256", signed("sha1=" + hexMAC(sha1.New, hookSecret, queuedPayload)), 401, 0},
		{"another secret", signed("sha256=" + hexMAC(sha256.New, "other", queuedPayload)), 401, 0},
		{"an empty signature", signed("sha256="), 401, 0},
		{"cut-off JSON", jobHook(queuedPayload[:50]), 400, 0},
		{"null", jobHook("null"), 400, 0},
		{"a form with no payload", signedHook(eventWorkflowJob, mediaForm, "a=b"), 400, 0},
		{"no job id", spoilt(`"id":1,`, ""), 400, 0},
		{"labels that are no list", spoilt(`["ci"]`, `"ci"`), 400, 0},
		{"a path for a repository", spoilt(`"acme/web"`, `"acme/.."`), 400, 0},
		{"no event", signedHook("", mediaJSON, queuedPayload), 400, 0},
		{"a malformed ping", signedHook(eventPing, mediaJSON, "{"), 400, 0},
		{"an event of no interest", signedHook("push", mediaJSON, queuedPayload), 202, 0},
		{"an action of the future", jobHook(strings.ReplaceAll(queuedPayload, "queued", "paused")), 200, 0},
		{"plain text", signedHook(eventWorkflowJob, "text/plain", queuedPayload), 415, 0},
		{"GET", jobHook(queuedPayload).to(http.MethodGet, Path), 405, 0},
		{"another path", jobHook(queuedPayload).to(http.MethodPost, "/"), 404, 0},
		{"a health check", jobHook("").to(http.MethodGet, "/healthz"), 200, 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			received := new(inbox)
			if status := tt.request.send(t, startWebhooks(t, received, nil)); status != tt.status || received.count() != tt.jobs {
				t.Errorf("status %d and %d jobs, want %d and %d", status, received.count(), tt.status, tt.jobs)
			}
		})
	}
}

func TestTheWebhookServerNeedsASecretAndItsPort(t *testing.T) {
	if _, err := NewServer(Options{Secret: "\n"}); err == nil || !strings.Contains(err.Error(), "GITHUB_WEBHOOK_SECRET") {
		t.Errorf("with no secret: %v", err)
	}
	_, err := NewServer(Options{Addr: startWebhooks(t, new(inbox), nil), Secret: hookSecret})
	if err == nil || !strings.Contains(err.Error(), "--webhook-addr") {
		t.Errorf("on a port that is taken: %v", err)
	}
}

func TestAFollowerPassesVerifiedDeliveriesToTheLeaderOnce(t *testing.T) {
	var leaderAddr atomic.Value
	var asked atomic.Int32
	followed := func() (bool, string) {
		asked.Add(1)
		return false, leaderAddr.Load().(string)
	}
	own, leaders := new(inbox), new(inbox)
	follower, leader := startWebhooks(t, own, followed), startWebhooks(t, leaders, func() (bool, string) { return true, "" })
	gone, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer gone.Close()
	go func() {
		if connection, err := gone.Accept(); err == nil {
			connection.Close()
		}
	}()
	for _, tt := range []struct {
		name, leader      string
		request           hookRequest
		status, hops, has int
	}{
		{"no leader", "", jobHook(queuedPayload), 503, 1, 0},
		{"a leader that hangs up", gone.Addr().String(), jobHook(queuedPayload), 503, 1, 0},
		{"a leader that has stepped down", follower, jobHook(queuedPayload), 503, 2, 0},
		{"a wrong signature", leader, jobHook(queuedPayload).with(headerSignature, "sha256=00"), 401, 0, 0},
		{"a malformed payload", leader, jobHook("{"), 400, 1, 0},
		{"a health check", "", jobHook("").to(http.MethodGet, "/healthz"), 200, 0, 0},
		{"a valid delivery", leader, signedHook(eventWorkflowJob, mediaForm, "payload="+url.QueryEscape(queuedPayload)), 200, 1, 1},
	} {
		leaderAddr.Store(tt.leader)
		status := tt.request.send(t, follower)
		if hops := int(asked.Swap(0)); status != tt.status || hops != tt.hops || leaders.count() != tt.has || own.count() != 0 {
			t.Errorf("%s: status %d after %d hops, with %d jobs on the leader and %d here; want %d, %d, %d and 0",
				tt.name, status, hops, leaders.count(), own.count(), tt.status, tt.hops, tt.has)
		}
	}
}

func FuzzParseDelivery(f *testing.F) {
	f.Add(queuedPayload)
	f.Add(strings.ReplaceAll(queuedPayload, `"queued"`, `"in_progress","runner_name":"ci-1","started_at":"2026-01-01T00:00:00Z"`))
	f.Add(strings.Replace(queuedPayload, "workflow_job", "check_run", 1))
	f.Fuzz(func(t *testing.T, payload string) {
		for _, event := range eventHandler(nil).Handles() {
			d, relevant, err := parseDelivery(event, "id", []byte(payload))
			if !relevant {
				continue
			}
			if err != nil || strings.Count(d.Repository, "/") != 1 || strings.ContainsAny(d.Repository, "?#%\\ \n") {
				t.Fatalf("parseDelivery() = %+v, %v", d, err)
			}
		}
	})
}
