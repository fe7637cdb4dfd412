package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/version"
)

// UnknownError says that something cannot be found out with the user's access. The pool itself may be fine.
type UnknownError struct{ Message, Fix string }

func (e *UnknownError) Error() string { return e.Message + " " + e.Fix }

// OperatorContext finds the operator's settings, and opens GitHub clients under the operator's rules, with the
// user's access to the cluster.
type OperatorContext struct {
	*Cluster
	// Operators are the Deployments that look like the operator, trusted or not.
	Operators []*Operator

	given Settings
	// named is set when the user named the one Deployment in Operators, which is then trusted.
	named bool
	// searchErr is why Operators may be incomplete.
	searchErr error
	clients   *github.Clients

	mu     sync.Mutex
	chosen map[string]choice
}

type choice struct {
	operator *Operator
	unknown  *UnknownError
}

// NewOperatorContext looks for the operator, unless operatorName names its Deployment. Given settings fill in for those that
// cannot be read from there.
func NewOperatorContext(ctx context.Context, c *Cluster, given Settings, operatorName string) (*OperatorContext, error) {
	if _, err := given.Policy(); err != nil {
		return nil, err
	}
	o := &OperatorContext{
		Cluster: c, given: given, named: operatorName != "", chosen: map[string]choice{},
		clients: github.NewClients(github.Options{UserAgent: "kubectl-gar/" + version.Version}),
	}
	if !o.named {
		o.Operators, o.searchErr = c.findOperators(ctx)
		return o, nil
	}
	operator, err := c.namedOperator(ctx, operatorName)
	o.Operators = []*Operator{operator}
	return o, err
}

// NoOperator reports whether the whole cluster was searched, and has no Deployment of the operator.
func (o *OperatorContext) NoOperator() bool { return len(o.Operators) == 0 && o.searchErr == nil }

// Unwatched reports whether there are operators, and none of them serves a namespace.
func (o *OperatorContext) Unwatched(namespace string) bool {
	return len(o.Operators) > 0 && o.searchErr == nil &&
		!slices.ContainsFunc(o.Operators, func(operator *Operator) bool { return operator.Watches(namespace) })
}

// OperatorFor returns the operator of a namespace, or else why it is not known.
func (o *OperatorContext) OperatorFor(ctx context.Context, namespace string) (*Operator, *UnknownError) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, done := o.chosen[namespace]; !done {
		o.chosen[namespace] = o.choose(ctx, namespace)
	}
	return o.chosen[namespace].operator, o.chosen[namespace].unknown
}

func (o *OperatorContext) choose(ctx context.Context, namespace string) choice {
	var watching, trusted, running []*Operator
	for _, operator := range o.Operators {
		if !operator.Watches(namespace) {
			continue
		}
		watching = append(watching, operator)
		if o.named || o.mayReadSecrets(ctx, operator, namespace) {
			trusted = append(trusted, operator)
			if operator.Status.Replicas > 0 {
				running = append(running, operator)
			}
		}
	}
	unknown := func(format string, args ...any) choice {
		return choice{unknown: &UnknownError{fmt.Sprintf(format, args...), "Name the operator's Deployment with --operator NAMESPACE/NAME."}}
	}
	switch {
	case len(trusted) == 1:
		return choice{operator: trusted[0]}
	case len(running) == 1:
		return choice{operator: running[0]}
	case len(trusted) > 1:
		return unknown("Several Deployments look like the operator: %v.", trusted)
	case len(watching) > 0:
		return unknown("Deployment %s looks like the operator, but it could not be confirmed that it may read the pools' Secrets.", watching[0])
	case o.searchErr != nil:
		return unknown("The operator's Deployment could not be looked for: %v.", o.searchErr)
	default:
		return unknown("No Deployment of the operator was found.")
	}
}

// SettingsFor returns the settings of a namespace's operator. What its Deployment says wins over what the user gives,
// so that no flag can widen the hosts that it allows.
func (o *OperatorContext) SettingsFor(ctx context.Context, namespace string) Settings {
	operator, _ := o.OperatorFor(ctx, namespace)
	if operator == nil {
		return o.given
	}
	settings := maps.Clone(o.given)
	if operator.Settings.Knows(APIURL) && !o.named && operator.Settings.Get(APIURL) != o.given.Get(APIURL) {
		// The user's App is meant for the user's host.
		delete(settings, AppID)
		delete(settings, AppKey)
	}
	maps.Copy(settings, operator.Settings)
	return settings
}

