package prune

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
)

// To guess github.com could hand it a token that is meant for a company's own server.
func TestNoHostIsGuessedWhenTheOperatorsDeploymentCannotBeRead(t *testing.T) {
	forbidding := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer forbidding.Close()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	kubeFlags := genericclioptions.NewConfigFlags(true)
	kubeFlags.APIServer = &forbidding.URL
	c, err := cluster.Connect(kubeFlags)
	if err != nil {
		t.Fatal(err)
	}
	opCtx, err := cluster.NewOperatorContext(t.Context(), c, cluster.Settings{}, "")
	if err != nil {
		t.Fatal(err)
	}

	gar := &v1alpha1.GithubActionRunner{}
	host, err := opCtx.HostOf(t.Context(), gar)
	if unknown, ok := errors.AsType[*cluster.UnknownError](err); !ok || !strings.Contains(unknown.Fix, "--github-api-url") {
		t.Errorf("a pool's credentials would go to %v, with error %v", host, err)
	}
	if host, err := new(scopeFlags).host(t.Context(), opCtx, cluster.Settings{}, gar); err == nil || !strings.Contains(err.Error(), "--github-url") {
		t.Errorf("the user's token would go to %v, with error %v", host, err)
	}
}
