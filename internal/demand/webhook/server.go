// Package webhook receives GitHub's webhook deliveries, verifies them and passes them to the leader.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/palantir/go-githubapp/githubapp"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/runneroperator/runner-operator/internal/demand"
)

const (
	// Path is where GitHub sends deliveries.
	Path = "/webhook"

	// webhookTimeout is how long GitHub waits for an answer.
	webhookTimeout        = 10 * time.Second
	webhookIdleTimeout    = 2 * time.Minute
	webhookShutdownWait   = 5 * time.Second
	maxWebhookHeaderBytes = 32 << 10
)

// Options configure the server.
type Options struct {
	// Addr is where to listen, such as ":8082".
	Addr string
	// Secret is the webhook's secret at GitHub.
	Secret string
	// Deliver takes each delivery that bears on demand. It is called on the leader only.
	Deliver func(Delivery)
	// Leader reports whether this replica leads, or else the host:port of the leader's webhook server, which is
	// empty while there is none. With no Leader, this replica leads.
	Leader func() (self bool, addr string)
}

// handler takes GitHub's deliveries on every replica, and applies them on the leader.
type handler struct {
	options    Options
	routes     *http.ServeMux
	verifier   *verifier
	dispatcher http.Handler
	forwarder  *http.Client
}

// NewServer returns a server that holds its port, and serves on every replica once it is started.
func NewServer(options Options) (*manager.Server, error) {
	// With no secret, the dispatcher would accept anything.
	if strings.TrimSpace(options.Secret) == "" {
		return nil, errors.New("webhooks need a secret: set GITHUB_WEBHOOK_SECRET, or turn them off with --webhook-addr=0")
	}
	listener, err := net.Listen("tcp", options.Addr)
	if err != nil {
		return nil, fmt.Errorf("listening for webhooks on --webhook-addr %q: %w", options.Addr, err)
	}
	s := &handler{
		options: options, routes: http.NewServeMux(), verifier: newVerifier(options.Secret), forwarder: newForwarder(),
		dispatcher: githubapp.NewEventDispatcher([]githubapp.EventHandler{deliveryHandler{options.Deliver}}, options.Secret,
			githubapp.WithErrorCallback(refuseMalformed)),
	}
	s.routes.HandleFunc("POST "+Path, s.receive)
	s.routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	return &manager.Server{
		Name: "webhooks", ShutdownTimeout: new(webhookShutdownWait),
		Server: &http.Server{
			Addr: options.Addr, Handler: s.routes, MaxHeaderBytes: maxWebhookHeaderBytes,
			ReadTimeout: webhookTimeout, WriteTimeout: 2 * webhookTimeout, IdleTimeout: webhookIdleTimeout,
		},
		Listener: listener,
	}, nil
}

func (s *handler) receive(w http.ResponseWriter, r *http.Request) {
	body, refused := s.verifier.verify(r)
	if refused != nil {
		http.Error(w, refused.advice, refused.status)
		return
	}
	if s.options.Leader != nil {
		if self, leader := s.options.Leader(); !self {
			s.forward(w, r, body, leader)
			return
		}
	}
	s.dispatcher.ServeHTTP(w, withBody(r, body))
}

// refuseMalformed answers the dispatcher's errors. The signature has been checked, so the fault is in the content.
func refuseMalformed(w http.ResponseWriter, _ *http.Request, err error) {
	http.Error(w, demand.ClipText(err.Error()), http.StatusBadRequest)
}

// deliveryHandler hands the dispatcher's events on.
type deliveryHandler struct {
	deliver func(Delivery)
}

func (deliveryHandler) Handles() []string {
	return []string{eventWorkflowJob, eventCheckRun, eventPing}
}

func (h deliveryHandler) Handle(_ context.Context, event, deliveryID string, payload []byte) error {
	d, relevant, err := parseDelivery(event, deliveryID, payload)
	if relevant {
		h.deliver(d)
	}
	return err
}
