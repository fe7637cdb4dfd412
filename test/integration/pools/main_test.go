// Package pools tests a pool's life with the real operator on a real control plane: from kubectl apply, through jobs,
// changes and bad input, to its deletion. GitHub and the node are fakes.
package pools

import (
	"context"
	"encoding/json"
	"flag"
	"runtime"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) {
	// Most cases wait for one of the operator's timers, so many fit on a core. The command line still wins.
	_ = flag.Set("test.parallel", strconv.Itoa(min(12*runtime.GOMAXPROCS(0), 48)))
	rigtest.Main(m)
}

// env is a namespace with its own GitHub and node. At its end no secret may have been shown.
type env struct{ *rigtest.Env }

// prepare returns an env that has no operator yet.
func prepare(t *testing.T, options ...rigtest.Options) *env {
	t.Helper()
	e := &env{Env: rigtest.New(t, options...)}
	t.Cleanup(e.assertNoSecretShown)
	return e
}

func start(t *testing.T) *env {
	t.Helper()
	e := prepare(t)
	e.StartOperator()
	return e
}

// run runs a case beside the env's others, on the same operator.
func (e *env) run(name string, body func(*env)) {
	e.T.Run(name, func(t *testing.T) {
		t.Parallel()
		body(e.within(t))
	})
}

// step runs a case, and returns when it is over.
func (e *env) step(name string, body func(*env)) {
	e.T.Run(name, func(t *testing.T) { body(e.within(t)) })
}

func (e *env) within(t *testing.T) *env {
	inner := *e.Env
	inner.T = t
	return &env{Env: &inner}
}

func (e *env) assertNoSecretShown() {
	shown := map[string]string{}
	for _, operator := range e.Operators() {
		shown["the log of "+operator.Name] = operator.Log()
	}
	lists := map[string]client.ObjectList{
		"a pool": &v1alpha1.GithubActionRunnerList{}, "an event": &corev1.EventList{}, "a pod": &corev1.PodList{},
	}
	for _, namespace := range e.Namespaces() {
		for what, list := range lists {
			e.Must(e.Client.List(context.Background(), list, client.InNamespace(namespace)))
			text, err := json.Marshal(list)
			e.Must(err)
			shown[what+" in "+namespace] = string(text)
		}
	}
	for _, secret := range e.GitHub.Secrets() {
		// A key has line breaks, which JSON spells differently.
		if lines := strings.Split(secret, "\n"); len(lines) > 2 {
			secret = lines[2]
		}
		for where, text := range shown {
			if strings.Contains(text, secret) {
				e.T.Errorf("%s shows the secret %.12s…", where, secret)
			}
		}
	}
}
