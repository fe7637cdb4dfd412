package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// ObjectCache is a TTL cache of Secrets and ConfigMaps, which it reads by name. An informer would need permission to
// list every Secret.
type ObjectCache struct {
	apiReader client.Reader
	ttl       time.Duration
	entries   *cache.Expiring
	reads     singleflight.Group
}

type cacheEntry struct {
	object client.Object
	err    error
}

// NewObjectCache returns an empty cache.
func NewObjectCache(apiReader client.Reader, ttl time.Duration, clock clock.Clock) *ObjectCache {
	return &ObjectCache{apiReader: apiReader, ttl: ttl, entries: cache.NewExpiringWithClock(clock)}
}

// Reader returns a reader for use by one goroutine.
func (c *ObjectCache) Reader() *ObjectReader { return &ObjectReader{cache: c} }

// get returns an error only if the API server failed. An error that concerns the object is part of the entry.
func (c *ObjectCache) get(ctx context.Context, key client.ObjectKey, empty client.Object) (cacheEntry, error) {
	id := fmt.Sprintf("%T %s", empty, key)
	entry, err, _ := c.reads.Do(id, func() (any, error) {
		if entry, found := c.entries.Get(id); found {
			return entry, nil
		}
		err := c.apiReader.Get(ctx, key, empty)
		entry := cacheEntry{empty, err}
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && !apierrors.IsBadRequest(err) {
			return entry, err
		}
		c.entries.Set(id, entry, c.ttl)
		return entry, nil
	})
	return entry.(cacheEntry), err
}

// ObjectReader reads through an ObjectCache. The objects that it returns are shared, and must not be changed.
type ObjectReader struct {
	cache *ObjectCache
	err   error
}

// Err returns the error of a read that the API server failed, which must not be mistaken for a missing object.
func (r *ObjectReader) Err() error { return r.err }

// Secret reads a Secret.
func (r *ObjectReader) Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	return readObject(ctx, r, "secrets", namespace, name, &corev1.Secret{})
}

// ConfigMap reads a ConfigMap.
func (r *ObjectReader) ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	return readObject(ctx, r, "configmaps", namespace, name, &corev1.ConfigMap{})
}

func readObject[T client.Object](ctx context.Context, r *ObjectReader, resource, namespace, name string, empty T) (T, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return empty, apierrors.NewNotFound(corev1.Resource(resource), name)
	}
	entry, err := r.cache.get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, empty)
	if err != nil {
		r.err = err
	}
	return entry.object.(T), entry.err
}

// Keys returns the keys of an object that a pool's template refers to, or a problem if a required one does not exist.
// An object that the operator may not read is left to the kubelet.
func (r *ObjectReader) Keys(ctx context.Context, gar *v1alpha1.GithubActionRunner, ref Reference) ([]string, *problem.Problem) {
	keys, err := r.keys(ctx, gar.Namespace, ref)
	if !apierrors.IsNotFound(err) || ref.Optional {
		return keys, nil
	}
	missing := problem.New(v1alpha1.ReasonConfigMissing,
		"%s, which %s in spec.podTemplateSpec names, does not exist, so no runner can start.", ref, ref.UsedBy())
	if ref.Kind == Secret && strings.HasSuffix(ref.Name, "-regtoken") {
		return nil, missing.WithFix("This pool's registration token is in Secret %q: use that name.", gar.RegistrationSecretName())
	}
	return nil, missing.WithFix("Create it, or correct the name.")
}

func (r *ObjectReader) keys(ctx context.Context, namespace string, ref Reference) ([]string, error) {
	if ref.Kind == Secret {
		secret, err := r.Secret(ctx, namespace, ref.Name)
		return slices.Collect(maps.Keys(secret.Data)), err
	}
	configMap, err := r.ConfigMap(ctx, namespace, ref.Name)
	return slices.Collect(maps.Keys(configMap.Data)), err
}
