package fakegithub

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

const (
	servicePrefix = "/_services/pipelines"
	queuePrefix   = "/_services/queues"
)

func (s *Server) routeScaleSets() {
	const (
		sets   = servicePrefix + "/_apis/runtime/runnerscalesets"
		agents = servicePrefix + "/_apis/distributedtask/pools/0/agents"
		groups = servicePrefix + "/_apis/runtime/runnergroups"
	)
	s.route("POST "+apiPrefix+"/actions/runner-registration", OpSignIn, s.signIn)
	s.route("GET "+groups, OpGetGroup, s.withAdmin(s.findGroup))
	s.route("GET "+groups+"/{$}", OpGetGroup, s.withAdmin(s.findGroup))
	s.route("GET "+sets, OpGetScaleSet, s.withAdmin(s.findSets))
	s.route("POST "+sets, OpCreateScaleSet, s.withAdmin(s.createSet))
	s.route("GET "+sets+"/{set}", OpGetScaleSet, s.inSet(s.getSet))
	s.route("PATCH "+sets+"/{set}", OpUpdateScaleSet, s.inSet(s.updateSet))
	s.route("DELETE "+sets+"/{set}", OpDeleteScaleSet, s.inSet(s.deleteSet))
	s.route("POST "+sets+"/{set}/generatejitconfig", OpScaleSetJIT, s.inSet(s.generateSetJIT))
	s.route("POST "+sets+"/{set}/sessions", OpCreateSession, s.inSet(s.createSession))
	s.route("PATCH "+sets+"/{set}/sessions/{session}", OpRefreshSession, s.inSet(s.refreshSession))
	s.route("DELETE "+sets+"/{set}/sessions/{session}", OpDeleteSession, s.inSet(s.deleteSession))
	s.route("POST "+sets+"/{set}/acquirejobs", OpAcquireJobs, s.withQueue(s.acquireJobs))
	s.route("GET "+sets+"/{set}/acquirablejobs", OpListOffers, s.inSet(s.listOffers))
	s.route("GET "+queuePrefix+"/{set}", OpPoll, s.withQueue(s.poll))
	s.route("DELETE "+queuePrefix+"/{set}/{message}", OpAcknowledge, s.withQueue(s.acknowledge))
	s.route("GET "+agents, OpGetAgent, s.withAdmin(s.findAgent))
	s.route("GET "+agents+"/{id}", OpGetAgent, s.withAdmin(s.getAgent))
	s.route("DELETE "+agents+"/{id}", OpDeleteAgent, s.withAdmin(s.deleteAgent))
}

func exception(status int, name, message string) reply {
	return reply{status, object{"typeName": "GitHub.Actions.Runtime.WebApi." + name + ", GitHub.Actions.Runtime.WebApi", "message": message}}
}

func badArgument(name string) reply {
	return exception(http.StatusBadRequest, "ArgumentException", "The value of "+name+" is not valid.")
}

func noScaleSet(c *call) reply {
	return exception(http.StatusNotFound, "RunnerScaleSetNotFoundException",
		fmt.Sprintf("No runner scale set found with identifier %d.", c.id("set")))
}

func listOf[T any](items []T) reply {
	return reply{http.StatusOK, object{"count": len(items), "value": append([]T{}, items...)}}
}

func (s *Server) newJWT(expires time.Time) string {
	claims := jwt.RegisteredClaims{ID: rand.Text(), ExpiresAt: jwt.NewNumericDate(s.onClock(expires))}
	signed, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(s.signingKey)
	return s.keepSecret(signed)
}

func (s *Server) signIn(c *call) reply {
	var in struct {
		URL   string `json:"url"`
		Event string `json:"runner_event"`
	}
	if !strings.HasPrefix(c.Header.Get("Authorization"), "RemoteAuth ") {
		return failure(http.StatusUnauthorized, "Bad credentials")
	}
	if !c.decode(&in) || in.Event != "register" {
		return failure(http.StatusUnprocessableEntity, "Invalid request.")
	}
	sc, refusal := s.grantedScope(c, in.URL)
	if sc == nil {
		return refusal
	}
	if time.Since(s.regTokens[c.entry.Credential].issued) < s.settings.RegistrationTokenDelay {
		return failure(http.StatusUnauthorized, "Bad credentials")
	}
	g := newGrant(sc, s.settings.AdminTokenTTL)
	value := s.newJWT(g.expires)
	s.adminTokens[value] = g
	return reply{http.StatusOK, object{"url": s.serviceURL() + servicePrefix + "/", "token": value, "token_schema": "OAuthAccessToken"}}
}

