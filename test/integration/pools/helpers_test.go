package pools

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const (
	oldImage    = "ghcr.io/actions/actions-runner:old"
	newImage    = "ghcr.io/actions/actions-runner:new"
	absentImage = "ghcr.io/actions/actions-runner:absent"
	evryfsImage = "quay.io/evryfs/github-actions-runner:master"

	baseSpec     = "{maxRunners: 5, reconciliationPeriod: 1s}"
	shrinkAtOnce = "scaling: {scaleDownDelay: 0s}"
	scaleSet     = "{ephemeral: true, scaling: {scaleSet: {}}}"
	// noPeriod leaves a pool to events alone.
	noPeriod = "reconciliationPeriod: 1h"
)

// kinds holds the field that selects each kind of pool.
var kinds = map[string]string{"long-lived": "ephemeral: false", "ephemeral": "ephemeral: true"}

func image(name string) string {
	return fmt.Sprintf("podTemplateSpec: {spec: {containers: [{name: runner, image: %q}]}}", name)
}

// manifest returns a pool whose spec is baseSpec with the fields laid over it. A null removes a field.
func (e *env) manifest(name string, fields ...string) string {
	return rigtest.Manifest(name, append([]string{baseSpec}, fields...)...)
}

func (e *env) addPool(name string, fields ...string) {
	e.T.Helper()
	e.Apply(e.manifest(name, fields...))
}

func (e *env) poolExists(name string) bool { return e.Get(name, &v1alpha1.GithubActionRunner{}) }

// runners returns the registrations that are named as a pool's pods are, by this operator or by GARO.
func (e *env) runners(pool string) []fakegithub.Runner {
	named := regexp.MustCompile("^" + e.Key(pool).Name + "-([0-9a-f]{8}|pod)-[a-z0-9]+$")
	return slices.DeleteFunc(e.GitHub.Runners(), func(r fakegithub.Runner) bool { return !named.MatchString(r.Name) })
}

