package reasons_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

type debugPage struct {
	Pools []struct {
		Pool    string
		Desired int
		Runners []debugRunner
	}
}

type debugRunner struct {
	Name, State, WaitsFor string
	Until                 time.Time
}

// startWithDebugPage starts a replica, and returns the URL of its page.
func startWithDebugPage(e *rigtest.Env) string {
	port, err := child.ReservePort()
	e.Must(err)
	e.T.Cleanup(port.Release)
	e.StartOperator(rig.OperatorOptions{LeaderElection: true, Env: map[string]string{"DEBUG_ADDR": port.Addr()}})
	return "http://" + port.Addr() + "/debug/pools"
}

// fetch returns the status 0 if there is no answer.
func fetch(e *rigtest.Env, url string) (status int, body string) {
	request, err := http.NewRequestWithContext(e.T.Context(), http.MethodGet, url, nil)
	e.Must(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	e.Must(err)
	return response.StatusCode, string(text)
}

func TestTheLeadersDebugPageSaysWhyEachPodIsStillThere(t *testing.T) {
	e := rigtest.New(t)
	leader := startWithDebugPage(e)
	e.Apply(rigtest.Manifest("ci", "{ephemeral: true, minRunners: 2, maxRunners: 2, scaling: {scaleDownDelay: 1h, scaleSet: {}}}"))
	e.Apply(rigtest.Manifest("other", "{minRunners: 1, maxRunners: 1}"))
	e.WaitUntilAvailable("ci", "other")
	job := e.HoldJobs(1, "ci")[0]
	e.WaitForJobs(fakegithub.InProgress, job)
	lowered := time.Now()
	e.PatchSpec("ci", "minRunners: 0")

	var busy, idle debugRunner
	e.WaitFor("the page to show a busy runner and a surplus one", func() bool {
		var page debugPage
		_, body := fetch(e, leader+"?pool="+e.Key("ci").String())
		if e.Must(json.Unmarshal([]byte(body), &page)); len(page.Pools) != 1 {
			t.Fatalf("asked for one pool, and got: %s", body)
		}
		for _, runner := range page.Pools[0].Runners {
			if runner.Name == e.GitHub.Job(job).RunnerName {
				busy = runner
			} else {
				idle = runner
			}
		}
		// While its pod is being labelled, the busy runner waits for that.
		return page.Pools[0].Desired == 1 && busy.State == "busy" && idle.State == "idle" && !strings.Contains(busy.WaitsFor, "Mark")
	})
	rigtest.AssertMentions(t, busy.WaitsFor, "job to end")
	rigtest.AssertMentions(t, idle.WaitsFor, "scaleDownDelay")
	if idle.Until.Before(lowered.Add(time.Hour)) || idle.Until.After(time.Now().Add(time.Hour)) {
		t.Errorf("the surplus runner waits until %s, want an hour after %s", idle.Until, lowered)
	}

	_, everything := fetch(e, leader)
	rigtest.AssertMentions(t, everything, e.Key("ci").String(), e.Pods("other")[0].Name)
	for name, key := range map[string]string{rig.TokenSecret: rig.TokenKey, "other-regtoken": v1alpha1.KeyRunnerToken, idle.Name: v1alpha1.KeyJITConfig} {
		var secret corev1.Secret
		if !e.Get(name, &secret) || strings.Contains(everything, string(secret.Data[key])) {
			t.Errorf("Secret %s is missing, or its value is on the page", name)
		}
	}

	follower := startWithDebugPage(e)
	e.WaitFor("the follower to say that it is not the leader", func() bool {
		status, body := fetch(e, follower)
		return status == http.StatusServiceUnavailable && strings.Contains(body, "not the leader")
	})
}
