package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/actions/scaleset"
)

// Errors of the scale set service wrap one of these beside their *problem.Problem, where the caller can act on it.
var (
	// ErrGone means that the scale set or its session no longer exists.
	ErrGone = errors.New("the scale set or its session is gone")
	// ErrSessionHeld means that the scale set already has a session.
	ErrSessionHeld = errors.New("the scale set already has a session")
	// ErrSessionBroken means that a session is of no more use, though GitHub may still count it as open.
	ErrSessionBroken = errors.New("the session is broken")
	// ErrNoMessage means that a poll got no answer in time, or one that is not a message.
	ErrNoMessage = errors.New("the poll got no message")
)

// ScaleSets is the scale set service of a client's scope. Its calls run side by side, and share one sign-in.
type ScaleSets struct{ client *Client }

// ScaleSets returns the scope's scale set service.
func (c *Client) ScaleSets() ScaleSets { return ScaleSets{c} }

// GroupID returns the id of a runner group, or of the default one if group is empty.
func (s ScaleSets) GroupID(ctx context.Context, group string) (int, error) {
	if s.client.target.Scope.meansDefaultGroup(group) {
		return DefaultGroupID, nil
	}
	var found *scaleset.RunnerGroup
	var lookupErr error
	failure := s.use(ctx, call{op: opSetFindGroup}, func(ctx context.Context, library *scaleset.Client) error {
		found, lookupErr = library.GetRunnerGroupByName(ctx, url.QueryEscape(group))
		return lookupErr
	})
	// The library has no error values for these two.
	switch text := fmt.Sprint(lookupErr); {
	case failure == nil:
		return found.ID, nil
	case strings.Contains(text, "no runner group found"):
		return 0, s.client.target.groupNotFound(group)
	case strings.Contains(text, "multiple runner group found"):
		id, err := s.client.groupID(ctx, group) // The REST API says which one is inherited.
		return int(id), err
	default:
		return 0, s.client.errorOf(failure)
	}
}

// Find returns the scale set of that name in a group, or nil.
func (s ScaleSets) Find(ctx context.Context, groupID int, name string) (set *scaleset.RunnerScaleSet, err error) {
	failure := s.use(ctx, call{op: opSetRead}, func(ctx context.Context, library *scaleset.Client) (err error) {
		set, err = library.GetRunnerScaleSet(ctx, groupID, url.QueryEscape(name))
		return err
	})
	return set, s.errorOf(failure)
}

// Get returns a scale set.
func (s ScaleSets) Get(ctx context.Context, id int) (*scaleset.RunnerScaleSet, error) {
	return s.oneSet(ctx, opSetRead, func(ctx context.Context, library *scaleset.Client) (*scaleset.RunnerScaleSet, error) {
		return library.GetRunnerScaleSetByID(ctx, id)
	})
}

// Create makes a scale set, and returns it as GitHub stored it.
func (s ScaleSets) Create(ctx context.Context, set *scaleset.RunnerScaleSet) (*scaleset.RunnerScaleSet, error) {
	return s.oneSet(ctx, opSetCreate, func(ctx context.Context, library *scaleset.Client) (*scaleset.RunnerScaleSet, error) {
		return library.CreateRunnerScaleSet(ctx, set)
	})
}

// Update changes a scale set. The reply may show labels that GitHub ignored, so read the set again to know.
func (s ScaleSets) Update(ctx context.Context, id int, set *scaleset.RunnerScaleSet) (*scaleset.RunnerScaleSet, error) {
	return s.oneSet(ctx, opSetUpdate, func(ctx context.Context, library *scaleset.Client) (*scaleset.RunnerScaleSet, error) {
		return library.UpdateRunnerScaleSet(ctx, id, set)
	})
}

// Delete removes a scale set, if it is there.
func (s ScaleSets) Delete(ctx context.Context, id int) error {
	failure := s.use(ctx, call{op: opSetDelete}, func(ctx context.Context, library *scaleset.Client) error {
		return library.DeleteRunnerScaleSet(ctx, id)
	})
	if failure.is(opSetDelete, http.StatusNotFound) {
		return nil
	}
	return s.errorOf(failure)
}

// Offers returns the jobs that a scale set may acquire, whichever session they were announced to.
func (s ScaleSets) Offers(ctx context.Context, setID int) (requestIDs []int64, _ error) {
	offers, failure := listFromService[struct{ RunnerRequestID int64 }](ctx, s.client.shared, opSetListOffers, fmt.Sprintf("runtime/runnerscalesets/%d/acquirablejobs", setID))
	for _, offer := range offers {
		requestIDs = append(requestIDs, offer.RunnerRequestID)
	}
	return requestIDs, s.client.errorOf(failure)
}

