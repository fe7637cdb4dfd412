package metrics

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	clocktest "k8s.io/utils/clock/testing"

	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/runner"
)

var web = types.NamespacedName{Namespace: "ci", Name: "web"}

type fixture struct {
	*Metrics
	t    *testing.T
	time *clocktest.FakeClock
}

func newFixture(t *testing.T, labels JobLabels) fixture {
	f := fixture{New(), t, clocktest.NewFakeClock(time.Now())}
	f.clock = f.time
	f.SetJobLabels(labels)
	f.Set(web, PoolState{})
	return f
}

func (f fixture) finish(pool types.NamespacedName, repository, workflow string, result jobs.Result) {
	now := f.time.Now()
	f.RecordJobs(pool, jobs.Changes{Finished: []jobs.Record{{
		Repository: repository, Workflow: workflow, Result: result, StartedAt: now.Add(-time.Minute), EndedAt: now, MilliCPU: 500,
	}}})
}

// scrape returns the counters of jobs, each under its name and label values, in the order of the labels' names.
func (f fixture) scrape() map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(f.Metrics)
	families, err := registry.Gather()
	if err != nil {
		f.t.Fatal(err)
	}
	values := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			name, isOfJobs := strings.TrimPrefix(family.GetName(), prefix), false
			for _, label := range metric.GetLabel() {
				if isOfJobs = isOfJobs || label.GetName() == "repository"; label.GetName() != "pool_namespace" && label.GetValue() != "" {
					name += "," + label.GetValue()
				}
			}
			if isOfJobs {
				values[name] = metric.GetCounter().GetValue()
			}
		}
	}
	return values
}

func (f fixture) assert(want map[string]float64) {
	f.t.Helper()
	got := f.scrape()
	for name, value := range want {
		if actual, found := got[name]; !found || actual != value {
			f.t.Errorf("%s is %v (found: %t), want %v", name, actual, found, value)
		}
	}
}

func TestTenThousandJobsFromAThousandRepositoriesStayWithinTheStatedSeries(t *testing.T) {
	const withoutLabels = 14
	for labels, want := range map[JobLabels]int{
		{Limit: DefaultJobLabelLimit}:                                   withoutLabels,
		{Limit: DefaultJobLabelLimit, Repository: true, Workflow: true}: withoutLabels + 1212,
	} {
		f := newFixture(t, labels)
		for i := range 10_000 {
			f.finish(web, fmt.Sprint("acme/repo-", i%1000), "ci", jobs.Results[i/1000%len(jobs.Results)])
		}
		f.scrape()
		series, counted := f.scrape(), 0.0
		for name, value := range series {
			if strings.HasPrefix(name, "jobs_finished_total") {
				counted += value
			}
		}
		if len(series) != want || counted != 10_000 {
			t.Errorf("with %+v, %d series count %v jobs, want %d series", labels, len(series), counted, want)
		}
		if f.Forget(web); len(f.scrape()) > 0 {
			t.Error("series outlast their pool")
		}
	}
}

func TestEachPoolHasItsOwnLimitAndUnusedValuesGiveWay(t *testing.T) {
	f := newFixture(t, JobLabels{Repository: true, Limit: 1})
	f.finish(web, "acme/a", "ci", jobs.Failed)
	f.finish(web, "acme/b", "ci", jobs.Failed)
	f.finish(web, "", "", jobs.Unknown)
	f.finish(types.NamespacedName{Namespace: "ci", Name: "api"}, "acme/b", "ci", jobs.Lost)
	f.assert(map[string]float64{"jobs_finished_total,web,acme/a,failed": 0, "jobs_finished_total,web,unknown": 1})
	f.assert(map[string]float64{
		"jobs_finished_total,web,acme/a,failed": 1, "jobs_finished_total,web,other,failed": 1, "jobs_finished_total,api,acme/b,lost": 1,
		"runner_seconds_total,web,acme/a,failed": 60, "job_requested_cpu_core_seconds_total,web,acme/a": 30,
	})

	f.time.Step(originTTL + time.Second)
	f.finish(web, "acme/b", "ci", jobs.Failed)
	if _, stays := f.scrape()["jobs_finished_total,web,acme/a,failed"]; stays {
		t.Error("a repository with no job for a day keeps its series")
	}
	f.assert(map[string]float64{"jobs_finished_total,web,acme/b,failed": 1, "jobs_finished_total,web,other,failed": 1})
}

func TestIdleTimeIsCountedAsItPasses(t *testing.T) {
	f := newFixture(t, JobLabels{})
	var state PoolState
	state.Summary.States = map[runner.State]int{runner.Idle: 3, runner.Starting: 1, runner.Busy: 5}
	f.Set(web, state)
	f.time.Step(10 * time.Second)
	f.assert(map[string]float64{"runner_seconds_total,web,idle": 30, "runner_seconds_total,web,starting": 10})
	f.time.Step(10 * time.Second)
	f.Set(web, PoolState{})
	f.time.Step(time.Hour)
	f.assert(map[string]float64{"runner_seconds_total,web,idle": 60, "runner_seconds_total,web,starting": 20})
}

func TestALabelsValueIsInert(t *testing.T) {
	f := newFixture(t, JobLabels{Workflow: true, Limit: 10})
	f.finish(web, "acme/a", "\"} or up{a=`<b>{{.}}$x\\\n\xff構築", jobs.Failed)
	f.finish(web, "acme/a", "x"+strings.Repeat("é", 200), jobs.Failed)
	f.assert(map[string]float64{
		"jobs_finished_total,web,failed,__ or up_a___b___.___x__構築": 0, "jobs_finished_total,web,failed,x" + strings.Repeat("é", 69): 0,
	})
}

func TestBadJobLabelsAreRefusedWithTheFix(t *testing.T) {
	var labels JobLabels
	for want, errs := range map[string][]error{
		"use repository, workflow":    {labels.SetNames("repo"), labels.SetNames("repository workflow")},
		"use a number from 1 to 5000": {labels.SetLimit("0"), labels.SetLimit("5001"), labels.SetLimit("many")},
	} {
		for _, err := range errs {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
