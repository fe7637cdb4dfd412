package jobs

import (
	"hash/maphash"
	"slices"
	"time"
)

const (
	// maxFinal is how many entries a generation holds. A job takes two, and a source shows at most 50,000 jobs.
	maxFinal = 100_000
	// maxAmendable is how many pods may have records that wait for the source.
	maxAmendable = 2_000
)

var seed = maphash.MakeSeed()

// recordedJobs remembers which jobs have a record, because a source reports a job more than once.
type recordedJobs struct {
	// final and older are two generations of the jobs to which a source can add nothing. Hashes keep them small.
	final, older map[uint64]struct{}
	rotatedAt    time.Time
	// amendable holds, by pod, the records whose names or result the source may yet give.
	amendable map[string][]amendable
	sweptAt   time.Time
}

type amendable struct {
	Record
	expires time.Time
	// inherited records come from the history, so their content is not passed on.
	inherited bool
}

func hashOf(pod, id string) uint64 { return maphash.Comparable(seed, [2]string{pod, PlainText(id)}) }

// add remembers a record. One that the source has not settled is kept whole, if there is a source.
func (s *recordedJobs) add(r Record, hasSource bool, now time.Time) {
	s.put(amendable{Record: r, expires: now.Add(rememberFor)}, hasSource)
}

func (s *recordedJobs) inherit(r Record, now time.Time) {
	s.put(amendable{Record: r, expires: now.Add(rememberFor), inherited: true}, now.Sub(r.EndedAt) < rememberFor)
}

func (s *recordedJobs) put(a amendable, mayChange bool) {
	if settled := a.ID != "" && a.Result != Lost && a.Result != Unknown; settled || !mayChange || len(s.amendable) >= maxAmendable {
		s.markFinal(a.Pod, a.ID)
		return
	}
	if s.amendable == nil {
		s.amendable = map[string][]amendable{}
	}
	s.amendable[a.Pod] = append(s.amendable[a.Pod], a)
}

func (s *recordedJobs) markFinal(pod, id string) {
	if id == "" {
		return
	}
	if len(s.final) >= maxFinal {
		s.final, s.older = nil, s.final
	}
	if s.final == nil {
		s.final = map[uint64]struct{}{}
	}
	s.final[hashOf(pod, id)], s.final[hashOf("", id)] = struct{}{}, struct{}{}
}

// isFinal reports whether a job has a record that nothing can change. Asking keeps it remembered.
func (s *recordedJobs) isFinal(pod, id string) bool {
	hash := hashOf(pod, id)
	_, found := s.final[hash]
	if !found {
		if _, found = s.older[hash]; found {
			s.markFinal(pod, id)
		}
	}
	return found
}

func (s *recordedJobs) ranAnywhere(id string) bool { return s.isFinal("", id) }

// amend looks for the record of a job that the source has named, and returns it if the report changes it.
func (s *recordedJobs) amend(report *Record, restarts int) (amended *Record, found bool) {
	records := s.amendable[report.Pod]
	i := slices.IndexFunc(records, func(a amendable) bool { return a.ID == PlainText(report.ID) })
	if i < 0 {
		i = slices.IndexFunc(records, func(a amendable) bool { return a.ID == "" && a.mayBe(report, restarts) })
	}
	if i < 0 {
		return nil, false
	}
	known, later := &records[i], report.Plain()
	before := known.Record
	if known.amend(&later); known.Record == before {
		return nil, true
	}
	if known.inherited {
		later.Key = known.Key
		return &later, true
	}
	return new(known.Record), true
}

// expire forgets what is older than rememberFor, or up to twice that.
func (s *recordedJobs) expire(now time.Time) {
	if now.Sub(s.rotatedAt) >= rememberFor {
		s.final, s.older, s.rotatedAt = nil, s.final, now
	}
	if now.Sub(s.sweptAt) < time.Minute {
		return
	}
	s.sweptAt = now
	for pod, records := range s.amendable {
		for len(records) > 0 && now.After(records[0].expires) {
			s.markFinal(pod, records[0].ID)
			records = records[1:]
		}
		if s.amendable[pod] = records; len(records) == 0 {
			delete(s.amendable, pod)
		}
	}
}
