package flags

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// TokenVariable holds the user's own GitHub token.
const TokenVariable = "GITHUB_TOKEN"

// Scope holds the flags that give a scope, a host and a token in place of a pool.
type Scope struct {
	Spec v1alpha1.GithubActionRunnerSpec

	tokenFile string
}

// AddTo adds those flags. defaultHost completes the help of --github-url.
func (f *Scope) AddTo(command *cobra.Command, defaultHost string) {
	set := command.Flags()
	set.StringVar(&f.Spec.Organization, "organization", "", "With no pool: the runners' organization, or their repository's owner")
	set.StringVar(&f.Spec.Repository, "repository", "", "With no pool: the runners' repository, as NAME or OWNER/NAME")
	set.StringVar(&f.Spec.Enterprise, "enterprise", "", "With no pool: the runners' enterprise")
	set.StringVar(&f.Spec.GitHubURL, "github-url", "", "With no pool: the web address of the GitHub host (default: "+defaultHost+")")
	set.StringVar(&f.tokenFile, "github-token-file", "", "With no pool: a file that holds a GitHub token (default: $"+TokenVariable+", else the operator's App)")
}

// Used returns the name of a flag that was given, among these and others, or "".
func (f *Scope) Used(command *cobra.Command, others ...string) string {
	for _, name := range slices.Concat([]string{"organization", "repository", "enterprise", "github-url", "github-token-file"}, others) {
		if command.Flags().Changed(name) {
			return name
		}
	}
	return ""
}

// Complete splits a repository that was given as OWNER/NAME, and reports whether the flags name exactly one scope.
func (f *Scope) Complete() bool {
	spec := &f.Spec
	if owner, name, ok := strings.Cut(spec.Repository, "/"); ok && name != "" && (spec.Organization == "" || spec.Organization == owner) {
		spec.Organization, spec.Repository = owner, name
	}
	return (spec.Organization == "") != (spec.Enterprise == "")
}

// Token returns the user's token, which may be empty, and says where it came from.
func (f *Scope) Token() (token, origin string, err error) {
	if f.tokenFile == "" {
		return strings.TrimSpace(os.Getenv(TokenVariable)), "the token in $" + TokenVariable, nil
	}
	content, err := os.ReadFile(f.tokenFile)
	if err != nil {
		return "", "", fmt.Errorf("reading --github-token-file: %w", err)
	}
	token = strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", "", fmt.Errorf("%s must hold a token and nothing else, as plain text", f.tokenFile)
	}
	return token, "the token in " + f.tokenFile, nil
}
