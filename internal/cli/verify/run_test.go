package verify

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

var profiles = map[string]func(*fakegithub.Settings){"github.com": func(*fakegithub.Settings) {}, "GHES": fakegithub.GHES}

func TestPassesAndLeavesNothingWithEachProfileCredentialAndScope(t *testing.T) {
	for profile, settings := range profiles {
		t.Run(profile, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				f.Set(settings)
				f.Set(func(s *fakegithub.Settings) { s.Secondary = fakegithub.DocumentedSecondaryLimits() })
				app := f.AddApp()
				installation := f.Install(fakegithub.InstallationSpec{AppID: app.ID, Owner: "hush-org"})
				for _, credentials := range []github.Credentials{
					f.target.Credentials,
					{Token: f.AddToken(fakegithub.TokenSpec{Value: "github_pat_" + strings.Repeat("a1", 30)})},
					{AppID: app.ID, PrivateKey: app.PrivateKey},
					{ClientID: app.ClientID, InstallationID: installation, PrivateKey: app.PrivateKey},
				} {
					for _, scope := range []github.Scope{organization, repository, enterprise} {
						if scope != enterprise || !credentials.IsApp() {
							f.target.Credentials, f.target.Scope = credentials, scope
							f.wantAllPassed(f.verify(withJob))
							f.wantNothingLeft()
						}
					}
				}
			})
		})
	}
}

func (f *fixture) wantAllPassed(report Report) {
	f.t.Helper()
	notMade := append([]string{map[github.Scope]string{repository: "group", enterprise: "workflow-runs"}[f.target.Scope]}, neverMade...)
	for _, result := range report.Results {
		if want := map[bool]verdict.Status{true: verdict.Unchecked, false: verdict.OK}[slices.Contains(notMade, result.Check)]; result.Status != want {
			f.t.Errorf("%s, %s: got %+v, want %s", report.Scope, report.Credentials, result, want)
		}
	}
}

func TestARunIsShortAndStaysFarUnderTheRateLimit(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		began := time.Now()
		report, counts := f.verify(Options{Group: "hush-group"}), f.Counts()
		f.wantNoFault(report)
		f.want(report, "job-announced", verdict.Unchecked, "add --with-job")
		if took := time.Since(began); took > 2*time.Minute || counts.QuotaSpent > neededRequests/2 || report.Requests != counts.Total {
			t.Errorf("it took %v and reported %d requests, and GitHub counted %+v", took, report.Requests, counts)
		}
	})
}

func TestNothingIsCreatedOnALowRateLimit(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.RateLimit = 5000 })
		f.SetRemaining(f.target.Credentials.Token, 400)
		report := f.verify(withJob)
		f.want(report, "rate-limit", verdict.Unchecked, "kept for the pools")
		if report.Count(verdict.OK) != 1 || report.Count(verdict.Fault) != 0 || f.Counts().Total != 1 {
			t.Errorf("%s, and GitHub counted %+v", report.Summary(), f.Counts())
		}
	})
}

func TestAJobThatNeverComesIsNotAPass(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.absentUser = true
		report := f.verify(withJob)
		f.want(report, "job-announced", verdict.Unchecked, "No job came in 1m0s")
		f.want(report, "job-cancelled", verdict.Unchecked, "needs the check job-acquired")
		f.wantNoFault(report)
		f.wantNothingLeft()
	})
}

func TestAFaultCountsOnlyForAPoolThatItAffects(t *testing.T) {
	scaleSet, queue := &v1alpha1.Scaling{ScaleSet: &v1alpha1.ScaleSet{}}, &v1alpha1.Scaling{Queue: &v1alpha1.Queue{}}
	pool := func(scaling *v1alpha1.Scaling) Options {
		return Options{Pool: &v1alpha1.GithubActionRunner{Spec: v1alpha1.GithubActionRunnerSpec{Scaling: scaling}}}
	}
	onFakeClock(t, func(f *fixture) {
		f.target.Credentials.Token = f.AddToken(fakegithub.TokenSpec{Permissions: []fakegithub.Permission{fakegithub.OrgRunners}})
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpSignIn, Status: http.StatusNotFound})
		for _, tt := range []struct {
			options       Options
			runs, service verdict.Status
		}{{Options{}, verdict.Warning, verdict.Fault}, {pool(scaleSet), verdict.Warning, verdict.Fault}, {pool(queue), verdict.Fault, verdict.Warning}} {
			report := f.verify(tt.options)
			f.want(report, "workflow-runs", tt.runs, "Actions: read")
			f.want(report, "service-sign-in", tt.service, "404")
			f.want(report, "scale-set", verdict.Unchecked, "needs the check service-sign-in")
		}
	})
}

func TestAPoolsOwnLengthsAreTried(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.MaxSetNameLength = 100 })
		for length, status := range map[int]verdict.Status{100: verdict.OK, 101: verdict.Fault} {
			pool := &v1alpha1.GithubActionRunner{Spec: v1alpha1.GithubActionRunnerSpec{
				Labels: []string{strings.Repeat("l", length)}, Scaling: &v1alpha1.Scaling{ScaleSet: &v1alpha1.ScaleSet{}},
			}}
			f.want(f.verify(Options{Pool: pool}), "set-name-length", status, "a name of 64")
		}
		f.wantNothingLeft()
	})
}

func TestAServerErrorForALongNameIsOnlyARefusal(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.on(http.MethodPost, "runnerscalesets$", func(w http.ResponseWriter, r *http.Request, github http.Handler) {
			if r.ContentLength > 450 {
				w.WriteHeader(http.StatusInternalServerError)
			} else {
				github.ServeHTTP(w, r)
			}
		})
		report := f.verify(Options{})
		f.want(report, "set-name-length", verdict.OK, "a name of 128")
		f.wantNoFault(report)
		f.wantNothingLeft()
	})
}

func TestTheManualListsEveryCheck(t *testing.T) {
	page, err := os.ReadFile("../../../docs/verify.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range allChecks() {
		if row := fmt.Sprintf("| `%s` | %s |", c.name, c.assumption); !strings.Contains(string(page), row) {
			t.Errorf("docs/verify.md lacks the row %s", row)
		}
	}
}
