package options

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func parse(env map[string]string, args ...string) (*Options, error) {
	return Parse("manager", args, func(name string) string { return env[name] }, io.Discard)
}

func mustParse(t *testing.T, env map[string]string, args ...string) *Options {
	t.Helper()
	o, err := parse(env, args...)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestGAROsFlagsAndVariablesKeepTheirMeaning(t *testing.T) {
	o := mustParse(t, map[string]string{"WATCH_NAMESPACE": "a, b,,a", "GITHUB_V3_API_URL": "http://127.0.0.1:1/api/v3/"},
		"--metrics-addr=0", "--health-probe-addr", ":9", "--enable-leader-election")
	if o.MetricsAddr != Off || o.HealthAddr != ":9" || !o.LeaderElection || o.LeaseName != "4ef9cd91.tietoevry.com" ||
		!slices.Equal(o.Namespaces, []string{"a", "b"}) || o.GitHub.APIURL != "http://127.0.0.1:1/api/v3/" {
		t.Errorf("got %+v", o)
	}
}

func TestAFlagWinsOverItsVariable(t *testing.T) {
	o := mustParse(t, map[string]string{"RELATED_IMAGE_RUNNER": "variable", "RELATED_IMAGE_DOCKER": "variable"}, "--runner-image=flag")
	if o.Images.RunnerImage != "flag" || o.Images.DockerImage != "variable" {
		t.Errorf("got %+v", o.Images)
	}
}

func TestTheLogNeverGetsVerboseEnoughToHoldSecrets(t *testing.T) {
	if level := mustParse(t, nil, "--zap-log-level=100").Log.Level; level.Enabled(-8) || !level.Enabled(-7) {
		t.Errorf("the level is %v, want verbosity 7", level)
	}
}

func TestTheDebugPageIsOffUnlessAskedFor(t *testing.T) {
	const address = "127.0.0.1:8083"
	off, on := mustParse(t, nil), mustParse(t, map[string]string{"DEBUG_ADDR": address})
	if off.DebugAddress() != "" || on.DebugAddress() != address {
		t.Errorf("the address is %q by default, and %q with DEBUG_ADDR", off.DebugAddress(), on.DebugAddress())
	}
}

func TestAnInvalidOptionIsNamed(t *testing.T) {
	for want, try := range map[string]struct {
		env  map[string]string
		args []string
	}{
		`ENABLE_LEADER_ELECTION="yes please"`: {env: map[string]string{"ENABLE_LEADER_ELECTION": "yes please"}},
		"put commas between names":            {env: map[string]string{"WATCH_NAMESPACE": "a b"}},
		"-metrics-adr":                        {args: []string{"--metrics-adr=0"}},
		"a command goes before its flags":     {args: []string{"--metrics-addr=0", "doctor"}},
	} {
		if _, err := parse(try.env, try.args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestWebhookAddress(t *testing.T) {
	for _, tt := range []struct{ listen, podIP, want string }{
		{":8082", "10.0.0.7", "10.0.0.7:8082"},
		{":8082", "fd00::7", "[fd00::7]:8082"},
		{"127.0.0.1:8082", "", "127.0.0.1:8082"},
		{"0.0.0.0:8082", "", ""},
		{Off, "10.0.0.7", ""},
	} {
		if got := (&Options{WebhookAddr: tt.listen, AdvertiseIP: tt.podIP}).WebhookAddress(); got != tt.want {
			t.Errorf("listening on %q with IP %q gives %q, want %q", tt.listen, tt.podIP, got, tt.want)
		}
	}
}
