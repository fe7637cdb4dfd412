package pools

import (
	"slices"
	"strconv"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const noCredentials = "tokenRef: null"

func tokenIn(secret string) string { return "tokenRef: {name: " + secret + ", key: token}" }

func credentialsIn(secret string) string {
	return "{tokenRef: null, credentialsRef: {name: " + secret + "}}"
}

func appKeys(app fakegithub.App) map[string]string {
	return map[string]string{"github_app_id": strconv.FormatInt(app.ID, 10), "github_app_private_key": app.PrivateKey}
}

func (e *env) putToken(secret, token string) {
	e.T.Helper()
	e.PutSecret(secret, map[string]string{"token": token})
}

func TestEachKindOfCredentialsServesWithTheLeastPermissions(t *testing.T) {
	e := prepare(t)
	orgOnly, repoOnly := []fakegithub.Permission{fakegithub.OrgRunners}, []fakegithub.Permission{fakegithub.RepoRunners}
	operators, own := e.GitHub.AddApp(), e.GitHub.AddApp()
	e.GitHub.Install(fakegithub.InstallationSpec{AppID: operators.ID, Owner: "acme", Permissions: orgOnly})
	installation := e.GitHub.Install(fakegithub.InstallationSpec{AppID: own.ID, Owner: "acme", Permissions: repoOnly, Repositories: []string{"website"}})
	e.StartOperator(rig.OperatorOptions{Env: rigtest.AppVariables(operators)})
	e.GitHub.AddEnterprise("acme-corp", "acme")

	e.putToken("org", e.GitHub.AddToken(fakegithub.TokenSpec{Permissions: orgOnly}))
	e.putToken("enterprise", e.GitHub.AddToken(fakegithub.TokenSpec{Permissions: []fakegithub.Permission{fakegithub.EnterpriseRunners}}))
	e.PutSecret("repo", map[string]string{"github_token": e.GitHub.AddToken(fakegithub.TokenSpec{Permissions: repoOnly})})
	keys := appKeys(own)
	e.PutSecret("app", keys)
	keys["github_app_installation_id"] = strconv.FormatInt(installation, 10)
	e.PutSecret("installed", keys)

	// The operator's App has no permission on the repository, so a pool that fell back on it would fail.
	for pool, fields := range map[string][]string{
		"token":               {tokenIn("org"), "ephemeral: true"},
		"enterprise-token":    {tokenIn("enterprise"), "{organization: null, enterprise: acme-corp, ephemeral: true}"},
		"token-by-arcs-key":   {credentialsIn("repo"), "repository: website"},
		"own-app":             {credentialsIn("app"), "{repository: website, ephemeral: true}"},
		"own-installation":    {credentialsIn("installed"), "repository: website"},
		"operators-app":       {noCredentials},
		"operators-app-again": {noCredentials, "ephemeral: true"},
	} {
		e.run(pool, func(e *env) {
			e.addPool(pool, fields...)
			e.recovers(pool, 1)
			e.assertNoWarning(pool)
			e.DeletePool(pool)
			e.waitUntilGone(pool)
		})
	}
}

func TestTheRulesOfTrust(t *testing.T) {
	e := prepare(t)
	// The runners' GitHub plays a listed Enterprise Server, beside the operator's own host and a stranger.
	home, stranger := fakegithub.Start(t), fakegithub.Start(t)
	for _, owner := range []string{"acme", "rival"} {
		home.AddOrg(owner)
	}
	app := home.AddApp("acme", "rival")
	other := e.Namespace + "-other"
	e.Must(e.AddNamespace(t.Context(), other))
	e.StartOperator(rig.OperatorOptions{Env: rigtest.AppVariables(app), Flags: []string{
		"--github-api-url", home.APIURL, "--github-hosts", e.GitHub.Addr, "--app-access", e.Namespace + "=acme",
	}})
	onServer := "githubURL: " + e.GitHub.URL
	t.Cleanup(func() {
		same(e, "requests to the unlisted host", 0, stranger.Counts().Total)
		for _, request := range home.Requests() {
			if request.Credential == e.Token || request.Path == "/orgs/rival/installation" {
				t.Errorf("the operator's own host got %s %s", request.Method, request.Path)
			}
		}
		for _, request := range e.GitHub.Requests() {
			if request.Credential != e.Token {
				t.Errorf("the listed host got %s %s with other credentials than its pools'", request.Method, request.Path)
			}
		}
	})

	for kind, field := range kinds {
		e.run("a pool that is "+kind+" serves a listed Enterprise Server", func(e *env) {
			e.addPool(kind, field, onServer)
			e.recovers(kind, 1)
			for host := range e.GitHub.RunnerHosts() {
				same(e, "the host that runners call", e.GitHub.Addr, host)
			}
		})
	}
	e.run("an unlisted host is never called", func(e *env) {
		e.addPool("unlisted", "githubURL: "+stranger.URL)
		e.waitForFault("unlisted", v1alpha1.ReasonHostNotAllowed, "spec.githubURL", "--github-hosts")
		e.DeletePool("unlisted")
		e.waitUntilGone("unlisted")
	})
	e.run("the operator's App stays on the operator's host", func(e *env) {
		e.addPool("away", noCredentials, onServer)
		e.waitForFault("away", v1alpha1.ReasonCredentialsMissing, "spec.githubURL", "spec.tokenRef")
		e.PatchSpec("away", tokenIn("github"))
		e.recovers("away", 1)
	})
	e.run("app-access admits only its pairs", func(e *env) {
		e.addPool("admitted", noCredentials, "{minRunners: 0, scaling: {idleRunners: 0}}")
		e.addPool("other-owner", noCredentials, "organization: rival")
		e.addPool(other+"/other-namespace", noCredentials)
		e.WaitForCondition("admitted", v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
		e.waitForFault("other-owner", v1alpha1.ReasonCredentialsMissing, e.Namespace+"=rival", "--app-access")
		e.waitForFault(other+"/other-namespace", v1alpha1.ReasonCredentialsMissing, other+"=acme", "--app-access")
		same(e, "pods", 0, len(e.everMade("other-owner"))+len(e.everMade("other-namespace")))
	})
	e.run("a Secret of another namespace is out of reach", func(e *env) {
		e.putToken("private", e.Token)
		e.addPool(other+"/borrower", onServer, tokenIn("private"))
		e.waitForFault(other+"/borrower", v1alpha1.ReasonCredentialsMissing, `"private"`, other)
		for _, verb := range []string{"list", "watch"} {
			same(e, verb+" of Secrets", nil, e.Proxy.Requests(rig.Match{Verb: verb, Resource: "secrets"}))
		}
	})
}

func TestARevokedTokenIsNamedAndItsSuccessorReplacesNoRunner(t *testing.T) {
	e := start(t)
	e.addPool("ci", "ephemeral: true")
	before := e.settle("ci", 1)

	e.GitHub.RevokeToken(e.Token)
	e.waitForFault("ci", v1alpha1.ReasonCredentialsRejected, `Secret "github", key "token"`, "Replace it")
	e.putToken("github", e.GitHub.AddToken(fakegithub.TokenSpec{}))
	e.PatchSpec("ci", "minRunners: 2")
	if after := names(e.settle("ci", 2)); !slices.Contains(after, before[0].Name) {
		t.Errorf("runner %s is not among %v", before[0].Name, after)
	}
}

func TestATokenThatIsRotatedBeforeItIsRevokedCausesNoFault(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet, "minRunners: 2")
	pods := e.settle("ci", 2)
	job := e.hold(1, "ci")

	next := e.GitHub.AddToken(fakegithub.TokenSpec{})
	e.putToken("github", next)
	e.WaitFor("the new token to be used", func() bool {
		return slices.ContainsFunc(e.GitHub.Requests(), func(r fakegithub.Request) bool { return r.Credential == next })
	})
	e.GitHub.RevokeToken(e.Token)
	e.keeps("ci", pods)
	e.finish(job...)
	e.recovers("ci", 2)
	e.assertNoWarning("ci")
}

func TestAnAppWhoseTokenEndsEarlySignsInAgain(t *testing.T) {
	e := start(t)
	e.PutSecret("app", appKeys(e.GitHub.AddApp("acme")))
	e.addPool("ci", credentialsIn("app"), "ephemeral: true")
	e.settle("ci", 1)
	e.GitHub.ExpireInstallationTokens()
	e.PatchSpec("ci", "minRunners: 2")
	e.recovers("ci", 2)
	e.assertNoWarning("ci")
}
