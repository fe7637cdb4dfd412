//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestDockerSidecarBuildsAndRunsImages(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, privileged)
	team.addPool("ci", byScaleSet+", docker: {}, podTemplateSpec: {spec: {automountServiceAccountToken: true}}")

	done := team.runJob("ci", readFile(t, "testdata/docker-job.sh"))
	ended := time.Now()
	contains(t, "the job's output", done.Output,
		"image: built here", "mount: from the work folder", "written back: by the container", "externals: externals",
		"default network: the pod's MTU", "new network: the pod's MTU",
		"usual socket: tool", "from a container: tool", "token: still there", "lock: taken")
	// The grace period is an hour, so a sidecar that did not stop would outlast the wait.
	team.awaitPodGone(done.RunnerName)
	version, _, _ := strings.Cut(done.Output, "\n")
	t.Logf("%s; the pod was gone %s after the job", version, time.Since(ended).Round(100*time.Millisecond))
	team.deletePools()
}

func TestDockerSidecarRefusedByAdmissionIsReported(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, baseline)
	team.addPool("ci", singleUse+", docker: {}")

	limit := team.awaitCondition("ci", v1alpha1.ConditionScalingLimited)
	equal(t, "the reason", limit.Reason, string(v1alpha1.ReasonPodRefused))
	contains(t, "the message", limit.Message, "privileged", "kubernetesJobs")
	equal(t, "the registrations", len(team.runners()), 0)
	team.deletePools()
}

func TestDrainTakesIdleRunnersAndWaitsForBusyOnes(t *testing.T) {
	// Not parallel: it cordons the node.
	team := newTenant(t, sharedOperator(t).gh, baseline)
	team.addPool("drained", "minRunners: 2, maxRunners: 2, reconciliationPeriod: 2s")
	team.awaitOnline(2)
	inFlight := team.holdJob("drained")
	busy := inFlight.pod()
	idle := slices.DeleteFunc(team.pods(), func(name string) bool { return name == busy })[0]
	team.awaitBusyLabel(busy)
	eventually(t, "the disruption controller counts the busy pod", func() error {
		var budgets policyv1.PodDisruptionBudgetList
		must(t, kube.List(t.Context(), &budgets, client.InNamespace(team.namespace)))
		return expect(len(budgets.Items) == 1 && budgets.Items[0].Status.CurrentHealthy == 1, budgets.Items)
	})

	node := team.pod(busy).Spec.NodeName
	t.Cleanup(func() { kubectl(t, "uncordon", node) })
	// The selector spares the operator and the fake GitHub, which have no other node to go to.
	drain := start(t, t, "kubectl", "drain", node, "--delete-emptydir-data", "--pod-selector", v1alpha1.LabelPool+"=drained")
	team.awaitPodGone(idle)
	eventually(t, "the budget refuses the eviction", func() error { return expect(strings.Contains(drain.String(), "disruption budget"), drain) })
	equal(t, "the busy pod's deletion", team.pod(busy).DeletionTimestamp, nil)
	equal(t, "whether the drain still waits", drain.running(), true)

	inFlight.finish()
	drain.awaitSuccess(t)
	team.awaitPodGone(busy)
	kubectl(t, "uncordon", node)
	team.runJob("drained", "true")
	team.deletePools()
}

func TestJobSurvivesDeletion(t *testing.T) {
	t.Parallel()
	deletions := []struct {
		name          string
		delete, check func(team *tenant, pod string)
	}{
		{
			"of its pod",
			func(team *tenant, pod string) { team.kubectl("delete", "pod", pod, "--wait=false") },
			func(team *tenant, pod string) {
				team.awaitPodGone(pod)
				eventually(team.t, "the registration is gone", func() error {
					return expect(!slices.ContainsFunc(team.runners(), func(r fakegithub.Runner) bool { return r.Name == pod }), team.runners())
				})
				team.runJob("ci", "true")
				team.deletePools()
			},
		},
		{
			"of its pool in the foreground",
			func(team *tenant, _ string) {
				team.kubectl("delete", crdName, "ci", "--cascade=foreground", "--wait=false")
			},
			func(team *tenant, _ string) {
				team.kubectl("wait", "--for=delete", crdName+"/ci", "--timeout", waitTimeout.String())
				team.awaitNothingLeft()
			},
		},
		{
			"of its Secret and then its namespace",
			func(team *tenant, _ string) {
				team.kubectl("delete", "secret", "github")
				team.kubectl("delete", "namespace", team.namespace, "--wait=false")
			},
			func(team *tenant, _ string) {
				eventually(team.t, "the namespace is gone", func() error {
					// Kubernetes syncs a namespace that waits for a pod only every five minutes, or when it is written to.
					_, _ = try("kubectl", "annotate", "--overwrite", "namespace", team.namespace, "synced="+time.Now().String())
					return gone(team.t.Context(), key("", team.namespace), &corev1.Namespace{})
				})
				team.awaitNothingAtGitHub()
			},
		},
	}
	kinds := []struct{ name, spec string }{{"on a long-lived runner", longLived}, {"in a scale set", byScaleSet}}
	for _, deletion := range deletions {
		for _, kind := range kinds {
			t.Run(deletion.name+" "+kind.name, func(t *testing.T) {
				t.Parallel()
				team := newTenant(t, sharedOperator(t).gh, baseline)
				team.addPool("ci", kind.spec)
				inFlight := team.holdJob("ci")
				pod := inFlight.pod()

				deletion.delete(team, pod)
				inFlight.awaitPreStop(3 * time.Second)
				inFlight.finish()
				deletion.check(team, pod)
			})
		}
	}
}

