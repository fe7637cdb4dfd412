package fakegithub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	longAgo     = "2020-01-01T00:00:00Z"
	headSHA     = "0123456789abcdef0123456789abcdef01234567"
	maxRunsSeen = 1000
	maxSteps    = 30
)

func (s *Server) visibleRepos(c *call, owner *account) []*repository {
	return slices.DeleteFunc(slices.Clone(owner.repos), func(r *repository) bool { return !c.token.sees(Repo(r.fullName())) })
}

func (s *Server) getRepo(c *call) reply {
	in := Scope{Owner: c.PathValue("owner"), Repository: c.PathValue("repo")}
	r := s.repos[in.key().String()]
	if r == nil || !r.public && !c.token.sees(in) {
		return notFound()
	}
	return reply{http.StatusOK, s.repoJSON(r)}
}

func (s *Server) listRepos(c *call) reply {
	owner := s.accounts[strings.ToLower(cmp.Or(c.PathValue("owner"), c.PathValue("user")))]
	if owner == nil || owner.isUser && c.PathValue("user") == "" {
		return notFound()
	}
	repos, query := s.visibleRepos(c, owner), c.URL.Query()
	if query.Get("sort") == "pushed" {
		slices.SortStableFunc(repos, func(a, b *repository) int { return a.pushed.Compare(b.pushed) })
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(repos)
	}
	return reply{http.StatusOK, each(paged(s, c, repos), s.repoJSON)}
}

// listInstallationRepos takes no sort order, as on GitHub.
func (s *Server) listInstallationRepos(c *call) reply {
	in := c.token.installation
	if in == nil {
		return failure(http.StatusForbidden, "You must authenticate with an installation access token in order to list repositories for an installation.")
	}
	repos := s.visibleRepos(c, s.accounts[strings.ToLower(in.Owner)])
	return reply{http.StatusOK, object{
		"total_count": len(repos), "repository_selection": in.selection(), "repositories": each(paged(s, c, repos), s.repoJSON),
	}}
}

func (s *Server) listRuns(c *call) reply {
	repo, wanted := s.repos[c.scope.key().String()], Status(c.URL.Query().Get("status"))
	from := repo.active
	// The filter takes a conclusion too.
	byConclusion := slices.Contains([]Status{"success", "failure", "cancelled"}, wanted)
	if wanted == "" || wanted == Completed || byConclusion {
		from = repo.runs
	}
	var runs []*run
	for _, r := range slices.Backward(from) {
		if status := s.shownStatus(r); wanted == "" || status == wanted || byConclusion && status == Completed && s.conclusionOf(r.latest()) == string(wanted) {
			runs = append(runs, r)
		}
	}
	total := len(runs)
	if wanted != "" {
		runs = runs[:min(total, maxRunsSeen)]
	}
	repoJSON, _ := json.Marshal(s.minimalRepoJSON(repo))
	page := each(paged(s, c, runs), func(r *run) object { return s.runJSON(r, r.latest(), repoJSON) })
	return reply{http.StatusOK, object{"total_count": total, "workflow_runs": page}}
}

func (s *Server) shownStatus(r *run) Status {
	if r.status() == Queued && s.settings.QueuedRunsShownPending {
		return Pending
	}
	return r.status()
}

func (a *account) kind() string {
	if a.isUser {
		return "User"
	}
	return "Organization"
}

// withLinks adds the many NAME_url fields that GitHub's schemas require.
func withLinks(o object, base, names string) object {
	o["url"] = base
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = base + "/" + name
	}
	return o
}

func (s *Server) accountJSON(a *account) object {
	return withLinks(object{
		"id": a.id, "node_id": fmt.Sprint("O_", a.id), "login": a.login, "type": a.kind(),
		"gravatar_id": "", "site_admin": false, "html_url": s.URL + "/" + a.login,
	}, s.APIURL+"/users/"+a.login, "avatar events followers following gists organizations received_events repos starred subscriptions")
}

func (s *Server) minimalRepoJSON(r *repository) object {
	return withLinks(object{
		"id": r.id, "node_id": fmt.Sprint("R_", r.id), "name": r.name, "full_name": r.fullName(), "private": !r.public,
		"fork": false, "description": nil, "owner": s.accountJSON(r.owner), "html_url": s.URL + "/" + r.fullName(),
	}, s.APIURL+"/repos/"+r.fullName(), `archive assignees blobs branches collaborators comments commits compare contents
		contributors deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues
		keys labels languages merges milestones notifications pulls releases stargazers statuses subscribers subscription
		tags teams trees`)
}