// Overruled returns the flags and variables that a namespace's operator contradicts.
func (o *OperatorContext) Overruled(ctx context.Context, namespace string) (flags []string) {
	settings := o.SettingsFor(ctx, namespace)
	for _, setting := range []Setting{APIURL, Hosts, AppAccess, RunnerImage, DockerImage} {
		if o.given.Knows(setting) && o.given.Get(setting) != settings.Get(setting) {
			flags = append(flags, "--"+setting.Flag)
		}
	}
	return flags
}

// HostOf returns a pool's GitHub. The error is an *UnknownError, or a *problem.Problem that the operator has too.
func (o *OperatorContext) HostOf(ctx context.Context, gar *v1alpha1.GithubActionRunner) (github.Host, error) {
	settings := o.SettingsFor(ctx, gar.Namespace)
	policy, err := settings.Policy()
	if err != nil {
		return github.Host{}, problem.New(v1alpha1.ReasonInvalidSpec, "The operator's settings are wrong: %v.", err).WithFix("Correct its Deployment.")
	}
	host, err := policy.HostOf(gar)
	switch {
	case gar.Spec.GitHubURL == "" && !settings.Knows(APIURL):
		// To guess github.com could hand it a token that is meant for a company's own server.
		return github.Host{}, &UnknownError{"The pool uses the operator's GitHub host, which is not known here, so its credentials were sent nowhere.",
			"Pass --github-api-url, which is " + APIURL.Default + " for github.com, or --operator NAMESPACE/NAME."}
	case err != nil && (!settings.Knows(APIURL) || !settings.Knows(Hosts)):
		return github.Host{}, &UnknownError{"It is not known here whether the operator allows the host in spec.githubURL, so the pool's credentials were not sent there.",
			"Pass the operator's --github-hosts, or --operator NAMESPACE/NAME."}
	default:
		return host, err
	}
}

// Open returns a client with a pool's credentials, under the operator's rules of trust. Errors are as for HostOf.
func (o *OperatorContext) Open(ctx context.Context, gar *v1alpha1.GithubActionRunner) (*github.Client, error) {
	if _, err := o.HostOf(ctx, gar); err != nil {
		return nil, err
	}
	settings := o.SettingsFor(ctx, gar.Namespace)
	usesApp := gar.Spec.CredentialsRef == nil && (gar.Spec.TokenRef == nil || gar.Spec.TokenRef.Name == "")
	if usesApp && (!settings.Knows(AppID) || !settings.Knows(AppKey) || !settings.Knows(APIURL)) {
		return nil, &UnknownError{"The pool uses the operator's App, whose key cannot be read here.",
			"Ask someone who may read the operator's Secret, or set GITHUB_APP_INTEGRATION_ID, GITHUB_APP_PRIVATE_KEY and --github-api-url."}
	}
	policy, err := settings.Policy()
	if err != nil {
		return nil, err
	}
	store := &recordingStore{Cluster: o.Cluster}
	target, err := policy.Resolve(ctx, store, gar)
	if store.readErr != nil {
		return nil, &UnknownError{fmt.Sprintf("The pool's credentials cannot be read here: %v.", store.readErr), "Ask someone who may read them."}
	}
	if err != nil {
		return nil, err
	}
	return o.OpenTarget(target)
}

// OpenTarget returns a client with credentials that are the user's own.
func (o *OperatorContext) OpenTarget(target github.Target) (*github.Client, error) {
	return o.clients.Open(target, nil)
}

// recordingStore records a read that fails for the user, since the same read may work for the operator.
type recordingStore struct {
	*Cluster
	readErr error
}

func (r *recordingStore) Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	secret, err := r.Cluster.Secret(ctx, namespace, name)
	return secret, r.record(err)
}

func (r *recordingStore) ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	configMap, err := r.Cluster.ConfigMap(ctx, namespace, name)
	return configMap, r.record(err)
}

func (r *recordingStore) record(err error) error {
	if err != nil && !apierrors.IsNotFound(err) {
		r.readErr = err
	}
	return err
}
