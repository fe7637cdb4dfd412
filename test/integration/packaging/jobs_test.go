package packaging

import "testing"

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
