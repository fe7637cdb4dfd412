package pools

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// prepareWithPrivateCA returns an env whose GitHub speaks TLS, and the authority that vouches for it.
func prepareWithPrivateCA(t *testing.T) (e *env, authority string) {
	t.Helper()
	t.Parallel()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", []net.IP{net.IPv4zero}, nil)
	if err != nil {
		t.Fatal(err)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		t.Fatal(err)
	}
	options := rigtest.Options{Serial: true}
	options.GitHub.Certificate = &pair
	return prepare(t, options), string(chain)
}

// startTunnel runs a proxy that leads only to the env's GitHub, and only for those who ask for this host.
func (e *env) startTunnel(host string) (addr string, tunnels *atomic.Int32) {
	tunnels = &atomic.Int32{}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != host {
			e.T.Errorf("the proxy was asked to %s %s", r.Method, r.Host)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		github, err := new(net.Dialer).DialContext(r.Context(), "tcp", e.GitHub.Addr)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer github.Close()
		caller, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer caller.Close()
		tunnels.Add(1)
		_, _ = io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(github, caller) }()
		_, _ = io.Copy(caller, github)
	}))
	e.T.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String(), tunnels
}

func TestGAROsEnterpriseServerPoolGoesByTheOperatorsAddressProxyAndCA(t *testing.T) {
	e, authority := prepareWithPrivateCA(t)
	// Go sends nothing for 127.0.0.1 to a proxy. It does for 0.0.0.0, which is this machine all the same.
	_, port, err := net.SplitHostPort(e.GitHub.Addr)
	e.Must(err)
	host := net.JoinHostPort("0.0.0.0", port)
	proxy, tunnels := e.startTunnel(host)
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	e.Must(os.WriteFile(caFile, []byte(authority), 0o600))
	e.StartOperator(rig.OperatorOptions{HTTPProxy: proxy, Env: map[string]string{
		"GITHUB_V3_API_URL": "https://" + host + "/api/v3", "SSL_CERT_FILE": caFile,
	}})

	e.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "acme-ca"}, Data: map[string]string{"ca.pem": authority}})
	e.applyGAROs("ghes-private-ca")
	e.assertAsWritten(e.settle("onprem", 1)[0])
	e.serve(anyRunner)
	e.DeletePool("onprem")
	e.AssertNothingLeft()

	same(e, "the proxy was used", true, tunnels.Load() > 0)
	for _, request := range e.GitHub.Requests() {
		same(e, "the host that the operator calls", host, request.Host)
	}
	for called := range e.GitHub.RunnerHosts() {
		same(e, "the host that runners call", "git.acme.example", called)
	}
}

func TestTheOperatorTrustsAPoolsCAWithThatPoolsOwnCredentialsOnly(t *testing.T) {
	e, authority := prepareWithPrivateCA(t)
	app := e.GitHub.AddApp("acme")
	e.StartOperator(rig.OperatorOptions{Env: rigtest.AppVariables(app)})
	e.PutSecret("app", appKeys(app))
	putCA := func(e *env, name, pem string) {
		e.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"ca.crt": pem}})
	}
	putCA(e, "ca", authority)
	const trusting = "caBundleRef: {name: ca, key: ca.crt}"

	for pool, fields := range map[string][]string{
		"token":     {trusting},
		"own-app":   {trusting, credentialsIn("app"), "ephemeral: true"},
		"scale-set": {trusting, scaleSet},
	} {
		e.run(pool, func(e *env) {
			e.addPool(pool, fields...)
			e.recovers(pool, 1)
			e.assertNoWarning(pool)
		})
	}
	e.run("a pool with the same token and no CA is told to name one", func(e *env) {
		e.addPool("wary")
		e.waitForFault("wary", v1alpha1.ReasonGitHubUnreachable, "certificate", "spec.caBundleRef")
		e.PatchSpec("wary", trusting)
		e.recovers("wary", 1)
	})
	e.run("a pool's CA does not vouch for the operator's App", func(e *env) {
		e.addPool("borrowed", trusting, noCredentials)
		e.waitForFault("borrowed", v1alpha1.ReasonGitHubUnreachable, "certificate", "SSL_CERT_FILE")
		same(e, "pods", nil, e.everMade("borrowed"))
	})
	e.run("a missing ConfigMap is named", func(e *env) {
		e.addPool("early", "caBundleRef: {name: late, key: ca.crt}")
		e.waitForFault("early", v1alpha1.ReasonConfigMissing, `ConfigMap "late"`, "spec.caBundleRef", "Create it")
		putCA(e, "late", authority)
		e.recovers("early", 1)
	})
}
