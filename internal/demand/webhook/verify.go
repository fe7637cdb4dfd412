package webhook

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"mime"
	"net/http"
	"strings"
)

const (
	// MaxBodyBytes is the largest body that is accepted. A job's payload has some 10 to 30 KiB.
	MaxBodyBytes = 1 << 20

	headerSignature = "X-Hub-Signature-256"
)

// httpError is an answer that GitHub shows in the webhook's list of deliveries.
type httpError struct {
	status  int
	message string
}

var (
	errMediaType = &httpError{http.StatusUnsupportedMediaType,
		"set the webhook's content type to application/json or application/x-www-form-urlencoded"}
	errTooLarge = &httpError{http.StatusRequestEntityTooLarge,
		"the body is over 1 MiB: subscribe the webhook to workflow jobs only"}
	errUnsigned = &httpError{http.StatusUnauthorized,
		"the delivery has no SHA-256 signature: give the webhook the operator's GITHUB_WEBHOOK_SECRET as its secret"}
	errSignature = &httpError{http.StatusUnauthorized,
		"the signature is wrong: give the webhook the operator's GITHUB_WEBHOOK_SECRET as its secret"}
	errCutOff = &httpError{http.StatusBadRequest, "the body did not arrive whole"}
)

// verifying makes the checks that go-githubapp's dispatcher lacks: that reads without limit, accepts SHA-1, and
// answers a wrong signature as it does a wrong payload.
func verifying(secret string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := readSigned(r, secret)
		if err != nil {
			http.Error(w, err.message, err.status)
			return
		}
		w.Header().Del("Connection") // See closingUnlessSigned.
		verified := r.WithContext(r.Context())
		verified.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, verified)
	})
}

// readSigned returns the body of a delivery that was signed with the secret.
func readSigned(r *http.Request, secret string) ([]byte, *httpError) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	digest, isSHA256 := strings.CutPrefix(r.Header.Get(headerSignature), "sha256=")
	signature, err := hex.DecodeString(digest)
	switch {
	case r.ContentLength > MaxBodyBytes:
		return nil, errTooLarge
	case mediaType != "application/json" && mediaType != "application/x-www-form-urlencoded":
		return nil, errMediaType
	case !isSHA256 || err != nil:
		return nil, errUnsigned
	}
	mac := hmac.New(sha256.New, []byte(secret))
	body, err := io.ReadAll(io.TeeReader(io.LimitReader(r.Body, MaxBodyBytes+1), mac))
	switch {
	case err != nil:
		return nil, errCutOff
	case len(body) > MaxBodyBytes:
		return nil, errTooLarge
	case !hmac.Equal(mac.Sum(nil), signature):
		return nil, errSignature
	}
	return body, nil
}
