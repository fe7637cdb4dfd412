package tasks

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/times"
)

const (
	// historyDebounce is how long a change waits for others to join it.
	historyDebounce = 3 * time.Second
	// historyInterval is the least time between two writes, unless fullBatch changes are waiting.
	historyInterval = 20 * time.Second
	fullBatch       = 25
	// refusedInterval is how often a write is tried that only an administrator can make possible.
	refusedInterval = time.Minute
	// readTries is how often the history is read in vain before jobs are recorded without it.
	readTries = 5
	// lastCallInterval is how often a call is repeated while the operator waits for it to stop.
	lastCallInterval = 500 * time.Millisecond
)

// JobHistory keeps a pool's history of jobs in a ConfigMap. It holds only the changes that are not written yet, so a
// pool at rest costs no memory.
type JobHistory struct {
	// pending began to collect changes at pendingSince.
	pending      *jobs.Batch
	pendingSince time.Time
	// sent is the batch whose write has not succeeded yet. It no longer changes.
	sent   *jobs.Batch
	sentAt time.Time
	// The value is a problem that only an administrator can fix.
	write task[string, *problem.Problem]
	read  task[struct{}, jobs.History]
}

func (h *JobHistory) batch() *jobs.Batch {
	if h.pending == nil {
		h.pending = &jobs.Batch{ID: rand.Text()}
	}
	return h.pending
}

// Record takes in the jobs that have finished or were amended.
func (h *JobHistory) Record(changes jobs.Changes) {
	for _, r := range changes.Finished {
		h.batch().Add(r)
	}
	for _, r := range changes.Amended {
		h.batch().Amend(r)
	}
}

// SetRerun stores a rerun decision with the record that has the key.
func (h *JobHistory) SetRerun(key string, rerun jobs.Rerun) { h.batch().SetRerun(key, rerun) }

// Discard drops the changes that are waiting, for a pool that keeps no history.
func (h *JobHistory) Discard() { h.pending = nil }

// Problem returns why the history cannot be written.
func (h *JobHistory) Problem() *problem.Problem {
	if last := h.write.latest(); last != nil {
		return last.value
	}
	return nil
}

// Earlier starts to read what earlier operators have stored, and returns it once. One that cannot be read is empty.
func (h *JobHistory) Earlier(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner) (earlier jobs.History, done bool) {
	if last := h.read.latest(); last != nil && (last.problem == nil || last.failures >= readTries) {
		h.read = task[struct{}, jobs.History]{}
		return last.value, true
	}
	h.read.once(s, struct{}{}, func(ctx context.Context) (jobs.History, error) { return readHistory(ctx, c, gar) })
	return jobs.History{}, false
}

// AwaitEarlier is Earlier for a pool that will not be reconciled again. It tries until ctx ends.
func AwaitEarlier(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner) (earlier jobs.History) {
	_ = untilSuccess(ctx, func() (err error) { // One that cannot be read is empty.
		earlier, err = readHistory(ctx, c, gar)
		return err
	})
	return earlier
}

// readHistory returns only the errors that another try may fix.
func readHistory(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner) (jobs.History, error) {
	history, err := kube.ReadHistory(ctx, c.APIReader, gar)
	if apierrors.IsForbidden(err) || errors.Is(err, jobs.ErrUnreadable) {
		return history, nil
	}
	return history, err
}

// untilSuccess repeats a call until it succeeds or ctx ends, and returns its last error.
func untilSuccess(ctx context.Context, call func() error) (err error) {
	timeout := wait.PollUntilContextCancel(ctx, lastCallInterval, true, func(context.Context) (bool, error) {
		err = call()
		return err == nil, nil
	})
	return cmp.Or(err, timeout)
}