func (e *env) online(pool string) (names []string) {
	for _, runner := range e.runners(pool) {
		if runner.Online {
			names = append(names, runner.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (e *env) registered(name string) bool {
	_, found := e.GitHub.Runner(name)
	return found
}

// everMade returns all the pods that a pool has had, oldest first.
func (e *env) everMade(pool string) []fakenode.Record {
	return slices.DeleteFunc(e.Node.Records(), func(r fakenode.Record) bool { return r.Pool != e.Key(pool).Name })
}

func names(pods []*corev1.Pod) (sorted []string) {
	return rigtest.PodNames(pods)
}

// settle waits until GitHub, the cluster and the status agree that a pool has n runners, all online and up to date.
func (e *env) settle(pool string, n int) (pods []*corev1.Pod) {
	e.T.Helper()
	e.WaitFor(fmt.Sprintf("pool %s to settle at %d runners", pool, n), func() bool {
		if len(e.runners(pool)) != n || len(e.online(pool)) != n {
			return false
		}
		stored := e.Pool(pool)
		if s := stored.Status; s.ObservedGeneration != stored.Generation || s.Desired != n || s.CurrentSize != n || s.Ready != n ||
			s.UpToDate != n || rig.Condition(stored, v1alpha1.ConditionReady).Status != metav1.ConditionTrue {
			return false
		}
		pods = e.Pods(pool)
		return slices.Equal(names(pods), e.online(pool)) &&
			!slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	})
	return pods
}

// stays asserts that something holds while the operator reads three more runner lists and then reconciles the pool.
func (e *env) stays(pool, what string, holds func() bool) {
	e.T.Helper()
	e.HoldsUntil(what, holds, e.RunnerLists(3), e.Reconciled(pool))
}

// keeps asserts that these pods, and no others, stay online.
func (e *env) keeps(pool string, pods []*corev1.Pod) {
	e.T.Helper()
	e.keepsUntil(pool, pods, e.RunnerLists(3), e.Reconciled(pool))
}

// keepsUntil is keeps for a pool that gives other evidence.
func (e *env) keepsUntil(pool string, pods []*corev1.Pod, first rig.Evidence, more ...rig.Evidence) {
	e.T.Helper()
	e.HoldsUntil(fmt.Sprintf("pool %s keeps exactly %v", pool, names(pods)), func() bool {
		return slices.Equal(e.online(pool), names(pods))
	}, first, more...)
	same(e, "pods of "+pool, names(pods), names(e.Pods(pool)))
}

// hold returns n jobs once they run. They end on finish.
func (e *env) hold(n int, labels ...string) []int64 {
	e.T.Helper()
	jobs := e.HoldJobs(n, labels...)
	e.WaitForJobs(fakegithub.InProgress, jobs...)
	return jobs
}

func (e *env) finish(jobs ...int64) {
	e.T.Helper()
	for _, id := range jobs {
		e.GitHub.ReleaseJob(id)
	}
	e.WaitForSuccess(jobs...)
}

// serve runs one job to its successful end, and returns its runner's name.
func (e *env) serve(labels ...string) string {
	e.T.Helper()
	job := e.HoldJobs(1, labels...)[0]
	e.finish(job)
	return e.GitHub.Job(job).RunnerName
}

func (e *env) podOfJob(id int64) *corev1.Pod {
	e.T.Helper()
	pod := &corev1.Pod{}
	if name := e.GitHub.Job(id).RunnerName; !e.Get(name, pod) {
		e.T.Fatalf("pod %q of job %d is gone", name, id)
	}
	return pod
}

func (e *env) waitForBusy(pool string, n int) {
	e.T.Helper()
	e.WaitForPool(pool, fmt.Sprintf("%d busy runners", n), func(p *v1alpha1.GithubActionRunner) bool { return p.Status.Busy == n })
}

// waitUntilGone waits until a pool has gone with its pods, Secrets and registrations, while other pools stay.
func (e *env) waitUntilGone(pool string) {
	e.T.Helper()
	e.WaitFor("nothing to be left of pool "+pool, func() bool {
		return len(e.runners(pool)) == 0 && !e.poolExists(pool) && len(e.Pods(pool)) == 0 && len(e.secrets(pool)) == 0
	})
}

func (e *env) secrets(pool string) []corev1.Secret {
	var list corev1.SecretList
	key := e.Key(pool)
	e.Must(e.Client.List(e.T.Context(), &list, client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.LabelPool: key.Name}))
	return list.Items
}

func (e *env) registrationToken(pool string) string {
	var secret corev1.Secret
	e.Get(pool+"-regtoken", &secret)
	return string(secret.Data["RUNNER_TOKEN"])
}

// waitForFault waits until a pool is not ready for a reason, and checks that conditions and an event say so with these phrases.
func (e *env) waitForFault(pool string, reason v1alpha1.Reason, phrases ...string) {
	e.T.Helper()
	stored := e.WaitForPool(pool, fmt.Sprintf("the fault %s, saying %q", reason, phrases), func(p *v1alpha1.GithubActionRunner) bool {
		ready := rig.Condition(p, v1alpha1.ConditionReady)
		return ready.Reason == string(reason) && containsAll(ready.Message, phrases)
	})
	same(e, "Ready", metav1.ConditionFalse, rig.Condition(stored, v1alpha1.ConditionReady).Status)
	same(e, "the reason of ScalingLimited", string(reason), rig.Condition(stored, v1alpha1.ConditionScalingLimited).Reason)
	same(e, "the outcome", []string{"ReconcileError"}, outcomes(stored))
	same(e, "the event's type", corev1.EventTypeWarning, e.WaitForEvent(pool, reason).Type)
}

// recovers waits until a pool has n runners and no trace of a fault, and has it serve a job.
func (e *env) recovers(pool string, n int) {
	e.T.Helper()
	e.settle(pool, n)
	stored := e.Pool(pool)
	same(e, "the outcome", []string{"ReconcileSuccess"}, outcomes(stored))
	same(e, "ScalingLimited", metav1.ConditionFalse, rig.Condition(stored, v1alpha1.ConditionScalingLimited).Status)
	e.serve(stored.Name)
}

// outcomes returns those of GARO's two conditions that are true.
func outcomes(pool *v1alpha1.GithubActionRunner) []string {
	return slices.DeleteFunc([]string{"ReconcileSuccess", "ReconcileError"}, func(kind string) bool {
		return rig.Condition(pool, kind).Status != metav1.ConditionTrue
	})
}

func (e *env) assertNoWarning(pool string) {
	e.T.Helper()
	for _, event := range e.Events(pool) {
		if event.Type == corev1.EventTypeWarning {
			e.T.Errorf("pool %s warned %s: %s", pool, event.Reason, event.Message)
		}
	}
}

// metric returns the sum of a pool's series of this name, narrowed by pairs of label and value.
func (e *env) metric(pool, name string, labels ...string) float64 {
	e.T.Helper()
	selector := map[string]string{"pool": pool}
	for pair := range slices.Chunk(labels, 2) {
		selector[pair[0]] = pair[1]
	}
	sum, _ := e.Metrics().Sum("runner_operator_"+name, selector)
	return sum
}

// waitUntilPodGone waits until this very pod is no longer stored.
func (e *env) waitUntilPodGone(pod *corev1.Pod) {
	e.T.Helper()
	e.WaitFor("pod "+pod.Name+" to go", func() bool { return !e.Get(pod.Namespace+"/"+pod.Name, &corev1.Pod{}) })
}

func (e *env) kubectl(args ...string) string {
	e.T.Helper()
	out, err := e.Kubectl(args...)
	if err != nil {
		e.T.Fatalf("kubectl %v: %v\n%s", args, err, out)
	}
	return out
}

func containsAll(text string, phrases []string) bool {
	return !slices.ContainsFunc(phrases, func(word string) bool { return !strings.Contains(text, word) })
}

func (e *env) assertSays(text string, phrases ...string) {
	e.T.Helper()
	rigtest.AssertMentions(e.T, text, phrases...)
}

func same[T any](e *env, what string, want, got T) {
	e.T.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		e.T.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