func (s *Server) withAdmin(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		s.setDate(c)
		g := s.adminTokens[c.entry.Credential]
		if !g.valid() {
			return exception(http.StatusUnauthorized, "UnauthorizedException", "The access token is not valid.")
		}
		if c.URL.Query().Get("api-version") == "" {
			return badArgument("api-version")
		}
		c.scope = g.scope
		return handle(c)
	}
}

func (s *Server) inSet(handle func(*call, *scaleSet) reply) func(*call) reply {
	return s.withAdmin(func(c *call) reply {
		set := s.sets[c.id("set")]
		if set == nil || set.scope != c.scope {
			return noScaleSet(c)
		}
		return handle(c, set)
	})
}

func (s *Server) findGroup(c *call) reply {
	var found []object
	if g, ok := c.scope.groupNamed(c.URL.Query().Get("groupName")); ok {
		found = append(found, object{"id": g.id, "name": g.Name, "isDefaultGroup": g.id == defaultGroupID})
	}
	return listOf(found)
}

type setInput struct {
	Name          string
	RunnerGroupID int64
	Labels        []labelJSON
	RunnerSetting struct{ DisableUpdate bool }
}

func (in setInput) labels() []string {
	return each(in.Labels, func(l labelJSON) string { return l.Name })
}

func (in setInput) tooLong(limit int) bool {
	return limit > 0 && slices.ContainsFunc(append(in.labels(), in.Name), func(name string) bool { return len(name) > limit })
}

func setLabelsJSON(labels []string) []labelJSON {
	return each(labels, func(name string) labelJSON { return labelJSON{Name: name, Type: "System"} })
}

func (s *Server) setJSON(set *scaleSet) object {
	o := object{
		"id": set.ID, "name": set.Name, "runnerGroupId": set.group.id, "runnerGroupName": set.group.Name,
		"labels": setLabelsJSON(set.Labels), "RunnerSetting": object{"disableUpdate": set.DisableUpdate}, "createdOn": s.onClock(set.created),
	}
	switch s.settings.GetStatistics {
	case StatisticsCurrent:
		o["statistics"] = set.reportedStatistics()
	case StatisticsZero:
		o["statistics"] = Statistics{}
	case StatisticsMissing:
	}
	return o
}

func (sc *scope) setsNamed(groupID int64, name string) []*scaleSet {
	return slices.DeleteFunc(slices.Clone(sc.sets), func(set *scaleSet) bool {
		return set.group.id != groupID || name != "" && !strings.EqualFold(set.Name, name)
	})
}

func (s *Server) findSets(c *call) reply {
	groupID, _ := strconv.ParseInt(c.URL.Query().Get("runnerGroupId"), 10, 64)
	return listOf(each(c.scope.setsNamed(groupID, c.URL.Query().Get("name")), s.setJSON))
}

// placeFor checks that a set, nil for a new one, may bear a name in a group.
func (sc *scope) placeFor(set *scaleSet, groupID int64, name string) (*group, *reply) {
	g, ok := sc.groupByID(groupID)
	if !ok {
		return g, new(exception(http.StatusNotFound, "RunnerGroupNotFoundException", fmt.Sprintf("No runner group found with identifier %d.", groupID)))
	}
	if taken := sc.setsNamed(groupID, name); len(taken) > 0 && taken[0] != set {
		return g, new(exception(http.StatusBadRequest, "RunnerScaleSetExistsException", "A runner scale set named "+name+" already exists."))
	}
	return g, nil
}

