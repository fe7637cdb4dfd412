package cluster

import (
	"cmp"
	"os"

	"github.com/runneroperator/runner-operator/internal/credentials"
)

// Setting is one of the operator's settings. Flag is empty for one that only a variable gives.
type Setting struct{ Flag, Variable, Default string }

// The operator's settings that the commands need.
var (
	APIURL          = Setting{"github-api-url", "GITHUB_V3_API_URL", "https://api.github.com"}
	Hosts           = Setting{"github-hosts", "GITHUB_HOSTS", ""}
	AppAccess       = Setting{"app-access", "APP_ACCESS", ""}
	AppID           = Setting{"", "GITHUB_APP_INTEGRATION_ID", ""}
	AppKey          = Setting{"", "GITHUB_APP_PRIVATE_KEY", ""}
	RunnerImage     = Setting{"runner-image", "RELATED_IMAGE_RUNNER", "ghcr.io/actions/actions-runner:latest"}
	DockerImage     = Setting{"docker-image", "RELATED_IMAGE_DOCKER", "docker.io/library/docker:dind"}
	JobHistory      = Setting{"job-history", "JOB_HISTORY", "true"}
	WatchNamespace  = Setting{"watch-namespace", "WATCH_NAMESPACE", ""}
	LeaderElection  = Setting{"enable-leader-election", "ENABLE_LEADER_ELECTION", "false"}
	LeaderID        = Setting{"leader-election-id", "LEADER_ELECTION_ID", "4ef9cd91.tietoevry.com"}
	LeaderNamespace = Setting{"leader-election-namespace", "LEADER_ELECTION_NAMESPACE", ""}
)

func allSettings() []Setting {
	return []Setting{APIURL, Hosts, AppAccess, AppID, AppKey, RunnerImage, DockerImage, JobHistory, WatchNamespace, LeaderElection, LeaderID, LeaderNamespace}
}

// Settings holds the settings that are known. An empty value is known to be the default.
type Settings map[Setting]string

// Get returns a setting's value or its default.
func (s Settings) Get(setting Setting) string { return cmp.Or(s[setting], setting.Default) }

// Knows reports whether a setting is known, if only to be the default.
func (s Settings) Knows(setting Setting) bool {
	_, known := s[setting]
	return known
}

// Given returns the settings that the user gives: by flag, else by the operator's variable.
func Given(flag func(name string) (value string, set bool)) Settings {
	given := Settings{}
	for _, setting := range allSettings() {
		if value, set := flag(setting.Flag); set {
			given[setting] = value
		} else if value := os.Getenv(setting.Variable); value != "" {
			given[setting] = value
		}
	}
	return given
}

// Policy returns the operator's rules of trust, as far as the settings give them.
func (s Settings) Policy() (credentials.Policy, error) {
	options := credentials.Options{APIURL: s[APIURL], Hosts: s[Hosts], AppAccess: s[AppAccess]}
	if s.Knows(AppID) && s.Knows(AppKey) {
		options.AppID, options.AppPrivateKey = s[AppID], s[AppKey]
	}
	return credentials.NewPolicy(options)
}
