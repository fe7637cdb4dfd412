package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	eventWorkflowJob = "workflow_job"
	eventCheckRun    = "check_run"
	eventPing        = "ping"
)

// Delivery is a webhook delivery that bears on demand.
type Delivery struct {
	// ID is the same for a delivery and its duplicates.
	ID   string
	Host string
	// Repository is owner/name.
	Repository string
	Enterprise string
	Action     string
	// Job is nil for a check run, which only hints at a job.
	Job *github.WorkflowJob
}

// payload is the part of GitHub's payloads that is read.
type payload struct {
	Action     string `json:"action"`
	Repository struct {
		FullName string `json:"full_name"`
		URL      string `json:"html_url"`
	} `json:"repository"`
	Enterprise struct {
		Slug string `json:"slug"`
	} `json:"enterprise"`
	CheckRun *struct {
		Status string `json:"status"`
	} `json:"check_run"`
	Job *github.WorkflowJob `json:"workflow_job"`
}

// parseDelivery reads a payload. A valid one that says nothing of demand is not relevant.
func parseDelivery(event, deliveryID string, body []byte) (d Delivery, relevant bool, err error) {
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return Delivery{}, false, fmt.Errorf("the payload is not the JSON of a %s event: %w", event, err)
	}
	d = Delivery{
		ID: deliveryID, Host: github.HostOfURL(p.Repository.URL), Repository: p.Repository.FullName,
		Enterprise: demand.ClipText(p.Enterprise.Slug), Action: p.Action,
	}
	switch {
	case event == eventPing:
		return Delivery{}, false, nil
	case d.Host == "" || len(d.Host) > demand.MaxTextBytes || !github.IsFullName(d.Repository):
		return Delivery{}, false, errors.New("the payload needs repository.html_url, and repository.full_name as owner/name")
	case event == eventCheckRun && p.CheckRun == nil:
		return Delivery{}, false, errors.New("the payload needs check_run")
	case event == eventCheckRun:
		return d, p.CheckRun.Status == "queued", nil
	case p.Action == "" || p.Job == nil || p.Job.ID <= 0 || p.Job.RunID <= 0:
		return Delivery{}, false, errors.New("the payload needs action, workflow_job.id and workflow_job.run_id")
	}
	d.Job = p.Job
	return d, slices.Contains([]string{"waiting", "queued", "in_progress", "completed"}, d.Action), nil
}
