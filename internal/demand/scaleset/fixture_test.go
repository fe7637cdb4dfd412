package scaleset

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakegithub/speccheck"
	"github.com/runneroperator/runner-operator/test/support/memnet"
)

// awaitTimeout is shorter than a poll, so that nothing passes because a poll happened to end.
const awaitTimeout = 20 * time.Second

// fixture is a fake GitHub with the organization acme, and the means to follow its scale set "ci".
type fixture struct {
	*fakegithub.Server
	t        *testing.T
	client   *github.Client
	enqueued atomic.Int32
	// withoutStatistics holds a part of the paths whose replies lose their statistics.
	withoutStatistics atomic.Pointer[string]
}

// withFixture runs a test on the clock of synctest, so that GitHub and the source keep their real intervals.
func withFixture(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		f := &fixture{t: t}
		f.Server = fakegithub.Start(t, fakegithub.Options{Middleware: f.middleware, Listener: network.Listen("127.0.0.1:8080")})
		f.AddOrg("acme", "web")
		var err error
		f.client, err = github.NewClients(github.Options{Dial: network.Dial}).Open(github.Target{
			Host: github.Host{Web: f.URL, API: f.APIURL}, Scope: github.Scope{Owner: "acme"},
			Credentials: github.Credentials{Token: f.AddToken(fakegithub.TokenSpec{})}, Origin: "the test's token",
		}, nil)
		f.check(err)
		t.Cleanup(f.client.Close)
		test(t, f)
	})
}

func (f *fixture) middleware(next http.Handler) http.Handler {
	if checked := speccheck.ForTest(f.t); checked != nil {
		next = checked(next)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if part := f.withoutStatistics.Load(); part == nil || !strings.Contains(r.URL.Path, *part) {
			next.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		w.WriteHeader(reply.Code)
		_, _ = w.Write(bytes.ReplaceAll(reply.Body.Bytes(), []byte(`"statistics"`), []byte(`"other"`)))
	})
}

func (f *fixture) start(options Options) *Source {
	options.Name, options.Enqueue = "ci", func() { f.enqueued.Add(1) }
	s := Open(f.client, options)
	f.t.Cleanup(func() {
		f.ClearFaults()
		<-s.Close()
	})
	return s
}

// listen returns a source whose first poll is in flight.
func (f *fixture) listen(capacity int, labels ...string) *Source {
	f.t.Helper()
	s := f.start(Options{Capacity: capacity, Labels: labels})
	f.awaitPoll()
	return s
}

func (f *fixture) set() fakegithub.ScaleSet {
	set, _ := f.ScaleSet("ci")
	return set
}

func (f *fixture) addSet(labels ...string) int64 {
	return f.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Org("acme"), Name: "ci", Labels: labels})
}

func (f *fixture) queue(n int) []int64 {
	return f.QueueJobs(n, fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Name: "build", Workflow: "tests", Hold: true})
}

func (f *fixture) sent(operation string) int { return f.Counts().ByOperation[operation] }

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) await(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(awaitTimeout); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("gave up waiting for %s; GitHub has %+v after %v", what, f.set(), f.Counts().ByOperation)
		}
	}
}

func (f *fixture) awaitPoll() {
	f.t.Helper()
	f.await("a poll", func() bool {
		session := f.set().Session
		return session != nil && session.Polling && session.Unacknowledged == 0
	})
}

func (f *fixture) awaitDemand(s *Source, queued, running int) {
	f.t.Helper()
	f.await("the demand", func() bool {
		d := s.Read()
		return d.Queued == queued && d.Running == running && d.Problem == nil && !d.At.IsZero()
	})
}

func (f *fixture) awaitProblem(s *Source, reason v1alpha1.Reason) {
	f.t.Helper()
	f.await(string(reason), func() bool {
		p := s.Read().Problem
		return p != nil && p.Reason == reason
	})
}

// holds fails unless the demand satisfies wanted throughout a period.
func (f *fixture) holds(s *Source, period time.Duration, wanted func(demand.Demand) bool) {
	f.t.Helper()
	for began := time.Now(); time.Since(began) < period; time.Sleep(50 * time.Millisecond) {
		if d := s.Read(); !wanted(d) {
			f.t.Fatalf("after %s the demand is %+v", time.Since(began), d)
		}
	}
}

// runJob has a new runner take a job, and returns the job.
func (f *fixture) runJob(s *Source, runner string) int64 {
	f.t.Helper()
	id := f.queue(1)[0]
	jit, err := s.GenerateJIT(f.t.Context(), runner)
	f.check(err)
	f.SetOnline(jit.RunnerID, true)
	f.await("the job to start", func() bool { return f.Job(id).Status == fakegithub.InProgress })
	return id
}
