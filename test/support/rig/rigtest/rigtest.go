// Package rigtest is package rig for tests: an error fails the test, and a failed test shows what it needs.
//
//	func TestMain(m *testing.M) { rigtest.Main(m) }
//
//	func TestAPoolKeepsItsMinimum(t *testing.T) {
//		e := rigtest.Start(t)
//		e.Apply(manifest)
//		e.WaitForReady("ci", 2)
//	}
package rigtest

import (
	"context"
	"errors"
	"flag"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// shared is the test binary's one cluster, started by the first test that needs it.
var shared struct {
	once    sync.Once
	cluster *rig.Cluster
	err     error
}

// Main runs a package's tests, and then stops the shared cluster. These tests mostly wait, so unless -parallel is
// given, more run at once than there are cores.
func Main(m *testing.M) {
	flag.Parse()
	chosen := false
	flag.Visit(func(f *flag.Flag) { chosen = chosen || f.Name == "test.parallel" })
	if !chosen {
		_ = flag.Set("test.parallel", strconv.Itoa(min(4*runtime.GOMAXPROCS(0), 32)))
	}
	code := m.Run()
	if shared.cluster != nil {
		shared.cluster.Stop()
	}
	os.Exit(code)
}

// Options says how a test's Env differs from the usual one.
type Options struct {
	rig.Options
	// Operator is how Start starts the operator.
	Operator rig.OperatorOptions
	// OwnCluster gives the test a control plane of its own, for another CRD or for restarts of the API server.
	OwnCluster *controlplane.Options
	// Serial keeps the test from calling t.Parallel: for a test that has done so itself, or for a second Env.
	Serial bool
}

// Env is a rig.Env whose methods need no context, and fail the test on an error.
type Env struct {
	*rig.Env
	T *testing.T
	// Operator is the first operator that was started.
	Operator *rig.Operator
	// AllowOverMaxRunners turns off the check that no pod is created beyond maxRunners.
	AllowOverMaxRunners bool
}

// Start is New with a running operator.
func Start(t *testing.T, options ...Options) *Env {
	t.Helper()
	e := New(t, options...)
	e.StartOperator(only(options).Operator)
	return e
}

// New makes the test parallel and gives it an Env with no operator. At its end the test fails on what Verdict
// finds.
func New(t *testing.T, options ...Options) *Env {
	t.Helper()
	chosen := only(options)
	if !chosen.Serial {
		t.Parallel()
	}
	env, err := clusterFor(t, chosen).NewEnv(t.Context(), chosen.Options)
	if err != nil {
		t.Fatal(err)
	}
	e := &Env{Env: env, T: t}
	t.Cleanup(e.finish)
	return e
}

func only[T any](options []T) (chosen T) {
	if len(options) > 1 {
		panic("rigtest: give at most one set of options")
	}
	if len(options) == 1 {
		return options[0]
	}
	return chosen
}

func clusterFor(t *testing.T, options Options) *rig.Cluster {
	t.Helper()
	if options.OwnCluster != nil {
		cluster, err := rig.StartCluster(t.Context(), *options.OwnCluster)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(cluster.Stop)
		return cluster
	}
	shared.once.Do(func() { shared.cluster, shared.err = rig.StartCluster(context.Background(), controlplane.Options{}) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.cluster
}

// Verdict returns what fails every test at its end: a killed job that ExpectKilled did not declare, a pod beyond
// maxRunners, a shared cache volume, an operator's crash or panic, or an exchange with GitHub that its OpenAPI
// description rules out.
func (e *Env) Verdict() error {
	violations := slices.Concat(e.KilledJobViolations(), e.SharedVolumes(), e.SpecViolations())
	if !e.AllowOverMaxRunners {
		violations = append(violations, e.MaxRunnersViolations(context.Background())...)
	}
	errs := []error{e.Crashes(), e.Panics()}
	for _, violation := range violations {
		errs = append(errs, errors.New(violation))
	}
	return errors.Join(errs...)
}

func (e *Env) finish() {
	defer e.Close()
	if err := e.Verdict(); err != nil {
		e.T.Error(err)
	}
	if e.T.Failed() {
		for _, o := range e.Operators() {
			e.T.Logf("the log of %s ends:\n%s", o.Name, child.Tail(o.Log(), 80))
		}
	}
}

// StartOperator starts one more operator, and waits until it is ready.
func (e *Env) StartOperator(options ...rig.OperatorOptions) *rig.Operator {
	e.T.Helper()
	operator, err := e.Env.StartOperator(e.T.Context(), only(options))
	e.Must(err)
	if e.Operator == nil {
		e.Operator = operator
	}
	return operator
}

// Must ends the test if there is an error.
func (e *Env) Must(err error) {
	e.T.Helper()
	if err != nil {
		e.T.Fatal(err)
	}
}
