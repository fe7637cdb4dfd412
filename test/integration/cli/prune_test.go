package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/internal/cli/prune"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func register(e *rigtest.Env, name string, online, busy bool) int64 {
	return e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: name, Online: online, Busy: busy})
}

func podNamed(namespace, name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "runner", Image: "idle"}}},
	}
}

func assertRegistered(e *rigtest.Env, want ...string) {
	e.T.Helper()
	var got []string
	for _, runner := range e.GitHub.Runners() {
		got = append(got, runner.Name)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		e.T.Errorf("registrations (-want +got):\n%s", diff)
	}
}

// byPrefix is how prune is run when no pool is left.
func byPrefix(e *rigtest.Env, more ...string) outcome {
	e.T.Helper()
	return admin(e).with("GITHUB_TOKEN=" + e.Token).run(append([]string{"prune", "--prefix", e.Namespace, "--organization", "acme"}, more...)...)
}

func TestPruneRemovesOnlyAPoolsOwnOfflineRunnersThatNoPodBacks(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(pool("ci", withToken))
	names := runner.NewNames("ci", e.Pool("ci").UID)
	orphan, online, busy, backed, sameName := names.New(), names.New(), names.New(), names.New(), runner.NewNames("ci", "another cluster's").New()
	register(e, orphan, false, false)
	register(e, online, true, false)
	register(e, busy, false, true)
	register(e, backed, false, false)
	register(e, sameName, false, false)
	e.Create(podNamed("", backed))
	admin(e).doctor("ci").has("runners", verdict.Warning, "kubectl gar prune ci")

	user := admin(e).as(mayRead("githubactionrunners", "pods", "secrets"))
	listed := user.succeed("prune", "ci")
	if strings.Count(listed.stdout, "\n") != 2 || !strings.Contains(listed.stdout, orphan) || !strings.Contains(listed.stderr, "--yes") {
		t.Errorf("got %+v", listed)
	}
	assertRegistered(e, orphan, online, busy, backed, sameName)

	if got := user.succeed("prune", "--yes"); !strings.Contains(got.stderr, "[1/1] "+orphan+" removed") {
		t.Errorf("got %+v", got)
	}
	assertRegistered(e, online, busy, backed, sameName)

	// Another pool's pods may be in any namespace, which this user cannot see.
	if got := user.run("prune", "ci", "--prefix", "ci-", "--yes"); got.code != 1 || !strings.Contains(got.stderr, "--pod-namespace") {
		t.Errorf("got %+v", got)
	}
	assertRegistered(e, online, busy, backed, sameName)
	user.succeed("prune", "ci", "--prefix", "ci-", "--pod-namespace", e.Namespace, "--yes")
	assertRegistered(e, online, busy, backed)
}

func TestPruneWorksWithNoPoolLeft(t *testing.T) {
	e := rigtest.New(t)
	prefix, file := e.Namespace, filepath.Join(t.TempDir(), "token")
	e.Must(os.WriteFile(file, []byte(e.Token+"\r\n"), 0o600))
	e.Must(e.AddNamespace(t.Context(), prefix+"-other"))
	e.Create(podNamed(prefix+"-other", prefix+"-backed"))
	register(e, prefix+"-backed", false, false)
	register(e, "unrelated", false, false)
	app := e.GitHub.AddApp("acme")

	args := []string{"prune", "--prefix", prefix, "--organization", "acme", "--yes"}
	for _, way := range []func(){
		func() { admin(e).with("GITHUB_TOKEN=" + e.Token).succeed(args...) },
		func() {
			admin(e).withoutVariables().succeed(append(args, "--github-token-file", file, "--github-url", e.GitHub.URL)...)
		},
		func() { admin(e).succeed(append(args, "--credentials-secret", rig.TokenSecret)...) },
		func() {
			admin(e).with(fmt.Sprint("GITHUB_APP_INTEGRATION_ID=", app.ID), "GITHUB_APP_PRIVATE_KEY="+app.PrivateKey).succeed(args...)
		},
	} {
		register(e, prefix+"-orphan", false, false)
		way()
		assertRegistered(e, prefix+"-backed", "unrelated")
	}
}

