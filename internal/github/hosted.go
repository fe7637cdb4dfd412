package github

import (
	"regexp"
	"slices"
	"strings"
)

var hostedLabel = regexp.MustCompile(`(?i)^(ubuntu|windows|macos)-(latest|slim|[0-9.]+)(-(arm|arm64|intel|large|xlarge))?$`)

// AsksForHostedRunner reports whether a runs-on names one of GitHub's standard runners. A job for a self-hosted one
// need not have the label self-hosted.
func AsksForHostedRunner(labels []string) bool {
	return slices.ContainsFunc(labels, hostedLabel.MatchString) &&
		!slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(label, "self-hosted") })
}
