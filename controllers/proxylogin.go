package controllers

import (
	"context"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/poolcheck"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// readProxyLogin returns what is wrong with the login of the pool's proxy. A Secret that is missing, or that the
// operator may not read, is left to the kubelet.
func readProxyLogin(ctx context.Context, objects *kube.ObjectReader, gar *v1alpha1.GithubActionRunner) *problem.Problem {
	proxy := gar.Spec.Proxy
	if proxy == nil || proxy.SecretRef == nil {
		return nil
	}
	if secret, err := objects.Secret(ctx, gar.Namespace, proxy.SecretRef.Name); err == nil {
		return poolcheck.ProxyLogin(secret)
	}
	return nil
}
