//go:build unix

package verify

import (
	"bufio"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// Ctrl-C also ends the tee or the pager that reads the progress, and a closed terminal sends SIGHUP.
func TestARunThatLosesItsTerminalLeavesNothing(t *testing.T) {
	const lineVariable = "VERIFY_TEST_LINE"
	if line := os.Getenv(lineVariable); line != "" {
		command := NewCommand(genericclioptions.NewConfigFlags(true))
		command.SetArgs(strings.Fields(line))
		_ = command.ExecuteContext(t.Context())
		return
	}
	if signal.Ignored(syscall.SIGHUP) {
		// A child inherits an ignored signal, but not a handled one.
		hangUps := make(chan os.Signal, 1)
		signal.Notify(hangUps, syscall.SIGHUP)
		defer signal.Stop(hangUps)
	}
	gh := startOnLoopback(t)
	// The run has a registration, and waits for a list that shows it, until it is interrupted.
	gh.Set(func(s *fakegithub.Settings) { s.EmptyLists = true })
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), lineVariable+"=--organization acme --yes --github-url "+gh.URL)
	progress, err := child.StderrPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if strings.Contains(lines.Text(), "] jit") {
			break
		}
	}
	if len(gh.Runners()) == 0 {
		t.Error("the run registered nothing")
	}
	_ = progress.Close()
	_ = child.Process.Signal(syscall.SIGHUP)
	// Once it has cleaned up, the closed pipe may end it.
	if err := child.Wait(); len(gh.Runners()) > 0 {
		t.Errorf("the run ended with %v, and GitHub has %v", err, gh.Runners())
	}
}
