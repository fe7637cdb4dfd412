package prune

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/credentials"
	"github.com/runneroperator/runner-operator/internal/github"
)

const tokenVariable = "GITHUB_TOKEN"

// scopeFlags describe the scope and credentials of a pool that no longer exists.
type scopeFlags struct {
	spec              v1alpha1.GithubActionRunnerSpec
	tokenFile, secret string
}

func addScopeFlags(command *cobra.Command) *scopeFlags {
	f, flags := &scopeFlags{}, command.Flags()
	flags.StringVar(&f.spec.Organization, "organization", "", "With no pool: the runners' organization, or their repository's owner")
	flags.StringVar(&f.spec.Repository, "repository", "", "With no pool: the runners' repository, as NAME or OWNER/NAME")
	flags.StringVar(&f.spec.Enterprise, "enterprise", "", "With no pool: the runners' enterprise")
	flags.StringVar(&f.spec.GitHubURL, "github-url", "", "With no pool: the web address of the GitHub host (default: the operator's)")
	flags.StringVar(&f.tokenFile, "github-token-file", "", "With no pool: a file that holds a GitHub token (default: $"+tokenVariable+", else the operator's App)")
	flags.StringVar(&f.secret, "credentials-secret", "", "With no pool: a Secret in the namespace, with the keys of credentialsRef")
	command.MarkFlagsMutuallyExclusive("github-token-file", "credentials-secret")
	return f
}

// used returns the name of one of these flags that was given, or "".
func (f *scopeFlags) used(command *cobra.Command) string {
	for _, name := range []string{"organization", "repository", "enterprise", "github-url", "github-token-file", "credentials-secret"} {
		if command.Flags().Changed(name) {
			return name
		}
	}
	return ""
}

func (f *scopeFlags) validate() error {
	spec := &f.spec
	if owner, name, ok := strings.Cut(spec.Repository, "/"); ok && name != "" && (spec.Organization == "" || spec.Organization == owner) {
		spec.Organization, spec.Repository = owner, name
	}
	if (spec.Organization == "") == (spec.Enterprise == "") {
		return errors.New("--prefix needs one scope: name a pool, or give --organization, --repository OWNER/NAME or --enterprise")
	}
	return nil
}

// open treats credentials from the cluster as a pool's, under the operator's rules. The user's own token goes where
// the user says.
func (f *scopeFlags) open(ctx context.Context, opCtx *cluster.OperatorContext, given cluster.Settings) (*github.Client, error) {
	gar := &v1alpha1.GithubActionRunner{Spec: f.spec}
	gar.Namespace = opCtx.Namespace
	if f.secret != "" {
		gar.Spec.CredentialsRef = &v1alpha1.SecretRef{Name: f.secret}
		return opCtx.Open(ctx, gar)
	}
	token, origin, err := f.token()
	if err != nil {
		return nil, err
	}
	if token == "" {
		client, err := opCtx.Open(ctx, gar)
		if err != nil {
			return nil, fmt.Errorf("no token was given in $%s, --github-token-file or --credentials-secret, and the operator's App cannot be used instead: %w", tokenVariable, err)
		}
		return client, nil
	}
	host, err := f.host(ctx, opCtx, given, gar)
	if err != nil {
		return nil, err
	}
	return opCtx.OpenTarget(github.Target{Host: host, Scope: github.ScopeOf(&f.spec), Credentials: github.Credentials{Token: token}, Origin: origin})
}

func (f *scopeFlags) host(ctx context.Context, opCtx *cluster.OperatorContext, given cluster.Settings, gar *v1alpha1.GithubActionRunner) (github.Host, error) {
	apiURL := given[cluster.APIURL]
	if apiURL == "" && f.spec.GitHubURL == "" {
		// Only an operator that may read every Secret is trusted to say where this token should go.
		settings := opCtx.SettingsFor(ctx, "")
		if !settings.Knows(cluster.APIURL) {
			return github.Host{}, errors.New("it is not known which GitHub the token is for: pass --github-url, such as https://github.com")
		}
		apiURL = settings.Get(cluster.APIURL)
	}
	policy, err := credentials.NewPolicy(credentials.Options{APIURL: apiURL, Hosts: f.spec.GitHubURL})
	if err != nil {
		return github.Host{}, errors.New("--github-url must be a web address with no path, such as https://git.acme.example")
	}
	return policy.HostOf(gar)
}

func (f *scopeFlags) token() (token, origin string, err error) {
	if f.tokenFile == "" {
		return strings.TrimSpace(os.Getenv(tokenVariable)), "the token in $" + tokenVariable, nil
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
