package webhook

import (
	"bytes"
	"context"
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

	// A body is held before its signature can be checked, so only a few large ones are read at once.
	largeBodyBytes    = 128 << 10
	largeBodiesAtOnce = 16

	headerSignature = "X-Hub-Signature-256"
)

// webhookRefusal is an answer that GitHub shows in the webhook's list of deliveries.
type webhookRefusal struct {
	status int
	advice string
}

var (
	refuseMediaType = &webhookRefusal{http.StatusUnsupportedMediaType,
		"set the webhook's content type to application/json or application/x-www-form-urlencoded"}
	refuseTooLarge = &webhookRefusal{http.StatusRequestEntityTooLarge,
		"the body is over 1 MiB: subscribe the webhook to workflow jobs only"}
	refuseUnsigned = &webhookRefusal{http.StatusUnauthorized,
		"the delivery has no SHA-256 signature: give the webhook the operator's GITHUB_WEBHOOK_SECRET as its secret"}
	refuseSignature = &webhookRefusal{http.StatusUnauthorized,
		"the signature is wrong: give the webhook the operator's GITHUB_WEBHOOK_SECRET as its secret"}
	refuseCutOff = &webhookRefusal{http.StatusBadRequest, "the body did not arrive whole"}
)

// verifier makes the checks that the dispatcher lacks: it reads without limit, accepts SHA-1, and answers a wrong
// signature as it does a wrong payload.
type verifier struct {
	secret      []byte
	largeBodies chan struct{}
}

func newVerifier(secret string) *verifier {
	return &verifier{secret: []byte(secret), largeBodies: make(chan struct{}, largeBodiesAtOnce)}
}

// verify returns the body of a delivery that was signed with the secret.
func (v *verifier) verify(r *http.Request) ([]byte, *webhookRefusal) {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	digest, isSHA256 := strings.CutPrefix(r.Header.Get(headerSignature), "sha256=")
	signature, err := hex.DecodeString(digest)
	switch {
	case r.ContentLength > MaxBodyBytes:
		return nil, refuseTooLarge
	case mediaType != "application/json" && mediaType != "application/x-www-form-urlencoded":
		return nil, refuseMediaType
	case !isSHA256 || err != nil:
		return nil, refuseUnsigned
	}
	body, err := v.read(r)
	switch {
	case err != nil:
		return nil, refuseCutOff
	case len(body) > MaxBodyBytes:
		return nil, refuseTooLarge
	}
	mac := hmac.New(sha256.New, v.secret)
	mac.Write(body)
	if !hmac.Equal(mac.Sum(nil), signature) {
		return nil, refuseSignature
	}
	return body, nil
}

// read returns at most one byte more than MaxBodyBytes.
func (v *verifier) read(r *http.Request) ([]byte, error) {
	head, err := io.ReadAll(io.LimitReader(r.Body, largeBodyBytes))
	if err != nil || len(head) < largeBodyBytes {
		return head, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), webhookTimeout)
	defer cancel()
	select {
	case v.largeBodies <- struct{}{}:
		defer func() { <-v.largeBodies }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(head), r.Body), MaxBodyBytes+1))
}

// withBody returns a copy of r whose body can be read again.
func withBody(r *http.Request, body []byte) *http.Request {
	again := r.WithContext(r.Context())
	again.Body = io.NopCloser(bytes.NewReader(body))
	return again
}
