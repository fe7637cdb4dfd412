package pools

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// misconfiguration is bad input, what the pool must say of it, and its fix. Each uses objects named as its pool is.
type misconfiguration struct {
	fields      []string
	make, fix   func(e *env)
	reason      v1alpha1.Reason
	phrases     []string
	repository  string
	mayMakePods bool
}

func badCredentials(e *env) map[string]misconfiguration {
	put := func(secret, token string) func(*env) { return func(e *env) { e.putToken(secret, token) } }
	weak := e.GitHub.AddToken(fakegithub.TokenSpec{Permissions: []fakegithub.Permission{fakegithub.Metadata}})
	installed, uninstalled := e.GitHub.AddApp("acme"), e.GitHub.AddApp()
	brokenKey := appKeys(installed)
	brokenKey["github_app_private_key"] = "not a key"
	return map[string]misconfiguration{
		"no-secret": {
			fields: []string{tokenIn("no-secret")}, fix: put("no-secret", e.Token),
			reason: v1alpha1.ReasonCredentialsMissing, phrases: []string{`Secret "no-secret"`, "spec.tokenRef", "Create it"},
		},
		"no-key": {
			fields: []string{tokenIn("no-key")}, fix: put("no-key", e.Token),
			make:   func(e *env) { e.PutSecret("no-key", map[string]string{"GH_TOKEN": e.Token}) },
			reason: v1alpha1.ReasonCredentialsMissing, phrases: []string{`no key "token"`, "spec.tokenRef", "Add it"},
		},
		"unknown-token": {
			fields: []string{tokenIn("unknown-token")}, make: put("unknown-token", "ghp_mistyped"), fix: put("unknown-token", e.Token),
			reason: v1alpha1.ReasonCredentialsRejected, phrases: []string{`Secret "unknown-token", key "token"`, "Replace it"},
		},
		"no-permission": {
			fields: []string{tokenIn("no-permission")}, make: put("no-permission", weak),
			fix:    func(e *env) { e.GitHub.AddToken(fakegithub.TokenSpec{Value: weak}) },
			reason: v1alpha1.ReasonPermissionMissing, phrases: []string{`Secret "no-permission"`, "admin:org", "Self-hosted runners: write"},
		},
		"broken-key": {
			fields: []string{credentialsIn("broken-key")},
			make:   func(e *env) { e.PutSecret("broken-key", brokenKey) },
			fix:    func(e *env) { e.PutSecret("broken-key", appKeys(installed)) },
			reason: v1alpha1.ReasonCredentialsMissing, phrases: []string{"github_app_private_key", "spec.credentialsRef", ".pem"},
		},
		"app-not-installed": {
			fields: []string{credentialsIn("app-not-installed")},
			make:   func(e *env) { e.PutSecret("app-not-installed", appKeys(uninstalled)) },
			fix:    func(e *env) { e.GitHub.Install(fakegithub.InstallationSpec{AppID: uninstalled.ID, Owner: "acme"}) },
			reason: v1alpha1.ReasonScopeNotFound, phrases: []string{"spec.organization", "install the App"},
		},
	}
}

