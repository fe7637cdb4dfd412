//go:build e2e

package e2e

import (
	"regexp"
	"sync"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/admin"
)

// gitHub is a fake GitHub that runs in the cluster.
type gitHub struct {
	admin.Client
	namespace string
	// web is its address for pods.
	web string
}

func (gh *gitHub) api() string { return gh.web + "/api/v3" }

var common struct {
	sync.Mutex
	gitHub *gitHub
}

// commonGitHub returns the fake GitHub that most tests share. Each has an organization of its own there.
func commonGitHub(t *testing.T) *gitHub {
	t.Helper()
	common.Lock()
	defer common.Unlock()
	if common.gitHub == nil {
		namespace := newNamespace(t, "github", baseline)
		kubectl(t, "label", "namespace", namespace, lifeLabel+"=suite", "--overwrite")
		web := "http://github." + namespace + ".svc.cluster.local"
		apply(t, namespace, render(t, "github.yaml", map[string]string{"URL": web}))
		common.gitHub = reachGitHub(t, suite, namespace, web)
	}
	return common.gitHub
}

func reachGitHub(t *testing.T, o owner, namespace, web string) *gitHub {
	t.Helper()
	describeOnFailure(t, namespace)
	kubectl(t, "wait", "pod/github", "--namespace", namespace, "--for=condition=Ready", "--timeout", waitTimeout.String())
	gh := &gitHub{namespace: namespace, web: web}
	gh.URL = gh.forward(t, o, "8081")
	return gh
}

var forwarding = regexp.MustCompile(`Forwarding from (127\.0\.0\.1:\d+) `)

// forward returns a URL on loopback for a port of the fake GitHub's pod.
func (gh *gitHub) forward(t *testing.T, o owner, port string) string {
	t.Helper()
	forwarder := start(t, o, "kubectl", "port-forward", "--namespace", gh.namespace, "--address", "127.0.0.1", "pod/github", ":"+port)
	eventually(t, "the port is forwarded", func() error { return expect(forwarding.MatchString(forwarder.String()), forwarder) })
	return "http://" + forwarding.FindStringSubmatch(forwarder.String())[1]
}
