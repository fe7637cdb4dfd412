package queue

import (
	"cmp"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/times"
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

// apiLag is how far the REST API may trail what has happened.
const apiLag = 30 * time.Second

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
	details    jobDetails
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
	j.observedAt = times.Later(j.observedAt, o.at)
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

// set replaces the job's state and details.
func (j *job) set(state jobState, d github.WorkflowJob, now time.Time) {
	d.RunnerName = cmp.Or(d.RunnerName, j.details.RunnerName)
	if state < jobRunning {
		d.RunnerName = ""
	}
	if state == jobQueued && j.state != jobQueued {
		j.queuedAt = now
	}
	j.details, j.state, j.presumedFinished = detailsOf(d), state, false
	if state == jobFinished {
		j.finishedAt = now
	}
}
