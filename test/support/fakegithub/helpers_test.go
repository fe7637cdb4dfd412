package fakegithub_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-cmp/cmp"

	fg "github.com/runneroperator/runner-operator/test/support/fakegithub"
)

const orgRunners = "/orgs/acme/actions/runners"

type world struct {
	*fg.Server
	t           *testing.T
	base, token string
}

type answer struct {
	status     int
	header     http.Header
	text       string
	err        error
	Token, URL string
	Total      int `json:"total_count"`
	Runner     struct{ ID int64 }
	Labels     []struct{ Name, Type string }
	Groups     []groupAnswer `json:"runner_groups"`
}

type groupAnswer struct {
	ID        int64
	Name      string
	Inherited bool
}

func newWorld(t *testing.T, options ...fg.Options) world {
	gh := fg.Start(t, options...)
	gh.AddOrg("acme", "web")
	return world{gh, t, gh.APIURL, gh.AddToken(fg.TokenSpec{})}
}

func (w world) as(token string) world {
	w.token = token
	return w
}

func (w world) do(method, path, body string, header ...string) (a answer) {
	req, _ := http.NewRequest(method, w.base+path, strings.NewReader(body))
	req.Close = true // so that the client never retries
	req.Header.Set("Authorization", "Bearer "+w.token)
	req.Header.Set("Content-Type", "application/json")
	if header != nil {
		req.Header.Set(header[0], header[1])
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return answer{err: err}
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	_ = json.Unmarshal(text, &a)
	a.status, a.header, a.text, a.err = resp.StatusCode, resp.Header, string(text), err
	return a
}

func (w world) want(status int, method, path, body string, header ...string) answer {
	w.t.Helper()
	a := w.do(method, path, body, header...)
	if a.status != status {
		w.t.Fatalf("%s %s: got %d %s (%v), want %d", method, path, a.status, a.text, a.err, status)
	}
	return a
}

func (w world) signIn(status int, registrationToken string) answer {
	w.t.Helper()
	body := fmt.Sprintf(`{"url":%q,"runner_event":"register"}`, w.URL+"/acme")
	return w.want(status, "POST", "/actions/runner-registration", body, "Authorization", "RemoteAuth "+registrationToken)
}

// atService returns a world whose requests go to the scale set service, signed in for the organization.
func (w world) atService() world {
	w.t.Helper()
	granted := w.signIn(200, w.RegistrationToken(fg.Org("acme")))
	w.base, w.token = strings.TrimSuffix(granted.URL, "/"), granted.Token
	return w
}

func jitBody(name string) string {
	return fmt.Sprintf(`{"name":%q,"runner_group_id":1,"labels":["ci"]}`, name)
}

func appJWT(app fg.App, life time.Duration) string { return signJWT(app, app.ID, life) }

func signJWT(app fg.App, issuer any, life time.Duration) string {
	key, _ := jwt.ParseRSAPrivateKeyFromPEM([]byte(app.PrivateKey))
	signed, _ := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
		"iss": issuer, "iat": time.Now().Unix() - 60, "exp": time.Now().Add(life).Unix(),
	}).SignedString(key)
	return signed
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Fatalf("%q is missing from %s", want, text)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw: %s", what)
		}
	}
}

var heldJob = fg.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Hold: true}

func ciRunner(name string) fg.RunnerSpec {
	return fg.RunnerSpec{Scope: fg.Org("acme"), Name: name, Labels: []string{"CI", "linux"}, Online: true}
}
