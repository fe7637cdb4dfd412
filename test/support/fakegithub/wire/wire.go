// Package wire is the protocol between the fake GitHub and the fake runner.
// GitHub's own is undocumented and the operator never sees it, so this one is ours.
package wire

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
)

// UserAgent marks a request as a runner's, so that it is counted apart from the operator's.
const UserAgent = "GitHubActionsRunner-fake"

// DefaultVersion is the runner release that the fakes follow.
const DefaultVersion = "2.336.0"

// All calls are POSTs. Register and Remove carry a registration token as bearer, the rest a runner's secret.
const (
	Prefix       = "/_runner/"
	PathRegister = Prefix + "register" // Registration in, Identity out
	PathRemove   = Prefix + "remove"   // Identity in
	PathConnect  = Prefix + "connect"  // Hello in, a stream of Event out
	PathFinish   = Prefix + "finish"   // Result in
	PathStop     = Prefix + "stop"     // the listener closes its session
)

// Registration is what config.sh sends.
type Registration struct {
	URL, Name, Group, Version string
	Labels                    []string
	Ephemeral, Replace        bool
}

// Identity is a configured runner: the file .runner, and the secret from .credentials.
type Identity struct {
	ID         int64  `json:"AgentId"`
	Name       string `json:"AgentName"`
	Ephemeral  bool   `json:"Ephemeral"`
	ServerURL  string `json:"ServerUrl"`
	GitHubURL  string `json:"GitHubUrl"`
	WorkFolder string `json:"WorkFolder"`
	Secret     string `json:"Secret,omitempty"`
}

// Hello opens a runner's session.
type Hello struct{ Version string }

// EventKind says what an Event asks of the runner.
type EventKind string

// The events of a session.
const (
	Connected EventKind = "connected"
	JobStart  EventKind = "start"
	JobEnd    EventKind = "end" // the job's time is up: report once its script is done
	JobCancel EventKind = "cancel"
	Deleted   EventKind = "deleted"
	TooOld    EventKind = "too-old" // the answer to the first poll of a deprecated version
)

// Event is one line of a session's stream.
type Event struct {
	Kind         EventKind
	JobID        int64  `json:",omitempty"`
	Name, Script string `json:",omitempty"`
}

// Result reports the end of a job.
type Result struct {
	JobID    int64
	ExitCode int
	Output   string
	// Signalled is set when the runner was told to shut down under the job.
	Signalled bool
}

type credentials struct {
	Scheme string
	Data   struct {
		ClientID string `json:"ClientId"`
	}
}

// EncodeJIT packs an identity as GitHub does: base64 of a map from file name to base64 content.
func EncodeJIT(id Identity) string {
	creds := credentials{Scheme: "OAuth"}
	creds.Data.ClientID, id.Secret = id.Secret, ""
	// The key is filler of a real one's size, which matters to what a Secret costs.
	key := map[string][]byte{"exponent": {1, 0, 1}, "d": make([]byte, 256), "modulus": make([]byte, 256)}
	for _, part := range []string{"dp", "dq", "inverseQ", "p", "q"} {
		key[part] = make([]byte, 128)
	}
	runnerFile, _ := json.Marshal(id)
	credsFile, _ := json.Marshal(creds)
	keyFile, _ := json.Marshal(key)
	files, _ := json.Marshal(map[string][]byte{
		".runner": runnerFile, ".credentials": credsFile, ".credentials_rsaparams": keyFile,
	})
	return base64.StdEncoding.EncodeToString(files)
}

// DecodeJIT is the inverse of EncodeJIT.
func DecodeJIT(config string) (Identity, error) {
	var (
		id    Identity
		creds credentials
		files map[string][]byte
	)
	raw, err := base64.StdEncoding.DecodeString(config)
	if err == nil {
		err = json.Unmarshal(raw, &files)
	}
	if err == nil {
		err = errors.Join(json.Unmarshal(files[".runner"], &id), json.Unmarshal(files[".credentials"], &creds))
	}
	if err != nil {
		return Identity{}, fmt.Errorf("decoding the JIT config: %w", err)
	}
	id.Secret = creds.Data.ClientID
	return id, nil
}
