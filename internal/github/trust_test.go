package github

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/memnet"
)

func selfSigned(t *testing.T) (*tls.Certificate, string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{
		NotBefore: time.Unix(0, 0), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestAPoolsAuthorityServesThatPoolOnly(t *testing.T) {
	certificate, authority := selfSigned(t)
	f := newFixture(t, fakegithub.Options{Certificate: certificate})
	for _, credentials := range []Credentials{{Token: f.token}, asApp(f.AddApp("acme"))} {
		target := f.target(acme, credentials)
		target.CABundle = authority
		trusting := f.openTarget(target, nil)
		check(t, listError(t, trusting))
		_, err := trusting.ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
		check(t, err)
		wantProblem(t, listError(t, f.openAs(acme, credentials)), v1alpha1.ReasonGitHubUnreachable, "unknown authority", "spec.caBundleRef")
	}
}

func TestAPoolWithNoAuthorityDoesNotFailTheSignInOfOneWithTheSameApp(t *testing.T) {
	certificate, authority := selfSigned(t)
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		f := newFixture(t, fakegithub.Options{Certificate: certificate, Listener: network.Listen("127.0.0.1:8080")})
		f.clients = NewClients(Options{Dial: func(ctx context.Context, protocol, addr string) (net.Conn, error) {
			time.Sleep(time.Second)
			return network.Dial(ctx, protocol, addr)
		}})
		target := f.target(acme, asApp(f.AddApp("acme")))
		wary, waryFailed := f.openTarget(target, nil), make(chan error)
		go func() { waryFailed <- listError(t, wary) }()
		synctest.Wait()

		target.CABundle = authority
		trustingErr := listError(t, f.openTarget(target, nil))
		wantProblem(t, <-waryFailed, v1alpha1.ReasonGitHubUnreachable, "unknown authority")
		check(t, trustingErr)
	})
}

func TestNoRedirectTakesACredentialToAnotherHost(t *testing.T) {
	f, other := newFixture(t), fakegithub.Start(t)
	app := asApp(f.AddApp("acme"))
	for _, operation := range []string{
		fakegithub.OpGetInstallation, fakegithub.OpInstallationToken, fakegithub.OpRegistrationToken, fakegithub.OpSignIn, fakegithub.OpGetScaleSet,
	} {
		for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
			c := f.openAs(acme, app)
			remove := f.AddFault(fakegithub.Fault{Operation: operation, Kind: fakegithub.Redirect, Status: status, URL: other.URL})
			_, err := c.ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
			wantProblem(t, err, v1alpha1.ReasonGitHubRefused, "redirect")
			remove()
			c.Close()
		}
	}
	f.AddFault(fakegithub.Fault{Kind: fakegithub.Redirect, Status: http.StatusMovedPermanently, URL: other.URL})
	wantProblem(t, listError(t, f.open(acme)), v1alpha1.ReasonGitHubRefused, "redirect")
	if got := other.Requests(); len(got) > 0 {
		t.Errorf("the other host got %+v", got)
	}
}

func TestARedirectWithinTheHostIsFollowedAFewTimes(t *testing.T) {
	f := newFixture(t)
	c := f.open(acmeWeb)
	f.AddFault(fakegithub.Fault{Kind: fakegithub.Redirect, URL: f.URL, Count: 1})
	_, err := c.GenerateJIT(t.Context(), "ci-1", ciLabels, "")
	check(t, err)
	f.AddFault(fakegithub.Fault{Kind: fakegithub.Redirect, URL: f.URL})
	wantProblem(t, listError(t, c), v1alpha1.ReasonGitHubRefused, "redirect")
}

func TestALinkHeadersAddressIsNeverUsed(t *testing.T) {
	f, other := newFixture(t), fakegithub.Start(t)
	f.addRunner("ci-1")
	f.AddFault(fakegithub.Fault{Kind: fakegithub.ForeignLink, URL: other.URL, Count: 1})
	runners, err := f.open(acme).ListRunners(t.Context())
	check(t, err)
	if len(runners) != 1 || f.Counts().Total != 2 || other.Counts().Total != 0 {
		t.Errorf("got %d runners from %d requests, and the other host got %d", len(runners), f.Counts().Total, other.Counts().Total)
	}
}

func TestNoNameChangesARequestsPath(t *testing.T) {
	f := newFixture(t)
	c := f.open(acme)
	for _, name := range []string{"..", "a/../../b", "a?x=1", "a#b", "a%2Fb", "a\n", "a b"} {
		for _, scope := range []Scope{{Owner: name}, {Enterprise: name}, {Owner: "acme", Repository: name}} {
			_, err := f.clients.Open(f.target(scope, Credentials{Token: f.token}), nil)
			wantProblem(t, err, v1alpha1.ReasonInvalidSpec)
		}
		_, err := c.ActiveRuns(t.Context(), "acme/"+name)
		wantProblem(t, err, v1alpha1.ReasonInvalidSpec)
		_, err = c.RunJobs(t.Context(), name+"/web", 1)
		wantProblem(t, err, v1alpha1.ReasonInvalidSpec)
	}
	if got := f.Requests(); len(got) > 0 {
		t.Errorf("sent %+v", got)
	}
}

