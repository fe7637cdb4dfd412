package replay

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// Policy is a way to keep spare runners.
type Policy struct {
	// Setting is short, for a table or a plot.
	Setting string
	Scaling v1alpha1.Scaling
}

// unlimited is an idleRunners that no burst reaches, so that the window is the only setting.
const unlimited = 1000

// FixedSpares keeps the same number at all times.
func FixedSpares(spares int) Policy {
	return Policy{strconv.Itoa(spares), v1alpha1.Scaling{IdleRunners: &spares}}
}

// IdleWindow keeps as many as the demand of a window calls for.
func IdleWindow(window time.Duration) Policy {
	text := strings.Replace(strings.Replace(window.String(), "m0s", "m", 1), "h0m", "h", 1)
	return Policy{text, v1alpha1.Scaling{IdleRunners: new(unlimited), IdleWindow: v1alpha1.Duration(text)}}
}

// workingHours are ten hours on each of five days in a row.
type workingHours struct {
	// start is the time from a week's origin to the first of them.
	start time.Duration
}

const (
	workingDays = 5
	workingDay  = 10 * time.Hour
)

// busiestWorkingHours returns those in which most of a trace's jobs arrive. That gives a schedule the benefit of
// hindsight, and needs no knowledge of the trace's weekdays or time zone.
func busiestWorkingHours(trace Trace) workingHours {
	var best workingHours
	most := 0
	for start := time.Duration(0); start < week; start += time.Hour {
		jobs := 0
		for _, job := range trace {
			if since := (job.Queued + week - start) % week; since < workingDays*day && since%day < workingDay {
				jobs++
			}
		}
		if jobs > most {
			best, most = workingHours{start}, jobs
		}
	}
	return best
}

// spares keeps a number of them during the working hours, and none at other times.
func (h workingHours) spares(spares int) Policy {
	first := origin.Add(h.start)
	var weekdays []string
	for i := range workingDays {
		weekdays = append(weekdays, strconv.Itoa(int(first.AddDate(0, 0, i).Weekday())))
	}
	return Policy{strconv.Itoa(spares), v1alpha1.Scaling{Schedules: []v1alpha1.Schedule{{
		Name: "working-hours", Start: fmt.Sprintf("0 %d * * %s", first.Hour(), strings.Join(weekdays, ",")),
		Duration: v1alpha1.Duration(workingDay.String()), IdleRunners: &spares,
	}}}}
}
