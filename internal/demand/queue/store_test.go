package queue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
)

const storeHost = "git.test"

// testStore is a job store with a clock that each step advances by a second.
type testStore struct {
	*jobStore
	now time.Time
}

func newTestStore() *testStore {
	return &testStore{jobStore: newJobStore(), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (s *testStore) tick() time.Time {
	s.now = s.now.Add(time.Second)
	return s.now
}

// open adds a pool that owns the runners named after it.
func (s *testStore) open(name string, scope github.Scope, capacity int, labels ...string) *pool {
	p := newPool(github.Target{Host: github.Host{Web: "https://" + storeHost}, Scope: scope}, Options{
		Pool: name, Labels: labels, Capacity: capacity, Owns: func(runner string) bool { return strings.HasPrefix(runner, name+"-") },
	})
	s.addPool(p, s.now)
	s.rebalance()
	return p
}

func (s *testStore) web() *repository { return s.repository(storeHost, "acme/web") }

func (s *testStore) send(deliveryID, action, status string, job github.WorkflowJob) (needsPoll bool) {
	job.Status = status
	defer s.rebalance()
	return s.recordDelivery(s.web(), webhook.Delivery{ID: deliveryID, Action: action, Job: &job}, s.tick())
}

func (s *testStore) hook(action string, job github.WorkflowJob) {
	s.send(s.now.String(), action, action, job)
}

func (s *testStore) polled(began time.Time, status string, job github.WorkflowJob) {
	job.Status = status
	s.recordRun(s.web(), job.RunID, &runPages{}, []github.JobPage{{Jobs: []github.WorkflowJob{job}}}, began, s.tick())
	s.rebalance()
}

func testJob(id int64, runner string, labels ...string) github.WorkflowJob {
	return github.WorkflowJob{ID: id, RunID: id, Name: "build", RunnerName: runner, Labels: labels}
}

var (
	acmeScope = github.Scope{Owner: "acme"}
	webScope  = github.Scope{Owner: "acme", Repository: "web"}
)

// wantCounts compares each pool's "queued/running".
func wantCounts(t *testing.T, want string, pools ...*pool) {
	t.Helper()
	var got []string
	for _, p := range pools {
		got = append(got, fmt.Sprintf("%d/%d", p.queued, len(p.runningOn)))
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("queued/running = %v, want %s", got, want)
	}
}

func TestDeliveriesInAnyOrderAndNumberEndInTheLatestState(t *testing.T) {
	type event struct{ action, status string }
	lives := [][]event{
		{{"queued", "queued"}, {"in_progress", "in_progress"}, {"completed", "completed"}},
		{{"queued", "waiting"}, {"waiting", "waiting"}, {"queued", "queued"}, {"in_progress", "queued"}, {"completed", "completed"}},
		{{"queued", "queued"}, {"waiting", "waiting"}, {"queued", "queued"}, {"in_progress", "in_progress"}},
	}
	random := rand.New(rand.NewPCG(4, 4))
	for range 3000 {
		life := lives[random.IntN(len(lives))]
		life = life[:1+random.IntN(len(life))]
		order := random.Perm(len(life))
		for range random.IntN(4) {
			order = slices.Insert(order, random.IntN(len(order)+1), random.IntN(len(life)))
		}
		s := newTestStore()
		ci := s.open("ci", acmeScope, 5, "ci")
		needsPoll := false
		for _, i := range order {
			needsPoll = s.send(fmt.Sprint(i), life[i].action, life[i].status, testJob(1, "ci-1", "ci")) || needsPoll
		}
		last := life[len(life)-1]
		want := map[string]string{"waiting": "0/0", "queued": "1/0", "in_progress": "0/1", "completed": "0/0"}[last.action]
		if last == (event{"queued", "waiting"}) {
			want = "0/0"
		}
		// "waiting" and then a plain "queued" look the same whether the job is held or let through.
		if last.action == "waiting" && life[0].status == "queued" && order[0] == 1 {
			if !needsPoll {
				t.Fatalf("%v in the order %v asked for no poll", life, order)
			}
			s.polled(s.tick(), "waiting", testJob(1, "", "ci"))
		}
		if got := fmt.Sprintf("%d/%d", ci.queued, len(ci.runningOn)); got != want {
			t.Fatalf("%v in the order %v: queued/running = %s, want %s", life, order, got, want)
		}
	}
}

func TestAPollDoesNotUndoALaterDelivery(t *testing.T) {
	for _, tt := range []struct{ delivered, polled, want string }{
		{"queued", "waiting", "1/0"}, {"waiting", "queued", "0/0"}, {"in_progress", "queued", "0/1"}, {"completed", "in_progress", "0/0"},
	} {
		s := newTestStore()
		ci, job, began := s.open("ci", acmeScope, 5, "ci"), testJob(1, "ci-1", "ci"), s.tick()
		s.hook(tt.delivered, job)
		s.polled(began, tt.polled, job)
		s.recordRun(s.web(), 1, &runPages{}, nil, began, s.tick())
		wantCounts(t, tt.want, ci)
	}
}

func TestALaggingAPIDoesNotUndoADelivery(t *testing.T) {
	s := newTestStore()
	ci, job := s.open("ci", acmeScope, 5, "ci"), testJob(1, "ci-1", "ci")
	s.hook("in_progress", job)
	s.polled(s.tick(), "queued", job)
	s.recordRun(s.web(), 1, &runPages{}, nil, s.tick(), s.now)
	wantCounts(t, "0/1", ci)

	s.now = s.now.Add(apiLag)
	s.polled(s.tick(), "queued", job)
	wantCounts(t, "1/0", ci)
	if jobs := ci.runnerJobs.snapshot(s.now); len(jobs) != 0 {
		t.Errorf("a job that was handed out again is still on a runner: %v", jobs)
	}
}

func TestAJobThatIsListedNoMoreEndsUntilItIsListedAgain(t *testing.T) {
	s := newTestStore()
	ci, job := s.open("ci", acmeScope, 5, "ci"), testJob(1, "", "ci")
	s.polled(s.tick(), "queued", job)
	s.recordRun(s.web(), 1, &runPages{}, nil, s.tick(), s.now)
	s.hook("queued", job)
	wantCounts(t, "0/0", ci)
	s.polled(s.tick(), "queued", job)
	wantCounts(t, "1/0", ci)
}

func TestOnlyRunsThatMatterAreReadAfterTheyEnd(t *testing.T) {
	s := newTestStore()
	s.open("ci", acmeScope, 5, "ci")
	s.polled(s.tick(), "queued", testJob(1, "", "ci"))
	s.polled(s.tick(), "queued", testJob(2, "", "gpu"))
	if diff := cmp.Diff(sets.New[int64](1), s.recordActiveRuns(s.web(), nil, nil, s.tick(), s.now)); diff != "" {
		t.Error(diff)
	}
	wantCounts(t, "0/0", s.open("gpu", acmeScope, 5, "gpu"))
}

func TestAPoolCountsJobsWhoseEveryLabelItHasInAnyCase(t *testing.T) {
	s := newTestStore()
	ci := s.open("ci", acmeScope, 9, "self-hosted", "Linux", "ci")
	for i, labels := range [][]string{{"CI"}, {"linux", "Self-Hosted"}, {"ci", "gpu"}, {}} {
		s.hook("queued", testJob(int64(i+1), "", labels...))
	}
	wantCounts(t, "2/0", ci)
}

func TestOverlappingPoolsFillFromTheNarrowest(t *testing.T) {
	s := newTestStore()
	off, wide := s.open("off", webScope, 0, "ci"), s.open("a", acmeScope, 2, "ci", "gpu")
	plain, repo := s.open("b", acmeScope, 1, "ci"), s.open("c", webScope, 1, "ci", "x", "y")
	for i, want := range []string{"1/0 0/0 0/0 0/0", "1/0 1/0 0/0 0/0", "1/0 1/0 1/0 0/0", "1/0 1/0 2/0 0/0", "2/0 1/0 2/0 0/0"} {
		s.hook("queued", testJob(int64(i+1), "", "ci"))
		wantCounts(t, want, repo, plain, wide, off)
	}
	s.hook("completed", testJob(2, "", "ci"))
	wantCounts(t, "1/0 1/0 2/0 0/0", repo, plain, wide, off)
	s.hook("completed", testJob(1, "", "ci"))
	wantCounts(t, "0/0 1/0 2/0 0/0", repo, plain, wide, off)
}

func TestAJobThatOnlyOnePoolFitsPushesAnotherOut(t *testing.T) {
	s := newTestStore()
	gpu, plain := s.open("gpu", webScope, 1, "ci", "gpu"), s.open("plain", acmeScope, 1, "ci")
	s.hook("queued", testJob(1, "", "ci"))
	s.hook("queued", testJob(2, "", "gpu"))
	wantCounts(t, "1/0 1/0", gpu, plain)
}

func TestAStoppedPoolHoldsAJobOnlyIfNoOtherFits(t *testing.T) {
	s := newTestStore()
	off := s.open("off", webScope, 0, "ci")
	s.hook("queued", testJob(1, "", "ci"))
	s.hook("queued", testJob(2, "", "ci"))
	wantCounts(t, "2/0", off)
	wantCounts(t, "0/0 2/0", off, s.open("on", acmeScope, 1, "ci"))
}

func TestAReopenedPoolGetsItsJobsBack(t *testing.T) {
	s := newTestStore()
	ci := s.open("ci", acmeScope, 5, "ci")
	s.hook("queued", testJob(1, "", "ci"))
	s.hook("in_progress", testJob(2, "ci-2", "ci"))
	s.hook("completed", testJob(3, "ci-3", "ci"))
	other, before := s.open("a", webScope, 5, "ci"), ci.runnerJobs.snapshot(s.now)
	s.removePool(ci, s.now)
	wantCounts(t, "1/0", other)
	ci = s.open("ci", acmeScope, 5, "ci", "new")
	wantCounts(t, "1/1 0/0", ci, other)
	if diff := cmp.Diff(before, ci.runnerJobs.snapshot(s.now)); diff != "" {
		t.Error(diff)
	}
}

func TestARunnerShowsItsLatestJobUntilAMinuteAfterTheEnd(t *testing.T) {
	s := newTestStore()
	ci, first, second := s.open("ci", acmeScope, 5, "ci"), testJob(1, "ci-1", "ci"), testJob(2, "ci-1", "ci")
	first.StartedAt, second.StartedAt = s.tick(), s.tick()
	s.hook("in_progress", second)
	s.hook("in_progress", first)
	wantCounts(t, "0/1", ci)
	s.hook("completed", first)
	running := ci.runnerJobs.snapshot(s.now)
	s.hook("completed", testJob(2, "", "ci"))
	if job := running["ci-1"]; job.ID != "2" || !job.FinishedAt.IsZero() {
		t.Errorf("the jobs handed out while job 2 ran hold %+v", job)
	}
	if job := ci.runnerJobs.snapshot(s.now.Add(59 * time.Second))["ci-1"]; job.ID != "2" || job.FinishedAt.IsZero() {
		t.Errorf("after its end, the runner's job is %+v", job)
	}
	if jobs := ci.runnerJobs.snapshot(s.now.Add(time.Minute)); len(jobs) != 0 {
		t.Errorf("after a minute, the jobs are %v", jobs)
	}
}

func TestAFullStoreDropsOnlyJobsThatNoPoolCounts(t *testing.T) {
	s := newTestStore()
	s.maxJobs = 10
	ci := s.open("ci", acmeScope, 5, "ci")
	for id := range int64(100) {
		s.hook("queued", testJob(id+1, "", map[bool]string{true: "ci", false: "gpu"}[id%20 == 0]))
		s.repository(storeHost, fmt.Sprint("acme/r", id))
	}
	wantCounts(t, "5/0", ci)
	if len(s.jobs) != 10 || len(s.repositories) != 10 {
		t.Errorf("the job store holds %d jobs and %d repositories, want 10 of each", len(s.jobs), len(s.repositories))
	}
}

func TestEverythingIsForgottenInTheEnd(t *testing.T) {
	s := newTestStore()
	ci := s.open("ci", acmeScope, 5, "ci")
	for i, action := range []string{"completed", "waiting", "queued", "in_progress"} {
		s.hook(action, testJob(int64(i+1), fmt.Sprint("ci-", i), "ci"))
	}
	for i, age := range []time.Duration{10 * time.Minute, 20 * time.Minute, 2 * time.Hour, 25 * time.Hour, 121 * time.Hour} {
		if s.expire(s.now.Add(age)); len(s.jobs) != 4-i {
			t.Errorf("after %v, %d jobs are kept, want %d", age, len(s.jobs), 4-i)
		}
	}
	if left := len(s.repositories) + s.unassigned.Len() + len(ci.runnerJobs.byRunner) + len(ci.runnerJobs.expiresAt) +
		len(ci.backlogs) + len(ci.queuedIn) + len(ci.runningIn); left != 0 {
		t.Errorf("%d records are left", left)
	}
}

func TestWhateverHappensEachJobIsCountedOnceByAPoolThatCanServeIt(t *testing.T) {
	labelSets := [][]string{{"a"}, {"b"}, {"a", "b"}, {"c"}}
	for seed := range uint64(200) {
		random, s := rand.New(rand.NewPCG(seed, 9)), newTestStore()
		pools := map[string]*pool{}
		for range 150 {
			name, id := fmt.Sprint("p", random.IntN(4)), 1+random.Int64N(25)
			job := testJob(id, fmt.Sprint("p", id%5, "-", id), labelSets[id%4]...)
			status := []string{"queued", "queued", "queued", "waiting", "in_progress", "completed"}[random.IntN(6)]
			switch step, p := random.IntN(10), pools[name]; {
			case step < 4:
				s.hook(status, job)
			case step < 7:
				s.polled(s.now.Add(-time.Duration(random.IntN(3))*time.Second), status, job)
			case p == nil:
				pools[name] = s.open(name, []github.Scope{acmeScope, webScope}[step%2], random.IntN(4), labelSets[random.IntN(3)]...)
			case step == 7:
				s.removePool(p, s.now)
				s.rebalance()
				delete(pools, name)
			default:
				p.capacity = random.IntN(4)
				s.rebalance()
			}
			if mismatch := s.audit(); mismatch != "" {
				t.Fatalf("seed %d: %s", seed, mismatch)
			}
		}
	}
}

// audit recounts the job store from its jobs.
func (s *testStore) audit() string {
	queued, running, counted := map[*pool]int{}, map[*pool]int{}, 0
	for _, j := range s.jobs {
		for _, p := range s.pools {
			if j.state == jobRunning && p.owns(j.details.RunnerName) {
				running[p]++
				counted++
			}
			if j.state != jobQueued || p.fit(j) == fitNone {
				continue
			}
			switch h := j.pool; {
			case h == nil || h.fit(j) == fitNone || !slices.Contains(s.pools, h):
				return fmt.Sprintf("job %d fits %s, but no pool that fits counts it", j.details.ID, p.name)
			case h.capacity == 0 && p.capacity > 0, h.queued+len(h.runningOn) > h.capacity && p.queued+len(p.runningOn) < p.capacity:
				return fmt.Sprintf("job %d waits for %s though %s could serve it", j.details.ID, h.name, p.name)
			case h == p:
				queued[p]++
				counted++
			}
		}
	}
	for _, p := range s.pools {
		if p.queued != queued[p] || len(p.runningOn) != running[p] {
			return fmt.Sprintf("%s counts %d/%d, want %d/%d", p.name, p.queued, len(p.runningOn), queued[p], running[p])
		}
	}
	if s.web().assigned != counted || s.unassigned.Len() != len(s.jobs)-counted {
		return fmt.Sprintf("of %d jobs %d are counted and %d unassigned, want %d counted", len(s.jobs), s.web().assigned, s.unassigned.Len(), counted)
	}
	return ""
}

func BenchmarkAJobsDeliveries(b *testing.B) {
	for _, waiting := range []int64{20, 2000, 20000} {
		b.Run(fmt.Sprint(waiting, " queued"), func(b *testing.B) {
			s := newTestStore()
			s.open("a", acmeScope, 5, "ci")
			s.open("b", acmeScope, 5, "ci")
			id := int64(1)
			for ; id <= waiting; id++ {
				s.send("", "queued", "queued", testJob(id, "", "ci"))
			}
			for ; b.Loop(); id++ {
				s.send("", "queued", "queued", testJob(id, "", "ci"))
				s.send("", "in_progress", "in_progress", testJob(id-waiting, "b-1", "ci"))
				s.send("", "completed", "completed", testJob(id-waiting, "b-1", "ci"))
			}
		})
	}
}

func TestTheJobsOfADeletedRepositoryEndUnlessDeliveriesReportThem(t *testing.T) {
	s := newTestStore()
	ci := s.open("ci", acmeScope, 5, "ci")
	s.hook("queued", testJob(1, "", "ci"))
	s.polled(s.tick(), "queued", testJob(2, "", "ci"))
	s.recordUnreadable(s.web(), s.tick())
	wantCounts(t, "2/0", ci)
	s.recordUnreadable(s.web(), s.now.Add(unreadableJobTTL))
	wantCounts(t, "1/0", ci)
}
