package fakerunner_test

import (
	"context"
	"maps"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	fg "github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakerunner"
)

type env = map[string]string

const official = "ghcr.io/actions/actions-runner:latest"

var heldJob = fg.JobSpec{Repository: "acme/web", Labels: []string{"self-hosted"}, Hold: true}

type running struct {
	signals chan os.Signal
	kill    context.CancelFunc
	exit    chan int
	log     *strings.Builder
	steps   chan fakerunner.Step
}

// await returns the steps up to and including the next one of a kind.
func (r running) await(last fakerunner.Step) (taken []fakerunner.Step) {
	for step := range r.steps {
		if taken = append(taken, step); step == last {
			break
		}
	}
	return taken
}

func start(t *testing.T, gh *fg.Server, p fakerunner.Process) running {
	ctx, kill := context.WithTimeout(t.Context(), time.Minute)
	r := running{make(chan os.Signal, 1), kill, make(chan int, 1), &strings.Builder{}, make(chan fakerunner.Step, 100)}
	p.HTTP, p.Signals, p.Log, p.Hostname = gh.RunnerClient(), r.signals, r.log, "host"
	p.OnStep = func(step fakerunner.Step) { r.steps <- step }
	go func() {
		r.exit <- fakerunner.Run(ctx, p)
		close(r.steps)
	}()
	return r
}

func tokenRunner(gh *fg.Server, more env) fakerunner.Process {
	vars := env{
		"ACTIONS_RUNNER_INPUT_URL": gh.URL + "/acme", "ACTIONS_RUNNER_INPUT_TOKEN": gh.RegistrationToken(fg.Org("acme")),
	}
	maps.Copy(vars, more)
	return fakerunner.Process{Image: official, Env: vars, Command: []string{"/bin/bash", "-c", "./config.sh --unattended && exec ./run.sh"}}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw: %s", what)
		}
	}
}

func TestEachImageRunsOneJobFromItsOwnVariables(t *testing.T) {
	gh := fg.Start(t)
	token, one := gh.RegistrationToken(fg.Org("acme")), "ACTIONS_RUNNER_INPUT_EPHEMERAL"
	for _, tc := range []struct {
		name string
		p    fakerunner.Process
	}{
		{"host", tokenRunner(gh, env{one: "true"})},
		{"host", fakerunner.Process{Image: "quay.io/evryfs/github-actions-runner:master", Env: env{"GH_ORG": "acme", "RUNNER_TOKEN": token, one: "true"}}},
		{"host", fakerunner.Process{Image: "registry.acme.example/ci/runner-2020:latest", Env: env{"GH_ORG": "acme", "GH_TOKEN": gh.AddToken(fg.TokenSpec{}), one: "true"}}},
		{"github-runner-", fakerunner.Process{Image: "myoung34/github-runner", Env: env{"RUNNER_SCOPE": "org", "ORG_NAME": "acme", "RUNNER_TOKEN": token, "EPHEMERAL": "false"}}},
		{"named", fakerunner.Process{Image: "summerwind/actions-runner", Mounts: []string{"/runner"}, Env: env{"RUNNER_NAME": "named", "RUNNER_ORG": "acme", "RUNNER_TOKEN": token, "RUNNER_EPHEMERAL": "true"}}},
	} {
		job := gh.QueueJob(fg.JobSpec{Repository: "acme/web", Labels: []string{"self-hosted"}})
		r := start(t, gh, tc.p)
		code := <-r.exit
		if j := gh.Job(job); code != 0 || j.Outcome != fg.Succeeded || !strings.HasPrefix(j.RunnerName, tc.name) || len(gh.Runners()) > 0 {
			t.Fatalf("%s: exit %d, job %+v, log:\n%s", tc.p.Image, code, j, r.log)
		}
	}
	equal(t, "requests counted as the operator's", gh.Counts().Total, 0)
	equal(t, "calls meant for the public API", gh.RunnerHosts()["api.github.com"], 1)
}

