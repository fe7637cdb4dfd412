package tasks

import (
	"cmp"
	"context"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// JobRoleCheck finds out whether the container hooks of a pool with kubernetesJobs may create pods.
type JobRoleCheck struct{ task check[string] }

func serviceAccount(pod *corev1.Pod) string { return cmp.Or(pod.Spec.ServiceAccountName, "default") }

// Problem returns what is wrong with the pod's ServiceAccount.
func (j *JobRoleCheck) Problem(pod *corev1.Pod) *problem.Problem {
	return j.task.problemFor(serviceAccount(pod))
}

// Sync checks the pod's ServiceAccount until it passes.
func (j *JobRoleCheck) Sync(s *Scheduler, c kube.Client, pod *corev1.Pod) {
	account := client.ObjectKey{Namespace: pod.Namespace, Name: serviceAccount(pod)}
	j.task.once(s, account.Name, noValue(func(ctx context.Context) error { return checkJobRole(ctx, c, account) }))
}

// checkJobRole passes if the operator has no permission to ask.
func checkJobRole(ctx context.Context, c kube.Client, account client.ObjectKey) error {
	if err := c.APIReader.Get(ctx, account, &corev1.ServiceAccount{}); apierrors.IsNotFound(err) {
		return problem.New(v1alpha1.ReasonJobRoleMissing, "ServiceAccount %q, which spec.kubernetesJobs needs, does not exist.", account.Name).
			WithFix("Create it and bind the job Role to it.")
	}
	review := &authorizationv1.LocalSubjectAccessReview{
		ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace},
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + account.Namespace + ":" + account.Name,
			Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace, "system:authenticated"},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: account.Namespace, Verb: "create", Resource: "pods"},
		},
	}
	switch err := c.Create(ctx, review); {
	case apierrors.IsForbidden(err) || err == nil && review.Status.Allowed:
		return nil
	case err != nil:
		return kube.CallFailed("check the permissions of ServiceAccount "+account.Name, err)
	}
	return problem.New(v1alpha1.ReasonJobRoleMissing, "ServiceAccount %q may not create pods, so container jobs will fail.", account.Name).
		WithFix("Add a RoleBinding of the job Role to it, or name an account that has one in spec.podTemplateSpec.spec.serviceAccountName.")
}

// VolumeCheck finds a Secret or ConfigMap that the pod mounts and that does not exist. The kubelet reports that only
// in events.
type VolumeCheck struct{ task check[*corev1.Pod] }

// Problem returns the missing object's problem.
func (v *VolumeCheck) Problem(pod *corev1.Pod) *problem.Problem {
	return v.task.problemFor(pod)
}

// Sync checks the pod's volumes every few seconds.
func (v *VolumeCheck) Sync(s *Scheduler, objects *kube.ObjectCache, gar *v1alpha1.GithubActionRunner, pod *corev1.Pod) {
	v.task.every(s, retry.Max, pod, noValue(func(ctx context.Context) error {
		for _, ref := range kube.References(&corev1.PodSpec{Volumes: pod.Spec.Volumes}) {
			if _, missing := objects.Reader().Keys(ctx, gar, ref); missing != nil {
				return missing
			}
		}
		return nil
	}))
}

// crdInterval is how often the pool is read again while the CRD is out of date.
const crdInterval = 10 * time.Second

// CRDCheck recognizes an old CRD by its failure to default one of our fields, which needs no permission to read CRDs.
type CRDCheck struct {
	// The value is whether the field was missing.
	task task[struct{}, bool]
}

// lacksDefaults looks at the default that came with the latest revision.
func lacksDefaults(gar *v1alpha1.GithubActionRunner) bool { return gar.Spec.Launch == "" }

// Problem returns CRDOutdated or nil.
func (k *CRDCheck) Problem(gar *v1alpha1.GithubActionRunner) *problem.Problem {
	if last := k.task.latest(); last == nil || !last.value || !lacksDefaults(gar) {
		return nil
	}
	dropped := "spec.launch and every newer field"
	if gar.Spec.DrainTimeout == "" {
		dropped = "every field that GARO lacked"
	}
	return problem.New(v1alpha1.ReasonCRDOutdated,
		"The GithubActionRunner CRD is out of date, so the API server drops %s. The pool works without them.", dropped).
		WithFix("Apply the CRD of this release.")
}

// Sync reads the pool from the API server, because a new CRD sends no event for the pools that are in the cache.
func (k *CRDCheck) Sync(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner) {
	if last := k.task.latest(); !lacksDefaults(gar) || last != nil && !last.value {
		return
	}
	k.task.every(s, crdInterval, struct{}{}, func(ctx context.Context) (bool, error) {
		latest := &v1alpha1.GithubActionRunner{}
		err := c.APIReader.Get(ctx, client.ObjectKeyFromObject(gar), latest)
		return lacksDefaults(latest), err
	})
}
