package credentials

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

type spec = v1alpha1.GithubActionRunnerSpec

var public = github.Host{Web: "https://github.com", API: "https://api.github.com"}

// objects is a Store that holds data by namespace/name.
type objects map[string]map[string]string

func (o objects) Secret(_ context.Context, namespace, name string) (*corev1.Secret, error) {
	data, ok := o[namespace+"/"+name]
	if !ok {
		return nil, apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for key, value := range data {
		secret.Data[key] = []byte(value)
	}
	return secret, nil
}

func (o objects) ConfigMap(_ context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	data, ok := o[namespace+"/"+name]
	if !ok {
		return nil, apierrors.NewNotFound(corev1.Resource("configmaps"), name)
	}
	return &corev1.ConfigMap{Data: data}, nil
}

func poolIn(namespace string, s spec) *v1alpha1.GithubActionRunner {
	gar := &v1alpha1.GithubActionRunner{Spec: s}
	gar.Namespace = namespace
	return gar
}

func TestOperatorsHostFollowsFromItsAPIAddress(t *testing.T) {
	for address, want := range map[string]github.Host{
		"":                                 public,
		"https://API.github.com:443/":      public,
		"https://api.acme.ghe.com":         {Web: "https://acme.ghe.com", API: "https://api.acme.ghe.com"},
		"https://git.acme.example/api/v3/": {Web: "https://git.acme.example", API: "https://git.acme.example/api/v3"},
		"http://[::1]:8080":                {Web: "http://[::1]:8080", API: "http://[::1]:8080"},
	} {
		if policy, err := NewPolicy(Options{APIURL: address}); err != nil || policy.Host != want {
			t.Errorf("%q gives %v, %v; want %v", address, policy.Host, err, want)
		}
	}
}

func TestBadOperatorSettingsAreNamed(t *testing.T) {
	for options, want := range map[Options]string{
		{APIURL: "git.acme.example"}:                    "--github-api-url",
		{APIURL: "https://me:hunter2@git.acme.example"}: "--github-api-url",
		{Hosts: "*.acme.example"}:                       "--github-hosts",
		{Hosts: "git.acme.example/api/v3"}:              "--github-hosts",
		{AppAccess: "ci"}:                               "--app-access",
		{AppAccess: ","}:                                "--app-access",
		{AppID: "Iv1.abc", AppPrivateKey: "hunter2"}:    "GITHUB_APP_INTEGRATION_ID is not",
		{AppID: "1", AppPrivateKey: "hunter2"}:          "GITHUB_APP_PRIVATE_KEY is not",
		{AppID: "1"}:                                    "GITHUB_APP_PRIVATE_KEY is empty",
	} {
		if _, err := NewPolicy(options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gives %v, want %q and no secret", options, err, want)
		}
	}
}

func TestOnlyExactlyAllowedHostsPass(t *testing.T) {
	policy, err := NewPolicy(Options{APIURL: "https://own.example/api/v3", Hosts: "listed.example:8443, https://tls.example"})
	check(t, err)
	for address, wantAPI := range map[string]string{
		"":                           "https://own.example/api/v3",
		"https://OWN.example:443/":   "https://own.example/api/v3",
		"https://www.github.com":     "https://api.github.com",
		"https://acme.ghe.com":       "https://api.acme.ghe.com",
		"http://listed.example:8443": "http://listed.example:8443/api/v3",
		"https://tls.example":        "https://tls.example/api/v3",
	} {
		if host, err := policy.HostOf(poolIn("ci", spec{GitHubURL: address})); err != nil || host.API != wantAPI {
			t.Errorf("%q gives %v, %v; want %s", address, host, err, wantAPI)
		}
	}
	for _, address := range []string{
		"http://github.com", "https://github.com:8443", "https://github.com.other.example", "https://notgithub.com",
		"https://github.com@other.example", "https://other.example#github.com", "https://other.example/.ghe.com",
		"https://acmeghe.com", "https://a.b.ghe.com", "https://ghe.com", "http://acme.ghe.com", "https://gİthub.com", "https://github.com.",
		"http://own.example", "https://own.example:444", "https://listed.example", "http://tls.example", "github.com", "https://github.com/acme",
	} {
		t.Run(address, func(t *testing.T) {
			_, err := policy.HostOf(poolIn("ci", spec{GitHubURL: address}))
			wantProblem(t, err, v1alpha1.ReasonHostNotAllowed, "spec.githubURL")
		})
	}
}

func TestResolve(t *testing.T) {
	const own = "https://own.example"
	key, authority := keyAndCertificate(t)
	policy, err := NewPolicy(Options{
		APIURL: own + "/api/v3", Hosts: "listed.example", AppAccess: "ci=Acme,*=open", AppID: " 7\n", AppPrivateKey: strings.ReplaceAll(key, "\n", `\n`),
	})
	check(t, err)
	store := objects{
		"ci/token":     {"token": "\ufeffghp_abc\r\n", "blank": "\n", "two": "hunter2\nhunter2"},
		"ci/arc-token": {"github_token": "ghp_arc\n"},
		"ci/app":       {"github_app_id": "12\n", "github_app_installation_id": " 34", "github_app_private_key": "\ufeff" + key + "\n"},
		"ci/client-id": {"github_app_id": "Iv23liAbCdEfGh012345\n", "github_app_private_key": key},
		"ci/bad-id":    {"github_app_id": "Iv1.hunter2", "github_app_private_key": key},
		"ci/no-key":    {"github_app_id": "12"},
		"ci/bad-key":   {"github_app_id": "12", "github_app_private_key": "hunter2"},
		"ci/bad-place": {"github_app_id": "12", "github_app_private_key": key, "github_app_installation_id": "-1"},
		"ci/ca":        {"ca.crt": authority, "junk": "hunter2"},
		"other/theirs": {"token": "ghp_theirs"},
	}
	token := func(name, key string) spec {
		return spec{Organization: "acme", TokenRef: &v1alpha1.SecretKeyRef{Name: name, Key: key}}
	}
	secret := func(name string) spec {
		return spec{Organization: "acme", CredentialsRef: &v1alpha1.SecretRef{Name: name}}
	}
	trusting := func(s spec, name, key string) spec {
		s.CABundleRef = &v1alpha1.ConfigMapKeyRef{Name: name, Key: key}
		return s
	}
	operators := github.Credentials{AppID: 7, PrivateKey: key}

	for _, tt := range []struct {
		name   string
		spec   spec
		want   github.Credentials
		wantCA bool
	}{
		{"a token is trimmed", token("token", "token"), github.Credentials{Token: "ghp_abc"}, false},
		{"ARC's token key is read", secret("arc-token"), github.Credentials{Token: "ghp_arc"}, false},
		{"an App's parts are trimmed", secret("app"), github.Credentials{AppID: 12, InstallationID: 34, PrivateKey: key}, false},
		{"an App may be named by its client ID", secret("client-id"), github.Credentials{ClientID: "Iv23liAbCdEfGh012345", PrivateKey: key}, false},
		{"no credentials means the operator's App", spec{Organization: "acme"}, operators, false},
		{"a tokenRef with no name is none", token("", "token"), operators, false},
		{"a wildcard grants the App", spec{Organization: "open"}, operators, false},
		{"a pool's authority goes with its own credentials", trusting(secret("arc-token"), "ca", "ca.crt"), github.Credentials{Token: "ghp_arc"}, true},
		{"a pool's authority never goes with the operator's App", trusting(spec{Organization: "acme"}, "ca", "ca.crt"), operators, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, err := policy.Resolve(t.Context(), store, poolIn("ci", tt.spec))
			check(t, err)
			if got.Credentials != tt.want || (got.CABundle != "") != tt.wantCA {
				t.Errorf("got %+v with other credentials or authority than wanted", got)
			}
		})
	}

	const missing, invalid = v1alpha1.ReasonCredentialsMissing, v1alpha1.ReasonInvalidSpec
	for _, tt := range []struct {
		name   string
		spec   spec
		reason v1alpha1.Reason
		says   string
	}{
		{"another namespace's Secret is not seen", token("theirs", "token"), missing, `Secret "theirs", named by spec.tokenRef, does not exist`},
		{"a missing key is named", token("token", "pat"), missing, `has no key "pat"`},
		{"an empty key is named", token("token", "blank"), missing, `Key "blank" of Secret "token", named by spec.tokenRef, is empty`},
		{"two lines are no token", token("token", "two"), missing, "line break"},
		{"a Secret without ARC's keys lists them", secret("token"), missing, "github_app_private_key"},
		{"an App is named by its number or client ID", secret("bad-id"), missing, "the App ID or the client ID"},
		{"an App needs its key", secret("no-key"), missing, `has no key "github_app_private_key"`},
		{"a key must be PEM", secret("bad-key"), missing, "not an RSA private key"},
		{"an installation is a number", secret("bad-place"), missing, "github_app_installation_id"},
		{"the operator's App stays on its host", spec{Organization: "acme", GitHubURL: "https://listed.example"}, missing, "used only with " + own},
		{"the operator's App stays within its access", spec{Organization: "rival"}, missing, "ci=rival added to the operator's --app-access"},
		{"an enterprise refuses Apps", spec{Enterprise: "acme-corp"}, missing, "manage_runners:enterprise"},
		{"a missing ConfigMap is named", trusting(token("token", "token"), "gone", "ca.crt"), v1alpha1.ReasonConfigMissing, `ConfigMap "gone"`},
		{"an authority must be PEM", trusting(token("token", "token"), "ca", "junk"), v1alpha1.ReasonConfigMissing, `key "junk"`},
		{"owner/name is no repository", spec{Organization: "acme", Repository: "acme/web"}, invalid, "spec.repository"},
		{"a repository cannot climb", spec{Organization: "acme", Repository: ".."}, invalid, "spec.repository"},
		{"an organization cannot climb", spec{Organization: "acme/../rival"}, invalid, "spec.organization"},
		{"an enterprise cannot add a query", spec{Enterprise: "a?b"}, invalid, "spec.enterprise"},
		{"a scope is needed", spec{}, invalid, "exactly one"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := policy.Resolve(t.Context(), store, poolIn("ci", tt.spec))
			if got := wantProblem(t, err, tt.reason, tt.says); strings.Contains(got.Error(), "hunter2") {
				t.Errorf("%q shows the value", got.Message)
			}
		})
	}

	t.Run("a grant holds for its namespace only", func(t *testing.T) {
		_, err := policy.Resolve(t.Context(), store, poolIn("other", spec{Organization: "acme"}))
		wantProblem(t, err, missing, "--app-access")
	})
	t.Run("an operator without an App says so", func(t *testing.T) {
		_, err := Policy{Host: policy.Host}.Resolve(t.Context(), store, poolIn("ci", spec{Organization: "acme"}))
		wantProblem(t, err, missing, "spec.tokenRef", "GITHUB_APP_INTEGRATION_ID")
	})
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

// keyAndCertificate returns an RSA private key and a certificate for it, both as PEM.
func keyAndCertificate(t *testing.T) (key, certificate string) {
	t.Helper()
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, private.Public(), private)
	check(t, err)
	encode := func(kind string, der []byte) string {
		return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(private)), encode("CERTIFICATE", der)
}
