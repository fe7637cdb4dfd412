package pools

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// Each file of testdata/garo opens with what it must do. The one for an Enterprise Server is in network_test.go.

// anyRunner is the one label that GARO's runners can be relied on to have.
const anyRunner = "self-hosted"

func (e *env) applyGAROs(file string) {
	e.T.Helper()
	e.ApplyFile("testdata/garo/" + file + ".yaml")
}

// assertAsWritten checks that a pod has just the containers, commands and variables of its pool's template.
func (e *env) assertAsWritten(pod *corev1.Pod) {
	e.T.Helper()
	type essence struct {
		Name, Image         string
		Command, Args, Vars []string
		EnvFrom             []corev1.EnvFromSource
	}
	essenceOf := func(spec *corev1.PodSpec) (all []essence) {
		for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
			one := essence{Name: c.Name, Image: c.Image, Command: c.Command, Args: c.Args, EnvFrom: c.EnvFrom}
			for _, variable := range c.Env {
				one.Vars = append(one.Vars, variable.Name+"="+variable.Value)
			}
			all = append(all, one)
		}
		return all
	}
	same(e, "containers", essenceOf(&e.Pool(pod.Labels[v1alpha1.LabelPool]).Spec.PodTemplateSpec.Spec), essenceOf(&pod.Spec))
}

func TestGAROsUsualPoolKeepsOneRunnerWithItsOwnSidecars(t *testing.T) {
	e := start(t)
	e.applyGAROs("dind-and-exporter")
	pod := e.settle("ci", 1)[0]
	e.assertAsWritten(pod)
	same(e, "the pool label", "ci", pod.Labels["garo.tietoevry.com/pool"])

	creates := slices.DeleteFunc(e.Proxy.Requests(rig.Match{Verb: "create"}), func(r rig.Request) bool { return r.Resource == "events" })
	same(e, "what was created, in order", []string{"secrets", "pods"}, []string{creates[0].Resource, creates[1].Resource})
	same(e, "the runner's token", e.registrationToken("ci"), e.Node.Record(pod).Env["RUNNER_TOKEN"])
	e.keeps("ci", []*corev1.Pod{pod})
	same(e, "the job's runner", pod.Name, e.serve(anyRunner))
	same(e, "still registered", true, e.registered(pod.Name))
	e.assertNoWarning("ci")
}

func TestGAROsPoolWithNoTokenUsesTheOperatorsAppOrSaysThatThereIsNone(t *testing.T) {
	e := start(t)
	e.applyGAROs("operator-app")
	e.waitForFault("app-pool", v1alpha1.ReasonCredentialsMissing, "the operator has no App", "GITHUB_APP_INTEGRATION_ID")

	e.Must(e.Operator.Stop())
	e.StartOperator(rig.OperatorOptions{Env: rigtest.AppVariables(e.GitHub.AddApp("acme"))})
	for _, pod := range e.settle("app-pool", 2) {
		e.assertAsWritten(pod)
		same(e, "labels", map[string]string{
			"team": "platform", "app.kubernetes.io/name": "ci-runner", "app.kubernetes.io/instance": "ci-runner", v1alpha1.LabelPool: "app-pool",
			v1alpha1.LabelNoBackup: "true",
		}, pod.Labels)
	}
	same(e, "where the installation was found", "/orgs/acme/installation", e.Calls(fakegithub.OpGetInstallation)[0].Path)
	e.serve(anyRunner)
}

func TestGAROsPoolWithItsOwnTokenIsLeftToRegisterAndUnregisterItself(t *testing.T) {
	t.Parallel()
	for _, unknown := range []int{http.StatusNoContent, http.StatusNotFound} {
		t.Run(http.StatusText(unknown), func(t *testing.T) { runSelfRegisteringPool(t, unknown) })
	}
}

