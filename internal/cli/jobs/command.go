// Package jobs is the command that lists the running and recent jobs of pools, and sums their use.
package jobs

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/cli/output"
)

const byRepository = "repository"

// NewCommand returns the jobs command.
func NewCommand(kubeFlags *genericclioptions.ConfigFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "jobs [POOL]",
		Short: "List running and recent jobs, and how they ended",
		Long: `List the jobs that run on a pool's runners, and those in its history, oldest first.

A finished job appears within about half a minute. A history holds up to 500
jobs, and keeps failed and lost ones longest. The sums of --by count every job.`,
		Example: `  # List the jobs of every pool in the current namespace
  kubectl gar jobs

  # Find out why last night's jobs died
  kubectl gar jobs ci --result lost,failed --since 12h -o wide

  # Sum each repository's use in one month
  kubectl gar jobs -A --by repository --since 2026-11-01 --until 2026-12-01`,
	}
	pools, format := flags.AddPoolSelection(command, kubeFlags), flags.AddOutput(command, output.Text, wide, output.JSON, output.YAML)
	var chosen filterFlags
	chosen.add(command)
	by := command.Flags().String("by", "", "Sum runner time and requested CPU and memory by \"repository\", instead of listing jobs")
	_ = command.RegisterFlagCompletionFunc("by", cobra.FixedCompletions([]string{byRepository}, cobra.ShellCompDirectiveNoFileComp))

	var wanted filter
	command.PreRunE = func(command *cobra.Command, _ []string) (err error) {
		switch {
		case command.Flags().Changed("by") && *by != byRepository:
			return fmt.Errorf("--by %q is not possible: use --by repository", *by)
		case *by != "" && len(chosen.results) > 0:
			return errors.New("--by sums the jobs of every result, and counts the failed and lost ones: leave out --result")
		}
		wanted, err = chosen.parse(command, time.Now())
		return err
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		c, err := cluster.Connect(kubeFlags)
		if err != nil {
			return err
		}
		namespace, name := pools.Selected(c.Namespace, args)
		found, err := c.Pools(command.Context(), namespace, name)
		if err != nil {
			return err
		}
		accounts, unread := readAccounts(command.Context(), c, found, *by == "" && wanted.wantsRunning())
		var shown report = list(accounts, wanted, columns{namespace: pools.AllNamespaces, wide: *format == wide}, time.Now())
		if *by != "" {
			shown = sum(accounts, wanted, time.Now())
		}
		if *format == wide {
			*format = output.Text
		}
		if err := output.Report(command.OutOrStdout(), *format, shown); err != nil {
			return err
		}
		notes := append(notesOn(accounts), shown.notes()...)
		if len(found) == 0 {
			notes = []string{"No pool was found. Name a namespace with -n, or use -A."}
		}
		for _, note := range notes {
			command.PrintErrln(output.Line(note))
		}
		return unread
	}
	return command
}
