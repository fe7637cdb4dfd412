package tasks

import (
	"context"
	"math"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// jobPodGraceSeconds is short, because the job is over and its container ignores SIGTERM.
	jobPodGraceSeconds = 1
	// jobPodInterval is the least time between two lists of job pods.
	jobPodInterval = time.Second
)

// JobPods deletes the job pods, Jobs and Secrets of runners that are gone. The container hooks clean up after a job
// that ends normally, but give what they create no owner.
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

// leftovers is what the hooks of one runner have made.
type leftovers struct {
	pods []string
	// actions are container actions, which the hooks that share a volume run as Jobs.
	actions []*batchv1.Job
}

func deleteJobPods(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner, owns func(string) bool) error {
	byRunner, err := listLeftovers(ctx, c, gar.Namespace)
	if err != nil {
		return err
	}
	for runner, left := range byRunner {
		key := client.ObjectKey{Namespace: gar.Namespace, Name: runner}
		// The cache saves a read for each runner that exists, but only the API server can say that one is gone.
		// A deleted pool has no later chance to correct a stale cache.
		if !owns(runner) || gar.DeletionTimestamp == nil && c.Get(ctx, key, &corev1.Pod{}) == nil {
			continue
		}
		if err = c.APIReader.Get(ctx, key, &corev1.Pod{}); apierrors.IsNotFound(err) {
			err = left.delete(ctx, c, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func listLeftovers(ctx context.Context, c kube.Client, namespace string) (map[string]leftovers, error) {
	byRunner := map[string]leftovers{}
	// A Job's pod has our label only, and the job pod of a runner that lacks our template has the hooks' only.
	for _, label := range []string{podspec.HookLabel, v1alpha1.LabelRunner} {
		err := c.EachPod(ctx, namespace, func(pod metav1.Object) {
			runner := pod.GetLabels()[label]
			left := byRunner[runner]
			if ptr.Deref(pod.GetDeletionGracePeriodSeconds(), math.MaxInt64) > jobPodGraceSeconds && !slices.Contains(left.pods, pod.GetName()) {
				left.pods = append(left.pods, pod.GetName())
				byRunner[runner] = left
			}
		}, client.HasLabels{label})
		if err != nil {
			return nil, err
		}
	}
	// Earlier releases had no permission for Jobs. Without it, a Job fails when its pod is deleted, and then expires.
	var jobs batchv1.JobList
	if err := c.APIReader.List(ctx, &jobs, client.InNamespace(namespace), client.HasLabels{podspec.HookLabel}); err != nil && !kube.LacksPermission(err) {
		return nil, err
	}
	for i := range jobs.Items {
		runner := jobs.Items[i].Labels[podspec.HookLabel]
		left := byRunner[runner]
		left.actions = append(left.actions, &jobs.Items[i])
		byRunner[runner] = left
	}
	return byRunner, nil
}

// delete takes the Secrets first, because the operator cannot list Secrets and so finds them only through what uses them.
func (l leftovers) delete(ctx context.Context, c kube.Client, runner client.ObjectKey) error {
	remove := func(object client.Object, spec *corev1.PodSpec, how client.DeleteOption) error {
		err := eachHookSecret(ctx, c, runner, spec, func(secret *corev1.Secret) error {
			return c.Delete(ctx, secret, client.Preconditions{UID: &secret.UID})
		})
		if err != nil {
			return err
		}
		return client.IgnoreNotFound(c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}, how))
	}
	for _, name := range l.pods {
		pod := &corev1.Pod{}
		err := c.APIReader.Get(ctx, client.ObjectKey{Namespace: runner.Namespace, Name: name}, pod)
		goesWithJob := kube.HasEnded(pod) && slices.ContainsFunc(l.actions, func(job *batchv1.Job) bool { return metav1.IsControlledBy(pod, job) })
		if err == nil && !goesWithJob {
			err = remove(pod, &pod.Spec, graceFor(pod))
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	// Jobs come last. The garbage collector would give their pods a full grace period, and a kubelet never shortens one.
	for _, job := range l.actions {
		if err := remove(job, &job.Spec.Template.Spec, client.PropagationPolicy(metav1.DeletePropagationBackground)); err != nil {
			return err
		}
	}
	return nil
}

// graceFor frees a pod that is already terminating at once, as the hooks do. Its first grace period may be hours.
func graceFor(pod *corev1.Pod) client.GracePeriodSeconds {
	if pod.DeletionTimestamp != nil {
		return 0
	}
	return jobPodGraceSeconds
}

// eachHookSecret visits the Secrets of a job pod that the runner's hooks have made. One that is gone is no error.
func eachHookSecret(ctx context.Context, c kube.Client, runner client.ObjectKey, spec *corev1.PodSpec, visit func(*corev1.Secret) error) error {
	for _, ref := range kube.References(spec) {
		if ref.Kind != kube.Secret {
			continue
		}
		secret := &corev1.Secret{}
		err := c.APIReader.Get(ctx, client.ObjectKey{Namespace: runner.Namespace, Name: ref.Name}, secret)
		if err == nil && secret.Labels[podspec.HookLabel] == runner.Name {
			err = visit(secret)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
