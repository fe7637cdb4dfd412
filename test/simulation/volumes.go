package simulation

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// This file models the cache volumes of a pool that has them. There is no garbage collector, so the operator alone must
// delete them.

// What happens to volumes. The last three last a while.
const (
	ClearCache   What = "somebody clears the cache"
	DeleteClaim  What = "somebody deletes a claim"
	VolumeFills  What = "a volume fills up"
	NewCache     What = "the cache's settings change"
	ClaimQuota   What = "the quota refuses claims"
	NoBinding    What = "new claims are not bound"
	VolumesStuck What = "the nodes of the volumes are full"
)

// The promises about volumes.
const (
	SharesNoVolume Promise = "no volume is held by two pods, or used again after its pod was killed"
	BoundsVolumes  Promise = "no volume is created at maxRunners"
)

// The ways to break the operator's handling of volumes.
const (
	TrustEveryExit  Bug = "reuses the volume of any pod that is gone"
	HideVolumes     Bug = "does not count the volumes that it finds at its start"
	AbandonVolumes  Bug = "leaves a deleted pool's volumes"
	WaitForAnyClaim Bug = "never gives up on a volume"
)

// Cache is the cache of a history's pool.
type Cache struct {
	// MaxAge holds until the events are over. It is zero for a pool with no cache.
	MaxAge time.Duration
	// NeverBinds is set for a storage class that does not exist.
	NeverBinds bool
}

const calmMaxAge = 168 * time.Hour

// addCache gives every third pool a cache. It draws from a stream of its own, and so leaves the other events as they are.
func (h *History) addCache() {
	random := rand.New(rand.NewPCG(h.Seed, 14))
	if random.IntN(3) != 0 {
		return
	}
	h.Cache = Cache{MaxAge: []time.Duration{90 * time.Second, calmMaxAge, calmMaxAge}[random.IntN(3)], NeverBinds: random.IntN(12) == 0}
	whats := []What{ClearCache, DeleteClaim, VolumeFills, NewCache, ClaimQuota, NoBinding, VolumesStuck, Restart, PodForceDelete, JobsArrive}
	for range random.IntN(7) {
		h.Events = append(h.Events, Event{
			At: time.Duration(random.IntN(180)) * time.Second, What: whats[random.IntN(len(whats))],
			For: time.Duration(1+random.IntN(80)) * time.Second, N: 1 + random.IntN(6),
		})
	}
}

// storage is the claims, and what the operator has of them.
type storage struct {
	claims []*claim
	// reshapedAt holds the images with which the cache's settings changed.
	reshapedAt []int

	claimList     volumes.Listing
	listingClaims bool
	// hinted is what the status holds.
	hinted []volumes.Release
}

type claim struct {
	volumes.Volume
	full, nodeDead bool
	// killedPod names a pod that was killed on the volume, or that may still run there.
	killedPod string
}

var claimQuotaProblem = problem.New(v1alpha1.ReasonCacheUnavailable, "the quota has no room for a claim")

// shape is that of the spec which serves jobs.
func (w *world) shape() string {
	image, _ := strconv.Atoi(w.servingHash()[1:])
	edits, _ := slices.BinarySearch(w.reshapedAt, image+1)
	return "c" + strconv.Itoa(edits)
}

func (w *world) claimNamed(name string) *claim {
	if i := slices.IndexFunc(w.claims, func(c *claim) bool { return c.Name == name }); i >= 0 {
		return w.claims[i]
	}
	return nil
}

func (w *world) liveClaims() []*claim {
	return slices.DeleteFunc(slices.Clone(w.claims), func(c *claim) bool { return c.Deleting })
}

func (w *world) claimChanged(c *claim) {
	w.revision++
	c.Revision = w.revision
}

// deleteClaim keeps a claim for as long as a pod with a node has it, as Kubernetes does.
func (w *world) deleteClaim(c *claim) {
	if !c.Deleting {
		c.Deleting = true
		w.claimChanged(c)
	}
	if !slices.ContainsFunc(w.pods, func(p *pod) bool { return p.Cache.Claim == c.Name && !p.Scheduled.IsZero() }) {
		w.claims = slices.DeleteFunc(w.claims, func(other *claim) bool { return other == c })
	}
}

