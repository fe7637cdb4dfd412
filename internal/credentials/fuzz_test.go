package credentials

import (
	"net/url"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/internal/github"
)

func FuzzHostOf(f *testing.F) {
	for _, seed := range []string{"https://github.com", "https://A.ghe.com:443/", "https://github.com@a.example", "http://listed.example:80", "https://[::1]"} {
		f.Add(seed)
	}
	policy, _ := NewPolicy(Options{Hosts: "listed.example"})
	f.Fuzz(func(t *testing.T, address string) {
		host, err := policy.HostOf(poolIn("ci", spec{GitHubURL: address}))
		if err != nil {
			return
		}
		api, err := url.Parse(host.API)
		if err != nil {
			t.Fatal(err)
		}
		hosted := api.Scheme == "https" && (api.Host == "api.github.com" || strings.HasSuffix(api.Host, ".ghe.com"))
		if !hosted && api.Host != "listed.example" {
			t.Errorf("%q leads to %s", address, api)
		}
	})
}

func FuzzPolicyLists(f *testing.F) {
	f.Add("a.example, https://b.example:1", "ci=acme *=b")
	f.Add("://", "=")
	f.Fuzz(func(t *testing.T, hosts, access string) {
		policy, err := NewPolicy(Options{Hosts: hosts, AppAccess: access})
		if err != nil {
			return
		}
		if strings.TrimSpace(access) != "" && !strings.ContainsAny(access, "*z") && policy.grantsApp("z", "z") {
			t.Errorf("%q grants what it does not name", access)
		}
		for _, origin := range policy.listedOrigins {
			if _, err := github.ParseOrigin(origin); err != nil {
				t.Errorf("%q lists %q: %v", hosts, origin, err)
			}
		}
	})
}

func FuzzToken(f *testing.F) {
	f.Add("\ufeff ghp_abc\r\n")
	f.Add("a\r\nX-Other: b")
	f.Fuzz(func(t *testing.T, value string) {
		if token, err := github.ParseToken(trim(value)); err == nil && (token == "" || strings.ContainsAny(token, " \t\r\n\x00\ufeff")) {
			t.Errorf("%q is taken for the token %q", value, token)
		}
	})
}

func FuzzApp(f *testing.F) {
	f.Add("12", "-----BEGIN RSA PRIVATE KEY-----\\nAAAA\\n-----END RSA PRIVATE KEY-----")
	f.Add("-1", "")
	f.Fuzz(func(t *testing.T, id, key string) {
		const mark = "open-sesame"
		for _, values := range [][2]string{{id, key + mark}, {id + mark, key}} {
			app, err := parseOperatorApp(values[0], values[1])
			if err == nil && app.AppID <= 0 && app.ClientID == "" || err != nil && strings.Contains(err.Error(), mark) {
				t.Errorf("%q gives %v", values, err)
			}
		}
	})
}
