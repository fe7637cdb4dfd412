package fakegithub

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

func (s *Server) routeREST() {
	rest := func(method, path, operation string, handle func(*call) reply) {
		s.route(method+" "+apiPrefix+path, operation, s.withToken(handle))
	}
	const repo = "/repos/{owner}/{repo}"
	for prefix, needs := range map[string]Permission{
		repo: RepoRunners, "/orgs/{owner}": OrgRunners, "/enterprises/{enterprise}": EnterpriseRunners,
	} {
		runners := prefix + "/actions/runners"
		rest("GET", runners, OpListRunners, s.inScope(needs, s.listRunners))
		rest("GET", runners+"/{id}", OpGetRunner, s.inScope(needs, s.getRunner))
		rest("DELETE", runners+"/{id}", OpDeleteRunner, s.inScope(needs, s.deleteRunner))
		rest("POST", runners+"/registration-token", OpRegistrationToken, s.inScope(needs, s.createRegistrationToken))
		rest("POST", runners+"/generate-jitconfig", OpGenerateJIT, s.inScope(needs, s.generateJIT))
		rest("GET", runners+"/deprecations/{version}", OpDeprecation, s.inScope(needs, s.getDeprecation))
		// A literal "labels" would conflict with the deprecations pattern.
		for method, operation := range map[string]string{"GET": OpListLabels, "POST": OpAddLabels, "PUT": OpSetLabels, "DELETE": OpRemoveLabels} {
			rest(method, runners+"/{id}/{labels}", operation, s.inScope(needs, s.runnerLabels))
		}
		rest("DELETE", runners+"/{id}/labels/{name}", OpRemoveLabels, s.inScope(needs, s.removeRunnerLabel))
		if prefix != repo {
			rest("GET", prefix+"/actions/runner-groups", OpListGroups, s.inScope(needs, s.listGroups))
		}
	}
	rest("GET", repo, OpGetRepo, s.getRepo)
	rest("GET", repo+"/actions/runs", OpListRuns, s.inScope(ReadActions, s.listRuns))
	rest("GET", repo+"/actions/runs/{id}/jobs", OpListJobs, s.inScope(ReadActions, s.listJobs))
	rest("GET", repo+"/actions/runs/{id}", OpGetRun, s.inScope(ReadActions, s.getRun))
	rest("GET", repo+"/actions/jobs/{id}", OpGetJob, s.inScope(ReadActions, s.getJob))
	rest("POST", repo+"/actions/jobs/{id}/rerun", OpRerunJob, s.inScope(ReadActions, s.rerunJob))
	rest("POST", repo+"/actions/runs/{id}/rerun-failed-jobs", OpRerunFailedJobs, s.inScope(WriteActions, s.rerunFailedJobs))
	rest("GET", "/orgs/{owner}/actions/runner-groups/{id}/repositories", OpGroupRepos, s.inScope(OrgRunners, s.listGroupRepos))
	rest("GET", "/orgs/{owner}/repos", OpListRepos, s.listRepos)
	rest("GET", "/users/{user}/repos", OpListRepos, s.listRepos)
	rest("GET", "/installation/repositories", OpListRepos, s.listInstallationRepos)
	rest("GET", "/rate_limit", OpRateLimit, s.getRateLimit)
	for _, prefix := range []string{repo, "/orgs/{owner}", "/users/{user}"} {
		s.route("GET "+apiPrefix+prefix+"/installation", OpGetInstallation, s.withApp(s.getInstallation))
	}
	s.route("POST "+apiPrefix+"/app/installations/{id}/access_tokens", OpInstallationToken, s.withApp(s.createInstallationToken))
	s.route("/", OpUnknown, func(*call) reply { return notFound() })
}

func failure(status int, message string) reply {
	return reply{status, object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)}}
}

func notFound() reply { return failure(http.StatusNotFound, "Not Found") }

func (s *Server) setDate(c *call) {
	c.header.Set("Date", s.onClock(time.Now()).Format(http.TimeFormat))
}

