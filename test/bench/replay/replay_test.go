package replay

import (
	"encoding/xml"
	"math"
	"slices"
	"testing"
	"time"
)

func mustPlay(t *testing.T, trace Trace, policy Policy) Figures {
	t.Helper()
	figures, err := Play(trace, policy.Scaling, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	return figures
}

func TestFiguresMatchThoseWorkedOutByHand(t *testing.T) {
	// Four jobs of ten minutes at once, and four more an hour later.
	var trace Trace
	for i := range 8 {
		trace = append(trace, Job{Queued: time.Duration(i/4) * time.Hour, Duration: 10 * time.Minute})
	}
	const busy = 8 * 600.0
	for _, tt := range []struct {
		policy         Policy
		mean, p90      float64
		idle, starting float64
	}{
		{FixedSpares(0), 60, 60, 8 * 60 / busy, 8 * 60 / busy},
		// One job in four waits. The spares are there for all 71 minutes.
		{FixedSpares(3), 15, 60, (3*71*60 + 2*60) / busy, 8 * 60 / busy},
		{FixedSpares(4), 0, 0, 4 * 70 * 60 / busy, 8 * 60 / busy},
	} {
		got := mustPlay(t, trace, tt.policy)
		if math.Abs(got.MeanWait.Seconds()-tt.mean) > 0.5 || math.Abs(got.P90Wait.Seconds()-tt.p90) > 0.5 ||
			math.Abs(got.Idle-tt.idle) > 0.005 || math.Abs(got.Starting-tt.starting) > 0.005 {
			t.Errorf("%s spares give %+v, want %+v", tt.policy.Setting, got, tt)
		}
	}
}

func TestAScheduleCoversTheBusiestHoursWhateverTheTracesFirstDay(t *testing.T) {
	var trace Trace
	for _, midnight := range []time.Duration{0, day, 4 * day, 5 * day, 6 * day} {
		start := midnight + 20*time.Hour
		trace = append(trace, Job{start + 5*time.Minute, time.Minute}, Job{start + workingDay - 5*time.Minute, time.Minute})
	}
	policy := busiestWorkingHours(trace).spares(1)
	if start := policy.Scaling.Schedules[0].Start; start != "0 20 * * 5,6,0,1,2" {
		t.Errorf("the schedule starts at %q", start)
	}
	if scheduled, fixed := mustPlay(t, trace, policy), mustPlay(t, trace, FixedSpares(1)); scheduled.MeanWait != 0 || scheduled.Idle > fixed.Idle/2 {
		t.Errorf("the schedule gives %+v, and a fixed spare %+v", scheduled, fixed)
	}
}

func TestASeedFixesATraceThatIsBurstyAndDaily(t *testing.T) {
	trace := Generate(1)
	if !slices.Equal(trace, Generate(1)) || slices.Equal(trace, Generate(2)) {
		t.Error("the trace does not follow from its seed")
	}
	var inBursts, byDay int
	for i, job := range trace {
		if i > 0 && job.Queued-trace[i-1].Queued <= 5*time.Second {
			inBursts++
		}
		if activity(job.Queued) > 0 {
			byDay++
		}
	}
	// The working hours are 36% of a week.
	if inBursts < len(trace)/2 || byDay < len(trace)/2 {
		t.Errorf("of %d jobs, %d come in bursts and %d in working hours", len(trace), inBursts, byDay)
	}
}

func TestTheBusiestHourStartsAtZeroAndEndsWithinTheHour(t *testing.T) {
	const m = time.Minute
	got := Trace{{0, m}, {100 * m, m}, {150 * m, 30 * m}, {155 * m, m}, {300 * m, m}}.BusiestHour()
	if want := (Trace{{0, m}, {50 * m, 10 * m}, {55 * m, m}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheWorstRatioIsFoundBetweenPointsToo(t *testing.T) {
	point := func(idle float64, wait time.Duration) Point {
		return Point{Figures: Figures{Idle: idle, MeanWait: wait}}
	}
	c := Comparison{
		Fixed:  Curve{Points: []Point{point(0, 60), point(2, 10), point(9, 1)}},
		Window: Curve{Points: []Point{point(1, 30), point(3, 0)}},
	}
	if worst, found := c.WorstRatio(); !found || math.Abs(worst-1.5) > 1e-9 {
		t.Errorf("got %g (%t), want the 15 to 10 at a cost of 2", worst, found)
	}
}

// The clock is virtual, so these figures do not depend on the machine.
func TestIdleWindowBeatsFixedSparesOnAGeneratedDay(t *testing.T) {
	trace := slices.DeleteFunc(Generate(1), func(job Job) bool { return job.Queued < 15*time.Hour || job.Queued > day+8*time.Hour })
	c, err := Compare(t.Context(), "a <day>", trace, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	if c.Matched == nil || c.Matched.Idle > c.Reference.Idle || c.Matched.MeanWait >= c.Reference.MeanWait {
		t.Errorf("no window waits less than the fixed spares at their cost:\n%s", c)
	}
	var plot struct {
		Curves []struct{} `xml:"g>polyline"`
	}
	if err := xml.Unmarshal(Plot([]*Comparison{c, c}), &plot); err != nil || len(plot.Curves) != 6 {
		t.Errorf("the plot has %d curves, want 3 in each of 2 panels (error: %v)", len(plot.Curves), err)
	}
}
