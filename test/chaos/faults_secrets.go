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
		{name: "the token's Secret is deleted, and put back", inject: damageAndRestoreSecret(deleteSecret), fits: kind.hasOwnToken},
		{name: "the token's Secret is corrupted, and put back", inject: damageAndRestoreSecret(corrupt(v1alpha1.KeyToken)), fits: kind.hasOwnToken},
		{name: "the registration token's Secret is deleted", inject: damageRegistrationToken(deleteSecret), fits: usesToken},
		{name: "the registration token is corrupted", inject: damageRegistrationToken(corrupt(v1alpha1.KeyRunnerToken)), fits: usesToken},
		{name: "a JIT config's Secret is deleted", inject: damageJITConfig(deleteSecret), fits: usesJIT},
		{name: "a JIT config is corrupted", inject: damageJITConfig(corrupt(v1alpha1.KeyJITConfig)), fits: usesJIT},
	}
}

func revoke(gh *fakegithub.Server, token string) { gh.RevokeToken(token) }

func expire(gh *fakegithub.Server, token string) {
	gh.AddToken(fakegithub.TokenSpec{Value: token, ExpiresIn: time.Second})
}

func replaceToken(end func(gh *fakegithub.Server, token string)) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		end(in.GitHub, in.token(in.pool.name))
		in.hits++
		in.waitOut(ctx)
		return in.putToken(ctx, in.pool.name, in.GitHub.AddToken(fakegithub.TokenSpec{}))
	}
}

// damage is something done to a Secret.
type damage func(ctx context.Context, admin client.Client, secret *corev1.Secret) error

func deleteSecret(ctx context.Context, admin client.Client, secret *corev1.Secret) error {
	return admin.Delete(ctx, secret)
}

func corrupt(key string) damage {
	return func(ctx context.Context, admin client.Client, secret *corev1.Secret) error {
		return admin.Patch(ctx, secret, client.RawPatch(types.MergePatchType, []byte(`{"stringData": {"`+key+`": "corrupted"}}`)))
	}
}

// damageSecret reports whether the Secret was there to be damaged.
func (in *injection) damageSecret(ctx context.Context, name string, do damage) bool {
	if do(ctx, in.Client, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Name: name}}) != nil {
		return false
	}
	in.hits++
	return true
}

func damageAndRestoreSecret(do damage) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		await(ctx, hitTimeout, func() bool { return in.damageSecret(ctx, in.pool.name, do) })
		in.waitOut(ctx)
		return in.putToken(ctx, in.pool.name, in.token(in.pool.name))
	}
}

// damageRegistrationToken leaves the repair to the operator, whose Secret it is.
func damageRegistrationToken(do damage) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		in.addLoad()
		await(ctx, hitTimeout, func() bool { return in.damageSecret(ctx, in.pool.name+"-regtoken", do) })
		return nil
	}
}

// damageJITConfig keeps pods off the node until it has caught one that has a config and has not read it.
func damageJITConfig(do damage) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		in.Node.SetFault(in.pool.name, fakenode.Fault{Unschedulable: fakenode.NoCPU})
		defer in.Node.SetFault(in.pool.name, fakenode.Fault{})
		in.addLoad()
		await(ctx, hitTimeout, func() bool {
			for _, pod := range in.livePods(ctx, in.pool.name) {
				if pod.Spec.NodeName == "" && len(pod.Spec.SchedulingGates) == 0 {
					return in.damageSecret(ctx, pod.Name, do)
				}
			}
			return false
		})
		return nil
	}
}
