package github

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestARateLimitStopsEveryScopeOfItsCredentialOnly(t *testing.T) {
	for _, tt := range []struct {
		name  string
		fault fakegithub.Fault
		wait  time.Duration
	}{
		{"primary as 403", fakegithub.Fault{Kind: fakegithub.PrimaryLimit, Duration: 30 * time.Minute}, 30 * time.Minute},
		{"primary as 429", fakegithub.Fault{Kind: fakegithub.PrimaryLimit, Status: 429, Duration: 30 * time.Minute}, 30 * time.Minute},
		{"secondary with a time", fakegithub.Fault{Kind: fakegithub.SecondaryLimit, Duration: 10 * time.Minute}, 10 * time.Minute},
		{"secondary by its message alone", fakegithub.Fault{Kind: fakegithub.SecondaryLimit}, time.Minute},
		{"a bare 429", fakegithub.Fault{Status: 429}, time.Minute},
		{"a wait of days", fakegithub.Fault{Status: 429, Duration: 72 * time.Hour}, maxLimitWait},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t)
			f.Set(func(s *fakegithub.Settings) { s.ClockSkew = -3 * time.Hour })
			tt.fault.Count = 1
			f.AddFault(tt.fault)
			c, before := f.open(acme), time.Now()
			got := wantProblem(t, listError(t, c), v1alpha1.ReasonRateLimited, "the test's credentials")
			if got.RetryAt.Before(before.Add(tt.wait)) || got.RetryAt.After(time.Now().Add(max(tt.wait, secondaryBackoff.Base)+2*time.Second)) {
				t.Errorf("retry after %s, want %s", got.RetryAt.Sub(before), tt.wait)
			}
			if again := wantProblem(t, listError(t, c), v1alpha1.ReasonRateLimited); again != got {
				t.Errorf("first %#v, then %#v", got, again)
			}
			_, _, err := f.open(acmeWeb).RegistrationToken(t.Context())
			wantProblem(t, err, v1alpha1.ReasonRateLimited)
			if sent := f.Counts().Total; sent != 1 {
				t.Errorf("sent %d requests, want none while limited", sent-1)
			}
			check(t, listError(t, f.openAs(acme, Credentials{Token: f.AddToken(fakegithub.TokenSpec{})})))
		})
	}
}

func TestCallsResumeAtTheResetOnGitHubsClock(t *testing.T) {
	f := newFixture(t)
	f.Set(func(s *fakegithub.Settings) {
		s.RateLimit, s.RateLimitWindow, s.ClockSkew = 1, time.Second, 2*time.Hour
	})
	c := f.open(acme)
	for range 2 {
		eventually(t, "the reset", func() bool {
			_, _, err := c.RegistrationToken(t.Context())
			return err == nil
		})
	}
	if refused := f.Counts().RateLimited; refused > 0 {
		t.Errorf("%d requests were sent too early", refused)
	}
}

func TestAUsedUpResourceStopsNoOther(t *testing.T) {
	f := newFixtureAnswering(t, "/registration-token", func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		github.ServeHTTP(w, r)
		w.Header().Set(headerResource, "actions_runner_registration")
		w.Header().Set(headerRemaining, "0")
	})
	c := f.open(acme)
	_, _, err := c.RegistrationToken(t.Context())
	check(t, err)
	_, _, err = c.RegistrationToken(t.Context())
	wantProblem(t, err, v1alpha1.ReasonRateLimited)
	check(t, listError(t, c))
}

func TestALowRateLimitStopsPollingButNotRunners(t *testing.T) {
	f := newFixture(t)
	f.Set(func(s *fakegithub.Settings) { s.RateLimit = 5000 })
	f.SetRemaining(f.token, 400)
	c := f.open(acme)
	refreshed(t, c)
	if limit := c.RateLimit(); !limit.Low() || limit.Remaining != 399 || limit.Limit != 5000 {
		t.Fatalf("the limit is %+v", limit)
	}
	_, err := c.ActiveRuns(t.Context(), "acme/web")
	if got := wantProblem(t, err, v1alpha1.ReasonRateBudgetLow); !got.RetryAt.Equal(c.RateLimit().Reset) {
		t.Errorf("retry at %s, want the reset", got.RetryAt)
	}
	jit, err := c.GenerateJIT(t.Context(), "ci-1", ciLabels, "")
	check(t, err)
	_, err = c.RemoveRunner(t.Context(), jit.RunnerID)
	check(t, err)
	if l := c.shared.lister; l.nextRead().Sub(l.finished) < 30*time.Second {
		t.Errorf("the list is read again after %s", l.nextRead().Sub(l.finished))
	}
}

