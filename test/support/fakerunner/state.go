package fakerunner

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

// State is a runner's configuration. The zero value is in memory, and survives a restart only where
// the runner's directory is a mount.
type State struct {
	dir string

	mu       sync.Mutex
	identity *wire.Identity
}

// StateIn keeps the configuration in the file .runner of a directory.
func StateIn(dir string) *State { return &State{dir: dir} }

func (s *State) file() string { return filepath.Join(s.dir, ".runner") }

func (s *State) load() (id wire.Identity, ok bool) {
	if s.dir != "" {
		data, err := os.ReadFile(s.file())
		ok = err == nil && json.Unmarshal(data, &id) == nil
		return id, ok
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.identity == nil {
		return id, false
	}
	return *s.identity, true
}

func (s *State) save(id wire.Identity) error {
	if s.dir != "" {
		data, _ := json.Marshal(id)
		return os.WriteFile(s.file(), data, 0o600)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.identity = &id
	return nil
}

func (s *State) remove() {
	if s.dir != "" {
		_ = os.Remove(s.file())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.identity = nil
}
