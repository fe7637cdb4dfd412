package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// Finding is the outcome of one check. Unless it is OK, it has a fix.
type Finding struct {
	Check   string          `json:"check"`
	Status  verdict.Status  `json:"status"`
	Reason  v1alpha1.Reason `json:"reason,omitempty"`
	Message string          `json:"message"`
	Fix     string          `json:"fix,omitempty"`
}

// Report is all that doctor found.
type Report struct {
	Cluster Findings     `json:"cluster"`
	RunsOn  []Match      `json:"runsOn,omitempty"`
	Jobs    []JobReport  `json:"jobs,omitempty"`
	Pools   []PoolReport `json:"pools"`
}

// PoolReport is what doctor found about one pool.
type PoolReport struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Findings  Findings `json:"findings"`
	Runners   []Runner `json:"runners"`
}

// Runner is a pod, a registration, or both.
type Runner struct {
	Name  string       `json:"name"`
	State runner.State `json:"state"`
	// Detail says what the runner waits for, or how it ended.
	Detail  string    `json:"detail,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Job     string    `json:"job,omitempty"`
	JobURL  string    `json:"jobURL,omitempty"`

	pod *corev1.Pod
	// problem says why the runner does not come online.
	problem *problem.Problem
}

// Count returns how many findings have a status.
func (r Report) Count(status verdict.Status) int {
	all := slices.Clone(r.Cluster)
	for _, job := range r.Jobs {
		all = append(all, job.Findings...)
	}
	for _, pool := range r.Pools {
		all = append(all, pool.Findings...)
	}
	return len(filter(all, func(f Finding) bool { return f.Status == status }))
}

// Findings gathers the outcomes of checks.
type Findings []Finding

func (f *Findings) add(finding Finding) {
	if !slices.Contains(*f, finding) {
		*f = append(*f, finding)
	}
}

func (f *Findings) ok(check, format string, args ...any) {
	f.add(Finding{Check: check, Status: verdict.OK, Message: fmt.Sprintf(format, args...)})
}

func (f *Findings) found(check string, status verdict.Status, message, fix string) {
	f.add(Finding{Check: check, Status: status, Message: message, Fix: fix})
}

// readFailed records that Kubernetes refused the user a read, or failed.
func (f *Findings) readFailed(check, what string, err error) {
	f.found(check, verdict.Unchecked, fmt.Sprintf("Could not %s: %v.", what, err), "Ask someone who has that permission, or try again.")
}

// failed records an error from the operator context or from GitHub.
func (f *Findings) failed(check string, err error) {
	if unknown, ok := errors.AsType[*cluster.UnknownError](err); ok {
		f.found(check, verdict.Unchecked, unknown.Message, unknown.Fix)
		return
	}
	known := problem.From(err, v1alpha1.ReasonInvalidSpec)
	finding := findingOf(check, verdict.Fault, known)
	switch known.Reason {
	case v1alpha1.ReasonGitHubUnreachable:
		finding.Status = verdict.Unchecked
		finding.Fix = "That is from this machine: check its network, HTTPS_PROXY and SSL_CERT_FILE. The status check shows what the operator sees."
	case v1alpha1.ReasonRateBudgetLow:
		finding.Status = verdict.Unchecked
	}
	f.add(finding)
}

// findingOf refers to the manual for a Problem that has no fix of its own.
func findingOf(check string, status verdict.Status, p *problem.Problem) Finding {
	return Finding{check, status, p.Reason, p.Message, cmp.Or(p.Fix, fmt.Sprintf("See %s in docs/operating.md.", p.Reason))}
}
