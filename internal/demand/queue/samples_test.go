package queue

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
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
	queues, idle := New(), &poller{earlyPolls: newEarlyAllowance(), requestedAt: map[string]time.Time{}}
	target := github.Target{Host: github.Host{Web: "https://github.com"}, Scope: github.Scope{Owner: path.Dir(sample.Repository.FullName)}}
	source := newSource(queues, target, Options{
		Labels: []string{"ubuntu-latest", "self-hosted", "k8s"}, Capacity: 1, Owns: func(string) bool { return true },
	})
	source.poller, queues.sources["ci"] = idle, source
	queues.store.addPool(source.pool, time.Now())
	if status := post(webhookHandler(t, queues), event, mediaType, body); status != http.StatusOK {
		t.Errorf("status %d", status)
	}
	d := source.Read()
	return sampleEffect{
		queued: d.Queued, running: d.Running, runnersJob: d.Jobs["GitHub Actions 5"].Name,
		known: len(queues.store.jobs) > d.Queued+d.Running, polls: len(idle.requestedAt) > 0,
	}
}

// post sends a signed delivery, and returns the status of the answer.
func post(handler http.Handler, event, mediaType, body string) int {
	request := httptest.NewRequest(http.MethodPost, webhook.Path, strings.NewReader(body))
	mac := hmac.New(sha256.New, []byte(hookSecret))
	mac.Write([]byte(body))
	request.Header.Set("Content-Type", mediaType)
	request.Header.Set("X-GitHub-Event", event)
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, request)
	return answer.Code
}
