package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
)

// report is what the command prints. Its notes go to stderr.
type report interface {
	WriteText(io.Writer) error
	notes() []string
}

// account is what could be read of one pool's jobs.
type account struct {
	pool    *v1alpha1.GithubActionRunner
	history jobs.History
	running []jobs.Record
	// podsForbidden is set if the user may read the history, but not the pods.
	podsForbidden bool
}

func (a *account) name() string { return a.pool.Namespace + "/" + a.pool.Name }

// readAccounts goes on past a pool that cannot be read, and returns an error for each.
func readAccounts(ctx context.Context, c *cluster.Cluster, pools []v1alpha1.GithubActionRunner, withRunning bool) ([]account, error) {
	const atOnce = 8
	accounts, errs := make([]account, len(pools)), make([]error, len(pools))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range pools {
		group.Go(func() error {
			accounts[i].pool = &pools[i]
			if err := accounts[i].read(ctx, c, withRunning); err != nil {
				errs[i] = fmt.Errorf("pool %s: %w", accounts[i].name(), err)
			}
			return nil
		})
	}
	_ = group.Wait()
	return accounts, errors.Join(errs...)
}

func (a *account) read(ctx context.Context, c *cluster.Cluster, withRunning bool) (err error) {
	if withRunning {
		pods, err := c.Pods(ctx, a.pool)
		if a.podsForbidden = apierrors.IsForbidden(err); err != nil && !a.podsForbidden {
			return fmt.Errorf("reading its pods: %w", err)
		}
		for i := range pods {
			if r, busy := kube.RunningJob(&pods[i]); busy {
				a.running = append(a.running, r)
			}
		}
	}
	a.history, err = kube.ReadHistory(ctx, c, a.pool)
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w: ask for the role view or runner-operator-view", err)
	case errors.Is(err, jobs.ErrNewerVersion):
		return fmt.Errorf("%w: upgrade this command", err)
	case errors.Is(err, jobs.ErrUnreadable):
		return fmt.Errorf("%w: the operator replaces it after the next job", err)
	default:
		return err
	}
}

// notesOn says where jobs are missing.
func notesOn(accounts []account) (notes []string) {
	podsForbidden := false
	for i := range accounts {
		a := &accounts[i]
		podsForbidden = podsForbidden || a.podsForbidden
		if degraded := meta.FindStatusCondition(a.pool.Status.Conditions, v1alpha1.ConditionDegraded); degraded != nil &&
			degraded.Reason == string(v1alpha1.ReasonNoJobHistory) {
			notes = append(notes, fmt.Sprintf("Pool %s: %s", a.name(), degraded.Message))
		}
	}
	if podsForbidden {
		notes = append(notes, "Running jobs are left out where you may not list pods.")
	}
	return notes
}
