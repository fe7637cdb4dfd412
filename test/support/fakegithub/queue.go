package fakegithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	maxBatch    = 50
	jobMessages = "RunnerScaleSetJobMessages"

	jobAvailable = "JobAvailable"
	jobAssigned  = "JobAssigned"
	jobStarted   = "JobStarted"
	jobCompleted = "JobCompleted"
)

// messageQueue holds what a scale set's listener has not acknowledged. It belongs to the set, not to a session.
type messageQueue struct {
	messages []*message // only the first is delivered
	events   []object   // not yet part of a message
}

type message struct {
	id         int64
	kind, body string
	events     int
	assigns    bool        // it holds a JobAssigned
	statistics *Statistics // as last delivered
}

func (q *messageQueue) isEmpty() bool { return len(q.messages)+len(q.events) == 0 }

func (q *messageQueue) unacknowledged() int {
	n := len(q.events)
	for _, m := range q.messages {
		n += max(m.events, 1)
	}
	return n
}

// SendMessage queues a message with any type and body, such as one that no client can read. Like every message, it
// is delivered until it is acknowledged. An empty type is that of job messages. It reports whether the set exists.
func (s *Server) SendMessage(setID int64, messageType, body string) bool {
	return s.withSet(setID, func(set *scaleSet) {
		if messageType == "" {
			messageType = jobMessages
		}
		set.push(&message{kind: messageType, body: body})
		set.wakePolls()
	})
}

// OverstateAssignedJobs makes a set's statistics count n jobs that never come, until it is called with 0, and sends
// the new statistics. ScaleSet.Statistics stays true. It reports whether the set exists.
func (s *Server) OverstateAssignedJobs(setID int64, n int) bool {
	return s.withSet(setID, func(set *scaleSet) { set.overstated = n }) && s.SendMessage(setID, "", "[]")
}

func (set *scaleSet) push(m *message) {
	set.lastMessageID++
	m.id = set.lastMessageID
	set.queue.messages = append(set.queue.messages, m)
}

func (set *scaleSet) wakePolls() {
	if set.session != nil {
		set.session.wake()
	}
}

// publish queues an event about a job for the job's scale set.
func (s *Server) publish(j *job, kind string) {
	set := j.set
	if s.settings.QueueEndsWithSession && set.session == nil {
		return
	}
	set.queue.events = append(set.queue.events, s.eventJSON(j, kind))
	late := kind == jobStarted && !s.settings.PromptJobStarted || kind == jobCompleted && s.settings.LateJobCompleted
	if !late {
		set.wakePolls()
	}
}

func (s *Server) eventJSON(j *job, kind string) object {
	event := object{
		"messageType": kind, "runnerRequestId": 0, "jobId": fmt.Sprintf("00000000-0000-5000-8000-%012d", j.ID),
		"ownerName": j.run.repo.owner.login, "repositoryName": j.run.repo.name, "workflowRunId": j.RunID,
		"jobWorkflowRef": fmt.Sprintf("%s/.github/workflows/%s.yml@refs/heads/main", j.Repository, j.Workflow),
		"jobDisplayName": j.Name, "eventName": "push", "requestLabels": j.Labels,
	}
	if s.settings.RequireAcquire {
		event["runnerRequestId"] = j.ID
	}
	var queued time.Time
	if s.settings.QueueTimeSet {
		queued = j.QueuedAt
	}
	for name, t := range map[string]time.Time{
		"queueTime": queued, "scaleSetAssignTime": j.assigned, "runnerAssignTime": j.StartedAt, "finishTime": j.CompletedAt,
	} {
		if event[name] = t; !t.IsZero() {
			event[name] = s.onClock(t)
		}
	}
	if j.RunnerID != 0 {
		event["runnerId"], event["runnerName"] = j.RunnerID, j.RunnerName
	}
	if kind == jobCompleted {
		switch j.Outcome {
		case Succeeded:
			event["result"] = "succeeded"
		case "", Cancelled:
			event["result"] = "canceled"
		default:
			event["result"] = "failed"
		}
	}
	return event
}

// poll is the one handler that releases the lock, while it waits.
func (s *Server) poll(c *call, set *scaleSet) reply {
	capacity, err := strconv.Atoi(c.Header.Get("X-ScaleSetMaxCapacity"))
	if err != nil || capacity < 0 {
		return badArgument("X-ScaleSetMaxCapacity")
	}
	set.Capacity = capacity
	s.fill(set)
	held := set.session
	held.polls++
	defer func() { held.polls, held.lastSeen = held.polls-1, time.Now() }()
	timeout := time.NewTimer(s.settings.PollTimeout)
	defer timeout.Stop()
	for set.queue.isEmpty() {
		changed, over := held.changed, true
		s.mu.Unlock()
		select {
		case <-changed:
			over = false
		case <-timeout.C:
		case <-c.Context().Done():
		}
		s.mu.Lock()
		if over {
			return reply{status: http.StatusAccepted}
		}
		if still, refusal := s.queueOf(c); still == nil {
			return refusal
		}
	}
	m := set.nextMessage()
	switch {
	case m.assigns && s.settings.ZeroStatisticsBesideAssigned:
		m.statistics = &Statistics{}
	case m.statistics == nil || !s.settings.StaleReplayedStatistics:
		m.statistics = new(set.reportedStatistics())
	}
	return reply{http.StatusOK, object{"messageId": m.id, "messageType": m.kind, "statistics": *m.statistics, "body": m.body}}
}

func (set *scaleSet) nextMessage() *message {
	q := &set.queue
	if len(q.messages) == 0 {
		n := min(len(q.events), maxBatch)
		body, _ := json.Marshal(q.events[:n])
		assigns := slices.ContainsFunc(q.events[:n], func(e object) bool { return e["messageType"] == jobAssigned })
		set.push(&message{kind: jobMessages, body: string(body), events: n, assigns: assigns})
		q.events = q.events[n:]
	}
	return q.messages[0]
}

func (s *Server) acknowledge(c *call, set *scaleSet) reply {
	set.queue.messages = slices.DeleteFunc(set.queue.messages, func(m *message) bool { return m.id == c.id("message") })
	return reply{status: http.StatusNoContent}
}
