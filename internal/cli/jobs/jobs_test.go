package jobs

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
)

var now = time.Date(2030, 1, 15, 12, 0, 0, 0, time.UTC)

func ended(hoursAgo int, repository, name string, result jobs.Result) jobs.Record {
	end := now.Add(-time.Duration(hoursAgo) * time.Hour)
	return jobs.Record{
		Key: name, Pod: name, Repository: repository, Workflow: "ci", Name: name, RunID: 1, Result: result,
		QueuedAt: end.Add(-31 * time.Minute), StartedAt: end.Add(-30 * time.Minute), EndedAt: end, MilliCPU: 2000, MemoryBytes: 4 << 30,
	}
}

func accountOf(pool string, records ...jobs.Record) account {
	a := account{pool: &v1alpha1.GithubActionRunner{ObjectMeta: metav1.ObjectMeta{Namespace: "ci", Name: pool}}}
	var batch jobs.Batch
	for _, r := range records {
		batch.Add(r)
	}
	a.history.Apply(&batch)
	return a
}

func twoPools() []account {
	lost := ended(2, "acme/API", "deploy", jobs.Lost)
	lost.Cause, lost.Rerun = "NodeLost", &jobs.Rerun{Decision: "Rerun"}
	small := accountOf("small", ended(72, "acme/web", "build", jobs.Succeeded), lost)
	// The pod of the lost job is still marked.
	stale, running := lost, ended(0, "acme/web", "test", jobs.Running)
	stale.Result, stale.EndedAt, running.EndedAt, running.QueuedAt = jobs.Running, time.Time{}, time.Time{}, time.Time{}
	small.running = []jobs.Record{stale, running}
	return []account{small, accountOf("large", ended(24, "acme/web", strings.Repeat("lint ", 10), jobs.Failed), jobs.Record{Result: jobs.Unknown, EndedAt: now.Add(-time.Hour)})}
}

func parse(args string) (filter, error) {
	var typed filterFlags
	command := &cobra.Command{}
	typed.add(command)
	if err := command.ParseFlags(strings.Fields(args)); err != nil {
		return filter{}, err
	}
	return typed.parse(command, now)
}

func assertText(t *testing.T, shown report, want string) {
	t.Helper()
	var text strings.Builder
	if err := shown.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), text.String()+strings.Join(shown.notes(), "\n")); diff != "" {
		t.Errorf("%s\nThe text is:\n%s", diff, &text)
	}
}

func TestTheTableHasTheLatestLast(t *testing.T) {
	accounts := twoPools()
	accounts[0].history.DroppedUntil = now.Add(-80 * time.Hour)
	assertText(t, list(accounts, filter{}, columns{}, now), `
POOL    ENDED (UTC)           REPOSITORY   WORKFLOW   JOB                                        RESULT            RERUN   WAITED   RAN
small   2030-01-12 12:00:00   acme/web     ci         build                                      Succeeded         -       60s      30m
large   2030-01-14 12:00:00   acme/web     ci         lint lint lint lint lint lint lint lint…   Failed            -       60s      30m
small   2030-01-15 10:00:00   acme/API     ci         deploy                                     Lost (NodeLost)   Rerun   60s      30m
large   2030-01-15 11:00:00   -            -          -                                          Unknown           -       -        -
small   -                     acme/web     ci         test                                       Running           -       -        30m
Pool ci/small keeps only some of the jobs that ended before 2030-01-12 04:00:00 UTC.`)
}

func TestFiltersPickJobs(t *testing.T) {
	for args, want := range map[string]string{
		"--result lost,Failure":                      "lint deploy",
		"--result running --result success":          "build test",
		"--result succeeded":                         "build",
		"--repository api":                           "deploy",
		"--repository ACME/web --since 2d":           "lint test",
		"--repository other/web":                     "",
		"--since 1.5h":                               "test",
		"--since 2030-01-14 --until 2030-01-15":      "lint",
		"--since 2030-01-15T11:00:00+01:00":          "deploy test",
		"--until 2030-01-15T10:00 --repository api":  "",
		"--until 2030-01-15T10:01 --repository=api,": "error: --repository \"\" is no repository: use OWNER/NAME or NAME",
		"--repository https://github.com/acme/web":   "error: --repository \"https://github.com/acme/web\" is no repository: use OWNER/NAME or NAME",
		"--result dead":                              "error: --result \"dead\" is no result: use running, succeeded, failed, canceled, lost, unknown",
		"--result=":                                  "error: --result is empty",
		"--since 1h --until 2h":                      "error: --since must be earlier than --until",
		"--since=-1h":                                "error: --since \"-1h\" is no time: use an age such as 12h or 7d, a date such as 2026-11-01, or 2026-11-01T08:00:00Z",
	} {
		var got []string
		if wanted, err := parse(args); err != nil {
			got = []string{"error:", err.Error()}
		} else {
			for _, job := range list(twoPools(), wanted, columns{}, now).Jobs {
				if name, _, _ := strings.Cut(job.Name, " "); name != "" {
					got = append(got, name)
				}
			}
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s gives %q, want %q", args, got, want)
		}
	}
}

func TestSumsStateTheirPeriod(t *testing.T) {
	assertText(t, sum(twoPools(), filter{}, now), `
Jobs that ended from 2030-01-12 11:30:00 to 2030-01-15 12:00:00 UTC. CPU and memory are as requested.

REPOSITORY   JOBS   FAILED   LOST   RUNNER HOURS   CPU CORE-HOURS   MEMORY GIB-HOURS
acme/web     2      1        0      1.00           2.00             4.00
acme/API     1      0        1      0.50           1.00             2.00
(unknown)    1      0        0      0.00           0.00             0.00
(total)      4      1        1      1.50           3.00             6.00
The totals of pool ci/large begin only at 2030-01-14 11:30:00 UTC.`)

	wanted, _ := parse("--since 2030-01-14T18:00 --until 2030-01-14T19:00 --repository web")
	assertText(t, sum(twoPools(), wanted, now), `
Jobs that ended from 2030-01-14 00:00:00 to 2030-01-15 00:00:00 UTC. CPU and memory are as requested.

REPOSITORY   JOBS   FAILED   LOST   RUNNER HOURS   CPU CORE-HOURS   MEMORY GIB-HOURS
acme/web     1      1        0      0.50           1.00             2.00
(total)      1      1        0      0.50           1.00             2.00
`)
}
