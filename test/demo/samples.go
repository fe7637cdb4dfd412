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
		scenes          []scene
	}{
		{"A pool that sleeps at zero, with a fresh pod for each job", scaleSetPool, burstStory},
		{"A pool of long-lived runners", longLivedPool, wholeStory},
	}
	for _, sample := range samples {
		d.say("\n== %s\n\n    %s", sample.title, strings.ReplaceAll(strings.TrimSpace(sample.manifest), "\n", "\n    "))
		objects, err := rig.Decode(sample.manifest)
		if err != nil {
			return err
		}
		if err := d.tell(ctx, objects[0], sample.scenes); err != nil {
			return err
		}
	}
	return nil
}
