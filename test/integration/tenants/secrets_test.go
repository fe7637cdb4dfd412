package tenants

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const redacted = "[redacted]"

// Each call fails once, with its credential quoted in the error, and the pool goes on to the next.
func TestNoSecretShowsWhenGitHubEchoesItAtEachStepOfAPoolsLife(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		fields     string
		operations []string
	}{
		"a token": {withToken + "proxy: {https: 'http://127.0.0.1:1', secretRef: {name: proxy}}",
			[]string{fakegithub.OpListRunners, fakegithub.OpRegistrationToken, fakegithub.OpDeleteRunner}},
		"the operator's App": {"ephemeral: true, scaling: {queue: {}}",
			[]string{fakegithub.OpGetInstallation, fakegithub.OpInstallationToken, fakegithub.OpGenerateJIT, fakegithub.OpListRuns}},
		"a scale set's sign-in": {withToken + "ephemeral: true, scaling: {scaleSet: {}}",
			[]string{fakegithub.OpSignIn, fakegithub.OpCreateScaleSet, fakegithub.OpScaleSetJIT, fakegithub.OpDeleteScaleSet}},
		"a scale set's session": {"ephemeral: true, scaling: {scaleSet: {}}",
			[]string{fakegithub.OpCreateSession, fakegithub.OpPoll, fakegithub.OpAcknowledge}},
	} {
		t.Run(name, func(t *testing.T) {
			e := observe(rigtest.New(t))
			proxyPassword, webhookSecret := rand.Text(), rand.Text()
			e.planted = []string{proxyPassword, webhookSecret}
			e.PutSecret("proxy", map[string]string{"username": "ci", "password": proxyPassword})
			for _, operation := range tt.operations {
				e.GitHub.AddFault(fakegithub.Fault{Operation: operation, Kind: fakegithub.EchoCredential, Status: http.StatusBadRequest, Count: 1})
			}
			e.StartOperator(rig.OperatorOptions{Flags: []string{loudest}, Env: rigtest.AppVariables(e.GitHub.AddApp("acme")), WebhookSecret: webhookSecret})
			e.Apply(pool("ci", inAcme, "reconciliationPeriod: 1s, ", tt.fields))
			e.WaitForReady("ci", 1)
			e.WaitForJobs(fakegithub.Completed, e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"ci"}}))
			e.scrape()
			e.DeletePool("ci")
			e.AssertNothingLeft()

			for _, operation := range tt.operations {
				if !slices.ContainsFunc(e.GitHub.Requests(), func(r fakegithub.Request) bool { return r.Operation == operation && r.Faulted }) {
					t.Errorf("%s was never called", operation)
				}
			}
			e.waitToSee(redacted, inPools, inLog)
			e.waitToSee("secretKeyRef", inPods)
			e.assertNoSecret()
		})
	}
}

