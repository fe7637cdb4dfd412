package verify

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/credentials"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/version"
)

const orGiveScope = "or give --organization, --repository or --enterprise to verify without a cluster"

// openPool returns a client with a pool's credentials, under the operator's rules of trust.
func (v *verifyCommand) openPool(command *cobra.Command, args []string) (*github.Client, *v1alpha1.GithubActionRunner, error) {
	opCtx, err := v.pools.Connect(command)
	if err != nil {
		return nil, nil, fmt.Errorf("%w, %s", err, orGiveScope)
	}
	namespace, name := v.pools.Selected(opCtx.Namespace, args)
	pools, err := opCtx.Pools(command.Context(), namespace, name)
	switch {
	case err != nil:
		return nil, nil, err
	case len(pools) == 0:
		return nil, nil, errors.New("there is no pool here: look elsewhere with -n, " + orGiveScope)
	case len(pools) > 1:
		return nil, nil, fmt.Errorf("there are %d pools here: name one, such as %s -n %s", len(pools), pools[0].Name, pools[0].Namespace)
	}
	client, err := opCtx.Open(command.Context(), &pools[0])
	return client, &pools[0], err
}

// openScope returns a client with the user's own credentials. It reads no kubeconfig.
func (v *verifyCommand) openScope(ctx context.Context, given cluster.Settings) (*github.Client, error) {
	target := github.Target{Scope: github.ScopeOf(&v.scope.Spec)}
	var err error
	if target.Host, err = hostOf(v.scope.Spec.GitHubURL, given); err != nil {
		return nil, err
	}
	if target.Credentials.Token, target.Origin, err = v.scope.Token(); err != nil {
		return nil, err
	}
	if target.Credentials.IsApp() {
		target.Origin = "the App in $" + cluster.AppID.Variable
		target.Credentials, err = v.app(ctx, given, target.Host)
	} else if _, invalid := github.ParseToken(target.Credentials.Token); invalid != nil {
		err = fmt.Errorf("%s %w", target.Origin, invalid)
	}
	if err != nil {
		return nil, err
	}
	if v.caFile != "" {
		bundle, err := os.ReadFile(v.caFile)
		if err != nil {
			return nil, fmt.Errorf("reading --github-ca-file: %w", err)
		}
		if !x509.NewCertPool().AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("%s holds no certificate: give the authority's certificates as PEM", v.caFile)
		}
		target.CABundle = string(bundle)
	}
	return github.NewClients(github.Options{UserAgent: "kubectl-gar/" + version.Version}).Open(target, nil)
}

// hostOf never guesses github.com, which could hand it a token that is meant for a company's own server.
func hostOf(webURL string, given cluster.Settings) (github.Host, error) {
	if webURL == "" && !given.Knows(cluster.APIURL) {
		return github.Host{}, errors.New("it is not known which GitHub the credentials are for: pass --github-url, such as https://github.com")
	}
	if _, err := github.ParseOrigin(webURL); webURL != "" && err != nil {
		return github.Host{}, fmt.Errorf("--github-url cannot be used: %w: give a web address such as https://git.acme.example", err)
	}
	policy, err := credentials.NewPolicy(credentials.Options{APIURL: given[cluster.APIURL], Hosts: webURL})
	if err != nil {
		return github.Host{}, err
	}
	return policy.HostOf(&v1alpha1.GithubActionRunner{Spec: v1alpha1.GithubActionRunnerSpec{GitHubURL: webURL}})
}

// app returns the App that the operator's variables give. If they also give its host, it is used with no other.
func (v *verifyCommand) app(ctx context.Context, given cluster.Settings, host github.Host) (github.Credentials, error) {
	if !given.Knows(cluster.AppID) && !given.Knows(cluster.AppKey) {
		return github.Credentials{}, fmt.Errorf("no credentials were given: set $%s, pass --github-token-file, or set $%s and $%s",
			flags.TokenVariable, cluster.AppID.Variable, cluster.AppKey.Variable)
	}
	policy, err := credentials.NewPolicy(credentials.Options{
		APIURL: cmp.Or(given[cluster.APIURL], host.API), AppID: given[cluster.AppID], AppPrivateKey: given[cluster.AppKey],
	})
	if err != nil {
		return github.Credentials{}, err
	}
	if policy.Host != host {
		return github.Credentials{}, fmt.Errorf("the App is for %s, which --github-api-url or $%s names: leave out --github-url, or give a token", policy.Host.Web, cluster.APIURL.Variable)
	}
	target, err := policy.Resolve(ctx, nil, &v1alpha1.GithubActionRunner{Spec: v.scope.Spec}) // The spec names no Secret.
	return target.Credentials, err
}
