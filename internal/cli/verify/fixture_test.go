package verify

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/memnet"
)

// Every private name of the fixture has this in it, so that one search finds them all.
const private = "hush"

var (
	organization = github.Scope{Owner: "hush-org"}
	repository   = github.Scope{Owner: "hush-org", Repository: "hush-repo"}
	enterprise   = github.Scope{Enterprise: "hush-corp"}

	withJob = Options{JobTimeout: time.Minute}
	runsOn  = regexp.MustCompile(`runs-on: (\S+)`)
	// neverMade are the checks that no run makes.
	neverMade = []string{"busy-runner", "idle-runner", "used-runner", "registration-limit"}
)

type interceptor func(w http.ResponseWriter, r *http.Request, github http.Handler)

// fixture is a fake GitHub on a virtual clock, which already has a pool's runners and scale set.
type fixture struct {
	*fakegithub.Server
	t       *testing.T
	network memnet.Network
	target  github.Target
	// intercept, if set, answers in GitHub's place.
	intercept interceptor
	// absentUser leaves the requests for a job unanswered.
	absentUser bool
	others     []string
}

func onFakeClock(t *testing.T, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t}
		f.Server = fakegithub.Start(t, fakegithub.Options{Listener: f.network.Listen("hush.test:8080"), Middleware: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if f.intercept == nil {
					next.ServeHTTP(w, r)
				} else {
					f.intercept(w, r, next)
				}
			})
		}})
		f.AddOrg("hush-org", "hush-repo")
		f.AddEnterprise("hush-corp", "hush-org")
		f.AddGroup(fakegithub.Org("hush-org"), "hush-group")
		for _, scope := range []github.Scope{organization, repository, enterprise} {
			f.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Scope(scope), Name: "hush-1a2b3c4d-bcdfgh", Labels: []string{"hush"}})
			f.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Scope(scope), Name: "hush-pool"})
		}
		f.others = f.contents()
		f.target = github.Target{
			Host: github.EnterpriseServerAt(f.URL), Scope: organization, Origin: `the token in Secret "hush"`,
			Credentials: github.Credentials{Token: f.AddToken(fakegithub.TokenSpec{})},
		}
		test(f)
	})
}

// contents names every registration and scale set, with its labels.
func (f *fixture) contents() (names []string) {
	for _, runner := range f.Runners() {
		names = append(names, runner.Name+" "+strings.Join(runner.Labels, ","))
	}
	for _, set := range f.ScaleSets() {
		names = append(names, set.Name+" "+strings.Join(set.Labels, ","))
	}
	return names
}

func (f *fixture) wantNothingLeft() {
	f.t.Helper()
	if got := f.contents(); !slices.Equal(got, f.others) {
		f.t.Errorf("GitHub has %q, want %q", got, f.others)
	}
}

// on has answer reply to the requests of a method whose path matches.
func (f *fixture) on(method, path string, answer interceptor) {
	matches := regexp.MustCompile(path).MatchString
	f.intercept = func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		if r.Method == method && matches(r.URL.Path) {
			answer(w, r, github)
		} else {
			github.ServeHTTP(w, r)
		}
	}
}

// user reads the progress, and starts and cancels the workflow when asked to.
type user struct {
	*fixture
	read strings.Builder
	job  chan int64
}

func (u *user) Write(text []byte) (int, error) {
	const reaction = 7 * time.Second
	switch label := runsOn.FindStringSubmatch(string(text)); {
	case u.absentUser:
	case label != nil:
		time.AfterFunc(reaction, func() { u.job <- u.QueueJob(fakegithub.JobSpec{Repository: "hush-org/hush-repo", Labels: label[1:]}) })
	case strings.Contains(string(text), "Now cancel"):
		time.AfterFunc(reaction, func() { u.CancelJob(<-u.job) })
	}
	return u.read.Write(text)
}

func (f *fixture) verify(options Options) Report { return f.verifyUntil(f.t.Context(), options) }

// verifyUntil also checks what holds for every run: no output has a secret, the JSON has no private name, and each
// result is complete.
func (f *fixture) verifyUntil(ctx context.Context, options Options) Report {
	f.t.Helper()
	client, err := github.NewClients(github.Options{Dial: f.network.Dial}).Open(f.target, nil)
	if err != nil {
		f.t.Fatal(err)
	}
	defer client.Close()
	progress := &user{fixture: f, job: make(chan int64, 1)}
	options.Progress = progress
	report := Run(ctx, client, options)

	var text, published strings.Builder
	if err := cmp.Or(report.WriteText(&text), output.Value(&published, output.JSON, report)); err != nil {
		f.t.Fatal(err)
	}
	all := progress.read.String() + text.String() + published.String()
	for _, secret := range f.Secrets() {
		if strings.Contains(all, secret) {
			f.t.Errorf("the output has a secret:\n%s", all)
		}
	}
	if strings.Contains(published.String(), private) {
		f.t.Errorf("the JSON has a private name:\n%s", &published)
	}
	for _, result := range report.Results {
		if result.Status == "" || result.Observed == "" || result.Meaning == "" || strings.Contains(result.Observed, "%!") {
			f.t.Errorf("incomplete result %+v", result)
		}
	}
	return report
}

func resultOf(report Report, check string) Result {
	return report.Results[slices.IndexFunc(report.Results, func(r Result) bool { return r.Check == check })]
}

func (f *fixture) want(report Report, check string, status verdict.Status, text string) {
	f.t.Helper()
	if got := resultOf(report, check); got.Status != status || !strings.Contains(got.Observed+" "+got.Meaning+" "+got.Detail, text) {
		f.t.Errorf("got %+v, want %s with %q", got, status, text)
	}
}

func (f *fixture) wantNoFault(report Report) {
	f.t.Helper()
	for _, result := range report.Results {
		if result.Status == verdict.Fault {
			f.t.Errorf("fault: %+v", result)
		}
	}
}
