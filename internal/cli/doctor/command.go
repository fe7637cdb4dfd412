package doctor

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/cli/output"
)

// NewCommand returns the doctor command.
func NewCommand(kubeFlags *genericclioptions.ConfigFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [POOL]",
		Short: "Find out why jobs wait, changing nothing",
		Long: `Check the CRD, the operator and each pool, and give the fix for each finding.

For a pool it tries the credentials and each permission, the rate limit, the
runner group and a dry run of the pod, and compares pods with registrations.
It uses your kubeconfig, and says which checks your permissions do not allow.`,
		Example: `  # Check every pool in the current namespace
  kubectl gar doctor

  # Check one pool, and list its runners
  kubectl gar doctor ci -n runners

  # Find the pools that would serve runs-on: [self-hosted, gpu]
  kubectl gar doctor -A --labels self-hosted,gpu`,
	}
	pools, format := flags.AddPools(command, kubeFlags), flags.AddOutput(command, output.Text, output.JSON, output.YAML)
	flags.AddSettings(command, cluster.RunnerImage, cluster.DockerImage)
	labels := command.Flags().StringArray("labels", nil, "A job's runs-on, separated by commas. Only the pools that would serve it are checked")
	strict := command.Flags().Bool("strict", false, "Fail on warnings, and on checks that could not be made, as well as on faults")

	command.PreRunE = func(*cobra.Command, []string) error {
		if len(*labels) > 0 && len(splitLabels(*labels)) == 0 {
			return errors.New("--labels names no label")
		}
		return nil
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		opCtx, err := pools.Connect(command)
		if err != nil {
			return err
		}
		request := Request{Labels: splitLabels(*labels)}
		request.Namespace, request.Pool = pools.Selected(opCtx.Namespace, args)
		report, err := Examine(command.Context(), opCtx, request)
		if err != nil {
			return err
		}
		if err := output.Report(command.OutOrStdout(), *format, report); err != nil {
			return err
		}
		if report.Count(Fault) > 0 || *strict && report.Count(Warning)+report.Count(Unchecked) > 0 {
			return errors.New(report.Summary())
		}
		command.PrintErrln(report.Summary())
		return nil
	}
	return command
}

// splitLabels also takes a runs-on as it is pasted from a workflow, with brackets, quotes and spaces.
func splitLabels(lists []string) []string {
	labels := strings.Split(strings.Join(lists, ","), ",")
	for i, label := range labels {
		labels[i] = strings.Trim(label, ` []"'`)
	}
	return slices.DeleteFunc(labels, func(label string) bool { return label == "" })
}
