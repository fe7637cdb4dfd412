package scrub

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

const pod = "ci-7f3a9-x2k4q"

func TestOutputHoldsNoCredential(t *testing.T) {
	for name, tt := range map[string]struct{ message, secret string }{
		"a registration token":           {"could not use AABF3JGZDX3P5PMEXLND6TS6FCWO6 here", "AABF3"},
		"a personal token":               {"401 for ghp_hunter2", "hunter2"},
		"a JIT config":                   {"bad config eyIucnVubmVyIjoiZXlK", "cnVubmVy"},
		"a proxy's URL":                  {"The proxy tunnel request to proxy 'http://alice:hunter2@proxy:3128/' failed", "hunter2"},
		"a proxy's user":                 {"via http://alice:hunter2@proxy:3128/", "alice"},
		"a password that is not encoded": {"via http://alice:a@hunter2/x@proxy:3128/", "hunter2"},
		"a login with no scheme":         {"curl: (5) Unsupported proxy syntax in 'alice:hunter2@proxy'", "hunter2"},
		"a traced variable":              {"+ export RUNNER_PROXY_PASSWORD='open hunter2'", "hunter2"},
		"a listed variable":              {"RUNNER_PROXY_USERNAME=alice", "alice"},
		"a flag":                         {"+ ./config.sh --token hunter2 --unattended", "hunter2"},
		"curl's login":                   {"+ curl -U alice:hunter2 https://git.acme.example", "hunter2"},
		"a header":                       {"> Proxy-Authorization: Basic YWxpY2U6aA==", "YWxpY2U"},
		"a JSON field":                   {`{"token": "hunter2"}`, "hunter2"},
		"a key":                          {"-----BEGIN RSA PRIVATE KEY-----\nMIIE\nhunter2=\n-----END RSA PRIVATE KEY-----", "hunter2"},
		"the end of a key":               {"hunter2=\n-----END RSA PRIVATE KEY-----", "hunter2"},
		"a token in two colors":          {"ghp_\x1b[31mhunter2\x1b[0m", "hunter2"},
		"a secret whose start was cut":   {"ter2@proxy:3128" + strings.Repeat("\n", 2033), "ter2"},
		"a secret whose end was cut":     {strings.Repeat("\n", 1500) + "via http://alice:hunter2", "hunter2"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Output(tt.message, pod); strings.Contains(got, tt.secret) {
				t.Errorf("%q shows in %q", tt.secret, got)
			}
		})
	}
}

func TestOutputKeepsTheLastLinesThatSaySomething(t *testing.T) {
	long := strings.Repeat("word ", 50) + "\n"
	for name, tt := range map[string]struct{ message, want string }{
		"the runner's closing lines": {
			"An error occurred: Not configured.\nRunner listener exit with terminated error, stop the service, no retry needed.\nExiting runner...\n",
			"An error occurred: Not configured.",
		},
		"a stack trace": {
			"Unhandled exception. System.IO.IOException: Disk full\n ---> System.Exception: inner\n   at System.IO.File.Create()\n",
			"Unhandled exception. System.IO.IOException: Disk full",
		},
		"the runner's own log": {
			"[RUNNER 2026-01-01 00:00:00Z ERR  Runner] Not found\n[RUNNER 2026-01-01 00:00:00Z ERR  Runner]    at Runner.Main()\n" +
				"[RUNNER 2026-01-01 00:00:00Z INFO Listener] Runner execution has finished with return code 1\n",
			"[RUNNER … ERR Runner] Not found",
		},
		"config.sh's banner":            {strings.Repeat("-", 80) + "\n|   ____ _ _   |\nNo such group\n", "No such group"},
		"what differs in the next pod":  {"2026-01-01 00:00:00Z: " + pod + " cannot reach 10.0.0.7:443\n", "…: <pod> cannot reach …"},
		"a line that each retry prints": {"Name unknown\nName unknown\r\nGiving up\n", "Name unknown Giving up"},
		"terminal codes":                {"\x1b]0;title\a\x1b[2J\x1b[31mred\x1b[0m\b\u202e\u009btext", "red text"},
		"more than fits":                {"first " + long + "last " + long, strings.TrimSpace("last " + long)},
		"the lines after a key":         {"-----BEGIN KEY-----\nMIIE\n-----END KEY-----\nBad key\n", "[redacted] Bad key"},
		"an error about a credential":   {"Invalid configuration provided for token. Unauthorized: try again", "Invalid configuration provided for token. Unauthorized: try again"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Output(tt.message, pod); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func FuzzOutputIsShortAndInert(f *testing.F) {
	f.Add(strings.Repeat("ä ", 500) + "\n")
	f.Add("a\x1b[1m\xff\x00\r\n\x1b")
	f.Fuzz(func(t *testing.T, message string) {
		got := Output(message, pod)
		if !utf8.ValidString(got) || utf8.RuneCountInString(got) > MaxOutputRunes || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("got %q", got)
		}
	})
}
