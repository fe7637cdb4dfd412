package github

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestTheServiceIsReachedInEveryScopeAndEachRequestIsCounted(t *testing.T) {
	for _, scope := range []Scope{acme, acmeWeb, acmeCorp} {
		f := newFixture(t)
		var operations []string
		f.clients = NewClients(Options{OnRequest: func(_, operation string, _ int) { operations = append(operations, operation) }})
		id := f.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Scope(scope), Name: "ci"})
		if set, err := f.open(scope).ScaleSets().Find(t.Context(), DefaultGroupID, "ci"); set == nil || int64(set.ID) != id {
			t.Errorf("in %s Find() = %v, %v", scope, set, err)
		}
		if diff := cmp.Diff([]string{"registration_token", "scale_set_sign_in", "scale_set_read"}, operations); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAnAdminTokenWithNoExpiryIsUsed(t *testing.T) {
	const noExpiry = "eyJhbGciOiJub25lIn0.e30."
	var sent string
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent = r.Header.Get("Authorization")
		_, _ = io.WriteString(w, `{"count":0,"value":[]}`)
	}))
	defer service.Close()
	f := newFixtureAnswering(t, "/runner-registration", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_ = json.NewEncoder(w).Encode(map[string]string{"url": service.URL, "token": noExpiry})
	})
	_, err := f.open(acme).ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
	if err != nil || sent != "Bearer "+noExpiry {
		t.Errorf("sent %q, and got %v", sent, err)
	}
}

func TestRepliesThatWouldPanicTheLibraryAreErrors(t *testing.T) {
	f := newFixtureAnswering(t, "/runnerscalesets", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_, _ = io.WriteString(w, `{"count":1,"value":[]}`)
	})
	_, err := f.open(acme).ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
	wantProblem(t, err, v1alpha1.ReasonGitHubUnreachable, "reading the scale set")
}

func TestTheLibraryNeverRetries(t *testing.T) {
	f := newFixture(t)
	id := f.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Org("acme"), Name: "ci"})
	f.AddFault(fakegithub.Fault{Operation: fakegithub.OpScaleSetJIT, Status: http.StatusServiceUnavailable})
	_, err := f.open(acme).ScaleSets().GenerateJIT(t.Context(), int(id), "ci-1")
	wantProblem(t, err, v1alpha1.ReasonGitHubUnreachable)
	if sent := f.sent(fakegithub.OpScaleSetJIT); sent != 1 {
		t.Errorf("sent %d requests", sent)
	}
}

func TestAUsedUpRESTRateLimitLeavesTheServiceWorking(t *testing.T) {
	f := newFixture(t)
	c := f.open(acme)
	_, err := c.ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
	check(t, err)
	f.AddFault(fakegithub.Fault{Kind: fakegithub.PrimaryLimit, Count: 1})
	wantProblem(t, listError(t, c), v1alpha1.ReasonRateLimited)
	_, err = c.ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
	check(t, err)
}

func TestSignInWaitsForANewRegistrationTokenAndOutlastsOneDenial(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.RegistrationTokenDelay = 3 * time.Second })
		_, err := f.open(acme).ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
		check(t, err)
		if tokens := f.sent(fakegithub.OpRegistrationToken); tokens != 1 {
			t.Errorf("asked for %d tokens", tokens)
		}
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpRegistrationToken, Status: http.StatusUnauthorized, Count: 1})
		_, err = f.open(acmeWeb).ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
		check(t, err)
	})
}

func TestTheHostThatAFirewallBlocksIsNamed(t *testing.T) {
	for _, blocking := range []fakegithub.Fault{
		{Kind: fakegithub.DropConnection}, {Kind: fakegithub.Hang}, {Kind: fakegithub.NotJSON, Status: http.StatusForbidden}, {Status: http.StatusBadGateway},
	} {
		f := newFixture(t)
		c := f.open(acme)
		_, err := c.ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
		check(t, err)
		blocking.Host = f.BrokerAddr
		f.AddFault(blocking)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		_, err = c.ScaleSets().Find(ctx, DefaultGroupID, "ci")
		cancel()
		if got := wantProblem(t, err, v1alpha1.ReasonGitHubUnreachable, f.BrokerAddr); strings.Contains(got.Error(), f.Addr) {
			t.Errorf("%q blames GitHub's own address", got.Error())
		}
	}
}

func TestTheServicesTwoGroupsOfOneNameAreToldApart(t *testing.T) {
	f := newFixtureAnswering(t, "/runnergroups/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_, _ = io.WriteString(w, `{"count":2,"value":[{"id":2,"name":"Default"},{"id":1,"name":"Default"}]}`)
	})
	if id, err := f.open(acme).ScaleSets().GroupID(t.Context(), "Default"); id != DefaultGroupID {
		t.Errorf("GroupID() = %d, %v", id, err)
	}
}
