package schedule

import (
	"time"
	_ "time/tzdata" // The image has no zone files.
)

// zone converts between instants and readings of a wall clock. A reading is held as a time in UTC.
type zone struct {
	location *time.Location
}

func parseZone(name string) (zone, error) {
	location, err := time.LoadLocation(name)
	// These two name the zone of whichever node runs the operator.
	if err != nil || name == "Local" || name == "localtime" {
		return zone{}, invalid("timeZone %q is not an IANA zone", name).WithFix("Give a name such as Europe/Oslo or UTC.")
	}
	return zone{location}, nil
}

// reached returns the highest reading that the clock has shown by now. It stands still through a repeated hour.
func (z zone) reached(now time.Time) time.Time {
	reading := z.reading(now)
	if changed := z.lastChange(now); !changed.IsZero() {
		if before := z.reading(changed.Add(-time.Second)); before.After(reading) {
			return before
		}
	}
	return reading
}

// instant returns when the clock first reaches a reading: at the jump if it is skipped, the first time if repeated.
func (z zone) instant(reading time.Time) time.Time {
	const beyondAnyOffset = 24 * time.Hour
	byOldOffset := reading.Add(-z.offset(reading.Add(-beyondAnyOffset)))
	byNewOffset := reading.Add(-z.offset(reading.Add(beyondAnyOffset)))
	switch {
	case z.reading(byOldOffset).Equal(reading):
		return byOldOffset
	case z.reading(byNewOffset).Equal(reading):
		return byNewOffset
	default:
		return z.lastChange(byOldOffset)
	}
}

func (z zone) reading(t time.Time) time.Time {
	return t.UTC().Add(z.offset(t))
}

func (z zone) offset(t time.Time) time.Duration {
	_, seconds := t.In(z.location).Zone()
	return time.Duration(seconds) * time.Second
}

func (z zone) lastChange(t time.Time) time.Time {
	start, _ := t.In(z.location).ZoneBounds()
	return start.UTC()
}
