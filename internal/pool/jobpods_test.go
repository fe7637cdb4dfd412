package pool

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

func TestTheJobPodThatHasWaitedLongestIsReportedWhateverTheOrder(t *testing.T) {
	waiting := func(name, runner string, since int64) JobPod {
		return JobPod{Name: name, Runner: runner, Unschedulable: problem.New(v1alpha1.ReasonUnschedulable, "%s", name), UnschedulableSince: time.Unix(since, 0)}
	}
	pods := JobPods{waiting("c-workflow", "c", 10), waiting("a-step", "a", 30), {Name: "d-workflow", Runner: "d"}, waiting("b-workflow", "b", 10)}
	for range 2 {
		slices.Reverse(pods)
		if got := pods.Unschedulable().Message; got != "b-workflow" {
			t.Errorf("Unschedulable() is that of %s", got)
		}
		if since, waits := pods.UnschedulableSince("a"); !waits || since.Unix() != 30 {
			t.Errorf("the job of runner a waits = %t, since %d", waits, since.Unix())
		}
		if _, waits := pods.UnschedulableSince("d"); waits {
			t.Error("a job pod that has a node waits")
		}
	}
}
