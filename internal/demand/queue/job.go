package queue

import (
	"container/list"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
)

// jobState is how far a job has come. A job moves down this list, and both ways between waiting and queued.
type jobState int

const (
	jobUnknown jobState = iota
	// jobWaiting is held by an approval or a concurrency group, so it is not demand.
	jobWaiting
	jobQueued
	jobRunning
	jobFinished
)

const (
	// apiLag is how far the REST API may trail a delivery.
	apiLag = 30 * time.Second

	maxJobLabelBytes  = 4096
	maxHeldDeliveries = 8
)

func stateOfStatus(status string) jobState {
	switch status {
	case "waiting", "requested", "pending":
		return jobWaiting
	case "queued":
		return jobQueued
	case "in_progress":
		return jobRunning
	case "completed":
		return jobFinished
	default:
		return jobUnknown
	}
}

// stateOfDelivery reconciles action and status, which can differ: a gated job is "queued" with the status "waiting".
func stateOfDelivery(action, status string) jobState {
	byAction, byStatus := stateOfStatus(action), stateOfStatus(status)
	if min(byAction, byStatus) == jobWaiting && max(byAction, byStatus) == jobQueued {
		return jobWaiting
	}
	return max(byAction, byStatus)
}

// sighting is what one delivery or one poll says about a job.
type sighting struct {
	job   github.WorkflowJob
	state jobState
	// at is when the delivery arrived, or when the poll's request began.
	at        time.Time
	delivered bool
	// deliveryID is the same for a delivery and its duplicates.
	deliveryID string
	// announces marks the action "queued", which a gated job sends twice: when it is made and when it is let through.
	announces bool
}

// trackedJob is all that is known of one job.
type trackedJob struct {
	// facts has its labels in lower case, and no runner until the job has started.
	facts      github.WorkflowJob
	repository *trackedRepository
	state      jobState
	// presumed is set on a job that counts as finished only because GitHub stopped listing it.
	presumed bool
	gate     gateHistory

	seenAt      time.Time
	deliveredAt time.Time
	finishedAt  time.Time

	// holder is the pool that counts the job, and backlog is where it keeps a queued one.
	holder  *tally
	backlog *backlog
	// entry is the job's place in its backlog or, with no holder, among the ledger's spare jobs.
	entry *list.Element
	// formerPool held the job until it was closed, at orphanedAt.
	formerPool string
	orphanedAt time.Time
}

// gateHistory puts the deliveries queued, waiting, queued in order. They carry no time or number that would.
type gateHistory struct {
	deliveries    []uint64
	announcements int
	wasQueued     bool
	passed        bool
}

var deliverySeed = maphash.MakeSeed()

// isNew records a delivery, and reports whether it is the first with its id.
func (g *gateHistory) isNew(deliveryID string) bool {
	id := maphash.String(deliverySeed, deliveryID)
	if deliveryID != "" && slices.Contains(g.deliveries, id) {
		return false
	}
	if len(g.deliveries) < maxHeldDeliveries {
		g.deliveries = append(g.deliveries, id)
	}
	return true
}

// after returns the state of a job that has not started, once a delivery is added to its history. Where the
// history can be read both ways, the job counts as queued: a spare runner costs less than a job that waits.
func (g *gateHistory) after(current jobState, s sighting) jobState {
	if !g.isNew(s.deliveryID) {
		return current
	}
	if s.announces {
		g.announcements++
	}
	g.wasQueued = g.wasQueued || s.state == jobQueued
	g.passed = g.passed || g.wasQueued && g.announcements > 1 || current == jobWaiting && s.state == jobQueued
	if g.passed {
		return jobQueued
	}
	return s.state
}

// weigh takes note of a sighting. If that replaces what was known, it returns the job's new state.
func (j *trackedJob) weigh(s sighting) (state jobState, news bool) {
	state = s.state
	switch {
	case !s.delivered:
		news = j.weighPoll(s)
	case max(s.state, j.state) > jobQueued:
		news = j.isAdvancedBy(s)
	default:
		state = j.gate.after(j.state, s)
		news = state != j.state
	}
	if s.delivered {
		j.deliveredAt = s.at
	}
	if s.at.After(j.seenAt) {
		j.seenAt = s.at
	}
	return state, news
}

func (j *trackedJob) weighPoll(s sighting) bool {
	switch {
	case j.isAdvancedBy(s):
		return true
	case !s.at.After(j.seenAt) && j.state != jobUnknown:
		return false
	case j.state == jobFinished:
		return j.presumed
	case j.state == jobRunning:
		// GitHub hands a job out again when its runner never begins it.
		differs := s.state != jobRunning || s.job.RunnerName != j.facts.RunnerName
		return differs && s.at.Sub(j.deliveredAt) > apiLag
	case s.state == j.state:
		return false
	default:
		j.gate = gateHistory{deliveries: j.gate.deliveries, passed: j.state == jobWaiting}
		return true
	}
}

// isAdvancedBy reports whether s shows a start, an end or a runner that was not known. That is news at any age.
func (j *trackedJob) isAdvancedBy(s sighting) bool {
	switch {
	case s.state < jobRunning:
		return false
	case s.state == j.state:
		return j.presumed || j.facts.RunnerName == "" && s.job.RunnerName != ""
	default:
		return s.state > j.state
	}
}

// adopt makes a sighting the job's state.
func (j *trackedJob) adopt(s sighting, now time.Time) {
	facts := s.job
	facts.Repository, facts.Status = j.repository.name, ""
	facts.Name, facts.Workflow, facts.URL = demand.ClipText(facts.Name), demand.ClipText(facts.Workflow), demand.ClipText(facts.URL)
	facts.RunnerName, facts.Labels = demand.ClipText(facts.RunnerName), foldLabels(facts.Labels)
	switch {
	case s.state < jobRunning:
		facts.RunnerName = ""
	case facts.RunnerName == "":
		facts.RunnerName = j.facts.RunnerName
	}
	j.facts, j.state, j.presumed = facts, s.state, false
	if s.state == jobFinished {
		j.finishedAt = now
	}
}

// foldLabels returns labels in lower case, or none if they are too long to keep.
func foldLabels(labels []string) []string {
	var folded []string
	size := 0
	for _, label := range labels {
		if size += len(label) + 1; size > maxJobLabelBytes {
			return nil
		}
		folded = append(folded, strings.ToLower(label))
	}
	return folded
}
