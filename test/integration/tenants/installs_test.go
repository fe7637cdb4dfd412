package tenants

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// install is an operator with a namespace and a token of its own, and the pool "ci" there.
type install struct {
	*rig.Operator
	namespace, pool, token string
	names                  runner.Names
}

func startInstall(e *rigtest.Env, namespace string) install {
	e.T.Helper()
	in := install{namespace: namespace, pool: namespace + "/ci", token: e.GitHub.AddToken(fakegithub.TokenSpec{})}
	e.PutSecret(namespace+"/"+rig.TokenSecret, map[string]string{rig.TokenKey: in.token})
	in.Operator = e.StartOperator(rig.OperatorOptions{Env: map[string]string{"WATCH_NAMESPACE": namespace}})
	e.Apply(fmt.Sprintf(`
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {namespace: %[1]s, name: ci}
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  labels: [%[1]s]
  minRunners: 2
  maxRunners: 2
  ephemeral: true
  reconciliationPeriod: 1s
`, namespace))
	in.names = runner.NewNames("ci", e.WaitForReady(in.pool, 2).UID)
	return in
}

func (in install) runners(e *rigtest.Env) (ids []int64) {
	for _, registration := range e.GitHub.Runners() {
		if in.names.Owns(registration.Name) {
			ids = append(ids, registration.ID)
		}
	}
	return ids
}

// The pools have one name, and each operator sees the other's runners in the organization's list.
func TestTwoInstallsShareAClusterAndAnOrganization(t *testing.T) {
	e := rigtest.New(t)
	e.Must(e.AddNamespace(t.Context(), e.Namespace+"-west"))
	east, west := startInstall(e, e.Namespace), startInstall(e, e.Namespace+"-west")
	for _, in := range []install{east, west} {
		job := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{in.namespace}})
		e.WaitForJobs(fakegithub.Completed, job)
		if ran := e.GitHub.Job(job); ran.Outcome != fakegithub.Succeeded || !in.names.Owns(ran.RunnerName) {
			t.Fatalf("the job of %s ended as %s on %s", in.pool, ran.Outcome, ran.RunnerName)
		}
	}
	e.WaitForOnline(4)
	e.WaitForJobs(fakegithub.InProgress, e.HoldJobs(1, west.namespace)...)

	// With its operator away, west's offline registration looks like an orphaned one.
	e.Must(west.Stop())
	org := fakegithub.Org(rig.Organization)
	e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: org, Name: west.names.New()})
	westsRunners := west.runners(e)
	eastsOrphan := east.names.New()
	e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: org, Name: eastsOrphan})
	e.WaitFor("east to remove its orphaned registration", func() bool {
		_, registered := e.GitHub.Runner(eastsOrphan)
		return !registered
	})
	e.DeletePool(east.pool)
	e.HoldsUntil("west keeps its runners", func() bool { return slices.Equal(west.runners(e), westsRunners) },
		rig.Observed("east's pool to go", func() bool { return !e.Get(east.pool, &v1alpha1.GithubActionRunner{}) }))

	if left := east.runners(e); len(left) > 0 || len(westsRunners) != 3 {
		t.Errorf("east has the runners %v and west %v, want none and three", left, westsRunners)
	}
	for _, in := range []install{east, west} {
		assertKeptToItsNamespace(e, in)
	}
	for _, request := range e.GitHub.Requests() {
		for _, id := range westsRunners {
			if request.Credential == east.token && strings.HasSuffix(request.Path, fmt.Sprint("/", id)) {
				t.Errorf("east sent %s %s, which is a runner of west", request.Method, request.Path)
			}
		}
	}
}

func assertKeptToItsNamespace(e *rigtest.Env, in install) {
	e.T.Helper()
	requests := e.Proxy.Requests(rig.Match{Operator: in.Name})
	if len(requests) == 0 {
		e.T.Errorf("no request of %s was seen", in.Name)
	}
	for _, r := range requests {
		// Discovery has no resource.
		if r.Namespace != in.namespace && r.Resource != "" {
			e.T.Errorf("the operator of %s sent %+v", in.namespace, r)
		}
	}
}
