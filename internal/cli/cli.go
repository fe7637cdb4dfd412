// Package cli holds the commands that people run: render, convert, doctor, jobs, cache, prune and verify.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/internal/cli/cache"
	"github.com/runneroperator/runner-operator/internal/cli/convert"
	"github.com/runneroperator/runner-operator/internal/cli/doctor"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/cli/jobs"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/prune"
	"github.com/runneroperator/runner-operator/internal/cli/render"
	"github.com/runneroperator/runner-operator/internal/cli/verify"
	"github.com/runneroperator/runner-operator/internal/version"
)

const (
	pluginName = "kubectl-gar"
	// completerName is the program that kubectl runs to complete a plugin's arguments.
	completerName = "kubectl_complete-gar"
)

// Exit codes.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
)

// Handles reports whether a command line asks for a command, rather than for the operator.
func Handles(args []string) bool {
	if len(args) == 0 {
		return false
	}
	name := programName(args[0])
	return name == pluginName || name == completerName || len(args) > 1 && !strings.HasPrefix(args[1], "-")
}

// Run runs the command that args name, args[0] being the program, and returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	name, rest := programName(args[0]), append([]string{}, args[1:]...)
	if name == completerName {
		name, rest = pluginName, append([]string{cobra.ShellCompRequestCmd}, rest...)
	}
	root := newRoot(name)
	root.SetArgs(rest)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	if failed, ok := errors.AsType[failure](err); ok {
		printErrors(stderr, failed.error)
		return exitFailed
	}
	fmt.Fprintf(stderr, "error: %v\nSee '%s --help'.\n", err, command.CommandPath())
	return exitUsage
}

func programName(path string) string {
	return strings.TrimSuffix(filepath.Base(path), ".exe")
}

func newRoot(name string) *cobra.Command {
	root := &cobra.Command{
		Use:   name,
		Short: "Check, explain and clean up pools of GitHub Actions runners",
		Long: `Check, explain and clean up pools of GitHub Actions runners.

Results go to stdout and diagnostics to stderr. The exit code is 0 for success,
1 when the command failed or found a fault, and 2 for a wrong command line.`,
		Version:       version.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if name == pluginName {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl gar"}
	}
	kubeFlags := genericclioptions.NewConfigFlags(true)
	// No command uses discovery, so there is nothing to cache.
	kubeFlags.CacheDir = nil
	kubeFlags.AddFlags(root.PersistentFlags())
	flags.CompleteKubeFlags(root, kubeFlags)
	root.AddCommand(render.NewCommand(kubeFlags), convert.NewCommand(kubeFlags), doctor.NewCommand(kubeFlags), jobs.NewCommand(kubeFlags),
		cache.NewCommand(kubeFlags), prune.NewCommand(kubeFlags), verify.NewCommand(kubeFlags))
	for _, command := range root.Commands() {
		command.Example = strings.ReplaceAll(command.Example, "kubectl gar", root.DisplayName())
		command.RunE = markFailure(command.RunE)
	}
	return root
}

// failure marks an error from a command's RunE. Any other error is in the command line.
type failure struct{ error }

func markFailure(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := run(command, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

func printErrors(stderr io.Writer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			printErrors(stderr, inner)
		}
		return
	}
	fmt.Fprintln(stderr, "error:", output.Line(err.Error()))
}
