package rerun_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/rerun"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/memnet"
)

const repository = "acme/web"

// world is a fake GitHub on the clock of synctest, and the pools of one or more operators.
type world struct {
	*fakegithub.Server
	t       *testing.T
	clients *github.Clients
	token   string
	pools   []*pool
	// ci is the first pool.
	ci *pool
}

// pool stands in for a pool's reconciles.
type pool struct {
	w       *world
	name    string
	checker rerun.Checker
	owed    rerun.Owed
	// reported is what the source of demand says of each runner.
	reported map[string]demand.Job
	// decided holds the outcomes by job, in order.
	decided map[int64][]jobs.RerunDecision
}

func inWorld(t *testing.T, behavior fakegithub.Behavior, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		w := &world{Server: fakegithub.Start(t, fakegithub.Options{Listener: network.Listen("127.0.0.1:8080")}), t: t}
		w.Set(func(s *fakegithub.Settings) { s.Behavior, s.DeadRunnerBusyFor = behavior, time.Second })
		w.AddRepo(repository)
		w.clients, w.token = github.NewClients(github.Options{Dial: network.Dial}), w.AddToken(fakegithub.TokenSpec{})
		w.ci = w.addPool("ci", &rerun.Attempts{}, github.Credentials{Token: w.token})
		test(w)
	})
}

// underEachBehavior runs a test under both answers to what is uncertain about reruns.
func underEachBehavior(t *testing.T, test func(*world)) {
	t.Helper()
	t.Run("as reported", func(t *testing.T) { inWorld(t, fakegithub.Behavior{}, test) })
	t.Run("otherwise", func(t *testing.T) {
		inWorld(t, fakegithub.Behavior{
			CarriedJobsKeepID: true, CancelledRunShownFailed: true, RerunShownAfter: 20 * time.Second, UnknownJobHidesPermission: true,
		}, test)
	})
}

func (w *world) addPool(name string, operator *rerun.Attempts, credentials github.Credentials) *pool {
	client, err := w.clients.Open(github.Target{
		Host: github.Host{Web: w.URL, API: w.APIURL}, Scope: github.Scope{Owner: "acme"}, Credentials: credentials, Origin: "the test's token",
	}, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(client.Close)
	p := &pool{w: w, name: name, reported: map[string]demand.Job{}, decided: map[int64][]jobs.RerunDecision{}}
	p.checker = rerun.Checker{
		GitHub: client, Clock: clock.RealClock{}, Started: operator, Leading: func() bool { return true },
		Policy: rerun.Policy{
			Attempts: 1, Causes: []v1alpha1.LossCause{"Evicted"}, Names: runner.NewNames(name, types.UID(name)),
			OneJob: true, HasSource: true, Period: time.Minute,
		},
	}
	w.pools = append(w.pools, p)
	return p
}

func (w *world) app() github.Credentials {
	app := w.AddApp("acme")
	return github.Credentials{AppID: app.ID, PrivateKey: app.PrivateKey}
}

// job returns the spec of a job that runs on this pool until it is released.
func (p *pool) job(name string) fakegithub.JobSpec {
	return fakegithub.JobSpec{Repository: repository, Labels: []string{p.name}, Name: name, Hold: true, FailFast: true}
}

func (p *pool) addRunner() {
	p.w.AddRunner(fakegithub.RunnerSpec{
		Scope: fakegithub.Org("acme"), Name: p.checker.Policy.Names.New(), Labels: []string{p.name}, Online: true, Ephemeral: p.checker.Policy.OneJob,
	})
}

// start starts a run, and returns its jobs.
func (w *world) start(specs ...fakegithub.JobSpec) []int64 {
	_, ids := w.QueueRun(specs...)
	w.serve()
	time.Sleep(2 * time.Second)
	return ids
}

// serve gives each queued job a runner.
func (w *world) serve() {
	for _, job := range w.Jobs() {
		for _, p := range w.pools {
			if job.Status == fakegithub.Queued && job.Labels[0] == p.name {
				p.addRunner()
			}
		}
	}
}

// kill cuts a job's runner off, and returns the record of the loss.
func (w *world) kill(id int64) *jobs.Record {
	job := w.Job(id)
	w.SetOnline(job.RunnerID, false)
	return recordOf(job)
}

func recordOf(job fakegithub.Job) *jobs.Record {
	return &jobs.Record{
		Key: fmt.Sprint(job.ID), ID: fmt.Sprint(job.ID), Repository: job.Repository, RunID: job.RunID,
		Pod: job.RunnerName, Result: jobs.Lost, Cause: runner.Evicted,
	}
}

func unnamed(record *jobs.Record) *jobs.Record {
	record.ID, record.Repository, record.RunID = "", "", 0
	return record
}

func (p *pool) add(record *jobs.Record) { p.owed.Add(p.checker.Policy, record, time.Now()) }

func (p *pool) lose(ids ...int64) {
	for _, id := range ids {
		p.add(p.w.kill(id))
	}
}

// restart forgets all but the given hints.
func (p *pool) restart(hints []v1alpha1.OwedRerun) {
	p.owed, p.checker.Started = rerun.Owed{}, &rerun.Attempts{}
	p.owed.Restore(hints, time.Now())
}

func (p *pool) reconcile() {
	if losses, _ := p.owed.Next(p.checker.Policy, p.reported, time.Now()); len(losses) > 0 {
		p.owed.Finish(p.checker.Policy, p.checker.Check(p.w.t.Context(), losses), time.Now())
	}
	for _, d := range p.owed.Decisions() {
		id, _ := strconv.ParseInt(d.Loss.Record, 10, 64)
		p.decided[id] = append(p.decided[id], d.Outcome)
	}
}

// pass reconciles each pool once a second.
func (w *world) pass(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second) {
		for _, p := range w.pools {
			p.reconcile()
		}
	}
}

// rerunOf returns the job that runs another again, once it has a runner.
func (w *world) rerunOf(id int64) int64 {
	w.t.Helper()
	w.serve()
	all := w.Jobs()
	i := slices.IndexFunc(all, func(job fakegithub.Job) bool { return job.RerunOf == id })
	if i < 0 {
		w.t.Fatalf("job %d was not rerun: %+v", id, w.Reruns())
	}
	return all[i].ID
}

// wantReruns takes the jobs of each new attempt.
func (w *world) wantReruns(want ...[]int64) {
	w.t.Helper()
	var got [][]int64
	for _, attempt := range w.Reruns() {
		got = append(got, attempt.Jobs)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.t.Fatalf("the jobs that were rerun (-want +got):\n%s\ndecisions: %v", diff, w.ci.decided)
	}
}

// want checks the latest decision about a job.
func (p *pool) want(id int64, outcome jobs.RerunDecision) {
	p.w.t.Helper()
	if got := p.decided[id]; len(got) == 0 || got[len(got)-1] != outcome {
		p.w.t.Errorf("the decisions about job %d are %v, want %s last", id, got, outcome)
	}
}