// withToken authenticates a request, applies the rate limits, and answers 304 where it can.
func (s *Server) withToken(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		s.setDate(c)
		if c.entry.Credential == "" {
			return failure(http.StatusUnauthorized, "Requires authentication")
		}
		if c.token = s.liveToken(c.entry.Credential); c.token == nil {
			return failure(http.StatusUnauthorized, "Bad credentials")
		}
		if in := c.token.installation; in != nil && in.Suspended {
			return suspended()
		}
		resource := coreResource
		if s.settings.SeparateRegistrationQuota && isRegistration(c.entry.Operation) {
			resource = registrationResource
		}
		b := s.rateLimitOf(c.token, resource)
		out, refused := s.throttle(c, b)
		c.entry.RateLimited = refused
		if !refused {
			out = handle(c)
			if c.entry.Operation != OpRateLimit {
				out = s.conditional(c, out)
				c.entry.SpentQuota = out.status != http.StatusNotModified
				b.used += count(c.entry.SpentQuota)
			}
		}
		setRateHeaders(c.header, resource, s.limit(), b.used, s.onClock(s.resetOf(b)))
		return out
	}
}

func (s *Server) conditional(c *call, out reply) reply {
	if c.Method != http.MethodGet || out.status != http.StatusOK {
		return out
	}
	body, _ := json.Marshal(out.body)
	hash := sha256.New()
	hash.Write([]byte(c.entry.Credential))
	hash.Write(body)
	if s.settings.ETagsDifferByURL {
		hash.Write([]byte(c.URL.RequestURI()))
	}
	tag := fmt.Sprintf(`"%x"`, hash.Sum(nil))
	c.header.Set("ETag", "W/"+tag)
	c.header.Set("Cache-Control", "private, max-age=60, s-maxage=60")
	c.header.Set("Vary", "Accept, Authorization, Cookie, X-GitHub-OTP")
	if strings.Contains(c.Header.Get("If-None-Match"), tag) {
		return reply{status: http.StatusNotModified}
	}
	return reply{http.StatusOK, json.RawMessage(body)}
}

func (s *Server) inScope(needs Permission, handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		in := Scope{c.PathValue("enterprise"), c.PathValue("owner"), c.PathValue("repo")}
		c.scope = s.scopes[in.key()]
		// A private repository hides from those who may not see it; an organization cannot.
		if c.scope == nil || in.Repository != "" && !c.token.sees(in) {
			return notFound()
		}
		if c.scope.forbidden || !c.token.sees(in) || !c.token.may(needs) || c.token.CannotRegister && isRegistration(c.entry.Operation) {
			return forbidden(c.token)
		}
		return handle(c)
	}
}

func suspended() reply { return failure(http.StatusForbidden, "This installation has been suspended") }

func forbidden(t *token) reply {
	if t.installation != nil {
		return failure(http.StatusForbidden, "Resource not accessible by integration")
	}
	return failure(http.StatusForbidden, "Resource not accessible by personal access token")
}

// paged returns the page asked for, and sets the Link header.
func paged[T any](s *Server, c *call, items []T) []T {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size < 1 {
		size = 30
	}
	size = min(size, 100)
	last := max(1, (len(items)+size-1)/size)
	page, _ := strconv.Atoi(query.Get("page"))
	page = min(max(page, 1), last+1)
	var links []string
	link := func(rel string, to int) {
		query.Set("page", strconv.Itoa(to))
		links = append(links, fmt.Sprintf("<%s%s?%s>; rel=%q", s.URL, c.URL.EscapedPath(), query.Encode(), rel))
	}
	if page < last {
		link("next", page+1)
		link("last", last)
	}
	if page > 1 {
		link("prev", page-1)
		link("first", 1)
	}
	if links != nil {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	return items[min((page-1)*size, len(items)):min(page*size, len(items))]
}

// each maps items to their JSON form. The result is never null.
func each[T, U any](items []T, form func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = form(item)
	}
	return out
}
