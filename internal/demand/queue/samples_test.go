package queue

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
)

func TestEachOfGitHubsSamplePayloadsHasItsEffect(t *testing.T) {
	dir := os.Getenv("GITHUB_SPEC_DIR")
	if dir == "" {
		t.Skip("GITHUB_SPEC_DIR is unset, so GitHub's sample payloads are not at hand")
	}
	effects := map[string]sampleEffect{
		"ping":                           {},
		"check_run.created":              {polls: true},
		"workflow_job.queued":            {queued: 1},
		"workflow_job.queued.deployment": {known: true},
		"workflow_job.waiting":           {known: true},
		"workflow_job.in_progress":       {running: 1, runnersJob: "Analyze (javascript)"},
		"workflow_job.completed.success": {known: true, runnersJob: "linters"},
		"workflow_job.completed.failure": {known: true, runnersJob: "linters"},
	}
	files, _ := filepath.Glob(filepath.Join(dir, "webhooks", "*.json"))
	if len(files) != len(effects) {
		t.Fatalf("%d samples for %d effects", len(files), len(effects))
	}
	for _, file := range files {
		payload, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		event, _, _ := strings.Cut(name, ".")
		for mediaType, body := range map[string]string{"application/json": string(payload), "application/x-www-form-urlencoded": "payload=" + url.QueryEscape(string(payload))} {
			if got := effectOf(t, payload, event, mediaType, body); got != effects[name] {
				t.Errorf("%s as %s: %+v, want %+v", name, mediaType, got, effects[name])
			}
		}
	}
}

type sampleEffect struct {
	queued, running int
	runnersJob      string
	// known is set for a job that is recorded but not counted.
	known, polls bool
}

// effectOf delivers a sample to a pool on its repository that has every label and runner. The samples name
// github.com, so the pool has no client and its poller never runs.
func effectOf(t *testing.T, payload []byte, event, mediaType, body string) sampleEffect {
	var sample struct {
		Repository struct {
			FullName string `json:"full_name"`
		}
	}
	if err := json.Unmarshal(payload, &sample); err != nil {
		t.Fatal(err)
	}
	queues, idle := New(), &poller{asked: map[string]time.Time{}}
	target := github.Target{Host: github.Host{Web: "https://github.com"}, Scope: github.Scope{Owner: path.Dir(sample.Repository.FullName)}}
	source := &queueSource{queues: queues, poller: idle, tally: newTally(newCoverage(target, nil), Options{
		Labels: []string{"ubuntu-latest", "self-hosted", "k8s"}, Capacity: 1, Owns: func(string) bool { return true },
	})}
	queues.sources["ci"] = source
	queues.ledger.addPool(source.tally, time.Now())
	if status := post(t, startWebhooks(t, queues), event, mediaType, body); status != http.StatusOK {
		t.Errorf("status %d", status)
	}
	d := source.Read()
	return sampleEffect{
		queued: d.Queued, running: d.Running, runnersJob: d.Jobs["GitHub Actions 5"].Name,
		known: len(queues.ledger.jobs) > d.Queued+d.Running, polls: len(idle.asked) > 0,
	}
}

// post sends a signed delivery, and returns the status of the answer.
func post(t *testing.T, addr, event, mediaType, body string) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+addr+webhook.Path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	mac := hmac.New(sha256.New, []byte(hookSecret))
	mac.Write([]byte(body))
	request.Header.Set("Content-Type", mediaType)
	request.Header.Set("X-GitHub-Event", event)
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	return answer.StatusCode
}
