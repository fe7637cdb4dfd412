package queue

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// architectureTTL is how long a runner stands for the architecture of the pool's next ones. Nodes come and go, so
// the pool then tries again.
const architectureTTL = 15 * time.Minute

var architectureLabels = []string{"x64", "arm64", "arm"}

// architecture is what is known of the label that config.sh adds for the node on which a runner happens to land.
type architecture struct {
	// unpinned is set if the pool's runners add such a label, and its spec does not say which.
	unpinned bool
	// listedAt holds when a runner with each label was last listed. A runner with none is under "".
	listedAt map[string]time.Time
	// declined counts the queued jobs that no pool counts for want of a label, by that label.
	declined counts
}

func newArchitecture(unpinned bool) architecture {
	return architecture{unpinned: unpinned, listedAt: map[string]time.Time{}, declined: counts{}}
}

func architectureOf(lowerLabels []string) string {
	if i := slices.IndexFunc(lowerLabels, func(label string) bool { return slices.Contains(architectureLabels, label) }); i >= 0 {
		return lowerLabels[i]
	}
	return ""
}

// mayBe holds for any label until a runner has been listed, so that a pool at zero starts one to find out.
func (a architecture) mayBe(label string) bool {
	return len(a.listedAt) == 0 || !a.listedAt[label].IsZero()
}

// recordRunners learns a pool's architectures from the runner list, and reassigns the queued jobs if they changed.
func (s *jobStore) recordRunners(p *pool, listing github.Listing, now time.Time) {
	if !p.architecture.unpinned {
		return
	}
	listedAt := p.architecture.listedAt
	before := sets.KeySet(listedAt)
	for entry := range listing.Found() {
		if !p.owns(entry.Name) {
			continue
		}
		if label := architectureOf(lowerLabels(entry.Labels.All())); entry.At.After(listedAt[label]) {
			listedAt[label] = entry.At
		}
	}
	maps.DeleteFunc(listedAt, func(_ string, at time.Time) bool { return now.Sub(at) >= architectureTTL })
	if !before.Equal(sets.KeySet(listedAt)) {
		s.reassign(func(j *job) bool { return j.state == jobQueued }, now)
	}
}

func (a architecture) notice() *problem.Problem {
	if len(a.declined) == 0 {
		return nil
	}
	return problem.New(v1alpha1.ReasonArchitectureMissing,
		"Jobs that ask for %s wait, because the pool's runners have registered without that label.", strings.Join(a.declined.sorted(), " or ")).
		WithFix("Pin the pool's architecture with the nodeSelector kubernetes.io/arch, and add a pool for each other one that workflows ask for.")
}
