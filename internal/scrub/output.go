package scrub

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// MaxOutputRunes bounds the result of Output.
	MaxOutputRunes = 400

	// The kubelet keeps the last 2 KiB of a log, and then the start of that if the pod has many containers. So in a
	// message of these sizes, the first line or the last word may be a piece of a secret that no pattern knows.
	mayBeCutAtStart = 2000
	mayBeCutAtEnd   = 600
)

var (
	terminalCodes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)?|.)?`)
	// keys also matches a key whose first or last line is missing.
	keys = regexp.MustCompile(`(?s:-----BEGIN.*?(-----END[^\n]*|$))|(?m:^[\w+/=]*\r?\n-----END.*)`)
	// A password can look like any word, so these go by what stands before it. Their first group is kept.
	labelledSecrets = []*regexp.Regexp{
		regexp.MustCompile(`(://)\S*(@)`),
		regexp.MustCompile(`(^|[\s='"])[^\s='":/]+:[^\s/]\S*(@)`),
		regexp.MustCompile(`(?i)((?:token|pass|secret|key|login|user|credential|auth|jitconfig|_pat)\w*=).*`),
		regexp.MustCompile(`(?i)((?:token|password|secret|username|authorization)["']?: *)(?:(?:basic|bearer|token|remoteauth) +)?\S+`),
		regexp.MustCompile(`(\s(?:--[\w-]*(?:token|pat|password|jitconfig|user|username)|-[uU]) +)\S+`),
	}
	// noise matches the lines that the runner prints around any error, and the frames of its stack traces.
	noise = anyOf(
		`^(\[[^\]]*\] )?\s+(at |---)`,
		`^\[(RUNNER|WORKER) [^\]]* (INFO|VERB) `,
		`^(Exiting runner\.\.\.|Runner listener exit with .*no retry needed\.)`,
		`^(-{20,}|\|.*\|)$`,
	)
)

// Output returns the last lines of a container's termination message that say something, as one line. The pod's name
// is left out, so that the next pod's output can be the same.
func Output(message, pod string) string {
	if len(message) > maxBytes {
		return ""
	}
	message = terminalCodes.ReplaceAllLiteralString(withoutCutEnds(message), "")
	message = keys.ReplaceAllLiteralString(message, Redacted)
	if pod != "" {
		message = strings.ReplaceAll(message, pod, "<pod>")
	}

	var kept []string
	room := MaxOutputRunes
	for _, line := range slices.Backward(strings.Split(message, "\n")) {
		if noise.MatchString(line) {
			continue
		}
		for _, secret := range labelledSecrets {
			line = secret.ReplaceAllString(line, "${1}"+Redacted+"${2}")
		}
		if line = Line(line, MaxOutputRunes-1); line == "" || slices.Contains(kept, line) {
			continue
		}
		if room -= utf8.RuneCountInString(line); room < 0 {
			break
		}
		kept, room = slices.Insert(kept, 0, line), room-len(" ")
	}
	return strings.Join(kept, " ")
}

func withoutCutEnds(message string) string {
	size := len(message)
	if size >= mayBeCutAtStart {
		_, message, _ = strings.Cut(message, "\n")
	}
	if size >= mayBeCutAtEnd {
		message = message[:strings.LastIndexAny(message, " \n")+1]
	}
	return message
}