func TestASecondaryLimitThatNamesNoTimeBacksOff(t *testing.T) {
	l, c, now := newLimits(), call{op: opListRunners}, time.Now()
	refused := reply{status: http.StatusTooManyRequests, header: http.Header{}}
	for _, want := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		_ = l.observe(c, refused, "", now, now)
		until := l.observe(c, refused, "", now, now).retryAt
		if wait := until.Sub(now); wait < want || wait > want*5/4 {
			t.Errorf("waits %s, want %s", until.Sub(now), want)
		}
		now = until.Add(time.Second)
	}
	_ = l.observe(c, reply{status: http.StatusOK, header: http.Header{}}, "", now, now)
	if wait := l.observe(c, refused, "", now, now).retryAt.Sub(now); wait > secondaryBackoff.Base {
		t.Errorf("after a success it waits %s", wait)
	}
}

func TestACredentialHas64RequestsInFlightOnConnectionsThatItKeeps(t *testing.T) {
	var mu sync.Mutex
	connections := map[string]bool{}
	release := make(chan struct{})
	f := newFixtureAnswering(t, "/generate-jitconfig", func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		mu.Lock()
		connections[r.RemoteAddr] = true
		mu.Unlock()
		select {
		case <-release:
		case <-t.Context().Done():
		}
		github.ServeHTTP(w, r)
	})
	clients := []*Client{f.open(acme), f.open(acmeWeb)}
	var callers sync.WaitGroup
	for i := range 300 {
		callers.Go(func() {
			if _, err := clients[i%2].GenerateJIT(t.Context(), fmt.Sprint("ci-", i), ciLabels, ""); err != nil {
				t.Error(err)
			}
		})
	}
	eventually(t, "64 requests in flight", func() bool { return f.Counts().InFlight >= 64 })
	close(release)
	callers.Wait()
	if peak := f.Counts().PeakConcurrency; peak != 64 || len(connections) > 100 {
		t.Errorf("%d requests at once, on %d connections", peak, len(connections))
	}
}

func TestTooManyRegistrationsPauseOnlyThatScopesRegistrations(t *testing.T) {
	for _, retryAfter := range []bool{false, true} {
		for _, inScaleSet := range []bool{false, true} {
			onFakeClock(t, func(t *testing.T, f *fixture) {
				f.Set(func(s *fakegithub.Settings) { s.RegistrationLimit, s.RegistrationRetryAfter = 1, retryAfter })
				registerIn := func(scope Scope) (*Client, func(string) error) {
					c, set := f.open(scope), f.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Scope(scope), Name: "ci"})
					return c, func(name string) (err error) {
						if inScaleSet {
							_, err = c.ScaleSets().GenerateJIT(t.Context(), int(set), name)
						} else {
							_, err = c.GenerateJIT(t.Context(), name, ciLabels, "")
						}
						return err
					}
				}
				c, register := registerIn(acme)
				check(t, register("ci-1"))
				wantProblem(t, register("ci-2"), v1alpha1.ReasonRateLimited, acme.String())
				f.ResetRequests()
				wantProblem(t, register("ci-2"), v1alpha1.ReasonRateLimited)
				if sent := f.Counts().Total; sent != 0 {
					t.Errorf("sent %d requests during the pause", sent)
				}
				check(t, listError(t, c))
				_, err := c.ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
				check(t, err)
				_, registerElsewhere := registerIn(acmeWeb)
				check(t, registerElsewhere("ci-3"))
				time.Sleep(5*time.Minute + time.Second)
				check(t, register("ci-2"))
			})
		}
	}
}