func (w *world) happenToVolumes(e Event) {
	switch {
	case e.What == NewCache:
		w.newImage()
		w.reshapedAt = append(w.reshapedAt, w.image)
	case len(w.claims) == 0:
	case e.What == ClearCache:
		for _, c := range w.claims {
			c.Cleared = true
			w.claimChanged(c)
		}
	case e.What == DeleteClaim:
		w.deleteClaim(w.claims[e.N%len(w.claims)])
	case e.What == VolumeFills:
		w.claims[e.N%len(w.claims)].full = true
	}
}

// claimBlocks is the scheduler's look at a pod's claim. It binds a claim that waits for its first pod.
func (w *world) claimBlocks(p *pod) bool {
	if p.Cache.Claim == "" {
		return false
	}
	c := w.claimNamed(p.Cache.Claim)
	blocks := c == nil || c.Deleting || c.nodeDead || c.Bound && w.under(VolumesStuck) ||
		!c.Bound && (w.under(NoBinding) || w.history.Cache.NeverBinds)
	if w.blame(p, blocks && w.bug != WaitForAnyClaim); blocks {
		// The pod's placement has a node by now.
		delete(w.refusedAt, p)
		return true
	}
	if c.killedPod != "" {
		w.broke(SharesNoVolume, "%s mounts %s, on which %s was killed", p.Name, c.Name, c.killedPod)
	}
	if !c.Bound {
		c.Bound = true
		w.claimChanged(c)
	}
	return false
}

// blame says whether the scheduler's message names the pod's volume.
func (w *world) blame(p *pod, blamed bool) {
	if blamed != p.Cache.Blamed {
		p.Cache.Blamed = blamed
		w.changed(p)
	}
}

// setupRefuses is the pod's init container. It reports whether the runner may not start.
func (w *world) setupRefuses(p *pod) bool {
	c := w.claimNamed(p.Cache.Claim)
	if c == nil || p.Cache.Used {
		return false
	}
	if p.Cache.Mounted = true; !c.full {
		p.Cache.Used = true
		return false
	}
	if p.Cache.Fault, p.Phase, p.Problem = volumes.Full, runner.Pending, nil; p.OneJob {
		p.Phase = runner.Ended
	}
	w.changed(p)
	return true
}

// onPodRemoved gives a pod its last view, and its claim the truth.
func (w *world) onPodRemoved(p *pod) {
	c := w.claimNamed(p.Cache.Claim)
	if c == nil {
		return
	}
	killed := !p.Scheduled.IsZero() && (p.forced || p.Cause != "" || p.ExitCode > 128)
	if p.Cache.Stopped = !killed || w.bug == TrustEveryExit; killed {
		c.killedPod = p.Name
	}
	if c.Deleting {
		w.deleteClaim(c)
	}
}

func (w *world) onNodeDied(p *pod) {
	if c := w.claimNamed(p.Cache.Claim); c != nil {
		c.killedPod = p.Name
	}
	// Another volume was on that node too.
	if i := slices.IndexFunc(w.claims, func(c *claim) bool { return c.Bound && c.Name != p.Cache.Claim }); i >= 0 {
		w.claims[i].nodeDead = true
	}
}

// giveClaim is called for each new pod.
func (w *world) giveClaim(p *pod, name string) {
	if name == "" {
		return
	}
	if i := slices.IndexFunc(w.pods, func(other *pod) bool { return other.Cache.Claim == name }); i >= 0 {
		w.broke(SharesNoVolume, "%s was given %s, which %s holds", p.Name, name, w.pods[i].Name)
	}
	p.Cache.Claim = name
	w.changed(p)
}

func (w *world) observeVolumes() volumes.Observed {
	if w.history.Cache.MaxAge == 0 {
		return volumes.Observed{}
	}
	seen := volumes.Observed{Shape: w.shape(), Listing: w.claimList, Hinted: w.hinted}
	if w.bug == AbandonVolumes && !w.deletedAt.IsZero() {
		seen.Listing.Denied, seen.Listing.Problem, seen.Shape = true, writeProblem, ""
	}
	return seen
}

