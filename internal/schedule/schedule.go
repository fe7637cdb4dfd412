// Package schedule says which of a pool's schedules is in force. It reads no clock.
package schedule

import (
	"cmp"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Set is a pool's schedules, in order of precedence. The zero value holds none.
type Set struct {
	windows []window
}

// window is one schedule, ready for use.
type window struct {
	spec   *v1alpha1.Schedule
	starts calendar
	length time.Duration
	zone   zone
}

// Parse reads schedules. The error is a *problem.Problem about the first bad one; the Set holds all the good ones.
func Parse(schedules []v1alpha1.Schedule) (Set, error) {
	var set Set
	var first error
	for _, spec := range schedules {
		parsed, err := parseWindow(&spec)
		if err == nil {
			set.windows = append(set.windows, parsed)
		} else if first == nil {
			cause := problem.From(err, v1alpha1.ReasonInvalidSchedule)
			first = invalid("Schedule %q is ignored, because its %s.", spec.Name, cause.Message).WithFix("%s", cause.Fix)
		}
	}
	return set, first
}

func invalid(format string, args ...any) *problem.Problem {
	return problem.New(v1alpha1.ReasonInvalidSchedule, format, args...)
}

func parseWindow(spec *v1alpha1.Schedule) (window, error) {
	starts, startErr := parseCalendar(spec.Start)
	length, lengthErr := parseLength(spec.Duration)
	zone, zoneErr := parseZone(spec.TimeZone)
	return window{spec: spec, starts: starts, length: length, zone: zone}, cmp.Or(startErr, lengthErr, zoneErr)
}

func parseLength(text v1alpha1.Duration) (time.Duration, error) {
	length, err := text.Parse(0)
	if err != nil {
		return 0, invalid("duration %v", err)
	}
	if length == 0 {
		return 0, invalid("duration is zero").WithFix("Say how long it lasts, such as 10h.")
	}
	return length, nil
}

// Active returns the first schedule that is in force at now, or nil. The answer holds at least until nextChange,
// which is after now, or zero for an empty Set. Where a schedule starts again before it ends, the answer at
// nextChange is the same one.
func (s Set) Active(now time.Time) (active *v1alpha1.Schedule, nextChange time.Time) {
	for _, w := range s.windows {
		inForce, until := w.at(now)
		if nextChange.IsZero() || until.Before(nextChange) {
			nextChange = until
		}
		if inForce {
			return w.spec, nextChange
		}
	}
	return nil, nextChange
}

// at looks at the latest start only: every start lasts equally long, so no earlier one ends later.
func (w window) at(now time.Time) (inForce bool, until time.Time) {
	reached := w.zone.reached(now)
	latest, _ := w.starts.find(reached, backward)
	if end := w.zone.instant(latest).Add(w.length); now.Before(end) {
		return true, end
	}
	next, _ := w.starts.find(reached.Add(time.Minute), forward)
	return false, w.zone.instant(next)
}
