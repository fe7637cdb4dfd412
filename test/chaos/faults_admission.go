package main

import (
	"context"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func admissionFaults() []fault {
	refusal := admissionv1.AdmissionResponse{Result: &metav1.Status{Code: http.StatusForbidden, Message: "no pods today"}}
	// The sidecar comes first, and outlives the runner.
	sidecar := rig.PatchPod(`[{"op": "add", "path": "/spec/containers/0", "value": {"name": "mesh", "image": "mesh-proxy"}}]`)
	return []fault{
		{name: "an admission webhook rejects pods", inject: admit(refusal), fits: kind.ephemeral, short: true},
		{name: "an admission webhook adds a sidecar", inject: admit(sidecar), fits: kind.ephemeral, short: true},
	}
}

// admit has the API server ask a real webhook about each new pod of the pool.
func admit(answer admissionv1.AdmissionResponse) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		hook := in.ServePodWebhook(map[string]string{v1alpha1.LabelPool: in.pool.name}, answer)
		defer hook.Close()
		if err := retry(ctx, func() error { return client.IgnoreAlreadyExists(in.Client.Create(ctx, hook.Configuration)) }); err != nil {
			return err
		}
		in.hold(ctx, hook.Calls)
		return retry(ctx, func() error { return client.IgnoreNotFound(in.Client.Delete(ctx, hook.Configuration)) })
	}
}
