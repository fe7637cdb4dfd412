package rerun_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/rerun"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// passFailingReruns fails each rerun at once, so that nothing at GitHub keeps the run from being rerun again.
func (w *world) passFailingReruns(d time.Duration) {
	for range d / time.Second {
		w.pass(time.Second)
		w.serve()
		for _, job := range w.Jobs() {
			if job.RerunOf != 0 {
				w.FailJob(job.ID)
			}
		}
	}
}

// withOneAndTwoLosses covers both kinds of request.
func withOneAndTwoLosses(t *testing.T, test func(w *world, ids []int64)) {
	t.Helper()
	for losses := 1; losses <= 2; losses++ {
		t.Run(fmt.Sprint(losses, " lost"), func(t *testing.T) {
			underEachBehavior(t, func(w *world) {
				ids := w.start([]fakegithub.JobSpec{w.ci.job("a"), w.ci.job("b")}[:losses]...)
				w.ci.lose(ids...)
				test(w, ids)
			})
		})
	}
}

func TestAnAmbiguousAnswerLeadsToExactlyOneRerun(t *testing.T) {
	for name, fault := range map[string]fakegithub.Fault{
		"the reply is lost":           {Kind: fakegithub.LoseReply},
		"a 502 follows the effect":    {Kind: fakegithub.LoseReply, Status: http.StatusBadGateway},
		"a 502 comes with no effect":  {Status: http.StatusBadGateway},
		"the request hangs":           {Kind: fakegithub.Hang},
		"a proxy answers 200 instead": {Kind: fakegithub.NotJSON},
		"a rate limit refuses it":     {Kind: fakegithub.SecondaryLimit, Duration: 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withOneAndTwoLosses(t, func(w *world, ids []int64) {
				fault.Method, fault.Count = http.MethodPost, 1
				w.AddFault(fault)
				w.passFailingReruns(2 * time.Minute)
				w.wantReruns(ids)
				w.ci.want(ids[0], jobs.RerunStarted)
			})
		})
	}
}

func TestANewLeaderDoesNotRepeatARerunThatTheStatusStillOwes(t *testing.T) {
	withOneAndTwoLosses(t, func(w *world, ids []int64) {
		stored := w.ci.owed.Hints()
		for len(w.Reruns()) == 0 {
			w.passFailingReruns(time.Second)
		}
		w.ci.restart(stored)
		w.passFailingReruns(2 * time.Minute)
		w.wantReruns(ids)
		w.ci.want(ids[0], jobs.RerunAlreadyStarted)
	})
}

func TestAReplicaThatHasLostTheLeaseRerunsNothing(t *testing.T) {
	withOneAndTwoLosses(t, func(w *world, ids []int64) {
		w.ci.checker.Leading = func() bool { return false }
		w.pass(time.Minute)
		w.wantReruns()
		w.ci.want(ids[0], jobs.RerunPending)
	})
}

func TestTwoPoolsThatEachLostAJobOfOneRun(t *testing.T) {
	for name, tt := range map[string]struct {
		twoOperators, apps bool
		want               jobs.RerunDecision
	}{
		"take turns under one operator":                   {false, false, jobs.RerunStarted},
		"take turns in two clusters that use Apps":        {true, true, jobs.RerunStarted},
		"take another cluster's token for a person's own": {true, false, jobs.RerunNewerAttempt},
	} {
		t.Run(name, func(t *testing.T) {
			underEachBehavior(t, func(w *world) {
				credentials, operator := github.Credentials{Token: w.token}, &rerun.Attempts{}
				if tt.apps {
					credentials = w.app()
				}
				first := w.addPool("first", operator, credentials)
				if tt.twoOperators {
					operator = &rerun.Attempts{}
				}
				second := w.addPool("second", operator, credentials)
				ids := w.start(first.job("a"), second.job("b"))
				first.lose(ids[0])
				second.lose(ids[1])
				w.pass(2 * time.Minute)
				w.wantReruns(ids[:1])

				w.ReleaseJob(w.rerunOf(ids[0]))
				w.pass(time.Minute)
				if second.want(ids[1], tt.want); tt.want == jobs.RerunStarted {
					w.wantReruns(ids[:1], ids[1:])
				}
			})
		})
	}
}

func TestWaitingForALongRunCostsFewRequests(t *testing.T) {
	inWorld(t, fakegithub.Behavior{}, func(w *world) {
		ids := w.start(w.ci.job("lost"), w.ci.job("slow"))
		w.ci.lose(ids[0])
		w.pass(6 * time.Hour)
		if counts := w.Counts(); counts.Total > 120 || counts.QuotaSpent > 3 {
			w.t.Errorf("six hours took %d requests, of which %d counted against the rate limit", counts.Total, counts.QuotaSpent)
		}
		w.ReleaseJob(ids[1])
		w.pass(5*time.Minute + time.Second)
		w.wantReruns(ids[:1])
	})
}

func TestAJobThatNoSourceHasNamedIsSearchedFor(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		w.ci.checker.Policy.HasSource = false
		other := w.start(w.ci.job("broken"))
		w.FailJob(other[0])
		ids := w.start(w.ci.job("a"))
		w.ci.add(unnamed(w.kill(ids[0])))
		w.pass(30 * time.Second)
		w.wantReruns(ids)
	})
}

