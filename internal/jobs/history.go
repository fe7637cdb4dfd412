package jobs

import (
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/times"
)

// MaxRecords is how many records a history holds.
const MaxRecords = 500

// shares says how many records of each kind are safe from the others, so that a flood of successes pushes out no
// failure. A kind that leaves its share unused lends it.
var shares = [...]int{ordinary: 100, failed: 200, lost: 200}

const (
	ordinary = iota
	failed
	lost
)

func kindOf(r *Record) int {
	switch {
	// A provisional record may yet become a loss.
	case r.Result == Lost, r.Provisional:
		return lost
	case r.Result == Failed:
		return failed
	default:
		return ordinary
	}
}

// History is what a pool keeps of its jobs. It is for display: whoever may write a ConfigMap can change it.
type History struct {
	// Records are in the order in which the jobs ended.
	Records []Record `json:"records"`
	// DroppedUntil is the end of the latest job whose record was dropped. Every later job is still there.
	DroppedUntil time.Time `json:"droppedUntil,omitzero"`
	// Usage counts every job, whether or not its record was dropped.
	Usage Usage `json:"usage"`
	// Batch is the ID of the last batch that was applied.
	Batch string `json:"batch,omitempty"`
}

// Batch is the changes to a history that one write makes. It is bounded like a history, however long writes fail.
type Batch struct {
	// ID keeps a write that is repeated, because it got no answer, from counting its jobs twice.
	ID    string
	added History
	// count is that of the changes, dropped or not.
	count   int
	updates []update
}

// update changes a record that may be in the history already.
type update struct {
	key     string
	amended *Record
	rerun   *Rerun
}

// Len counts the changes.
func (b *Batch) Len() int { return b.count }

// Add adds a finished job.
func (b *Batch) Add(r Record) {
	b.count++
	b.added.Usage.add(&r)
	// Trimming in steps keeps the cost of a record constant.
	if b.added.Records = append(b.added.Records, r); len(b.added.Records) >= 2*MaxRecords {
		b.added.trim(MaxRecords)
	}
}

// Amend adds a later report of the job that has r's Key.
func (b *Batch) Amend(r Record) { b.update(update{key: r.Key, amended: &r}) }

// SetRerun sets the rerun decision of the job that has the key, if the history still holds it.
func (b *Batch) SetRerun(key string, rerun Rerun) {
	b.update(update{key: key, rerun: new(rerun.plain())})
}

func (b *Batch) update(u update) {
	b.count++
	if b.updates = append(b.updates, u); len(b.updates) > 2*MaxRecords {
		b.updates = slices.Delete(b.updates, 0, MaxRecords/2)
	}
}

// Apply makes a batch's changes, unless they are the last ones made. It does not change the batch.
func (h *History) Apply(b *Batch) {
	if b.ID != "" && h.Batch == b.ID {
		return
	}
	h.Batch = b.ID
	h.Usage.merge(&b.added.Usage)
	h.dropped(b.added.DroppedUntil)
	index := make(map[string]int, len(h.Records))
	for i := range h.Records {
		index[h.Records[i].Key] = i
	}
	for _, r := range b.added.Records {
		if _, known := index[r.Key]; !known {
			index[r.Key], h.Records = len(h.Records), append(h.Records, r)
		}
	}
	for _, u := range b.updates {
		switch i, known := index[u.key]; {
		case known && u.rerun != nil:
			h.Records[i].Rerun = u.rerun
		case known:
			h.Records[i].amend(u.amended)
		}
	}
	h.trim(MaxRecords)
}

// trim drops the oldest records of the kinds that are over their share, until limit are left.
func (h *History) trim(limit int) {
	slices.SortStableFunc(h.Records, byEnd)
	var counts, drop [len(shares)]int
	for i := range h.Records {
		counts[kindOf(&h.Records[i])]++
	}
	excess := max(0, len(h.Records)-limit)
	for kind, share := range shares {
		drop[kind] = min(excess, max(0, counts[kind]-share*limit/MaxRecords))
		excess -= drop[kind]
	}
	h.Records = slices.DeleteFunc(h.Records, func(r Record) bool {
		kind := kindOf(&r)
		if drop[kind]--; drop[kind] < 0 {
			return false
		}
		h.dropped(r.EndedAt)
		return true
	})
}

func (h *History) dropped(end time.Time) {
	h.DroppedUntil = times.Later(h.DroppedUntil, end)
}

// With returns the records and the jobs that pods show as running, each job once. A pod can stay marked after its job,
// above all on a lost node, so a record takes precedence unless it is provisional.
func (h *History) With(running []Record) []Record {
	all := slices.Clone(h.Records)
	for _, job := range running {
		switch i := slices.IndexFunc(h.Records, func(r Record) bool { return r.Pod == job.Pod && job.isAnnotationOf(r) }); {
		case i < 0:
			all = append(all, job)
		case all[i].Provisional:
			all[i] = job
		}
	}
	return all
}
