package verify

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/runneroperator/runner-operator/internal/github"
)

// plan says what a run will do.
func plan(target github.Target, group string) string {
	where := "the default runner group"
	if group != "" {
		where = fmt.Sprintf("runner group %q", group)
	}
	return fmt.Sprintf(`This checks %s at %s, with %s.
In %s it creates, and then removes:
  - a scale set with its sessions, and briefly some more to try long names
  - a few offline runner registrations, to which no runner ever connects
Their names and labels begin with %s and a random number, so no workflow asks for them.
It also removes what a killed run of this command left, and changes nothing else.
`, target.Scope, target.Host.Web, target.Origin, where, namePrefix)
}

// confirm returns nil if the user agrees.
func confirm(ctx context.Context, stdin io.Reader, stderr io.Writer) error {
	fmt.Fprint(stderr, "Continue? [y/N] ")
	// A read cannot be cancelled, and must not make Ctrl-C wait for a line.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(stdin).ReadString('\n')
		answers <- line
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	if !strings.HasSuffix(answer, "\n") {
		fmt.Fprintln(stderr)
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was created: answer y, or pass --yes")
	}
	return nil
}
