package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// cleanUpTimeout outlasts the pause after a secondary rate limit.
	cleanUpTimeout = 2 * time.Minute
	cleanUpTries   = 4
)

// cleanUp removes what the run created, whether or not ctx has ended.
func (r *run) cleanUp(ctx context.Context) Result {
	if r.created == nil || len(r.created.runners)+len(r.created.sets) == 0 {
		return unchecked("Nothing was created.")
	}
	if ctx.Err() != nil {
		r.say("Removing what this run created. A second interrupt leaves that to the next run.")
	}
	if r.job.requested && !r.job.cancelled {
		r.say("If you started the workflow, cancel its run: no runner will take it.")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	remaining, err := r.created.discardAll(ctx)
	for tries := 1; err != nil && tries < cleanUpTries; tries++ {
		wait := max(waitBackoff.Delay(namePrefix, tries), time.Until(problem.From(err, "").RetryAt))
		if wait > cleanUpTimeout || !github.Sleep(ctx, wait) {
			break
		}
		remaining, err = r.created.discardAll(ctx)
	}
	if err != nil {
		result := fault("%s may remain. The next run removes what it finds.", output.Count(len(remaining), "object"))
		result.Reason = reasonOf(err)
		return result.withDetail("%v These may remain: %s.", err, strings.Join(remaining, ", "))
	}
	if r.created.outlived {
		return unchecked("It accepted each deletion, but went on showing what it had deleted, so that may remain.").
			withDetail("Look for names that begin with %s.", r.created.id.name)
	}
	return passed("It removed every registration and scale set.")
}

// discardAll returns the names of what may remain, and the first error.
func (v *inventory) discardAll(ctx context.Context) (remaining []string, first error) {
	keep := func(name string, err error) {
		if err != nil {
			remaining, first = append(remaining, name), cmp.Or(first, err)
		}
	}
	for _, runner := range v.runners {
		keep(runner.name, v.discardRunner(ctx, runner))
	}
	for _, set := range v.sets {
		keep(set.name, v.discardSet(ctx, set))
	}
	return slices.Compact(remaining), first
}

// discardRunner removes a registration unless that has been done. One whose reply was lost is looked up by name.
func (v *inventory) discardRunner(ctx context.Context, entry *registration) error {
	if entry.gone {
		return nil
	}
	if entry.id == 0 {
		found, ok, err := entry.in.FindRunner(ctx, entry.name)
		if err != nil || !ok || !v.id.owns(found.Name) {
			return err
		}
		entry.id = found.ID
	}
	err := v.removeRunner(ctx, entry.id)
	entry.gone = err == nil
	return err
}

// discardSet is as discardRunner. It reads the list, since a name that is too long may fail as a filter too.
func (v *inventory) discardSet(ctx context.Context, entry *scaleSet) error {
	if entry.gone {
		return nil
	}
	if entry.id == 0 {
		sets, err := v.service.List(ctx, entry.groupID)
		i := slices.IndexFunc(sets, func(set actions.RunnerScaleSet) bool { return set.Name == entry.name })
		if i < 0 {
			return err
		}
		entry.id = sets[i].ID
	}
	err := v.deleteSet(ctx, entry.id)
	entry.gone = err == nil
	return err
}
