package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// idleViolations finds what should not exist while pools have no jobs. It comes before their deletion, which would hide it.
func (w *world) idleViolations(ctx context.Context) (found []finding, err error) {
	var pods corev1.PodList
	var secrets corev1.SecretList
	in := client.InNamespace(w.Namespace)
	if err := errors.Join(w.Client.List(ctx, &pods, in), w.Client.List(ctx, &secrets, in)); err != nil {
		return nil, err
	}
	report := func(b violation, subject, format string, args ...any) {
		found = append(found, finding{violation: b, subject: subject, text: fmt.Sprintf(format, args...)})
	}

	exists, backed, sizes := map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, pod := range pods.Items {
		exists[pod.Name] = true
		if w.Node.Record(&pod).Disruption == fakenode.NodeLost && pod.DeletionTimestamp != nil && len(pod.Finalizers) == 0 {
			continue // Only its node can end it.
		}
		backed[pod.Name] = true
		if runner, _ := w.GitHub.Runner(pod.Name); runner.Online && pod.DeletionTimestamp == nil {
			sizes[pod.Labels[v1alpha1.LabelPool]]++
		} else {
			report(stuck, pod.Name, "pod %s is neither online nor deleted", pod.Name)
		}
	}
	for _, secret := range secrets.Items {
		if owner := metav1.GetControllerOf(&secret); owner != nil && owner.Kind == "Pod" && !exists[owner.Name] {
			report(orphan, secret.Name, "Secret %s has no pod", secret.Name)
		}
	}
	restored := w.read().restored
	for _, runner := range slices.DeleteFunc(w.GitHub.Runners(), rig.IsOthersRunner) {
		// Prune leaves a registration alone while GitHub calls it busy.
		leftToPrune := func(r restoredPool) bool { return strings.HasPrefix(runner.Name, r.oldPrefix) && !runner.Busy }
		if !backed[runner.Name] && !slices.ContainsFunc(restored, leftToPrune) {
			report(orphan, runner.Name, "registration %s has no pod", runner.Name)
		}
	}
	for _, k := range w.pools {
		if sizes[k.name] != k.idleSize() {
			report(stuck, k.name, "pool %s is idle at %d runners, not %d", k.name, sizes[k.name], k.idleSize())
		}
	}
	if jobs := w.GitHub.JobCounts(); jobs.Queued+jobs.Running > 0 {
		report(stuck, "", "%d jobs never started, and %d never ended", jobs.Queued, jobs.Running)
	}
	return found, nil
}

func (w *world) deletePools(ctx context.Context) error {
	return retry(ctx, func() error {
		return w.Client.DeleteAllOf(ctx, &v1alpha1.GithubActionRunner{}, client.InNamespace(w.Namespace))
	})
}

func (w *world) poolsLeft(ctx context.Context) (found []finding, err error) {
	var pools v1alpha1.GithubActionRunnerList
	err = w.Client.List(ctx, &pools, client.InNamespace(w.Namespace))
	for _, pool := range pools.Items {
		found = append(found, finding{violation: stuck, subject: pool.Name, text: fmt.Sprintf("pool %s is held by %v", pool.Name, pool.Finalizers)})
	}
	return found, err
}

func (w *world) leftovers(ctx context.Context) (found []finding, err error) {
	left, err := w.Leftovers(ctx)
	for _, what := range left {
		found = append(found, finding{violation: orphan, subject: what[strings.LastIndex(what, " ")+1:], text: what + " outlives its pool"})
	}
	return found, err
}

// describePool describes a pool, its pods and its registrations.
func (w *world) describePool(ctx context.Context, name string) string {
	var lines []string
	if pool, err := w.Pool(ctx, name); err == nil {
		s := pool.Status
		lines = append(lines, fmt.Sprintf("pool %s: desired=%d current=%d ready=%d busy=%d queued=%d", name, s.Desired, s.CurrentSize, s.Ready, s.Busy, s.QueuedJobs))
		for _, c := range s.Conditions {
			lines = append(lines, fmt.Sprintf("  %s=%s %s %s", c.Type, c.Status, c.Reason, c.Message))
		}
	}
	pods, _ := w.Pods(ctx, name)
	for _, pod := range pods {
		record := w.Node.Record(pod)
		last := record.Log[strings.LastIndex(strings.TrimSpace(record.Log), "\n")+1:]
		lines = append(lines, fmt.Sprintf("pod %s: made %s, %s gated=%t dead=%t deadline=%v finalizers=%v %s | %s", pod.Name, timeOfDay(record.FirstSeen),
			pod.Status.Phase, len(pod.Spec.SchedulingGates) > 0, rig.Dead(pod), pod.DeletionTimestamp, pod.Finalizers, record.Disruption, strings.TrimSpace(last)))
	}
	for _, r := range w.GitHub.Runners() {
		if poolOf(r.Name) == name {
			lines = append(lines, fmt.Sprintf("registration %s: id=%d made %s, online=%t busy=%t", r.Name, r.ID, timeOfDay(r.RegisteredAt), r.Online, r.Busy))
		}
	}
	return strings.Join(lines, "\n")
}
