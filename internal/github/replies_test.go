package github

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestAReplyShowsHowFarGitHubsClockIsAhead(t *testing.T) {
	f := newFixture(t)
	f.Set(func(s *fakegithub.Settings) { s.ClockSkew = -3 * time.Hour })
	c := f.open(acme)
	check(t, listError(t, c))
	if ahead := c.ClockAhead().Round(time.Hour); ahead != -3*time.Hour {
		t.Errorf("it is ahead by %s", ahead)
	}
}

func TestAReplySaysWhetherItWasCharged(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		c, charged := f.open(acme), []bool{}
		ctx := WithReplies(t.Context(), func(reply Reply) { charged = append(charged, reply.Charged) })
		for range 2 {
			_, _ = c.shared.lister.finder.find(ctx, Lookup{Name: "a"})
		}
		f.AddFault(fakegithub.Fault{Count: 1, Status: http.StatusForbidden})
		_, _ = c.shared.lister.finder.find(ctx, Lookup{Name: "a"})
		if want := []bool{true, false, true}; !slices.Equal(charged, want) {
			t.Errorf("a new answer, the same again and an error are charged: %v, want %v", charged, want)
		}
		c.shared.lister.finder.askService(ctx, "a")
		if last := len(charged) - 1; last < 3 || charged[last] {
			t.Errorf("with a call to the scale set service last: %v", charged)
		}
	})
}
