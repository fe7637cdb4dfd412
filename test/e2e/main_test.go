//go:build e2e

// Package e2e installs the operator by each route and runs jobs in real containers. hack/e2e.sh provides the
// cluster, the images and the packaged releases.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
)

// What hack/e2e/images.sh builds.
const (
	older = "0.0.1"
	newer = "0.0.2"

	operatorImage   = "localhost/e2e/runner-operator"
	runnerImage     = "localhost/e2e/runner:test"
	garoRunnerImage = "localhost/e2e/garo-runner:test"
	shellLessImage  = "localhost/e2e/shell-less-runner:test"
	busyboxImage    = "localhost/e2e/pause:test"
	dockerImage     = "localhost/e2e/dind:test"
)

const (
	checkout  = "../.."
	crdName   = "githubactionrunners.garo.tietoevry.com"
	leaseName = "4ef9cd91.tietoevry.com"
)

var (
	kube client.Client
	// suite owns what outlives a test.
	suite = &lifetime{}
)

func TestMain(m *testing.M) {
	if err := connect(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	suite.end()
	if code == 0 || !keepFailures() {
		if err := wipe(context.Background(), anyLife); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

func connect() error {
	// These tests delete the CRD, so they must never fall back on someone's own cluster.
	if os.Getenv("E2E_ARTIFACTS") == "" || os.Getenv("KUBECONFIG") == "" {
		return errors.New("these tests need the cluster and images of hack/e2e.sh: run make e2e")
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		os.Unsetenv(name)
	}
	for _, name := range []string{"KUBECACHEDIR", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"} {
		os.Setenv(name, filepath.Join(os.TempDir(), name))
	}
	log.SetLogger(logr.Discard())
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.QPS = -1
	if kube, err = client.New(config, client.Options{Scheme: controlplane.Scheme()}); err != nil {
		return err
	}
	if err := checkDisposable(context.Background()); err != nil {
		return err
	}
	return wipe(context.Background(), anyLife)
}

func keepFailures() bool { return os.Getenv("E2E_KEEP") != "" }

func artifact(path ...string) string {
	return filepath.Join(os.Getenv("E2E_ARTIFACTS"), filepath.Join(path...))
}

func chart(version string) string { return artifact(version, "runner-operator-"+version+".tgz") }

// lifetime collects what must be stopped when all tests are done.
type lifetime struct{ cleanups []func() }

func (l *lifetime) Cleanup(f func()) { l.cleanups = append(l.cleanups, f) }

func (l *lifetime) end() {
	for _, f := range l.cleanups {
		f()
	}
}
