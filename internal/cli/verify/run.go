// Package verify checks the operator's assumptions against a real GitHub, with the operator's own client.
//
// The table in checks.go lists the checks. They create things only through the inventory, which removes them again.
// The sweep removes what killed runs left. Both go by the names of names.go.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// checksTimeout bounds the checks, apart from the waits for the user. Other runs rely on it.
	checksTimeout = 5 * time.Minute
	// expiryMargin lets calls in flight end, and a session lapse, before another run takes this one for dead.
	expiryMargin = 90 * time.Second
	// listLag is how long GitHub says that a runner list may be cached, plus a little.
	listLag    = 70 * time.Second
	retryDelay = 2 * time.Second
)

var waitBackoff = backoff.Backoff{Base: time.Second, Max: 5 * time.Second}

// Options say what to verify.
type Options struct {
	// Pool, if set, decides which faults matter.
	Pool *v1alpha1.GithubActionRunner
	// Group is the runner group to use. Empty is the default one.
	Group string
	// JobTimeout is how long to wait for the user's job. Zero leaves out the checks that need one.
	JobTimeout time.Duration
	// Progress takes a line for each check, and the requests to the user.
	Progress io.Writer
}

func (o Options) timeout() time.Duration {
	if o.JobTimeout == 0 {
		return checksTimeout
	}
	return checksTimeout + o.JobTimeout + cancelTimeout
}

// run is the state that the checks share.
type run struct {
	Options
	client  *github.Client
	service github.ScaleSets
	replies replyLog
	results []Result

	// deadline is on the wall clock, which unlike a timer goes on while the machine sleeps.
	deadline time.Time
	// skew is how far GitHub's clock is ahead.
	skew time.Duration
	// created is nil until the credentials have been accepted.
	created *inventory

	runnerID, setRunnerID int64
	groupID               int
	set                   *actions.RunnerScaleSet
	// dropsLabels is set if a set keeps no label but its name.
	dropsLabels bool
	session     *github.Session
	lastMessage int
	job         job
}

// Run makes every check, and removes what it created even if ctx has ended.
func Run(ctx context.Context, client *github.Client, options Options) Report {
	r := &run{Options: options, client: client, service: client.ScaleSets(), deadline: time.Now().Add(options.timeout()).Round(0)}
	ctx = github.WithReplies(ctx, r.replies.add)
	limited, cancel := context.WithTimeout(ctx, options.timeout())
	defer cancel()
	for _, c := range checks {
		r.record(c, r.attempt(limited, c))
	}
	report := newReport(client.Target())
	report.Interrupted = ctx.Err() != nil
	r.record(cleanUpCheck, r.cleanUp(ctx))
	r.record(sweepCheck, r.sweep(ctx))
	report.Results, report.Requests = r.results, r.replies.count()
	return report
}

// attempt makes a check if it can be made. A call that got no proper answer is no verdict yet, so it tries twice.
func (r *run) attempt(ctx context.Context, c check) Result {
	if reason := cmp.Or(r.whyStopped(ctx), r.whySkipped(c)); reason != "" {
		return unchecked("%s", reason)
	}
	r.replies.reset()
	result, err := c.run(r, ctx)
	if reasonOf(err) == v1alpha1.ReasonGitHubUnreachable && github.Sleep(ctx, retryDelay) {
		r.replies.reset()
		result, err = c.run(r, ctx)
	}
	// A session may have lapsed during a wait, and a pool takes that in its stride.
	if errors.Is(err, github.ErrSessionBroken) {
		if _, err = r.replaceSession(ctx); err == nil {
			r.replies.reset()
			result, err = c.run(r, ctx)
		}
	}
	if reason := r.whyStopped(ctx); reason != "" {
		return unchecked("%s", reason)
	}
	if err != nil {
		return r.failed(err)
	}
	return result
}

func (r *run) whyStopped(ctx context.Context) string {
	switch {
	case !time.Now().Before(r.deadline):
		return "The run reached its time limit."
	case ctx.Err() != nil:
		return "The run was interrupted."
	default:
		return ""
	}
}

func (r *run) whySkipped(c check) string {
	switch {
	case c.impossible != "":
		return c.impossible
	case c.needsJob && r.JobTimeout == 0:
		return "This needs a job: add --with-job."
	case c.after == "":
		return ""
	}
	earlier := r.results[slices.IndexFunc(r.results, func(result Result) bool { return result.Check == c.after })]
	if earlier.Status == verdict.Unchecked || earlier.broken {
		return fmt.Sprintf("This needs the check %s to pass.", c.after)
	}
	return ""
}

// failed is the result of a call that failed. The error's text has names in it, so it goes into the detail alone.
func (r *run) failed(err error) Result {
	reason := reasonOf(err)
	result := fault("A call failed with %s.", reason)
	if last := r.replies.last(""); last.Status >= 300 && last.Status != 304 {
		result = fault("It answered %s with %d (%s).", last.Operation, last.Status, reason)
	}
	if reason == v1alpha1.ReasonRateLimited || reason == v1alpha1.ReasonRateBudgetLow {
		result = unchecked("A rate limit stopped the check.")
	}
	result.Reason = reason
	return result.withDetail("%v", err)
}

func reasonOf(err error) v1alpha1.Reason {
	if err == nil {
		return ""
	}
	return problem.From(err, v1alpha1.ReasonGitHubRefused).Reason
}

func (r *run) record(c check, result Result) {
	result.Check, result.Assumption, result.broken = c.name, c.assumption, result.Status == verdict.Fault
	switch {
	case result.Status == verdict.Fault && !c.concerns.includes(r.Pool):
		result.Status, result.Meaning = verdict.Warning, fmt.Sprintf("Only %s is affected: it cannot %s.", c.concerns, c.ability)
	case result.Meaning != "":
	case result.Status == verdict.OK:
		result.Meaning = "It can " + c.ability + "."
	case result.Status == verdict.Fault:
		result.Meaning = "It cannot " + c.ability + "."
	default:
		result.Meaning = "It is not known whether it can " + c.ability + "."
	}
	r.results = append(r.results, result)
	r.say("[%2d/%d] %-18s  %s", len(r.results), len(allChecks()), c.name, shown(result.Status))
}

func (r *run) say(format string, args ...any) { fmt.Fprintf(r.Progress, format+"\n", args...) }

// now returns the time on GitHub's clock.
func (r *run) now() time.Time { return time.Now().Add(r.skew).Round(0) }

// await asks until the answer is yes or the timeout has passed. The wait is zero if the first answer was yes.
func await(ctx context.Context, timeout time.Duration, ask func() (bool, error)) (waited time.Duration, done bool, err error) {
	began := time.Now()
	for tries := 1; ; tries++ {
		if done, err = ask(); done || err != nil || waited >= timeout {
			return waited, done, err
		}
		if !github.Sleep(ctx, waitBackoff.Delay(namePrefix, tries)) {
			return waited, false, ctx.Err()
		}
		waited = max(time.Since(began).Round(time.Second), time.Second)
	}
}
