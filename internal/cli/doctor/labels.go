package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

const everyNamespaceHint = " To look in every namespace, add -A."

// Match says whether one pool would serve a runs-on.
type Match struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Scope says whose jobs the pool takes.
	Scope  string   `json:"scope"`
	Serves bool     `json:"serves"`
	Lacks  []string `json:"lacks,omitempty"`
	Labels []string `json:"labels"`
}

// matchPools compares each pool with a runs-on, and returns those that would serve it.
func matchPools(pools []v1alpha1.GithubActionRunner, wanted []string, findings *Findings) (matches []Match, serving []v1alpha1.GithubActionRunner) {
	const check = "runs-on"
	runsOn := "runs-on: [" + strings.Join(wanted, ", ") + "]"
	byChance := false
	for _, gar := range pools {
		match := Match{Namespace: gar.Namespace, Name: gar.Name, Scope: github.ScopeOf(&gar.Spec).String(), Labels: podspec.Labels(&gar)}
		if gar.Spec.RunnerGroup != "" {
			match.Scope += fmt.Sprintf(", group %q", gar.Spec.RunnerGroup)
		}
		match.Lacks = slices.DeleteFunc(slices.Clone(wanted), func(label string) bool { return containsFold(match.Labels, label) })
		if match.Serves = len(match.Lacks) == 0; match.Serves {
			serving = append(serving, gar)
		}
		if lacksOnlyUnpinnedArchitecture(&gar, match) {
			byChance = true
			findings.found(check, verdict.Warning,
				fmt.Sprintf("Pool %q serves this only if its runners happen to run on %s.", gar.Name, match.Lacks[0]),
				"Pin the architecture with the nodeSelector kubernetes.io/arch.")
		}
		matches = append(matches, match)
	}
	switch {
	case len(serving) > 0:
		findings.ok(check, "%s would serve %s.", output.Count(len(serving), "pool"), runsOn)
	case !byChance:
		findings.found(check, verdict.Fault, "No pool would serve "+runsOn+".",
			"Add what a pool lacks to its spec.labels, or change the workflow."+everyNamespaceHint)
	}
	return matches, serving
}

// lacksOnlyUnpinnedArchitecture knows that config.sh adds the machine's architecture, which no spec can foretell.
func lacksOnlyUnpinnedArchitecture(gar *v1alpha1.GithubActionRunner, match Match) bool {
	isArchitecture := func(label string) bool { return containsFold([]string{"x64", "arm64", "arm"}, label) }
	return !gar.Spec.UsesJIT() && len(match.Lacks) == 1 && isArchitecture(match.Lacks[0]) && !slices.ContainsFunc(match.Labels, isArchitecture)
}

// containsFold ignores case, as GitHub does.
func containsFold(names []string, wanted string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
}
