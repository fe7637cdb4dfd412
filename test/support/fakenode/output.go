package fakenode

import (
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// These are a kubelet's limits on a termination message.
const (
	maxMessageBytes    = 4096
	maxLogMessageBytes = 2048
	maxLogMessageLines = 80
)

// tail keeps the end of what one run of a container writes.
type tail struct {
	mu   sync.Mutex
	text string
}

func (t *tail) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text += string(text)
	t.text = t.text[max(0, len(t.text)-maxMessageBytes):]
	return len(text), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text
}

// terminationMessage returns what a kubelet reports of a container that has ended.
func terminationMessage(c *corev1.Container, exitCode int, file, log string) string {
	if file != "" || exitCode == 0 || c.TerminationMessagePolicy != corev1.TerminationMessageFallbackToLogsOnError {
		return file
	}
	lines := strings.SplitAfter(log, "\n")
	log = strings.Join(lines[max(0, len(lines)-maxLogMessageLines-1):], "")
	return log[max(0, len(log)-maxLogMessageBytes):]
}
