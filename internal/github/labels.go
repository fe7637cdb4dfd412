package github

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unique"
)

// Labels are a runner's labels. They are comparable, and the runners of a pool share one copy of them.
type Labels struct{ interned unique.Handle[labelLists] }

// labelLists holds sorted names, each followed by labelSeparator.
type labelLists struct{ defaults, custom string }

const labelSeparator = "\x00"

// NewLabels returns the labels of a runner. The defaults are those that config.sh adds, which cannot be removed.
func NewLabels(defaults, custom []string) Labels {
	if len(defaults)+len(custom) == 0 {
		return Labels{}
	}
	join := func(names []string) string {
		return strings.Join(append(slices.Sorted(slices.Values(names)), ""), labelSeparator)
	}
	return Labels{unique.Make(labelLists{join(defaults), join(custom)})}
}

// All returns the default labels, then the custom ones.
func (l Labels) All() []string { return splitLabels(l.lists().defaults + l.lists().custom) }

// Custom returns the labels that RemoveCustomLabels would remove.
func (l Labels) Custom() []string { return splitLabels(l.lists().custom) }

// HasCustom reports whether there is a custom label.
func (l Labels) HasCustom() bool { return l.lists().custom != "" }

func (l Labels) lists() labelLists {
	if l == (Labels{}) {
		return labelLists{}
	}
	return l.interned.Value()
}

func splitLabels(joined string) []string {
	if joined == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(joined, labelSeparator), labelSeparator)
}

// labelsBody is a list of labels as GitHub sends it.
type labelsBody []struct{ Name, Type string }

func (b labelsBody) labels() Labels {
	var defaults, custom []string
	for _, label := range b {
		if label.Type == "read-only" {
			defaults = append(defaults, label.Name)
		} else {
			custom = append(custom, label.Name)
		}
	}
	return NewLabels(defaults, custom)
}

// RemoveCustomLabels takes a runner's custom labels away, so that no job that needs one is routed to it. An absent
// runner is not an error.
func (c *Client) RemoveCustomLabels(ctx context.Context, id int64) error {
	_, failure := c.shared.api.do(ctx, request{call: call{op: opRemoveLabels}, method: http.MethodDelete, path: c.shared.runnerPath(id) + "/labels"}, nil)
	return c.errorOf(c.shared.unlessAbsent(ctx, opRemoveLabels, failure))
}

// AddLabels gives a runner custom labels, beside those that it has. An absent runner is not an error.
func (c *Client) AddLabels(ctx context.Context, id int64, labels []string) error {
	if len(labels) == 0 {
		return nil
	}
	_, failure := c.shared.api.do(ctx, request{
		call: call{op: opAddLabels}, method: http.MethodPost, path: c.shared.runnerPath(id) + "/labels",
		body: map[string][]string{"labels": labels},
	}, nil)
	return c.errorOf(c.shared.unlessAbsent(ctx, opAddLabels, failure))
}
