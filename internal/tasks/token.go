package tasks

import (
	"context"
	"crypto/sha256"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// tokenMargin is how long before its expiry a registration token is replaced. A pod that starts or restarts
	// late must still find a valid one.
	tokenMargin = 25 * time.Minute
	// tokenInterval is how often the Secret is read, in case somebody deleted it.
	tokenInterval = 10 * time.Second
)

// RegistrationToken keeps a valid registration token in the Secret <pool>-regtoken.
type RegistrationToken struct {
	task   task[*github.Client, storedToken]
	wanted bool
}

// storedToken describes the token in the Secret.
type storedToken struct {
	expires, renewAt time.Time
	// sum tells the token from a value that somebody else has put there.
	sum [sha256.Size]byte
}

// Usable reports whether new pods can rely on the Secret, and otherwise what is failing, if anything is.
func (t *RegistrationToken) Usable(now time.Time) (bool, *problem.Problem) {
	switch last := t.task.latest(); {
	case last == nil:
		return false, nil
	case last.problem == nil || !t.wanted:
		return now.Before(last.value.renewAt), nil
	case now.Before(last.value.expires):
		// A token that could not be renewed serves until it expires.
		return true, nil
	default:
		return false, last.problem
	}
}

// Sync stores or renews the token, for as long as one is wanted.
func (t *RegistrationToken) Sync(s *Scheduler, c kube.Client, gh *github.Client, gar *v1alpha1.GithubActionRunner, wanted bool) {
	if t.wanted = wanted; !wanted {
		return
	}
	var known storedToken
	interval := tokenInterval
	if last := t.task.latest(); last != nil {
		known = last.value
		interval = min(interval, max(known.renewAt.Sub(last.endedAt), time.Second))
	}
	t.task.every(s, interval, gh, func(ctx context.Context) (storedToken, error) { return storeToken(ctx, s, c, gh, gar, known) })
}

func storeToken(ctx context.Context, clock clock.PassiveClock, c kube.Client, gh *github.Client, gar *v1alpha1.GithubActionRunner,
	known storedToken,
) (storedToken, error) {
	secret := &corev1.Secret{ObjectMeta: kube.ChildMeta(gar, gar.RegistrationSecretName())}
	found := &corev1.Secret{}
	var stored storedToken
	switch err := c.GetChild(ctx, gar, secret.Name, found); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return known, kube.CallFailed("read Secret "+secret.Name, err)
	case metav1.IsControlledBy(found, gar):
		secret, stored = found, readToken(found, known)
		if clock.Now().Before(stored.renewAt) {
			return stored, nil
		}
	case kube.Claim(gar, found):
		secret = found
	default:
		return stored, kube.NameTaken(kube.Secret, secret.Name)
	}

	token, expires, err := gh.RegistrationToken(ctx)
	if err != nil {
		return stored, err
	}
	secret.Data = map[string][]byte{v1alpha1.KeyRunnerToken: []byte(token)}
	metav1.SetMetaDataLabel(&secret.ObjectMeta, v1alpha1.LabelNoBackup, "true")
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, v1alpha1.AnnotationExpiry, strconv.FormatInt(expires.Unix(), 10))
	if err := c.Save(ctx, secret); err != nil {
		return stored, kube.SecretNotStored("store the registration token in Secret "+secret.Name, err, token)
	}
	logr.FromContextOrDiscard(ctx).Info("Renewed the registration token", "secret", secret.Name, "expires", expires)
	renewAt := expires.Add(-min(tokenMargin, expires.Sub(clock.Now())/2))
	return storedToken{expires: expires, renewAt: renewAt, sum: sha256.Sum256([]byte(token))}, nil
}

// readToken returns the zero value for a token that cannot be relied on.
func readToken(secret *corev1.Secret, known storedToken) storedToken {
	token := secret.Data[v1alpha1.KeyRunnerToken]
	seconds, err := strconv.ParseInt(secret.Annotations[v1alpha1.AnnotationExpiry], 10, 64)
	stored := storedToken{expires: time.Unix(seconds, 0), sum: sha256.Sum256(token)}
	switch {
	case err != nil || len(token) == 0 || !known.expires.IsZero() && stored.sum != known.sum:
		return storedToken{}
	case seconds == known.expires.Unix():
		return known
	}
	stored.renewAt = stored.expires.Add(-tokenMargin)
	return stored
}