func badSpecs() map[string]misconfiguration {
	const badMount = "podTemplateSpec: {spec: {containers: [{name: runner, volumeMounts: [{name: nowhere, mountPath: /x}]}]}}"
	return map[string]misconfiguration{
		"unknown-organization": {
			fields: []string{"organization: acme-labs"}, repository: "acme-labs/site",
			fix:    func(e *env) { e.GitHub.AddOrg("acme-labs", "site") },
			reason: v1alpha1.ReasonScopeNotFound, phrases: []string{"acme-labs", "Check spec.organization"},
		},
		"unknown-repository": {
			fields: []string{"repository: shop"}, repository: "acme/shop",
			fix:    func(e *env) { e.GitHub.AddRepo("acme/shop") },
			reason: v1alpha1.ReasonScopeNotFound, phrases: []string{"acme/shop", "spec.repository"},
		},
		"unknown-group": {
			fields: []string{"runnerGroup: later"},
			fix:    func(e *env) { e.GitHub.AddGroup(fakegithub.Org("acme"), "later") },
			reason: v1alpha1.ReasonRunnerGroupNotFound, phrases: []string{`"later"`, "correct spec.runnerGroup"},
		},
		"unknown-group-jit": {
			fields: []string{"{runnerGroup: misspelt, ephemeral: true}"},
			fix:    func(e *env) { e.PatchSpec("unknown-group-jit", "runnerGroup: null") },
			reason: v1alpha1.ReasonRunnerGroupNotFound, phrases: []string{`"misspelt"`, "correct spec.runnerGroup"},
		},
		"refused-template": {
			fields: []string{badMount, "ephemeral: true"},
			fix:    func(e *env) { e.PatchSpec("refused-template", "podTemplateSpec: null") },
			reason: v1alpha1.ReasonPodRefused, phrases: []string{"volumeMounts", `"nowhere"`, "Correct spec.podTemplateSpec"},
		},
		"no-service-account": {
			fields: []string{"podTemplateSpec: {spec: {serviceAccountName: builder}}"},
			fix:    func(e *env) { e.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "builder"}}) },
			reason: v1alpha1.ReasonPodRefused, phrases: []string{`"builder"`, "spec.podTemplateSpec"},
		},
		"no-variables": {
			fields: []string{"podTemplateSpec: {spec: {containers: [{name: runner, envFrom: [{secretRef: {name: variables}}]}]}}"},
			fix:    func(e *env) { e.PutSecret("variables", map[string]string{"CI": "true"}) },
			reason: v1alpha1.ReasonConfigMissing, phrases: []string{`Secret "variables"`, "envFrom", "Create it"},
		},
		"no-volume": {
			fields: []string{"podTemplateSpec: {spec: {volumes: [{name: keys, secret: {secretName: keys}}], " +
				"containers: [{name: runner, volumeMounts: [{name: keys, mountPath: /keys}]}]}}"},
			fix:    func(e *env) { e.PutSecret("keys", map[string]string{"id": "1"}) },
			reason: v1alpha1.ReasonConfigMissing, phrases: []string{`Secret "keys"`, "Create it"}, mayMakePods: true,
		},
		"taken": {
			make:   func(e *env) { e.PutSecret("taken-regtoken", map[string]string{"mine": "kept"}) },
			fix:    func(e *env) { e.deleteSecret("taken-regtoken") },
			reason: v1alpha1.ReasonNameTaken, phrases: []string{`Secret "taken-regtoken"`, "Delete it"},
		},
	}
}

func TestAMisconfigurationIsNamedStallsNoOtherPoolAndClearsOnceFixed(t *testing.T) {
	e := start(t)
	e.addPool("healthy", "{ephemeral: true, minRunners: 2}")
	e.settle("healthy", 2)
	cases := badCredentials(e)
	maps.Copy(cases, badSpecs())
	for pool, tt := range cases {
		e.run(pool, func(e *env) {
			if tt.make != nil {
				tt.make(e)
			}
			// Recovery must not wait for the period.
			e.addPool(pool, append(tt.fields, noPeriod)...)
			e.waitForFault(pool, tt.reason, tt.phrases...)
			same(e, "registrations", nil, e.runners(pool))
			if !tt.mayMakePods {
				same(e, "pods", nil, e.everMade(pool))
			}
			e.serve("healthy")
			e.assertNoWarning("healthy")

			tt.fix(e)
			if tt.repository == "" {
				e.recovers(pool, 1)
				return
			}
			e.settle(pool, 1)
			e.finish(e.GitHub.QueueJob(fakegithub.JobSpec{Repository: tt.repository, Labels: []string{pool}}))
		})
	}
	e.run("a token with a trailing newline works", func(e *env) {
		e.putToken("newline", e.Token+"\n")
		e.addPool("newline", tokenIn("newline"))
		e.recovers("newline", 1)
		e.assertNoWarning("newline")
	})
	e.run("owner and name in repository are refused with the fix", func(e *env) {
		err := e.Env.Env.Apply(e.T.Context(), e.manifest("slash", "repository: acme/website"))
		if err == nil {
			e.T.Fatal("the pool was accepted")
		}
		e.assertSays(err.Error(), "spec.repository", "put the owner in organization")
	})
}

func TestAFullQuotaIsWaitedOutAndCostsNoRegistration(t *testing.T) {
	e := prepare(t)
	free := e.Namespace + "-free"
	e.Must(e.AddNamespace(t.Context(), free))
	e.StartOperator()
	e.SetPodQuota("0")

	e.addPool("ci", "{ephemeral: true, minRunners: 3, reconciliationPeriod: 1h}")
	limited := e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonQuotaExceeded)
	e.assertSays(limited.Message, "create a runner's pod", "tight", "Raise the ResourceQuota")
	same(e, "JIT configs", nil, e.Calls(fakegithub.OpGenerateJIT))
	e.addPool(free + "/healthy")
	e.recovers(free+"/healthy", 1)

	e.SetPodQuota("9")
	e.recovers("ci", 3)
}
