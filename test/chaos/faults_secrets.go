package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
)

func credentialFaults() []fault {
	usesToken := func(k kind) bool { return !k.has(jit) }
	usesJIT := func(k kind) bool { return k.has(jit) && k.max > 1 }
	return []fault{
		{name: "the token is revoked, and replaced", inject: replaceToken(revoke), fits: kind.hasOwnToken, short: true},
		{name: "the token expires, and is replaced", inject: replaceToken(expire), fits: kind.hasOwnToken},
		{name: "the token's Secret is deleted, and put back", inject: mendSecret(deleteSecret), fits: kind.hasOwnToken},
		{name: "the token's Secret is garbled, and put back", inject: mendSecret(garble(v1alpha1.KeyToken)), fits: kind.hasOwnToken},
		{name: "the registration token's Secret is deleted", inject: harmRegistrationToken(deleteSecret), fits: usesToken},
		{name: "the registration token is garbled", inject: harmRegistrationToken(garble(v1alpha1.KeyRunnerToken)), fits: usesToken},
		{name: "a JIT config's Secret is deleted", inject: harmJITConfig(deleteSecret), fits: usesJIT},
		{name: "a JIT config is garbled", inject: harmJITConfig(garble(v1alpha1.KeyJITConfig)), fits: usesJIT},
	}
}

func revoke(gh *fakegithub.Server, token string) { gh.RevokeToken(token) }

func expire(gh *fakegithub.Server, token string) {
	gh.AddToken(fakegithub.TokenSpec{Value: token, ExpiresIn: time.Second})
}

func replaceToken(end func(gh *fakegithub.Server, token string)) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		end(s.GitHub, s.token(s.pool.name))
		s.hits++
		s.linger(ctx)
		return s.putToken(ctx, s.pool.name, s.GitHub.AddToken(fakegithub.TokenSpec{}))
	}
}

// harm is something done to a Secret.
type harm func(ctx context.Context, admin client.Client, secret *corev1.Secret) error

func deleteSecret(ctx context.Context, admin client.Client, secret *corev1.Secret) error {
	return admin.Delete(ctx, secret)
}

func garble(key string) harm {
	return func(ctx context.Context, admin client.Client, secret *corev1.Secret) error {
		return admin.Patch(ctx, secret, client.RawPatch(types.MergePatchType, []byte(`{"stringData": {"`+key+`": "garbled"}}`)))
	}
}

// harmSecret reports whether the Secret was there to be harmed.
func (s *strike) harmSecret(ctx context.Context, name string, do harm) bool {
	if do(ctx, s.Client, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}}) != nil {
		return false
	}
	s.hits++
	return true
}

func mendSecret(do harm) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		await(ctx, strikeWait, func() bool { return s.harmSecret(ctx, s.pool.name, do) })
		s.linger(ctx)
		return s.putToken(ctx, s.pool.name, s.token(s.pool.name))
	}
}

// harmRegistrationToken leaves the mending to the operator, whose Secret it is.
func harmRegistrationToken(do harm) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		s.stir()
		await(ctx, strikeWait, func() bool { return s.harmSecret(ctx, s.pool.name+"-regtoken", do) })
		return nil
	}
}

// harmJITConfig keeps pods off the node until it has caught one that has a config and has not read it.
func harmJITConfig(do harm) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		s.Node.SetFault(s.pool.name, fakenode.Fault{Unschedulable: fakenode.NoCPU})
		defer s.Node.SetFault(s.pool.name, fakenode.Fault{})
		s.stir()
		await(ctx, strikeWait, func() bool {
			for _, pod := range s.livePods(ctx, s.pool.name) {
				if pod.Spec.NodeName == "" && len(pod.Spec.SchedulingGates) == 0 {
					return s.harmSecret(ctx, pod.Name, do)
				}
			}
			return false
		})
		return nil
	}
}
