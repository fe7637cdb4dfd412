// Package prune finds and removes offline registrations that no pod backs.
package prune

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/github"
)

// Selection is some of a scope's runners.
type Selection struct {
	Client *github.Client
	// Includes picks runners by name.
	Includes func(name string) bool
	// PodNamespace is where their pods would run. It is empty for anywhere.
	PodNamespace string
}

// Outcome is what became of a registration.
type Outcome string

// The outcomes.
const (
	// Orphaned means that nothing was done about it.
	Orphaned Outcome = "orphaned"
	Removed  Outcome = "removed"
	// Gone means that it was not listed any more just before its removal.
	Gone Outcome = "gone"
	// Spared means that it was in use just before its removal.
	Spared Outcome = "spared"
	Failed Outcome = "failed"
)

// Orphan is a registration that was offline, idle and without a pod when it was listed.
type Orphan struct {
	Name    string  `json:"name"`
	ID      int64   `json:"id"`
	Scope   string  `json:"scope"`
	Outcome Outcome `json:"outcome"`
	// Detail says why it was spared, or what failed.
	Detail string `json:"detail,omitempty"`

	from *Selection
}

// Report is the orphans, and what became of them.
type Report struct {
	Runners []Orphan `json:"runners"`
}

// Find returns a selection's orphans. It reads the pods last, since a pod is made before its registration.
func Find(ctx context.Context, c *cluster.Cluster, selection *Selection) ([]Orphan, error) {
	runners, err := selection.Client.ListRunners(ctx)
	if err != nil {
		return nil, err
	}
	pods, err := c.PodNames(ctx, selection.PodNamespace, "")
	if err != nil {
		return nil, fmt.Errorf("cannot confirm that no pod backs these runners: %w", err)
	}
	var orphans []Orphan
	for _, runner := range runners {
		if selection.Includes(runner.Name) && inUse(runner) == "" && !pods.Has(runner.Name) {
			orphans = append(orphans, Orphan{
				Name: runner.Name, ID: runner.ID, Scope: selection.Client.Target().Scope.String(), Outcome: Orphaned, from: selection,
			})
		}
	}
	slices.SortFunc(orphans, func(a, b Orphan) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	// A list that changes while it is read can repeat an entry.
	return slices.Compact(orphans), nil
}

// inUse returns why a runner's state at GitHub forbids removing it, or "".
func inUse(runner github.Runner) string {
	switch {
	case runner.Busy:
		return "it has a job"
	case runner.Online:
		return "it is online"
	default:
		return ""
	}
}

// Count returns how many registrations had an outcome.
func (r Report) Count(outcome Outcome) int {
	return len(slices.DeleteFunc(slices.Clone(r.Runners), func(o Orphan) bool { return o.Outcome != outcome }))
}

// WriteText prints the report as a table, or nothing if it is empty.
func (r Report) WriteText(w io.Writer) error {
	if len(r.Runners) == 0 {
		return nil
	}
	rows := [][]string{{"RUNNER", "ID", "SCOPE", "OUTCOME"}}
	for _, orphan := range r.Runners {
		rows = append(rows, []string{orphan.Name, strconv.FormatInt(orphan.ID, 10), orphan.Scope, orphan.result()})
	}
	_, err := io.WriteString(w, output.Table("", rows))
	return err
}

func (o Orphan) result() string {
	if o.Detail == "" {
		return string(o.Outcome)
	}
	return fmt.Sprintf("%s: %s", o.Outcome, o.Detail)
}
