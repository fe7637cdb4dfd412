package metrics

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/runneroperator/runner-operator/internal/jobs"
)

const (
	// DefaultJobLabelLimit is the default of JobLabels.Limit.
	DefaultJobLabelLimit = 100
	maxJobLabelLimit     = 5000
	// maxLabelBytes holds the longest owner/name that GitHub allows.
	maxLabelBytes = 140
)

// JobLabels says which names from GitHub become labels. Whoever may run a workflow chooses those names.
type JobLabels struct {
	Repository, Workflow bool
	// Limit is how many pairs of values each pool may have. Jobs with further ones count as jobs.Other.
	Limit int
}

// SetNames takes a list such as "repository,workflow".
func (l *JobLabels) SetNames(list string) error {
	l.Repository, l.Workflow = false, false
	for name := range strings.SplitSeq(list, ",") {
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "":
		case "repository":
			l.Repository = true
		case "workflow":
			l.Workflow = true
		default:
			return errors.New("use repository, workflow, or both with a comma between")
		}
	}
	return nil
}

// SetLimit takes a number.
func (l *JobLabels) SetLimit(number string) error {
	limit, err := strconv.Atoi(number)
	if err != nil || limit < 1 || limit > maxJobLabelLimit {
		return fmt.Errorf("use a number from 1 to %d", maxJobLabelLimit)
	}
	l.Limit = limit
	return nil
}

// origin is the values of the optional labels. Prometheus takes an empty value for no label.
type origin struct{ repository, workflow string }

func (l JobLabels) originOf(repository, workflow string) (o origin) {
	if l.Repository {
		o.repository = labelValue(repository)
	}
	if l.Workflow {
		o.workflow = labelValue(workflow)
	}
	return o
}

func (l JobLabels) other() origin { return l.originOf(jobs.Other, jobs.Other) }

// labelValue keeps only what cannot end a string in a query, or be markup or a template in a dashboard or an alert.
func labelValue(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(" ._-/", c) {
			return c
		}
		return '_'
	}, strings.ToValidUTF8(text[:min(len(text), maxLabelBytes)], ""))
}
