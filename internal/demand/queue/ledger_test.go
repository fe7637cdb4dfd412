package queue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
)

const ledgerHost = "git.test"

// books is a ledger with a clock that each step advances by a second.
type books struct {
	*ledger
	now time.Time
}

func newBooks() *books {
	return &books{ledger: newLedger(), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (b *books) tick() time.Time {
	b.now = b.now.Add(time.Second)
	return b.now
}

// open adds a pool that owns the runners named after it.
func (b *books) open(name string, scope github.Scope, capacity int, labels ...string) *tally {
	t := newTally(newCoverage(github.Target{Host: github.Host{Web: "https://" + ledgerHost}, Scope: scope}, nil), Options{
		Pool: name, Labels: labels, Capacity: capacity, Owns: func(runner string) bool { return strings.HasPrefix(runner, name+"-") },
	})
	b.addPool(t, b.now)
	return t
}

func (b *books) web() *trackedRepository { return b.repository(ledgerHost, "acme/web") }

func (b *books) send(deliveryID, action, status string, job github.WorkflowJob) (needsPoll bool) {
	job.Status = status
	return b.recordDelivery(b.web(), webhook.Delivery{ID: deliveryID, Action: action, Job: &job}, b.tick())
}

func (b *books) hook(action string, job github.WorkflowJob) {
	b.send(b.now.String(), action, action, job)
}

func (b *books) polled(began time.Time, status string, job github.WorkflowJob) {
	job.Status = status
	b.recordRun(b.web(), job.RunID, []github.WorkflowJob{job}, began, b.tick())
}

func ledgerJob(id int64, runner string, labels ...string) github.WorkflowJob {
	return github.WorkflowJob{ID: id, RunID: id, Name: "build", RunnerName: runner, Labels: labels}
}

var (
	acmeScope = github.Scope{Owner: "acme"}
	webScope  = github.Scope{Owner: "acme", Repository: "web"}
)

// wantLoads compares each pool's "queued/running".
func wantLoads(t *testing.T, want string, pools ...*tally) {
	t.Helper()
	var got []string
	for _, p := range pools {
		got = append(got, fmt.Sprintf("%d/%d", p.queued, len(p.running)))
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
		b := newBooks()
		ci := b.open("ci", acmeScope, 5, "ci")
		needsPoll := false
		for _, i := range order {
			needsPoll = b.send(fmt.Sprint(i), life[i].action, life[i].status, ledgerJob(1, "ci-1", "ci")) || needsPoll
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
			b.polled(b.tick(), "waiting", ledgerJob(1, "", "ci"))
		}
		if got := fmt.Sprintf("%d/%d", ci.queued, len(ci.running)); got != want {
			t.Fatalf("%v in the order %v: queued/running = %s, want %s", life, order, got, want)
		}
	}
}

func TestAPollDoesNotUndoALaterDelivery(t *testing.T) {
	for _, tt := range []struct{ delivered, polled, want string }{
		{"queued", "waiting", "1/0"}, {"waiting", "queued", "0/0"}, {"in_progress", "queued", "0/1"}, {"completed", "in_progress", "0/0"},
	} {
		b := newBooks()
		ci, job, began := b.open("ci", acmeScope, 5, "ci"), ledgerJob(1, "ci-1", "ci"), b.tick()
		b.hook(tt.delivered, job)
		b.polled(began, tt.polled, job)
		b.recordRun(b.web(), 1, nil, began, b.tick())
		wantLoads(t, tt.want, ci)
	}
}

func TestALaggingAPIDoesNotUndoADelivery(t *testing.T) {
	b := newBooks()
	ci, job := b.open("ci", acmeScope, 5, "ci"), ledgerJob(1, "ci-1", "ci")
	b.hook("in_progress", job)
	b.polled(b.tick(), "queued", job)
	b.recordRun(b.web(), 1, nil, b.tick(), b.now)
	wantLoads(t, "0/1", ci)

	b.now = b.now.Add(apiLag)
	b.polled(b.tick(), "queued", job)
	wantLoads(t, "1/0", ci)
	if jobs := ci.figures(b.now).Jobs; len(jobs) != 0 {
		t.Errorf("a job that was handed out again is still on a runner: %v", jobs)
	}
}

func TestAJobThatIsListedNoMoreEndsUntilItIsListedAgain(t *testing.T) {
	b := newBooks()
	ci, job := b.open("ci", acmeScope, 5, "ci"), ledgerJob(1, "", "ci")
	b.polled(b.tick(), "queued", job)
	b.recordRun(b.web(), 1, nil, b.tick(), b.now)
	b.hook("queued", job)
	wantLoads(t, "0/0", ci)
	b.polled(b.tick(), "queued", job)
	wantLoads(t, "1/0", ci)
}

func TestOnlyRunsThatMatterAreReadAfterTheyEnd(t *testing.T) {
	b := newBooks()
	b.open("ci", acmeScope, 5, "ci")
	b.polled(b.tick(), "queued", ledgerJob(1, "", "ci"))
	b.polled(b.tick(), "queued", ledgerJob(2, "", "gpu"))
	if diff := cmp.Diff(map[int64]bool{1: true}, b.recordActiveRuns(b.web(), nil, b.tick(), b.now)); diff != "" {
		t.Error(diff)
	}
	wantLoads(t, "0/0", b.open("gpu", acmeScope, 5, "gpu"))
}

func TestAPoolCountsJobsWhoseEveryLabelItHasInAnyCase(t *testing.T) {
	b := newBooks()
	ci := b.open("ci", acmeScope, 9, "self-hosted", "Linux", "ci")
	for i, labels := range [][]string{{"CI"}, {"linux", "Self-Hosted"}, {"ci", "gpu"}, {}} {
		b.hook("queued", ledgerJob(int64(i+1), "", labels...))
	}
	wantLoads(t, "2/0", ci)
}

func TestOverlappingPoolsFillFromTheNarrowest(t *testing.T) {
	b := newBooks()
	off, wide := b.open("off", webScope, 0, "ci"), b.open("a", acmeScope, 2, "ci", "gpu")
	plain, repo := b.open("b", acmeScope, 1, "ci"), b.open("c", webScope, 1, "ci", "x", "y")
	for i, want := range []string{"1/0 0/0 0/0 0/0", "1/0 1/0 0/0 0/0", "1/0 1/0 1/0 0/0", "1/0 1/0 2/0 0/0", "2/0 1/0 2/0 0/0"} {
		b.hook("queued", ledgerJob(int64(i+1), "", "ci"))
		wantLoads(t, want, repo, plain, wide, off)
	}
	b.hook("completed", ledgerJob(2, "", "ci"))
	wantLoads(t, "1/0 1/0 2/0 0/0", repo, plain, wide, off)
	b.hook("completed", ledgerJob(1, "", "ci"))
	wantLoads(t, "0/0 1/0 2/0 0/0", repo, plain, wide, off)
}

func TestAJobThatOnlyOnePoolFitsPushesAnotherOut(t *testing.T) {
	b := newBooks()
	gpu, plain := b.open("gpu", webScope, 1, "ci", "gpu"), b.open("plain", acmeScope, 1, "ci")
	b.hook("queued", ledgerJob(1, "", "ci"))
	b.hook("queued", ledgerJob(2, "", "gpu"))
	wantLoads(t, "1/0 1/0", gpu, plain)
}

func TestAStoppedPoolHoldsAJobOnlyIfNoOtherFits(t *testing.T) {
	b := newBooks()
	off := b.open("off", webScope, 0, "ci")
	b.hook("queued", ledgerJob(1, "", "ci"))
	b.hook("queued", ledgerJob(2, "", "ci"))
	wantLoads(t, "2/0", off)
	wantLoads(t, "0/0 2/0", off, b.open("on", acmeScope, 1, "ci"))
}

func TestAReopenedPoolGetsItsJobsBack(t *testing.T) {
	b := newBooks()
	ci := b.open("ci", acmeScope, 5, "ci")
	b.hook("queued", ledgerJob(1, "", "ci"))
	b.hook("in_progress", ledgerJob(2, "ci-2", "ci"))
	b.hook("completed", ledgerJob(3, "ci-3", "ci"))
	other, before := b.open("a", webScope, 5, "ci"), ci.figures(b.now)
	b.removePool(ci, b.now)
	wantLoads(t, "1/0", other)
	ci = b.open("ci", acmeScope, 5, "ci", "new")
	wantLoads(t, "1/1 0/0", ci, other)
	if diff := cmp.Diff(before, ci.figures(b.now)); diff != "" {
		t.Error(diff)
	}
}

func TestARunnerShowsItsLatestJobUntilAMinuteAfterTheEnd(t *testing.T) {
	b := newBooks()
	ci, first, second := b.open("ci", acmeScope, 5, "ci"), ledgerJob(1, "ci-1", "ci"), ledgerJob(2, "ci-1", "ci")
	first.StartedAt, second.StartedAt = b.tick(), b.tick()
	b.hook("in_progress", second)
	b.hook("in_progress", first)
	wantLoads(t, "0/1", ci)
	b.hook("completed", first)
	running := ci.figures(b.now).Jobs
	b.hook("completed", ledgerJob(2, "", "ci"))
	if job := running["ci-1"]; job.ID != "2" || !job.FinishedAt.IsZero() {
		t.Errorf("the figures handed out while job 2 ran hold %+v", job)
	}
	if job := ci.figures(b.now.Add(59 * time.Second)).Jobs["ci-1"]; job.ID != "2" || job.FinishedAt.IsZero() {
		t.Errorf("after its end, the runner's job is %+v", job)
	}
	if jobs := ci.figures(b.now.Add(time.Minute)).Jobs; len(jobs) != 0 {
		t.Errorf("after a minute, the jobs are %v", jobs)
	}
}

func TestAFullLedgerDropsOnlyJobsThatNoPoolCounts(t *testing.T) {
	b := newBooks()
	b.maxJobs = 10
	ci := b.open("ci", acmeScope, 5, "ci")
	for id := range int64(100) {
		b.hook("queued", ledgerJob(id+1, "", map[bool]string{true: "ci", false: "gpu"}[id%20 == 0]))
		b.repository(ledgerHost, fmt.Sprint("acme/r", id))
	}
	wantLoads(t, "5/0", ci)
	if len(b.jobs) != 10 || len(b.repositories) != 10 {
		t.Errorf("the ledger holds %d jobs and %d repositories, want 10 of each", len(b.jobs), len(b.repositories))
	}
}

func TestEverythingIsForgottenInTheEnd(t *testing.T) {
	b := newBooks()
	ci := b.open("ci", acmeScope, 5, "ci")
	for i, action := range []string{"completed", "waiting", "queued", "in_progress"} {
		b.hook(action, ledgerJob(int64(i+1), fmt.Sprint("ci-", i), "ci"))
	}
	for i, age := range []time.Duration{10 * time.Minute, 20 * time.Minute, 2 * time.Hour, 25 * time.Hour, 121 * time.Hour} {
		if b.sweep(b.now.Add(age)); len(b.jobs) != 4-i {
			t.Errorf("after %v, %d jobs are kept, want %d", age, len(b.jobs), 4-i)
		}
	}
	if left := len(b.repositories) + b.spare.Len() + len(ci.jobs) + len(ci.backlogs) + len(ci.expiries); left != 0 {
		t.Errorf("%d records are left", left)
	}
}

func TestWhateverHappensEachJobIsCountedOnceByAPoolThatCanServeIt(t *testing.T) {
	labelSets := [][]string{{"a"}, {"b"}, {"a", "b"}, {"c"}}
	for seed := range uint64(200) {
		random, b := rand.New(rand.NewPCG(seed, 9)), newBooks()
		pools := map[string]*tally{}
		for range 150 {
			name, id := fmt.Sprint("p", random.IntN(4)), 1+random.Int64N(25)
			job := ledgerJob(id, fmt.Sprint("p", id%5, "-", id), labelSets[id%4]...)
			status := []string{"queued", "queued", "queued", "waiting", "in_progress", "completed"}[random.IntN(6)]
			switch step, p := random.IntN(10), pools[name]; {
			case step < 4:
				b.hook(status, job)
			case step < 7:
				b.polled(b.now.Add(-time.Duration(random.IntN(3))*time.Second), status, job)
			case p == nil:
				pools[name] = b.open(name, []github.Scope{acmeScope, webScope}[step%2], random.IntN(4), labelSets[random.IntN(3)]...)
			case step == 7:
				b.removePool(p, b.now)
				delete(pools, name)
			default:
				p.capacity = random.IntN(4)
				shareOverflow(b.pools)
			}
			if fault := b.audit(); fault != "" {
				t.Fatalf("seed %d: %s", seed, fault)
			}
		}
	}
}

// audit recounts the ledger from its jobs.
func (b *books) audit() string {
	queued, running, counted := map[*tally]int{}, map[*tally]int{}, 0
	for _, j := range b.jobs {
		for _, p := range b.pools {
			if j.state == jobRunning && p.owns(j.facts.RunnerName) {
				running[p]++
				counted++
			}
			if j.state != jobQueued || !p.fits(j) {
				continue
			}
			switch h := j.holder; {
			case h == nil || !h.fits(j) || !slices.Contains(b.pools, h):
				return fmt.Sprintf("job %d fits %s, but no pool that fits counts it", j.facts.ID, p.name)
			case h.capacity == 0 && p.capacity > 0, h.queued+len(h.running) > h.capacity && p.queued+len(p.running) < p.capacity:
				return fmt.Sprintf("job %d waits for %s though %s could serve it", j.facts.ID, h.name, p.name)
			case h == p:
				queued[p]++
				counted++
			}
		}
	}
	for _, p := range b.pools {
		if p.queued != queued[p] || len(p.running) != running[p] {
			return fmt.Sprintf("%s counts %d/%d, want %d/%d", p.name, p.queued, len(p.running), queued[p], running[p])
		}
	}
	if b.web().counted != counted || b.spare.Len() != len(b.jobs)-counted {
		return fmt.Sprintf("of %d jobs %d are counted and %d spare, want %d counted", len(b.jobs), b.web().counted, b.spare.Len(), counted)
	}
	return ""
}

func BenchmarkAJobsDeliveries(b *testing.B) {
	for _, waiting := range []int64{20, 2000, 20000} {
		b.Run(fmt.Sprint(waiting, " queued"), func(b *testing.B) {
			books := newBooks()
			books.open("a", acmeScope, 5, "ci")
			books.open("b", acmeScope, 5, "ci")
			id := int64(1)
			for ; id <= waiting; id++ {
				books.send("", "queued", "queued", ledgerJob(id, "", "ci"))
			}
			for ; b.Loop(); id++ {
				books.send("", "queued", "queued", ledgerJob(id, "", "ci"))
				books.send("", "in_progress", "in_progress", ledgerJob(id-waiting, "b-1", "ci"))
				books.send("", "completed", "completed", ledgerJob(id-waiting, "b-1", "ci"))
			}
		})
	}
}

func TestTheJobsOfAVanishedRepositoryEndUnlessDeliveriesTellOfThem(t *testing.T) {
	b := newBooks()
	ci := b.open("ci", acmeScope, 5, "ci")
	b.hook("queued", ledgerJob(1, "", "ci"))
	b.polled(b.tick(), "queued", ledgerJob(2, "", "ci"))
	b.recordUnreadable(b.web(), b.tick())
	wantLoads(t, "2/0", ci)
	b.recordUnreadable(b.web(), b.now.Add(unreadableJobKeptFor))
	wantLoads(t, "1/0", ci)
}
