package queue

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// wantWithin fails unless the demand is as wanted after that time.
func (p *openPool) wantWithin(limit time.Duration, what string, holds func(demand.Demand) bool) {
	p.t.Helper()
	if sleep(limit); !holds(p.Read()) {
		p.t.Fatalf("%s after %s: %+v", what, limit, p.Read())
	}
}

func servesOneJob(d demand.Demand) bool { return d.Queued == 1 && d.Problem == nil && d.Notice == nil }

func TestWhatAnAppIsGrantedLaterIsNoticedInTheStatedTime(t *testing.T) {
	for name, tt := range map[string]struct {
		before fakegithub.InstallationSpec
		within time.Duration
	}{
		"one more repository": {fakegithub.InstallationSpec{Repositories: []string{"api"}}, 5 * time.Minute},
		"the permission":      {fakegithub.InstallationSpec{Permissions: []fakegithub.Permission{fakegithub.OrgRunners}}, time.Minute},
	} {
		for _, kept := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s,kept=%t", name, kept), func(t *testing.T) {
				withRig(t, func(t *testing.T, r *rig) {
					r.gh.Set(func(s *fakegithub.Settings) { s.TokensKeepGrants = kept })
					app := r.gh.AddApp()
					tt.before.AppID, tt.before.Owner = app.ID, "acme"
					r.gh.Install(tt.before)
					r.queue("acme/web", 1)
					ci := r.open(testPool{app: app, Options: Options{Period: time.Minute, Repositories: []string{"web", "api"}}})
					ci.wantWithin(30*time.Minute, "the job is seen", func(d demand.Demand) bool { return d.Queued == 0 })
					if spent := r.gh.Counts().QuotaSpent; spent > 130 {
						t.Errorf("half an hour of denials cost %d requests", spent)
					}
					r.gh.Install(fakegithub.InstallationSpec{AppID: app.ID, Owner: "acme"})
					ci.wantWithin(tt.within, "the grant is not noticed", servesOneJob)
				})
			})
		}
	}
}

func TestARevokedTokenAndASuspensionAreNoticedByTheNextPoll(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		app := r.gh.AddApp("acme")
		ci := r.open(testPool{app: app, Options: webPool.Options})
		sleep(10*time.Minute + time.Second)
		r.gh.ExpireInstallationTokens()
		r.gh.Install(fakegithub.InstallationSpec{AppID: app.ID, Owner: "acme"})
		id := r.queue("acme/web", 1)[0]
		ci.wantWithin(time.Minute, "a revoked token is not replaced", servesOneJob)

		sleep(time.Minute)
		r.gh.Install(fakegithub.InstallationSpec{AppID: app.ID, Owner: "acme", Suspended: true})
		for range 30 {
			ci.wantWithin(busyInterval, "the suspension is not named", func(d demand.Demand) bool {
				return d.Problem != nil && d.Problem.Reason == v1alpha1.ReasonPermissionMissing && strings.Contains(d.Problem.Fix, "suspended")
			})
		}
		r.gh.CancelJob(id)
		r.queue("acme/web", 1)
		r.gh.Install(fakegithub.InstallationSpec{AppID: app.ID, Owner: "acme"})
		ci.wantWithin(time.Minute, "the pool has not recovered", servesOneJob)
	})
}