// GenerateJIT registers a runner in a scale set. An idle registration of the same name is replaced.
func (s ScaleSets) GenerateJIT(ctx context.Context, setID int, name string) (JIT, error) {
	jit, failure := s.generateJIT(ctx, setID, name)
	if failure.threw("AgentExistsException") {
		if err := freeName(ctx, s, name); err != nil {
			return JIT{}, err
		}
		jit, failure = s.generateJIT(ctx, setID, name)
	}
	return jit, s.errorOf(failure)
}

func (s ScaleSets) generateJIT(ctx context.Context, setID int, name string) (JIT, *callError) {
	var jit JIT
	failure := s.use(ctx, call{op: opSetGenerateJIT, about: s.client.shared.scope, runner: name}, func(ctx context.Context, library *scaleset.Client) error {
		made, err := library.GenerateJitRunnerConfig(ctx, &scaleset.RunnerScaleSetJitRunnerSetting{Name: name, WorkFolder: workFolder}, setID)
		if err != nil {
			return err
		}
		if made == nil || made.Runner == nil || made.EncodedJITConfig == "" {
			return errIncomplete
		}
		jit = JIT{RunnerID: int64(made.Runner.ID), Config: made.EncodedJITConfig}
		return nil
	})
	return jit, failure
}

// FindRunner asks for the runner of that name. The service does not say whether it is online or busy.
func (s ScaleSets) FindRunner(ctx context.Context, name string) (Runner, bool, error) {
	var found *scaleset.RunnerReference
	failure := s.use(ctx, call{op: opSetFindRunner, runner: name}, func(ctx context.Context, library *scaleset.Client) (err error) {
		found, err = library.GetRunnerByName(ctx, url.QueryEscape(name))
		return err
	})
	if found == nil || found.Name != name {
		return Runner{}, false, s.client.errorOf(failure)
	}
	return Runner{ID: int64(found.ID), Name: found.Name}, true, nil
}

// RemoveRunner deregisters a runner, unless it has a job.
func (s ScaleSets) RemoveRunner(ctx context.Context, id int64) (Deregistration, error) {
	failure := s.use(ctx, call{op: opSetRemoveRunner}, func(ctx context.Context, library *scaleset.Client) error {
		return library.RemoveRunner(ctx, id)
	})
	switch {
	case failure == nil, failure.threw("AgentNotFoundException"):
		return Removed, nil
	case failure.threw("JobStillRunningException"):
		return StillBusy, nil
	default:
		return 0, s.client.errorOf(failure)
	}
}

func (s ScaleSets) oneSet(
	ctx context.Context, op *operation, do func(context.Context, *scaleset.Client) (*scaleset.RunnerScaleSet, error),
) (set *scaleset.RunnerScaleSet, err error) {
	failure := s.use(ctx, call{op: op}, func(ctx context.Context, library *scaleset.Client) (err error) {
		if set, err = do(ctx, library); err == nil && (set == nil || set.ID == 0) {
			return errIncomplete
		}
		return err
	})
	return set, s.errorOf(failure)
}

// use makes one call with a library client of its own.
func (s ScaleSets) use(ctx context.Context, c call, do func(context.Context, *scaleset.Client) error) *callError {
	return s.guard(ctx, c, func(ctx context.Context) error {
		library, err := s.client.shared.newLibraryClient()
		if err != nil {
			return err
		}
		return do(ctx, library)
	})
}

// guard runs a call of the library, which panics on a list that is shorter than its count.
func (s ScaleSets) guard(ctx context.Context, c call, do func(context.Context) error) (failure *callError) {
	defer func() {
		if recover() != nil {
			failure = unexpectedReply(c)
		}
	}()
	if c.op != opSetPoll {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.client.shared.transport.options.Timeout)
		defer cancel()
	}
	err := do(context.WithValue(context.WithoutCancel(ctx), libraryCallKey{}, &libraryCall{ctx: c.in(ctx)}))
	if errors.Is(err, scaleset.MessageQueueTokenExpiredError) {
		return &callError{call: c, status: http.StatusUnauthorized, detail: "it rejects the session's token, even when renewed"}
	}
	return errorIn(c, err)
}

func (s ScaleSets) errorOf(f *callError) error {
	err := s.client.errorOf(f)
	switch {
	case f == nil || f.call.op.family != familyService:
		return err
	case f.status == http.StatusNotFound:
		return marked{err, ErrGone}
	case f.is(opSetOpenSession, http.StatusConflict), f.threw("SessionConflictException"):
		return marked{err, ErrSessionHeld}
	default:
		return err
	}
}

// marked is an error that also matches a sentinel, with its text unchanged.
type marked struct {
	error
	sentinel error
}

func (m marked) Unwrap() []error { return []error{m.error, m.sentinel} }
