package credentials

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/golang-jwt/jwt/v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Store reads the objects that a pool refers to. A missing one is Kubernetes' NotFound error.
type Store interface {
	Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error)
	ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error)
}

const nameCredentials = "Set spec.tokenRef or spec.credentialsRef"

// Resolve finds a pool's host, scope and credentials, under the rules of trust. It does not call GitHub.
func (p Policy) Resolve(ctx context.Context, store Store, gar *v1alpha1.GithubActionRunner) (github.Target, error) {
	target := github.Target{Scope: github.ScopeOf(&gar.Spec)}
	err := target.Scope.Validate()
	if err != nil {
		return github.Target{}, err
	}
	if target.Host, err = p.HostOf(gar); err != nil {
		return github.Target{}, err
	}
	if target.CABundle, err = readCABundle(ctx, store, gar); err != nil {
		return github.Target{}, err
	}
	switch spec := &gar.Spec; {
	case spec.TokenRef != nil && spec.TokenRef.Name != "": // GARO takes a tokenRef with no name for none.
		target.Credentials, target.Origin, err = readTokenRef(ctx, store, gar)
	case spec.CredentialsRef != nil:
		target.Credentials, target.Origin, err = readCredentialsRef(ctx, store, gar)
	default:
		// A tenant's authority could vouch for an impostor, who would then be handed the operator's credentials.
		target.CABundle = ""
		target.Credentials, target.Origin, err = p.operatorApp(gar.Namespace, target)
	}
	if err == nil {
		err = target.Validate()
	}
	if err != nil {
		return github.Target{}, err
	}
	return target, nil
}

func (p Policy) operatorApp(namespace string, target github.Target) (github.Credentials, string, error) {
	switch {
	case p.app == nil:
		return github.Credentials{}, "", missing("The pool names no credentials, and the operator has no App.").
			WithFix("%s, or give the operator GITHUB_APP_INTEGRATION_ID and GITHUB_APP_PRIVATE_KEY.", nameCredentials)
	case target.Host != p.Host:
		return github.Credentials{}, "", missing("The pool names no credentials, and the operator's App is used only with %s, not with spec.githubURL.", p.Host.Web).
			WithFix("%s.", nameCredentials)
	case target.Scope.Enterprise == "" && !p.grantsApp(namespace, target.Scope.Owner):
		return github.Credentials{}, "", missing("The pool names no credentials, and its namespace may not use the operator's App for %q.", target.Scope.Owner).
			WithFix("%s, or have %s=%s added to the operator's --app-access.", nameCredentials, namespace, target.Scope.Owner)
	default:
		return *p.app, "the operator's App", nil
	}
}

func readTokenRef(ctx context.Context, store Store, gar *v1alpha1.GithubActionRunner) (github.Credentials, string, error) {
	secret, err := readSecret(ctx, store, gar.Namespace, gar.Spec.TokenRef.Name, "spec.tokenRef")
	if err != nil {
		return github.Credentials{}, "", err
	}
	return secret.token(gar.Spec.TokenRef.Key)
}

func readCredentialsRef(ctx context.Context, store Store, gar *v1alpha1.GithubActionRunner) (github.Credentials, string, error) {
	secret, err := readSecret(ctx, store, gar.Namespace, gar.Spec.CredentialsRef.Name, "spec.credentialsRef")
	switch {
	case err != nil:
		return github.Credentials{}, "", err
	case secret.value(v1alpha1.KeyToken) != "":
		return secret.token(v1alpha1.KeyToken)
	case secret.value(v1alpha1.KeyAppID) != "" || secret.value(v1alpha1.KeyAppPrivateKey) != "":
		return secret.app()
	default:
		return github.Credentials{}, "", missing("Secret %q, named by spec.credentialsRef, holds no credentials.", secret.name).
			WithFix("Give it the key %q, or the keys %q and %q.", v1alpha1.KeyToken, v1alpha1.KeyAppID, v1alpha1.KeyAppPrivateKey)
	}
}

// namedSecret is a Secret, and the field of the pool that named it.
type namedSecret struct {
	name, field string
	data        map[string][]byte
}

func readSecret(ctx context.Context, store Store, namespace, name, field string) (namedSecret, error) {
	secret, err := store.Secret(ctx, namespace, name)
	if err != nil {
		why, fix := whyUnread(err, namespace)
		return namedSecret{}, missing("Secret %q, named by %s, %s", name, field, why).WithFix("%s", fix)
	}
	return namedSecret{name: name, field: field, data: secret.Data}, nil
}

func (s namedSecret) value(key string) string { return trim(string(s.data[key])) }

func (s namedSecret) token(key string) (github.Credentials, string, error) {
	token, err := github.ParseToken(s.value(key))
	if err != nil {
		return github.Credentials{}, "", s.badKey(key, err, "a GitHub token and nothing else")
	}
	return github.Credentials{Token: token}, fmt.Sprintf("the token in Secret %q, key %q", s.name, key), nil
}

