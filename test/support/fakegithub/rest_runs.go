package fakegithub

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

// runIn returns the run that a request names, or nil if its repository has none such.
func (s *Server) runIn(c *call) *run {
	if r := s.runs[c.id("id")]; r != nil && Repo(r.repo.fullName()).key() == c.scope.key() {
		return r
	}
	return nil
}

func (s *Server) listedJobIn(c *call) (listedJob, bool) {
	l, found := s.carried[c.id("id")]
	if j := s.jobs[c.id("id")]; j != nil {
		l, found = j.listed(), true
	}
	return l, found && s.runs[l.RunID] != nil && Repo(l.Repository).key() == c.scope.key()
}

// shownAttempts returns the attempts that a read of the run shows.
func (s *Server) shownAttempts(r *run) []*attempt {
	if len(r.attempts) > 1 && time.Since(r.latest().started) < s.settings.RerunShownAfter {
		return r.attempts[:len(r.attempts)-1]
	}
	return r.attempts
}

func (s *Server) getRun(c *call) reply {
	r := s.runIn(c)
	if r == nil {
		return notFound()
	}
	repo, _ := json.Marshal(s.minimalRepoJSON(r.repo))
	shown := s.shownAttempts(r)
	return reply{http.StatusOK, s.runJSON(r, shown[len(shown)-1], repo)}
}

func (s *Server) getJob(c *call) reply {
	l, found := s.listedJobIn(c)
	if !found {
		return notFound()
	}
	return reply{http.StatusOK, s.listedJobJSON(l)}
}

func (s *Server) listJobs(c *call) reply {
	r := s.runIn(c)
	if r == nil {
		return notFound()
	}
	shown := s.shownAttempts(r)
	jobs := shown[len(shown)-1].jobs
	if c.URL.Query().Get("filter") == "all" {
		jobs = nil
		for _, a := range shown {
			jobs = append(jobs, slices.DeleteFunc(slices.Clone(a.jobs), func(l listedJob) bool { return l.attempt != a.number })...)
		}
	}
	return reply{http.StatusOK, object{"total_count": len(jobs), "jobs": each(paged(s, c, jobs), s.listedJobJSON)}}
}

// conclusionOf returns how an attempt that has ended went. A failure outweighs the cancellations of fail-fast.
func (s *Server) conclusionOf(a *attempt) string {
	has := func(conclusion string) bool {
		return slices.ContainsFunc(a.jobs, func(l listedJob) bool { return *l.conclusion() == conclusion })
	}
	switch {
	case has("failure") && (!a.cancelled || s.settings.CancelledRunShownFailed):
		return "failure"
	case a.cancelled || has("cancelled"):
		return "cancelled"
	}
	return "success"
}

func (s *Server) actorJSON(r *run, a *attempt) object {
	actor := s.accountJSON(r.repo.owner)
	if actor["type"] = "User"; a.byApp {
		actor["type"], actor["login"] = "Bot", "runners[bot]"
	}
	return actor
}

// workflowPath returns the file of a workflow, such as .github/workflows/ci.yml for "CI".
func workflowPath(workflow string) string {
	return ".github/workflows/" + strings.ToLower(workflow) + ".yml"
}
