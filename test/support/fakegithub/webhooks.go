package fakegithub

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
)

const hookShards = 8

// Webhook says where and how job events are delivered. Failed deliveries are not retried.
type Webhook struct {
	URL, Secret   string // an empty URL turns deliveries off
	Form          bool   // form-encoded, GitHub's default, rather than JSON
	CheckRuns     bool   // also send check_run
	NoWorkflowJob bool

	Drop, Duplicate float64 // chances
	Delay           time.Duration
	Reorder         time.Duration // each delivery is further delayed by a random time up to this
}

// Deliveries counts webhook deliveries.
type Deliveries struct {
	Accepted, Failed, Dropped, Pending int
	LastFailure                        string
}

type hooks struct {
	Webhook
	counts Deliveries
	// A job's deliveries share a queue, so that they stay in order unless told otherwise.
	queues [hookShards][]delivery
}

type delivery struct {
	hook      Webhook
	id, event string
	payload   object
}

// SetWebhook replaces the hook. A new URL is sent a ping.
func (s *Server) SetWebhook(hook Webhook) {
	defer s.lock()()
	isNew := hook.URL != "" && hook.URL != s.hooks.URL
	s.hooks.Webhook = hook
	if isNew {
		s.emit(0, "ping", object{"zen": "Keep it simple.", "hook_id": 1})
	}
}

// Deliveries returns the counts so far.
func (s *Server) Deliveries() Deliveries {
	defer s.lock()()
	return s.hooks.counts
}

// announce sends the events for the status that a job has just reached.
func (s *Server) announce(j *job) {
	if s.hooks.URL == "" || j.shownQueued {
		return
	}
	if !s.hooks.NoWorkflowJob {
		if j.Status == Waiting {
			s.sendJobEvent(j, "workflow_job", string(Queued), s.jobJSON(j)) // a gated job is first announced as queued
		}
		s.sendJobEvent(j, "workflow_job", string(j.Status), s.jobJSON(j))
	}
	if action := map[Status]string{Queued: "created", Completed: "completed"}[j.Status]; s.hooks.CheckRuns && action != "" {
		s.sendJobEvent(j, "check_run", action, object{
			"id": j.ID, "name": j.Name, "head_sha": headSHA, "status": j.Status, "conclusion": j.conclusion(),
			"app": object{"id": 15368, "slug": "github-actions"},
		})
	}
}

func (s *Server) sendJobEvent(j *job, event, action string, subject object) {
	owner := j.run.repo.owner
	payload := object{"action": action, event: subject, "repository": s.repoJSON(j.run.repo), "sender": s.accountJSON(owner)}
	if !owner.isUser {
		payload["organization"] = object{"id": owner.id, "login": owner.login}
	}
	if owner.enterprise != "" {
		payload["enterprise"] = object{"id": 1, "slug": owner.enterprise, "name": owner.enterprise}
	}
	s.emit(j.ID, event, payload)
}

func (s *Server) emit(jobID int64, event string, payload object) {
	h := &s.hooks
	if s.chance(h.Drop) {
		h.counts.Dropped++
		return
	}
	d, shard := delivery{h.Webhook, uuid.NewString(), event, payload}, int(jobID/2%hookShards)
	push := func() {
		if h.queues[shard] = append(h.queues[shard], d); len(h.queues[shard]) == 1 {
			go s.drain(shard)
		}
	}
	for range 1 + count(s.chance(h.Duplicate)) {
		h.counts.Pending++
		if delay := h.Delay + time.Duration(s.random.Float64()*float64(h.Reorder)); delay > 0 {
			s.after(delay, push)
		} else {
			push()
		}
	}
}

func (s *Server) drain(shard int) {
	defer s.lock()()
	for h := &s.hooks; len(h.queues[shard]) > 0; h.queues[shard] = h.queues[shard][1:] {
		d := h.queues[shard][0]
		s.mu.Unlock()
		err := s.post(d)
		s.mu.Lock()
		h.counts.Pending--
		if err != nil {
			h.counts.Failed++
			h.counts.LastFailure = err.Error()
		} else {
			h.counts.Accepted++
		}
	}
}

func (s *Server) post(d delivery) error {
	body, _ := json.Marshal(d.payload)
	var contentType string
	if d.hook.Form {
		body, contentType = []byte(url.Values{"payload": {string(body)}}.Encode()), "application/x-www-form-urlencoded"
	}
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, d.hook.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", cmp.Or(contentType, "application/json"))
	req.Header.Set("User-Agent", "GitHub-Hookshot/fake")
	req.Header.Set("X-GitHub-Event", d.event)
	req.Header.Set("X-GitHub-Delivery", d.id)
	if d.hook.Secret != "" {
		req.Header.Set("X-Hub-Signature-256", "sha256="+sign(sha256.New, d.hook.Secret, body))
		req.Header.Set("X-Hub-Signature", "sha1="+sign(sha1.New, d.hook.Secret, body))
	}
	resp, err := s.hookClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("delivering %s: %s", d.event, resp.Status)
	}
	return nil
}

func sign(algorithm func() hash.Hash, secret string, body []byte) string {
	mac := hmac.New(algorithm, []byte(secret))
	mac.Write(body)
	return fmt.Sprintf("%x", mac.Sum(nil))
}