func TestAnImageThatLacksSomethingFailsAsTheRealOneDoes(t *testing.T) {
	gh := fg.Start(t)
	gh.SetVersion(fg.Version{Version: "2.300.0", JobsEnd: time.Now().Add(-time.Hour)})
	for says, tc := range map[string]struct {
		code int
		p    fakerunner.Process
	}{
		"RUNNER_NAME must be set": {0, fakerunner.Process{Image: "summerwind/actions-runner"}},
		"emptyDir mount":          {0, fakerunner.Process{Image: "summerwind/actions-runner", Env: env{"RUNNER_NAME": "n", "RUNNER_ORG": "acme", "RUNNER_TOKEN": "t"}}},
		"mutually exclusive":      {1, fakerunner.Process{Image: "myoung34/github-runner", Env: env{"REPO_URL": "u", "RUNNER_TOKEN": "t", "APP_ID": "1"}}},
		"No such file":            {127, fakerunner.Process{Image: "myoung34/github-runner", Command: []string{"/home/runner/run.sh"}}},
		"Not configured":          {0, fakerunner.Process{Image: official, Command: []string{"/home/runner/run.sh"}}},
		"Bad credentials":         {1, tokenRunner(gh, env{"ACTIONS_RUNNER_INPUT_TOKEN": "wrong"})},
		"deprecated":              {7, tokenRunner(gh, env{"FAKE_RUNNER_VERSION": "2.300.0", "ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE": "1"})},
	} {
		r := start(t, gh, tc.p)
		if code := <-r.exit; code != tc.code || !strings.Contains(r.log.String(), says) {
			t.Errorf("got exit %d and %q, want %d and %q", code, r.log, tc.code, says)
		}
	}
}

func TestEndingABusyRunnerKillsItsJobAndLeavesItsRegistration(t *testing.T) {
	for outcome, code := range map[fg.Outcome]int{fg.RunnerSignalled: 143, fg.RunnerDied: 137} {
		gh := fg.Start(t)
		job, r := gh.QueueJob(heldJob), start(t, gh, tokenRunner(gh, nil))
		r.await(fakerunner.WorkerStarted)
		if outcome == fg.RunnerDied {
			r.kill()
		} else {
			r.signals <- syscall.SIGTERM
		}
		equal(t, "exit code", <-r.exit, code)
		eventually(t, string(outcome), func() bool { return gh.Job(job).Outcome == outcome })
		equal(t, "registrations", gh.RunnerCounts().Registered, 1)
	}
}

func TestAListenerStoppedBeforeItsWorkerExistsNeverReportsTheJob(t *testing.T) {
	gh := fg.Start(t)
	p := tokenRunner(gh, nil)
	p.Stalls = func(step fakerunner.Step) bool { return step == fakerunner.WorkerStarted }
	job, r := gh.QueueJob(heldJob), start(t, gh, p)
	r.await(fakerunner.JobAcknowledged)
	r.signals <- syscall.SIGTERM
	<-r.exit
	equal(t, "outcome", gh.Job(job).Outcome, fg.RunnerDied)
	equal(t, "status at GitHub", gh.Job(job).Status, fg.InProgress)
}

// lingering is a worker that exits only when told to.
type lingering chan struct{}

func (lingering) Result() (int, string) { return 0, "" }
func (w lingering) Exit()               { <-w }

func TestALongLivedRunnerHasItsNextJobBeforeTheLastWorkerExits(t *testing.T) {
	gh, worker := fg.Start(t), make(lingering)
	defer close(worker)
	p := tokenRunner(gh, nil)
	p.StartWorker = func(context.Context, string, string) fakerunner.Worker { return worker }
	jobs, r := gh.QueueJobs(2, heldJob), start(t, gh, p)
	r.await(fakerunner.WorkerStarted)
	gh.ReleaseJob(jobs[0])
	equal(t, "steps", r.await(fakerunner.JobAcknowledged), []fakerunner.Step{fakerunner.JobAcknowledged})
	equal(t, "the first job's outcome", gh.Job(jobs[0]).Outcome, fg.Succeeded)
}

