package tasks

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// hookLabel is how the runner's container hooks mark what they create. Its value is the name of the runner's pod.
	hookLabel = "runner-pod"
	// jobPodInterval is the least time between two lists of job pods.
	jobPodInterval = time.Second
)

// JobPods deletes the job pods of runners that are gone. The container hooks clean up after a job that ends normally,
// but give their pods no owner.
type JobPods struct {
	// The input is deletions.
	task      check[int]
	deletions int
	active    bool
}

// RunnerPods is what JobPods needs to know of a pool's own pods.
type RunnerPods struct {
	// Owns reports whether a name is that of one of the pool's runners.
	Owns func(name string) bool
	// Deleted is set if a pod was deleted since the last Sync.
	Deleted bool
	// Outdated is set while some pod comes from an earlier spec, which may have had the hooks.
	Outdated bool
}

// Done reports whether every deleted runner has been cleaned up after.
func (j *JobPods) Done() bool {
	last := j.task.resultFor(j.deletions)
	return !j.active || last != nil && last.problem == nil
}

// Problem returns why job pods could not be deleted.
func (j *JobPods) Problem() *problem.Problem { return j.task.problem() }

// Sync looks for orphaned job pods once at the start, and again whenever a runner's pod has been deleted.
func (j *JobPods) Sync(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner, runners RunnerPods) {
	if runners.Deleted {
		j.deletions++
	}
	if j.active = gar.Spec.KubernetesJobs != nil || j.active && (runners.Outdated || !j.Done()); j.Done() {
		return
	}
	if last := j.task.latest(); last != nil && s.Since(last.endedAt) < jobPodInterval {
		s.EnqueueAt(last.endedAt.Add(jobPodInterval))
		return
	}
	j.task.once(s, j.deletions, noValue(func(ctx context.Context) error {
		if err := deleteJobPods(ctx, c, gar, runners.Owns); err != nil {
			return kube.CallFailed("delete the job pods of a runner that is gone", err)
		}
		return nil
	}))
}

func deleteJobPods(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner, owns func(string) bool) error {
	namespace, byRunner := gar.Namespace, map[string][]string{}
	err := c.EachPod(ctx, namespace, func(pod metav1.Object) {
		if runner := pod.GetLabels()[hookLabel]; owns(runner) && pod.GetDeletionTimestamp() == nil {
			byRunner[runner] = append(byRunner[runner], pod.GetName())
		}
	}, client.HasLabels{hookLabel})
	if err != nil {
		return err
	}
	for runner, pods := range byRunner {
		key := client.ObjectKey{Namespace: namespace, Name: runner}
		// The cache saves a read for each runner that exists, but only the API server can say that one is gone.
		// A deleted pool has no later chance to correct a stale cache.
		if gar.DeletionTimestamp == nil && c.Get(ctx, key, &corev1.Pod{}) == nil {
			continue
		}
		if err := c.APIReader.Get(ctx, key, &corev1.Pod{}); !apierrors.IsNotFound(err) {
			if err != nil {
				return err
			}
			continue
		}
		for _, name := range pods {
			if err := deleteJobPod(ctx, c, client.ObjectKey{Namespace: namespace, Name: name}, runner); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteJobPod first deletes the Secrets that the hooks created for the pod, because the operator cannot list Secrets
// and so finds them only through it.
func deleteJobPod(ctx context.Context, c kube.Client, key client.ObjectKey, runner string) error {
	pod := &corev1.Pod{}
	if err := c.APIReader.Get(ctx, key, pod); err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, ref := range kube.References(&pod.Spec) {
		if ref.Kind != kube.Secret {
			continue
		}
		secret := &corev1.Secret{}
		err := c.APIReader.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: ref.Name}, secret)
		if err == nil && secret.Labels[hookLabel] == runner {
			err = c.Delete(ctx, secret, client.Preconditions{UID: &secret.UID})
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return client.IgnoreNotFound(c.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}))
}
