package monitoring_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/runneroperator/runner-operator/internal/metrics"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const manualFile = "../../../docs/monitoring.md"

// described returns the labels of each of the operator's metrics.
func described(t *testing.T) map[string][]string {
	t.Helper()
	descriptions := make(chan *prometheus.Desc)
	go func() {
		metrics.New().Describe(descriptions)
		close(descriptions)
	}()
	// A description shows its parts only as text.
	parts := regexp.MustCompile(`fqName: "(\w+)".*variableLabels: \{(.*)\}\}`)
	labels := map[string][]string{}
	for description := range descriptions {
		if found := parts.FindStringSubmatch(description.String()); found != nil {
			labels[found[1]] = strings.Fields(strings.ReplaceAll(found[2], ",", " "))
		} else {
			t.Errorf("cannot read %s", description)
		}
	}
	return labels
}

// rowsOf returns the manual's table rows, split into cells, by the name in code that starts each.
func rowsOf(t *testing.T, namePrefix string) map[string][]string {
	t.Helper()
	rows := map[string][]string{}
	for line := range strings.Lines(rigtest.ReadFile(t, manualFile)) {
		if cells := strings.Split(strings.Trim(line, "| \n"), " | "); strings.HasPrefix(line, "| `"+namePrefix) {
			rows[strings.Trim(cells[0], "`")] = cells
		}
	}
	return rows
}

func TestTheManualListsEveryMetricWithItsLabels(t *testing.T) {
	rows := rowsOf(t, prefix)
	for name, labels := range described(t) {
		row, listed := rows[name]
		if !listed {
			t.Errorf("%s lacks the metric %s", manualFile, name)
			continue
		}
		for _, label := range labels {
			if !slices.Contains(poolLabels, label) && !strings.Contains(strings.Join(row, " "), "`"+label+"`") {
				t.Errorf("%s lacks the label %s of %s", manualFile, label, name)
			}
		}
		delete(rows, name)
	}
	for name := range rows {
		t.Errorf("%s lists %s, which is no metric", manualFile, name)
	}
}

func TestTheManualNamesEveryStateAndCause(t *testing.T) {
	manual := rigtest.ReadFile(t, manualFile)
	for _, value := range slices.Concat(asStrings(runner.States), asStrings(runner.Causes)) {
		if !strings.Contains(manual, "`"+value+"`") {
			t.Errorf("%s lacks the label value %s", manualFile, value)
		}
	}
}

func asStrings[T ~string](values []T) (texts []string) {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

func TestTheManualGivesEveryAlertWithItsFix(t *testing.T) {
	rows := rowsOf(t, "Runner")
	for _, r := range rules(t) {
		// The columns are name, severity, when and fix.
		if len(rows[r.Alert]) != 4 {
			t.Errorf("%s lacks the alert %s, or its fix", manualFile, r.Alert)
		}
		delete(rows, r.Alert)
	}
	for name := range rows {
		t.Errorf("%s lists %s, which is no alert", manualFile, name)
	}
}
