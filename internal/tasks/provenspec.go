package tasks

import (
	"context"
	"errors"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/revision"
)

// provenSpecInterval is how often the stored revision is read, in case somebody deleted it.
const provenSpecInterval = 10 * time.Minute

// ProvenSpec keeps a Canary pool's last proven spec stored, and removes it from a pool that is no longer one.
type ProvenSpec struct {
	// The value is what was found for a pool that knows of no proven spec.
	task task[provenSpecInput, *revision.Revision]
	// mayExist is set from the time that the pool is seen with Canary until its revisions have been removed.
	mayExist bool
}

type provenSpecInput struct {
	wanted bool
	proven *revision.Revision
	// generation has the revision checked at each change of the spec, which is when it begins to matter.
	generation int64
}

// MayExist reports whether the pool may have a stored revision. The status keeps that for the next operator.
func (p *ProvenSpec) MayExist() bool { return p.mayExist }

// Found returns the stored revision of a pool that had no proven spec, if Sync has come across one.
func (p *ProvenSpec) Found() *revision.Revision {
	if last := p.task.latest(); last != nil {
		return last.value
	}
	return nil
}

// Problem returns ProvenSpecNotStored or nil. A single failure may be a passing one.
func (p *ProvenSpec) Problem() *problem.Problem {
	last := p.task.latest()
	if last == nil || last.failures < 2 {
		return nil
	}
	failed := *last.problem
	failed.Reason = v1alpha1.ReasonProvenSpecNotStored
	if last.input.wanted {
		failed.Message += " If the operator restarts before a new spec is proven, the pool serves jobs from that spec."
	}
	return &failed
}

// Sync stores the proven spec. If that is nil, it looks for a stored one instead.
func (p *ProvenSpec) Sync(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner, proven *revision.Revision) {
	input := provenSpecInput{wanted: gar.Spec.UsesCanary(), generation: gar.Generation}
	if !input.wanted {
		last := p.task.resultFor(input)
		removed := last != nil && last.problem == nil
		if p.mayExist = !removed && (p.mayExist || gar.Status.Hints.Known().ProvenSpecStored); p.mayExist {
			p.task.once(s, input, func(ctx context.Context) (*revision.Revision, error) {
				return nil, callFailed("delete the pool's ControllerRevision", revision.Remove(ctx, c, gar))
			})
		}
		return
	}
	input.proven, p.mayExist = proven, true
	p.task.every(s, provenSpecInterval, input, func(ctx context.Context) (*revision.Revision, error) {
		if proven != nil {
			return nil, callFailed("store the proven spec in a ControllerRevision", revision.Store(ctx, c, gar, proven))
		}
		found, err := revision.Load(ctx, c.APIReader, gar)
		return found, callFailed("read the proven spec from its ControllerRevision", err)
	})
}

// callFailed is kube.CallFailed for an error that may be nil, or a problem already.
func callFailed(what string, err error) error {
	if _, described := errors.AsType[*problem.Problem](err); described || err == nil {
		return err
	}
	return kube.CallFailed(what, err)
}
