package fakegithub

import (
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
)

type labelJSON struct {
	ID   uint32 `json:"id,omitempty"`
	Name string `json:"name"`
	Type string `json:"type"`
}

// isReadOnly reports whether a label is one of the defaults, which the API cannot remove.
func isReadOnly(label string) bool {
	return allows([]string{"self-hosted", "linux", "x64", "arm64"}, label)
}

func labelsJSON(labels []string) []labelJSON {
	return each(labels, func(name string) labelJSON {
		label := labelJSON{crc32.ChecksumIEEE([]byte(name))>>12 + 1, name, "custom"}
		if isReadOnly(name) {
			label.Type = "read-only"
		}
		return label
	})
}

func indexOfLabel(labels []string, name string) int {
	return slices.IndexFunc(labels, func(label string) bool { return strings.EqualFold(label, name) })
}

// runnerLabels lists (GET), adds (POST), replaces (PUT) or removes (DELETE) a runner's custom labels.
func (s *Server) runnerLabels(c *call) reply {
	r := s.runnerOf(c)
	if r == nil || c.PathValue("labels") != "labels" {
		return notFound()
	}
	var in struct{ Labels []string }
	if c.Method == http.MethodPost || c.Method == http.MethodPut {
		if !c.decode(&in) || in.Labels == nil || len(in.Labels) > 100 || c.Method == http.MethodPost && len(in.Labels) == 0 {
			return failure(http.StatusUnprocessableEntity, "Invalid request.\n\nInvalid property /labels.")
		}
	}
	labels := slices.Clone(r.Labels)
	if c.Method == http.MethodPut || c.Method == http.MethodDelete {
		labels = slices.DeleteFunc(labels, func(label string) bool { return !isReadOnly(label) })
	}
	for _, label := range in.Labels {
		if indexOfLabel(labels, label) < 0 {
			labels = append(labels, label)
		}
	}
	return s.relabel(r, labels)
}

func (s *Server) removeRunnerLabel(c *call) reply {
	r := s.runnerOf(c)
	if r == nil {
		return notFound()
	}
	i := indexOfLabel(r.Labels, c.PathValue("name"))
	switch {
	case i < 0:
		return notFound()
	case isReadOnly(r.Labels[i]):
		return failure(http.StatusUnprocessableEntity, "Validation Failed")
	}
	return s.relabel(r, slices.Delete(slices.Clone(r.Labels), i, i+1))
}

func (s *Server) relabel(r *runner, labels []string) reply {
	if !slices.Equal(r.Labels, labels) {
		r.Labels = labels
		s.update(r, r.Online, r.Busy)
	}
	return reply{http.StatusOK, object{"total_count": len(labels), "labels": labelsJSON(labels)}}
}
