package pool

import (
	"cmp"
	"slices"

	"github.com/runneroperator/runner-operator/internal/runner"
)

// Role is what a pool has a runner for. Every role takes a place under maxRunners, but jobs wait only for serving
// runners. So the rules that size a pool, roll it out or explain a wait look at those alone.
type Role string

// The roles. A runner's role follows from its pod and the pool's specs, and changes with them.
const (
	// RoleServing runners are there for jobs.
	RoleServing Role = "serving"
	// RoleProbe is the pod that waits for a node of the first choice while the pool is on its fallback.
	RoleProbe Role = "probe"
	// RoleCanary runners are of the candidate.
	RoleCanary Role = "canary"
	// RoleFormerCanary runners never came online, and their spec was corrected or taken back before it served.
	RoleFormerCanary Role = "former canary"
)

func (r Role) isUnproven() bool { return r == RoleCanary || r == RoleFormerCanary }

func (s *State) roleOf(m *member) Role {
	switch hash := m.Pod.Hash; {
	case s.canary.isOfCandidate(m):
		return RoleCanary
	case m == s.placement.probe:
		return RoleProbe
	case s.canary.guards && m.Run.Activity == runner.Connecting && hash != "" && hash != s.spec.hash && hash != s.spec.previous:
		return RoleFormerCanary
	default:
		return RoleServing
	}
}

// isOutdated is true for a serving runner of an earlier spec. A pod of GARO's has no hash until it is adopted.
func (s *State) isOutdated(m *member) bool {
	return m.Pod.Hash != "" && m.Pod.Hash != s.spec.hash && s.roleOf(m) == RoleServing
}

// specHash is that of the runner's pod, or of the pod that is being created for it.
func (m *member) specHash() string { return cmp.Or(m.Pod.Hash, m.Variant.Hash) }

// roster lists a pool's runners by role.
type roster struct {
	serving, probes, canaries, formerCanaries []*member
}

func (s *State) roster() roster {
	r := roster{serving: make([]*member, 0, len(s.runners))}
	for _, m := range s.runners {
		switch s.roleOf(m) {
		case RoleServing:
			r.serving = append(r.serving, m)
		case RoleProbe:
			r.probes = append(r.probes, m)
		case RoleCanary:
			r.canaries = append(r.canaries, m)
		case RoleFormerCanary:
			r.formerCanaries = append(r.formerCanaries, m)
		}
	}
	return r
}

// scaled returns the runners that scaleUp starts. They share its batches and backoffs.
func (r roster) scaled() []*member { return append(slices.Clip(r.serving), r.probes...) }
