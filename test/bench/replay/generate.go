package replay

import (
	"math"
	"math/rand/v2"
	"time"
)

// workflow is what a push starts: stages that follow one another, each of jobs that are queued together.
type workflow []stage

type stage struct {
	jobs     int
	duration time.Duration
}

// Generate draws a week of bursty, daily traffic. The seed also draws the team: its workflows, how often it pushes, and
// how much of that falls outside its working hours.
func Generate(seed uint64) Trace {
	random := rand.New(rand.NewPCG(seed, 1))
	between := func(least, most float64) float64 { return least * math.Pow(most/least, random.Float64()) }
	exponential := func(mean time.Duration) time.Duration { return time.Duration(random.ExpFloat64() * float64(mean)) }

	workflows := make([]workflow, 3+random.IntN(4))
	for i := range workflows {
		for range 1 + random.IntN(3) {
			workflows[i] = append(workflows[i], stage{int(between(1, 16)), time.Duration(between(1, 20) * float64(time.Minute))})
		}
	}
	// A change is pushed, and half of the time pushed again soon, with a fix.
	const untilFix = 20 * time.Minute
	betweenChanges, offHoursShare := time.Duration(between(15, 60)*float64(time.Minute)), between(0.03, 0.3)

	var trace Trace
	for at := exponential(betweenChanges); at < week; at += exponential(betweenChanges) {
		if random.Float64() > max(activity(at), offHoursShare) {
			continue
		}
		chosen := workflows[random.IntN(len(workflows))]
		for pushed, again := at, true; again; pushed, again = pushed+exponential(untilFix), random.IntN(2) == 0 {
			trace = append(trace, chosen.run(pushed, random)...)
		}
	}
	trace.sort()
	return trace
}

// activity is from 0 to 1. It rises from 7:00 and ends at 19:00, on the first five days.
func activity(at time.Duration) float64 {
	if at >= 5*day {
		return 0
	}
	return math.Sin(((at % day).Hours() - 7) / 12 * math.Pi)
}

func (w workflow) run(at time.Duration, random *rand.Rand) (jobs []Job) {
	for _, s := range w {
		began := at
		for range s.jobs {
			job := Job{
				Queued:   (began + time.Duration(random.IntN(3))*time.Second).Round(time.Second),
				Duration: time.Duration(float64(s.duration) * math.Exp(random.NormFloat64()/2)).Round(time.Second),
			}
			jobs, at = append(jobs, job), max(at, job.Queued+job.Duration)
		}
	}
	return jobs
}
