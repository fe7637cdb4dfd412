package convert

import (
	"fmt"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// schedules converts scheduled overrides. In both, the first active one wins.
func (c *converter) schedules(overrides *manifest.Node) []v1alpha1.Schedule {
	var schedules []v1alpha1.Schedule
	for i, override := range c.items(overrides) {
		if c.enter(override) == nil {
			continue
		}
		if schedule, ok := c.schedule(override, i+1); ok {
			schedules = append(schedules, schedule)
		}
	}
	return schedules
}

func (c *converter) schedule(override *manifest.Node, number int) (v1alpha1.Schedule, bool) {
	rule := c.enter(override, "recurrenceRule")
	earlierErrors := len(c.errs)
	start, end, until := c.instant(override.Get("startTime")), c.instant(override.Get("endTime")), c.instant(rule.Get("untilTime"))
	frequency := read[string](c.tracker, rule.Get("frequency"))
	line, zone, known := cronLine(start, frequency)
	switch {
	case len(c.errs) > earlierErrors:
	case start.IsZero() || !end.After(start):
		c.fail(override, "needs a startTime and a later endTime")
	case frequency == "":
		c.drop(override, "it happens once, and a schedule repeats. If that time is still to come, add a schedule for it and remove it afterwards.")
	case !known:
		c.fail(rule.Get("frequency"), "must be Daily, Weekly, Monthly or Yearly")
	case !until.IsZero() && until.Add(end.Sub(start)).Before(c.Now):
		c.drop(override, "its untilTime has passed, so there is nothing to do.")
	default:
		c.drop(rule.Get("untilTime"), "a schedule has no last day. Remove it from the pool then.")
		if start.After(c.Now) {
			c.warn(override.Get("startTime"), "is still to come, and a schedule has no first day. If it must not apply before then, add it later.")
		}
		if start.Second() != 0 {
			c.note(override.Get("startTime"), "a schedule starts on the minute, so this one starts %d seconds earlier.", start.Second())
		}
		schedule := v1alpha1.Schedule{
			Name:     fmt.Sprintf("%s-%d", strings.ToLower(frequency), number),
			Start:    line,
			TimeZone: zone,
			Duration: formatDuration(end.Sub(start.Truncate(time.Minute))),
		}
		if minimum := override.Get("minReplicas"); !minimum.Absent() {
			schedule.MinRunners = new(c.count(minimum, 0))
		}
		return schedule, true
	}
	return v1alpha1.Schedule{}, false
}

func (c *converter) instant(source *manifest.Node) time.Time {
	text := read[string](c.tracker, source)
	if text == "" {
		return time.Time{}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if parsed, err := time.Parse(layout, strings.ToUpper(strings.Replace(text, " ", "T", 1))); err == nil {
			return parsed
		}
	}
	c.fail(source, "must be a time with its offset, such as 2024-01-06T00:00:00+01:00")
	return time.Time{}
}

// cronLine returns a line and zone that repeat start. ARC repeats in UTC. A day or week is the same at any fixed
// offset, so those keep the clock time that the user wrote.
func cronLine(start time.Time, frequency string) (line, zone string, known bool) {
	_, offset := start.Zone()
	hours := offset / 3600
	if (frequency == "Daily" || frequency == "Weekly") && offset != 0 && offset%3600 == 0 && hours >= -12 && hours <= 14 {
		// These zones' names have the sign reversed.
		zone = fmt.Sprintf("Etc/GMT%+d", -hours)
	} else {
		start = start.UTC()
	}
	days, known := map[string]string{
		"Daily":   "* * *",
		"Weekly":  fmt.Sprintf("* * %d", start.Weekday()),
		"Monthly": fmt.Sprintf("%d * *", start.Day()),
		"Yearly":  fmt.Sprintf("%d %d *", start.Day(), start.Month()),
	}[frequency]
	return fmt.Sprintf("%d %d %s", start.Minute(), start.Hour(), days), zone, known
}

// formatDuration writes 48h rather than 48h0m0s.
func formatDuration(d time.Duration) v1alpha1.Duration {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return v1alpha1.Duration(text)
}
