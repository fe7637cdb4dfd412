package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// errorOf turns a callError, which may be nil, into the error that this client's caller gets.
func (c *Client) errorOf(f *callError) error {
	switch {
	case f == nil:
		return nil
	case f.kind == cancelled:
		return context.Canceled
	default:
		return c.target.explain(f)
	}
}

// explain turns an error into a Problem for the pool that t belongs to.
func (t Target) explain(f *callError) *problem.Problem {
	p := t.describe(f)
	p.RetryAt = f.retryAt
	return p
}

func (t Target) describe(f *callError) *problem.Problem {
	const unreachable = v1alpha1.ReasonGitHubUnreachable
	doing, host := f.call.op.doing, cmp.Or(f.host, t.Host.apiURL().Host)
	switch f.kind {
	case answered:
		return t.describeAnswer(f, host)
	case limited:
		return problem.New(v1alpha1.ReasonRateLimited, "GitHub is limiting %s, so %s must wait: %s.", t.Origin, doing, f.detail).
			WithFix("If this recurs, give the pool credentials that nothing else uses, such as an App of its own.")
	case registrationsLimited:
		return problem.New(v1alpha1.ReasonRateLimited, "GitHub is limiting the registration of runners in %s, so new runners must wait.", t.Scope).
			WithFix("GitHub allows 1,500 in five minutes. If this recurs, register some pools in their repositories instead, or use long-lived runners.")
	case rateLimitLow:
		return problem.New(v1alpha1.ReasonRateBudgetLow, "Less than a tenth of the rate limit of %s is left, so polling for jobs waits for its reset. "+
			"Runners still start and go.", t.Origin).WithFix("Use webhooks or a scale set, or poll fewer repositories.")
	case untrusted:
		return problem.New(unreachable, "%s could not be reached while %s: %s.", host, doing, f.detail).
			WithFix("Name the authority in spec.caBundleRef or, for the operator's App, in the operator's SSL_CERT_FILE.")
	case malformed:
		return problem.New(unreachable, "%s failed while %s: %s.", cmp.Or(f.host, "GitHub"), doing, f.detail).
			WithFix("If this lasts, check GitHub's address and any proxy on the way.")
	default:
		return problem.New(unreachable, "%s could not be reached while %s: %s. The operator keeps trying.", host, doing, f.detail).
			WithFix("If this lasts, check its network and proxy, that firewalls allow this host, and GitHub's status.")
	}
}

func (t Target) describeAnswer(f *callError, host string) *problem.Problem {
	op, scope := f.call.op, t.Scope
	if about := f.call.about; about != (Scope{}) && !op.registers {
		scope = about
	}
	app := op.family == familyApp
	switch {
	case f.status >= http.StatusInternalServerError:
		return problem.New(v1alpha1.ReasonGitHubUnreachable, "%s answered with a server error while %s. The operator keeps trying.", host, op.doing).
			WithFix("If this lasts, check GitHub's status.")
	case f.status < http.StatusBadRequest:
		return problem.New(v1alpha1.ReasonGitHubRefused, "%s answered with a redirect while %s, which is not followed with credentials.", host, op.doing).
			WithFix("Check GitHub's address, and whether %s has moved.", scope)
	case f.status == http.StatusUnauthorized && (app || op.family == familyREST):
		fix := "Replace it with one that has not expired or been revoked."
		if app {
			fix = "Check that the App's id and private key belong together, and that the operator's clock is right."
		} else if t.Credentials.IsApp() {
			fix = "Check that the App is still installed."
		}
		return problem.New(v1alpha1.ReasonCredentialsRejected, "GitHub rejected %s while %s%s.", t.Origin, op.doing, f.quote()).WithFix("%s", fix)
	case f.status == http.StatusForbidden && app:
		return problem.New(v1alpha1.ReasonPermissionMissing, "GitHub denied %s while %s%s.", t.Origin, op.doing, f.quote()).
			WithFix("Check that its installation on %q is not suspended.", scope.Owner)
	case f.status == http.StatusForbidden:
		return problem.New(v1alpha1.ReasonPermissionMissing, "GitHub denied %s access to %s while %s%s.", t.Origin, scope, op.doing, f.quote()).
			WithFix("Grant it %s%s.", t.permission(op.needs), t.installationAdvice(scope))
	case f.status == http.StatusNotFound && app && t.Credentials.InstallationID != 0:
		return problem.New(v1alpha1.ReasonCredentialsRejected, "GitHub knows no installation %d of %s, found while %s.", t.Credentials.InstallationID, t.Origin, op.doing).
			WithFix("Correct the key %q, or remove it to have the installation looked up.", v1alpha1.KeyAppInstallationID)
	case f.status == http.StatusNotFound && app:
		return problem.New(v1alpha1.ReasonScopeNotFound, "GitHub did not find %s while %s, or %s is not installed there.", scope, op.doing, t.Origin).
			WithFix("Check %s, and install the App on it.", t.fieldsNaming(scope))
	case f.status == http.StatusNotFound && op.family == familyREST:
		return problem.New(v1alpha1.ReasonScopeNotFound, "GitHub did not find %s while %s, or %s cannot see it.", scope, op.doing, t.Origin).
			WithFix("Check %s, and grant access with %s%s.", t.fieldsNaming(scope), t.permission(op.needs), t.installationAdvice(scope))
	default:
		return problem.New(v1alpha1.ReasonGitHubRefused, "GitHub refused with status %d while %s%s. The operator keeps trying.", f.status, op.doing, f.quote())
	}
}

// installationAdvice completes a fix, since an App that has a permission may still lack the repository.
func (t Target) installationAdvice(denied Scope) string {
	if !t.Credentials.IsApp() || denied.Repository == "" {
		return ""
	}
	return ", and include that repository in the App's installation"
}

func (t Target) groupNotFound(group string) *problem.Problem {
	return problem.New(v1alpha1.ReasonRunnerGroupNotFound, "GitHub has no runner group %.255q in %s.", group, t.Scope).
		WithFix("Create the group, or correct spec.runnerGroup.")
}

func (f *callError) quote() string {
	if f.detail == "" {
		return ""
	}
	return fmt.Sprintf(" (%s)", strings.TrimSuffix(f.detail, "."))
}

func (t Target) fieldsNaming(scope Scope) string {
	switch {
	case scope.folded() != t.Scope.folded():
		return "spec.scaling.queue.repositories"
	case scope.Enterprise != "":
		return "spec.enterprise"
	case scope.Repository != "":
		return "spec.organization and spec.repository"
	default:
		return "spec.organization (a user's runners need spec.repository too)"
	}
}

func (t Target) permission(needs permission) string {
	var fineGrained, classic string
	switch {
	case needs == readActions:
		fineGrained, classic = `the repository permission "Actions: read"`, "repo"
	case needs == writeActions:
		fineGrained, classic = `the repository permission "Actions: write"`, "repo"
	case needs == readMetadata:
		fineGrained, classic = `the repository permission "Metadata: read"`, "repo"
	case t.Scope.Enterprise != "":
		return "the scope manage_runners:enterprise, which only a classic token can have"
	case t.Scope.Repository != "":
		fineGrained, classic = `the repository permission "Administration: write"`, "repo"
	case t.Credentials.IsApp():
		fineGrained = `the organization permission "Self-hosted runners: write"`
	default:
		fineGrained, classic = `the organization permissions "Self-hosted runners: write" and "Administration: read"`, "admin:org"
	}
	if t.Credentials.IsApp() {
		return fineGrained
	}
	return fmt.Sprintf("the scope %s (classic token) or %s (fine-grained)", classic, fineGrained)
}
