package verify

import (
	"fmt"
	"strings"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/version"
)

// Result is the outcome of one check. Only Detail may hold a name, an address or text from GitHub. The other fields
// are made of this package's own words and of numbers, so that the JSON can be published.
type Result struct {
	Check      string         `json:"check"`
	Status     verdict.Status `json:"status"`
	Assumption string         `json:"assumption"`
	Observed   string         `json:"observed"`
	Meaning    string         `json:"meaning"`
	// Reason is what a pool's status would say about a call that failed.
	Reason v1alpha1.Reason `json:"reason,omitempty"`
	Detail string          `json:"-"`

	// broken is set for a fault, even one that became a warning. The checks that build on this one are not made.
	broken bool
}

// Report is the outcome of a run.
type Report struct {
	Version string `json:"version"`
	// Product, Scope and Credentials are kinds, not names.
	Product     string   `json:"product"`
	Scope       string   `json:"scope"`
	Credentials string   `json:"credentials"`
	Requests    int      `json:"requests"`
	Interrupted bool     `json:"interrupted,omitempty"`
	Results     []Result `json:"results"`
}

func newReport(target github.Target) Report {
	report := Report{Version: version.Version, Product: "GitHub Enterprise Server", Scope: "organization", Credentials: "token"}
	if host, hosted := github.HostedAt(target.Host.Web); host.API == github.PublicAPI {
		report.Product = "github.com"
	} else if hosted {
		report.Product = "GHE.com"
	}
	if target.Scope.Enterprise != "" {
		report.Scope = "enterprise"
	} else if target.Scope.Repository != "" {
		report.Scope = "repository"
	}
	switch token := target.Credentials.Token; {
	case target.Credentials.IsApp():
		report.Credentials = "App"
	case strings.HasPrefix(token, "github_pat_"):
		report.Credentials = "fine-grained token"
	case strings.HasPrefix(token, "ghp_"):
		report.Credentials = "classic token"
	}
	return report
}

// Count returns how many results have a status.
func (r Report) Count(status verdict.Status) (count int) {
	for _, result := range r.Results {
		if result.Status == status {
			count++
		}
	}
	return count
}

// Summary counts the results.
func (r Report) Summary() string {
	return fmt.Sprintf("%d ok, %s, %s, %s not made, in %s", r.Count(verdict.OK), output.Count(r.Count(verdict.Fault), "fault"),
		output.Count(r.Count(verdict.Warning), "warning"), output.Count(r.Count(verdict.Unchecked), "check"), output.Count(r.Requests, "request"))
}

func passed(format string, args ...any) Result  { return newResult(verdict.OK, format, args...) }
func warning(format string, args ...any) Result { return newResult(verdict.Warning, format, args...) }
func fault(format string, args ...any) Result   { return newResult(verdict.Fault, format, args...) }
func unchecked(format string, args ...any) Result {
	return newResult(verdict.Unchecked, format, args...)
}

func newResult(status verdict.Status, format string, args ...any) Result {
	return Result{Status: status, Observed: fmt.Sprintf(format, args...)}
}

// means replaces the meaning that follows from the check and the status. A warning has none of its own.
func (r Result) means(meaning string) Result {
	r.Meaning = meaning
	return r
}

func (r Result) withDetail(format string, args ...any) Result {
	r.Detail = fmt.Sprintf(format, args...)
	return r
}
