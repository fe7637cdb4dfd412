package schedule

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

func spec(start, duration, timeZone string) v1alpha1.Schedule {
	return v1alpha1.Schedule{Name: "s", Start: start, Duration: v1alpha1.Duration(duration), TimeZone: timeZone}
}

func mustParse(t testing.TB, schedules ...v1alpha1.Schedule) Set {
	t.Helper()
	set, err := Parse(schedules)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func utc(t testing.TB, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestActive(t *testing.T) {
	office, night := spec("0 8 * * 1-5", "10h", "Europe/Oslo"), spec("30 2 * * *", "20m", "Europe/Oslo")
	tests := []struct {
		name      string
		schedule  v1alpha1.Schedule
		now       string
		active    bool
		nextEvent string
	}{
		{"a schedule waits for its start in its own zone", office, "2026-01-05 06:59", false, "2026-01-05 07:00"},
		{"it is active from its first instant", office, "2026-01-05 07:00", true, "2026-01-05 17:00"},
		{"it is over at its last", office, "2026-01-09 17:00", false, "2026-01-12 07:00"},
		{"it follows summer time", office, "2026-07-06 06:00", true, "2026-07-06 16:00"},
		{"a start in a skipped hour is due at the jump", night, "2026-03-29 00:59", false, "2026-03-29 01:00"},
		{"and lasts its whole duration", night, "2026-03-29 01:00", true, "2026-03-29 01:20"},
		{"a start in a repeated hour happens the first time", night, "2026-10-25 00:30", true, "2026-10-25 00:50"},
		{"and not the second", night, "2026-10-25 01:30", false, "2026-10-26 01:30"},
		{"a start on a skipped day still happens", spec("0 12 30 12 *", "1h", "Pacific/Apia"), "2011-12-30 10:00", true, "2011-12-30 11:00"},
		{"a duration is elapsed time", spec("0 0 29 3 *", "24h", "Europe/Oslo"), "2026-03-29 12:00", true, "2026-03-29 23:00"},
		{"a leap day is found eight years on", spec("0 0 29 2 *", "1h", ""), "2096-03-01 00:00", false, "2104-02-29 00:00"},
		{"each start renews a schedule", spec("* * * * *", "87600h", ""), "2026-01-01 00:00", true, "2035-12-30 00:00"},
		{"7 is Sunday", spec("0 0 * * 7", "1h", ""), "2026-01-01 00:00", false, "2026-01-04 00:00"},
		{"a range may end on 7", spec("0 0 * * 5-7", "1h", ""), "2026-01-03 02:00", false, "2026-01-04 00:00"},
		{"a step may pass 7 by", spec("0 0 * * 2-7/2", "1h", ""), "2026-01-03 02:00", false, "2026-01-06 00:00"},
		{"either of day and weekday will do", spec("0 0 15 * mon", "1h", ""), "2026-01-13 00:00", false, "2026-01-15 00:00"},
		{"a descriptor is a cron line", spec("@monthly", "1h", ""), "2026-01-13 00:00", false, "2026-02-01 00:00"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			active, next := mustParse(t, tt.schedule).Active(utc(t, tt.now))
			if (active != nil) != tt.active || !next.Equal(utc(t, tt.nextEvent)) {
				t.Errorf("Active() = %v until %v, want %v until %s", active != nil, next, tt.active, tt.nextEvent)
			}
		})
	}
}

func TestTheFirstActiveScheduleWins(t *testing.T) {
	lunch, day := spec("0 12 * * *", "1h", ""), spec("0 8 * * *", "10h", "")
	lunch.Name, day.Name = "lunch", "day"
	set := mustParse(t, lunch, day)
	now := utc(t, "2026-01-05 09:00")
	for _, want := range []string{"day 12:00", "lunch 13:00", "day 18:00"} {
		active, next := set.Active(now)
		if got := active.Name + next.Format(" 15:04"); got != want {
			t.Fatalf("at %v: %s, want %s", now, got, want)
		}
		now = next
	}
}

func TestNoScheduleMeansNoChange(t *testing.T) {
	if active, next := (Set{}).Active(time.Now()); active != nil || !next.IsZero() {
		t.Errorf("Active() = %v, %v", active, next)
	}
}

func TestABadScheduleIsNamedAndTheOthersHold(t *testing.T) {
	tests := map[v1alpha1.Schedule]string{
		spec("", "1h", ""):                          `start "" is not a cron line`,
		spec("0 0 8 * * *", "1h", ""):               "Give minute, hour, day, month and weekday",
		spec("0 24 * * *", "1h", ""):                "is not a cron line",
		spec("0 0 * * 8", "1h", ""):                 "is not a cron line",
		spec("0 0 30 2 *", "1h", ""):                "never comes",
		spec(", * * * *", "1h", ""):                 "never comes",
		spec("@every 1h", "1h", ""):                 "Give five fields",
		spec("TZ=UTC", "1h", ""):                    "set timeZone",
		spec("CRON_TZ=UTC 0 8 * * *", "1h", ""):     "set timeZone",
		spec("0 8 * * *", "1d", ""):                 `duration "1d" is not a duration`,
		spec("0 8 * * *", "", ""):                   "duration is zero",
		spec("0 8 * * *", "1h", "Local"):            `timeZone "Local"`,
		spec("0 8 * * *", "1h", "Europe/Trondheim"): "such as Europe/Oslo",
	}
	good := spec("* * * * *", "1h", "")
	good.Name = "good"
	for bad, want := range tests {
		set, err := Parse([]v1alpha1.Schedule{bad, good})
		p, ok := errors.AsType[*problem.Problem](err)
		if !ok || p.Reason != v1alpha1.ReasonInvalidSchedule || !strings.Contains(p.Message, `Schedule "s"`) || !strings.Contains(p.Error(), want) {
			t.Errorf("Parse(%+v) = %v, want an InvalidSchedule with %q", bad, err, want)
		}
		if active, _ := set.Active(time.Now()); active == nil || active.Name != "good" {
			t.Errorf("beside %+v, the active schedule is %v", bad, active)
		}
	}
}

// activeMinutes walks the clock minute by minute, and starts the schedule at each matching reading that is new.
func activeMinutes(t *testing.T, s v1alpha1.Schedule, from time.Time, minutes int) []bool {
	location, locationErr := time.LoadLocation(s.TimeZone)
	line, lineErr := cron.ParseStandard("TZ=UTC " + s.Start)
	length, lengthErr := time.ParseDuration(string(s.Duration))
	if err := errors.Join(locationErr, lineErr, lengthErr); err != nil {
		t.Fatal(err)
	}
	read := func(at time.Time) time.Time { return utc(t, at.In(location).Format("2006-01-02 15:04")) }
	active, due := make([]bool, minutes), line.Next(read(from))
	var end time.Time
	for i := range active {
		now := from.Add(time.Duration(i) * time.Minute)
		if reading := read(now); !due.After(reading) {
			due, end = line.Next(reading), now.Add(length)
		}
		active[i] = now.Before(end)
	}
	return active
}

func TestActiveAgreesWithWalkingTheClock(t *testing.T) {
	changes := [][2]string{
		{"Europe/Oslo", "2026-03-29"}, {"Europe/Oslo", "2026-10-25"}, {"America/New_York", "2040-11-04"},
		{"America/Santiago", "2024-09-08"}, {"America/Havana", "2024-11-03"}, {"Australia/Lord_Howe", "2026-04-04"},
		{"Australia/Lord_Howe", "2026-10-03"}, {"Pacific/Apia", "2011-12-30"}, {"Antarctica/Troll", "2026-10-25"},
		{"Asia/Kathmandu", "2028-02-29"}, {"Europe/Dublin", "2040-12-31"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	const day, warmUp = 24 * 60, 24 * 60
	for i := range 66 {
		change := changes[i%len(changes)]
		s := spec(strings.Join([]string{
			pick("*", "0", "30", "*/20", "15,59"), pick("*", "0", "1", "2", "1-3", "23", "*/5"),
			pick("*", "*", "*", "*/2", "25-31"), pick("*", "*", "*", "3-10"), pick("*", "*", "0", "1-5"),
		}, " "), fmt.Sprint(1+random.IntN(1<<random.IntN(11)), "m"), change[0])
		from := utc(t, change[1]+" 00:00").AddDate(0, 0, -2)
		want, set := activeMinutes(t, s, from, 4*day), mustParse(t, s)
		var holdsUntil time.Time
		for i := warmUp; i < len(want); i++ {
			minute := from.Add(time.Duration(i) * time.Minute)
			if want[i] != want[i-1] && minute.Before(holdsUntil) {
				t.Fatalf("%+v changes at %v, before the promised %v", s, minute, holdsUntil)
			}
			now := minute.Add(time.Duration(random.Int64N(int64(time.Minute))))
			active, next := set.Active(now)
			if (active != nil) != want[i] || !next.After(now) {
				t.Fatalf("%+v at %v: active %v until %v, want %v", s, now, active != nil, next, want[i])
			}
			holdsUntil = next
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("0 8 * * 1-7", "10h", "Europe/Oslo", uint32(1774746000))
	f.Add("59 23 29 2 ?", "2562047h", "Pacific/Apia", uint32(1325239200))
	f.Add("TZ=", "0", "../UTC", uint32(0))
	f.Fuzz(func(t *testing.T, start, duration, timeZone string, seconds uint32) {
		set, err := Parse([]v1alpha1.Schedule{spec(start, duration, timeZone)})
		now := time.Unix(int64(seconds), 0)
		active, next := set.Active(now)
		if err != nil && (active != nil || !next.IsZero()) || err == nil && !next.After(now) {
			t.Errorf("Parse() = %v, and Active(%v) = %v, %v", err, now, active, next)
		}
	})
}

func BenchmarkActive(b *testing.B) {
	set := mustParse(b, spec("0 0 29 2 *", "1h", "Europe/Oslo"), spec("* * * * *", "87600h", "Europe/Oslo"))
	now := utc(b, "2026-01-05 09:00")
	for b.Loop() {
		set.Active(now)
	}
}
