package verify

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// atEachRequest runs a test once for each request of a run. The test passes what should happen as that request arrives.
func atEachRequest(t *testing.T, test func(f *fixture, at func(func()))) {
	reached := true
	for step := int64(1); reached && !t.Failed(); step++ {
		t.Run(fmt.Sprint("request ", step), func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				// This profile makes every call that the other does.
				f.Set(fakegithub.GHES)
				f.Set(func(s *settings) { s.SessionTimeout, s.Latency = 5*time.Second, 20*time.Millisecond })
				var requests atomic.Int64
				test(f, func(happen func()) {
					f.intercept = func(w http.ResponseWriter, r *http.Request, github http.Handler) {
						if requests.Add(1) == step {
							happen()
						}
						github.ServeHTTP(w, r)
					}
				})
				reached = requests.Load() >= step
			})
		})
	}
}

func TestAnInterruptedRunLeavesNothing(t *testing.T) {
	atEachRequest(t, func(f *fixture, at func(func())) {
		ctx, interrupt := context.WithCancel(f.t.Context())
		defer interrupt()
		at(interrupt)
		f.wantNoFault(f.verifyUntil(ctx, withJob))
		f.wantNothingLeft()
	})
}

func TestTheNextRunRemovesWhatAKilledRunLeft(t *testing.T) {
	var left int
	atEachRequest(t, func(f *fixture, at func(func())) {
		ctx, kill := context.WithCancel(f.t.Context())
		defer kill()
		at(func() {
			f.AddFault(fakegithub.Fault{Kind: fakegithub.DropConnection})
			kill()
		})
		f.verifyUntil(ctx, Options{Group: "hush-group"})
		left += len(f.contents()) - len(f.others)
		f.ClearFaults()
		f.intercept = nil
		f.want(f.verify(Options{}), "earlier-runs", verdict.OK, "")
		f.wantNothingLeft()
	})
	if left == 0 {
		t.Error("no killed run left anything")
	}
}

func TestACreationWhoseReplyIsLostIsRemoved(t *testing.T) {
	for _, operation := range []string{fakegithub.OpGenerateJIT, fakegithub.OpScaleSetJIT, fakegithub.OpCreateScaleSet, fakegithub.OpCreateSession} {
		for _, count := range []int{1, 0} {
			t.Run(fmt.Sprint(operation, count), func(t *testing.T) {
				onFakeClock(t, func(f *fixture) {
					f.AddFault(fakegithub.Fault{Operation: operation, Kind: fakegithub.LoseReply, Count: count})
					if report := f.verify(Options{}); count == 1 {
						f.wantNoFault(report)
					}
					f.wantNothingLeft()
				})
			})
		}
	}
}

func TestTheCleanUpWaitsOutARateLimit(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpDeleteRunner, Kind: fakegithub.SecondaryLimit, Count: 1, Duration: time.Minute})
		f.wantNoFault(f.verify(Options{}))
		f.wantNothingLeft()
	})
}

func TestRunsAtTheSameTimeLeaveEachOtherAlone(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.Set(func(s *settings) { s.Latency, s.ClockSkew = 200*time.Millisecond, 20*time.Second })
		var runs sync.WaitGroup
		for _, delay := range []time.Duration{0, time.Second, time.Minute, 115 * time.Second} {
			runs.Go(func() {
				time.Sleep(delay)
				report := f.verify(Options{})
				f.wantNoFault(report)
				f.want(report, "earlier-runs", verdict.OK, "nothing of theirs")
			})
		}
		runs.Wait()
		f.wantNothingLeft()
	})
}

func TestTheSweepTakesOnlyExpiredAndUnusedNamesOfARun(t *testing.T) {
	for _, skew := range []time.Duration{0, -3 * time.Hour} {
		onFakeClock(t, func(f *fixture) {
			f.Set(func(s *settings) { s.ClockSkew, s.SessionTimeout = skew, time.Hour })
			scope, now := fakegithub.Org("hush-org"), time.Now().Add(skew)
			expired := func() runID { return newRunID(now.Add(-time.Minute)) }
			add := func(name string) int64 {
				f.AddRunner(fakegithub.RunnerSpec{Scope: scope, Name: name})
				return f.AddScaleSet(fakegithub.ScaleSetSpec{Scope: scope, Name: name})
			}
			for _, name := range []string{
				namePrefix + "ci", expired().name + "0", "x" + expired().name, strings.ToUpper(expired().name), expired().name[:30] + "00000000",
				runner.NewNames(expired().name, "uid").New(), newRunID(now.Add(time.Hour)).name,
			} {
				add(name)
			}
			f.AddRunner(fakegithub.RunnerSpec{Scope: scope, Name: expired().with("online"), Online: true})
			f.AddRunner(fakegithub.RunnerSpec{Scope: scope, Name: expired().with("busy"), Busy: true})
			f.HoldSession(f.AddScaleSet(fakegithub.ScaleSetSpec{Scope: scope, Name: expired().with("held")}), "a pool")
			f.addPoolsSet(expired().with("pool"))
			f.others = f.contents()

			add(expired().name)
			f.want(f.verify(Options{}), "earlier-runs", verdict.Warning, "removed 2 leftovers, and still has 6")
			f.wantNothingLeft()
		})
	}
}

func TestTheSweepLeavesASetThatHasAConnectedRunner(t *testing.T) {
	for _, count := range []string{"totalIdleRunners", "totalBusyRunners", "totalRunningJobs"} {
		onFakeClock(t, func(f *fixture) {
			id := f.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Org("hush-org"), Name: newRunID(time.Now().Add(-time.Minute)).name})
			f.others = f.contents()
			f.on(http.MethodPost, fmt.Sprintf("/%d/sessions$", id), rewriting(count+`":0`, count+`":1`))
			f.want(f.verify(Options{}), "earlier-runs", verdict.Warning, "still has 1")
			f.wantNothingLeft()
		})
	}
}

// addPoolsSet creates a scale set as the operator does, and leaves it without a session.
func (f *fixture) addPoolsSet(name string) {
	client, err := github.NewClients(github.Options{Dial: f.network.Dial}).Open(f.target, nil)
	if err == nil {
		defer client.Close()
		_, err = client.ScaleSets().Create(f.t.Context(), &actions.RunnerScaleSet{
			Name: name, RunnerGroupID: github.DefaultGroupID, RunnerSetting: actions.RunnerSetting{DisableUpdate: true},
		})
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

func TestAnAnswerThatNamesAPoolsSetNeverGetsItDeleted(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		set := fmt.Sprintf(`{"id":%d,"name":"hush-pool"}`, f.ScaleSets()[0].ID)
		f.intercept = func(w http.ResponseWriter, r *http.Request, github http.Handler) {
			switch {
			case !strings.HasSuffix(r.URL.Path, "runnerscalesets"):
				github.ServeHTTP(w, r)
			case r.Method == http.MethodPost:
				answering(http.StatusOK, set)(w, r, nil)
			default:
				answering(http.StatusOK, `{"count":1,"value":[`+set+`]}`)(w, r, nil)
			}
		}
		f.want(f.verify(Options{}), "scale-set", verdict.Fault, "left alone")
		f.wantNothingLeft()
		if slices.ContainsFunc(f.Requests(), func(r fakegithub.Request) bool { return r.Operation == fakegithub.OpCreateSession }) {
			t.Error("it took the pool's session")
		}
	})
}
