package github

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func FuzzScopePath(f *testing.F) {
	f.Add("", "acme", "web")
	f.Add("", "acme", "..")
	f.Add("a%2f", "", "")
	f.Fuzz(func(t *testing.T, enterprise, owner, repository string) {
		scope := Scope{enterprise, owner, repository}
		if scope.Validate() != nil {
			return
		}
		parsed, err := url.Parse(scope.path())
		if err != nil || path.Clean(parsed.Path) != scope.path() || strings.Count(parsed.Path, "/") != 1+min(len(repository), 1) {
			t.Errorf("%#v has the path %q", scope, scope.path())
		}
	})
}

func FuzzQuotable(f *testing.F) {
	f.Add("Bad credentials: ", "\n\xff")
	f.Add(strings.Repeat("x ", 97), "eyJ")
	f.Fuzz(func(t *testing.T, before, after string) {
		const token = "open-sesame"
		got := (&secrets{own: Credentials{Token: token}}).quotable(before+token+after, "")
		if strings.Contains(got, token) || strings.ContainsAny(got, "\r\n") || !utf8.ValidString(got) || utf8.RuneCountInString(got) > maxQuoteRunes+1 {
			t.Errorf("got %q", got)
		}
	})
}

func FuzzRateLimitHeaders(f *testing.F) {
	f.Add("5000", "0", "1099511627775", "", "Mon, 02 Jan 2006 15:04:05 GMT")
	f.Add("0", "0", "0", "", "")
	f.Add("-1", "x", "", "Fri, 31 Dec 9999 23:59:59 GMT", "")
	f.Fuzz(func(t *testing.T, limit, remaining, reset, retryAfter, date string) {
		header := http.Header{headerLimit: {limit}, headerRemaining: {remaining}, headerReset: {reset}, "Retry-After": {retryAfter}, "Date": {date}}
		now := time.Now()
		got := newLimits().observe(call{op: opListRunners}, reply{status: http.StatusTooManyRequests, header: header}, "", now, now)
		if got == nil || !got.retryAt.After(now) || got.retryAt.Sub(now) > maxLimitWait {
			t.Errorf("%v gives %+v", header, got)
		}
	})
}
