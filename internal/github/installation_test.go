package github

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestADenialVoidsNoETagAndAGrantIsStillNoticed(t *testing.T) {
	readOnly := fakegithub.InstallationSpec{Permissions: []fakegithub.Permission{fakegithub.ReadActions}}
	for name, tt := range map[string]struct {
		before fakegithub.InstallationSpec
		call   func(*testing.T, *Client) error
		reason v1alpha1.Reason
	}{
		"the runner list": {readOnly, listError, v1alpha1.ReasonPermissionMissing},
		"the runner groups": {readOnly, func(t *testing.T, c *Client) error {
			return c.CheckGroup(t.Context(), "Default")
		}, v1alpha1.ReasonPermissionMissing},
		"a registration token": {readOnly, func(t *testing.T, c *Client) error {
			_, _, err := c.RegistrationToken(t.Context())
			return err
		}, v1alpha1.ReasonPermissionMissing},
		"the check for reruns": {readOnly, func(t *testing.T, c *Client) error {
			return c.CheckRerun(t.Context(), "")
		}, v1alpha1.ReasonRerunNotPermitted},
		"a repository": {fakegithub.InstallationSpec{Repositories: []string{"web"}}, func(t *testing.T, c *Client) error {
			_, err := c.ActiveRuns(t.Context(), "acme/api")
			return err
		}, v1alpha1.ReasonScopeNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, f *fixture) {
				f.Set(func(s *fakegithub.Settings) { s.TokensKeepGrants = true })
				app := f.AddApp()
				tt.before.AppID, tt.before.Owner = app.ID, "acme"
				f.Install(tt.before)
				c := f.openAs(acme, asApp(app))
				costOfAPoll := func() int {
					before := f.Counts().QuotaSpent
					_, err := c.ActiveRuns(t.Context(), "acme/web")
					check(t, err)
					return f.Counts().QuotaSpent - before
				}
				costOfAPoll()
				for range 6 {
					time.Sleep(grantCheckInterval / 2)
					wantProblem(t, tt.call(t, c), tt.reason)
					if cost := costOfAPoll(); cost > 0 {
						t.Fatalf("after a denial, an unchanged poll cost %d requests", cost)
					}
				}

				f.Install(fakegithub.InstallationSpec{AppID: app.ID, Owner: "acme"})
				time.Sleep(grantCheckInterval)
				check(t, tt.call(t, c))
				f.ResetRequests()
				time.Sleep(grantCheckInterval)
				if check(t, tt.call(t, c)); f.sent(fakegithub.OpInstallationToken) > 0 {
					t.Error("the token that has the grant was not kept")
				}
			})
		})
	}
}

func TestADeniedSignInIsRetriedLessOftenAsItLasts(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		token := f.AddToken(fakegithub.TokenSpec{CannotRegister: true})
		sets := f.openAs(acme, Credentials{Token: token}).ScaleSets()
		for end := time.Now().Add(10 * time.Minute); time.Now().Before(end); time.Sleep(5 * time.Second) {
			_, err := sets.Find(t.Context(), DefaultGroupID, "ci")
			wantProblem(t, err, v1alpha1.ReasonPermissionMissing)
		}
		if spent := f.Counts().QuotaSpent; spent > 50 {
			t.Errorf("ten minutes cost %d requests", spent)
		}
		f.AddToken(fakegithub.TokenSpec{Value: token})
		time.Sleep(time.Minute)
		_, err := sets.Find(t.Context(), DefaultGroupID, "ci")
		check(t, err)
	})
}
