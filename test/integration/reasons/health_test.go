package reasons_test

import (
	"regexp"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// health is what Flux and Argo CD make of a pool.
type health struct {
	flux status.Status
	argo string
}

var (
	awaited   = health{status.InProgressStatus, "Progressing"}
	serving   = health{status.CurrentStatus, "Healthy"}
	suspended = health{status.CurrentStatus, "Suspended"}
	faulty    = health{status.InProgressStatus, "Degraded"}
	leaving   = health{status.TerminatingStatus, "Progressing"}
)

func TestKubectlWaitFluxAndArgoCDFollowAPoolThroughItsLife(t *testing.T) {
	e := rigtest.New(t)
	expect := func(when string, want health) {
		t.Helper()
		t.Log(when)
		assertHealth(t, e.Pool("ci"), want)
		timeout := "--timeout=0"
		if want == serving {
			timeout = "--timeout=2m"
		}
		if out, err := e.Kubectl("wait", "--for=condition=Ready", "gar/ci", timeout); (err == nil) != (want == serving) {
			t.Errorf("%s, kubectl wait gave %v: %s", when, err, out)
		}
	}

	e.Node.SetStartDelay(time.Hour)
	e.Apply(manifest("ci", "minRunners: 1"))
	expect("before the operator has seen the pool", awaited)

	e.StartOperator()
	e.WaitForPool("ci", "a pod", func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.CurrentSize == 1 })
	expect("while its runner starts", awaited)

	e.Node.SetStartDelay(0)
	e.WaitUntilAvailable("ci")
	expect("with its runner online", serving)

	e.Must(e.Operator.Stop())
	change(e, "maxRunners: 1")
	expect("before the operator has seen a change", awaited)

	e.Must(e.Operator.Start(t.Context()))
	e.WaitForJobs(fakegithub.InProgress, e.HoldJobs(1, "ci")...)
	e.WaitForReady("ci", 1)
	e.WaitUntilAvailable("ci")
	expect("once it has", serving)

	e.DeletePool("ci")
	e.WaitForCondition("ci", v1alpha1.ConditionReady, v1alpha1.ReasonDeleting)
	expect("while it waits for a job to be deleted", leaving)
}

func assertHealth(t *testing.T, pool *v1alpha1.GithubActionRunner, want health) {
	t.Helper()
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pool)
	if err != nil {
		t.Fatal(err)
	}
	flux, err := status.Compute(&unstructured.Unstructured{Object: object})
	if err != nil {
		t.Fatal(err)
	}
	if got := (health{flux.Status, argoVerdict(t, object)}); got != want {
		t.Errorf("Flux and Argo CD say %v, want %v, of %+v", got, want, pool.Status)
	}
}

// argoVerdict runs the manual's script as Argo CD does: on its interpreter, with the standard libraries closed.
func argoVerdict(t *testing.T, object map[string]any) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```yaml\n(apiVersion: v1\nkind: ConfigMap\n.*?)```").FindStringSubmatch(rigtest.ReadFile(t, manualPath))
	var argoCM corev1.ConfigMap
	if block == nil || yaml.UnmarshalStrict([]byte(block[1]), &argoCM) != nil {
		t.Fatalf("the manual has no sound ConfigMap for Argo CD: %q", block)
	}
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetTop(0)
	state.SetGlobal("obj", toLua(state, object))
	if err := state.DoString(argoCM.Data["resource.customizations.health."+v1alpha1.GroupVersion.Group+"_"+v1alpha1.Kind]); err != nil {
		t.Fatal(err)
	}
	return state.GetField(state.Get(-1), "status").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}
