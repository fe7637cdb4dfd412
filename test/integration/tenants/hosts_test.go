package tenants

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// Look-alikes of github.com's own names are tested in internal/github, where nothing can be dialled.
func TestAPoolCannotNameAnotherHost(t *testing.T) {
	e, other := rigtest.New(t), fakegithub.Start(t)
	e.StartOperator(rig.OperatorOptions{Env: rigtest.AppVariables(e.GitHub.AddApp("acme"))})
	byName := func(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }
	for i, address := range []string{other.URL, other.URL + "/", byName(other.URL), byName(e.GitHub.URL), "https://" + e.GitHub.Addr} {
		for j, credentials := range []string{"", withToken} {
			name := fmt.Sprintf("host-%d-%d", i, j)
			e.Apply(pool(name, inAcme, credentials, "githubURL: '"+address+"'"))
			refused(e, name, v1alpha1.ReasonHostNotAllowed, "--github-hosts")
		}
	}
	for _, address := range []string{e.GitHub.URL + "@" + other.Addr, other.URL + "#" + e.GitHub.Addr, other.URL + "?" + e.GitHub.Addr, other.URL + "/" + e.GitHub.Addr} {
		if err := e.Env.Apply(t.Context(), pool("disguised", inAcme, "githubURL: '"+address+"'")); !strings.Contains(fmt.Sprint(err), "a web address with no path") {
			t.Errorf("%s gave %v", address, err)
		}
	}
	assertNoRequest(t, e.GitHub)

	e.Apply(pool("own-host", inAcme, "githubURL: '"+e.GitHub.URL+"'"))
	e.WaitForReady("own-host", 1)
	if err := e.Env.Apply(t.Context(), pool("own-host", inAcme, "githubURL: '"+other.URL+"'")); !strings.Contains(fmt.Sprint(err), "githubURL cannot change") {
		t.Errorf("moving a pool gave %v", err)
	}
	assertNoRequest(t, other)
}

func TestAListedHostGetsOnlyThePoolsOwnCredentials(t *testing.T) {
	e, other := rigtest.New(t), fakegithub.Start(t)
	other.AddOrg("acme")
	token := other.AddToken(fakegithub.TokenSpec{})
	e.PutSecret("other", map[string]string{v1alpha1.KeyToken: token})
	e.StartOperator(rig.OperatorOptions{Flags: []string{"--github-hosts", other.Addr}, Env: rigtest.AppVariables(e.GitHub.AddApp("acme"))})
	there := "githubURL: '" + other.URL + "', minRunners: 0, scaling: {idleRunners: 0}, "
	e.Apply(pool("home", inAcme) + pool("borrows", inAcme, there) + pool("brings", inAcme, there, "credentialsRef: {name: other}"))

	e.WaitForReady("home", 1)
	refused(e, "borrows", v1alpha1.ReasonCredentialsMissing, "the operator's App is used only with")
	e.WaitFor("the listed host to be called", func() bool { return len(other.Requests()) > 0 })
	for _, request := range other.Requests() {
		if request.Credential != token {
			t.Errorf("the listed host got %+v", request)
		}
	}
}

func TestAPoolsProxyDoesNotCarryTheOperatorsCalls(t *testing.T) {
	e, other := rigtest.New(t), fakegithub.Start(t)
	e.StartOperator(rig.OperatorOptions{Env: rigtest.AppVariables(e.GitHub.AddApp("acme"))})
	e.Apply(pool("ci", inAcme, fmt.Sprintf("proxy: {http: '%s', https: '%[1]s'}", other.URL)))
	e.WaitForReady("ci", 1)
	assertNoRequest(t, other)
}

func TestNoRedirectOrLinkTakesTheOperatorToAnotherHost(t *testing.T) {
	e, other := rigtest.New(t), fakegithub.Start(t)
	// Each step has an organization of its own, so that a fault can pick it by path.
	steps := []struct {
		owner, fields string
		fault         fakegithub.Fault
	}{
		{"look-up", "", fakegithub.Fault{Operation: fakegithub.OpGetInstallation, Path: "/look-up/", Status: http.StatusFound}},
		{"list", "", fakegithub.Fault{Operation: fakegithub.OpListRunners, Path: "/list/", Status: http.StatusMovedPermanently}},
		{"token", "", fakegithub.Fault{Operation: fakegithub.OpRegistrationToken, Path: "/token/"}},
		{"jit", "ephemeral: true", fakegithub.Fault{Operation: fakegithub.OpGenerateJIT, Status: http.StatusPermanentRedirect}},
		{"sign-in", "ephemeral: true, scaling: {scaleSet: {}}", fakegithub.Fault{Operation: fakegithub.OpSignIn}},
	}
	owners := []string{"acme"}
	for _, step := range steps {
		e.GitHub.AddOrg(step.owner)
		step.fault.Kind, step.fault.URL = fakegithub.Redirect, other.URL
		e.GitHub.AddFault(step.fault)
		e.Apply(pool(step.owner, "organization: "+step.owner+", ", step.fields))
		owners = append(owners, step.owner)
	}
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpListRunners, Path: "/acme/", Kind: fakegithub.ForeignLink, URL: other.URL, Count: 1})
	e.Apply(pool("link", inAcme))
	e.StartOperator(rig.OperatorOptions{Env: rigtest.AppVariables(e.GitHub.AddApp(owners...))})

	for _, step := range steps {
		refused(e, step.owner, v1alpha1.ReasonGitHubRefused, "redirect")
	}
	e.WaitForReady("link", 1)
	if !slices.ContainsFunc(e.GitHub.Requests(), func(r fakegithub.Request) bool { return strings.HasPrefix(r.Query, "page=2&") }) {
		t.Error("the next page was not asked of the operator's own host")
	}
	assertNoRequest(t, other)
}
