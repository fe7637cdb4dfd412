package replay

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
)

// ReferenceSpares is the number of fixed spares at whose idle cost the policies are compared.
const ReferenceSpares = 3

var (
	fixedSpares     = []int{0, 1, 2, ReferenceSpares, 4, 5, 6, 7, 8, 9, 12}
	scheduledSpares = []int{0, 3, 6, 9, 12, 18, 30}
	windows         = []time.Duration{
		time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, day,
	}
)

// Point is what came of one policy.
type Point struct {
	Policy
	Figures
}

// Curve holds the points of one kind of policy, the cheapest first.
type Curve struct {
	Name   string
	Points []Point
}

// WaitAt returns the mean wait at an idle cost, on the line between the two nearest points. It reports whether the
// curve spans that cost.
func (c Curve) WaitAt(idle float64) (time.Duration, bool) {
	i, exact := slices.BinarySearchFunc(c.Points, idle, func(p Point, idle float64) int { return cmp.Compare(p.Idle, idle) })
	switch {
	case exact:
		return c.Points[i].MeanWait, true
	case i == 0 || i == len(c.Points):
		return 0, false
	}
	a, b := c.Points[i-1], c.Points[i]
	return a.MeanWait + time.Duration(float64(b.MeanWait-a.MeanWait)*(idle-a.Idle)/(b.Idle-a.Idle)), true
}

// Comparison is what came of each policy on one trace.
type Comparison struct {
	Title                   string
	Fixed, Schedule, Window Curve
	// Reference is the point of ReferenceSpares. Matched is the longest window found that idles no more, if any does.
	Reference Point
	Matched   *Point
}

// Compare plays a trace under fixed spares, a working-hours schedule and idleWindow, each with a range of settings.
func Compare(ctx context.Context, title string, trace Trace, startTime time.Duration) (*Comparison, error) {
	c := &Comparison{Title: title, Fixed: Curve{Name: "fixed spares"}, Schedule: Curve{Name: "working hours"}, Window: Curve{Name: "idleWindow"}}
	c.Fixed.Points, c.Schedule.Points = pointsOf(fixedSpares, FixedSpares), pointsOf(scheduledSpares, busiestWorkingHours(trace).spares)
	c.Window.Points = pointsOf(windows, IdleWindow)
	play := func(p *Point) (err error) {
		if err = ctx.Err(); err == nil {
			p.Figures, err = Play(trace, p.Scaling, startTime)
		}
		return err
	}
	var plays errgroup.Group
	plays.SetLimit(runtime.GOMAXPROCS(0))
	for _, curve := range c.curves() {
		for i := range curve.Points {
			plays.Go(func() error { return play(&curve.Points[i]) })
		}
	}
	if err := plays.Wait(); err != nil {
		return nil, err
	}
	c.Reference = c.Fixed.Points[slices.Index(fixedSpares, ReferenceSpares)]
	if err := c.match(play); err != nil {
		return nil, err
	}
	for _, curve := range c.curves() {
		slices.SortStableFunc(curve.Points, func(a, b Point) int { return cmp.Compare(a.Idle, b.Idle) })
	}
	return c, nil
}

func pointsOf[T any](settings []T, policy func(T) Policy) (points []Point) {
	for _, setting := range settings {
		points = append(points, Point{Policy: policy(setting)})
	}
	return points
}

func (c *Comparison) curves() []Curve { return []Curve{c.Fixed, c.Schedule, c.Window} }

// match finds Matched, by halving the gap between a window that idles less than the reference and one that idles more.
func (c *Comparison) match(play func(*Point) error) error {
	const step, halvings = 15 * time.Second, 6
	var cheaper, dearer time.Duration
	for i, p := range c.Window.Points {
		if p.Idle > c.Reference.Idle {
			dearer = windows[i]
			break
		}
		cheaper, c.Matched = windows[i], &p
	}
	for i := 0; i < halvings && dearer-cheaper > step; i++ {
		window := ((cheaper + dearer) / 2).Truncate(step)
		p := Point{Policy: IdleWindow(window)}
		if err := play(&p); err != nil {
			return err
		}
		if p.Idle > c.Reference.Idle {
			dearer = window
		} else {
			cheaper, c.Matched = window, &p
		}
	}
	if c.Matched != nil && !slices.Contains(windows, cheaper) {
		c.Window.Points = append(c.Window.Points, *c.Matched)
	}
	return nil
}

// WorstRatio returns the highest ratio of idleWindow's mean wait to that of fixed spares, at any idle cost that both
// curves span. It reports whether there is such a cost.
func (c *Comparison) WorstRatio() (worst float64, found bool) {
	for _, p := range slices.Concat(c.Fixed.Points, c.Window.Points) {
		fixed, spanned := c.Fixed.WaitAt(p.Idle)
		if window, alsoSpanned := c.Window.WaitAt(p.Idle); spanned && alsoSpanned && fixed > 0 {
			worst, found = max(worst, window.Seconds()/fixed.Seconds()), true
		}
	}
	return worst, found
}

func (c *Comparison) String() string {
	var text strings.Builder
	fmt.Fprintln(&text, c.Title)
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "  \tsetting\tmean wait\tp90 wait\tidle over busy\tof that, starting")
	for _, curve := range c.curves() {
		name := curve.Name
		for _, p := range curve.Points {
			fmt.Fprintf(columns, "  %s\t%s\t%.1f s\t%.1f s\t%.3f\t%.3f\n", name, p.Setting, p.MeanWait.Seconds(), p.P90Wait.Seconds(), p.Idle, p.Starting)
			name = ""
		}
	}
	_ = columns.Flush() // A strings.Builder takes every write.
	return text.String()
}
