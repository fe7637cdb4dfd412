// Package handover_test runs the commands of docs/hand-over.md, as they are printed there.
package handover_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakearc"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

const name = "builds"

// The manual's blocks of commands, in order.
const (
	applyOnStandby = iota
	holdARC
	switchOver
	letARCFinish
	goBack
	deletePool
	blockCount
)

// fakeHelm stands for a release that holds only the AutoscalingRunnerSet. Like Helm, it does not wait for finalizers.
const fakeHelm = `helm() {
  case $1 in
  install) echo '{"apiVersion": "actions.github.com/v1alpha1", "kind": "AutoscalingRunnerSet", "metadata": {"name": "builds"}}' | kubectl create -n ci -f - ;;
  uninstall) kubectl delete autoscalingrunnerset/builds -n ci --wait=false ;;
  esac
}
`

// migration is a namespace with ARC, the operator, and a user who follows the manual.
type migration struct {
	*rigtest.Env
	blocks []string
	// prelude is run before each block.
	prelude, folder string
}

func newMigration(e *rigtest.Env, prelude string) *migration {
	m := &migration{Env: e, folder: e.T.TempDir()}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(rigtest.ReadFile(e.T, "../../../docs/hand-over.md"), -1) {
		m.blocks = append(m.blocks, block[1])
	}
	if len(m.blocks) != blockCount {
		e.T.Fatalf("the manual has %d blocks of commands, want %d", len(m.blocks), blockCount)
	}
	// Each block gets a new shell, which needs the manual's variable again.
	variable, _, _ := strings.Cut(m.blocks[holdARC], "\n")
	m.prelude = prelude + variable + "\n"

	binary, err := e.Cluster.OperatorBinary(e.T.Context())
	e.Must(err)
	e.Must(os.Symlink(binary, filepath.Join(m.folder, "kubectl-gar")))
	e.Must(os.Symlink(e.Cluster.Kubectl(e.T.Context()).Path, filepath.Join(m.folder, "kubectl")))
	pool := rigtest.Manifest(e.Namespace+"/"+name, "{ephemeral: true, minRunners: 0, maxRunners: 10, scaling: {idleRunners: 1, scaleSet: {standby: true}}}")
	e.Must(os.WriteFile(filepath.Join(m.folder, "pool.yaml"), []byte(pool), 0o600))
	return m
}

func startWithFakeARC(t *testing.T) (*migration, *fakearc.Controller) {
	e := rigtest.Start(t)
	e.Apply(fakearc.CRDs())
	e.WaitFor("ARC's kinds to be served", func() bool {
		_, err := e.Kubectl("get", "autoscalingrunnersets,ephemeralrunnersets")
		return err == nil
	})
	arc, err := fakearc.New(e.Env, name)
	e.Must(err)
	var running sync.WaitGroup
	running.Go(func() { arc.Run(t.Context(), func(err error) { t.Log("ARC:", err) }) })
	t.Cleanup(running.Wait)
	m := newMigration(e, fakeHelm)
	m.run("helm install")
	return m, arc
}

// try runs commands in a shell. The exit status of the last, or of any that stands alone, is the error.
func (m *migration) try(commands string) error {
	script := strings.ReplaceAll(m.prelude+commands, "-n ci", "-n "+m.Namespace)
	variables := []string{"PATH=" + m.folder + ":" + os.Getenv("PATH"), "HOME=" + m.folder, "GITHUB_V3_API_URL=" + m.GitHub.APIURL}
	shell := m.Command(m.Cluster.AdminKubeconfig, variables, "sh", "-ec", strings.ReplaceAll(script, "--timeout=6h", "--timeout=2m"))
	shell.Dir = m.folder
	if out, err := shell.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", commands, err, out)
	}
	return nil
}

func (m *migration) run(commands string) {
	m.T.Helper()
	m.Must(m.try(commands))
}

// streamJobs queues short jobs until the function that it returns is called.
func (m *migration) streamJobs() (stop func()) {
	ctx, cancel := context.WithCancel(m.T.Context())
	var running sync.WaitGroup
	running.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			m.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{name}, Duration: 300 * time.Millisecond})
		}, 500*time.Millisecond)
	})
	return func() { cancel(); running.Wait() }
}

func byARC(job fakegithub.Job) bool  { return fakearc.IsRunner(name, job.RunnerName) }
func byPool(job fakegithub.Job) bool { return job.RunnerName != "" && !byARC(job) }

// waitUntilServed waits until an owner has run two jobs that were queued from now on.
func (m *migration) waitUntilServed(by func(fakegithub.Job) bool) {
	m.T.Helper()
	earlier := len(m.GitHub.Jobs())
	m.WaitFor("two new jobs to be run by the expected owner", func() bool {
		return len(slices.DeleteFunc(m.GitHub.Jobs()[earlier:], func(j fakegithub.Job) bool { return !by(j) || j.Status != fakegithub.Completed })) >= 2
	})
}

