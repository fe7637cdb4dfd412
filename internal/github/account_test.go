package github

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestAnAppFindsItsInstallation(t *testing.T) {
	f := newFixture(t)
	f.AddUser("sam", "blog")
	app := asApp(f.AddApp("acme", "sam"))
	for _, scope := range []Scope{acme, acmeWeb, {Owner: "sam", Repository: "blog"}} {
		check(t, listError(t, f.openAs(scope, app)))
	}
	if tokens := f.sent(fakegithub.OpInstallationToken); tokens != 2 {
		t.Errorf("two installations took %d tokens", tokens)
	}
	wantProblem(t, listError(t, f.openAs(Scope{Owner: "sam"}, app)), v1alpha1.ReasonScopeNotFound, "a user's runners need spec.repository")
	wantProblem(t, listError(t, f.openAs(Scope{Owner: "rival"}, app)), v1alpha1.ReasonScopeNotFound, "install the App")
}

func TestAnAppRenewsItsTokenOnceForAllCallers(t *testing.T) {
	f := newFixture(t)
	c := f.openAs(acme, asApp(f.AddApp("acme")))
	check(t, listError(t, c))
	f.ExpireInstallationTokens()
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			if _, err := c.GenerateJIT(t.Context(), string(rune('a'+i)), ciLabels, ""); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if tokens := f.sent(fakegithub.OpInstallationToken); tokens != 2 {
		t.Errorf("got %d tokens, want the first and one renewal", tokens)
	}
}

func TestAnAppSurvivesBeingInstalledAgain(t *testing.T) {
	f := newFixture(t)
	app := f.AddApp()
	first := f.Install(fakegithub.InstallationSpec{AppID: app.ID, Owner: "acme"})
	pinned := asApp(app)
	pinned.InstallationID = first
	c, pinnedClient := f.openAs(acme, asApp(app)), f.openAs(acme, pinned)
	check(t, listError(t, c))
	check(t, listError(t, pinnedClient))
	f.Uninstall(first)
	f.Install(fakegithub.InstallationSpec{AppID: app.ID, Owner: "acme"})
	check(t, listError(t, c))
	wantProblem(t, listError(t, pinnedClient), v1alpha1.ReasonCredentialsRejected, v1alpha1.KeyAppInstallationID)
}

func TestAnAppWithAnothersKeyIsRejected(t *testing.T) {
	f := newFixture(t)
	mixed := Credentials{AppID: f.AddApp("acme").ID, PrivateKey: f.AddApp().PrivateKey}
	wantProblem(t, listError(t, f.openAs(acme, mixed)), v1alpha1.ReasonCredentialsRejected, "belong together")
}

func TestAnAppMayBeNamedByItsClientID(t *testing.T) {
	f := newFixture(t)
	app := f.AddApp("acme")
	check(t, listError(t, f.openAs(acme, Credentials{ClientID: app.ClientID, PrivateKey: app.PrivateKey})))
}

func TestRenewalsAreLoggedOnceAndWithoutSecrets(t *testing.T) {
	f := newFixture(t)
	var logged strings.Builder
	f.clients = NewClients(Options{Logger: funcr.New(func(_, line string) { logged.WriteString(line + "\n") }, funcr.Options{})})
	c := f.openAs(acme, asApp(f.AddApp("acme")))
	for range 2 {
		_, err := c.ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
		check(t, err)
	}
	got := logged.String()
	if strings.Count(got, "\n") != 2 || !strings.Contains(got, "installation token") || !strings.Contains(got, f.BrokerAddr) ||
		slices.ContainsFunc(f.Secrets(), func(secret string) bool { return strings.Contains(got, secret) }) {
		t.Errorf("the log is:\n%s", got)
	}
}

func TestACallerThatGivesUpDoesNotFailASharedRenewal(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.Latency = time.Second })
		c := f.openAs(acme, asApp(f.AddApp("acme")))
		impatient, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		_, err := c.ListRunners(impatient)
		wantProblem(t, err, v1alpha1.ReasonGitHubUnreachable)
		check(t, listError(t, c))
		if tokens := f.sent(fakegithub.OpInstallationToken); tokens != 1 {
			t.Errorf("asked for %d tokens", tokens)
		}
	})
}
