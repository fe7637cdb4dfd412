package main

import (
	"context"
	_ "embed"
	"strings"

	"github.com/runneroperator/runner-operator/test/support/rig"
)

var (
	//go:embed pools/scale-set.yaml
	scaleSetPool string
	//go:embed pools/long-lived.yaml
	longLivedPool string
)

// showSamples runs the two sample pools, exactly as they are printed.
func (d *demo) showSamples(ctx context.Context, operator rig.OperatorOptions) error {
	if _, err := d.StartOperator(ctx, operator); err != nil {
		return err
	}
	samples := []struct {
		title, manifest string
		steps           []step
	}{
		{"A pool that scales to zero, with a fresh pod for each job", scaleSetPool, burstSteps},
		{"A pool of long-lived runners", longLivedPool, allSteps},
	}
	for _, sample := range samples {
		d.printf("\n== %s\n\n    %s", sample.title, strings.ReplaceAll(strings.TrimSpace(sample.manifest), "\n", "\n    "))
		objects, err := rig.Decode(sample.manifest)
		if err != nil {
			return err
		}
		if err := d.walkThrough(ctx, objects[0], sample.steps); err != nil {
			return err
		}
	}
	return nil
}
