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

	// deliveryTimeout is how long GitHub waits for an answer.
	deliveryTimeout = 10 * time.Second
	idleTimeout     = 2 * time.Minute
	// shutdownTimeout may cut a delivery off, which a poll then repairs.
	shutdownTimeout = 5 * time.Second
	maxHeaderBytes  = 32 << 10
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
	// Gate, if it is set, stands before Deliver.
	Gate *Gate
}

// NewServer returns a server that holds its port. It runs on every replica, since the Service may pick any.
func NewServer(options Options) (*manager.Server, error) {
	// With no secret, the dispatcher would accept anything.
	if strings.TrimSpace(options.Secret) == "" {
		return nil, errors.New("webhooks need a secret: set GITHUB_WEBHOOK_SECRET, or turn them off with --webhook-addr=0")
	}
	listener, err := net.Listen("tcp", options.Addr)
	if err != nil {
		return nil, fmt.Errorf("listening for webhooks on --webhook-addr %q: %w", options.Addr, err)
	}
	dispatcher := githubapp.NewEventDispatcher([]githubapp.EventHandler{eventHandler(options.Deliver)}, options.Secret,
		// The signature has been checked, so the error is in the content.
		githubapp.WithErrorCallback(func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, demand.ClipText(err.Error()), http.StatusBadRequest)
		}))
	routes := http.NewServeMux()
	routes.Handle("POST "+Path, verifying(options.Secret, onLeader(options.Leader, options.Gate.guard(dispatcher))))
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })

	bounded := &boundedListener{Listener: listener}
	return &manager.Server{
		Name: "webhooks", Listener: bounded, ShutdownTimeout: new(shutdownTimeout),
		Server: &http.Server{
			Handler: closingUnlessSigned(routes), DisableGeneralOptionsHandler: true,
			ConnState: bounded.onConnState, MaxHeaderBytes: maxHeaderBytes,
			ReadTimeout: deliveryTimeout, WriteTimeout: 2 * deliveryTimeout, IdleTimeout: idleTimeout,
		},
	}, nil
}

// closingUnlessSigned closes the connection after an answer, unless verifying has undone that. The boundedListener
// does not charge for an idle connection.
func closingUnlessSigned(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		next.ServeHTTP(w, r)
	})
}

// eventHandler parses the dispatcher's events, and passes on those that bear on demand.
type eventHandler func(Delivery)

func (eventHandler) Handles() []string { return []string{eventWorkflowJob, eventCheckRun, eventPing} }

func (deliver eventHandler) Handle(_ context.Context, event, deliveryID string, body []byte) error {
	d, relevant, err := parseDelivery(event, deliveryID, body)
	if relevant {
		deliver(d)
	}
	return err
}