// Sync writes the changes in batches. A pool with none is not even read.
func (h *JobHistory) Sync(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner) {
	if h.pending != nil {
		h.pendingSince = cmp.Or(h.pendingSince, s.Now())
	}
	if h.sent != nil {
		if last := h.write.resultFor(h.sent.ID); last != nil && last.problem == nil && last.value == nil {
			h.sent = nil
		}
	}
	if h.sent == nil && h.pending != nil {
		due := h.pendingSince.Add(historyDebounce)
		if h.pending.Len() < fullBatch {
			due = times.Later(due, h.sentAt.Add(historyInterval))
		}
		if s.Now().Before(due) {
			s.EnqueueAt(due)
			return
		}
		h.sent, h.sentAt, h.pending, h.pendingSince = h.pending, s.Now(), nil, time.Time{}
	}
	if batch := h.sent; batch != nil {
		h.write.every(s, refusedInterval, batch.ID, func(ctx context.Context) (*problem.Problem, error) {
			return writeHistory(ctx, c, gar, batch)
		})
	}
}

// Flush writes what is left, and tries until ctx ends. It is for a pool that will not be reconciled again.
func (h *JobHistory) Flush(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner) error {
	if h.write.running != nil {
		select {
		case h.write.last = <-h.write.running:
			h.write.running = nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for _, batch := range []*jobs.Batch{h.sent, h.pending} {
		if batch == nil {
			continue
		}
		var refused *problem.Problem
		err := untilSuccess(ctx, func() (err error) {
			refused, err = writeHistory(ctx, c, gar, batch)
			return err
		})
		if err != nil {
			return err
		}
		if refused != nil {
			return refused
		}
	}
	return nil
}

func writeHistory(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner, batch *jobs.Batch) (*problem.Problem, error) {
	name, stored := kube.HistoryName(gar.Name), &corev1.ConfigMap{}
	err := c.GetChild(ctx, gar, name, stored)
	// The history of an earlier pool of this name went with that pool, whether or not its ConfigMap did.
	earlier := stored.BinaryData[kube.HistoryKey]
	if !metav1.IsControlledBy(stored, gar) {
		earlier = nil
	}
	switch {
	case apierrors.IsNotFound(err) && gar.DeletionTimestamp != nil:
		// The garbage collector may have taken it already, and a namespace that is being deleted refuses a new one.
		return nil, nil
	case apierrors.IsNotFound(err):
		stored.ObjectMeta, err = kube.ChildMeta(gar, name), nil
	case err == nil && !kube.Claim(gar, stored):
		return noHistory(kube.NameTaken("ConfigMap", name)), nil
	}
	if err == nil {
		var later []byte
		later, err = applyBatch(ctx, earlier, batch)
		if errors.Is(err, jobs.ErrNewerVersion) {
			return noHistory(problem.New(v1alpha1.ReasonNoJobHistory, "ConfigMap %q was written by a later release.", name).
				WithFix("Upgrade the operator again, or delete the ConfigMap.")), nil
		}
		if err == nil && later != nil {
			stored.BinaryData = map[string][]byte{kube.HistoryKey: later}
			err = c.Save(ctx, stored)
		}
	}
	if !apierrors.IsForbidden(err) && !kube.Refused(err) {
		return nil, err
	}
	cause := kube.CallFailed("write ConfigMap "+name, err)
	if !kube.LacksPermission(err) {
		cause = cause.WithFix("Exempt it from the quota or policy that refuses it, or run the operator with --job-history=false.")
	}
	return noHistory(cause), nil
}

// applyBatch returns the stored history with the batch applied, or nil if it has been.
func applyBatch(ctx context.Context, earlier []byte, batch *jobs.Batch) ([]byte, error) {
	kube.HistoryMemory.Lock()
	defer kube.HistoryMemory.Unlock()
	history, err := jobs.Decode(earlier)
	switch {
	case errors.Is(err, jobs.ErrNewerVersion):
		return nil, err
	case err != nil && earlier != nil:
		logr.FromContextOrDiscard(ctx).Info("Replacing a history of jobs that cannot be read", "reason", err.Error())
	case history.Batch == batch.ID:
		return nil, nil
	}
	history.Apply(batch)
	return history.Encode()
}

func noHistory(cause *problem.Problem) *problem.Problem {
	return problem.New(v1alpha1.ReasonNoJobHistory, "Finished jobs are logged, but \"kubectl gar jobs\" does not show them. %s", cause.Message).
		WithFix("%s", cause.Fix)
}
