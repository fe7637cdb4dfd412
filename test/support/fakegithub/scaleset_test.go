package fakegithub_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/actions/scaleset"

	fg "github.com/runneroperator/runner-operator/test/support/fakegithub"
)

type setWorld struct {
	world
	client  *scaleset.Client
	set     *scaleset.RunnerScaleSet
	session *scaleset.MessageSessionClient
}

func newSetWorld(t *testing.T, change func(*fg.Settings)) setWorld {
	w := setWorld{world: newWorld(t)}
	w.Set(change)
	var err error
	w.client, err = scaleset.NewClientWithPersonalAccessToken(scaleset.NewClientWithPersonalAccessTokenConfig{
		GitHubConfigURL: w.URL + "/acme", PersonalAccessToken: w.token,
	})
	must(t, err)
	group, err := w.client.GetRunnerGroupByName(t.Context(), scaleset.DefaultRunnerGroup)
	must(t, err)
	w.set, err = w.client.CreateRunnerScaleSet(t.Context(), &scaleset.RunnerScaleSet{
		Name: "ci", RunnerGroupID: group.ID, Labels: []scaleset.Label{{Name: "ci"}, {Name: "gpu"}},
	})
	must(t, err)
	w.session, err = w.client.MessageSessionClient(t.Context(), w.set.ID, "first")
	must(t, err)
	return w
}

func (w setWorld) poll(capacity int) *scaleset.RunnerScaleSetMessage {
	w.t.Helper()
	m, err := w.session.GetMessage(w.t.Context(), 0, capacity)
	must(w.t, err)
	return m
}

func (w setWorld) take(capacity int) *scaleset.RunnerScaleSetMessage {
	w.t.Helper()
	m := w.poll(capacity)
	must(w.t, w.session.DeleteMessage(w.t.Context(), m.MessageID))
	return m
}

func (w setWorld) addOnlineRunner(name string) {
	w.t.Helper()
	jit, err := w.client.GenerateJitRunnerConfig(w.t.Context(), &scaleset.RunnerScaleSetJitRunnerSetting{Name: name}, w.set.ID)
	must(w.t, err)
	w.SetOnline(int64(jit.Runner.ID), true)
}

func TestMessagesHonorCapacityAndReturnUntilAcknowledged(t *testing.T) {
	w := newSetWorld(t, func(s *fg.Settings) { s.PollTimeout = time.Millisecond })
	w.QueueJobs(80, heldJob)
	first := w.poll(60)
	equal(t, "batch", len(first.JobAssignedMessages), 50)
	equal(t, "assigned", first.Statistics.TotalAssignedJobs, 60)
	w.ExpireQueueTokens()
	equal(t, "redelivered", w.take(60).MessageID, first.MessageID)
	equal(t, "refreshes", w.Counts().ByOperation[fg.OpRefreshSession], 1)
	equal(t, "second batch", len(w.take(60).JobAssignedMessages), 10)
	equal(t, "empty poll", w.poll(60), nil)
}

func TestAnAcquiredJobRunsOnTheSetsRunner(t *testing.T) {
	w, ctx := newSetWorld(t, fg.GHES), t.Context()
	setting := &scaleset.RunnerScaleSetJitRunnerSetting{Name: "r"}
	jit, err := w.client.GenerateJitRunnerConfig(ctx, setting, w.set.ID)
	must(t, err)
	_, err = w.client.GenerateJitRunnerConfig(ctx, setting, w.set.ID)
	equal(t, "name taken", errors.Is(err, scaleset.RunnerExistsError), true)
	equal(t, "listed by REST", w.want(200, "GET", orgRunners, "").Total, 1)
	runner := int64(jit.Runner.ID)
	w.SetOnline(runner, true)

	job := w.QueueJob(heldJob)
	offered := w.take(1).JobAvailableMessages[0].RunnerRequestID
	equal(t, "before acquiring", w.Job(job).Status, fg.Queued)
	won, err := w.session.AcquireJobs(ctx, []int64{offered, 1})
	must(t, err)
	equal(t, "won", won, []int64{offered})
	equal(t, "started on", w.take(1).JobStartedMessages[0].RunnerName, "r")
	equal(t, "busy", errors.Is(w.client.RemoveRunner(ctx, runner), scaleset.JobStillRunningError), true)
	w.ReleaseJob(job)
	equal(t, "statistics", *w.take(1).Statistics, scaleset.RunnerScaleSetStatistic{})
	equal(t, "runners", len(w.Runners()), 0)
}

func TestASetHasOneSessionUntilThatIsAbandoned(t *testing.T) {
	w, ctx := newSetWorld(t, func(s *fg.Settings) { s.OldGHES, s.SessionTimeout = true, time.Hour }), t.Context()
	equal(t, "labels on an old GHES", len(w.set.Labels), 1)
	_, err := w.client.MessageSessionClient(ctx, w.set.ID, "second")
	equal(t, "conflict", err != nil && strings.Contains(err.Error(), "SessionConflictException"), true)
	w.Set(func(s *fg.Settings) { s.SessionTimeout = 0 })
	second, err := w.client.MessageSessionClient(ctx, w.set.ID, "second")
	must(t, err)
	w.DeleteScaleSet(int64(w.set.ID))
	_, err = second.GetMessage(ctx, 0, 1)
	equal(t, "vanished", err != nil && strings.Contains(err.Error(), "RunnerScaleSetNotFoundException"), true)
}