func (s *Server) createSet(c *call) reply {
	var in setInput
	if !c.decode(&in) || in.Name == "" || in.tooLong(s.settings.MaxSetNameLength) {
		return badArgument("name")
	}
	g, refusal := c.scope.placeFor(nil, in.RunnerGroupID, in.Name)
	if refusal != nil {
		return *refusal
	}
	set := s.addSet(c.scope, g, in.Name, in.labels())
	set.DisableUpdate = in.RunnerSetting.DisableUpdate
	return s.getSet(c, set)
}

func (s *Server) getSet(_ *call, set *scaleSet) reply { return reply{http.StatusOK, s.setJSON(set)} }

func (s *Server) updateSet(c *call, set *scaleSet) reply {
	var in setInput
	if !c.decode(&in) || in.tooLong(s.settings.MaxSetNameLength) {
		return badArgument("runnerScaleSet")
	}
	name := cmp.Or(in.Name, set.Name)
	g, refusal := c.scope.placeFor(set, cmp.Or(in.RunnerGroupID, set.group.id), name)
	if refusal != nil {
		return *refusal
	}
	set.Name, set.group, set.DisableUpdate = name, g, in.RunnerSetting.DisableUpdate
	if len(in.Labels) > 0 && s.settings.PatchLabels == LabelsApplied {
		s.setLabels(set, in.labels())
	}
	s.fill(set)
	o := s.setJSON(set)
	if len(in.Labels) > 0 && s.settings.PatchLabels == LabelsEchoed {
		o["labels"] = setLabelsJSON(in.labels())
	}
	return reply{http.StatusOK, o}
}

func (s *Server) deleteSet(_ *call, set *scaleSet) reply {
	s.removeSet(set)
	return reply{status: http.StatusNoContent}
}

func (s *Server) agentJSON(r *runner) object {
	shown := s.runnerJSON(r, time.Now())
	if s.settings.IdleSetRunnersShownOffline && !r.Busy && r.stateAt(time.Now()).online {
		shown.Status = "online"
	}
	return object{"id": r.ID, "name": r.Name, "runnerScaleSetId": r.ScaleSetID, "status": shown.Status, "busy": shown.Busy}
}

func (s *Server) generateSetJIT(c *call, set *scaleSet) reply {
	var in struct{ Name, WorkFolder string }
	if !c.decode(&in) || !validRunnerName(in.Name) {
		return badArgument("name")
	}
	if c.scope.byName[strings.ToLower(in.Name)] != nil {
		return exception(http.StatusConflict, "AgentExistsException", "A runner named "+in.Name+" already exists.")
	}
	if message, refused := s.limitRegistration(c); refused {
		return exception(http.StatusTooManyRequests, "ConfigureTooManyRunnersException", message)
	}
	r := s.register(c.scope, set.group, set, Runner{Name: in.Name, Labels: set.Labels, Ephemeral: true, JIT: true})
	return reply{http.StatusOK, object{
		"runner": s.agentJSON(r), "encodedJITConfig": s.keepSecret(wire.EncodeJIT(s.identity(r, in.WorkFolder))),
	}}
}

// findAgent lists all of the scope's runners, or the one with the given name.
func (s *Server) findAgent(c *call) reply {
	name := c.URL.Query().Get("agentName")
	return listOf(each(slices.DeleteFunc(slices.Clone(c.scope.listed), func(r *runner) bool {
		return r.gone || name != "" && !strings.EqualFold(r.Name, name)
	}), s.agentJSON))
}

func noAgent(c *call) reply {
	return exception(http.StatusNotFound, "AgentNotFoundException", fmt.Sprintf("No runner found with identifier %d.", c.id("id")))
}

func (s *Server) getAgent(c *call) reply {
	if r := s.runnerOf(c); r != nil {
		return reply{http.StatusOK, s.agentJSON(r)}
	}
	return noAgent(c)
}

func (s *Server) deleteAgent(c *call) reply {
	r := s.runnerOf(c)
	switch {
	case r == nil && s.settings.UnknownRunner404:
		return noAgent(c)
	case r == nil:
		return reply{status: http.StatusNoContent}
	case r.Busy && !s.settings.BusyRunnersDeletable:
		return exception(http.StatusBadRequest, "JobStillRunningException", fmt.Sprintf("Runner %q is still running a job.", r.Name))
	}
	s.removeOnRequest(c, r)
	return reply{status: http.StatusNoContent}
}