func (s namedSecret) app() (github.Credentials, string, error) {
	app, err := parseAppID(s.value(v1alpha1.KeyAppID))
	if err != nil {
		return github.Credentials{}, "", s.badKey(v1alpha1.KeyAppID, err, "the App ID or the client ID from the App's settings")
	}
	if app.PrivateKey, err = parsePrivateKey(s.value(v1alpha1.KeyAppPrivateKey)); err != nil {
		return github.Credentials{}, "", s.badKey(v1alpha1.KeyAppPrivateKey, err, "the whole .pem file from the App's settings")
	}
	if id := s.value(v1alpha1.KeyAppInstallationID); id != "" {
		if app.InstallationID, err = parseID(id); err != nil {
			return github.Credentials{}, "", s.badKey(v1alpha1.KeyAppInstallationID, err, "the installation's number, or remove it to have that looked up")
		}
	}
	return app, fmt.Sprintf("the App in Secret %q", s.name), nil
}

func (s namedSecret) badKey(key string, why error, wanted string) error {
	if _, present := s.data[key]; !present {
		return missing("Secret %q, named by %s, has no key %q.", s.name, s.field, key).WithFix("Add it, holding %s.", wanted)
	}
	return missing("Key %q of Secret %q, named by %s, %v.", key, s.name, s.field, why).WithFix("Set it to %s.", wanted)
}

func readCABundle(ctx context.Context, store Store, gar *v1alpha1.GithubActionRunner) (string, error) {
	ref := gar.Spec.CABundleRef
	if ref == nil {
		return "", nil
	}
	configMap, err := store.ConfigMap(ctx, gar.Namespace, ref.Name)
	if err != nil {
		why, fix := whyUnread(err, gar.Namespace)
		return "", problem.New(v1alpha1.ReasonConfigMissing, "ConfigMap %q, named by spec.caBundleRef, %s", ref.Name, why).WithFix("%s", fix)
	}
	bundle := trim(cmp.Or(configMap.Data[ref.Key], string(configMap.BinaryData[ref.Key])))
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(bundle)) {
		return "", problem.New(v1alpha1.ReasonConfigMissing,
			"ConfigMap %q, named by spec.caBundleRef, has no certificate under the key %q.", ref.Name, ref.Key).
			WithFix("Put the authority's certificates there, as PEM.")
	}
	return bundle, nil
}

func whyUnread(err error, namespace string) (why, fix string) {
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Sprintf("does not exist in namespace %q.", namespace), "Create it, or correct the name."
	case apierrors.IsForbidden(err):
		return "may not be read by the operator.", fmt.Sprintf("Let its service account get it in namespace %q.", namespace)
	default:
		return "could not be read from the Kubernetes API. The operator keeps trying.", "Check the name."
	}
}

// wholeToken is narrow enough to spare the names that people choose, such as github_pat_ci.
var wholeToken = regexp.MustCompile(`\b(gh[a-z]_[A-Za-z0-9]{30,}|github_pat_\w{50,})`)

// missing hides a token that was pasted where the name of a Secret or key belongs.
func missing(format string, args ...any) *problem.Problem {
	return problem.New(v1alpha1.ReasonCredentialsMissing, "%s", wholeToken.ReplaceAllLiteralString(fmt.Sprintf(format, args...), "[redacted]"))
}

// trim drops what editors and shells leave around a value.
func trim(value string) string {
	return strings.TrimFunc(value, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

var errEmpty = errors.New("is empty")

// clientID matches both forms of an App's client ID: Iv1.0123456789abcdef and Iv23li0123456789abcd.
var clientID = regexp.MustCompile(`^Iv[0-9][0-9A-Za-z.]{12,40}$`)

// parseAppID returns credentials that name an App by its number or by its client ID.
func parseAppID(value string) (github.Credentials, error) {
	if clientID.MatchString(value) {
		return github.Credentials{ClientID: value}, nil
	}
	id, err := parseID(value)
	if err != nil && value != "" {
		err = errors.New("is not a positive number or a client ID")
	}
	return github.Credentials{AppID: id}, err
}

func parseID(value string) (int64, error) {
	if value == "" {
		return 0, errEmpty
	}
	id, err := strconv.ParseInt(value, 10, 64)
	if err != nil || id <= 0 {
		return 0, errors.New("is not a positive number")
	}
	return id, nil
}

func parsePrivateKey(value string) (string, error) {
	if value == "" {
		return "", errEmpty
	}
	// A key that has passed through a variable often has its line breaks spelled out.
	value = trim(strings.ReplaceAll(value, `\n`, "\n"))
	if _, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(value)); err != nil {
		return "", errors.New("is not an RSA private key in PEM form")
	}
	return value, nil
}
