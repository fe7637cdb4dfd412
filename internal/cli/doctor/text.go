package doctor

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
)

// WriteText prints the report for a person.
func (r Report) WriteText(w io.Writer) error {
	var text bytes.Buffer
	text.WriteString("Cluster\n")
	r.Cluster.writeText(&text)
	writeMatches(&text, r.RunsOn)
	for _, job := range r.Jobs {
		fmt.Fprintf(&text, "\n%s\n", output.Line(fmt.Sprintf("Job %.200q %.500s", job.Name, job.URL)))
		job.Findings.writeText(&text)
		writeMatches(&text, job.RunsOn)
	}
	for _, pool := range r.Pools {
		fmt.Fprintf(&text, "\nPool %s/%s\n", pool.Namespace, pool.Name)
		pool.Findings.writeText(&text)
		if len(pool.Runners) == 0 {
			continue
		}
		rows := [][]string{{"RUNNER", "STATE", "AGE", "JOB"}}
		for _, runner := range pool.Runners {
			state, age := string(runner.State), ""
			if runner.Detail != "" {
				state += " (" + runner.Detail + ")"
			}
			if !runner.Created.IsZero() {
				age = duration.HumanDuration(max(0, time.Since(runner.Created)))
			}
			rows = append(rows, []string{runner.Name, state, age, cmp.Or(runner.Job, runner.JobURL)})
		}
		text.WriteString("\n" + output.Table("  ", rows))
	}
	_, err := text.WriteTo(w)
	return err
}

func writeMatches(text *bytes.Buffer, matches []Match) {
	if len(matches) == 0 {
		return
	}
	rows := [][]string{{"POOL", "SERVES", "LACKS", "LABELS", "SCOPE"}}
	for _, match := range matches {
		serves := map[bool]string{true: "yes", false: "no"}[match.Serves]
		rows = append(rows, []string{match.Namespace + "/" + match.Name, serves, strings.Join(match.Lacks, ","), strings.Join(match.Labels, ","), match.Scope})
	}
	text.WriteString("\n" + output.Table("  ", rows))
}

func (f Findings) writeText(text *bytes.Buffer) {
	for _, finding := range f {
		status, message := string(finding.Status), finding.Message
		if finding.Status == verdict.Fault {
			status = "FAULT"
		}
		if finding.Reason != "" {
			message = string(finding.Reason) + ": " + message
		}
		fmt.Fprintf(text, "  %-9s  %-11s  %s\n", status, finding.Check, output.Line(message))
		if finding.Fix != "" {
			fmt.Fprintf(text, "  %-9s  %-11s  Fix: %s\n", "", "", output.Line(finding.Fix))
		}
	}
}

// Summary counts what is not in order.
func (r Report) Summary() string {
	return fmt.Sprintf("%s, %s, %s not made", output.Count(r.Count(verdict.Fault), "fault"),
		output.Count(r.Count(verdict.Warning), "warning"), output.Count(r.Count(verdict.Unchecked), "check"))
}