func TestOutOfMemoryYieldsAnEventAndThePoolCarriesOn(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, baseline)
	team.addPool("ci", byScaleSet+", podTemplateSpec: {spec: {containers: [{name: runner, resources: {limits: {memory: 48Mi}}}]}}")

	greedy := team.queue("ci", fakegithub.JobSpec{Script: hoardMemory})
	greedy.awaitStart()
	eventually(t, "GitHub has told the operator which job runs", func() error {
		annotations := team.pod(greedy.pod()).Annotations
		return expect(annotations[v1alpha1.AnnotationJob] != "", annotations)
	})
	// The command can die with its container, so its own result says nothing.
	_, _ = try("kubectl", "exec", "--namespace", team.namespace, greedy.pod(), "--container=runner", "--", "touch", "/dev/shm/hoard")
	lost := greedy.awaitEnd()
	equal(t, "the job's outcome", lost.Outcome, fakegithub.RunnerDied)
	contains(t, "the event", team.awaitJobLost("ci"), lost.RunnerName, "OOMKilled", lost.Name, lost.Repository, "memory limit")

	team.runJob("ci", "true")
	team.awaitCondition("ci", v1alpha1.ConditionReady)
}

func TestACrashedListenerYieldsAnEventAndThePoolCarriesOn(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, baseline)
	team.addPool("ci", byScaleSet)
	inFlight := team.holdJob("ci")
	pod := inFlight.pod()
	team.awaitBusyLabel(pod)

	// The command can die with its container, so its own result says nothing.
	_, _ = try("kubectl", "exec", "--namespace", team.namespace, pod, "--container=runner", "--", "sh", "-c",
		`for dir in /proc/[0-9]*; do [ "$(cat $dir/comm)" != Runner.Listener ] || kill -KILL ${dir#/proc/}; done`)
	equal(t, "the job's outcome", inFlight.awaitEnd().Outcome, fakegithub.RunnerDied)
	contains(t, "the event", team.awaitJobLost("ci"), pod, "Crashed")
	team.runJob("ci", "true")
}

func TestADeletedPodRunsTheJobThatItsRunnerHasAcknowledged(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, baseline)
	team.addPool("ci", longLived)
	team.awaitOnline(1)
	pod := team.pods()[0]
	const stall = "/home/runner/stall-before-worker"
	team.kubectl("exec", pod, "--container=runner", "--", "touch", stall)
	acknowledged := team.queue("ci", fakegithub.JobSpec{Hold: true})
	acknowledged.awaitStart()

	team.kubectl("delete", "pod", pod, "--wait=false")
	acknowledged.awaitPreStop(time.Second)
	team.kubectl("exec", pod, "--container=runner", "--", "rm", stall)
	acknowledged.finish()
	team.awaitPodGone(pod)
	team.deletePools()
}

// awaitJobLost returns the message of a pool's JobLost event.
func (n *tenant) awaitJobLost(pool string) (message string) {
	n.t.Helper()
	eventually(n.t, "the pool has an event", func() error {
		message = n.kubectl("get", "events", "--output=jsonpath={.items[*].message}",
			"--field-selector", "type=Warning,involvedObject.name="+pool+",reason="+string(v1alpha1.ReasonJobLost))
		return expect(message != "", "none")
	})
	return message
}
