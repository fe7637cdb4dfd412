package jobs

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	command "github.com/runneroperator/runner-operator/internal/cli/jobs"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// jobs runs the command, and fails the test unless it exits with the code.
func (e env) jobs(kubeconfig string, code int, args ...string) (stdout, stderr string) {
	e.T.Helper()
	binary, err := e.Cluster.OperatorBinary(e.T.Context())
	e.Must(err)
	var out, errs strings.Builder
	run := e.Command(kubeconfig, nil, binary, append([]string{"jobs", "-n", e.Namespace}, args...)...)
	run.Stdout, run.Stderr = &out, &errs
	if err := run.Run(); run.ProcessState.ExitCode() != code {
		e.T.Fatalf("%v ended with %v, want the code %d: %s", args, err, code, &errs)
	}
	return out.String(), errs.String()
}

func (e env) listed(args ...string) (records []jobs.Record) {
	e.T.Helper()
	var listing command.Listing
	stdout, _ := e.jobs(e.Cluster.AdminKubeconfig, 0, append(args, "-o", "json")...)
	e.Must(json.Unmarshal([]byte(stdout), &listing))
	for _, job := range listing.Jobs {
		records = append(records, job.Record)
	}
	return records
}

// viewer returns the kubeconfig of a user who has only the shipped role for viewing pools.
func (e env) viewer() string {
	roles, err := rig.Decode(rigtest.ReadFile(e.T, "../../../config/rbac/user_roles.yaml"))
	e.Must(err)
	var view rbacv1.ClusterRole
	e.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(roles[0].Object, &view))
	name := e.Namespace + "-viewer"
	e.Create(&rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: view.Rules})
	e.Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name}, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name}},
	})
	e.WaitFor("the viewer's permissions", func() bool {
		_, err := e.Kubectl("auth", "can-i", "get", "gar", "--as", name)
		return err == nil
	})
	kubeconfig, err := e.Cluster.Kubeconfig(e.Namespace, name)
	e.Must(err)
	return kubeconfig
}

func TestTheCommandListsRunningAndRecentJobsAfterARestart(t *testing.T) {
	e, hostile := start(t), "te\x1b]0;owned\a\r\nst"
	admin := e.Cluster.AdminKubeconfig
	e.addPool("ci", scaleSet)
	e.addPool("other", scaleSet)
	_, stderr := e.jobs(admin, 0)
	rigtest.AssertMentions(t, stderr, "No job was found")

	e.run("other", "lint")
	e.run("ci", hostile)
	lost, pod := e.hold("ci", "deploy")
	e.ExpectKilled(lost)
	e.Must(e.Node.Evict(t.Context(), pod))
	e.logged("ci", 2)
	_, busy := e.hold("other", "soak")
	e.restart()

	e.assertJobs("all", e.listed(), "lint Succeeded", "te]0;ownedst Succeeded", "deploy Lost Evicted", "soak Running")
	e.assertJobs("one pool", e.listed("other"), "lint Succeeded", "soak Running")
	e.assertJobs("the lost", e.listed("--result", "lost", "--repository", rig.Repository, "--since", "1h"), "deploy Lost Evicted")
	if running := e.listed("--result", "running"); len(running) != 1 || running[0].Pod != busy.Name || running[0].StartedAt.IsZero() {
		t.Errorf("the running jobs are %+v, want that of %s with its start", running, busy.Name)
	}
	table, _ := e.jobs(admin, 0, "-o", "wide")
	if rigtest.AssertMentions(t, table, "Lost (Evicted)", pod.Name, pod.Spec.NodeName, "/actions/runs/"); strings.Count(table, "\n") != 5 {
		t.Errorf("the table is not a heading and four jobs:\n%q", table)
	}
	var sums command.Sums
	stdout, _ := e.jobs(admin, 0, "--by", "repository", "-o", "json")
	if e.Must(json.Unmarshal([]byte(stdout), &sums)); sums.Total.Jobs != 3 || sums.Total.Lost != 1 || sums.From.IsZero() || sums.Repositories[0].Repository != rig.Repository {
		t.Errorf("the sums are %s", stdout)
	}

	stdout, stderr = e.jobs(e.viewer(), 0)
	rigtest.AssertMentions(t, stdout+stderr, "Lost (Evicted)", "may not list pods")
	_, stderr = e.jobs(admin, 2, "--by", "workflow")
	rigtest.AssertMentions(t, stderr, "use --by repository")

	// One history that cannot be read hides no other.
	damaged := &corev1.ConfigMap{}
	e.Get(kube.HistoryName("other"), damaged)
	damaged.BinaryData[kube.HistoryKey] = []byte("junk")
	e.Must(e.Client.Update(t.Context(), damaged))
	stdout, stderr = e.jobs(admin, 1)
	rigtest.AssertMentions(t, stdout+stderr, "Lost (Evicted)", "other-job-history", "cannot be read")
}
