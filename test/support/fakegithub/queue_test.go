package fakegithub_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/actions/scaleset"

	fg "github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestOnlyGHESSendsAQueueTimeAndARequestID(t *testing.T) {
	w := newSetWorld(t, func(*fg.Settings) {})
	w.QueueJob(heldJob)
	assigned := w.take(1).JobAssignedMessages[0]
	equal(t, "has queueTime", !assigned.QueueTime.IsZero(), false)
	equal(t, "has scaleSetAssignTime", !assigned.ScaleSetAssignTime.IsZero(), true)
	equal(t, "runnerRequestId", assigned.RunnerRequestID, 0)

	w = newSetWorld(t, fg.GHES)
	id := w.QueueJob(heldJob)
	offered := w.take(1).JobAvailableMessages[0]
	equal(t, "has queueTime on GHES", !offered.QueueTime.IsZero(), true)
	equal(t, "runnerRequestId on GHES", offered.RunnerRequestID, id)
}

func TestWhichEventsEndAWaitingPoll(t *testing.T) {
	start := func(w setWorld) { w.addOnlineRunner("r") }
	for name, tc := range map[string]struct {
		behavior      fg.Behavior
		before, event func(setWorld)
		ends          bool
	}{
		"JobStarted":          {fg.Behavior{}, nil, start, false},
		"a prompt JobStarted": {fg.Behavior{PromptJobStarted: true}, nil, start, true},
		"JobCompleted":        {fg.Behavior{}, start, setWorld.ReleaseAll, true},
		"a late JobCompleted": {fg.Behavior{LateJobCompleted: true}, start, setWorld.ReleaseAll, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSetWorld(t, func(s *fg.Settings) { s.Behavior = tc.behavior })
			w.QueueJob(heldJob)
			if w.take(1); tc.before != nil {
				tc.before(w)
				w.take(1)
			}
			timeout := time.Hour
			if !tc.ends {
				timeout = 500 * time.Millisecond
			}
			w.Set(func(s *fg.Settings) { s.PollTimeout = timeout })
			polled := make(chan *scaleset.RunnerScaleSetMessage, 1)
			go func() {
				m, _ := w.session.GetMessage(t.Context(), 0, 1)
				polled <- m
			}()
			eventually(t, "the poll", func() bool { return w.ScaleSets()[0].Session.Polling || len(polled) > 0 })
			tc.event(w)
			equal(t, "the poll got a message", <-polled != nil, tc.ends)
			next := w.take(1)
			equal(t, "events in the next poll", len(next.JobStartedMessages)+len(next.JobCompletedMessages), 1)
		})
	}
}

func TestAnIdleRunnerStartsAnAssignedJobAfterTheDispatchDelay(t *testing.T) {
	w := newSetWorld(t, func(s *fg.Settings) { s.DispatchDelay = 50 * time.Millisecond })
	w.addOnlineRunner("r")
	id := w.QueueJob(heldJob)
	w.take(1)
	eventually(t, "the job start", func() bool { return w.Job(id).Status == fg.InProgress })
	equal(t, "it waited", w.Job(id).StartedAt.Sub(w.Job(id).QueuedAt) >= 50*time.Millisecond, true)
}

func TestTheNextSessionGetsWhatTheLastLeftUnacknowledged(t *testing.T) {
	for name, tc := range map[string]struct {
		behavior fg.Behavior
		events   int
	}{
		"github.com":                       {fg.Behavior{}, 2},
		"a queue that ends with a session": {fg.Behavior{QueueEndsWithSession: true}, 0},
		"offers that are made again":       {fg.Behavior{QueueEndsWithSession: true, RequireAcquire: true}, 2},
		"offers that are not":              {fg.Behavior{QueueEndsWithSession: true, RequireAcquire: true, NoOffersToNewSession: true}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSetWorld(t, func(s *fg.Settings) { s.Behavior = tc.behavior })
			w.QueueJob(heldJob)
			w.poll(2)
			must(t, w.session.Close(t.Context()))
			w.QueueJob(heldJob)
			_, err := w.client.MessageSessionClient(t.Context(), w.set.ID, "second")
			must(t, err)
			equal(t, "events", w.ScaleSets()[0].Session.Unacknowledged, tc.events)
		})
	}
}

func TestAnEndedSessionAnswers400UnlessSwitched(t *testing.T) {
	w := newSetWorld(t, func(*fg.Settings) {})
	w.DropSession(int64(w.set.ID))
	contains(t, fmt.Sprint(w.session.Close(t.Context())), "SessionExpiredException")
	w.Set(func(s *fg.Settings) { s.ExpiredSession404 = true })
	contains(t, fmt.Sprint(w.session.Close(t.Context())), "SessionNotFoundException")
}

