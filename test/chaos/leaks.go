package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const (
	// concurrentPools is how many pools come and go at once, each staying for poolLifetime at least.
	concurrentPools = 4
	poolLifetime    = 20 * time.Second
	// settleTime outlasts the time for which idle connections are kept.
	settleTime = 100 * time.Second
	// expiryTime also outlasts the 15 minutes for which a queue keeps each finished job, and its next sweep.
	expiryTime = 17 * time.Minute
)

// usage is the resources that an operator holds.
type usage struct{ goroutines, heapKiB, descriptors, series int }

// exceeds allows for what is bounded but not constant: a request in flight, caches of a fixed size, and the series
// of a status code that had not come up before. In half an hour, a leak of under 2 KiB a pool stays within it.
func (l usage) exceeds(start usage) bool {
	return l.goroutines > start.goroutines+5 || l.heapKiB > start.heapKiB+start.heapKiB/10 ||
		l.descriptors > start.descriptors+2 || l.series > start.series+5
}

type leakTest struct {
	*rig.Env
	*recorder
	operator *rig.Operator
	created  atomic.Int64
}

// findLeaks lets pools of every kind come and go, each under a new name, beside two that stay and share credentials with
// some of them. The starting usage is taken after one of each kind has been, so that what is made once is not a leak.
func findLeaks(ctx context.Context, cluster *rig.Cluster, length time.Duration, out io.Writer) error {
	lt, err := newLeakTest(ctx, cluster, out)
	if err != nil {
		return err
	}
	defer lt.Close()
	lt.logf("One pool of each kind comes and goes")
	if err := lt.churn(ctx, 0, func(n int) bool { return n < len(kinds) }); err != nil {
		return err
	}
	start, err := lt.idleUsage(ctx, min(settleTime, length))
	if err != nil {
		return err
	}

	lt.logf("Pools come and go for %s, from %+v", length, start)
	end, warmUp := time.Now().Add(length), lt.created.Load()
	if err := lt.churn(ctx, poolLifetime, func(int) bool { return time.Now().Before(end) }); err != nil {
		return err
	}
	last, err := lt.idleUsage(ctx, min(expiryTime, length))
	if err != nil {
		return err
	}

	table := newTable(out)
	fmt.Fprintln(table, "\tGOROUTINES\tHEAP (KiB)\tCONNECTIONS AND FILES\tMETRIC SERIES")
	fmt.Fprintf(table, "start\t%d\t%d\t%d\t%d\n", start.goroutines, start.heapKiB, start.descriptors, start.series)
	fmt.Fprintf(table, "end\t%d\t%d\t%d\t%d\n", last.goroutines, last.heapKiB, last.descriptors, last.series)
	_ = table.Flush()
	fmt.Fprintf(out, "\nIn %s, %d pools came and went. %d jobs ran in all.\n", length, lt.created.Load()-warmUp, lt.GitHub.JobCounts().Succeeded)
	if last.exceeds(start) {
		return errors.New("the operator holds more than it began with")
	}
	return lt.Check(ctx)
}

func newLeakTest(ctx context.Context, cluster *rig.Cluster, out io.Writer) (*leakTest, error) {
	env, err := cluster.NewEnv(ctx, rig.Options{Timeout: longWait})
	if err != nil {
		return nil, err
	}
	lt := &leakTest{Env: env, recorder: newRecorder(out)}
	options := operatorOptions(env)
	// One process must live through it all, even on a machine too busy to renew a lease.
	options.LeaderElection = false
	if lt.operator, err = env.StartOperator(ctx, options); err != nil {
		env.Close()
		return nil, err
	}
	if err := env.Apply(ctx, jobRole); err != nil {
		env.Close()
		return nil, err
	}
	env.GitHub.SetWebhook(fakegithub.Webhook{URL: rigtest.WebhookURL(lt.operator), Secret: rigtest.WebhookSecret})
	for _, k := range []kind{{"resident-queue", 1, 1, queue | sharedToken}, {"resident-set", 1, 1, jit | scaleSet | operatorApp}} {
		if err := install(ctx, env, k.manifest(env.Namespace), k.setUpGitHub(env.GitHub)); err != nil {
			env.Close()
			return nil, err
		}
	}
	return lt, nil
}

func (lt *leakTest) churn(ctx context.Context, stay time.Duration, more func(n int) bool) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range concurrentPools {
		group.Go(func() error {
			for {
				n := int(next.Add(1) - 1)
				if !more(n) {
					return nil
				}
				if err := lt.cyclePool(ctx, kinds[n%len(kinds)], stay); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// cyclePool makes a pool, runs a few jobs on it, and deletes it.
func (lt *leakTest) cyclePool(ctx context.Context, k kind, stay time.Duration) error {
	leaveAt := time.Now().Add(stay)
	k.name = fmt.Sprint(k.name, "-", lt.created.Add(1))
	if err := install(ctx, lt.Env, k.manifest(lt.Namespace), k.setUpGitHub(lt.GitHub)); err != nil {
		return err
	}
	job := k.job()
	job.Duration = time.Second
	ids := lt.GitHub.QueueJobs(3, job)
	err := lt.WaitFor(ctx, "the jobs of "+k.name, func() (bool, error) {
		return !slices.ContainsFunc(ids, func(id int64) bool { return lt.GitHub.Job(id).Outcome != fakegithub.Succeeded }), nil
	})
	if err != nil {
		return err
	}
	sleep(ctx, time.Until(leaveAt))
	if err := lt.DeletePool(ctx, k.name); err != nil {
		return err
	}
	err = lt.WaitFor(ctx, k.name+" to go", func() (bool, error) {
		sleep(ctx, time.Second)
		_, err := lt.Pool(ctx, k.name)
		return err != nil, client.IgnoreNotFound(err)
	})
	lt.Proxy.Reset()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: lt.Namespace, Name: k.name}}
	return errors.Join(err, client.IgnoreNotFound(lt.Client.Delete(ctx, secret)))
}

// idleUsage takes the lowest of a few readings, since the pools that stay are never fully idle.
func (lt *leakTest) idleUsage(ctx context.Context, rest time.Duration) (usage, error) {
	sleep(ctx, rest)
	low, err := lt.usage(ctx)
	for i := 0; i < 4 && err == nil; i++ {
		sleep(ctx, time.Second)
		var l usage
		l, err = lt.usage(ctx)
		low = usage{min(low.goroutines, l.goroutines), min(low.heapKiB, l.heapKiB), min(low.descriptors, l.descriptors), min(low.series, l.series)}
	}
	return low, err
}

func (lt *leakTest) usage(ctx context.Context) (usage, error) {
	// Asking for a heap profile in this way collects the garbage first.
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+lt.operator.PprofAddr+"/debug/pprof/heap?gc=1", nil)
	if err != nil {
		return usage{}, err
	}
	request.Close = true
	profile, err := http.DefaultClient.Do(request)
	if err != nil {
		return usage{}, err
	}
	_, err = io.Copy(io.Discard, profile.Body)
	if err := errors.Join(err, profile.Body.Close()); err != nil {
		return usage{}, err
	}
	metrics, err := lt.operator.Metrics(ctx)
	gauge := func(name string) int {
		value, found := metrics.Sum(name, nil)
		if !found && err == nil {
			err = fmt.Errorf("the operator has no metric %s", name)
		}
		return int(value)
	}
	l := usage{gauge("go_goroutines"), gauge("go_gc_heap_live_bytes") >> 10, gauge("process_open_fds"), len(metrics.Samples)}
	return l, err
}
