package doctor

import (
	"context"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/poolcheck"
)

// checkProxyLogin leaves a Secret that it cannot read to checkReferences.
func (e *examination) checkProxyLogin(ctx context.Context) {
	proxy := e.gar.Spec.Proxy
	if proxy == nil || proxy.SecretRef == nil {
		return
	}
	secret, err := e.opCtx.Secret(ctx, e.gar.Namespace, proxy.SecretRef.Name)
	if err != nil {
		return
	}
	if invalid := poolcheck.ProxyLogin(secret); invalid != nil {
		e.add(findingOf("config", verdict.Fault, invalid))
	}
}
