package schedule

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// calendar is the set of clock readings that a cron line names. The library parses the line, but its own search
// only runs forward, drops starts in a skipped hour and doubles those in a repeated one.
type calendar struct {
	fields *cron.SpecSchedule
}

type direction int

const (
	backward direction = -1
	forward  direction = 1

	// maxSteps is more months, days, hours and minutes than find skips between two leap days eight years apart.
	maxSteps = 1000
	// wildcard is the bit with which the library marks a field given as "*".
	wildcard = 1 << 63
)

func parseCalendar(line string) (calendar, error) {
	parts := strings.Fields(line)
	switch {
	case strings.Contains(line, "TZ="):
		return calendar{}, invalid("start %q names a zone", line).WithFix("Remove that, and set timeZone.")
	case strings.Contains(line, "@every"):
		return calendar{}, invalid("start %q names no time of day", line).WithFix(`Give five fields, such as "0 */2 * * *".`)
	case len(parts) == 5:
		parts[4] = sundayAsZero(parts[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(parts, " "))
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return calendar{}, invalid("start %q is not a cron line (%v)", line, err).
			WithFix(`Give minute, hour, day, month and weekday, such as "0 8 * * 1-5".`)
	}
	c := calendar{fields}
	if _, fires := c.find(time.Unix(0, 0).UTC(), forward); !fires {
		return calendar{}, invalid("start %q never comes", line).WithFix("Name a day that its month has, and leave no field empty.")
	}
	return c, nil
}

var endsOnSeven = regexp.MustCompile(`^(?:([0-7])-)?7(?:/([1-9][0-9]?))?$`)

// sundayAsZero spells out weekdays that end on 7, which crontab takes for Sunday and the library refuses.
func sundayAsZero(weekdays string) string {
	var items []string
	for item := range strings.SplitSeq(weekdays, ",") {
		match := endsOnSeven.FindStringSubmatch(item)
		if match == nil {
			items = append(items, item)
			continue
		}
		first, _ := strconv.Atoi(cmp.Or(match[1], "7"))
		step, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		for day := first; day <= 7; day += step {
			items = append(items, strconv.Itoa(day%7))
		}
	}
	return strings.Join(items, ",")
}

// find returns the nearest start in one direction, counting the minute of from itself.
func (c calendar) find(from time.Time, towards direction) (time.Time, bool) {
	t := from.Truncate(time.Minute)
	for range maxSteps {
		first, length := c.gapAround(t)
		switch {
		case length == 0:
			return t, true
		case towards == forward:
			t = first.Add(length)
		default:
			t = first.Add(-time.Minute)
		}
	}
	return time.Time{}, false
}

// gapAround returns the widest unit of time around t that holds no start. Its length is zero if t is a start.
func (c calendar) gapAround(t time.Time) (first time.Time, length time.Duration) {
	const day = 24 * time.Hour
	switch {
	case !has(c.fields.Month, int(t.Month())):
		first = time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC)
		return first, first.AddDate(0, 1, 0).Sub(first)
	case !c.hasDay(t):
		length = day
	case !has(c.fields.Hour, t.Hour()):
		length = time.Hour
	case !has(c.fields.Minute, t.Minute()):
		length = time.Minute
	}
	return t.Truncate(length), length
}

// hasDay follows crontab: where both day and weekday are given, either will do.
func (c calendar) hasDay(t time.Time) bool {
	day, weekday := has(c.fields.Dom, t.Day()), has(c.fields.Dow, int(t.Weekday()))
	if (c.fields.Dom|c.fields.Dow)&wildcard != 0 {
		return day && weekday
	}
	return day || weekday
}

func has(field uint64, value int) bool {
	return field&(1<<value) != 0
}
