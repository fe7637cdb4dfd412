package github

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/utils/lru"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Options hold for every client.
type Options struct {
	UserAgent string
	// OnRequest is called for each request that was sent. The status is 0 if no reply came. Operations are a fixed set.
	OnRequest func(host, operation string, status int)
	// Timeout bounds each request, long polls aside. The default is 20 seconds.
	Timeout time.Duration
	// Logger records the renewal of credentials. The zero value discards it.
	Logger logr.Logger
	// Dial opens connections. The default dials TCP.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// Clients hands out clients, and shares between them what has the same host, scope and credentials.
type Clients struct {
	options Options

	mu         sync.Mutex
	accounts   counted[accountKey, *account]
	transports counted[transportKey, *transport]
	scopes     counted[scopeKey, *sharedScope]
}

type accountKey struct {
	host        Host
	credentials Credentials
	// owner tells an App's installations apart, each of which has a rate limit of its own.
	owner string
}

type transportKey struct {
	accountKey
	caBundle string
}

type scopeKey struct {
	transportKey
	scope Scope
}

func keyOf(t Target) scopeKey {
	key := scopeKey{transportKey{accountKey{host: t.Host, credentials: t.Credentials}, t.CABundle}, t.Scope.folded()}
	if t.Credentials.IsApp() && t.Credentials.InstallationID == 0 {
		key.owner = key.scope.Owner
	}
	return key
}

// sharedScope is what the clients of one host, scope and credential have in common.
type sharedScope struct {
	id        string
	scope     Scope
	account   *account
	transport *transport
	api       rest
	log       logr.Logger

	lister       *lister
	groups       ttlCache[[]Group]
	signIn       ttlCache[serviceAccess]
	deprecations *lru.Cache
	// waitingSets counts the scale sets that poll while jobs of theirs wait.
	waitingSets atomic.Int32

	runnerPages     *pageCache[Runner]
	groupPages      *pageCache[Group]
	runPages        *pageCache[WorkflowRun]
	jobPages        *pageCache[WorkflowJob]
	repositoryPages *pageCache[string]
}

func newSharedScope(scope Scope, transport *transport) *sharedScope {
	s := &sharedScope{
		id: rand.Text(), scope: scope, account: transport.account, transport: transport,
		log:             transport.options.Logger.WithValues("host", transport.host.name(), "scope", scope.webPath()),
		deprecations:    lru.New(maxVersions),
		runnerPages:     newPageCache[Runner](maxRunnerPages * (pageSize + pageOverhead)),
		groupPages:      newPageCache[Group](maxGroupPages * (pageSize + pageOverhead)),
		runPages:        newPageCache[WorkflowRun](maxCachedRuns),
		jobPages:        newPageCache[WorkflowJob](maxCachedJobs),
		repositoryPages: newPageCache[string](maxCachedRepositories),
	}
	s.api = s.restVia(roundTripper(s.authenticated))
	s.lister = newLister(s)
	return s
}

// NewClients returns an empty set of clients.
func NewClients(options Options) *Clients {
	options.UserAgent = cmp.Or(options.UserAgent, "runner-operator")
	options.Timeout = cmp.Or(options.Timeout, 20*time.Second)
	if options.Dial == nil {
		options.Dial = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	}
	if options.OnRequest == nil {
		options.OnRequest = func(string, string, int) {}
	}
	return &Clients{
		options: options, accounts: counted[accountKey, *account]{}, transports: counted[transportKey, *transport]{}, scopes: counted[scopeKey, *sharedScope]{},
	}
}

// Open returns a client for t, without calling GitHub. Enqueue, which may be nil and must not block, is called as
// Refresh describes.
func (cs *Clients) Open(t Target, enqueue func()) (*Client, error) {
	if err := t.Validate(); err != nil {
		return nil, err
	}
	return cs.open(t, enqueue), nil
}

// Validate returns why no client can be opened for the target, or nil.
func (t Target) Validate() error {
	if err := t.Scope.Validate(); err != nil {
		return err
	}
	if _, _, err := parseAddress(t.Host.API); err != nil {
		return problem.New(v1alpha1.ReasonHostNotAllowed, "GitHub's address cannot be used: %v.", err)
	}
	if t.Credentials.IsApp() && (t.Credentials.AppID == 0 && t.Credentials.ClientID == "" || t.Credentials.PrivateKey == "") {
		return problem.New(v1alpha1.ReasonCredentialsMissing, "The pool has no credentials.").WithFix("Set spec.tokenRef or spec.credentialsRef.")
	}
	if t.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(t.CABundle)) {
		return problem.New(v1alpha1.ReasonConfigMissing, "spec.caBundleRef names no certificate.").WithFix("Put the authority's certificates there, as PEM.")
	}
	if t.Scope.Enterprise != "" && t.Credentials.IsApp() {
		return problem.New(v1alpha1.ReasonCredentialsMissing, "An App cannot manage an enterprise's runners, and this pool uses %s.", t.Origin).
			WithFix("Set spec.tokenRef to a classic token with the scope manage_runners:enterprise.")
	}
	return nil
}

