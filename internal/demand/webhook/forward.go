package webhook

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
)

const (
	// headerForwarded keeps two replicas that each take the other for the leader from passing a delivery around.
	headerForwarded = "X-Runner-Operator-Forwarded"

	// forwardTimeout leaves time to answer GitHub.
	forwardTimeout     = webhookTimeout / 2
	forwardConnections = 32
	// forwardIdleTimeout is under the leader's, so that no delivery is sent on a connection that it is closing.
	forwardIdleTimeout = time.Minute
)

// newForwarder returns a client that uses no proxy and follows no redirect.
func newForwarder() *http.Client {
	return &http.Client{
		Timeout:       forwardTimeout,
		Transport:     &http.Transport{MaxIdleConnsPerHost: forwardConnections, IdleConnTimeout: forwardIdleTimeout},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// forward passes a verified delivery to the leader, which verifies it again, and passes the answer back.
func (s *handler) forward(w http.ResponseWriter, r *http.Request, body []byte, leader string) {
	const repair = ": the next poll finds the job"
	if leader == "" || r.Header.Get(headerForwarded) != "" {
		http.Error(w, "the operator has no leader at the moment"+repair, http.StatusServiceUnavailable)
		return
	}
	answer, err := s.sendTo(leader, r, body)
	if err != nil {
		http.Error(w, "the operator's leader did not answer"+repair, http.StatusServiceUnavailable)
		return
	}
	defer answer.Body.Close()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(answer.StatusCode)
	_, _ = io.Copy(w, io.LimitReader(answer.Body, 2*demand.MaxTextBytes)) // The status is what counts.
}

func (s *handler) sendTo(leader string, r *http.Request, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, "http://"+leader+Path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"Content-Type", "X-GitHub-Event", "X-GitHub-Delivery", headerSignature} {
		request.Header.Set(name, r.Header.Get(name))
	}
	request.Header.Set(headerForwarded, "1")
	return s.forwarder.Do(request)
}
