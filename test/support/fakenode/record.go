package fakenode

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/test/support/fakerunner"
)

// maxLogBytes keeps a runner that loops from filling the memory.
const maxLogBytes = 64 << 10

// Record is what the node knows of a pod. It outlives the pod. A time is zero until it has come.
type Record struct {
	Namespace, Name string
	UID             types.UID
	// Pool is the value of the pod's pool label.
	Pool string

	FirstSeen time.Time
	// Schedulable is when the pod was first seen with no scheduling gate.
	Schedulable time.Time
	// Started is when the runner container first started.
	Started time.Time
	Removed time.Time

	// Image, Command, Args and Env are the runner container's at its last start, resolved as a kubelet does.
	Image         string
	Command, Args []string
	Env           map[string]string
	// Log is the end of the runner container's output, over all its starts.
	Log string

	// Jobs counts the jobs that the runner has acknowledged.
	Jobs int
	// Busy is true from a job's acknowledgement until the listener has finished with it.
	Busy bool
	// Listener and Worker say whether the processes Runner.Listener and Runner.Worker exist.
	Listener, Worker bool
	// PreStopBegan is when the runner container's preStop hook began.
	PreStopBegan time.Time
	// Disruption names the switch that hit this pod, if any did.
	Disruption Disruption
}

// journal guards a record, which a pod's worker and its runner both write to.
type journal struct {
	mu     sync.Mutex
	record Record
	// openJobs is 2 when a runner has its next job before the last one's worker has exited.
	openJobs int
}

func (j *journal) update(change func(*Record)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.record)
}

func (j *journal) read() Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.record
}

func (j *journal) recordStep(step fakerunner.Step) {
	j.update(func(r *Record) {
		switch step {
		case fakerunner.ListenerStarted, fakerunner.ListenerExited:
			r.Listener = step == fakerunner.ListenerStarted
		case fakerunner.WorkerStarted, fakerunner.WorkerExited:
			r.Worker = step == fakerunner.WorkerStarted
		case fakerunner.JobAcknowledged:
			r.Jobs++
			j.openJobs++
		case fakerunner.JobEnded:
			j.openJobs--
		}
		r.Busy = j.openJobs > 0
	})
}

// Write adds to the log.
func (j *journal) Write(text []byte) (int, error) {
	j.update(func(r *Record) {
		r.Log += string(text)
		r.Log = r.Log[max(0, len(r.Log)-maxLogBytes):]
	})
	return len(text), nil
}

// Record returns what the node knows of a pod, which is nothing until it has seen it.
func (n *Node) Record(pod *corev1.Pod) Record {
	n.mu.Lock()
	defer n.mu.Unlock()
	if j := n.journals[pod.UID]; j != nil {
		return j.read()
	}
	return Record{}
}

// Records returns a record of every pod that the node has seen, oldest first.
func (n *Node) Records() []Record {
	n.mu.Lock()
	records := make([]Record, 0, len(n.journals))
	for _, j := range n.journals {
		records = append(records, j.read())
	}
	n.mu.Unlock()
	slices.SortFunc(records, func(a, b Record) int { return a.FirstSeen.Compare(b.FirstSeen) })
	return records
}
