package simulation

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// These happen only to Canary pools.
const (
	// BadSpec lasts a while. N chooses its flaw, and whether it is then corrected or reverted.
	BadSpec      What = "a bad spec is applied"
	RevisionLost What = "the stored revision is deleted"
)

// podsRefused is the flaw of a spec whose pods admission refuses.
const podsRefused What = "admission refuses the pod"

// flaws are what can be wrong with a bad spec. Each strikes its pods as that fault strikes all.
var flaws = []What{PullFails, StartsCrash, StartsHang, NoNodes, podsRefused}

// ServesFromProvenSpec is promised to Canary pools.
const ServesFromProvenSpec Promise = "a bad spec is never proven, and has one pod at a time while a proven one is known"

// ForgetProvenSpec is a way to break the operator.
const ForgetProvenSpec Bug = "does not read the stored revision"

var refusedProblem = problem.New(v1alpha1.ReasonPodRefused, "a policy forbids the pod")

// rollout is the specs that a pool has had.
type rollout struct {
	// newestImage is the highest number that an image has had.
	newestImage int
	flawOf      map[string]What
	// stored is the hash in the pool's ControllerRevision.
	stored string
	// protected is set while the operator knows of a proven spec, or should after its restart.
	protected bool
}

// withCanary makes a quarter of the pools Canary pools, and gives them bad specs. It draws on numbers of its own, so
// that the rest of a seed's history stays as it is.
func withCanary(h History) History {
	random := rand.New(rand.NewPCG(h.Seed, 16))
	if h.Canary = random.IntN(4) == 0; !h.Canary {
		return h
	}
	for range 1 + random.IntN(4) {
		event := Event{At: time.Duration(random.Int64N(int64(eventsWithin))), What: BadSpec, N: random.IntN(2 * len(flaws))}
		if event.For = time.Duration(random.Int64N(int64(longestFault))); random.IntN(6) == 0 {
			event.What = RevisionLost
		}
		h.Events = append(h.Events, event)
	}
	slices.SortStableFunc(h.Events, func(a, b Event) int { return int(a.At - b.At) })
	return h
}

func (w *world) newImage() {
	w.newestImage++
	w.image = w.newestImage
	w.edited()
}

func (w *world) applyBadSpec(e Event) {
	before, wasBad := w.image, w.flawOf[w.hash()] != ""
	w.newImage()
	bad := w.image
	w.flawOf[w.hash()] = flaws[e.N%len(flaws)]
	w.after(e.For, func() {
		switch {
		case w.image != bad:
		case e.N >= len(flaws) && !wasBad:
			w.log("** the spec is reverted")
			w.image = before
			w.edited()
		default:
			w.log("** the spec is corrected")
			w.newImage()
		}
	})
}

// suffers is true if a fault strikes a pod now, or always because of the pod's spec.
func (w *world) suffers(p *pod, fault What) bool { return w.under(fault) || w.flawOf[p.Hash] == fault }

// servingHash is that of the spec which the operator serves jobs from.
func (w *world) servingHash() string {
	if w.proven != "" {
		return w.proven
	}
	return w.hash()
}

// specFor returns the spec that a Create builds, as the executor chooses it.
func (w *world) specFor(action runner.Action) string {
	if action.Variant.Hash == w.hash() {
		return w.hash()
	}
	return w.servingHash()
}

func (w *world) loadProvenSpec() {
	if w.protected = w.stored != ""; w.bug != ForgetProvenSpec {
		w.proven = w.stored
	}
}

func (w *world) observeRollout(seen *pool.Observed) {
	seen.Hash, seen.Proven = w.servingHash(), w.proven != ""
	if seen.Hash == w.hash() {
		return
	}
	seen.Candidate = pool.Candidate{Hash: w.hash(), Admitted: w.flawOf[w.hash()] != podsRefused, Problem: seen.Frozen}
}

// syncRollout remembers and stores the proven spec.
func (w *world) syncRollout(summary pool.Summary) {
	if !w.history.Canary {
		return
	}
	if summary.ProvenHash == w.hash() && w.proven != w.hash() {
		w.log("operator: the spec %s is proven", w.hash())
		w.proven, w.protected = w.hash(), true
		w.enqueue()
	}
	if w.proven != "" && !w.under(FailedWrites) && (w.storedAtEdit != w.edits || w.storedProof != w.proven) {
		w.stored, w.storedProof, w.storedAtEdit = w.proven, w.proven, w.edits
	}
	if flaw := w.flawOf[w.proven]; flaw != "" {
		w.broke(ServesFromProvenSpec, "the spec %s is taken for proven, although %s", w.proven, flaw)
	}
}

// checkOneCanary is called before a pod is made. No operator can call back a create in flight, so one is judged by
// whether a proven spec was known when it began.
func (w *world) checkOneCanary(hash string, protected bool) {
	other := slices.IndexFunc(w.pods, func(p *pod) bool { return p.Hash == hash && p.Deadline.IsZero() })
	if other >= 0 && protected && w.flawOf[hash] != "" {
		w.broke(ServesFromProvenSpec, "a pod of the bad spec %s was created beside %s", hash, w.pods[other].Name)
	}
}
