package verify

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
)

// maxJobTimeout bounds how long the leftovers of a killed run must be left alone.
const maxJobTimeout = time.Hour

type verifyCommand struct {
	pools  *flags.Pools
	scope  flags.Scope
	format *output.Format

	group, caFile string
	yes, withJob  bool
	jobTimeout    time.Duration
}

// NewCommand returns the verify command.
func NewCommand(kubeFlags *genericclioptions.ConfigFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "verify [POOL]",
		Short: "Check the operator's assumptions against your own GitHub",
		Long: `Check that your GitHub behaves as the operator assumes, in about two minutes.

It creates a temporary scale set and a few registrations, with labels that no
workflow has, and removes them again. It says so and asks first. It calls
GitHub with the operator's own code, so it also tries this machine's proxy, CA
and firewall. The output of -o json holds no secret and no private name.`,
		Example: `  # With a pool's scope, runner group and credentials
  kubectl gar verify ci -n runners

  # With no cluster, using the token in $GITHUB_TOKEN
  kubectl gar verify --organization acme --github-url https://github.com

  # Also follow a job that you start, and write a report for a bug
  kubectl gar verify ci --with-job -o json > verify.json`,
	}
	v := &verifyCommand{pools: flags.AddPools(command, kubeFlags), format: flags.AddOutput(command, output.Text, output.JSON, output.YAML)}
	v.scope.AddTo(command, "that of --github-api-url")
	set := command.Flags()
	set.StringVar(&v.group, "runner-group", "", "With no pool: the runner group to use (default: GitHub's default group)")
	set.StringVar(&v.caFile, "github-ca-file", "", "With no pool: a PEM file of further authorities to trust for GitHub")
	set.BoolVar(&v.yes, "yes", false, "Do not ask before creating anything")
	set.BoolVar(&v.withJob, "with-job", false, "Print a workflow, wait for you to run it, and check how its job is announced, counted and cancelled")
	set.DurationVar(&v.jobTimeout, "job-timeout", 10*time.Minute, "With --with-job, how long to wait for the job")
	command.PreRunE, command.RunE = v.validate, v.run
	return command
}

// scopeFlag returns the name of a flag that stands in for a pool, or "".
func (v *verifyCommand) scopeFlag(command *cobra.Command) string {
	return v.scope.Used(command, "runner-group", "github-ca-file")
}

func (v *verifyCommand) validate(command *cobra.Command, args []string) error {
	switch scoped := v.scopeFlag(command); {
	case scoped != "" && (len(args) > 0 || v.pools.AllNamespaces):
		return fmt.Errorf("--%s is for a run with no pool: a pool has its own scope and credentials", scoped)
	case scoped != "" && !v.scope.Complete():
		return errors.New("one scope is needed: name a pool, or give --organization, --repository OWNER/NAME or --enterprise")
	case command.Flags().Changed("job-timeout") && !v.withJob:
		return errors.New("--job-timeout needs --with-job")
	case v.jobTimeout < time.Second || v.jobTimeout > maxJobTimeout:
		return errors.New("--job-timeout must be between 1s and 1h")
	default:
		return nil
	}
}

func (v *verifyCommand) run(command *cobra.Command, args []string) (err error) {
	ctx, options := command.Context(), Options{Group: v.group, Progress: command.ErrOrStderr()}
	if v.withJob {
		options.JobTimeout = v.jobTimeout
	}
	var client *github.Client
	if v.scopeFlag(command) != "" {
		client, err = v.openScope(ctx, flags.Settings(command))
	} else if client, options.Pool, err = v.openPool(command, args); err == nil {
		options.Group = options.Pool.Spec.RunnerGroup
	}
	if err != nil {
		return err
	}
	defer client.Close()
	command.PrintErr(plan(client.Target(), options.Group))
	if !v.yes {
		if err := confirm(ctx, command.InOrStdin(), command.ErrOrStderr()); err != nil {
			return err
		}
	}

	ctx, stop := outlastTerminal(ctx)
	defer stop()
	command.PrintErrln()
	report := Run(ctx, client, options)
	command.PrintErrln()
	if err := output.Report(command.OutOrStdout(), *v.format, report); err != nil {
		return err
	}
	for _, result := range report.Results {
		// The JSON leaves the details out, but whoever runs the command needs them to fix a fault.
		if *v.format != output.Text && result.Status != verdict.OK && result.Detail != "" {
			command.PrintErrf("%s: %s\n", result.Check, output.Line(result.Detail))
		}
	}
	switch {
	case report.Interrupted:
		return errors.New("interrupted: " + report.Summary())
	case report.Count(verdict.Fault) > 0:
		return errors.New(report.Summary())
	}
	command.PrintErrln(report.Summary())
	return nil
}
