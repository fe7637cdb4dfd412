// Package upgrade_test shows that upgrading the CRD and the operator replaces no pod and loses no job.
package upgrade_test

import (
	"errors"
	"flag"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

var update = flag.Bool("update", false, "capture "+snapshotFile+" from the released operator")

func TestMain(m *testing.M) { rigtest.Main(m) }

func TestAnUpgradeFromTheReleasedOperatorReplacesNoPodAndLosesNoJob(t *testing.T) {
	t.Parallel()
	old, err := loadRelease(t.Context())
	if errors.Is(err, errNoHistory) {
		t.Skipf("%v; the test from stored objects covers the upgrade", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	e := rigtest.New(t, rigtest.Options{Serial: true, OwnCluster: &controlplane.Options{CRD: old.crd}})
	addJobAccount(e)
	e.StartOperator(rig.OperatorOptions{Binary: old.binary})
	e.ApplyFile("testdata/pools.yaml")
	var jobs []int64
	for _, pool := range listPools(e) {
		e.WaitForReady(pool.Name, 2)
		jobs = append(jobs, startJob(e, pool))
	}
	for _, pool := range listPools(e) {
		waitUntilSteady(e, pool.Name)
	}
	e.Must(e.Operator.Stop())
	if *update {
		capture(e)
	}

	crd, err := controlplane.CRD()
	e.Must(err)
	e.Must(e.Cluster.InstallCRD(t.Context(), crd))
	assertTakeover(e, jobs)
}

// This needs no git history, so it also runs from a source archive or a shallow clone.
func TestAnUpgradeFromStoredObjectsReplacesNoPodAndLosesNoJob(t *testing.T) {
	e := rigtest.New(t)
	addJobAccount(e)
	assertTakeover(e, restore(e))
}

// assertTakeover starts the current operator on pools that each have an idle runner and one of the jobs.
func assertTakeover(e *rigtest.Env, jobs []int64) {
	pools, before, sets := listPools(e), runnerIDs(e), e.GitHub.ScaleSets()
	if len(pools) == 0 || len(jobs) != len(pools) || len(before) != 2*len(pools) {
		e.T.Fatalf("%d pools have %d pods and %d jobs", len(pools), len(before), len(jobs))
	}
	operator := e.StartOperator()
	var reconciles []rig.Evidence
	for _, pool := range pools {
		reconciles = append(reconciles, e.Reconciled(pool.Name))
	}
	unchanged := func() bool { return maps.Equal(runnerIDs(e), before) }
	e.HoldsUntil("every pod and registration stays", unchanged, e.RunnerLists(3), reconciles...)
	for _, pool := range pools {
		waitUntilSteady(e, pool.Name)
		e.WaitFor("the released operator's budget to be met, and to allow no eviction", func() bool {
			var budget policyv1.PodDisruptionBudget
			return e.Get(pool.Name+"-busy", &budget) && budget.Status.ObservedGeneration == budget.Generation &&
				budget.Status.CurrentHealthy == 1 && budget.Status.DesiredHealthy == 0 && budget.Status.DisruptionsAllowed == 0
		})
	}
	e.HoldsUntil("every pod and registration stays", unchanged, e.RunnerLists(3))
	if !slices.EqualFunc(sets, e.GitHub.ScaleSets(), func(a, b fakegithub.ScaleSet) bool { return a.ID == b.ID }) {
		e.T.Errorf("the scale sets %+v became %+v", sets, e.GitHub.ScaleSets())
	}
	if deletes := e.Proxy.Requests(rig.Match{Operator: operator.Name, Verb: "delete"}); len(deletes) > 0 {
		e.T.Errorf("the new operator deleted %+v", deletes)
	}

	// The idle runners still take jobs, and the pools grow beside the old pods.
	for _, pool := range pools {
		jobs = append(jobs, startJob(e, pool), startJob(e, pool))
	}
	e.GitHub.ReleaseAll()
	e.WaitForSuccess(jobs...)
	for _, pool := range pools {
		e.DeletePool(pool.Name)
	}
	e.AssertNothingLeft()
	for _, pool := range pools {
		for _, event := range e.Events(pool.Name) {
			if event.Type == corev1.EventTypeWarning {
				e.T.Errorf("pool %s warned %s: %s", pool.Name, event.Reason, event.Message)
			}
		}
	}
}

func addJobAccount(e *rigtest.Env) {
	e.ApplyFile("../../../config/rbac/job_role.yaml")
	e.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: jobs}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: jobs},
  roleRef: {kind: Role, name: runner-jobs}, subjects: [{kind: ServiceAccount, name: jobs}]}`)
}

func listPools(e *rigtest.Env) []v1alpha1.GithubActionRunner {
	var list v1alpha1.GithubActionRunnerList
	e.Must(e.Client.List(e.T.Context(), &list, client.InNamespace(e.Namespace)))
	return list.Items
}

func startJob(e *rigtest.Env, pool v1alpha1.GithubActionRunner) int64 {
	e.T.Helper()
	job := e.HoldJobs(1, pool.Spec.Labels...)[0]
	e.WaitForJobs(fakegithub.InProgress, job)
	return job
}

// waitUntilSteady waits until a pool has two runners, both up to date, of which one is busy and labelled so.
func waitUntilSteady(e *rigtest.Env, name string) {
	e.T.Helper()
	e.WaitForPool(name, "two runners that are up to date, one of them busy", func(pool *v1alpha1.GithubActionRunner) bool {
		s := pool.Status
		return s.CurrentSize == 2 && s.Ready == 2 && s.UpToDate == 2 && s.Busy == 1 && slices.ContainsFunc(e.Pods(name), isBusy)
	})
	e.WaitUntilAvailable(name)
}

func isBusy(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelBusy] == "true" }

// runnerIDs returns the registration of each pod that is not being deleted.
func runnerIDs(e *rigtest.Env) map[types.UID]int64 {
	var pods corev1.PodList
	e.Must(e.Client.List(e.T.Context(), &pods, client.InNamespace(e.Namespace)))
	ids := map[types.UID]int64{}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			runner, _ := e.GitHub.Runner(pod.Name)
			ids[pod.UID] = runner.ID
		}
	}
	return ids
}
