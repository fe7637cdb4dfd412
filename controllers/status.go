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
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// statusSettle is how long a change waits for others to join it, and keeps the write out of a start's way.
	statusSettle = 200 * time.Millisecond
	// statusPace is the least time between two writes, so that a burst of jobs costs a few.
	statusPace = time.Second
	// slowestCountPace is what that grows to for mere counts, while they keep changing.
	slowestCountPace = 5 * time.Second
	// statusRetryLimit is the longest wait after a refused write.
	statusRetryLimit = 30 * time.Second
)

type poolStatus = v1alpha1.GithubActionRunnerStatus

// statusMemo is what a pool remembers of its reports. No decision reads it.
type statusMemo struct {
	// sent is the last status written, and stored what the API server kept of it: an old CRD prunes our fields.
	sent, stored *poolStatus
	storedAt     uint64
	// dirtySince is when the status first differed from sent.
	dirtySince time.Time
	notBefore  time.Time
	retryWait  time.Duration
	// sentAt is the time of the last write, and countPace how long after it mere counts wait.
	sentAt    time.Time
	countPace time.Duration

	// crdCheckedAt is when the API server last confirmed that the CRD is old, and crdCurrent is set once it is not.
	crdCheckedAt time.Time
	crdCurrent   bool

	// reachedSize is the minimum that the pool last had online.
	reachedSize int

	warnedFault, warnedDegraded, warnedRefusal v1alpha1.Reason
}

type roundKey struct{}

func withRound(ctx context.Context, r *round) context.Context {
	return context.WithValue(ctx, roundKey{}, r)
}

// statusClient is ReconcilerBase's client. That updates the status once, with new transition times, on every
// reconcile, and fails on a conflict. Through this client it patches, retries, and writes only what is news.
type statusClient struct{ client.Client }

func (c statusClient) Status() client.SubResourceWriter { return statusWriter{c.Client.Status()} }

type statusWriter struct{ client.SubResourceWriter }

// Update reports a failed write by itself and returns no error, since nothing else in the pool depends on it.
func (w statusWriter) Update(ctx context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	r, inRound := ctx.Value(roundKey{}).(*round)
	gar, isPool := object.(*v1alpha1.GithubActionRunner)
	if !inRound || !isPool {
		return fmt.Errorf("writing the status of %T outside a pool's reconcile", object)
	}
	memo := &r.status
	if memo.sent == nil || revision(r.gar) >= memo.storedAt && !equality.Semantic.DeepEqual(&r.gar.Status, memo.stored) {
		// This is our first sight of the pool, or somebody else has written to it.
		memo.sent, memo.stored = &r.gar.Status, &r.gar.Status
	}
	status := carryOver(gar.Status, memo.sent, r.now)
	if equality.Semantic.DeepEqual(status, memo.sent) {
		memo.dirtySince = time.Time{}
		return nil
	}
	memo.dirtySince = cmp.Or(memo.dirtySince, r.now)
	if due := memo.due(status); r.now.Before(due) {
		r.again(due)
		return nil
	}

	stored, err := w.patch(ctx, r.gar, status)
	if err != nil {
		r.noteRefusal(err)
		return nil
	}
	memo.sent, memo.stored, memo.storedAt = status, &stored.Status, revision(stored)
	memo.dirtySince, memo.notBefore, memo.retryWait, memo.warnedRefusal = time.Time{}, r.now.Add(statusPace), 0, ""
	if r.now.Sub(memo.sentAt) > 2*slowestCountPace {
		memo.countPace = 0
	}
	memo.sentAt, memo.countPace = r.now, min(memo.countPace+statusPace/2, slowestCountPace)
	return nil
}

