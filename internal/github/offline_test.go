package github

import (
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// checkedSet opens a client that has the runners named ci-* checked, and returns a way to register runners in a scale set.
func checkedSet(f *fixture, idleShownOffline bool) (_ *Client, register func(name string, online bool) int64) {
	f.Set(func(s *fakegithub.Settings) { s.IdleSetRunnersShownOffline = idleShownOffline })
	set := f.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Org("acme"), Name: "ci"})
	c := f.open(acme)
	c.CheckOffline(func(runner string) bool { return strings.HasPrefix(runner, "ci-") })
	return c, func(name string, online bool) int64 {
		jit, err := c.ScaleSets().GenerateJIT(f.t.Context(), int(set), name)
		check(f.t, err)
		f.SetOnline(jit.RunnerID, online)
		return jit.RunnerID
	}
}

// listFor reads the list about every second for a period, and returns the last one.
func listFor(t *testing.T, c *Client, period time.Duration) map[string]Runner {
	t.Helper()
	for began := time.Now(); time.Since(began) < period; time.Sleep(time.Second) {
		refreshed(t, c)
	}
	return c.Listing().Runners
}

func TestAScaleSetsRunnerIsOnlineOnlyWhileItIsConnected(t *testing.T) {
	for name, idleShownOffline := range map[string]bool{"idle runners listed online": false, "idle runners listed offline": true} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, f *fixture) {
				c, register := checkedSet(f, idleShownOffline)
				early, late := register("ci-early", true), register("ci-late", false)
				want := func(period time.Duration, early, late bool) {
					t.Helper()
					if got := listFor(t, c, period); got["ci-early"].Online != early || got["ci-late"].Online != late {
						t.Fatalf("the list is %+v, want ci-early online %t and ci-late online %t", got, early, late)
					}
				}
				want(8*time.Second, true, false)
				want(5*time.Minute, true, false)
				if asked := f.sent(fakegithub.OpGetAgent); asked > 80 {
					t.Errorf("asked the service %d times in five minutes", asked)
				}
				f.SetOnline(early, false)
				f.SetOnline(late, true)
				want(8*time.Second, false, true)

				f.AddFault(fakegithub.Fault{Operation: fakegithub.OpGetAgent, Kind: fakegithub.Hang})
				want(5*time.Minute, false, true)
				f.ClearFaults()
			})
		})
	}
}

func TestOtherPeoplesOfflineRunnersCostNoRequestToTheService(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		c, register := checkedSet(f, false)
		f.addRunner("laptop")
		register("theirs", false)
		starting := register("ci-1", false)
		listFor(t, c, 3*time.Second)
		f.SetOnline(starting, true)
		listFor(t, c, 5*time.Minute)
		if asked := f.sent(fakegithub.OpGetAgent); asked != 0 {
			t.Errorf("asked the service %d times", asked)
		}
	})
}
