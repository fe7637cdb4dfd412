package poolcheck

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// urlLogin is what RFC 3986 allows before the @ of a URL.
var urlLogin = regexp.MustCompile(`^([A-Za-z0-9._~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*$`)

// ProxyLogin returns what keeps the login in a Secret from working in the proxy's URL, into which the kubelet puts it
// as it is. It quotes no part of the login, and returns nil if nothing is wrong.
func ProxyLogin(secret *corev1.Secret) *problem.Problem {
	for _, key := range []string{corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey} {
		invalid := func(fault string) *problem.Problem {
			return problem.New(v1alpha1.ReasonProxyLoginInvalid,
				"Key %q of Secret %q, which spec.proxy.secretRef names, %s, so runners and their tools cannot log in at the proxy.", key, secret.Name, fault)
		}
		switch value := string(secret.Data[key]); {
		case strings.HasSuffix(value, "\n"):
			return invalid("ends in a line break").WithFix("Store it without one, for example with echo -n. Then delete any idle pods.")
		// The first colon ends the username.
		case !urlLogin.MatchString(value) || key == corev1.BasicAuthUsernameKey && strings.Contains(value, ":"):
			return invalid("has a character that breaks the proxy's URL").
				WithFix("Store it URL-encoded, such as p%%40ss for p@ss: encode all but letters, digits and -._~. Then delete any idle pods.")
		}
	}
	return nil
}
