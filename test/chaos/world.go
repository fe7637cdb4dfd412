package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// size is how much a run does.
type size struct {
	short  bool
	cycles int
	// jobs is the least number of jobs to run.
	jobs int
	// others is the number of other teams' runners in each scope.
	others int
	// faultDuration is the usual length of a fault.
	faultDuration time.Duration
	// recovery is how soon after a fault's end a pool must serve jobs, and cleanup is how long deletion may take.
	recovery, cleanup time.Duration
}

var (
	fullRun  = size{cycles: 2, jobs: 2000, faultDuration: 4 * time.Second, recovery: time.Minute, cleanup: 2 * time.Minute}
	shortRun = size{short: true, cycles: 1, jobs: 100, faultDuration: 2 * time.Second, recovery: time.Minute, cleanup: 2 * time.Minute}
)

func (s size) kinds() (chosen []kind) {
	for _, k := range kinds {
		if !s.short || k.has(inShort) {
			chosen = append(chosen, k)
		}
	}
	return chosen
}

const gitHubLatency = 20 * time.Millisecond

// shortenTimeouts shortens the times that GitHub takes minutes or hours over, so that they run out within a run.
func shortenTimeouts(s *fakegithub.Settings) {
	s.SessionTimeout, s.PollTimeout, s.DeadRunnerBusyFor = 5*time.Second, 10*time.Second, 10*time.Second
	s.RegistrationTokenTTL, s.ReassignAfter = time.Minute, 30*time.Second
	s.Latency = gitHubLatency
}

// world is one run: a namespace with its pools, fake GitHub, node and two replicas.
type world struct {
	*rig.Env
	size
	*recorder
	seed     uint64
	pools    []kind
	replicas *replicas
	reports  reports
	// onGitHubRequest, if set, sees each request before GitHub does.
	onGitHubRequest atomic.Pointer[func(*http.Request)]
	// paused has the names of the pools that get no new jobs for now.
	paused sync.Map

	secretsMu sync.Mutex
	// secrets holds the data of each pool's own Secret.
	secrets map[string]map[string]string
}

func newWorld(ctx context.Context, cluster *rig.Cluster, size size, pools []kind, seed uint64, behavior fakegithub.Behavior, out io.Writer) (*world, error) {
	w := &world{size: size, recorder: newRecorder(out), seed: seed, pools: pools, secrets: map[string]map[string]string{}}
	var err error
	w.Env, err = cluster.NewEnv(ctx, rig.Options{
		Timeout: longWait, StartDelay: time.Second, RestartBackoff: restartBackoff, GitHub: fakegithub.Options{Seed: seed, Middleware: w.intercept},
	})
	if err != nil {
		return nil, err
	}
	w.GitHub.Set(shortenTimeouts)
	w.GitHub.Set(func(s *fakegithub.Settings) { s.Behavior = behavior })
	if w.replicas, err = startReplicas(ctx, w.Env, w.recorder, &w.reports); err != nil {
		w.Close()
		return nil, err
	}
	if err := w.installPools(ctx); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *world) close() {
	w.replicas.stop()
	w.Close()
}

func (w *world) intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if see := w.onGitHubRequest.Load(); see != nil {
			(*see)(r)
		}
		w.reports.serve(next, out, r)
	})
}

func (w *world) installPools(ctx context.Context) error {
	if err := w.Apply(ctx, jobRole); err != nil {
		return err
	}
	idle, filled := 0, map[fakegithub.Scope]bool{}
	for _, k := range w.pools {
		idle += k.idleSize()
		w.Node.AddLabels(k.firstChoice(true))
		w.secrets[k.name] = k.setUpGitHub(w.GitHub)
		if !filled[k.scope()] {
			filled[k.scope()] = true
			w.AddOthersRunners(k.scope(), w.others)
		}
		if err := install(ctx, w.Env, k.manifest(w.Namespace), w.secrets[k.name]); err != nil {
			return fmt.Errorf("creating pool %s: %w", k.name, err)
		}
	}
	if !await(ctx, longWait, func() bool { return w.GitHub.RunnerCounts().Online >= idle }) {
		return errors.New("the pools did not come up, with no fault yet:\n" + w.Describe(ctx))
	}
	return nil
}

// token returns the token of a pool that has its own.
func (w *world) token(pool string) string {
	w.secretsMu.Lock()
	defer w.secretsMu.Unlock()
	return w.secrets[pool][v1alpha1.KeyToken]
}

// putToken stores a pool's token.
func (w *world) putToken(ctx context.Context, pool, token string) error {
	data := map[string]string{v1alpha1.KeyToken: token}
	w.secretsMu.Lock()
	w.secrets[pool] = data
	w.secretsMu.Unlock()
	return retry(ctx, func() error { return w.PutSecret(ctx, pool, data) })
}

// livePods returns a pool's pods that are neither dead nor being deleted. It returns none while the API server is down.
func (w *world) livePods(ctx context.Context, pool string) (live []*corev1.Pod) {
	pods, _ := w.Pods(ctx, pool)
	for _, pod := range pods {
		if !rig.Dead(pod) && pod.DeletionTimestamp == nil {
			live = append(live, pod)
		}
	}
	return live
}

// poolOf returns the name of the pool that a runner's name comes from: all but the hash and the suffix.
func poolOf(runner string) string {
	parts := strings.Split(runner, "-")
	return strings.Join(parts[:max(len(parts)-2, 1)], "-")
}

// runSeed fails only if the run itself could not be done. Broken promises are in the result.
func runSeed(ctx context.Context, cluster *rig.Cluster, size size, seed uint64, out io.Writer) (result, error) {
	pools := size.kinds()
	cycles, err := makePlan(seed, size, pools)
	if err != nil {
		return result{}, err
	}
	behavior := fakegithub.DrawBehavior(seed)
	fmt.Fprintf(out, "Seed %d: %d pools, two replicas\nGitHub: %+v\n", seed, len(pools), behavior)
	w, err := newWorld(ctx, cluster, size, pools, seed, behavior, out)
	if err != nil {
		return result{}, err
	}
	defer w.close()
	if err := w.runFaults(ctx, cycles); err != nil {
		return result{}, err
	}
	got, err := w.check(ctx)
	if err != nil || len(got.findings) == 0 {
		return got, err
	}
	return got, w.explain(got.findings)
}
