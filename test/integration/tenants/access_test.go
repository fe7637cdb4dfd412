package tenants

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/garo"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// neighbour adds a second namespace, whose name begins with that of the first.
func neighbour(e *rigtest.Env) string {
	name := e.Namespace + "-next"
	e.Must(e.AddNamespace(e.T.Context(), name))
	return name
}

func assertNeverAsked(e *rigtest.Env, part string) {
	e.T.Helper()
	for _, request := range e.GitHub.Requests() {
		if strings.Contains(strings.ToLower(request.Path+"?"+request.Query), part) {
			e.T.Errorf("GitHub got %s %s?%s", request.Method, request.Path, request.Query)
		}
	}
}

func TestTheOperatorsAppServesOnlyThePairsInAppAccess(t *testing.T) {
	e := rigtest.New(t)
	next := neighbour(e)
	e.GitHub.AddOrg("acme-private", "vault")
	e.StartOperator(rig.OperatorOptions{Flags: []string{"--app-access", e.Namespace + "=acme"}, Env: rigtest.AppVariables(e.GitHub.AddApp("acme", "acme-private"))})
	// The allowed pool comes first, so that the others find a client that is signed in.
	e.Apply(pool("allowed", inAcme))
	e.WaitForReady("allowed", 1)

	for name, fields := range map[string]string{
		next + "/allowed":   inAcme,
		next + "/nameless":  inAcme + "tokenRef: {key: token}",
		next + "/elsewhere": inAcme + "podTemplateSpec: {metadata: {namespace: " + e.Namespace + "}}",
		"owner":             "organization: acme-private",
		"spelling":          "organization: ACME-Private",
		"repository":        "organization: acme-private, repository: vault",
	} {
		e.Apply(pool(name, fields))
		refused(e, name, v1alpha1.ReasonCredentialsMissing, "--app-access")
		if pods := e.Pods(name); len(pods) > 0 {
			t.Errorf("pool %s has a pod", name)
		}
	}
	e.Apply(pool("enterprise", "enterprise: acme-private"))
	refused(e, "enterprise", v1alpha1.ReasonCredentialsMissing, "An App cannot manage an enterprise's runners")
	e.Apply(pool("queue", inAcme, "minRunners: 0, scaling: {queue: {repositories: [website, acme-private/vault]}}"))
	e.WaitForCondition("queue", v1alpha1.ConditionDegraded, v1alpha1.ReasonRepositorySkipped)
	assertNeverAsked(e, "acme-private")
	if got := e.GitHub.RunnerCounts().Registered; got != 1 {
		t.Errorf("%d runners are registered", got)
	}
}

func TestAPoolReadsNoSecretOfAnotherNamespace(t *testing.T) {
	e := rigtest.New(t)
	next := neighbour(e)
	e.GitHub.AddOrg("tenant")
	ownToken(e, next+"/private")
	_, shared := ownToken(e, next+"/shared")
	e.StartOperator()
	// The neighbour's pool keeps its Secret in the operator's memory.
	e.Apply(pool(next+"/ci", inAcme, shared))
	e.WaitForReady(next+"/ci", 1)

	for i, name := range []string{"shared", "private", next + "/private", "../../" + next + "/secrets/private", "..%2F..%2F" + next + "%2Fsecrets%2Fprivate"} {
		for j, field := range []string{"tokenRef: {name: '%s', key: github_token}", "credentialsRef: {name: '%s'}"} {
			poolName := fmt.Sprintf("secret-%d-%d", i, j)
			e.Apply(pool(poolName, "organization: tenant, ", fmt.Sprintf(field, name)))
			refused(e, poolName, v1alpha1.ReasonCredentialsMissing, fmt.Sprintf("does not exist in namespace %q", e.Namespace))
		}
	}
	moved := "podTemplateSpec: {metadata: {namespace: " + next + "}, spec: {containers: [{name: runner, envFrom: [{secretRef: {name: private, optional: true}}]}]}}"
	e.Apply(pool("moved", inAcme, withToken, moved))
	e.WaitForReady("moved", 1)

	if len(e.Pods("moved")) != 1 || len(e.Pods(next+"/moved")) != 0 {
		t.Error("the template moved the pod to another namespace")
	}
	for _, request := range e.Proxy.Requests(rig.Match{Resource: "secrets"}) {
		if request.Namespace != e.Namespace && request.Name == "private" || request.Verb == "list" || request.Verb == "watch" {
			t.Errorf("the operator sent %+v", request)
		}
	}
	assertNeverAsked(e, "tenant")
}

var pathChangingNames = []string{"..", "acme/../other", "acme/actions/runners?", "acme#", "acme%2F..%2Fother", `acme\web`, "acme other"}

func TestTheCRDRefusesANameThatWouldChangeARequestsPath(t *testing.T) {
	e := rigtest.New(t)
	for _, name := range pathChangingNames {
		for _, field := range []string{"organization: '%s'", "enterprise: '%s'", inAcme + "repository: '%s'", inAcme + "scaling: {queue: {repositories: ['%s/x/y']}}"} {
			fields := fmt.Sprintf(field, name)
			if err := e.Env.Apply(t.Context(), pool("ci", fields)); !strings.Contains(fmt.Sprint(err), "Invalid value") {
				t.Errorf("%s gave %v", fields, err)
			}
		}
	}
}

// GARO's CRD stores any name.
func TestTheOperatorRefusesAStoredNameThatWouldChangeARequestsPath(t *testing.T) {
	crd, err := garo.CRD()
	if err != nil {
		t.Fatal(err)
	}
	e := rigtest.Start(t, rigtest.Options{OwnCluster: &controlplane.Options{CRD: crd}})
	const rest = withToken + "minRunners: 1, podTemplateSpec: {spec: {containers: [{name: runner, image: runner}]}}, "
	for i, name := range pathChangingNames {
		organization, repository := fmt.Sprint("organization-", i), fmt.Sprint("repository-", i)
		e.Apply(pool(organization, rest, "organization: '"+name+"'") + pool(repository, rest, inAcme, "repository: '"+name+"'"))
		refused(e, organization, v1alpha1.ReasonInvalidSpec, "spec.organization")
		refused(e, repository, v1alpha1.ReasonInvalidSpec, "spec.repository")
	}
	assertNoRequest(t, e.GitHub)
}

func TestNamesThatTheCRDAdmitsStayInTheirPlaceInARequest(t *testing.T) {
	e := rigtest.Start(t)
	const group = "../../other?name=x&y#"
	e.GitHub.AddGroup(fakegithub.Org("acme"), group)
	e.Apply(pool("set", inAcme, withToken, "runnerGroup: '"+group+"', ephemeral: true, scaling: {scaleSet: {}}") +
		pool("dots", inAcme, withToken, "minRunners: 0, scaling: {queue: {repositories: [website, '..', 'acme/..', '.']}}"))
	e.WaitForReady("set", 1)
	e.WaitForCondition("dots", v1alpha1.ConditionDegraded, v1alpha1.ReasonRepositorySkipped)
	for _, request := range e.GitHub.Requests() {
		if request.Operation == "" || request.Operation == fakegithub.OpUnknown || strings.Contains(request.Path, "/.") {
			t.Errorf("GitHub got %+v", request)
		}
	}
}