// due returns when a status that differs from the last one may be written.
func (m *statusMemo) due(status *poolStatus) time.Time {
	times := []time.Time{m.notBefore, m.dirtySince.Add(statusSettle)}
	sameReason := func(a, b metav1.Condition) bool {
		return a.Type == b.Type && (a.Reason == b.Reason || a.Type == v1alpha1.ConditionProgressing)
	}
	if status.ObservedGeneration == m.sent.ObservedGeneration && slices.EqualFunc(status.Conditions, m.sent.Conditions, sameReason) {
		times = append(times, m.sentAt.Add(m.countPace))
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

var ownConditions = []string{
	v1alpha1.ConditionReady, v1alpha1.ConditionProgressing, v1alpha1.ConditionScalingLimited, v1alpha1.ConditionDegraded,
	apis.ReconcileSuccess, apis.ReconcileError,
}

// carryOver gives a status the transition times of the one before, and its conditions from other controllers.
func carryOver(status poolStatus, before *poolStatus, now time.Time) *poolStatus {
	for i := range status.Conditions {
		condition := &status.Conditions[i]
		condition.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
		if old := meta.FindStatusCondition(before.Conditions, condition.Type); old != nil && old.Status == condition.Status {
			condition.LastTransitionTime = old.LastTransitionTime
		}
	}
	for _, condition := range before.Conditions {
		if !slices.Contains(ownConditions, condition.Type) {
			status.Conditions = append(status.Conditions, condition)
		}
	}
	return &status
}

func (w statusWriter) patch(ctx context.Context, gar *v1alpha1.GithubActionRunner, status *poolStatus) (*v1alpha1.GithubActionRunner, error) {
	value, err := json.Marshal(status)
	if err != nil {
		return nil, fmt.Errorf("encoding the status: %w", err)
	}
	patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil,
		`[{"op":"test","path":"/metadata/uid","value":%q},{"op":"add","path":"/status","value":%s}]`, gar.UID, value))
	stored := &v1alpha1.GithubActionRunner{ObjectMeta: metav1.ObjectMeta{Namespace: gar.Namespace, Name: gar.Name}}
	return stored, retry.RetryOnConflict(retry.DefaultRetry, func() error { return w.Patch(ctx, stored, patch) })
}

func (r *round) noteRefusal(err error) {
	memo := &r.status
	memo.retryWait = min(max(2*memo.retryWait, statusPace), statusRetryLimit)
	memo.notBefore = r.now.Add(memo.retryWait)
	r.again(memo.notBefore)

	// One failure may be a pool that has just gone, or a passing fault.
	if memo.retryWait == statusPace || apierrors.IsConflict(err) || errors.Is(err, context.Canceled) {
		return
	}
	refusal := problem.New(v1alpha1.ReasonStatusNotWritten, "%s", writeFailed("write the pool's status", err).Error())
	if !mayHaveLanded(err) && apierrors.ReasonForError(err) != metav1.StatusReasonUnknown && !apierrors.IsTooManyRequests(err) {
		refusal = problem.New(v1alpha1.ReasonCRDOutdated,
			"%s The likely cause is that the CRD is out of date: apply the one of this release. Jobs are served meanwhile.", refusal.Error())
	}
	r.warnOnce(&memo.warnedRefusal, refusal)
}

// outdatedCRD tells an old CRD by its failure to default one of our fields, which takes no right to read CRDs.
func (r *round) outdatedCRD(ctx context.Context) *problem.Problem {
	memo := &r.status
	if memo.crdCurrent || r.gar.Spec.DrainTimeout != "" {
		return nil
	}
	// A new CRD sends no event for the pools that are already in the cache.
	if r.now.Sub(memo.crdCheckedAt) >= 2*recheck {
		memo.crdCheckedAt = r.now
		latest := &v1alpha1.GithubActionRunner{}
		if r.live.Get(ctx, r.key, latest) == nil && latest.Spec.DrainTimeout != "" {
			memo.crdCurrent = true
			return nil
		}
	}
	return problem.New(v1alpha1.ReasonCRDOutdated,
		"The GithubActionRunner CRD is out of date, so the API server drops every field that GARO lacked. "+
			"The pool works without them. Apply the CRD of this release.")
}
