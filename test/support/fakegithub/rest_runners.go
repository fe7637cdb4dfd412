package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

type runnerJSON struct {
	ID        int64       `json:"id"`
	Name      string      `json:"name"`
	OS        string      `json:"os"`
	Status    string      `json:"status"`
	Busy      bool        `json:"busy"`
	Ephemeral bool        `json:"ephemeral"`
	GroupID   int64       `json:"runner_group_id"`
	Version   string      `json:"version,omitempty"`
	Labels    []labelJSON `json:"labels"`
}

func (s *Server) runnerJSON(r *runner, at time.Time) runnerJSON {
	state := r.stateAt(at)
	switch lie := s.settings.BusyLie; {
	case lie == BusyShownIdle:
		state.busy = false
	case lie == BusyShownOffline && state.busy:
		state.busy, state.online = false, false
	case lie == IdleShownBusy && state.online:
		state.busy = true
	}
	if s.settings.IdleSetRunnersShownOffline && r.set != nil && !state.busy {
		state.online = false
	}
	out := runnerJSON{ID: r.ID, Name: r.Name, OS: "Linux", Status: "offline", Busy: state.busy,
		Ephemeral: r.Ephemeral, GroupID: r.group.id, Version: r.Version}
	if state.online {
		out.Status = "online"
	}
	if r.JIT && r.OnlineAt.IsZero() {
		out.OS = "unknown"
	}
	out.Labels = labelsJSON(r.Labels)
	return out
}

func (s *Server) listRunners(c *call) reply {
	at, name := time.Now().Add(-s.settings.ListLag), c.URL.Query().Get("name")
	if s.settings.NameFilterIgnored {
		name = ""
	}
	shown := c.scope.listed
	// Only a filter or a lag, now or lately, makes the list differ from the one kept.
	if name != "" || s.settings.ListLag > 0 || len(shown) != len(c.scope.byName) {
		shown = slices.DeleteFunc(slices.Clone(shown), func(r *runner) bool {
			return name != "" && !strings.EqualFold(r.Name, name) || r.stateAt(at).gone
		})
	}
	if s.settings.EmptyLists {
		shown = nil
	}
	page := slices.DeleteFunc(slices.Clone(paged(s, c, shown)), func(*runner) bool { return s.chance(s.settings.ListSkip) })
	return reply{http.StatusOK, object{
		"total_count": len(shown),
		"runners":     each(page, func(r *runner) runnerJSON { return s.runnerJSON(r, at) }),
	}}
}

func (s *Server) runnerOf(c *call) *runner {
	if r := s.runners[c.id("id")]; r != nil && r.scope == c.scope {
		return r
	}
	return nil
}

func (s *Server) getRunner(c *call) reply {
	r := s.runnerOf(c)
	if r == nil {
		return notFound()
	}
	return reply{http.StatusOK, s.runnerJSON(r, time.Now())}
}

func (s *Server) deleteRunner(c *call) reply {
	r := s.runnerOf(c)
	switch {
	case r == nil && s.settings.UnknownRunner404:
		return notFound()
	case r == nil:
		return reply{status: http.StatusNoContent}
	case r.Busy && !s.settings.BusyRunnersDeletable:
		return failure(http.StatusUnprocessableEntity,
			fmt.Sprintf("Bad request - Runner %s is currently running a job and cannot be deleted.", r.Name))
	}
	s.removeOnRequest(c, r)
	return reply{status: http.StatusNoContent}
}

func (s *Server) createRegistrationToken(c *call) reply {
	value := s.newRegistrationToken(c.scope)
	return reply{http.StatusCreated, object{"token": value, "expires_at": s.stamp(s.regTokens[value].expires)}}
}

func validRunnerName(name string) bool {
	return name != "" && len(name) <= 64 && !strings.ContainsAny(name, `"/:<>\|*?`)
}

func (s *Server) generateJIT(c *call) reply {
	var in struct {
		Name       string   `json:"name"`
		GroupID    *int64   `json:"runner_group_id"`
		Labels     []string `json:"labels"`
		WorkFolder string   `json:"work_folder"`
	}
	switch {
	case !c.decode(&in):
		return failure(http.StatusBadRequest, "Problems parsing JSON")
	case !validRunnerName(in.Name):
		return failure(http.StatusUnprocessableEntity, "Invalid request.\n\nInvalid property /name.")
	case in.GroupID == nil:
		return failure(http.StatusUnprocessableEntity, "Invalid request.\n\n\"runner_group_id\" wasn't supplied.")
	case len(in.Labels) < 1 || len(in.Labels) > 100 ||
		slices.ContainsFunc(in.Labels, func(l string) bool { return l == "" || len(l) > 255 }):
		return failure(http.StatusUnprocessableEntity, "Invalid request.\n\nInvalid property /labels.")
	}
	g, ok := c.scope.groupByID(*in.GroupID)
	if !ok {
		return notFound()
	}
	if c.scope.byName[strings.ToLower(in.Name)] != nil {
		return failure(http.StatusConflict, fmt.Sprintf("Already exists - A runner with the name %s already exists.", in.Name))
	}
	if message, refused := s.limitRegistration(c); refused {
		return failure(http.StatusTooManyRequests, message)
	}
	r := s.register(c.scope, g, nil, Runner{Name: in.Name, Labels: in.Labels, Ephemeral: true, JIT: true})
	return reply{http.StatusCreated, object{
		"runner":             s.runnerJSON(r, time.Now()),
		"encoded_jit_config": s.keepSecret(wire.EncodeJIT(s.identity(r, in.WorkFolder))),
	}}
}

func (s *Server) getDeprecation(c *call) reply {
	name := c.PathValue("version")
	v, known := s.versions[name]
	if s.settings.NoDeprecations || !known && name != wire.DefaultVersion {
		return notFound()
	}
	date := func(t time.Time) *time.Time {
		if t.IsZero() {
			return nil
		}
		return new(t.UTC().Truncate(time.Second))
	}
	return reply{http.StatusOK, object{
		"runner_version": name, "registration_deprecates_at": date(v.RegistrationEnds), "runtime_deprecates_at": date(v.JobsEnd),
	}}
}