func TestStatisticsCanMislead(t *testing.T) {
	w := newSetWorld(t, func(s *fg.Settings) { s.StaleReplayedStatistics = true })
	change := func(behavior fg.Behavior) { w.Set(func(s *fg.Settings) { s.Behavior = behavior }) }
	read := func() *scaleset.RunnerScaleSetStatistic {
		set, err := w.client.GetRunnerScaleSetByID(t.Context(), w.set.ID)
		must(t, err)
		return set.Statistics
	}
	w.QueueJob(heldJob)
	w.poll(9)
	w.QueueJob(heldJob)
	equal(t, "in a stale replay", w.poll(9).Statistics.TotalAssignedJobs, 1)
	change(fg.Behavior{})
	equal(t, "in a current replay", w.take(9).Statistics.TotalAssignedJobs, 2)

	w.Set(func(s *fg.Settings) { s.ZeroStatisticsBesideAssigned = true })
	equal(t, "beside a JobAssigned", w.take(9).Statistics.TotalAssignedJobs, 0)
	w.OverstateAssignedJobs(int64(w.set.ID), 3)
	equal(t, "overstated", w.take(9).Statistics.TotalAssignedJobs, 5)
	equal(t, "overstated in the set", read().TotalAssignedJobs, 5)
	equal(t, "the truth", w.ScaleSets()[0].Statistics.Assigned, 2)

	change(fg.Behavior{GetStatistics: fg.StatisticsZero})
	equal(t, "zero in the set", read(), &scaleset.RunnerScaleSetStatistic{})
	change(fg.Behavior{GetStatistics: fg.StatisticsMissing})
	equal(t, "missing from the set", read(), nil)
}

func TestAnUnreadableMessageBlocksTheQueueUntilItIsAcknowledged(t *testing.T) {
	w := newSetWorld(t, func(*fg.Settings) {})
	w.SendMessage(int64(w.set.ID), "", "not JSON")
	w.QueueJob(heldJob)
	for range 2 {
		_, err := w.session.GetMessage(t.Context(), 0, 1)
		equal(t, "the poll failed", err != nil, true)
	}
	must(t, w.session.DeleteMessage(t.Context(), 1))
	equal(t, "assigned", len(w.take(1).JobAssignedMessages), 1)
}

func TestASessionCanOpenWithoutAQueueURL(t *testing.T) {
	w := newSetWorld(t, func(*fg.Settings) {})
	contains(t, w.session.Session().MessageQueueURL, w.BrokerURL)
	must(t, w.session.Close(t.Context()))
	w.AddFault(fg.Fault{Operation: fg.OpCreateSession, Kind: fg.OmitField, Field: "messageQueueUrl"})
	second, err := w.client.MessageSessionClient(t.Context(), w.set.ID, "second")
	must(t, err)
	equal(t, "queue URL", second.Session().MessageQueueURL, "")
	equal(t, "owner", w.ScaleSets()[0].Session.Owner, "second")
}

// addRival creates a second set for the same jobs, which has advertised its capacity.
func (w setWorld) addRival(capacity int) int64 {
	w.t.Helper()
	id := w.AddScaleSet(fg.ScaleSetSpec{Scope: fg.Org("acme"), Name: "ci", Group: "other"})
	session, err := w.client.MessageSessionClient(w.t.Context(), int(id), "rival")
	must(w.t, err)
	_, err = session.GetMessage(w.t.Context(), 0, capacity)
	must(w.t, err)
	return id
}

func TestSetsWithOneLabelShareItsJobs(t *testing.T) {
	w := newSetWorld(t, func(s *fg.Settings) { s.PollTimeout = time.Millisecond })
	w.poll(50)
	w.addRival(50)
	w.QueueJobs(50, heldJob)
	for _, set := range w.ScaleSets() {
		equal(t, "the set in "+set.Group+" has jobs", set.Statistics.Assigned > 0, true)
	}
}

func TestTheOldestSetCanGetEveryJobThatItHasRoomFor(t *testing.T) {
	w := newSetWorld(t, func(s *fg.Settings) { s.PollTimeout, s.OldestSetFirst = time.Millisecond, true })
	w.poll(30)
	w.addRival(50)
	w.QueueJobs(32, heldJob)
	equal(t, "the jobs of the oldest set", w.ScaleSets()[0].Statistics.Assigned, 30)
	equal(t, "the jobs of its rival", w.ScaleSets()[1].Statistics.Assigned, 2)
}

func TestAJobThatNoRunnerTakesMovesToAnotherSet(t *testing.T) {
	w := newSetWorld(t, func(s *fg.Settings) { s.PollTimeout = time.Millisecond })
	w.poll(1)
	rival := w.addRival(1)
	w.Set(func(s *fg.Settings) { s.ReassignAfter = time.Millisecond })
	id := w.QueueJob(heldJob)
	// Four assignments and three cancellations leave the job with the set that did not get it first.
	events := func() int {
		sets := w.ScaleSets()
		return sets[0].Session.Unacknowledged + sets[1].Session.Unacknowledged
	}
	eventually(t, "three reassignments", func() bool { return events() == 7 })
	m := w.take(1)
	equal(t, "assignments to the first set", len(m.JobAssignedMessages), 2)
	equal(t, "result", m.JobCompletedMessages[0].Result, "canceled")
	equal(t, "the rival has it", w.Job(id).ScaleSetID == rival, len(m.JobCompletedMessages) == 2)
}

func TestAJobThatIsNotAcquiredIsOfferedAgain(t *testing.T) {
	w := newSetWorld(t, func(s *fg.Settings) { s.RequireAcquire, s.ReassignAfter = true, 10*time.Millisecond })
	w.QueueJob(heldJob)
	w.take(1)
	equal(t, "offered again", len(w.take(1).JobAvailableMessages) > 0, true)
}
