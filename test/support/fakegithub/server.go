// Package fakegithub is a fake GitHub. Its URLs are laid out as a GitHub Enterprise Server's, so that it can run on
// loopback, but by default it behaves as github.com is reported to. Behavior has a switch for each fact that is
// uncertain, GHES is the second profile, and Settings and Fault reproduce GitHub's known faults.
//
//	gh := fakegithub.Start(t)
//	gh.AddOrg("acme")
//	token := gh.AddToken(fakegithub.TokenSpec{})
//	id := gh.QueueJob(fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Hold: true})
//	gh.ReleaseJob(id)
//
// Every method is safe for concurrent use, and returns copies.
package fakegithub

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Options are what cannot change once the server runs. The zero value serves HTTP on a free loopback port.
type Options struct {
	Addr        string
	Listener    net.Listener // served instead of Addr, such as one in memory for testing/synctest
	PublicURL   string       // the address in replies, where it differs from the one listened on
	Certificate *tls.Certificate
	Seed        uint64 // for everything that happens with a probability
	// DialWebhook opens the connections for deliveries. The default dials TCP.
	DialWebhook func(ctx context.Context, network, addr string) (net.Conn, error)
	// Middleware wraps GitHub's own behavior, inside latency and faults.
	Middleware func(http.Handler) http.Handler
}

// Server is a running fake.
type Server struct {
	URL    string // the web address
	APIURL string // URL + "/api/v3"
	Addr   string // host:port listened on
	// The scale set service and its queues have an address of their own, unless Options sets PublicURL or
	// Listener, or Addr is not on loopback.
	BrokerURL, BrokerAddr string

	http       *http.Server
	mux        *http.ServeMux
	inner      http.Handler
	operations map[string]string // by mux pattern
	transport  *http.Transport   // dials only this server
	hookClient *http.Client
	secure     bool
	ctx        context.Context
	stop       context.CancelFunc
	signingKey []byte

	mu       sync.Mutex
	settings Settings
	random   *mathrand.Rand
	lastID   int64
	secrets  []string
	hosts    map[string]int
	faults   []*fault
	traffic  traffic
	hooks    hooks

	accounts      map[string]*account
	repos         map[string]*repository
	scopes        map[Scope]*scope
	tokens        map[string]*token
	apps          map[string]*app // by ID and by client ID
	installations map[int64]*installation
	regTokens     map[string]*grant
	adminTokens   map[string]*grant
	rateLimits    map[string]*rateLimit
	versions      map[string]Version
	runners       map[int64]*runner
	runnerSecrets map[string]*runner
	jobs          map[int64]*job
	runs          map[int64]*run
	carried       map[int64]listedJob // by the id that a later attempt gave them
	reruns        []Rerun
	lanes         map[string]*lane
	sets          map[int64]*scaleSet
	removals      []Removal
	jobCounts     JobCounts
}

// TB is the part of testing.TB that Start needs.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Start runs a fake until the test ends. It takes at most one Options.
func Start(t TB, options ...Options) *Server {
	t.Helper()
	s, err := Listen(append(options, Options{})[0])
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(s.Close)
	return s
}

// Listen runs a fake until Close.
func Listen(o Options) (*Server, error) {
	listener := o.Listener
	if listener == nil {
		var err error
		if listener, err = net.Listen("tcp", cmp.Or(o.Addr, "127.0.0.1:0")); err != nil {
			return nil, fmt.Errorf("starting the fake GitHub: %w", err)
		}
	}
	broker, err := listenAsBroker(o, listener)
	if err != nil {
		_ = listener.Close()
		return nil, fmt.Errorf("starting the fake GitHub's broker: %w", err)
	}
	s := newServer(o.Seed)
	s.Addr, s.secure = listener.Addr().String(), o.Certificate != nil
	s.URL = cmp.Or(strings.TrimRight(o.PublicURL, "/"), s.scheme()+"://"+s.Addr)
	s.APIURL = s.URL + apiPrefix
	s.hookClient.Transport.(*http.Transport).DialContext = o.DialWebhook
	s.BrokerURL, s.BrokerAddr = s.URL, s.Addr
	listeners := []net.Listener{listener}
	if broker != nil {
		s.BrokerAddr = broker.Addr().String()
		s.BrokerURL, listeners = s.scheme()+"://"+s.BrokerAddr, append(listeners, broker)
	}
	s.transport = ownTransport(s.Addr)
	s.routeREST()
	s.routeRunners()
	s.routeScaleSets()
	s.inner = s.mux
	if o.Middleware != nil {
		s.inner = o.Middleware(s.mux)
	}
	s.http = &http.Server{
		Handler:           http.HandlerFunc(s.serve),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0), // tests fail handshakes on purpose
	}
	for _, l := range listeners {
		if s.secure {
			l = tls.NewListener(l, &tls.Config{Certificates: []tls.Certificate{*o.Certificate}})
		}
		go func() { _ = s.http.Serve(l) }()
	}
	return s, nil
}

func newServer(seed uint64) *Server {
	s := &Server{
		mux: http.NewServeMux(), operations: map[string]string{}, signingKey: []byte(rand.Text()),
		hookClient: &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: hookShards}},
		settings:   defaultSettings(), random: mathrand.New(mathrand.NewPCG(seed, 1)), lastID: 100,
		hosts: map[string]int{}, accounts: map[string]*account{}, repos: map[string]*repository{},
		scopes: map[Scope]*scope{}, tokens: map[string]*token{}, apps: map[string]*app{},
		installations: map[int64]*installation{}, regTokens: map[string]*grant{}, adminTokens: map[string]*grant{},
		rateLimits: map[string]*rateLimit{}, versions: map[string]Version{}, runners: map[int64]*runner{},
		runnerSecrets: map[string]*runner{}, jobs: map[int64]*job{}, runs: map[int64]*run{},
		lanes: map[string]*lane{}, sets: map[int64]*scaleSet{}, carried: map[int64]listedJob{},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Close stops the server and drops every connection.
func (s *Server) Close() {
	s.stop()
	_ = s.http.Close()
	s.transport.CloseIdleConnections()
	s.hookClient.CloseIdleConnections()
}

// Secrets returns every token, key and JIT config that the fake has issued or been given.
func (s *Server) Secrets() []string {
	defer s.lock()()
	return slices.Clone(s.secrets)
}

func (s *Server) scheme() string {
	if s.secure {
		return "https"
	}
	return "http"
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) keepSecret(value string) string {
	s.secrets = append(s.secrets, value)
	return value
}

func (s *Server) newSecret(prefix string) string { return s.keepSecret(prefix + rand.Text()) }

func (s *Server) chance(probability float64) bool {
	return probability > 0 && s.random.Float64() < probability
}

// after calls f under the lock, unless the server has closed by then.
func (s *Server) after(d time.Duration, f func()) {
	time.AfterFunc(d, func() {
		defer s.lock()()
		if s.ctx.Err() == nil {
			f()
		}
	})
}

// onClock gives a moment as GitHub's clock shows it. State is always kept on the real one.
func (s *Server) onClock(t time.Time) time.Time { return t.Add(s.settings.ClockSkew).UTC() }

func (s *Server) stamp(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(s.onClock(t).Format(time.RFC3339))
}

func sleep(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