func TestATokenFromAnHTTPSHostNeverTravelsInTheClear(t *testing.T) {
	certificate, authority := selfSigned(t)
	other := fakegithub.Start(t)
	f := newFixture(t, fakegithub.Options{Certificate: certificate, PublicURL: other.URL})
	api := EnterpriseServerAt("https://" + f.Addr).API
	c := f.openTarget(Target{Host: Host{Web: other.URL, API: api}, Scope: acme, Credentials: Credentials{Token: f.token}, CABundle: authority}, nil)
	_, err := c.ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
	wantProblem(t, err, v1alpha1.ReasonGitHubUnreachable, "not https")
	if got := other.Requests(); len(got) > 0 {
		t.Errorf("the plain host got %+v", got)
	}
}

func TestEchoedCredentialsNeverShow(t *testing.T) {
	f := newFixture(t)
	app := asApp(f.AddApp("acme"))
	plain := Credentials{Token: f.AddToken(fakegithub.TokenSpec{Value: "plain-words"})}
	round := 0
	// useEverything has every kind of credential issued and sent, and returns the first error.
	useEverything := func(c *Client) error {
		round++
		service := c.ScaleSets()
		set, err := service.Create(t.Context(), &scaleset.RunnerScaleSet{Name: fmt.Sprint("set-", round), RunnerGroupID: DefaultGroupID})
		if err != nil {
			return err
		}
		if _, err := service.GenerateJIT(t.Context(), set.ID, fmt.Sprint("ci-", round)); err != nil {
			return err
		}
		session, err := service.OpenSession(t.Context(), set.ID, "test")
		if err != nil {
			return err
		}
		return session.Acknowledge(t.Context(), 1)
	}
	wantClean := func(err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), redacted) {
			t.Fatalf("got %v, want an error with something redacted", err)
		}
		for _, secret := range f.Secrets() {
			// A message is cut short, so the ends of a long secret are looked for.
			for _, part := range []string{secret[:min(len(secret), 16)], secret[max(len(secret)-16, 0):]} {
				if strings.Contains(err.Error(), part) {
					t.Errorf("%q shows %q", err, part)
				}
			}
		}
	}
	for operation, credentials := range map[string]Credentials{
		fakegithub.OpGetInstallation: app, fakegithub.OpInstallationToken: app, fakegithub.OpRegistrationToken: plain,
		fakegithub.OpSignIn: app, fakegithub.OpCreateScaleSet: app, fakegithub.OpAcknowledge: app,
	} {
		c := f.openAs(acme, credentials)
		f.AddFault(fakegithub.Fault{Operation: operation, Kind: fakegithub.EchoCredential, Status: http.StatusBadRequest})
		wantClean(useEverything(c))
		f.ClearFaults()
		c.Close()
	}
	c := f.openAs(acme, app)
	check(t, useEverything(c))
	for _, secret := range f.Secrets() {
		if secret != plain.Token { // Another pool's token has no shape to know it by.
			f.AddFault(fakegithub.Fault{Status: http.StatusBadRequest, Message: "What is " + secret + "?", Count: 1})
			wantClean(listError(t, c))
		}
	}
}

func TestQueryNamesAreEscaped(t *testing.T) {
	f := newFixture(t)
	const name = "a&name=b #c+d%"
	want := f.AddGroup(fakegithub.Org("acme"), name)
	c := f.open(acme)
	if got, err := c.ScaleSets().GroupID(t.Context(), name); int64(got) != want {
		t.Errorf("GroupID() = %d, %v; want %d", got, err, want)
	}
	f.ResetRequests()
	_, _ = c.ScaleSets().Find(t.Context(), DefaultGroupID, name)
	_, _, _ = c.ScaleSets().FindRunner(t.Context(), name)
	_, _, _ = c.FindRunner(t.Context(), name)
	for i, key := range []string{"name", "agentName", "name"} {
		if query, _ := url.ParseQuery(f.Requests()[i].Query); query.Get(key) != name {
			t.Errorf("request %d asks for %v", i, query)
		}
	}
}

func TestCredentialsNeverPrint(t *testing.T) {
	target := Target{Credentials: Credentials{Token: "hunter2", PrivateKey: "hunter2"}}
	jit := JIT{Config: "hunter2"}
	encoded, err := json.Marshal([]any{target, jit})
	check(t, err)
	if shown := fmt.Sprintf("%v %+v %#v %v %s", target, &target, target, jit, encoded); strings.Contains(shown, "hunter2") {
		t.Error(shown)
	}
}
