package fakerunner_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	fg "github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func jitConfig(t *testing.T, gh *fg.Server) string {
	gh.AddOrg("acme")
	req, _ := http.NewRequest(http.MethodPost, gh.APIURL+"/orgs/acme/actions/runners/generate-jitconfig",
		strings.NewReader(`{"name":"r","runner_group_id":1,"labels":["ci"]}`))
	req.Header.Set("Authorization", "Bearer "+gh.AddToken(fg.TokenSpec{}))
	resp, err := gh.RunnerClient().Do(req)
	equal(t, "error", err, nil)
	defer resp.Body.Close()
	var jit struct {
		Config string `json:"encoded_jit_config"`
	}
	equal(t, "error", json.NewDecoder(resp.Body).Decode(&jit), nil)
	return jit.Config
}

func TestTheBinaryRunsAScriptUnderWorkerAndListener(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("process names are read from /proc")
	}
	gh, dir := fg.Start(t), t.TempDir()
	runSh := filepath.Join(dir, "run.sh")
	if out, err := exec.Command("go", "build", "-o", runSh, "./cmd/fakerunner").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	job := gh.QueueJob(fg.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Script: `
		read -r _ worker _ parent _ </proc/$PPID/stat
		echo "$worker $(cat /proc/$parent/comm) ${PWD##*/} [$ACTIONS_RUNNER_INPUT_JITCONFIG]"
		exit 3`})
	cmd := exec.CommandContext(t.Context(), runSh)
	cmd.Env = append(os.Environ(), "RUNNER_ALLOW_RUNASROOT=1", "ACTIONS_RUNNER_INPUT_JITCONFIG="+jitConfig(t, gh))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	equal(t, "output", gh.Job(job).Output, "(Runner.Worker) Runner.Listener _work []\n")
	equal(t, "exit code", gh.Job(job).ExitCode, 3)
	equal(t, "registrations", len(gh.Runners()), 0)
}
