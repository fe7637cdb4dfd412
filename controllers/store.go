package controllers

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// store reads Secrets and ConfigMaps by name, with a short memo. A cache would need the right to list every Secret.
type store struct {
	secrets    memo[corev1.Secret, *corev1.Secret]
	configMaps memo[corev1.ConfigMap, *corev1.ConfigMap]
}

func newStore(live client.Reader) *store {
	s := &store{}
	s.secrets.live, s.configMaps.live = live, live
	return s
}

// memoFor is under recheck, so that each recheck reads anew.
const memoFor = recheck - time.Second

type objectPointer[T any] interface {
	*T
	client.Object
}

type memo[T any, P objectPointer[T]] struct {
	live client.Reader

	mu      sync.Mutex
	entries map[types.NamespacedName]*memoEntry[T]
}

type memoEntry[T any] struct {
	once   sync.Once
	object *T
	err    error
}

func (m *memo[T, P]) get(ctx context.Context, namespace, name string) (*T, error) {
	key := types.NamespacedName{Namespace: namespace, Name: name}
	m.mu.Lock()
	entry := m.entries[key]
	if entry == nil {
		if m.entries == nil {
			m.entries = map[types.NamespacedName]*memoEntry[T]{}
		}
		entry = &memoEntry[T]{}
		m.entries[key] = entry
	}
	m.mu.Unlock()

	entry.once.Do(func() {
		object := new(T)
		keep := memoFor
		if entry.err = m.live.Get(ctx, key, P(object)); entry.err == nil {
			entry.object = object
		} else if !isAnswer(entry.err) {
			keep = 0
		}
		time.AfterFunc(keep, func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			delete(m.entries, key)
		})
	})
	return entry.object, entry.err
}

// isAnswer tells a read that failed because of the object from one that failed because of the API server.
func isAnswer(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

// reader is one reconcile's use of the store. It notes whether the API server failed to answer, since that must not
// pass for a missing Secret.
type reader struct {
	*store
	outage error
}

// Secret implements credentials.Store.
func (r *reader) Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}
	secret, err := r.secrets.get(ctx, namespace, name)
	return secret, r.note(err)
}

// ConfigMap implements credentials.Store.
func (r *reader) ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, apierrors.NewNotFound(corev1.Resource("configmaps"), name)
	}
	configMap, err := r.configMaps.get(ctx, namespace, name)
	return configMap, r.note(err)
}

func (r *reader) note(err error) error {
	if err != nil && !isAnswer(err) {
		r.outage = err
	}
	return err
}