func runSelfRegisteringPool(t *testing.T, unknownRunnerStatus int) {
	// The image's own hook is always first to remove its runner, so the operator removes one that GitHub does not know.
	var options rigtest.Options
	options.GitHub.Middleware = func(github http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete {
				github.ServeHTTP(httptest.NewRecorder(), r)
			}
			github.ServeHTTP(w, r)
		})
	}
	e := prepare(t, options)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.UnknownRunner404 = unknownRunnerStatus == http.StatusNotFound })
	e.StartOperator()
	e.applyGAROs("own-token")
	pod := e.settle("legacy", 1)[0]
	e.assertAsWritten(pod)
	same(e, "preStop", []string{"/bin/sh", "-c", "/unregister.sh"}, pod.Spec.Containers[0].Lifecycle.PreStop.Exec.Command)
	same(e, "JIT configs", nil, e.Calls(fakegithub.OpGenerateJIT))

	same(e, "the job's runner", pod.Name, e.serve(anyRunner))

	e.DeletePool("legacy")
	e.AssertNothingLeft()
	e.assertNoWarning("legacy")
	same(e, "a removal met an unknown runner", true, slices.ContainsFunc(e.Calls(fakegithub.OpDeleteRunner), func(r fakegithub.Request) bool {
		return r.Status == unknownRunnerStatus
	}))
}

func TestGAROsRepositoryPoolHoldsItsSizeAndCallsOnlyItsRepository(t *testing.T) {
	e := start(t)
	e.applyGAROs("repository-fixed-size")
	pods := e.settle("website", 2)
	e.assertAsWritten(pods[0])
	jobs := e.hold(2, anyRunner)
	e.waitForBusy("website", 2)
	e.keeps("website", pods)
	e.finish(jobs...)
	e.DeletePool("website")
	e.AssertNothingLeft()

	for _, request := range e.GitHub.Requests() {
		if !strings.HasPrefix(request.Path, "/repos/acme/website/") {
			t.Errorf("the operator called %s %s", request.Method, request.Path)
		}
	}
}

func TestGAROsSingleUseRunnerRegistersAgainInTheSamePod(t *testing.T) {
	e := start(t)
	e.applyGAROs("restarting-single-use")
	pod := e.settle("sandbox", 1)[0]
	e.assertAsWritten(pod)
	// With no spare, every job must go to this pod.
	e.PatchSpec("sandbox", "maxRunners: 1")
	e.settle("sandbox", 1)

	ids := map[int64]bool{}
	for range 3 {
		job := e.hold(1, "sandbox", "linux-small")[0]
		e.finish(job)
		same(e, "the job's runner", pod.Name, e.GitHub.Job(job).RunnerName)
		ids[e.GitHub.Job(job).RunnerID] = true
	}
	same(e, "runner ids", 3, len(ids))
	same(e, "the pod", pod.UID, e.settle("sandbox", 1)[0].UID)
	same(e, "pods made", 1, len(e.everMade("sandbox")))
	e.assertNoWarning("sandbox")
	e.DeletePool("sandbox")
	e.AssertNothingLeft()
}

// invalidPools returns the pools of invalid.yaml by name.
func (e *env) invalidPools() map[string]*unstructured.Unstructured {
	text, err := os.ReadFile("testdata/garo/invalid.yaml")
	e.Must(err)
	objects, err := rig.Decode(string(text))
	e.Must(err)
	pools := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		pools[object.GetName()] = object
	}
	return pools
}

func (e *env) assertRefused(pool *unstructured.Unstructured, phrases ...string) {
	e.T.Helper()
	if err := e.ApplyObject(e.T.Context(), pool); err == nil {
		e.T.Errorf("pool %s was accepted", pool.GetName())
	} else {
		e.assertSays(err.Error(), phrases...)
	}
}

func TestGAROsInvalidPoolsAreRefusedOrNamed(t *testing.T) {
	e := start(t)
	pools := e.invalidPools()
	e.assertRefused(pools["quoted-numbers"], "spec.minRunners", "spec.maxRunners", "numeric")
	e.assertRefused(pools["ttl-in-days"], "spec.minTtl", "no unit for days")
	e.assertRefused(pools["min-above-max"], "lower minRunners or raise maxRunners")

	e.Must(e.ApplyObject(t.Context(), pools["renamed"]))
	e.waitForFault("renamed", v1alpha1.ReasonConfigMissing, `"runner-pool-regtoken"`, `"renamed-regtoken": use that name`)
	same(e, "pods", nil, e.everMade("renamed"))
	e.EditPool("renamed", func(pool *v1alpha1.GithubActionRunner) {
		pool.Spec.PodTemplateSpec.Spec.Containers[0].EnvFrom[0].SecretRef.Name = "renamed-regtoken"
	})
	e.settle("renamed", 1)
}
