package monitoring_test

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

var poolLabels = []string{"pool_namespace", "pool"}

// series selects by a metric's name, less the prefix, and by labels.
type series struct {
	name   string
	labels map[string]string
}

// of takes further labels as name and value in turn.
func of(pool, name string, labels ...string) series {
	s := series{name, map[string]string{}}
	if pool != "" {
		s.labels["pool"] = pool
	}
	for pair := range slices.Chunk(labels, 2) {
		s.labels[pair[0]] = pair[1]
	}
	return s
}

func (s series) sum(e *rigtest.Env) (float64, bool) { return e.Metrics().Sum(prefix+s.name, s.labels) }

func (s series) waitForRange(e *rigtest.Env, least, most float64) {
	e.T.Helper()
	e.Must(e.Env.WaitFor(e.T.Context(), fmt.Sprintf("%v to be from %v to %v", s, least, most), func() (bool, error) {
		if value, found := s.sum(e); !found || value < least || value > most {
			return false, fmt.Errorf("it is %v (found: %t)", value, found)
		}
		return true, nil
	}))
}

func (s series) waitFor(e *rigtest.Env, value float64) {
	e.T.Helper()
	s.waitForRange(e, value, value)
}

func (s series) waitUntilGone(e *rigtest.Env) {
	e.T.Helper()
	e.WaitFor(fmt.Sprint(s, " to be gone"), func() bool {
		_, found := s.sum(e)
		return !found
	})
}

// podOf returns the pod of a job, once the operator knows that it is busy.
func podOf(e *rigtest.Env, job int64) *corev1.Pod {
	e.T.Helper()
	e.WaitForJobs(fakegithub.InProgress, job)
	pod := &corev1.Pod{}
	e.WaitFor("the job's pod to be marked busy", func() bool {
		return e.Get(e.GitHub.Job(job).RunnerName, pod) && pod.Labels[v1alpha1.LabelBusy] == "true"
	})
	return pod
}

// mostSeriesPerPool is the figure that the manual gives.
const mostSeriesPerPool = 126

// assertBounded checks an operator with one pool for labels whose values would grow with its jobs or runners.
func assertBounded(e *rigtest.Env) {
	e.T.Helper()
	scrape := e.Metrics()
	bounded := slices.Concat(poolLabels, []string{"__name__", "le", "state", "reason", "cause", "operation", "code", "version", "result", "stage"})
	ofPool := 0
	for _, sample := range scrape.Samples {
		if _, has := sample.Metric["pool"]; has {
			ofPool++
		}
		for label, value := range sample.Metric {
			if strings.HasPrefix(string(sample.Metric["__name__"]), prefix) && value != "" && !slices.Contains(bounded, string(label)) {
				e.T.Errorf("%s has the label %s, whose values are not known to be few", sample.Metric, label)
			}
		}
	}
	if ofPool == 0 || ofPool > mostSeriesPerPool {
		e.T.Errorf("the pool has %d series, want some and at most %d", ofPool, mostSeriesPerPool)
	}
	for _, pod := range e.Node.Records() {
		if strings.Contains(scrape.Text, pod.Name) {
			e.T.Errorf("the metrics name the runner %s", pod.Name)
		}
	}
}
