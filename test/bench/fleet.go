package main

import (
	"context"
	"errors"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

const (
	fleetSize = 5000
	// fleetMemory is the most that the operator should hold for the fleet, in MiB.
	fleetMemory = 250
	// singleJobSamples is how many jobs go to the other pool, one by one.
	singleJobSamples = 5
	// afterRestart is how long a new operator is watched for pods that it should not make or remove.
	afterRestart = 15 * time.Second
)

// fleets fills one pool with busy runners, beside another that gets a job now and then.
func (b *bench) fleets(ctx context.Context) error {
	for range b.runs {
		err := b.runTrial(ctx, "fleet", layout{scaleSet, 2, fleetSize + 1}, func(t *trial) error {
			for _, step := range []func(context.Context, *trial) error{b.growFleet, b.serveBesideFleet, b.restartUnderFleet} {
				if err := step(ctx, t); err != nil {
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

func (b *bench) growFleet(ctx context.Context, t *trial) error {
	saveProfile, err := t.profileCPU()
	if err != nil {
		return err
	}
	began := time.Now()
	t.holdJobs(fleetSize, t.pools[0])
	if err := t.waitUntilRunning(ctx, fleetSize/2); err != nil {
		return err
	}
	waited, err := t.waitForPod(ctx, t.holdJobs(1, t.pools[1])[0])
	if err != nil {
		return err
	}
	if err := t.waitUntilRunning(ctx, fleetSize+1); err != nil {
		return err
	}
	took := time.Since(began)
	if err := t.waitForNoPod(ctx, "!"+v1alpha1.LabelBusy); err != nil {
		return err
	}
	used, err := t.usage()
	b.logf("%s: started in %.0f s, with %.1f s of CPU\n#   Kubernetes: %v\n#   GitHub: %v",
		t.name, took.Seconds(), used.cpu.Seconds(), t.Proxy.Counts(), t.GitHub.Counts().ByOperation)
	b.figures.add("growing", "last start", inSeconds, noTarget, took.Seconds())
	b.figures.add("growing", "operator CPU", inSeconds, noTarget, used.cpu.Seconds())
	b.figures.add("growing", "another pool's job, to its pod", inMillis, noTarget, millis(waited))
	return errors.Join(err, saveProfile())
}

func (b *bench) serveBesideFleet(ctx context.Context, t *trial) error {
	for range singleJobSamples {
		waited, err := t.waitForPod(ctx, t.holdJobs(1, t.pools[1])[0])
		if err != nil {
			return err
		}
		b.figures.add("grown", "another pool's job, to its pod", inMillis, 1000, millis(waited))
	}
	used, err := t.usage()
	b.logf("%s: %.0f MiB resident", t.name, used.resident)
	b.figures.add("grown", "resident memory", inMiB, fleetMemory, used.resident)
	b.figures.add("grown", "peak memory", inMiB, fleetMemory, used.peak)
	return errors.Join(err, t.profileHeap())
}

// restartUnderFleet stops the operator as a rollout does. It serves again once each pool has made a pod for a job
// that came while it was down.
func (b *bench) restartUnderFleet(ctx context.Context, t *trial) error {
	podsBefore, began := len(t.Node.Records()), time.Now()
	if err := t.operator.Stop(); err != nil {
		return err
	}
	stopping := time.Since(began)
	jobs := append(t.holdJobs(1, t.pools[0]), t.holdJobs(1, t.pools[1])...)
	if err := t.operator.Start(ctx); err != nil {
		return err
	}
	var starting time.Duration
	for _, job := range jobs {
		waited, err := t.waitForPod(ctx, job)
		if err != nil {
			return err
		}
		starting = max(starting, waited)
	}
	if err := pause(ctx, afterRestart); err != nil {
		return err
	}

	pods := t.Node.Records()
	needless := len(pods) - podsBefore - len(jobs)
	for _, pod := range pods {
		if pod.Removed.After(began) {
			needless++
		}
	}
	used, err := t.usage()
	b.figures.add("restarted", "SIGTERM to serving again", inSeconds, 15, (stopping + starting).Seconds())
	b.figures.add("restarted", "pods made or removed needlessly", asCount, 0, float64(needless))
	b.figures.add("restarted", "operator CPU", inSeconds, noTarget, used.cpu.Seconds())
	b.figures.add("restarted", "peak memory", inMiB, fleetMemory, used.peak)
	t.name += " restarted"
	return errors.Join(err, t.profileHeap())
}
