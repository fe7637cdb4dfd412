package controllers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redhat-cop/operator-utils/pkg/util/apis"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

const (
	// statusDebounce is how long a change waits for others to join it. It also keeps the write out of a start's way.
	statusDebounce = 200 * time.Millisecond
	// statusInterval is the least time between two writes, so that a burst of jobs costs only a few.
	statusInterval = time.Second
	// maxCountInterval is what that interval grows to while only the counts keep changing.
	maxCountInterval = 5 * time.Second
	// maxOverloadDelay is how long a change of counts alone waits for an overload to pass.
	maxOverloadDelay = 30 * time.Second
)

var statusRetry = backoff.Backoff{Base: statusInterval, Max: 30 * time.Second}

type poolStatus = v1alpha1.GithubActionRunnerStatus

// statusClient is ReconcilerBase's client. ReconcilerBase updates the status on every reconcile, with new transition
// times, and fails on a conflict. This client hands that update to the pool's statusWriter instead.
type statusClient struct {
	client.Client
	pools *poolRegistry
}

func (c statusClient) Status() client.SubResourceWriter {
	return statusUpdater{c.Client.Status(), c.pools}
}

type statusUpdater struct {
	client.SubResourceWriter
	pools *poolRegistry
}

// Update must be called from the pool's reconcile.
func (u statusUpdater) Update(_ context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	gar, isPool := object.(*v1alpha1.GithubActionRunner)
	p := u.pools.get(client.ObjectKeyFromObject(object))
	if !isPool || p == nil {
		return fmt.Errorf("writing the status of %T outside a pool's reconcile", object)
	}
	p.status.write(u.SubResourceWriter, gar)
	return nil
}

// statusWriter writes one pool's status in the background, when it has changed. No decision depends on the write.
type statusWriter struct {
	scheduler *tasks.Scheduler
	// inFlight is nil unless a write is.
	inFlight chan statusResult

	// sent is the last status written, and stored is what the API server kept of it: an old CRD prunes our fields.
	sent, stored   *poolStatus
	storedRevision uint64
	// changedAt is when the status first differed from sent.
	changedAt time.Time
	// sentAt is the time of the last write, and countInterval is how long after it a change of counts alone waits.
	sentAt        time.Time
	countInterval time.Duration
	load          load

	notBefore time.Time
	failures  int
	// problem is set while writes keep failing.
	problem *problem.Problem
}

type statusResult struct {
	sent   *poolStatus
	stored *v1alpha1.GithubActionRunner
	err    error
}

// observe takes in the result of the last write, the status in the cache, and the load on the API server.
func (w *statusWriter) observe(cached *v1alpha1.GithubActionRunner, current load) {
	w.load = current
	select {
	case result := <-w.inFlight:
		w.finish(string(cached.UID), result)
	default:
	}
	if w.sent == nil || kube.Revision(cached) >= w.storedRevision && !equality.Semantic.DeepEqual(&cached.Status, w.stored) {
		// This is the first reconcile, or somebody else has written the status.
		w.sent, w.stored = &cached.Status, &cached.Status
	}
}

func (w *statusWriter) finish(jitterKey string, result statusResult) {
	if w.inFlight = nil; result.err != nil {
		w.onFailure(jitterKey, result.err)
		return
	}
	w.sent, w.stored, w.storedRevision = result.sent, &result.stored.Status, kube.Revision(result.stored)
	w.changedAt, w.failures, w.problem = time.Time{}, 0, nil
}

// await takes in the result of a write in flight, unless that takes longer than the timeout. The pool must be closed.
func (w *statusWriter) await(jitterKey string, timeout time.Duration) {
	if w.inFlight == nil {
		return
	}
	select {
	case result := <-w.inFlight:
		w.finish(jitterKey, result)
	case <-time.After(timeout):
	}
}

// write starts to write gar's status, if it has changed and is due. The reconcile after a write in flight calls it again.
func (w *statusWriter) write(writer client.SubResourceWriter, gar *v1alpha1.GithubActionRunner) {
	if w.inFlight != nil {
		return
	}
	now := w.scheduler.Now()
	status := mergeStatus(w.sent, gar.Status, now)
	if equality.Semantic.DeepEqual(status, w.sent) {
		w.changedAt = time.Time{}
		return
	}
	w.changedAt = cmp.Or(w.changedAt, now)
	if due := w.due(status); now.Before(due) {
		w.scheduler.EnqueueAt(due)
		return
	}

	if now.Sub(w.sentAt) > 2*maxCountInterval {
		w.countInterval = 0
	}
	w.sentAt, w.notBefore, w.countInterval = now, now.Add(statusInterval), min(w.countInterval+statusInterval/2, maxCountInterval)
	done := make(chan statusResult, 1)
	w.inFlight = done
	w.scheduler.Go(func(ctx context.Context) {
		stored, err := patchStatus(ctx, writer, gar, status)
		done <- statusResult{status, stored, err}
	})
}

