package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/runneroperator/runner-operator/test/support/rig"
)

func newTable(out io.Writer) *tabwriter.Writer {
	fmt.Fprintln(out)
	return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
}

func writeTable(out io.Writer, results []result) {
	if len(results) == 0 {
		return
	}
	table := newTable(out)
	fmt.Fprintln(table, "SEED\tPOOLS\tFAULTS\tJOBS RUN\tLOST TO FAULTS\tKILLED BY THE OPERATOR\tOVER MAXRUNNERS\tSHARED VOLUMES\tORPHANS\tSTUCK\tCRASHES\tEXCUSED\tRESTART RACE\tRERUN\tWRONG RERUNS\tRECORDED\tWRONG RECORDS\tTOOK\tLONGEST RECOVERY")
	for _, r := range results {
		fmt.Fprintf(table, "%d\t%d\t%d/%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d+%d\t%d\t%d+%d\t%d\t%d+%d\t%d\t%s\t%s\n", r.seed, r.pools, r.hit, r.faults, r.ran, r.lost,
			r.count(killedJob), r.count(overMaxRunners), r.count(sharedVolume), r.count(orphan), r.count(stuck), r.count(crash),
			r.excusedCreations, r.excusedOrphans, r.restartRaces, r.rerun, r.unstored, r.count(wrongRerun),
			r.recorded, r.inRecordWindow, r.count(wrongRecord), r.took.Round(time.Second), r.longestRecovery())
	}
	_ = table.Flush()
	fmt.Fprintln(out, "\nFAULTS: those that hit something, of those injected.")
	fmt.Fprintln(out, "EXCUSED: pods over maxRunners from a frozen leader + registrations of a restored pool, which prune removed.")
	fmt.Fprintln(out, "RESTART RACE: jobs lost as they began, on a runner that restartPolicy Always brought back while a fault delayed its pod's deletion.")
	fmt.Fprintln(out, "RECORDED: jobs that a source reported and that have one record + those with none or two, in the window of a leader's loss.")
	fmt.Fprintln(out, "RERUN: lost jobs that ran again + those that did not, because the leader or the API server was down before they were stored.")
}

func (r result) count(b violation) int {
	return len(slices.DeleteFunc(slices.Clone(r.findings), func(f finding) bool { return f.violation != b }))
}

func (r result) longestRecovery() string {
	if len(r.recoveries) == 0 {
		return "none timed"
	}
	longest := slices.MaxFunc(r.recoveries, func(a, b recovery) int { return cmp.Compare(a.took, b.took) })
	return fmt.Sprintf("%.1fs (%s: %s)", longest.took.Seconds(), longest.pool, longest.after.fault)
}

const (
	mostExplained = 8
	excerptLines  = 20
)

// explain prints the first findings in full, each with what the operators logged of it, and keeps the whole logs.
func (w *world) explain(findings []finding) error {
	logged := mergeLogs(w.Operators())
	for _, f := range findings[:min(len(findings), mostExplained)] {
		fmt.Fprintf(w.out, "\n%s: %s\n", strings.ToUpper(string(f.violation)), strings.ReplaceAll(f.text, "\n", "\n  "))
		about := slices.DeleteFunc(slices.Clone(logged), func(line logLine) bool {
			return f.subject == "" || line.at.After(f.at.Add(time.Second)) || !strings.Contains(line.text, f.subject+`"`)
		})
		for _, line := range about[max(0, len(about)-excerptLines):] {
			fmt.Fprintf(w.out, "  %s | %s\n", line.operator, line.text)
		}
	}

	dir, err := os.MkdirTemp("", fmt.Sprintf("chaos-%d-", w.seed))
	if err != nil {
		return err
	}
	for _, o := range w.Operators() {
		if err := os.WriteFile(filepath.Join(dir, o.Name+".log"), []byte(o.Log()), 0o600); err != nil {
			return err
		}
	}
	fmt.Fprintf(w.out, "\nThe operators' logs are in %s\n\n", dir)
	return nil
}

type logLine struct {
	at             time.Time
	operator, text string
}

func mergeLogs(operators []*rig.Operator) (lines []logLine) {
	for _, o := range operators {
		for text := range strings.Lines(o.Log()) {
			var entry struct{ TS time.Time }
			if json.Unmarshal([]byte(text), &entry) == nil {
				lines = append(lines, logLine{entry.TS, o.Name, strings.TrimSpace(text)})
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b logLine) int { return a.at.Compare(b.at) })
	return lines
}
