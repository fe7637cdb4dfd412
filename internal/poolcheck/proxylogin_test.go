package poolcheck

import (
	"net/url"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func loginSecret(username, password string) *corev1.Secret {
	return &corev1.Secret{Data: map[string][]byte{"username": []byte(username), "password": []byte(password)}}
}

func TestABadProxyLoginIsNamedButNotQuoted(t *testing.T) {
	tests := []struct{ username, password, key, fault string }{
		{"builds", "hunter@2", "password", "URL-encoded"},
		{"builds", "hunter/2#", "password", "URL-encoded"},
		{"builds", "hunter2%", "password", "URL-encoded"},
		{"builds", "hunter 2", "password", "URL-encoded"},
		{"builds", "hunterß", "password", "URL-encoded"},
		{`ACME\hunter`, "a", "username", "URL-encoded"},
		{"hunter:2", "a", "username", "URL-encoded"},
		{"\ufeffhunter", "a", "username", "URL-encoded"},
		{"builds", "hunter2\n", "password", "line break"},
		{"hunter\r\n", "a", "username", "line break"},
	}
	for _, tt := range tests {
		got := ProxyLogin(loginSecret(tt.username, tt.password))
		if got == nil || !strings.Contains(got.Message, `Key "`+tt.key) || !strings.Contains(got.Error(), tt.fault) || strings.Contains(got.Error(), "hunter") {
			t.Errorf("%q and %q give %v", tt.username, tt.password, got)
		}
	}
}

func TestAProxyLoginThatPassesReachesTheProxyWhole(t *testing.T) {
	for char := range 256 {
		raw := "a" + string([]byte{byte(char)}) + "z"
		encoded := strings.ReplaceAll(url.QueryEscape(raw), "+", "%20")
		if got := ProxyLogin(loginSecret(encoded, encoded)); got != nil {
			t.Errorf("%q is refused although it is encoded: %v", encoded, got)
		}
		for _, login := range [][2]string{{raw, "secret"}, {"builds", raw}} {
			if ProxyLogin(loginSecret(login[0], login[1])) != nil {
				continue
			}
			parsed, err := url.Parse("http://" + login[0] + ":" + login[1] + "@proxy:3128")
			if err != nil || parsed.Host != "proxy:3128" || parsed.User.String() != url.UserPassword(login[0], login[1]).String() {
				t.Errorf("%q passes, and is read as %v, %v", login, parsed, err)
			}
		}
	}
	if got := ProxyLogin(loginSecret("builds", "a:b!")); got != nil {
		t.Errorf("a password that works as it is gives %v", got)
	}
}
