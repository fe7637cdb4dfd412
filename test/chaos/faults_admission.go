package main

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

func admissionFaults() []fault {
	refusal := admissionv1.AdmissionResponse{Result: &metav1.Status{Code: http.StatusForbidden, Message: "no pods today"}}
	// The sidecar comes first, and outlives the runner.
	sidecar := admissionv1.AdmissionResponse{
		Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
		Patch: []byte(`[{"op": "add", "path": "/spec/containers/0", "value": {"name": "mesh", "image": "mesh-proxy"}}]`),
	}
	return []fault{
		{name: "an admission webhook rejects pods", inject: admit(refusal), fits: kind.ephemeral, short: true},
		{name: "an admission webhook adds a sidecar", inject: admit(sidecar), fits: kind.ephemeral, short: true},
	}
}

// admit has the API server ask a real webhook about each new pod of the pool.
func admit(answer admissionv1.AdmissionResponse) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		var hits atomic.Int64
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var review admissionv1.AdmissionReview
			if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			hits.Add(1)
			review.Response = new(answer)
			review.Response.UID, review.Request = review.Request.UID, nil
			_ = json.NewEncoder(w).Encode(review)
		}))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		defer server.Close()

		config := webhookConfiguration(in.Namespace, in.pool.name, server)
		if err := retry(ctx, func() error { return client.IgnoreAlreadyExists(in.Client.Create(ctx, config)) }); err != nil {
			return err
		}
		in.hold(ctx, func() int { return int(hits.Load()) })
		return retry(ctx, func() error { return client.IgnoreNotFound(in.Client.Delete(ctx, config)) })
	}
}

func webhookConfiguration(namespace, pool string, server *httptest.Server) *registrationv1.MutatingWebhookConfiguration {
	return &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: namespace + "-" + pool},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "pods.chaos.example",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelPool: pool}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}
