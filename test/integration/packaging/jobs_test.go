package packaging

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
)

func TestTheValuesAboutJobsReachTheOperator(t *testing.T) {
	variables := func(flags ...string) [3]string {
		env := environment(t, operatorPod(t, render(t, flags...)))
		return [3]string{env["JOB_HISTORY"], env["METRICS_JOB_LABELS"], env["METRICS_JOB_LABEL_LIMIT"]}
	}
	equal(t, "by default", variables(), [3]string{})
	equal(t, "as null", variables("--set=jobHistory=null,metrics.jobLabels=null"), [3]string{})
	equal(t, "when set", variables(valuesFlag(t, "{jobHistory: false, metrics: {jobLabels: [repository, workflow], jobLabelLimit: 5000}}")),
		[3]string{"false", "repository,workflow", "5000"})
	_, err := template(t, "--set=metrics.jobLabels={branch}")
	wantError(t, err, "jobLabels")
}

func TestAnOperatorThatKeepsNoHistoryMayNotWriteConfigMaps(t *testing.T) {
	granted := func(flags ...string) []string {
		return permissions(find[rbacv1.ClusterRole](t, render(t, flags...), "ClusterRole", "runner-operator").Rules)
	}
	want := slices.DeleteFunc(granted(), func(permission string) bool {
		return slices.Contains([]string{"create /configmaps", "update /configmaps", "delete /configmaps"}, permission)
	})
	equal(t, "permissions", granted("--set=jobHistory=false"), want)
}
