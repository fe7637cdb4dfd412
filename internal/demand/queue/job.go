package queue

import (
	"cmp"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/demand/webhook"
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

// states maps the statuses of jobs and the actions of deliveries.
var states = map[string]jobState{
	"waiting": jobWaiting, "requested": jobWaiting, "pending": jobWaiting,
	"queued": jobQueued, "in_progress": jobRunning, "completed": jobFinished,
}

const (
	// apiLag is how far the REST API may trail what has happened.
	apiLag           = 30 * time.Second
	maxJobLabelBytes = 4096
)

// observation is what one delivery or one poll says about a job.
type observation struct {
	details github.WorkflowJob
	state   jobState
	// at is when the delivery arrived, or when the poll's request began.
	at time.Time
	// delivery is nil for a poll.
	delivery *webhook.Delivery
}

// job is all that is known of one job.
type job struct {
	// details has its labels in lower case, and no runner until the job has started.
	details    github.WorkflowJob
	repository *repository
	state      jobState
	// presumedFinished is set if the job counts as finished only because GitHub stopped listing it or its run.
	presumedFinished bool
	approval         approvalHistory
	listing          listing
	// endShown is set once a pool has been shown that the job has finished.
	endShown bool

	observedAt, deliveredAt, finishedAt time.Time
	// queuedAt is when the job was first seen queued. GitHub's own time includes any wait for an approval.
	queuedAt       time.Time
	loggedUnserved bool
	assignment
}

// observe reports whether o replaces what was known of the job, and with which state.
func (j *job) observe(o observation) (state jobState, changed bool) {
	state = o.state
	switch {
	case o.delivery == nil:
		changed = j.acceptPoll(o)
	case max(o.state, j.state) > jobQueued:
		changed = j.isAdvancedBy(o)
	default:
		state = j.approval.add(j.state, o)
		changed = state != j.state
	}
	if o.delivery != nil {
		j.deliveredAt = o.at
	}
	if o.at.After(j.observedAt) {
		j.observedAt = o.at
	}
	return state, changed
}

func (j *job) acceptPoll(o observation) bool {
	switch {
	case j.isAdvancedBy(o):
		return true
	case !o.at.After(j.observedAt) && j.state != jobUnknown:
		return false
	case j.state == jobFinished:
		return j.presumedFinished
	case j.state == jobRunning:
		// GitHub queues a job again when its runner never begins it.
		differs := o.state != jobRunning || o.details.RunnerName != j.details.RunnerName
		return differs && o.at.Sub(j.deliveredAt) > apiLag
	case o.state == j.state:
		return false
	default:
		j.approval = approvalHistory{deliveryIDs: j.approval.deliveryIDs, approved: j.state == jobWaiting}
		return true
	}
}

// isAdvancedBy reports whether o shows a start, an end or a runner that was not known. That holds however old o is.
func (j *job) isAdvancedBy(o observation) bool {
	switch {
	case o.state < jobRunning:
		return false
	case o.state == j.state:
		return j.presumedFinished || j.details.RunnerName == "" && o.details.RunnerName != ""
	default:
		return o.state > j.state
	}
}

// set replaces the job's state and details. It bounds their size, since they are untrusted.
func (j *job) set(state jobState, d github.WorkflowJob, now time.Time) {
	d.Status, d.Conclusion, d.Labels = "", demand.ClipText(d.Conclusion), lowerLabels(d.Labels)
	d.Name, d.Workflow, d.URL = demand.ClipText(d.Name), demand.ClipText(d.Workflow), demand.ClipText(d.URL)
	d.RunnerName = cmp.Or(demand.ClipText(d.RunnerName), j.details.RunnerName)
	if state < jobRunning {
		d.RunnerName = ""
	}
	if state == jobQueued && j.state != jobQueued {
		j.queuedAt = now
	}
	j.details, j.state, j.presumedFinished = d, state, false
	if state == jobFinished {
		j.finishedAt = now
	}
}

// lowerLabels returns labels in lower case, or none if they are too long to keep.
func lowerLabels(labels []string) (lower []string) {
	size := 0
	for _, label := range labels {
		if size += len(label) + 1; size > maxJobLabelBytes {
			return nil
		}
		lower = append(lower, strings.ToLower(label))
	}
	return lower
}
