package runner

// State is what a runner means for the size of its pool. It follows from the rest of the Runner.
type State string

// The states.
const (
	// Starting runners are on their way, and count as usable.
	Starting State = "starting"
	// Idle runners are online with no job.
	Idle State = "idle"
	// Busy runners have a job.
	Busy State = "busy"
	// Unknown runners were online, and are offline or missing in the latest list.
	Unknown State = "unknown"
	// Stuck runners visibly cannot start.
	Stuck State = "stuck"
	// Finished runners will take no more jobs.
	Finished State = "finished"
	// Leaving runners are being removed.
	Leaving State = "leaving"
)

// States lists every State.
var States = []State{Starting, Idle, Busy, Unknown, Stuck, Finished, Leaving}

// Online is true for the states of a runner that takes jobs or has one.
func (s State) Online() bool { return s == Idle || s == Busy }

// State returns the runner's state.
func (r *Runner) State() State {
	switch {
	case r.PodState == Expected:
		return Starting
	case r.PodState == Ambiguous:
		return Stuck
	case !r.CanRun():
		return Finished
	case r.PodState == Terminating:
		return Leaving
	case r.Run.Activity == Working:
		return Busy
	case r.Removal != "":
		return Leaving
	case r.Run.Activity == Done:
		return Finished
	case r.Pod.Problem != nil && r.Pod.Phase != Pending, r.Run.Activity == Connecting && r.Run.Previous == FailedStart:
		return Stuck
	case r.Run.Activity == Listening:
		return Idle
	case r.Run.Activity == Offline:
		return Unknown
	default:
		return Starting
	}
}