func (cs *Clients) open(t Target, enqueue func()) *Client {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	key := keyOf(t)
	account := cs.accounts.hold(key.accountKey, func() *account { return newAccount(t.Credentials) })
	transport := cs.transports.hold(key.transportKey, func() *transport { return newTransport(t, account, cs.options) })
	shared := cs.scopes.hold(key, func() *sharedScope { return newSharedScope(t.Scope, transport) })
	if enqueue == nil {
		enqueue = func() {}
	}
	client := &Client{clients: cs, shared: shared, target: t, enqueue: enqueue}
	shared.lister.join(client)
	return client
}

func (cs *Clients) release(c *Client) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	key := keyOf(c.target)
	c.shared.lister.leave(c)
	if cs.scopes.drop(key) {
		c.shared.lister.stop()
	}
	if cs.transports.drop(key.transportKey) {
		c.shared.transport.close()
	}
	cs.accounts.drop(key.accountKey)
}

// Client is one caller's access to a scope. It is safe for concurrent use. Its errors are *problem.Problem, except that
// a cancelled call returns context.Canceled.
type Client struct {
	clients *Clients
	shared  *sharedScope
	target  Target
	enqueue func()

	closeOnce sync.Once
}

// Close releases the client. The last one on a scope frees its goroutine and connections. Calls that wait for their
// answer still work afterwards, so that a clean-up in flight can finish.
func (c *Client) Close() { c.closeOnce.Do(func() { c.clients.release(c) }) }

// Clone returns another client, which is closed on its own.
func (c *Client) Clone(enqueue func()) *Client { return c.clients.open(c.target, enqueue) }

// Target returns what the client was opened with.
func (c *Client) Target() Target { return c.target }

// SharingKey is equal for open clients on one host, scope and credential. It is random, so it reveals nothing.
func (c *Client) SharingKey() string { return c.shared.id }

// RateLimit returns what is left of the credential's primary rate limit.
func (c *Client) RateLimit() RateLimit { return c.shared.account.limits.core(time.Now()) }

// apiURL is the base of REST paths. Open has seen that it parses.
func (h Host) apiURL() *url.URL {
	base, _ := url.Parse(strings.TrimSpace(h.API) + "/")
	return base
}

// counted keeps each value while somebody holds it.
type counted[K comparable, V any] map[K]*holding[V]

type holding[V any] struct {
	value   V
	holders int
}

func (c counted[K, V]) hold(key K, create func() V) V {
	if c[key] == nil {
		c[key] = &holding[V]{value: create()}
	}
	c[key].holders++
	return c[key].value
}

// drop reports whether the last holder has gone.
func (c counted[K, V]) drop(key K) bool {
	if c[key].holders--; c[key].holders > 0 {
		return false
	}
	delete(c, key)
	return true
}
