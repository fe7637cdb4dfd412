package scaling_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func scheduled(schedules string) string {
	s := scaleSet
	s.scaling += ", schedules: [" + schedules + "]"
	return s.pool("ci", 3)
}

func TestTheFirstActiveScheduleSizesThePoolUntilItEnds(t *testing.T) {
	e := scaleSet.start(t)
	began := time.Now().Truncate(time.Minute).In(time.FixedZone("Kathmandu", (5*60+45)*60))
	schedules := func(duration time.Duration) string {
		return scheduled(fmt.Sprintf(`
    {name: in-utc, start: "%[1]d %[2]d * * *", duration: 1h, minRunners: 1},
    {name: office, start: "%[1]d %[2]d * * *", duration: %[3]s, timeZone: Asia/Kathmandu, minRunners: 2},
    {name: shadowed, start: "%[1]d %[2]d * * *", duration: %[3]s, timeZone: Asia/Kathmandu, minRunners: 3}`,
			began.Minute(), began.Hour(), duration))
	}
	e.Apply(schedules(time.Hour))
	if pool := e.WaitForReady("ci", 2); pool.Status.ActiveSchedule != "office" {
		t.Errorf("activeSchedule is %q, want office", pool.Status.ActiveSchedule)
	}

	// Nothing but the schedule's end enqueues the pool after this.
	end := time.Now().Add(4 * time.Second).Truncate(time.Second)
	e.Apply(schedules(end.Sub(began)))
	e.WaitForPool("ci", "no active schedule", func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.ActiveSchedule == "" })
	if early := time.Until(end); early > 0 {
		t.Errorf("the schedule ended %s early", early)
	}
	waitUntilAsleep(e, "ci")
}

func TestNoScheduleExceedsMaxRunners(t *testing.T) {
	e := scaleSet.start(t)
	e.Apply(scheduled(`{name: always, start: "* * * * *", duration: 1h, minRunners: 8, maxRunners: 9}`))
	if pool := e.WaitForReady("ci", 3); pool.Status.Desired != 3 {
		t.Errorf("desired is %d, want maxRunners", pool.Status.Desired)
	}
}

func TestABadScheduleIsNamedAndThePoolServesOn(t *testing.T) {
	e := rigtest.Start(t)
	for fault, schedule := range map[string]string{
		"61 8 * * *":   `{name: office, start: "61 8 * * *", duration: 1h}`,
		"Europe/Osloo": `{name: office, start: "0 8 * * *", duration: 1h, timeZone: Europe/Osloo}`,
	} {
		e.Apply(scheduled(schedule))
		limited := e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonInvalidSchedule)
		rigtest.AssertMentions(t, limited.Message, "office", fault)
		e.WaitForSuccess(e.QueueJobs(1, "ci")...)

		e.Apply(scheduled(""))
		e.WaitUntilAvailable("ci")
	}
}
