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

// errorOf turns a fault, which may be nil, into the error that this client's caller gets.
func (c *Client) errorOf(f *fault) error {
	switch {
	case f == nil:
		return nil
	case f.kind == cancelled:
		return context.Canceled
	default:
		return c.target.explain(f)
	}
}

// explain words a fault for the pool that t belongs to.
func (t Target) explain(f *fault) *problem.Problem {
	doing := f.call.op.doing
	switch f.kind {
	case answered:
		return t.explainAnswer(f)
	case limited:
		p := problem.New(v1alpha1.ReasonRateLimited, "GitHub is limiting %s, so %s must wait: %s. "+
			"If this recurs, give the pool credentials that nothing else uses, such as an App of its own.", t.Origin, doing, f.detail)
		p.RetryAt = f.retryAt
		return p
	case budgetLow:
		p := problem.New(v1alpha1.ReasonRateBudgetLow, "Less than a tenth of the rate limit of %s is left, so polling for jobs waits for its reset. "+
			"Runners still start and go. Use webhooks or a scale set, or poll fewer repositories.", t.Origin)
		p.RetryAt = f.retryAt
		return p
	case untrusted:
		return problem.New(v1alpha1.ReasonGitHubUnreachable, "%s could not be reached while %s: %s. "+
			"Name the authority in spec.caBundleRef or, for the operator's App, in the operator's SSL_CERT_FILE.", t.Host.name(), doing, f.detail)
	case garbled:
		return problem.New(v1alpha1.ReasonGitHubUnreachable, "%s failed while %s: %s. "+
			"If this lasts, check GitHub's address and any proxy on the way.", t.Host.name(), doing, f.detail)
	default:
		return problem.New(v1alpha1.ReasonGitHubUnreachable, "%s could not be reached while %s: %s. "+
			"The operator keeps trying. If this lasts, check its network and proxy, and GitHub's status.", t.Host.name(), doing, f.detail)
	}
}

func (t Target) explainAnswer(f *fault) *problem.Problem {
	op, scope := f.call.op, cmp.Or(f.call.about, t.Scope)
	switch {
	case f.status >= http.StatusInternalServerError:
		return problem.New(v1alpha1.ReasonGitHubUnreachable, "%s answered with a server error while %s. "+
			"The operator keeps trying. If this lasts, check GitHub's status.", t.Host.name(), op.doing)
	case f.status < http.StatusBadRequest:
		return problem.New(v1alpha1.ReasonGitHubRefused, "%s answered with a redirect while %s, which is not followed with credentials. "+
			"Check GitHub's address, and whether %s has moved.", t.Host.name(), op.doing, scope)
	case op.family == familyApp:
		return t.explainAppAnswer(f)
	case f.status == http.StatusUnauthorized && op.family == familyREST:
		fix := "Replace it with one that has not expired or been revoked."
		if t.Credentials.IsApp() {
			fix = "Check that the App is still installed."
		}
		return problem.New(v1alpha1.ReasonCredentialsRejected, "GitHub rejected %s while %s%s. %s", t.Origin, op.doing, f.quote(), fix)
	case f.status == http.StatusForbidden:
		return problem.New(v1alpha1.ReasonPermissionMissing, "GitHub denied %s access to %s while %s%s. Grant it %s.",
			t.Origin, scope, op.doing, f.quote(), t.permission(op.needs))
	case f.status == http.StatusNotFound && op.family == familyREST:
		return problem.New(v1alpha1.ReasonScopeNotFound, "GitHub did not find %s while %s, or %s cannot see it. Check %s, and grant access with %s.",
			scope, op.doing, t.Origin, t.fieldsNaming(scope), t.permission(op.needs))
	default:
		return refused(f)
	}
}

func (t Target) explainAppAnswer(f *fault) *problem.Problem {
	doing := f.call.op.doing
	switch {
	case f.status == http.StatusUnauthorized:
		return problem.New(v1alpha1.ReasonCredentialsRejected, "GitHub rejected %s while %s%s. "+
			"Check that the App's id and private key belong together, and that the operator's clock is right.", t.Origin, doing, f.quote())
	case f.status == http.StatusForbidden:
		return problem.New(v1alpha1.ReasonPermissionMissing, "GitHub denied %s while %s%s. "+
			"Check that its installation on %q is not suspended.", t.Origin, doing, f.quote(), t.Scope.Owner)
	case f.status == http.StatusNotFound && t.Credentials.InstallationID != 0:
		return problem.New(v1alpha1.ReasonCredentialsRejected, "GitHub knows no installation %d of %s, found while %s. "+
			"Correct the key %q, or remove it to have the installation looked up.", t.Credentials.InstallationID, t.Origin, doing, v1alpha1.KeyAppInstallationID)
	case f.status == http.StatusNotFound:
		return problem.New(v1alpha1.ReasonScopeNotFound, "GitHub did not find %s while %s, or %s is not installed there. Check %s, and install the App on it.",
			t.Scope, doing, t.Origin, t.fieldsNaming(t.Scope))
	default:
		return refused(f)
	}
}

func refused(f *fault) *problem.Problem {
	return problem.New(v1alpha1.ReasonGitHubRefused, "GitHub refused with status %d while %s%s. The operator keeps trying.",
		f.status, f.call.op.doing, f.quote())
}

func (t Target) groupNotFound(group string) *problem.Problem {
	return problem.New(v1alpha1.ReasonRunnerGroupNotFound,
		"GitHub has no runner group %.255q in %s. Create the group, or correct spec.runnerGroup.", group, t.Scope)
}

func (f *fault) quote() string {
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
