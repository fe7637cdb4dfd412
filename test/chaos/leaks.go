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
)

const (
	// soakVisitors is how many pools come and go at once, each staying for soakVisit at least.
	soakVisitors = 4
	soakVisit    = 20 * time.Second
	// soakRest outlasts the time for which idle connections are kept.
	soakRest = 100 * time.Second
)

// level is what an operator holds.
type level struct{ goroutines, heapKiB, descriptors, series int }

// exceeds allows for what is bounded but not constant: a request under way, caches of a fixed size, and the series
// of a status code that had not come up before. In half an hour, a leak of under 2 KiB a pool stays within it.
func (l level) exceeds(start level) bool {
	return l.goroutines > start.goroutines+5 || l.heapKiB > start.heapKiB+start.heapKiB/10 ||
		l.descriptors > start.descriptors+2 || l.series > start.series+5
}

type soaker struct {
	*rig.Env
	*journal
	operator *rig.Operator
	visits   atomic.Int64
}

// soak lets pools of every kind come and go, each under a new name, beside two that stay and share credentials with
// some of them. The starting level is taken after one of each kind has been, so that what is made once is not a leak.
func soak(ctx context.Context, cluster *rig.Cluster, length time.Duration, out io.Writer) error {
	s, err := newSoaker(ctx, cluster, out)
	if err != nil {
		return err
	}
	defer s.Close()
	s.say("One pool of each kind comes and goes")
	if err := s.churn(ctx, 0, func(visit int) bool { return visit < len(kinds) }); err != nil {
		return err
	}
	start, err := s.levelAtRest(ctx, min(soakRest, length))
	if err != nil {
		return err
	}

	s.say("Pools come and go for %s, from %+v", length, start)
	end, warmUp := time.Now().Add(length), s.visits.Load()
	if err := s.churn(ctx, soakVisit, func(int) bool { return time.Now().Before(end) }); err != nil {
		return err
	}
	last, err := s.levelAtRest(ctx, min(soakRest, length))
	if err != nil {
		return err
	}

	table := newTable(out)
	fmt.Fprintln(table, "\tGOROUTINES\tHEAP (KiB)\tCONNECTIONS AND FILES\tMETRIC SERIES")
	fmt.Fprintf(table, "start\t%d\t%d\t%d\t%d\n", start.goroutines, start.heapKiB, start.descriptors, start.series)
	fmt.Fprintf(table, "end\t%d\t%d\t%d\t%d\n", last.goroutines, last.heapKiB, last.descriptors, last.series)
	_ = table.Flush()
	fmt.Fprintf(out, "\nIn %s, %d pools came and went. %d jobs ran in all.\n", length, s.visits.Load()-warmUp, s.GitHub.JobCounts().Succeeded)
	if last.exceeds(start) {
		return errors.New("the operator holds more than it began with")
	}
	return s.Check(ctx)
}

func newSoaker(ctx context.Context, cluster *rig.Cluster, out io.Writer) (*soaker, error) {
	env, err := cluster.NewEnv(ctx, rig.Options{Timeout: longWait})
	if err != nil {
		return nil, err
	}
	s := &soaker{Env: env, journal: newJournal(out)}
	options := operatorOptions(env)
	// One process must live through it all, even on a machine too busy to renew a lease.
	options.LeaderElection = false
	if s.operator, err = env.StartOperator(ctx, options); err != nil {
		env.Close()
		return nil, err
	}
	if err := env.Apply(ctx, jobRole); err != nil {
		env.Close()
		return nil, err
	}
	env.GitHub.SetWebhook(fakegithub.Webhook{URL: webhookURL(s.operator), Secret: webhookSecret})
	for _, k := range []kind{{"resident-queue", 1, 1, queue | sharedToken}, {"resident-set", 1, 1, jit | scaleSet | operatorsApp}} {
		if err := install(ctx, env, k.manifest(env.Namespace), k.enrol(env.GitHub)); err != nil {
			env.Close()
			return nil, err
		}
	}
	return s, nil
}

func (s *soaker) churn(ctx context.Context, stay time.Duration, more func(visit int) bool) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range soakVisitors {
		group.Go(func() error {
			for {
				visit := int(next.Add(1) - 1)
				if !more(visit) {
					return nil
				}
				if err := s.visit(ctx, kinds[visit%len(kinds)], stay); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// visit makes a pool, runs a few jobs on it, and deletes it.
func (s *soaker) visit(ctx context.Context, k kind, stay time.Duration) error {
	leaveAt := time.Now().Add(stay)
	k.name = fmt.Sprint(k.name, "-", s.visits.Add(1))
	if err := install(ctx, s.Env, k.manifest(s.Namespace), k.enrol(s.GitHub)); err != nil {
		return err
	}
	job := k.job()
	job.Duration = time.Second
	ids := s.GitHub.QueueJobs(3, job)
	err := s.WaitFor(ctx, "the jobs of "+k.name, func() (bool, error) {
		return !slices.ContainsFunc(ids, func(id int64) bool { return s.GitHub.Job(id).Outcome != fakegithub.Succeeded }), nil
	})
	if err != nil {
		return err
	}
	sleep(ctx, time.Until(leaveAt))
	if err := s.DeletePool(ctx, k.name); err != nil {
		return err
	}
	err = s.WaitFor(ctx, k.name+" to go", func() (bool, error) {
		sleep(ctx, time.Second)
		_, err := s.Pool(ctx, k.name)
		return err != nil, client.IgnoreNotFound(err)
	})
	s.Proxy.Reset()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: k.name}}
	return errors.Join(err, client.IgnoreNotFound(s.Client.Delete(ctx, secret)))
}

// levelAtRest takes the lowest of a few readings, since the pools that stay are never quite still.
func (s *soaker) levelAtRest(ctx context.Context, rest time.Duration) (level, error) {
	sleep(ctx, rest)
	low, err := s.level(ctx)
	for i := 0; i < 4 && err == nil; i++ {
		sleep(ctx, time.Second)
		var l level
		l, err = s.level(ctx)
		low = level{min(low.goroutines, l.goroutines), min(low.heapKiB, l.heapKiB), min(low.descriptors, l.descriptors), min(low.series, l.series)}
	}
	return low, err
}

func (s *soaker) level(ctx context.Context) (level, error) {
	// Asking for a heap profile in this way collects the garbage first.
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.operator.PprofAddr+"/debug/pprof/heap?gc=1", nil)
	if err != nil {
		return level{}, err
	}
	request.Close = true
	profile, err := http.DefaultClient.Do(request)
	if err != nil {
		return level{}, err
	}
	_, err = io.Copy(io.Discard, profile.Body)
	if err := errors.Join(err, profile.Body.Close()); err != nil {
		return level{}, err
	}
	metrics, err := s.operator.Metrics(ctx)
	gauge := func(name string) int {
		value, found := metrics.Sum(name, nil)
		if !found && err == nil {
			err = fmt.Errorf("the operator has no metric %s", name)
		}
		return int(value)
	}
	l := level{gauge("go_goroutines"), gauge("go_gc_heap_live_bytes") >> 10, gauge("process_open_fds"), len(metrics.Samples)}
	return l, err
}
