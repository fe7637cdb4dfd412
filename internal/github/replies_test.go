package github

import (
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
