package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakegithub/speccheck"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
)

// Every Env starts with these, which the sample pools name.
const (
	Organization = "acme"
	Repository   = "acme/website"
	// TokenSecret holds Env.Token under TokenKey, for tokenRef, and under github_token, for credentialsRef.
	TokenSecret = "github"
	TokenKey    = "token"
)

// Options says how an Env differs from the usual one.
type Options struct {
	// Namespace is the name of its namespace. The default is a random one.
	Namespace string
	// Permissions replace those of config/rbac/role.yaml.
	Permissions *Permissions
	// GitHub sets its GitHub up.
	GitHub fakegithub.Options
	// StartDelay and RestartBackoff are those of fakenode.Options.
	StartDelay, RestartBackoff time.Duration
	// Timeout bounds each wait. The default is two minutes, which allows for a loaded machine.
	Timeout time.Duration
}

// Env is a namespace with its own GitHub, node and operators.
type Env struct {
	Cluster   *Cluster
	Namespace string
	// Client acts as an admin, uncached.
	Client client.Client
	// OperatorConfig has the operator's permissions, and leads straight to the API server.
	OperatorConfig *rest.Config

	GitHub *fakegithub.Server
	// Token may do everything at GitHub.
	Token string
	Node  *fakenode.Node
	Proxy *Proxy

	dir     string
	timeout time.Duration
	// life ends with Close.
	life context.Context
	// spec is nil unless GITHUB_SPEC_DIR is set.
	spec *speccheck.Checker

	mu         sync.Mutex
	namespaces []string
	operators  []*Operator
	podWatches []*podWatch
	cleanups   []func()
	// expectedKills holds the jobs that the test kills on purpose.
	expectedKills []int64
}

// NewEnv makes an Env with no operator yet. The context bounds only the start.
func (c *Cluster) NewEnv(ctx context.Context, options Options) (*Env, error) {
	life, end := context.WithCancel(context.Background())
	e := &Env{
		Cluster:   c,
		Namespace: cmp.Or(options.Namespace, "test-"+rand.String(8)),
		Client:    c.Client,
		timeout:   cmp.Or(options.Timeout, 2*time.Minute),
		life:      life,
		cleanups:  []func(){end},
	}
	for _, step := range []func(context.Context, Options) error{e.startGitHub, e.startNode, e.startProxy} {
		if err := step(ctx, options); err != nil {
			e.Close()
			return nil, fmt.Errorf("preparing namespace %s: %w", e.Namespace, err)
		}
	}
	return e, nil
}

func (e *Env) startGitHub(_ context.Context, options Options) (err error) {
	switch checker, err := speccheck.New(); {
	case errors.Is(err, speccheck.ErrNoSpec):
	case err != nil:
		return err
	default:
		e.spec = checker
		own := options.GitHub.Middleware
		options.GitHub.Middleware = checker.Middleware
		if own != nil {
			options.GitHub.Middleware = func(next http.Handler) http.Handler { return own(checker.Middleware(next)) }
		}
	}
	if e.GitHub, err = fakegithub.Listen(options.GitHub); err != nil {
		return err
	}
	e.cleanups = append(e.cleanups, e.GitHub.Close)
	e.GitHub.AddRepo(Repository)
	e.Token = e.GitHub.AddToken(fakegithub.TokenSpec{})
	return nil
}

func (e *Env) startNode(ctx context.Context, options Options) error {
	e.Node = fakenode.New(e.Cluster.Clientset, fakenode.Options{
		HTTP: e.GitHub.RunnerClient(), StartDelay: options.StartDelay, RestartBackoff: options.RestartBackoff,
	})
	e.cleanups = append(e.cleanups, e.Node.Stop)
	return e.AddNamespace(ctx, e.Namespace)
}

func (e *Env) startProxy(ctx context.Context, options Options) (err error) {
	if e.dir, err = os.MkdirTemp(e.Cluster.Dir(), e.Namespace+"-"); err != nil {
		return err
	}
	if options.Permissions == nil {
		options.Permissions = &Permissions{}
		if *options.Permissions, err = ShippedPermissions(); err != nil {
			return err
		}
	}
	if err := e.grant(ctx, *options.Permissions); err != nil {
		return err
	}
	if e.OperatorConfig, err = e.Cluster.User(e.user()); err != nil {
		return err
	}
	if e.Proxy, err = newProxy(e.OperatorConfig); err != nil {
		return err
	}
	e.cleanups = append(e.cleanups, e.Proxy.close)
	return nil
}

// AddNamespace creates one more namespace, with the TokenSecret. The node serves it, the checks cover it, and
// operators made from now on watch it.
func (e *Env) AddNamespace(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	if err := e.Cluster.CreateNamespace(ctx, name); err != nil {
		return err
	}
	e.mu.Lock()
	e.namespaces = append(e.namespaces, name)
	e.mu.Unlock()
	if err := e.PutSecret(ctx, name+"/"+TokenSecret, map[string]string{TokenKey: e.Token, "github_token": e.Token}); err != nil {
		return err
	}
	if err := e.watchPodCounts(ctx, name); err != nil {
		return err
	}
	return e.Node.Watch(ctx, name)
}

// Namespaces returns the Env's namespaces, its own first.
func (e *Env) Namespaces() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.namespaces)
}

// Close ends all that the Env runs. Its objects stay until the Cluster stops, which is cheaper than deleting them.
func (e *Env) Close() {
	for _, o := range e.Operators() {
		o.Kill()
	}
	e.mu.Lock()
	cleanups := e.cleanups
	e.cleanups = nil
	e.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}