func TestAJobThatTheSourceNamesLateIsRerun(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		w.AddRepo("acme/api")
		w.ci.checker.Policy.Repositories = []string{"acme/api"}
		ids := w.start(w.ci.job("a"))
		w.ci.add(unnamed(w.kill(ids[0])))
		w.pass(10 * time.Minute)
		w.wantReruns()

		job := w.Job(ids[0])
		w.ci.reported[job.RunnerName] = demand.Job{ID: "0b0e6c1e-uuid-of-a-scale-set", Repository: repository, RunID: job.RunID}
		w.pass(10 * time.Second)
		w.wantReruns(ids)
	})
}

func TestALongLivedRunnersEarlierFailureIsNotTakenForTheLoss(t *testing.T) {
	for _, skew := range []time.Duration{0, time.Hour, -time.Hour} {
		t.Run(fmt.Sprint("GitHub's clock is ahead by ", skew), func(t *testing.T) {
			inWorld(t, fakegithub.Behavior{}, func(w *world) {
				w.Set(func(s *fakegithub.Settings) { s.ClockSkew = skew })
				w.ci.checker.Policy.OneJob = false
				earlier := w.start(w.ci.job("broken"))
				w.FailJob(earlier[0])
				ids := w.start(w.ci.job("a"))
				time.Sleep(2 * time.Minute)
				// The source still shows the earlier job on this runner.
				w.kill(ids[0])
				w.ci.add(recordOf(w.Job(earlier[0])))
				w.pass(time.Minute)
				w.wantReruns(ids)
			})
		})
	}
}

func TestARerunWaitsForItsPermission(t *testing.T) {
	for _, permission := range []fakegithub.Permission{fakegithub.ReadActions, fakegithub.Metadata} {
		t.Run(string(permission), func(t *testing.T) {
			underEachBehavior(t, func(w *world) {
				w.AddToken(fakegithub.TokenSpec{Value: w.token, Permissions: []fakegithub.Permission{permission}})
				ids := w.start(w.ci.job("a"))
				w.ci.lose(ids[0])
				w.pass(5 * time.Minute)
				if denied := w.ci.owed.Problem(); denied == nil || !strings.Contains(denied.Fix, "Actions: write") || w.Counts().Total > 20 {
					w.t.Errorf("the problem is %v, after %d requests", denied, w.Counts().Total)
				}
				w.AddToken(fakegithub.TokenSpec{Value: w.token})
				w.pass(2 * time.Minute)
				if w.wantReruns(ids); w.ci.owed.Problem() != nil {
					w.t.Errorf("the problem stays: %v", w.ci.owed.Problem())
				}
			})
		})
	}
}

func TestAMissingPermissionIsFoundBeforehand(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		missing := func(p *pool) bool {
			_, err := rerun.CheckPermission(w.t.Context(), p.checker.GitHub, nil)
			failure := problem.From(err, "")
			if failure != nil && failure.Reason != v1alpha1.ReasonRerunNotPermitted {
				w.t.Fatal(err)
			}
			return failure != nil
		}
		app := w.addPool("app", &rerun.Attempts{}, w.app())
		install := fakegithub.InstallationSpec{AppID: app.checker.GitHub.Target().Credentials.AppID, Owner: "acme"}
		for _, permission := range []fakegithub.Permission{fakegithub.Metadata, fakegithub.ReadActions, fakegithub.WriteActions} {
			install.Permissions = []fakegithub.Permission{permission}
			w.Install(install)
			w.AddToken(fakegithub.TokenSpec{Value: w.token, Permissions: install.Permissions})
			time.Sleep(time.Minute)
			want := permission != fakegithub.WriteActions
			hidden := permission == fakegithub.ReadActions && w.Settings().UnknownJobHidesPermission
			if ofApp, ofToken := missing(app), missing(w.ci); ofApp != want || ofToken != (want && !hidden) {
				w.t.Errorf("with %s, it is found missing for an App: %t, and for a token: %t", permission, ofApp, ofToken)
			}
		}
		w.wantReruns()
	})
}

// wantRerunsAcrossARestart has one leader rerun the first job, and the next one the second, from what is stored now.
func (w *world) wantRerunsAcrossARestart(first, second int64) {
	w.t.Helper()
	stored := w.ci.owed.Hints()
	w.pass(10 * time.Second)
	w.wantReruns([]int64{first})

	w.ci.restart(stored)
	w.pass(time.Minute)
	w.ReleaseJob(w.rerunOf(first))
	w.pass(time.Minute)
	w.wantReruns([]int64{first}, []int64{second})
}

func TestANewLeaderGoesOnWithTheLossesThatARerunLeftOut(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		ids := w.start(w.ci.job("a"), w.ci.job("b"), w.ci.job("broken"))
		w.FailJob(ids[2])
		w.ci.lose(ids[:2]...)
		w.wantRerunsAcrossARestart(ids[0], ids[1])
	})
}
