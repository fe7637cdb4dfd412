package tasks

import (
	"cmp"
	"context"
	"strings"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/quota"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// NewRecheckLimiter returns the limiter that spreads the dry runs of all pools after the operator's start.
func NewRecheckLimiter() *rate.Limiter { return rate.NewLimiter(10, 20) }

// PodCheck finds out by a dry run whether the API server would take the pool's pod. It affects only the status: no
// start waits for it, and a real pod overrules it.
type PodCheck struct {
	task task[podCheckInput, podVerdict]
	// hash is that of the spec under check.
	hash   string
	passed bool
	// recheck is set for a spec with which an earlier operator left the pool Ready. It waits until notBefore.
	recheck   bool
	notBefore time.Time
}

type podCheckInput struct {
	hash string
	// generation ends the backoff at each change of the spec.
	generation int64
}

// podVerdict is what a failed dry run means for the pool. Both are nil if it says nothing about the pod.
type podVerdict struct{ fault, limit *problem.Problem }

// PodToCheck is the pod of a pool's current spec.
type PodToCheck struct {
	Hash     string
	Template *corev1.Pod
	Names    runner.Names
	// WasReady is set if the stored status shows the pool Ready with this spec.
	WasReady bool
	// Created is set when the API server has just taken a real pod of the spec, and Exists while the pool has one.
	Created, Exists bool
	// IsFallback is set for the pod with the fallback placement. The pool needs no room for that yet.
	IsFallback bool
}

func (k *PodCheck) result() *result[podCheckInput, podVerdict] {
	if last := k.task.latest(); last != nil && last.input.hash == k.hash && !k.passed {
		return last
	}
	return nil
}

// Awaited reports whether a new spec has had no answer yet, so that it is too early to call the pool Ready.
func (k *PodCheck) Awaited() bool {
	return k.hash != "" && !k.passed && !k.recheck && k.result() == nil
}

// Admits reports whether the spec with this hash has had an answer, and nothing was found against it.
func (k *PodCheck) Admits(hash string) bool {
	last := k.result()
	return k.hash == hash && (k.passed || last != nil && last.value == podVerdict{})
}

// Problems returns why the pod is refused, and the quota that has no room for it.
func (k *PodCheck) Problems() (fault, limit *problem.Problem) {
	switch last := k.result(); {
	case last == nil:
		return nil, nil
	case k.recheck:
		// Or each start of the operator would raise an alert for every idle pool that shares a full quota.
		return last.value.fault, nil
	default:
		return last.value.fault, last.value.limit
	}
}

// Sync tries the pod of a new spec, and then again with backoff until it is accepted.
func (k *PodCheck) Sync(s *Scheduler, c kube.Client, rechecks *rate.Limiter, gar *v1alpha1.GithubActionRunner, pod PodToCheck) {
	if k.hash != pod.Hash {
		k.recheck = k.hash == "" && pod.WasReady
		k.hash, k.passed, k.notBefore = pod.Hash, false, s.Now()
		if k.recheck {
			k.notBefore = k.notBefore.Add(rechecks.ReserveN(k.notBefore, 1).DelayFrom(k.notBefore))
		}
	}
	// The quota comes last in admission, so a pod that only it refuses has passed all else. The pool's own pods may fill it.
	last := k.result()
	k.passed = k.passed || pod.Created || last != nil && (last.problem == nil || last.value.limit != nil && (pod.Exists || k.recheck || pod.IsFallback))
	// A restart must find no fault with a pool that works. A policy may well refuse one pod more than the pool needs.
	k.passed = k.passed || k.recheck && pod.Exists
	if k.passed || pod.Template == nil {
		return
	}
	if s.Now().Before(k.notBefore) {
		s.EnqueueAt(k.notBefore)
		return
	}

	input, failures := podCheckInput{pod.Hash, gar.Generation}, 1
	if last := k.task.resultFor(input); last != nil {
		failures += last.failures
	}
	var known podVerdict
	if last != nil {
		known = last.value
	}
	k.task.every(s, 0, input, func(ctx context.Context) (podVerdict, error) {
		verdict, failed := tryPod(ctx, c, gar, &pod)
		if failed == nil {
			return verdict, nil
		}
		failed.RetryAt = s.Now().Add(runner.StartBackoff.Delay(pod.Names.Prefix(), failures))
		// A call that fails says nothing of the pod, so the last answer stands.
		return cmp.Or(verdict, known), failed
	})
}

// tryPod returns a problem if the dry run is to be repeated.
func tryPod(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner, pod *PodToCheck) (podVerdict, *problem.Problem) {
	// No runner has this name, because a runner's suffix has no vowel.
	err := kube.CreatePod(ctx, c, gar, podspec.Rename(pod.Template, pod.Names.Prefix()+"dryrun"), client.DryRunAll)
	// The API server does not show a dry run to a webhook that has side effects, so there is nothing to learn.
	if err == nil || strings.Contains(err.Error(), "does not support dry run") {
		return podVerdict{}, nil
	}
	what := "create a runner's pod in a dry run"
	if pod.IsFallback {
		what = "create a fallback pod in a dry run"
	}
	switch failed, refusal := kube.PodNotCreated(what, gar, err), kube.QuotaRefusal(err); {
	case refusal == quota.Full:
		return podVerdict{limit: failed}, failed
	case kube.Refused(err), kube.LacksPermission(err), refusal.NeedsPerson():
		return podVerdict{fault: failed}, failed
	default:
		return podVerdict{}, failed
	}
}
