package jobs

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/runneroperator/runner-operator/internal/jobs"
)

// filter says which jobs are wanted. A field that is empty allows all.
type filter struct {
	// repositories are in lower case, as owner/name or name.
	repositories []string
	results      []jobs.Result
	since, until time.Time
}

// filterFlags is a filter as it was typed.
type filterFlags struct {
	repositories, results []string
	since, until          string
}

var results = append([]jobs.Result{jobs.Running}, jobs.Results...)

func resultNames() (names []string) {
	for _, result := range results {
		names = append(names, strings.ToLower(string(result)))
	}
	return names
}

func (f *filterFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringSliceVar(&f.repositories, "repository", nil, "Only these repositories, as OWNER/NAME or NAME")
	flags.StringSliceVar(&f.results, "result", nil, "Only these results: "+strings.Join(resultNames(), ", "))
	flags.StringVar(&f.since, "since", "", "Only jobs that ended at this time or later: an age such as 12h or 7d, a date, or a time as in RFC 3339")
	flags.StringVar(&f.until, "until", "", "Only jobs that ended before this time, in the same forms")
	_ = command.RegisterFlagCompletionFunc("result", cobra.FixedCompletions(resultNames(), cobra.ShellCompDirectiveNoFileComp))
}

var repositoryName = regexp.MustCompile(`^([\w.-]+/)?[\w.-]+$`)

func (f *filterFlags) parse(command *cobra.Command, now time.Time) (wanted filter, err error) {
	// An unset variable in a script must not come to mean every job.
	for name, empty := range map[string]bool{
		"repository": len(f.repositories) == 0, "result": len(f.results) == 0, "since": f.since == "", "until": f.until == "",
	} {
		if empty && command.Flags().Changed(name) {
			return filter{}, fmt.Errorf("--%s is empty", name)
		}
	}
	for _, name := range f.repositories {
		if name = strings.TrimSpace(name); !repositoryName.MatchString(name) {
			return filter{}, fmt.Errorf("--repository %q is no repository: use OWNER/NAME or NAME", name)
		}
		wanted.repositories = append(wanted.repositories, strings.ToLower(name))
	}
	// These are GitHub's own words.
	synonyms := strings.NewReplacer("success", "succeeded", "failure", "failed", "cancelled", "canceled")
	for _, name := range f.results {
		i := slices.Index(resultNames(), synonyms.Replace(strings.ToLower(strings.TrimSpace(name))))
		if i < 0 {
			return filter{}, fmt.Errorf("--result %q is no result: use %s", name, strings.Join(resultNames(), ", "))
		}
		wanted.results = append(wanted.results, results[i])
	}
	if wanted.since, err = parseTime("--since", f.since, now); err != nil {
		return filter{}, err
	}
	if wanted.until, err = parseTime("--until", f.until, now); err != nil {
		return filter{}, err
	}
	if !wanted.until.IsZero() && !wanted.since.Before(wanted.until) {
		return filter{}, errors.New("--since must be earlier than --until")
	}
	return wanted, nil
}

// parseTime takes a time without a zone to be in UTC, like the times that the command prints.
func parseTime(flag, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := model.ParseDuration(text); err == nil {
		return now.Add(-time.Duration(age)), nil
	}
	if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s %q is no time: use an age such as 12h or 7d, a date such as 2026-11-01, or 2026-11-01T08:00:00Z", flag, text)
}

func (f filter) wantsRunning() bool {
	return len(f.results) == 0 || slices.Contains(f.results, jobs.Running)
}

func (f filter) wantsRepository(repository string) bool {
	repository = strings.ToLower(repository)
	_, name, _ := strings.Cut(repository, "/")
	return len(f.repositories) == 0 || slices.Contains(f.repositories, repository) || slices.Contains(f.repositories, name)
}

// wants takes a running job to end now.
func (f filter) wants(r *jobs.Record, now time.Time) bool {
	end := r.EndedAt
	if r.Result == jobs.Running {
		end = now
	}
	return f.wantsRepository(r.Repository) && (len(f.results) == 0 || slices.Contains(f.results, r.Result)) &&
		!end.Before(f.since) && (f.until.IsZero() || end.Before(f.until))
}
