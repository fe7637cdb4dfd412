package monitoring_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query, AllValue string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Expr, LegendFormat string }
	}
}

var (
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	legendLabel = regexp.MustCompile(`\{\{(\w+)\}\}`)
	// metricName holds for what the rules read. Of PromQL's own words, none that they use has two underscores.
	metricName = regexp.MustCompile(`\b[a-z]+(_[a-z]+){2,}\b`)
)

func TestEveryQueryHasAnAnswerFromARealPrometheus(t *testing.T) {
	path := program(t, "prometheus")
	e := rigtest.Start(t, rigtest.Options{Operator: rig.OperatorOptions{LeaderElection: true, Flags: []string{"--metrics-job-labels=repository"}}})
	s := startPrometheus(e, path)
	runAWorkingDay(e, s)
	useEveryOption(e, s)

	board := decodeFile[dashboard](t, dashboardFile)
	variables := []string{"$__rate_interval", "5m", "$__range", "1h"}
	for _, variable := range board.Templating.List {
		if variable.Type != "query" {
			continue
		}
		parts := labelValues.FindStringSubmatch(strings.NewReplacer(variables...).Replace(variable.Query))
		if parts == nil {
			t.Fatalf("variable %s: cannot run %s", variable.Name, variable.Query)
		}
		assertAnswer(s, "variable "+variable.Name, parts[1], parts[2])
		variables = append(variables, "$"+variable.Name, variable.AllValue)
	}

	var queries string
	for _, panel := range board.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			var labels []string
			for _, found := range legendLabel.FindAllStringSubmatch(target.LegendFormat, -1) {
				labels = append(labels, found[1])
			}
			assertAnswer(s, "panel "+panel.Title, strings.NewReplacer(variables...).Replace(target.Expr), labels...)
			queries += target.Expr
		}
	}
	for name := range described(t) {
		if !strings.Contains(queries, name) {
			t.Errorf("no panel uses %s", name)
		}
	}

	// promtool's series are made up, so only this shows that the rules read what the operator serves.
	for _, r := range rules(t) {
		for _, name := range metricName.FindAllString(r.Expr, -1) {
			assertAnswer(s, "alert "+r.Alert, name)
		}
	}
}

// runAWorkingDay has a pool serve jobs, fill up and lose a job, beside one whose runners fail.
func runAWorkingDay(e *rigtest.Env, s server) {
	e.T.Helper()
	e.GitHub.Set(func(s *fakegithub.Settings) { s.RateLimit = 5000 })
	e.Node.SetFault("broken", fakenode.Fault{ExitCode: new(1)})
	e.Apply(sleeper("ci", scaleSet))
	e.Apply(sleeper("broken", scaleSet))
	// An increase shows only after a sample from before it.
	s.waitFor("count(" + prefix + "job_wait_seconds_count) == 2")

	e.HoldJobs(1, "broken")
	jobs := e.HoldJobs(3, "ci")
	s.waitFor(prefix + `scaling_limited{reason="AtMaxRunners"}`)
	e.ExpectKilled(jobs[0])
	e.Must(e.Node.OOMKill(e.T.Context(), podOf(e, jobs[0])))
	podOf(e, jobs[1])
	e.GitHub.ReleaseJob(jobs[1])
	for _, counter := range []string{"job_duration_seconds_count", "lost_jobs_total", "failed_starts_total", `jobs_finished_total{repository!=""}`} {
		s.waitFor(prefix + counter + " > 0")
	}
}

// useEveryOption gives a pool the fields that bring series of their own, and a spec whose canary fails.
func useEveryOption(e *rigtest.Env, s server) {
	e.T.Helper()
	const absentImage = "example.test/absent:1"
	e.Node.SetUnpullable(absentImage)
	e.Apply(rigtest.Manifest("options", "ephemeral: true", "minRunners: 1", "maxRunners: 2", "rolloutStrategy: Canary",
		"scaling: {scaleSet: {}, yieldAfter: 10m, idleRunners: 1, idleWindow: 1m}", "fallback: {nodeSelector: {capacity: on-demand}}",
		"cache: {volume: {resources: {requests: {storage: 1Gi}}}}"))
	e.Apply(sleeper("polled", queue))
	e.WaitUntilAvailable("options")
	e.PatchSpec("options", "podTemplateSpec: {spec: {containers: [{name: runner, image: '"+absentImage+"'}]}}")
	s.waitFor(prefix + "canary_failed")
	s.waitFor("rate(" + prefix + "cache_starts_total[5m])")
}

func assertAnswer(s server, asker, expr string, labels ...string) {
	t := s.e.T
	t.Helper()
	result, err := s.query(expr)
	if err != nil || len(result) == 0 {
		t.Errorf("%s: %s has no result (error: %v)", asker, expr, err)
		return
	}
	for _, label := range labels {
		if result[0].Metric[model.LabelName(label)] == "" {
			t.Errorf("%s: %s gives %s, which lacks the label %s", asker, expr, result[0].Metric, label)
		}
	}
}
