package github

import (
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakegithub/speccheck"
	"github.com/runneroperator/runner-operator/test/support/memnet"
)

var (
	acme     = Scope{Owner: "acme"}
	acmeWeb  = Scope{Owner: "acme", Repository: "web"}
	acmeCorp = Scope{Enterprise: "acme-corp"}
	ciLabels = []string{"ci"}
)

// fixture is a fake GitHub with the organization acme, and a token that may do everything there.
type fixture struct {
	*fakegithub.Server
	t       *testing.T
	clients *Clients
	token   string
}

func newFixture(t *testing.T, options ...fakegithub.Options) *fixture {
	t.Helper()
	given := append(options, fakegithub.Options{})[0]
	if given.Middleware == nil {
		given.Middleware = speccheck.ForTest(t)
	}
	gh := fakegithub.Start(t, given)
	gh.AddOrg("acme", "web", "api")
	gh.AddEnterprise("acme-corp", "acme")
	return &fixture{Server: gh, t: t, clients: NewClients(Options{}), token: gh.AddToken(fakegithub.TokenSpec{})}
}

// onFakeClock runs a test on the clock of synctest, with GitHub on a network in memory.
func onFakeClock(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		f := newFixture(t, fakegithub.Options{Listener: network.Listen("127.0.0.1:8080")})
		f.clients = NewClients(Options{Dial: network.Dial})
		test(t, f)
	})
}

// newFixtureAnswering lets answer reply in GitHub's place to requests whose path ends in suffix.
func newFixtureAnswering(t *testing.T, suffix string, answer func(w http.ResponseWriter, r *http.Request, github http.Handler)) *fixture {
	t.Helper()
	return newFixture(t, fakegithub.Options{Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, suffix) {
				answer(w, r, next)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}})
}

func (f *fixture) target(scope Scope, credentials Credentials) Target {
	return Target{Host: Host{Web: f.URL, API: f.APIURL}, Scope: scope, Credentials: credentials, Origin: "the test's credentials"}
}

func (f *fixture) openTarget(target Target, enqueue func()) *Client {
	f.t.Helper()
	c, err := f.clients.Open(target, enqueue)
	check(f.t, err)
	f.t.Cleanup(c.Close)
	return c
}

func (f *fixture) open(scope Scope) *Client { return f.openAs(scope, Credentials{Token: f.token}) }

func (f *fixture) openAs(scope Scope, credentials Credentials) *Client {
	return f.openTarget(f.target(scope, credentials), nil)
}

func (f *fixture) sent(operation string) int { return f.Counts().ByOperation[operation] }

func (f *fixture) addRunner(name string) int64 {
	return f.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: name, Labels: ciLabels})
}

func asApp(app fakegithub.App) Credentials {
	return Credentials{AppID: app.ID, PrivateKey: app.PrivateKey}
}

func listError(t *testing.T, c *Client) error {
	_, err := c.ListRunners(t.Context())
	return err
}

// refreshed returns a list that was read after the call began.
func refreshed(t *testing.T, c *Client) Listing {
	t.Helper()
	now := time.Now()
	eventually(t, "a fresh list", func() bool {
		c.Refresh(now)
		return !c.Listing().At.Before(now)
	})
	return c.Listing()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantProblem(t *testing.T, err error, reason v1alpha1.Reason, parts ...string) problem.Problem {
	t.Helper()
	got := problem.From(err, "NotAProblem")
	if got == nil || got.Reason != reason {
		t.Fatalf("got %#v, want the reason %s", got, reason)
	}
	for _, part := range parts {
		if !strings.Contains(got.Error(), part) {
			t.Errorf("%q does not say %q", got.Error(), part)
		}
	}
	return *got
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func goroutinesIn(functions ...string) (count int) {
	stacks := make([]byte, 8<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	for _, function := range functions {
		count += strings.Count(string(stacks), function)
	}
	return count
}
