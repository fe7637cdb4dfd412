// Package packaging tests what users install: the CRD, the chart, the single manifest and the OLM bundle.
package packaging

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
)

const root = "../../../"

var shared struct {
	once  sync.Once
	plane *controlplane.ControlPlane
	err   error
}

func TestMain(m *testing.M) {
	code := m.Run()
	if shared.plane != nil {
		shared.plane.Stop()
	}
	os.Exit(code)
}

// cluster returns the control plane that tests share. It has our CRD.
func cluster(t *testing.T) *controlplane.ControlPlane {
	t.Helper()
	shared.once.Do(func() { shared.plane, shared.err = controlplane.Start(context.Background(), controlplane.Options{}) })
	must(t, shared.err)
	return shared.plane
}

// clusterWith returns a control plane of the test's own, with another CRD.
func clusterWith(t *testing.T, load func() (*apiextensionsv1.CustomResourceDefinition, error)) *controlplane.ControlPlane {
	t.Helper()
	crd, err := load()
	must(t, err)
	plane, err := controlplane.Start(t.Context(), controlplane.Options{CRD: crd})
	must(t, err)
	t.Cleanup(plane.Stop)
	return plane
}

func kubectl(t *testing.T, plane *controlplane.ControlPlane, stdin string, args ...string) string {
	t.Helper()
	command := plane.Kubectl(t.Context(), args...)
	command.Stdin = strings.NewReader(stdin)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func eventually(t *testing.T, what string, check func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return check(), nil })
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
