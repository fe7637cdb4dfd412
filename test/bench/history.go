package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	// requestedMemory is what the chart and the bundle request for the operator, in MiB.
	requestedMemory = 128
	// mostSeries is what the manual gives for a pool with both optional labels.
	mostSeries = 126 + 1212
)

// manyRepositories uses long-lived runners, so that the run's length is not that of 10,000 pods.
func (b *bench) manyRepositories(ctx context.Context) error {
	const repositories, rounds, runners = 1000, 10, 20
	measure := func(t *trial) error {
		for round := 1; round <= rounds; round++ {
			for i := range repositories {
				t.GitHub.QueueJob(fakegithub.JobSpec{
					Repository: fmt.Sprintf("%s/repo-%d", rig.Organization, i), Workflow: "build", Name: fmt.Sprint("test ", round), Labels: t.pools,
				})
			}
			if err := t.waitUntilSucceeded(ctx, round*repositories); err != nil {
				return err
			}
		}
		return b.addHistoryFigures(ctx, t, rounds*repositories)
	}
	for range b.runs {
		if err := b.runTrial(ctx, "history", layout{longLived, 1, runners}, measure, "--metrics-job-labels=repository,workflow"); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) history(ctx context.Context) (jobs.History, error) {
	pool, err := t.Pool(ctx, t.pools[0])
	if err != nil {
		return jobs.History{}, err
	}
	return kube.ReadHistory(ctx, t.Client, pool)
}

func (t *trial) waitUntilSucceeded(ctx context.Context, n int) error {
	return t.WaitFor(ctx, fmt.Sprintf("%d jobs to succeed", n), func() (bool, error) { return t.GitHub.JobCounts().Succeeded >= n, nil })
}

func (b *bench) addHistoryFigures(ctx context.Context, t *trial, ran int) error {
	var history jobs.History
	err := t.WaitFor(ctx, "the history to count every job", func() (_ bool, err error) {
		history, err = t.history(ctx)
		return history.Usage.Total().Jobs >= ran, err
	})
	if err != nil {
		return err
	}
	var stored corev1.ConfigMap
	if err := t.Client.Get(ctx, t.Key(kube.HistoryName(t.pools[0])), &stored); err != nil {
		return err
	}
	scrape, err := t.operator.Metrics(ctx)
	if err != nil {
		return err
	}
	series := 0
	for _, sample := range scrape.Samples {
		if sample.Metric["pool"] != "" {
			series++
		}
	}
	used, err := t.usage()
	writes := len(t.Proxy.Requests(rig.Match{Verb: "update", Resource: "configmaps"})) + len(t.Proxy.Requests(rig.Match{Verb: "create", Resource: "configmaps"}))

	name := longLived.name
	b.figures.add(name, "jobs counted", asCount, float64(ran), float64(history.Usage.Total().Jobs))
	b.figures.add(name, "records kept", asCount, jobs.MaxRecords, float64(len(history.Records)))
	b.figures.add(name, "bytes stored", asCount, jobs.MaxBytes, float64(len(stored.BinaryData[kube.HistoryKey])))
	b.figures.add(name, "writes of the history per job", asRate, 0.1, float64(writes)/float64(ran))
	b.figures.add(name, "series of the pool", asCount, mostSeries, float64(series))
	b.figures.add(name, "peak memory", inMiB, requestedMemory, used.peak)
	return err
}
