package controllers

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

func TestEveryReasonOfAFindingHasOneRow(t *testing.T) {
	notFindings := []v1alpha1.Reason{
		v1alpha1.ReasonNotLimited, v1alpha1.ReasonAvailable, v1alpha1.ReasonStarting, v1alpha1.ReasonScalingDown,
		v1alpha1.ReasonRollingOut, v1alpha1.ReasonSettled,
		v1alpha1.ReasonJobLost, v1alpha1.ReasonDrainTimedOut, v1alpha1.ReasonRegistrationsLeft, v1alpha1.ReasonStatusNotWritten,
		v1alpha1.ReasonRerunPending, v1alpha1.ReasonJobRerun, v1alpha1.ReasonRerunSkipped,
	}
	source, err := os.ReadFile("../api/v1alpha1/conditions.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(` Reason = "(\w+)"`).FindAllSubmatch(source, -1)
	if len(declared) != len(reasons)+len(notFindings) {
		t.Errorf("the API has %d reasons, the table %d, and %d are not findings", len(declared), len(reasons), len(notFindings))
	}
	for _, match := range declared {
		reason := v1alpha1.Reason(match[1])
		if rankOf(reason) == len(reasons) && !slices.Contains(notFindings, reason) {
			t.Errorf("%s has no row in the table of reasons", reason)
		}
	}
}

func TestRanking(t *testing.T) {
	type list = []v1alpha1.Reason
	// outcome is the reason of the fault, the limit, the degradation and the warning.
	type outcome = [4]v1alpha1.Reason
	tests := []struct {
		name             string
		problems, limits list
		want             outcome
	}{
		{name: "no finding gives no reason"},
		{"a cause outranks its symptom", list{"PodRefused", "JobRoleMissing"}, nil, outcome{"JobRoleMissing", "", "", "JobRoleMissing"}},
		{"an invalid schedule only degrades", list{"InvalidSchedule"}, nil, outcome{"", "", "InvalidSchedule", ""}},
		{"a degradation shows beside a fault", list{"InvalidSchedule", "StartsFailing"}, nil, outcome{"StartsFailing", "", "InvalidSchedule", "StartsFailing"}},
		{"a limit is never a fault", nil, list{"AtMaxRunners", "Unschedulable"}, outcome{"", "Unschedulable", "", "Unschedulable"}},
		{"the same reason can be a fault", list{"Unschedulable"}, nil, outcome{"Unschedulable", "", "", "Unschedulable"}},
		{"a full pool causes no warning", nil, list{"AtMaxRunners"}, outcome{"", "AtMaxRunners", "", ""}},
		{"a full pool hides no warning", list{"RunnerVersionAging"}, list{"AtMaxRunners"}, outcome{"", "AtMaxRunners", "", "RunnerVersionAging"}},
		{"a fault hides a limit that ranks higher", list{"StartsFailing"}, list{"QuotaExceeded"}, outcome{"StartsFailing", "QuotaExceeded", "", "StartsFailing"}},
		{"deletion outranks every fault", list{"CredentialsRejected", "Deleting"}, nil, outcome{"Deleting", "", "", ""}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for range 2 {
				v := findings{problemsOf(tt.problems), problemsOf(tt.limits)}.rank()
				var got outcome
				for i, found := range []*problem.Problem{v.fault, v.limit, v.degradation, v.warning} {
					if found != nil {
						got[i] = found.Reason
					}
				}
				if got != tt.want {
					t.Errorf("%v and %v give %q, want %q", tt.problems, tt.limits, got, tt.want)
				}
				slices.Reverse(tt.problems)
				slices.Reverse(tt.limits)
			}
		})
	}
}

func problemsOf(reasons []v1alpha1.Reason) []*problem.Problem {
	problems := []*problem.Problem{nil}
	for _, reason := range reasons {
		problems = append(problems, &problem.Problem{Reason: reason})
	}
	return problems
}
