package rigtest

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// Apply applies a manifest. Objects that name no namespace go into the test's.
func (e *Env) Apply(manifest string) {
	e.T.Helper()
	e.Must(e.Env.Apply(e.T.Context(), manifest))
}

// ApplyFile applies the manifest in a file.
func (e *Env) ApplyFile(path string) {
	e.T.Helper()
	e.Apply(ReadFile(e.T, path))
}

// Create creates an object, in the test's namespace unless it names one.
func (e *Env) Create(object client.Object) {
	e.T.Helper()
	if object.GetNamespace() == "" {
		object.SetNamespace(e.Namespace)
	}
	e.Must(e.Client.Create(e.T.Context(), object))
}

// Get reads an object, and reports whether it exists.
func (e *Env) Get(name string, into client.Object) bool {
	e.T.Helper()
	err := e.Client.Get(e.T.Context(), e.Key(name), into)
	e.Must(client.IgnoreNotFound(err))
	return err == nil
}

// Delete asks for an object's deletion.
func (e *Env) Delete(object client.Object, options ...client.DeleteOption) {
	e.T.Helper()
	e.Must(e.Client.Delete(e.T.Context(), object, options...))
}

// PutSecret creates a Secret, or replaces its data.
func (e *Env) PutSecret(name string, data map[string]string) {
	e.T.Helper()
	e.Must(e.Env.PutSecret(e.T.Context(), name, data))
}

// SetPodQuota limits the namespace's pods with the ResourceQuota "tight", and waits until that is in force.
func (e *Env) SetPodQuota(pods string) {
	e.T.Helper()
	e.SetQuota("tight", corev1.ResourcePods, pods)
}

// SetQuota limits one resource with a ResourceQuota, and waits until that is in force. Admission learns of a quota later
// than its status shows, so the quota also forbids Services, and a dry run of one gives the evidence.
func (e *Env) SetQuota(name string, limited corev1.ResourceName, hard string) {
	e.T.Helper()
	e.Apply(fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: %s}, spec: {hard: {%s: '%s', services: '0'}}}", name, limited, hard))
	e.WaitFor("the quota to be in force", func() bool {
		var quota corev1.ResourceQuota
		if !e.Get(name, &quota) || len(quota.Status.Used) == 0 || new(quota.Status.Hard[limited]).String() != hard {
			return false
		}
		probe := &corev1.Service{Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
		probe.Namespace, probe.Name = quota.Namespace, "probe"
		err := e.Client.Create(e.T.Context(), probe, client.DryRunAll)
		return err != nil && strings.Contains(err.Error(), "exceeded quota")
	})
}

// Pool reads a pool.
func (e *Env) Pool(name string) *v1alpha1.GithubActionRunner {
	e.T.Helper()
	pool, err := e.Env.Pool(e.T.Context(), name)
	e.Must(err)
	return pool
}

// EditPool changes a pool.
func (e *Env) EditPool(name string, edit func(*v1alpha1.GithubActionRunner)) {
	e.T.Helper()
	e.Must(e.Env.EditPool(e.T.Context(), name, edit))
}

// PatchSpec merges lines of YAML into a pool's spec, in one write. A null removes a field.
func (e *Env) PatchSpec(name string, fields ...string) {
	e.T.Helper()
	spec, err := yaml.YAMLToJSON([]byte(strings.Join(fields, "\n")))
	e.Must(err)
	e.Must(e.Client.Patch(e.T.Context(), e.Pool(name), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":%s}`, spec))))
}

// DeletePool asks for a pool's deletion, and does not wait for it.
func (e *Env) DeletePool(name string, options ...client.DeleteOption) {
	e.T.Helper()
	e.Must(e.Env.DeletePool(e.T.Context(), name, options...))
}

// Pods returns a pool's pods, dead and terminating ones too, oldest first.
func (e *Env) Pods(pool string) []*corev1.Pod {
	e.T.Helper()
	pods, err := e.Env.Pods(e.T.Context(), pool)
	e.Must(err)
	return pods
}

// Events returns the events about a pool.
func (e *Env) Events(pool string) []corev1.Event {
	e.T.Helper()
	events, err := e.Env.Events(e.T.Context(), pool)
	e.Must(err)
	return events
}

// QueueJobs queues jobs in rig.Repository that end as soon as they start.
func (e *Env) QueueJobs(n int, labels ...string) []int64 {
	return e.GitHub.QueueJobs(n, fakegithub.JobSpec{Repository: rig.Repository, Labels: labels})
}

// HoldJobs queues jobs in rig.Repository that run until they are released.
func (e *Env) HoldJobs(n int, labels ...string) []int64 {
	return e.GitHub.QueueJobs(n, fakegithub.JobSpec{Repository: rig.Repository, Labels: labels, Hold: true})
}

// Metrics scrapes the first operator.
func (e *Env) Metrics() rig.Metrics {
	e.T.Helper()
	metrics, err := e.Operator.Metrics(e.T.Context())
	e.Must(err)
	return metrics
}
