package prune

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/credentials"
	"github.com/runneroperator/runner-operator/internal/github"
)

// scopeFlags describe the scope and credentials of a pool that no longer exists.
type scopeFlags struct {
	flags.Scope
	secret string
}

func addScopeFlags(command *cobra.Command) *scopeFlags {
	f := &scopeFlags{}
	f.AddTo(command, "the operator's")
	command.Flags().StringVar(&f.secret, "credentials-secret", "", "With no pool: a Secret in the namespace, with the keys of credentialsRef")
	command.MarkFlagsMutuallyExclusive("github-token-file", "credentials-secret")
	return f
}

func (f *scopeFlags) validate() error {
	if !f.Complete() {
		return errors.New("--prefix needs one scope: name a pool, or give --organization, --repository OWNER/NAME or --enterprise")
	}
	return nil
}

// open treats credentials from the cluster as a pool's, under the operator's rules. The user's own token goes where
// the user says.
func (f *scopeFlags) open(ctx context.Context, opCtx *cluster.OperatorContext, given cluster.Settings) (*github.Client, error) {
	gar := &v1alpha1.GithubActionRunner{Spec: f.Spec}
	gar.Namespace = opCtx.Namespace
	if f.secret != "" {
		gar.Spec.CredentialsRef = &v1alpha1.SecretRef{Name: f.secret}
		return opCtx.Open(ctx, gar)
	}
	token, origin, err := f.Token()
	if err != nil {
		return nil, err
	}
	if token == "" {
		client, err := opCtx.Open(ctx, gar)
		if err != nil {
			return nil, fmt.Errorf("no token was given in $%s, --github-token-file or --credentials-secret, and the operator's App cannot be used instead: %w", flags.TokenVariable, err)
		}
		return client, nil
	}
	host, err := f.host(ctx, opCtx, given, gar)
	if err != nil {
		return nil, err
	}
	return opCtx.OpenTarget(github.Target{Host: host, Scope: github.ScopeOf(&f.Spec), Credentials: github.Credentials{Token: token}, Origin: origin})
}

func (f *scopeFlags) host(ctx context.Context, opCtx *cluster.OperatorContext, given cluster.Settings, gar *v1alpha1.GithubActionRunner) (github.Host, error) {
	apiURL := given[cluster.APIURL]
	if apiURL == "" && f.Spec.GitHubURL == "" {
		// Only an operator that may read every Secret is trusted to say where this token should go.
		settings := opCtx.SettingsFor(ctx, "")
		if !settings.Knows(cluster.APIURL) {
			return github.Host{}, errors.New("it is not known which GitHub the token is for: pass --github-url, such as https://github.com")
		}
		apiURL = settings.Get(cluster.APIURL)
	}
	policy, err := credentials.NewPolicy(credentials.Options{APIURL: apiURL, Hosts: f.Spec.GitHubURL})
	if err != nil {
		return github.Host{}, errors.New("--github-url must be a web address with no path, such as https://git.acme.example")
	}
	return policy.HostOf(gar)
}