func (s *Server) repoJSON(r *repository) object {
	o := s.minimalRepoJSON(r)
	o["pushed_at"], o["archived"], o["disabled"] = s.stamp(r.pushed), false, false
	if o["visibility"] = "private"; r.public {
		o["visibility"] = "public"
	}
	return o
}

func (s *Server) runURL(r *run) string {
	return fmt.Sprintf("%s/repos/%s/actions/runs/%d", s.APIURL, r.repo.fullName(), r.id)
}

func (s *Server) runJSON(r *run, a *attempt, repo json.RawMessage) object {
	status, updated, workflow := s.shownStatus(r), a.started, a.jobs[0].Workflow
	for _, j := range a.jobs {
		updated = slices.MaxFunc([]time.Time{updated, j.QueuedAt, j.StartedAt, j.CompletedAt}, time.Time.Compare)
	}
	var conclusion *string
	if a != r.latest() || status == Completed {
		status, conclusion = Completed, new(s.conclusionOf(a))
	}
	return withLinks(object{
		"id": r.id, "node_id": fmt.Sprint("WFR_", r.id), "name": workflow, "display_title": workflow,
		"head_branch": "main", "head_sha": headSHA, "head_commit": nil, "run_number": r.id, "run_attempt": a.number,
		"event": "push", "status": status, "conclusion": conclusion, "path": workflowPath(workflow), "triggering_actor": s.actorJSON(r, a),
		"workflow_id": 1, "pull_requests": []object{}, "created_at": s.stamp(r.created), "updated_at": s.stamp(updated),
		"html_url": fmt.Sprintf("%s/%s/actions/runs/%d", s.URL, r.repo.fullName(), r.id), "repository": repo, "head_repository": repo,
	}, s.runURL(r), "jobs logs check_suite cancel rerun artifacts workflow")
}

func (j *job) conclusion() *string {
	switch {
	case j.Status != Completed:
		return nil
	case j.Outcome == Succeeded:
		return new("success")
	case j.Outcome == Cancelled || j.shownCancelled:
		return new("cancelled")
	}
	return new("failure")
}

func (s *Server) jobJSON(j *job) object { return s.listedJobJSON(j.listed()) }

func (s *Server) listedJobJSON(l listedJob) object {
	j, api := l.job, s.APIURL+"/repos/"+l.Repository
	o := object{
		"id": l.id, "node_id": fmt.Sprint("CR_", l.id), "run_id": j.RunID, "run_url": s.runURL(j.run), "run_attempt": l.attempt,
		"name": j.Name, "workflow_name": j.Workflow, "head_sha": headSHA, "head_branch": "main", "labels": j.Labels,
		"url": fmt.Sprintf("%s/actions/jobs/%d", api, l.id), "check_run_url": fmt.Sprintf("%s/check-runs/%d", api, l.id),
		"html_url": fmt.Sprintf("%s/%s/actions/runs/%d/job/%d", s.URL, j.Repository, j.RunID, l.id),
		"status":   j.Status, "conclusion": j.conclusion(), "steps": s.stepsJSON(j), "completed_at": nil,
		// A job that has not started has a start time all the same.
		"created_at": s.stamp(cmp.Or(l.created, j.QueuedAt)), "started_at": s.stamp(cmp.Or(j.StartedAt, j.QueuedAt)),
		"runner_id": nil, "runner_name": nil, "runner_group_id": nil, "runner_group_name": nil,
	}
	if j.RunnerID != 0 {
		o["runner_id"], o["runner_name"], o["runner_group_id"], o["runner_group_name"] = j.RunnerID, j.RunnerName, j.group.id, j.group.Name
	}
	switch {
	case j.shownQueued:
		o["status"], o["conclusion"] = Queued, nil
	case j.Status == Completed:
		o["completed_at"] = s.stamp(j.CompletedAt)
	}
	return o
}

// stepsJSON lists the steps that a job has begun. Each new step changes the ETag of its run's jobs.
func (s *Server) stepsJSON(j *job) []object {
	steps := []object{}
	if j.StartedAt.IsZero() {
		return steps
	}
	begun := 1
	if s.settings.StepDuration > 0 {
		begun += int(min(cmp.Or(j.CompletedAt, time.Now()).Sub(j.StartedAt)/s.settings.StepDuration, maxSteps-1))
	}
	for number := 1; number <= begun; number++ {
		steps = append(steps, object{"number": number, "name": fmt.Sprint("Step ", number), "status": Completed, "conclusion": "success"})
	}
	steps[begun-1]["status"], steps[begun-1]["conclusion"] = j.Status, j.conclusion()
	return steps
}
