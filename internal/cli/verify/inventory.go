package verify

import (
	"context"
	"fmt"
	"slices"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

var (
	errNotOurs   = problem.New(v1alpha1.ReasonGitHubRefused, "GitHub answered with something that this run did not create, so it was left alone.")
	errStillBusy = problem.New(v1alpha1.ReasonGitHubRefused, "GitHub refused to delete a runner that never connected, as if it had a job.")
)

// inventory creates things at GitHub, and deletes only those. It records each name before the call, since a call that
// fails may have taken effect. An interruption never cuts such a call off, or its effect could follow the clean-up.
type inventory struct {
	id      runID
	client  *github.Client
	service github.ScaleSets

	runners  []*registration
	sets     []*scaleSet
	sessions []*github.Session
	// owners counts the sessions asked for. Each has another owner, as each pod of the operator has.
	owners int
	// outlived is set if GitHub went on showing something that it claimed to have deleted.
	outlived bool
}

// registry is the REST API or the scale set service.
type registry interface {
	FindRunner(ctx context.Context, name string) (github.Runner, bool, error)
	RemoveRunner(ctx context.Context, id int64) (github.Deregistration, error)
}

// registration and scaleSet have the id 0 while the outcome of their creation is unknown.
type registration struct {
	name  string
	id    int64
	in    registry
	setID int
	gone  bool
}

type scaleSet struct {
	name        string
	id, groupID int
	gone        bool
}

func newInventory(client *github.Client, id runID) *inventory {
	return &inventory{id: id, client: client, service: client.ScaleSets()}
}

// label is the only label of a registration outside the scale set.
func (v *inventory) label() string { return v.id.with("label") }

func (v *inventory) register(ctx context.Context, name, group string) (int64, error) {
	return v.addRunner(ctx, &registration{name: name, in: v.client}, func(ctx context.Context) (github.JIT, error) {
		return v.client.GenerateJIT(ctx, name, []string{v.label()}, group)
	})
}

func (v *inventory) registerInSet(ctx context.Context, setID int, name string) (int64, error) {
	return v.addRunner(ctx, &registration{name: name, in: v.service, setID: setID}, func(ctx context.Context) (github.JIT, error) {
		return v.service.GenerateJIT(ctx, setID, name)
	})
}

// addRunner drops the JIT config, so nothing can ever connect as the runner.
func (v *inventory) addRunner(ctx context.Context, entry *registration, generate func(context.Context) (github.JIT, error)) (int64, error) {
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	v.runners = append(v.runners, entry)
	jit, err := generate(context.WithoutCancel(ctx))
	entry.id, entry.gone = jit.RunnerID, wasRefused(err)
	return entry.id, err
}

// wasRefused reports whether a call is known to have had no effect.
func wasRefused(err error) bool {
	return err != nil && reasonOf(err) != v1alpha1.ReasonGitHubUnreachable
}

func (v *inventory) hasRunner(name string) bool {
	return slices.ContainsFunc(v.runners, func(r *registration) bool { return r.name == name && r.id != 0 && !r.gone })
}

func (v *inventory) removeRunner(ctx context.Context, id int64) error {
	i := slices.IndexFunc(v.runners, func(r *registration) bool { return r.id == id })
	if id == 0 || i < 0 {
		return errNotOurs
	}
	outcome, err := v.runners[i].in.RemoveRunner(ctx, id)
	if outcome == github.StillBusy {
		return errStillBusy
	}
	v.runners[i].gone = v.runners[i].gone || err == nil
	return err
}

// createSet leaves self-update on, which no pool does. The sweep tells the two apart by that as well as by name.
func (v *inventory) createSet(ctx context.Context, groupID int, name string, labels ...string) (*actions.RunnerScaleSet, error) {
	// An earlier try may have taken the name.
	for _, earlier := range v.sets {
		if earlier.name == name {
			if err := v.discardSet(ctx, earlier); err != nil {
				return nil, err
			}
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	wanted, entry := &actions.RunnerScaleSet{Name: name, RunnerGroupID: groupID}, &scaleSet{name: name, groupID: groupID}
	for _, label := range append([]string{name}, labels...) {
		wanted.Labels = append(wanted.Labels, actions.Label{Name: label})
	}
	v.sets = append(v.sets, entry)
	set, err := v.service.Create(context.WithoutCancel(ctx), wanted)
	if err != nil {
		entry.gone = wasRefused(err)
		return nil, err
	}
	if !v.id.owns(set.Name) {
		return nil, errNotOurs
	}
	entry.id = set.ID
	return set, nil
}

// deleteSet first closes the sessions and removes the set's runners, as a pool does.
func (v *inventory) deleteSet(ctx context.Context, id int) error {
	i := slices.IndexFunc(v.sets, func(s *scaleSet) bool { return s.id == id })
	if id == 0 || i < 0 {
		return errNotOurs
	}
	// Neither failure is a reason to keep the set. The clean-up comes back to a runner that remains.
	for _, session := range slices.Clone(v.sessions) {
		_ = v.closeSession(ctx, session)
	}
	for _, runner := range v.runners {
		if runner.setID == id {
			_ = v.discardRunner(ctx, runner)
		}
	}
	err := v.service.Delete(ctx, id)
	v.sets[i].gone = v.sets[i].gone || err == nil
	return err
}

// mayRemain has the clean-up delete a set again.
func (v *inventory) mayRemain(id int) {
	for _, set := range v.sets {
		set.gone = set.gone && set.id != id
	}
}

func (v *inventory) openSession(ctx context.Context, setID int) (*github.Session, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	v.owners++
	session, err := v.service.OpenSession(context.WithoutCancel(ctx), setID, fmt.Sprintf("%s-%d", v.id.name, v.owners))
	if err == nil {
		v.sessions = append(v.sessions, session)
	}
	return session, err
}

// closeSession does nothing for a session that is nil or closed.
func (v *inventory) closeSession(ctx context.Context, session *github.Session) error {
	i := slices.Index(v.sessions, session)
	if i < 0 {
		return nil
	}
	err := session.Close(ctx)
	if err == nil {
		v.sessions = slices.Delete(v.sessions, i, i+1)
	}
	return err
}
