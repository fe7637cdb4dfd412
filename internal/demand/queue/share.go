package queue

import (
	"cmp"
	"container/list"
	"slices"
	"strings"
)

// backlog holds those of a pool's queued jobs that fit the same pools. Any of them may move where one may, so
// sharing jobs out takes time by the number of pools, not of jobs.
type backlog struct {
	key string
	// fitting is in order of preference.
	fitting []*tally
	jobs    list.List
}

// room is how well a pool can serve a job. Less is better.
type room int

const (
	hasRoom room = iota
	isFull
	isShutOut
	isStopped
)

// roomFor returns the pool's room if it had extra more jobs.
func (t *tally) roomFor(extra int) room {
	switch {
	case t.capacity <= 0:
		return isStopped
	case t.shutOut:
		return isShutOut
	case t.queued+len(t.running)+extra > t.capacity:
		return isFull
	default:
		return hasRoom
	}
}

// byPreference leaves general pools free for the jobs that only they can take.
func byPreference(a, b *tally) int {
	return cmp.Or(
		cmp.Compare(a.coverage.breadth(), b.coverage.breadth()),
		cmp.Compare(len(a.labels), len(b.labels)),
		strings.Compare(a.name, b.name),
	)
}

// roomiest returns the first of the pools with the most room.
func roomiest(pools []*tally) *tally {
	return slices.MinFunc(pools, func(a, b *tally) int { return cmp.Compare(a.roomFor(1), b.roomFor(1)) })
}

// backlogKey is equal for equal sets of pools.
func backlogKey(fitting []*tally) string {
	var key strings.Builder
	for _, t := range fitting {
		key.WriteString(t.name)
		key.WriteByte(' ')
	}
	return key.String()
}

func (t *tally) enqueue(j *trackedJob, key string, fitting []*tally) {
	b := t.backlogs[key]
	if b == nil {
		b = &backlog{key: key, fitting: fitting}
		t.backlogs[key] = b
	}
	j.holder, j.backlog, j.entry = t, b, b.jobs.PushBack(j)
	t.queued++
}

func (t *tally) dequeue(j *trackedJob) {
	j.backlog.jobs.Remove(j.entry)
	if j.backlog.jobs.Len() == 0 {
		delete(t.backlogs, j.backlog.key)
	}
	j.holder, j.backlog, j.entry = nil, nil, nil
	t.queued--
}

// shareOverflow moves the jobs that a pool cannot serve to pools that can. A pool within its capacity keeps its
// jobs, since it has started pods for them.
func shareOverflow(pools []*tally) {
	for moved := true; moved; {
		moved = false
		for _, t := range pools {
			for t.passOneOn() {
				moved = true
			}
		}
	}
}

func (t *tally) passOneOn() bool {
	own := t.roomFor(0)
	if own == hasRoom {
		return false
	}
	var movable *backlog
	for _, b := range t.backlogs {
		if roomiest(b.fitting).roomFor(1) < own && (movable == nil || b.key < movable.key) {
			movable = b
		}
	}
	if movable == nil {
		return false
	}
	target, newest := roomiest(movable.fitting), movable.jobs.Back().Value.(*trackedJob)
	t.dequeue(newest)
	target.enqueue(newest, movable.key, movable.fitting)
	return true
}