// newWithRemovalHook returns an environment that runs a function once, before GitHub handles the next DELETE.
func newWithRemovalHook(t *testing.T) (*rigtest.Env, *atomic.Pointer[func()]) {
	var onFirstRemoval atomic.Pointer[func()]
	return rigtest.New(t, rigtest.Options{Options: rig.Options{GitHub: fakegithub.Options{Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete {
				if act := onFirstRemoval.Swap(nil); act != nil {
					(*act)()
				}
			}
			next.ServeHTTP(w, r)
		})
	}}}}), &onFirstRemoval
}

func TestPruneReportsTheSameWhateverGitHubAnswersForAnUnknownRunner(t *testing.T) {
	e, onFirstRemoval := newWithRemovalHook(t)
	for _, answers404 := range []bool{false, true} {
		e.GitHub.Set(func(s *fakegithub.Settings) { s.UnknownRunner404 = answers404 })
		first, second := register(e, e.Namespace+"-a", false, false), register(e, e.Namespace+"-b", false, false)
		onFirstRemoval.Store(new(func() {
			e.GitHub.RemoveRunner(first)
			e.GitHub.RemoveRunner(second)
		}))
		got := byPrefix(e, "--yes", "-o", "json")
		if runners := decode[prune.Report](t, got).Runners; len(runners) != 2 || runners[0].Outcome != prune.Removed || runners[1].Outcome != prune.Gone {
			t.Errorf("with 404: %v, got %+v", answers404, got)
		}
	}
}

func TestPruneSparesARunnerThatIsUsedAfterTheListing(t *testing.T) {
	e, onFirstRemoval := newWithRemovalHook(t)
	name := func(suffix string) string { return e.Namespace + "-" + suffix }
	register(e, name("a-orphan"), false, false)
	online := register(e, name("b-comes-online"), false, false)
	register(e, name("c-gets-a-pod"), false, false)
	register(e, name("d-returns"), false, false)
	onFirstRemoval.Store(new(func() {
		e.GitHub.SetOnline(online, true)
		register(e, name("d-returns"), false, false)
		if err := e.Client.Create(t.Context(), podNamed(e.Namespace, name("c-gets-a-pod"))); err != nil {
			t.Error(err)
		}
	}))
	got := byPrefix(e, "--yes", "-o", "json")
	if report := decode[prune.Report](t, got); got.code != 0 || report.Count(prune.Removed) != 1 || report.Count(prune.Spared) != 3 {
		t.Errorf("got %+v", got)
	}
	assertRegistered(e, name("b-comes-online"), name("c-gets-a-pod"), name("d-returns"))
}

func TestPruneStopsAtTheLastTenthOfTheRateLimit(t *testing.T) {
	e := rigtest.New(t)
	for i := range 10 {
		register(e, fmt.Sprint(e.Namespace, "-", i), false, false)
	}
	e.GitHub.Set(func(s *fakegithub.Settings) { s.RateLimit = 100 })
	e.GitHub.SetRemaining(e.Token, 18)
	got := byPrefix(e, "--yes")
	if got.code != 1 || !strings.Contains(got.stderr, "Removed 4 of 10") || !strings.Contains(got.stderr, "run this again after") {
		t.Errorf("got %+v", got)
	}

	e.GitHub.ResetRateLimits()
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpDeleteRunner, Kind: fakegithub.SecondaryLimit, Duration: time.Second, Count: 1})
	if got := byPrefix(e, "--yes"); got.code != 0 || !strings.Contains(got.stderr, "Waiting") {
		t.Errorf("got %+v", got)
	}
	assertRegistered(e)
}

func TestPruneFailsWhenGitHubRefuses(t *testing.T) {
	e := rigtest.New(t)
	for i := range 5 {
		register(e, fmt.Sprint(e.Namespace, "-", i), false, false)
	}
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpDeleteRunner, Status: http.StatusForbidden})
	got := byPrefix(e, "--yes", "-o", "json")
	if report := decode[prune.Report](t, got); got.code != 1 || report.Count(prune.Failed) != 3 || !strings.Contains(got.stderr, "Grant it") {
		t.Errorf("got %+v", got)
	}
}
