package rig_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/garo"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

const poolOfOne = `
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: ci}
spec:
  organization: acme
  maxRunners: 1
  podTemplateSpec:
    spec:
      restartPolicy: Never
      containers: [{name: runner, image: sleeper}]`

// asOperator returns a client with the operator's permissions, behind the proxy.
func asOperator(e *rigtest.Env) typedcorev1.CoreV1Interface {
	e.T.Helper()
	clientset, err := controlplane.NewClientset(e.Proxy.Config("by-hand"))
	e.Must(err)
	return clientset.CoreV1()
}

func createPod(e *rigtest.Env) *corev1.Pod {
	e.T.Helper()
	pod := garo.Pod(e.Pool("ci"))
	pod.Finalizers = nil
	pod, err := asOperator(e).Pods(e.Namespace).Create(e.T.Context(), pod, metav1.CreateOptions{})
	e.Must(err)
	e.WaitFor("the pod to start", func() bool { return !e.Node.Record(pod).Started.IsZero() })
	return pod
}

func TestOnlyAPodBeyondMaxRunnersIsAViolation(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(poolOfOne)
	dead := createPod(e)
	e.Must(e.Node.Crash(t.Context(), dead, 1))
	e.WaitFor("the pod to die", func() bool { return e.Get(dead.Name, dead) && rig.Dead(dead) })
	createPod(e)
	e.EditPool("ci", func(pool *v1alpha1.GithubActionRunner) { pool.Spec.MaxRunners = 2 })
	createPod(e)
	surplus := createPod(e)
	e.EditPool("ci", func(pool *v1alpha1.GithubActionRunner) { pool.Spec.MaxRunners = 9 })

	e.WaitFor("the violation", func() bool { return len(e.MaxRunnersViolations(t.Context())) > 0 })
	if found := e.MaxRunnersViolations(t.Context()); len(found) != 1 || !strings.Contains(found[0], surplus.Name) {
		t.Errorf("violations = %q, want only %s", found, surplus.Name)
	}
	assertFails(t, e.Verdict(), surplus.Name)
	e.AllowOverMaxRunners = true
}

func TestLeftoversAreFoundInTheClusterAndAtGitHub(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(poolOfOne)
	pod := createPod(e)
	_, err := asOperator(e).Secrets(e.Namespace).Create(t.Context(), secret("unmarked"), metav1.CreateOptions{})
	e.Must(err)
	e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: "orphan"})
	e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: "theirs"})

	left, err := e.Leftovers(t.Context(), "theirs")
	e.Must(err)
	if diff := cmp.Diff([]string{"GithubActionRunner ci", "Pod " + pod.Name, "Secret unmarked", "registration orphan"}, left); diff != "" {
		t.Errorf("leftovers (-want +got):\n%s", diff)
	}
}

func secret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{"key": "value"}}
}

func TestTheProxyCountsAndFailsRequests(t *testing.T) {
	e := rigtest.New(t)
	secrets := asOperator(e).Secrets(e.Namespace)
	create := func(name string) error {
		_, err := secrets.Create(t.Context(), secret(name), metav1.CreateOptions{})
		return err
	}
	if _, err := secrets.List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("listing Secrets gave %v, but the role does not allow it", err)
	}

	creates := rig.Match{Verb: "create", Resource: "secrets"}
	e.Proxy.Inject(rig.Fault{Match: creates, Skip: 1, Times: 1, Refuse: http.StatusServiceUnavailable})
	e.Must(create("skipped"))
	if err := create("refused"); !apierrors.IsServiceUnavailable(err) || e.Get("refused", &corev1.Secret{}) {
		t.Errorf("a refused create gave %v, or took effect", err)
	}
	lost := e.Proxy.Inject(rig.Fault{Match: creates, Delay: time.Millisecond, LoseReply: true})
	if err := create("lost"); err == nil || !e.Get("lost", &corev1.Secret{}) {
		t.Errorf("a create with a lost reply gave %v, or had no effect", err)
	}
	lost.Remove()
	e.Must(create("passed"))

	if diff := cmp.Diff(map[string]int{"list secrets": 1, "create secrets": 4}, e.Proxy.Counts()); diff != "" {
		t.Errorf("counts (-want +got):\n%s", diff)
	}
}

func TestAWatchFlowsThroughTheProxyUntilItIsDropped(t *testing.T) {
	e := rigtest.New(t)
	e.Apply(poolOfOne)
	e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "watch"}, Lag: time.Millisecond})
	watch, err := asOperator(e).Pods(e.Namespace).Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	e.Must(err)
	pod := createPod(e)
	if seen, ok := (<-watch.ResultChan()).Object.(*corev1.Pod); !ok || seen.Name != pod.Name {
		t.Errorf("the watch brought %v, want pod %s", seen, pod.Name)
	}
	e.Proxy.DropWatches()
	e.WaitFor("the watch to end", func() bool {
		select {
		case _, open := <-watch.ResultChan():
			return !open
		default:
			return false
		}
	})
}
