package github

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestEachErrorHasItsReasonAndAStableMessage(t *testing.T) {
	const unreachable = v1alpha1.ReasonGitHubUnreachable
	for _, tt := range []struct {
		name   string
		fault  fakegithub.Fault
		reason v1alpha1.Reason
		says   string
	}{
		{"a bad token", fakegithub.Fault{Status: 401}, v1alpha1.ReasonCredentialsRejected, "the test's credentials"},
		{"an unknown scope", fakegithub.Fault{Status: 404}, v1alpha1.ReasonScopeNotFound, "spec.organization"},
		{"another refusal", fakegithub.Fault{Status: 400, Message: "No.\nNot today."}, v1alpha1.ReasonGitHubRefused, "(No. Not today)"},
		{"a request id", fakegithub.Fault{Status: 400, Message: "See C3A4:1B2F:99AA:77BB:5F00"}, v1alpha1.ReasonGitHubRefused, "(See …)"},
		{"endless text", fakegithub.Fault{Status: 400, Message: strings.Repeat("no ", 5000)}, v1alpha1.ReasonGitHubRefused, "…)"},
		{"a server error", fakegithub.Fault{Status: 502}, unreachable, "server error"},
		{"a web page", fakegithub.Fault{Kind: fakegithub.NotJSON}, unreachable, "not what GitHub's API sends"},
		{"JSON with no list", fakegithub.Fault{Status: 200}, unreachable, "not what GitHub's API sends"},
		{"half a reply", fakegithub.Fault{Kind: fakegithub.CutBody}, unreachable, "connection broke"},
		{"no reply", fakegithub.Fault{Kind: fakegithub.LoseReply}, unreachable, "connection broke"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t)
			c := f.open(acme)
			f.AddFault(tt.fault)
			first := wantProblem(t, listError(t, c), tt.reason, "listing runners", tt.says)
			if again := listError(t, c); again.Error() != first.Error() || len(first.Error()) > 600 {
				t.Errorf("first %q, then %q", first, again)
			}
			f.ClearFaults()
			check(t, listError(t, c))
		})
	}
}

func TestAMissingPermissionIsNamedForItsScopeAndCall(t *testing.T) {
	f := newFixture(t)
	weak := Credentials{Token: f.AddToken(fakegithub.TokenSpec{Permissions: []fakegithub.Permission{fakegithub.Metadata}})}
	for scope, want := range map[Scope]string{acme: "admin:org", acmeWeb: "Administration: write", acmeCorp: "manage_runners:enterprise"} {
		wantProblem(t, listError(t, f.openAs(scope, weak)), v1alpha1.ReasonPermissionMissing, scope.String(), want)
	}
	_, err := f.openAs(acme, weak).ActiveRuns(t.Context(), "acme/web")
	wantProblem(t, err, v1alpha1.ReasonPermissionMissing, "Actions: read", `"acme/web"`)
}

func TestEveryCallHasADeadline(t *testing.T) {
	f := newFixture(t)
	f.clients = NewClients(Options{Timeout: 50 * time.Millisecond})
	f.AddFault(fakegithub.Fault{Kind: fakegithub.Hang})
	c := f.open(acme)
	wantProblem(t, listError(t, c), v1alpha1.ReasonGitHubUnreachable, "no answer came in time")
	_, err := c.ScaleSets().Get(t.Context(), 1)
	wantProblem(t, err, v1alpha1.ReasonGitHubUnreachable, "no answer came in time")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.ListRunners(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gives %v", err)
	}
}

func TestAnOversizedReplyIsRefused(t *testing.T) {
	f := newFixtureAnswering(t, "/runners", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_, _ = io.WriteString(w, `{"runners":[]}`+strings.Repeat(" ", maxReplyBytes))
	})
	wantProblem(t, listError(t, f.open(acme)), v1alpha1.ReasonGitHubUnreachable, "larger than")
}
