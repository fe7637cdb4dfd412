// Command fakegithub runs the fake GitHub, with its admin API on a second port.
package main

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os/signal"
	"syscall"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakegithub/admin"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var options fakegithub.Options
	flag.StringVar(&options.Addr, "addr", "127.0.0.1:8080", "where to serve GitHub")
	flag.StringVar(&options.PublicURL, "public-url", "", "the web address that clients use, if not --addr")
	adminAddr := flag.String("admin-addr", "127.0.0.1:8081", "where to serve the admin API and /healthz, over plain HTTP")
	certFile := flag.String("tls-cert", "", "PEM certificate file; GitHub is then served over TLS")
	keyFile := flag.String("tls-key", "", "PEM key file")
	flag.Parse()
	if *certFile+*keyFile != "" {
		certificate, err := tls.LoadX509KeyPair(*certFile, *keyFile)
		if err != nil {
			return fmt.Errorf("reading --tls-cert and --tls-key: %w", err)
		}
		options.Certificate = &certificate
	}
	gh, err := fakegithub.Listen(options)
	if err != nil {
		return err
	}
	defer gh.Close()
	listener, err := net.Listen("tcp", *adminAddr)
	if err != nil {
		return fmt.Errorf("listening on --admin-addr: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	server := &http.Server{Handler: admin.Handler(gh), ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Printf("fake GitHub at %s, admin API at http://%s", gh.URL, listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Close()
	}
}
