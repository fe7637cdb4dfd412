package main

import (
	"context"
	"fmt"
	"time"
)

// singleJobs takes more samples than there are runs, since they are short and scatter more.
func (b *bench) singleJobs(ctx context.Context) error {
	for _, k := range kinds {
		err := b.runTrial(ctx, "lone", layout{k, 1, 1}, func(t *trial) error {
			for range 2*b.runs - 1 {
				job := t.holdJobs(1, t.pools[0])[0]
				waited, err := t.waitForPod(ctx, job)
				if err != nil {
					return err
				}
				b.logf("%s: %s", t.name, waited.Round(time.Millisecond))
				b.figures.add(k.name, "queued to schedulable pod", inMillis, 150, millis(waited))
				t.GitHub.ReleaseJob(job)
				if err := t.waitUntilEmpty(ctx); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// waitForPod waits until a job runs, and returns the time from its queueing until the node saw its pod with no gate.
func (t *trial) waitForPod(ctx context.Context, id int64) (time.Duration, error) {
	if err := t.WaitFor(ctx, "a job to start", func() (bool, error) { return t.GitHub.Job(id).RunnerName != "", nil }); err != nil {
		return 0, err
	}
	job := t.GitHub.Job(id)
	for _, pod := range t.Node.Records() {
		if pod.Name == job.RunnerName && pod.FirstSeen.After(job.QueuedAt) {
			return pod.Schedulable.Sub(job.QueuedAt), nil
		}
	}
	return 0, fmt.Errorf("runner %s was there before its job, so the job tells nothing of the time to a pod", job.RunnerName)
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
