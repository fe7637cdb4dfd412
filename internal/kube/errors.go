package kube

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/quota"
)

// CallFailed describes a failed call to the API server. What completes the sentence "Could not …".
func CallFailed(what string, err error) *problem.Problem {
	message := Clip(err.Error())
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !answered:
		// The text of a network error changes with each try, and would cause a status write each time.
		return problem.New(v1alpha1.ReasonWriteFailed, "Could not %s: the API server did not answer. The pool keeps trying.", what)
	case QuotaRefusal(err) == quota.NotCovered:
		return problem.New(v1alpha1.ReasonQuotaExceeded, "Could not %s (%s).", what, message).
			WithFix("Give the namespace a ResourceQuota that covers what the message names, or do without that in spec.podTemplateSpec.")
	case QuotaRefusal(err) != quota.None:
		return problem.New(v1alpha1.ReasonQuotaExceeded, "Could not %s (%s).", what, message).
			WithFix("Raise the ResourceQuota, or fit the resources in spec.podTemplateSpec to it. The pool goes on when there is room.")
	case LacksPermission(err):
		return problem.New(v1alpha1.ReasonWriteFailed, "Could not %s (%s).", what, message).
			WithFix("Give the operator's service account that permission.")
	default:
		return problem.New(v1alpha1.ReasonWriteFailed, "Could not %s (%d: %s). The pool keeps trying.", what, status.Status().Code, message)
	}
}

// SecretNotStored is CallFailed with a Secret's value redacted, because an admission webhook may quote the object
// that it rejects.
func SecretNotStored(what string, err error, value string) *problem.Problem {
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		redacted := *status
		redacted.ErrStatus.Message = strings.NewReplacer(
			value, "[redacted]", base64.StdEncoding.EncodeToString([]byte(value)), "[redacted]",
		).Replace(status.ErrStatus.Message)
		err = &redacted
	}
	return CallFailed(what, err)
}

// NameTaken describes an object that has the name of a pool's child and is not owned by the pool.
func NameTaken(kind Kind, name string) *problem.Problem {
	return problem.New(v1alpha1.ReasonNameTaken, "%s %q exists and does not belong to this pool, which will not overwrite it.", kind, name).
		WithFix("Delete it, or rename the pool.")
}

// OutcomeUnknown reports whether a write that returned err may still have been applied.
func OutcomeUnknown(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return !errors.Is(err, syscall.ECONNREFUSED)
	}
	return status.Status().Code >= http.StatusInternalServerError && !strings.Contains(err.Error(), "admission webhook")
}

// Refused reports whether validation or a policy rejected what a write holds, as opposed to RBAC or a quota.
func Refused(err error) bool {
	if err == nil || LacksPermission(err) || QuotaRefusal(err) != quota.None {
		return false
	}
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || strings.Contains(err.Error(), "admission webhook")
}

// QuotaRefusal returns why a quota has rejected a write, if one has.
func QuotaRefusal(err error) quota.Refusal {
	if !apierrors.IsForbidden(err) {
		return quota.None
	}
	return quota.Classify(err.Error())
}

// LacksPermission reports whether RBAC, as opposed to admission, rejected a call.
func LacksPermission(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot ") && strings.Contains(err.Error(), " in API group ")
}

// Clip bounds a message from another program, and trims its end so that it fits inside a sentence.
func Clip(message string) string {
	const longest = 700
	if len(message) > longest {
		message = strings.ToValidUTF8(message[:longest], "") + "…"
	}
	return strings.TrimRight(message, ". \n")
}
