package webhook

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func FuzzVerifySignature(f *testing.F) {
	const secret = "shared-with-github"
	signatureOf := func(body []byte) string {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		return fmt.Sprintf("sha256=%x", mac.Sum(nil))
	}
	f.Add("application/json; charset=utf-8", signatureOf([]byte("{}")), []byte("{}"))
	f.Add("application/x-www-form-urlencoded", "sha256=", []byte("payload=%7B%7D"))
	f.Fuzz(func(t *testing.T, contentType, signature string, body []byte) {
		request := httptest.NewRequest(http.MethodPost, Path, bytes.NewReader(body))
		request.Header = http.Header{"Content-Type": {contentType}, headerSignature: {signature}}
		got, err := readSigned(request, secret)
		if err == nil && (!bytes.Equal(got, body) || !strings.EqualFold(signature, signatureOf(body))) {
			t.Errorf("%q with the signature %q is taken for %q", body, signature, got)
		}
	})
}
