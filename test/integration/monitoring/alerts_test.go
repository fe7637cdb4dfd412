package monitoring_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const alertTestsFile = "testdata/alerts_test.yaml"

type rule struct{ Alert, Expr string }

func rules(t *testing.T) (all []rule) {
	t.Helper()
	type ruleFile struct{ Groups []struct{ Rules []rule } }
	for _, group := range decodeFile[ruleFile](t, alertsFile).Groups {
		all = append(all, group.Rules...)
	}
	if len(all) == 0 {
		t.Fatalf("%s has no rule", alertsFile)
	}
	return all
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	promtool := program(t, "promtool")
	for _, args := range [][]string{{"check", "rules", "--lint-fatal", alertsFile}, {"test", "rules", alertTestsFile}} {
		if output, err := exec.CommandContext(t.Context(), promtool, args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, output)
		}
	}
}

func TestEveryAlertHasACaseInWhichItFires(t *testing.T) {
	type evaluation struct {
		Alert    string     `json:"alertname"`
		Expected []struct{} `json:"exp_alerts"`
	}
	type testFile struct {
		Tests []struct {
			Evaluations []evaluation `json:"alert_rule_test"`
		}
	}
	fired := map[string]int{}
	for _, test := range decodeFile[testFile](t, alertTestsFile).Tests {
		for _, l := range test.Evaluations {
			fired[l.Alert] += len(l.Expected)
		}
	}
	for _, r := range rules(t) {
		if fired[r.Alert] == 0 {
			t.Errorf("%s never fires in %s", r.Alert, alertTestsFile)
		}
		delete(fired, r.Alert)
	}
	for name := range fired {
		t.Errorf("%s looks for %s, which is no alert", alertTestsFile, name)
	}
}

// promtool's series are made up, so it would not notice a reason that was renamed.
func TestAlertsNameOnlyReasonsThatExist(t *testing.T) {
	constants := rigtest.ReadFile(t, "../../../api/v1alpha1/conditions.go")
	matchers := regexp.MustCompile(`reason[=!~]+"([^"]*)"`).FindAllStringSubmatch(rigtest.ReadFile(t, alertsFile), -1)
	if len(matchers) == 0 {
		t.Fatal("no rule selects a reason")
	}
	for _, matcher := range matchers {
		for reason := range strings.SplitSeq(matcher[1], "|") {
			if !strings.Contains(constants, `Reason = "`+reason+`"`) {
				t.Errorf("a rule selects the reason %s, which the API lacks", reason)
			}
		}
	}
}