// startLongJob returns a job that an owner runs until it is released.
func (m *migration) startLongJob(by func(fakegithub.Job) bool) int64 {
	m.T.Helper()
	id := m.HoldJobs(1, name)[0]
	m.WaitForJobs(fakegithub.InProgress, id)
	if job := m.GitHub.Job(id); !by(job) {
		m.T.Fatalf("the job went to the wrong owner's runner %s", job.RunnerName)
	}
	return id
}

func (m *migration) setID() int64 {
	set, _ := m.GitHub.ScaleSet(name)
	return set.ID
}

// thereAndBack follows the whole manual, with a long job running across each switch.
func (m *migration) thereAndBack() {
	stop := m.streamJobs()
	defer stop()
	m.waitUntilServed(byARC)
	original := m.setID()

	m.run(m.blocks[applyOnStandby])
	m.run(m.blocks[holdARC])
	long := m.startLongJob(byARC)
	if slices.ContainsFunc(m.GitHub.Jobs(), byPool) || len(m.Pods(name)) > 0 {
		m.T.Fatal("the pool started before the switch")
	}
	m.run(m.blocks[switchOver])
	m.waitUntilServed(byPool)
	m.GitHub.ReleaseJob(long)
	m.run(m.blocks[letARCFinish])

	long = m.startLongJob(byPool)
	m.run(m.blocks[goBack])
	m.waitUntilServed(byARC)
	m.GitHub.ReleaseJob(long)
	m.run(m.blocks[deletePool])
	m.waitUntilServed(byARC)

	stop()
	for _, job := range m.GitHub.Jobs() {
		m.WaitForSuccess(job.ID)
	}
	// The fake GitHub queues the jobs of a deleted set again, which the real one may not do.
	if now := m.setID(); now != original {
		m.T.Errorf("the scale set was deleted: it was %d, and is %d", original, now)
	}
}

func TestTheHandOverAndTheWayBackLoseNoJob(t *testing.T) {
	m, _ := startWithFakeARC(t)
	m.thereAndBack()
}

func TestAPoolOnStandbyLeavesAScaleSetAloneWhileItsOwnerIsDown(t *testing.T) {
	m, arc := startWithFakeARC(t)
	m.WaitForSuccess(m.QueueJobs(1, name)...)
	original := m.setID()
	noSession := func() bool {
		set, exists := m.GitHub.ScaleSet(name)
		return exists && set.Session == nil
	}
	arc.ListenerDown.Store(true)
	m.WaitFor("ARC's session to end", noSession)
	job := m.QueueJobs(1, name)[0]

	m.run(m.blocks[applyOnStandby])
	limited := m.WaitForCondition(name, v1alpha1.ConditionScalingLimited, v1alpha1.ReasonSuspended)
	rigtest.AssertMentions(t, limited.Message, "spec.scaling.scaleSet.standby")
	m.HoldsUntil("the set has no session", noSession, m.Reconciled(name))
	m.run(m.blocks[deletePool])

	arc.ListenerDown.Store(false)
	if m.setID() != original {
		t.Fatal("the pool deleted ARC's scale set")
	}
	m.WaitForSuccess(job)
}

func TestTheLastStepHoldsARCWhileItStillKnowsTheSet(t *testing.T) {
	m, _ := startWithFakeARC(t)
	m.WaitForSuccess(m.QueueJobs(1, name)...)
	m.run(m.blocks[holdARC])
	m.run("helm uninstall")
	if m.try(strings.ReplaceAll(m.blocks[letARCFinish], "--timeout=2m", "--timeout=0")) == nil || m.setID() == 0 {
		t.Fatal("the step let ARC go on")
	}

	// This shows that the fake would notice steps that do not work.
	m.run(`kubectl patch -n ci $runners --type merge -p '{"metadata": {"finalizers": null}}'`)
	m.WaitFor("ARC to delete the set", func() bool { return m.setID() == 0 })
}

func TestAPoolOnStandbyLeavesItsScaleSetEvenToASuspendedPool(t *testing.T) {
	e := rigtest.Start(t)
	const claimant = "{ephemeral: true, minRunners: 0, maxRunners: 1, scaling: {scaleSet: {name: ci}}}"
	e.Apply(rigtest.Manifest("first", claimant))
	e.WaitUntilAvailable("first")
	e.Apply(rigtest.Manifest("second", claimant, "suspend: true"))
	e.WaitForCondition("second", v1alpha1.ConditionReady, v1alpha1.ReasonSessionHeldElsewhere)

	e.PatchSpec("first", "scaling: {scaleSet: {standby: true}}")
	e.WaitForCondition("second", v1alpha1.ConditionReady, v1alpha1.ReasonSuspended)
	e.PatchSpec("second", "suspend: false")
	e.WaitForSuccess(e.QueueJobs(1, "ci")...)
	e.WaitForCondition("first", v1alpha1.ConditionReady, v1alpha1.ReasonSuspended)
}
