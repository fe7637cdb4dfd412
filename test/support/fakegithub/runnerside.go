package fakegithub

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

func (s *Server) routeRunners() {
	s.route("POST "+wire.PathRegister, "runner-register", s.configureRunner)
	s.route("POST "+wire.PathRemove, "runner-remove", s.unconfigureRunner)
	s.route("POST "+wire.PathFinish, "runner-finish", s.finishJob)
	s.route("POST "+wire.PathStop, "runner-stop", s.stopRunner)
	s.operations["POST "+wire.PathConnect] = opConnect
	s.mux.HandleFunc("POST "+wire.PathConnect, s.streamEvents)
}

// grantedScope returns the scope at a web address, if the request's registration token is for it.
func (s *Server) grantedScope(c *call, webURL string) (*scope, reply) {
	g := s.regTokens[c.entry.Credential]
	if !g.valid() {
		return nil, failure(http.StatusUnauthorized, "Bad credentials")
	}
	u, err := url.Parse(webURL)
	if err != nil || !strings.EqualFold(strings.Trim(u.Path, "/"), g.scope.String()) {
		return nil, notFound()
	}
	return g.scope, reply{}
}

func tooOld(version string) reply {
	return failure(http.StatusUpgradeRequired, fmt.Sprintf("Runner version v%s is deprecated and cannot receive messages.", version))
}

func (s *Server) configureRunner(c *call) reply {
	var in wire.Registration
	if !c.decode(&in) || !validRunnerName(in.Name) {
		return failure(http.StatusBadRequest, fmt.Sprintf("%q is not a valid runner name.", in.Name))
	}
	sc, rejection := s.grantedScope(c, in.URL)
	if sc == nil {
		return rejection
	}
	if passed(s.versions[in.Version].RegistrationEnds) {
		return tooOld(in.Version)
	}
	g, ok := sc.groupNamed(in.Group)
	if !ok {
		return failure(http.StatusNotFound, fmt.Sprintf("Could not find any self-hosted runner group named %q.", in.Group))
	}
	if old := sc.byName[strings.ToLower(in.Name)]; old != nil {
		if !in.Replace {
			return failure(http.StatusConflict, "A runner exists with the same name")
		}
		s.deregister(old)
	}
	r := s.register(sc, g, nil, Runner{Name: in.Name, Labels: in.Labels, Ephemeral: in.Ephemeral, Version: in.Version})
	return reply{http.StatusOK, s.identity(r, "")}
}

func (s *Server) unconfigureRunner(c *call) reply {
	var in wire.Identity
	c.decode(&in)
	if c.scope, _ = s.grantedScope(c, in.GitHubURL); c.scope == nil {
		return failure(http.StatusUnauthorized, "Bad credentials")
	}
	c.SetPathValue("id", fmt.Sprint(in.ID))
	return s.deleteRunner(c)
}

func (s *Server) finishJob(c *call) reply {
	var in wire.Result
	r := s.runnerSecrets[c.entry.Credential]
	if !c.decode(&in) || r == nil || r.JobID != in.JobID || r.job == nil {
		return notFound()
	}
	j := r.job
	j.ExitCode, j.Output = in.ExitCode, in.Output
	switch {
	case in.Signalled:
		// A listener that is shutting down polls no more, so it must not get the next job.
		s.update(r, false, true)
		s.decide(j, RunnerSignalled)
	case in.ExitCode == 0:
		s.decide(j, Succeeded)
	default:
		s.decide(j, Failed)
	}
	s.complete(j)
	return reply{status: http.StatusNoContent}
}

// stopRunner closes a runner's session. Only a worker reports a job, so one that had no worker yet is left to time out.
func (s *Server) stopRunner(c *call) reply {
	r := s.runnerSecrets[c.entry.Credential]
	if r == nil {
		return notFound()
	}
	s.disconnect(r)
	return reply{status: http.StatusNoContent}
}

func (s *Server) connect(secret string, hello wire.Hello) (*runner, chan wire.Event, reply) {
	defer s.lock()()
	r := s.runnerSecrets[secret]
	switch {
	case r == nil:
		return nil, nil, failure(http.StatusNotFound, "The runner registration has been deleted from the server, please re-configure.")
	case r.Online:
		return nil, nil, failure(http.StatusConflict, "A session for this runner already exists.")
	}
	r.Version = hello.Version
	events := make(chan wire.Event, 8)
	r.session = events
	r.send(wire.Event{Kind: wire.Connected})
	if passed(s.versions[hello.Version].JobsEnd) {
		// The session opens and the first poll is refused, so the runner is online for a moment but gets no job.
		r.Online, r.OnlineAt = true, time.Now()
		s.recordState(r)
		r.send(wire.Event{Kind: wire.TooOld})
		return r, events, reply{}
	}
	s.update(r, true, r.Busy)
	return r, events, reply{}
}

// streamEvents holds a runner's session. The runner is online for as long as it lasts.
func (s *Server) streamEvents(w http.ResponseWriter, req *http.Request) {
	var hello wire.Hello
	body, _ := io.ReadAll(io.LimitReader(req.Body, 1<<10))
	_ = json.Unmarshal(body, &hello)
	r, events, rejection := s.connect(req.Context().Value(callKey{}).(*call).entry.Credential, hello)
	if r == nil {
		rejection.write(w)
		return
	}
	defer func() {
		defer s.lock()()
		if r.session == events && s.ctx.Err() == nil {
			s.disconnect(r)
		}
	}()
	for {
		select {
		case e, open := <-events:
			if !open || json.NewEncoder(w).Encode(e) != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
		case <-req.Context().Done():
			return
		}
	}
}
