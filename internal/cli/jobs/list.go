package jobs

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/jobs"
)

// wide is the table with the pod's columns, and with whole names.
const wide output.Format = "wide"

// Listing is the jobs that were asked for, in the order in which they ended. Running ones are last.
type Listing struct {
	Jobs []Job `json:"jobs"`
	// Trimmed lists the pools whose history has dropped jobs of the period.
	Trimmed []Trimmed `json:"trimmed,omitempty"`

	columns columns
	now     time.Time
}

// Job is a record and its pool.
type Job struct {
	Namespace string `json:"namespace"`
	Pool      string `json:"pool"`
	jobs.Record
}

// Trimmed says that a pool's history holds only some of the jobs that ended up to a time.
type Trimmed struct {
	Namespace string    `json:"namespace"`
	Pool      string    `json:"pool"`
	Until     time.Time `json:"until"`
}

type columns struct{ namespace, wide bool }

func list(accounts []account, wanted filter, shown columns, now time.Time) *Listing {
	l := &Listing{Jobs: []Job{}, columns: shown, now: now}
	for _, a := range accounts {
		for _, r := range a.history.With(a.running) {
			if wanted.wants(&r, now) {
				l.Jobs = append(l.Jobs, Job{a.pool.Namespace, a.pool.Name, r})
			}
		}
		if until := a.history.DroppedUntil; !until.IsZero() && !until.Before(wanted.since) {
			l.Trimmed = append(l.Trimmed, Trimmed{a.pool.Namespace, a.pool.Name, until})
		}
	}
	slices.SortStableFunc(l.Jobs, func(a, b Job) int {
		if a.EndedAt.IsZero() != b.EndedAt.IsZero() {
			return b.EndedAt.Compare(a.EndedAt)
		}
		return cmp.Or(a.EndedAt.Compare(b.EndedAt), a.StartedAt.Compare(b.StartedAt))
	})
	return l
}

func (l *Listing) notes() (notes []string) {
	if len(l.Jobs) == 0 {
		notes = append(notes, "No job was found.")
	}
	for _, t := range l.Trimmed {
		notes = append(notes, fmt.Sprintf("Pool %s/%s keeps only some of the jobs that ended before %s UTC.", t.Namespace, t.Pool, timeText(t.Until)))
	}
	return notes
}

// column is shown if it has no condition, or its condition holds.
type column struct {
	title string
	cell  func(*Job) string
	when  func(*Listing) bool
}

func (l *Listing) table() []column {
	isWide := func(l *Listing) bool { return l.columns.wide }
	anyRerun := func(l *Listing) bool { return slices.ContainsFunc(l.Jobs, func(j Job) bool { return j.Rerun != nil }) }
	return []column{
		{"NAMESPACE", func(j *Job) string { return j.Namespace }, func(l *Listing) bool { return l.columns.namespace }},
		{"POOL", func(j *Job) string { return j.Pool }, nil},
		{"ENDED (UTC)", func(j *Job) string { return timeText(j.EndedAt) }, nil},
		{"REPOSITORY", func(j *Job) string { return l.fit(j.Repository) }, nil},
		{"WORKFLOW", func(j *Job) string { return l.fit(j.Workflow) }, nil},
		{"JOB", func(j *Job) string { return l.fit(j.Name) }, nil},
		{"RESULT", resultText, nil},
		{"RERUN", rerunText, anyRerun},
		{"WAITED", func(j *Job) string { return spanText(j.QueuedAt, j.StartedAt) }, nil},
		{"RAN", func(j *Job) string { return spanText(j.StartedAt, cmp.Or(j.EndedAt, l.now)) }, nil},
		{"POD", func(j *Job) string { return j.Pod }, isWide},
		{"NODE", func(j *Job) string { return j.Node }, isWide},
		{"EXIT", exitText, isWide},
		{"CPU", func(j *Job) string { return quantityText(resource.NewMilliQuantity(j.MilliCPU, resource.DecimalSI)) }, isWide},
		{"MEMORY", func(j *Job) string { return quantityText(resource.NewQuantity(j.MemoryBytes, resource.BinarySI)) }, isWide},
		{"IMAGE", func(j *Job) string { return j.Image }, isWide},
		{"URL", func(j *Job) string { return j.URL }, isWide},
	}
}

// WriteText prints the table, or nothing if there is no job.
func (l *Listing) WriteText(w io.Writer) error {
	if len(l.Jobs) == 0 {
		return nil
	}
	rows := make([][]string, 1+len(l.Jobs))
	for _, c := range l.table() {
		if c.when != nil && !c.when(l) {
			continue
		}
		rows[0] = append(rows[0], c.title)
		for i := range l.Jobs {
			rows[i+1] = append(rows[i+1], c.cell(&l.Jobs[i]))
		}
	}
	_, err := io.WriteString(w, output.Table("", rows))
	return err
}

// fit keeps one long name from widening every row.
func (l *Listing) fit(name string) string {
	const longest = 40
	if letters := []rune(name); !l.columns.wide && len(letters) > longest {
		return strings.TrimSpace(string(letters[:longest-1])) + "…"
	}
	return name
}

func resultText(j *Job) string {
	if j.Cause == "" {
		return string(j.Result)
	}
	return fmt.Sprintf("%s (%s)", j.Result, j.Cause)
}

func rerunText(j *Job) string {
	if j.Rerun == nil {
		return ""
	}
	return string(j.Rerun.Decision)
}

func exitText(j *Job) string {
	if j.ExitCode == nil {
		return ""
	}
	return strconv.Itoa(*j.ExitCode)
}

func quantityText(q *resource.Quantity) string {
	if q.IsZero() {
		return ""
	}
	return q.String()
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateTime)
}

func spanText(from, to time.Time) string {
	if from.IsZero() || to.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(0, to.Sub(from)).Round(time.Second))
}
