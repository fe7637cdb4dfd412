package rig

import (
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodWebhook is an admission webhook that gives the same answer about each new pod.
type PodWebhook struct {
	// Configuration puts the webhook in force, once it is created.
	Configuration *registrationv1.MutatingWebhookConfiguration

	server *httptest.Server
	calls  atomic.Int64
}

// PatchPod returns the answer that admits a pod with a JSON patch.
func PatchPod(patch string) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(patch)}
}

// ServePodWebhook starts a webhook for the Env's pods that have the given labels.
func (e *Env) ServePodWebhook(labels map[string]string, answer admissionv1.AdmissionResponse) *PodWebhook {
	hook := &PodWebhook{}
	hook.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		hook.calls.Add(1)
		review.Response = new(answer)
		review.Response.UID, review.Request = review.Request.UID, nil
		_ = json.NewEncoder(w).Encode(review)
	}))
	hook.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	hook.server.StartTLS()

	hook.Configuration = &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: e.Namespace + "-" + strings.ToLower(rand.Text())},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "pods.admission.example",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &hook.server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
			NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: e.Namespace}},
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: labels},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
	return hook
}

// Calls counts the pods that the API server has asked about.
func (h *PodWebhook) Calls() int { return int(h.calls.Load()) }

// Close stops the server.
func (h *PodWebhook) Close() { h.server.Close() }
