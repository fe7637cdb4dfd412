package tasks

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/rerun"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/memnet"
)

func TestDeniedWorkIsRetriedLessOftenAsTheDenialLasts(t *testing.T) {
	type sync func(*Scheduler, *github.Client)
	var (
		group  GroupCheck
		reruns Reruns
		needed check[int]
	)
	for name, tt := range map[string]struct {
		sync        sync
		longestWait time.Duration
	}{
		"the check of the runner group": {func(s *Scheduler, gh *github.Client) { group.Sync(s, gh, "gpu") }, 5 * time.Minute},
		"the check for reruns": {func(s *Scheduler, gh *github.Client) {
			reruns.checkPermission(s, gh, rerun.Policy{Period: 2 * time.Second, Repositories: []string{"acme/web"}})
		}, 5 * time.Minute},
		"a registration token": {func(s *Scheduler, gh *github.Client) {
			needed.once(s, 0, noValue(func(ctx context.Context) error {
				_, _, err := gh.RegistrationToken(ctx)
				return err
			}))
		}, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var network memnet.Network
				server := fakegithub.Start(t, fakegithub.Options{Listener: network.Listen("127.0.0.1:8080")})
				server.AddOrg("acme", "web")
				gh, err := github.NewClients(github.Options{Dial: network.Dial}).Open(github.Target{
					Host: github.Host{Web: server.URL, API: server.APIURL}, Scope: github.Scope{Owner: "acme"},
					Credentials: github.Credentials{Token: server.AddToken(fakegithub.TokenSpec{Permissions: []fakegithub.Permission{fakegithub.Metadata}})},
				}, nil)
				if err != nil {
					t.Fatal(err)
				}
				defer gh.Close()

				f := newFixture(t)
				var waits []time.Duration
				for began := f.Now(); f.Since(began) < time.Hour; f.clock.SetTime(f.requeueAt) {
					f.reconcile(func() { tt.sync(f.Scheduler, gh) })
					waits = append(waits, f.requeueAt.Sub(f.Now()))
				}
				if spent, first, last := server.Counts().QuotaSpent, waits[0], waits[len(waits)-1]; spent >= 100 || first > 2*time.Second || last != tt.longestWait {
					t.Errorf("an hour cost %d requests, with waits from %s to %s", spent, first, last)
				}
			})
		})
	}
}