// syncVolumes carries out a plan's part for volumes, and writes the status, which lags and can fail.
func (w *world) syncVolumes(plan volumes.Plan, sum *volumes.Summary) {
	if sum != nil && sum.Listed && !w.under(FailedWrites) && w.random.IntN(4) != 0 {
		w.hinted = sum.Releases
	}
	for _, discard := range plan.Discards {
		w.log("operator: Discard %s (%s)", discard.Volume.Name, discard.Cause)
		w.actedAt = w.now
		w.writeClaim(func(outcome volumes.Outcome) {
			w.state.FinishDiscard(discard, outcome, w.now)
			w.enqueue()
		}, func() volumes.Outcome {
			if c := w.claimNamed(discard.Volume.Name); c != nil && c.Revision != discard.Volume.Revision {
				return volumes.Outcome{Stale: true}
			} else if c != nil {
				w.deleteClaim(c)
			}
			return volumes.Outcome{}
		})
	}
	if plan.ReadList && !w.listingClaims {
		w.listClaims()
	}
}

func (w *world) listClaims() {
	w.listingClaims = true
	list := volumes.Listing{At: w.now}
	w.call(func() func() {
		for _, c := range w.claims {
			if w.bug != HideVolumes || c.Created.After(w.startedAt) {
				list.Volumes = append(list.Volumes, c.Volume)
			}
		}
		if w.often(FailedWrites) {
			return func() {
				w.claimList.Problem = writeProblem
				w.enqueue()
				w.inThisProcess(w.between(time.Second, 5*time.Second), w.listClaims)
			}
		}
		return func() {
			w.claimList, w.listingClaims = list, false
			w.enqueue()
		}
	})
}

// writeClaim is write for a claim.
func (w *world) writeClaim(finish func(volumes.Outcome), effect func() volumes.Outcome) {
	w.write(func(result runner.Result) {
		if result.Problem != nil {
			result.Lease = volumes.Outcome{Problem: result.Problem, Ambiguous: result.Ambiguous}
		}
		finish(result.Lease)
	}, func() runner.Result { return runner.Result{Lease: effect()} })
}

// lease takes the steps of the executor that precede a pod's creation, and then calls create with the claim.
func (w *world) lease(action runner.Action, finish finisher, create func(claim string, finish finisher)) {
	volume, began := action.Lease.Volume, w.now
	if action.Lease.Kind != volumes.Fresh && action.Lease.Kind != volumes.Reuse {
		create(volume.Name, finish)
		return
	}
	w.log("operator: lease %s (%s)", volume.Name, action.Lease.Kind)
	w.writeClaim(func(leased volumes.Outcome) {
		if leased.Stale {
			finish(runner.Result{Gone: true, Lease: leased})
			return
		}
		name := ""
		if leased.Volume != nil {
			name = volume.Name
		}
		create(name, func(result runner.Result) {
			result.Lease = leased
			finish(result)
		})
	}, func() volumes.Outcome {
		c := w.claimNamed(volume.Name)
		switch fresh := action.Lease.Kind == volumes.Fresh; {
		case fresh && w.under(ClaimQuota):
			return volumes.Outcome{Problem: claimQuotaProblem}
		case fresh:
			if live, maxRunners := len(w.liveClaims()), w.maxRunnersSince(began); live >= maxRunners {
				w.broke(BoundsVolumes, "a volume was created beside %d, with maxRunners %d", live, maxRunners)
			}
			c = &claim{Volume: volume}
			w.claims = append(w.claims, c)
		case c == nil || c.Revision != volume.Revision:
			return volumes.Outcome{Stale: true}
		}
		c.Holder = action.Runner
		w.claimChanged(c)
		return volumes.Outcome{Volume: new(c.Volume)}
	})
}

// unsettledVolumes says what is still wrong with the volumes of a pool that should be at rest, or "".
func (w *world) unsettledVolumes() string {
	live := w.liveClaims()
	for _, c := range live {
		if c.Cleared || c.killedPod != "" || c.Shape != w.shape() {
			return c.Name + " should have been deleted"
		}
	}
	if len(live) > w.settings.Size.Max {
		return "there are more volumes than maxRunners"
	}
	return ""
}

func (w *world) checkNoVolumeIsLeft() {
	if live := w.liveClaims(); len(live) > 0 {
		w.broke(LeavesNothing, "the pool went without deleting its volume %s", live[0].Name)
	}
}
