package queue

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// openRivals opens two pools with the label "ci". The first has a token of its own, and is preferred for its name.
func (r *rig) openRivals(token string) (first, second *openPool) {
	first = r.open(testPool{Options: Options{Pool: "a", Period: time.Minute, Capacity: 5}, token: token})
	second = r.open(testPool{Options: Options{Pool: "b", Period: time.Minute, Capacity: 5}})
	synctest.Wait()
	return first, second
}

func wantQueued(t *testing.T, when string, first, second *openPool, wantFirst, wantSecond int) {
	t.Helper()
	if a, b := first.Read().Queued, second.Read().Queued; a != wantFirst || b != wantSecond {
		t.Errorf("%s, the pools count %d and %d jobs, want %d and %d", when, a, b, wantFirst, wantSecond)
	}
}

var pollFaults = map[string]fakegithub.Fault{
	"a primary rate limit":   {Kind: fakegithub.PrimaryLimit, Duration: time.Hour},
	"a secondary rate limit": {Kind: fakegithub.SecondaryLimit, Duration: 10 * time.Second},
	"server errors":          {Status: http.StatusBadGateway},
	"a rejected token":       {Status: http.StatusUnauthorized},
}

func TestAPoolWhosePollsFailGivesWayWithinTwoMinutes(t *testing.T) {
	for name, fault := range pollFaults {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				// With a working webhook the pool polls only once a period, so it is slowest to notice.
				r.connect(fakegithub.Webhook{})
				fault.Credential = r.gh.AddToken(fakegithub.TokenSpec{})
				failing, healthy := r.openRivals(fault.Credential)
				sleep(time.Second)
				r.queue("acme/web", 2)
				r.awaitDeliveries()
				wantQueued(t, "at first", failing, healthy, 2, 0)
				r.gh.AddFault(fault)
				sleep(2 * time.Minute)
				wantQueued(t, "after two minutes", failing, healthy, 0, 2)
			})
		})
	}
}

func TestAPoolWithNoRivalKeepsItsJobsWhateverFails(t *testing.T) {
	for name, fault := range pollFaults {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.queue("acme/web", 2)
				ci := r.open(slowPool)
				ci.awaitCounts(2, 0)
				r.gh.AddFault(fault)
				ci.SetCapacity(0)
				sleep(5 * time.Minute)
				if d := ci.Read(); d.Queued != 2 || d.Problem == nil {
					t.Errorf("the demand is %+v, want two jobs and a problem", d)
				}
			})
		})
	}
}

func TestABriefOutageMovesNoJobAndARecoveredPoolTakesNewOnes(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		token := r.gh.AddToken(fakegithub.TokenSpec{})
		first, second := r.openRivals(token)
		r.queue("acme/web", 2)
		first.awaitCounts(2, 0)
		repair := r.gh.AddFault(fakegithub.Fault{Credential: token})
		sleep(giveWayAfter - time.Second)
		wantQueued(t, "during a brief outage", first, second, 2, 0)
		sleep(time.Minute)
		repair()
		first.awaitCounts(0, 0)
		r.queue("acme/web", 1)
		sleep(time.Minute)
		wantQueued(t, "after a long one", first, second, 1, 2)
	})
}

func TestAPoolThatGitHubHasNeverAnsweredGivesWayAtOnce(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		token := r.gh.AddToken(fakegithub.TokenSpec{})
		r.gh.AddFault(fakegithub.Fault{Credential: token, Status: http.StatusBadGateway})
		r.queue("acme/web", 2)
		unanswered, healthy := r.openRivals(token)
		wantQueued(t, "after their first polls", unanswered, healthy, 0, 2)
	})
}

func TestALoweredCapacityHandsTheJobsAboveItToARival(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		first, second := r.openRivals(r.token)
		r.queue("acme/web", 4)
		r.addRunner("a-1")
		first.awaitCounts(3, 1)
		first.SetCapacity(1)
		second.awaitCounts(3, 0)
		wantQueued(t, "with one working runner, which is busy", first, second, 0, 3)
		first.SetCapacity(0)
		r.queue("acme/web", 4)
		second.awaitCounts(7, 0)
		wantQueued(t, "with none, though the rival is full", first, second, 0, 7)
		first.SetCapacity(5)
		wantQueued(t, "with its capacity back", first, second, 2, 5)
	})
}
