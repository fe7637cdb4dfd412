package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// startOnLoopback starts a GitHub with short waits, and gives the test its token and no cluster.
func startOnLoopback(t *testing.T) *fakegithub.Server {
	gh := fakegithub.Start(t)
	gh.AddOrg("acme", "web")
	gh.Set(func(s *settings) { s.PollTimeout = 10 * time.Millisecond })
	// With no session, a run on the real clock has nothing to wait for.
	gh.AddFault(fakegithub.Fault{Operation: fakegithub.OpCreateSession, Kind: fakegithub.SecondaryLimit, Duration: time.Second})
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv(flags.TokenVariable, gh.AddToken(fakegithub.TokenSpec{}))
	for _, setting := range []cluster.Setting{cluster.APIURL, cluster.AppID, cluster.AppKey} {
		t.Setenv(setting.Variable, "")
	}
	return gh
}

func execute(ctx context.Context, stdin io.Reader, line string) (stdout, stderr string, err error) {
	var out, progress strings.Builder
	command := NewCommand(genericclioptions.NewConfigFlags(true))
	command.SilenceUsage, command.SilenceErrors = true, true
	command.SetArgs(strings.Fields(line))
	command.SetIn(stdin)
	command.SetOut(&out)
	command.SetErr(&progress)
	err = command.ExecuteContext(ctx)
	return out.String(), progress.String(), err
}

func TestNothingIsSentWithoutConsent(t *testing.T) {
	gh := startOnLoopback(t)
	line := "--organization acme --github-url " + gh.URL
	refused := func(ctx context.Context, stdin io.Reader) {
		_, stderr, err := execute(ctx, stdin, line)
		if err == nil || !strings.Contains(err.Error(), "--yes") || !strings.Contains(stderr, "creates, and then removes") || gh.Counts().Total > 0 {
			t.Errorf("got %v after %d requests, and\n%s", err, gh.Counts().Total, stderr)
		}
	}
	for _, answer := range []string{"", "\n", "n\n", "yes please\n"} {
		refused(t.Context(), strings.NewReader(answer))
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	silent, keyboard := io.Pipe()
	defer keyboard.Close()
	refused(interrupted, silent)
}

func TestRunsWithNoClusterAndSeesWhereTheServiceIs(t *testing.T) {
	gh := startOnLoopback(t)
	want := func(line, answer, credentials, host string) {
		t.Helper()
		stdout, stderr, err := execute(t.Context(), strings.NewReader(answer), line+" -o json")
		var report Report
		if err != nil || json.Unmarshal([]byte(stdout), &report) != nil {
			t.Fatalf("got %v, and\n%s%s", err, stdout, stderr)
		}
		if got := resultOf(report, "service-sign-in"); report.Credentials != credentials || !strings.Contains(got.Observed, host) || len(gh.ScaleSets())+len(gh.Runners()) > 0 {
			t.Errorf("got %+v with %s, and GitHub has %v and %v", got, report.Credentials, gh.ScaleSets(), gh.Runners())
		}
	}
	want("--repository acme/web --github-url "+gh.URL, "Y\r\n", "classic token", "a host of its own")

	gh.Set(func(s *settings) { s.NoBroker = true })
	app := gh.AddApp("acme")
	t.Setenv(flags.TokenVariable, "")
	t.Setenv(cluster.APIURL.Variable, gh.APIURL)
	t.Setenv(cluster.AppID.Variable, fmt.Sprint(app.ID))
	t.Setenv(cluster.AppKey.Variable, app.PrivateKey)
	want("--organization acme --yes", "", "App", "the same host")

	other := fakegithub.Start(t)
	if _, _, err := execute(t.Context(), nil, "--organization acme --yes --github-url "+other.URL); err == nil || other.Counts().Total > 0 {
		t.Errorf("the operator's App went to another host, with error %v", err)
	}
}

func TestAFaultFailsTheCommandAndItsFixReachesStderr(t *testing.T) {
	gh := startOnLoopback(t)
	stdout, stderr, err := execute(t.Context(), nil, "--organization absent --yes -o json --github-url "+gh.URL)
	if err == nil || !strings.Contains(err.Error(), "1 fault") || strings.Contains(stdout, "absent") || !strings.Contains(stderr, `did not find organization "absent"`) {
		t.Errorf("got %v, and\n%s%s", err, stdout, stderr)
	}
}

func TestBadInputNamesItsFix(t *testing.T) {
	gh := startOnLoopback(t)
	notPEM := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notPEM, []byte("two words"), 0o600); err != nil {
		t.Fatal(err)
	}
	// No line has --yes, so none could reach a host even if it were accepted.
	scope := "--organization acme --github-url " + gh.URL
	for line, want := range map[string]string{
		"--organization acme":                    "pass --github-url",
		"--runner-group linux":                   "one scope is needed",
		"ci " + scope:                            "a pool has its own scope",
		scope + " --enterprise corp":             "one scope is needed",
		scope + "/acme":                          "it has a path",
		scope + " --job-timeout 1m":              "needs --with-job",
		scope + " --with-job --job-timeout 0s":   "between 1s and 1h",
		scope + " --github-ca-file " + notPEM:    "holds no certificate",
		scope + " --github-token-file " + notPEM: "must hold a token",
		"--with-job":                             "to verify without a cluster",
	} {
		if _, _, err := execute(t.Context(), strings.NewReader(""), line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
	t.Setenv(flags.TokenVariable, "")
	if _, _, err := execute(t.Context(), strings.NewReader(""), scope); err == nil || !strings.Contains(err.Error(), "no credentials were given") {
		t.Errorf("with no token: got %v", err)
	}
}

func TestAnInterruptionFailsTheCommand(t *testing.T) {
	gh := startOnLoopback(t)
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	stdout, _, err := execute(interrupted, nil, "--organization acme --yes -o json --github-url "+gh.URL)
	if err == nil || !strings.HasPrefix(err.Error(), "interrupted: 0 ok") || !strings.Contains(stdout, `"interrupted": true`) {
		t.Errorf("got %v, and\n%s", err, stdout)
	}
}