// due returns when a changed status may be written.
func (w *statusWriter) due(status *poolStatus) time.Time {
	times := []time.Time{w.notBefore, w.changedAt.Add(statusDebounce)}
	// A restart would lose a rerun that is not stored yet.
	sameReruns := equality.Semantic.DeepEqual(status.Hints.Known().Reruns, w.sent.Hints.Known().Reruns)
	if status.ObservedGeneration == w.sent.ObservedGeneration && sameReruns && slices.EqualFunc(status.Conditions, w.sent.Conditions, onlyCountsChanged) {
		after := func(end time.Time, atMost time.Duration) time.Time {
			return w.changedAt.Add(min(end.Sub(w.changedAt), atMost))
		}
		times = append(times, w.sentAt.Add(w.countInterval),
			after(w.load.burstUntil, maxCountInterval), after(w.load.overloadedUntil, maxOverloadDelay))
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// onlyCountsChanged is true if a condition says no more than the counts do, such as that a full pool has room again.
func onlyCountsChanged(now, before metav1.Condition) bool {
	hasRoomAgain := before.Reason == string(v1alpha1.ReasonAtMaxRunners) && now.Reason == string(v1alpha1.ReasonNotLimited)
	return now.Type == before.Type && (now.Reason == before.Reason || now.Type == v1alpha1.ConditionProgressing || hasRoomAgain)
}

func (w *statusWriter) onFailure(jitterKey string, err error) {
	w.failures++
	w.notBefore = w.scheduler.Now().Add(statusRetry.Delay(jitterKey, w.failures))
	// A single failure may come from a pool that has just been deleted, or from a passing fault.
	if w.failures == 1 || apierrors.IsConflict(err) || errors.Is(err, context.Canceled) {
		return
	}
	w.problem = kube.CallFailed("write the pool's status", err)
	w.problem.Reason = v1alpha1.ReasonStatusNotWritten
	if !kube.OutcomeUnknown(err) && apierrors.ReasonForError(err) != metav1.StatusReasonUnknown && !apierrors.IsTooManyRequests(err) {
		w.problem = problem.New(v1alpha1.ReasonCRDOutdated, "%s Jobs are served meanwhile.", w.problem).
			WithFix("The likely cause is that the CRD is out of date: apply the one of this release.")
	}
}

var ownConditions = []string{
	v1alpha1.ConditionReady, v1alpha1.ConditionProgressing, v1alpha1.ConditionScalingLimited, v1alpha1.ConditionDegraded,
	v1alpha1.ConditionStalled, apis.ReconcileSuccess, apis.ReconcileError,
}

// mergeStatus returns the new status with the old one's transition times, and with other controllers' conditions.
func mergeStatus(old *poolStatus, status poolStatus, now time.Time) *poolStatus {
	conditions := slices.DeleteFunc(slices.Clone(old.Conditions), func(c metav1.Condition) bool {
		return slices.Contains(ownConditions, c.Type) && meta.FindStatusCondition(status.Conditions, c.Type) == nil
	})
	for _, condition := range status.Conditions {
		condition.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
		meta.SetStatusCondition(&conditions, condition)
	}
	status.Conditions = conditions
	return &status
}

func patchStatus(ctx context.Context, writer client.SubResourceWriter, gar *v1alpha1.GithubActionRunner, status *poolStatus,
) (*v1alpha1.GithubActionRunner, error) {
	value, err := json.Marshal(status)
	if err != nil {
		return nil, fmt.Errorf("encoding the status: %w", err)
	}
	patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil,
		`[{"op":"test","path":"/metadata/uid","value":%q},{"op":"add","path":"/status","value":%s}]`, gar.UID, value))
	stored := &v1alpha1.GithubActionRunner{ObjectMeta: metav1.ObjectMeta{Namespace: gar.Namespace, Name: gar.Name}}
	return stored, retry.RetryOnConflict(retry.DefaultRetry, func() error { return writer.Patch(ctx, stored, patch) })
}
