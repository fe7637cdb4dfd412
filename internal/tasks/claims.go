package tasks

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// Claims lists and deletes the claims of a pool's cache volumes. It polls, because an informer would hold the claims of
// every namespace, and could not start in an install that lacks the permission.
type Claims struct {
	list    task[struct{}, volumes.Listing]
	listing volumes.Listing

	mu        sync.Mutex
	discarded []Discarded
}

// Discarded is a deletion that has ended.
type Discarded struct {
	volumes.Discard
	Outcome volumes.Outcome
	EndedAt time.Time
}

// Listing returns the last list that succeeded, and the failure of any later one.
func (c *Claims) Listing() volumes.Listing {
	switch last := c.list.latest(); {
	case last == nil:
	case last.problem == nil:
		c.listing = last.value
	default:
		c.listing.Problem, c.listing.Denied = last.problem, last.value.Denied
	}
	return c.listing
}

// TakeDiscarded returns the deletions that have ended since it was last called.
func (c *Claims) TakeDiscarded() []Discarded {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.discarded
	c.discarded = nil
	return taken
}

// Sync starts what a plan asks for.
func (c *Claims) Sync(s *Scheduler, client kube.Client, gar *v1alpha1.GithubActionRunner, plan volumes.Plan) {
	for _, discard := range plan.Discards {
		s.Go(func(ctx context.Context) { c.discard(ctx, s, client, gar.Namespace, discard) })
	}
	// A list that has ended since the plan was made answers it, and has enqueued the pool.
	if planned := c.listing.At; !plan.ReadList || c.Listing().At.After(planned) {
		return
	}
	c.list.every(s, 0, struct{}{}, func(ctx context.Context) (volumes.Listing, error) {
		listing := volumes.Listing{At: s.Now()}
		claims, err := kube.CacheClaims(ctx, client.APIReader, gar)
		if err != nil {
			return volumes.Listing{Denied: apierrors.IsForbidden(err)}, kube.ClaimCallFailed("list the cache volumes", err)
		}
		for i := range claims {
			listing.Volumes = append(listing.Volumes, kube.ReadVolume(&claims[i]))
		}
		return listing, nil
	})
}

func (c *Claims) discard(ctx context.Context, s *Scheduler, client kube.Client, namespace string, discard volumes.Discard) {
	outcome := kube.DiscardVolume(ctx, client, namespace, discard.Volume)
	log := logr.FromContextOrDiscard(ctx).WithValues("volume", discard.Volume.Name, "why", discard.Cause)
	if outcome.Problem != nil {
		log = log.WithValues("failed", outcome.Problem.Error())
	}
	if !outcome.Stale {
		log.Info("Discard")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.discarded = append(c.discarded, Discarded{discard, outcome, s.Now()})
}