func TestNoSecretShowsWhenCredentialsFail(t *testing.T) {
	e := observe(rigtest.New(t))
	app := e.GitHub.AddApp("acme")
	id, cutKey := fmt.Sprint(app.ID), app.PrivateKey[:len(app.PrivateKey)*3/4]
	want := map[string]v1alpha1.Reason{}
	for name, tt := range map[string]struct {
		fault  fakegithub.Fault
		reason v1alpha1.Reason
	}{
		"rejected":  {fakegithub.Fault{Kind: fakegithub.EchoCredential}, v1alpha1.ReasonCredentialsRejected},
		"denied":    {fakegithub.Fault{Kind: fakegithub.EchoCredential, Status: http.StatusForbidden}, v1alpha1.ReasonPermissionMissing},
		"not-found": {fakegithub.Fault{Kind: fakegithub.EchoCredential, Status: http.StatusNotFound}, v1alpha1.ReasonScopeNotFound},
		"limited":   {fakegithub.Fault{Kind: fakegithub.EchoCredential, Status: http.StatusTooManyRequests}, v1alpha1.ReasonRateLimited},
		"broken":    {fakegithub.Fault{Kind: fakegithub.EchoCredential, Status: http.StatusBadGateway}, v1alpha1.ReasonGitHubUnreachable},
		"cut-off":   {fakegithub.Fault{Kind: fakegithub.CutBody}, v1alpha1.ReasonGitHubUnreachable},
		"not-json":  {fakegithub.Fault{Kind: fakegithub.NotJSON}, v1alpha1.ReasonGitHubUnreachable},
		"others":    {fakegithub.Fault{Status: http.StatusBadRequest, Message: e.Token + " " + app.PrivateKey}, v1alpha1.ReasonGitHubRefused},
	} {
		var field string
		tt.fault.Credential, field = ownToken(e.Env, name)
		e.GitHub.AddFault(tt.fault)
		e.Apply(pool(name, inAcme, field))
		want[name] = tt.reason
	}
	for name, data := range map[string]map[string]string{
		"key-as-token":  {v1alpha1.KeyToken: app.PrivateKey},
		"two-tokens":    {v1alpha1.KeyToken: e.Token + "\n" + e.Token},
		"token-as-id":   {v1alpha1.KeyAppID: e.Token, v1alpha1.KeyAppPrivateKey: app.PrivateKey},
		"token-as-key":  {v1alpha1.KeyAppID: id, v1alpha1.KeyAppPrivateKey: e.Token},
		"cut-key":       {v1alpha1.KeyAppID: id, v1alpha1.KeyAppPrivateKey: cutKey},
		"bad-install":   {v1alpha1.KeyAppID: id, v1alpha1.KeyAppPrivateKey: app.PrivateKey, v1alpha1.KeyAppInstallationID: e.Token},
		"token-as-name": {e.Token: ""},
	} {
		e.PutSecret(name, data)
		e.Apply(pool(name, inAcme, "credentialsRef: {name: "+name+"}"))
		want[name] = v1alpha1.ReasonCredentialsMissing
	}
	e.StartOperator(rig.OperatorOptions{Flags: []string{loudest}})
	for name, reason := range want {
		e.WaitForCondition(name, v1alpha1.ConditionScalingLimited, reason)
	}

	for _, args := range [][]string{{"doctor"}, {"doctor", "-o", "yaml"}, {"prune", "--yes"}, {"verify", "rejected", "--yes"}, {"verify", "others", "--yes", "-o", "json"}} {
		output, code := run(e.Env, nil, "", append(args, "-n", e.Namespace)...)
		if e.add(inCommands, output); code != 1 || !strings.Contains(output, redacted) {
			t.Errorf("%v gave %d: %s", args, code, output)
		}
	}
	for _, variables := range []map[string]string{
		rigtest.AppVariables(fakegithub.App{ID: app.ID, PrivateKey: cutKey}), {"GITHUB_APP_INTEGRATION_ID": app.PrivateKey},
	} {
		variables["WATCH_NAMESPACE"], variables["METRICS_ADDR"], variables["HEALTH_PROBE_ADDR"] = e.Namespace, "0", "0"
		output, code := run(e.Env, variables, "", loudest)
		if e.add(inCommands, output); code != 1 || !strings.Contains(output, "GITHUB_APP_") {
			t.Errorf("an operator with a broken App gave %d: %s", code, output)
		}
	}
	e.waitToSee(redacted, inPools, inEvents, inLog)
	e.assertNoSecret()
}

func TestNoSecretShowsWhenAnAdmissionPolicyQuotesTheSecretThatItRefuses(t *testing.T) {
	e := observe(rigtest.New(t))
	meta := metav1.ObjectMeta{Name: e.Namespace}
	e.Create(&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: e.Namespace}},
			ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
			}}},
		},
		Validations: []admissionv1.Validation{{Expression: "false", MessageExpression: "'will not store ' + string(object.data.map(key, object.data[key])[0])"}},
	}})
	e.Create(&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}})
	e.WaitFor("the policy to take effect", func() bool {
		probe := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "probe"}}
		return e.Client.Create(t.Context(), probe, client.DryRunAll) != nil
	})

	e.StartOperator(rig.OperatorOptions{Flags: []string{loudest}})
	e.Apply(pool("token", inAcme, withToken) + pool("jit", inAcme, withToken, "ephemeral: true"))
	for _, name := range []string{"token", "jit"} {
		refused(e.Env, name, v1alpha1.ReasonWriteFailed, "will not store "+redacted)
	}
	e.waitToSee(redacted, inPools, inEvents, inLog)
	e.assertNoSecret()
}

// Such a token is in the spec, but must not spread to events and logs, which more people read and which outlast it.
func TestATokenPastedInPlaceOfASecretsNameIsNotRepeated(t *testing.T) {
	e := observe(rigtest.Start(t))
	e.Apply(pool("name", inAcme, "credentialsRef: {name: "+e.Token+"}") + pool("key", inAcme, "tokenRef: {name: github, key: "+e.Token+"}"))
	for _, name := range []string{"name", "key"} {
		refused(e.Env, name, v1alpha1.ReasonCredentialsMissing, redacted)
	}
	e.waitToSee(redacted, inEvents, inLog)
	if found := search(e.text(inEvents)+e.text(inLog), []string{e.Token}); len(found) > 0 {
		t.Errorf("it shows in %s", found[0])
	}
}