func TestAOneJobRunnerCanHangAfterItsJob(t *testing.T) {
	gh, hung := fg.Start(t), make(chan struct{})
	p := tokenRunner(gh, env{"ACTIONS_RUNNER_INPUT_EPHEMERAL": "true"})
	hang := sync.OnceFunc(func() { close(hung) })
	p.Stalls = func(step fakerunner.Step) bool {
		if step == fakerunner.ListenerExited {
			hang()
		}
		return step == fakerunner.ListenerExited
	}
	job, r := gh.QueueJob(fg.JobSpec{Repository: "acme/web", Labels: []string{"self-hosted"}}), start(t, gh, p)
	select {
	case <-hung:
	case <-r.exit:
		t.Fatal("the runner exited")
	}
	equal(t, "outcome", gh.Job(job).Outcome, fg.Succeeded)
	r.signals <- syscall.SIGTERM
	equal(t, "exit code", <-r.exit, 143)
}

func TestACrashedListenerExitsZeroAndStaysConfigured(t *testing.T) {
	gh, dir, signals := fg.Start(t), t.TempDir(), make(chan os.Signal, 1)
	p := tokenRunner(gh, env{"ACTIONS_RUNNER_INPUT_EPHEMERAL": "true"})
	p.State, p.ListenerSignals = fakerunner.StateIn(dir), signals
	job, r := gh.QueueJob(heldJob), start(t, gh, p)
	r.await(fakerunner.WorkerStarted)
	signals <- os.Kill
	equal(t, "exit code", <-r.exit, 0)
	eventually(t, "the job die", func() bool { return gh.Job(job).Outcome == fg.RunnerDied })
	_, err := os.Stat(dir + "/.runner")
	equal(t, "error", err, nil)
}

func TestAnOldVersionIsRefusedAfterItsSessionOpens(t *testing.T) {
	gh := fg.Start(t)
	gh.SetVersion(fg.Version{Version: "2.300.0", JobsEnd: time.Now().Add(-time.Hour)})
	job, r := gh.QueueJob(heldJob), start(t, gh, tokenRunner(gh, env{"FAKE_RUNNER_VERSION": "2.300.0"}))
	equal(t, "steps", r.await(fakerunner.ListenerExited), []fakerunner.Step{fakerunner.ListenerStarted, fakerunner.SessionOpened, fakerunner.ListenerExited})
	equal(t, "was online", !gh.Runners()[0].OnlineAt.IsZero(), true)
	equal(t, "the job's status", gh.Job(job).Status, fg.Queued)
}

func TestALongLivedRunnerOutlastsItsJobsUntilDeleted(t *testing.T) {
	gh := fg.Start(t)
	jobs, r := gh.QueueJobs(2, heldJob), start(t, gh, tokenRunner(gh, env{"RUNNER_MANUALLY_TRAP_SIG": ""}))
	eventually(t, "the first job start", func() bool { return gh.JobCounts().Running == 1 })
	r.signals <- syscall.SIGTERM // never reaches the listener
	gh.CancelJob(jobs[0])
	gh.ReleaseJob(jobs[1])
	eventually(t, "both jobs end", func() bool { return gh.JobCounts() == fg.JobCounts{Total: 2, Cancelled: 1, Succeeded: 1} })
	gh.RemoveRunner(gh.Runners()[0].ID)
	equal(t, "exit code", <-r.exit, 0)
}

func TestAConfigurationSurvivesARestartOnlyOnAMount(t *testing.T) {
	for _, tc := range []struct {
		mount, before string
		code          int
	}{{"/tmp", "", 0}, {"/home/runner", "", 1}, {"/home/runner", "rm -f .runner .credentials\n", 0}} {
		gh := fg.Start(t)
		p := tokenRunner(gh, nil)
		p.State, p.Mounts, p.Command[2] = &fakerunner.State{}, []string{tc.mount}, tc.before+"./config.sh --unattended --replace"
		equal(t, "first exit code", <-start(t, gh, p).exit, 0)
		first := gh.Runners()[0].ID
		equal(t, "second exit code", <-start(t, gh, p).exit, tc.code)
		equal(t, "registered anew", gh.Runners()[0].ID != first, tc.code == 0)
	}
}
