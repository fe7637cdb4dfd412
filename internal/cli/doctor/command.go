package doctor

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
)

// NewCommand returns the doctor command.
func NewCommand(kubeFlags *genericclioptions.ConfigFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [POOL | JOB_URL]",
		Short: "Find out why jobs wait, changing nothing",
		Long: `Check the CRD, the operator and each pool, and give the fix for each finding.

For a pool it tries the credentials and each permission, the rate limit, the
runner group and a dry run of the pod, and compares pods with registrations.
For the URL of a job or run it says which pool serves each job and why it
waits, or where it ran and how it ended. It looks in every namespace unless
you name one, and sends credentials only to a pool's own host.
It uses your kubeconfig, and says which checks your permissions do not allow.`,
		Example: `  # Check every pool in the current namespace
  kubectl gar doctor

  # Check one pool, and list its runners
  kubectl gar doctor ci -n runners

  # Find out why a job waits, or why it died
  kubectl gar doctor https://github.com/acme/web/actions/runs/123/job/456

  # Find the pools that would serve runs-on: [self-hosted, gpu]
  kubectl gar doctor -A --labels self-hosted,gpu`,
	}
	pools, format := flags.AddPools(command, kubeFlags), flags.AddOutput(command, output.Text, output.JSON, output.YAML)
	flags.AddSettings(command, cluster.RunnerImage, cluster.DockerImage)
	labels := command.Flags().StringArray("labels", nil, "A job's runs-on, separated by commas. Only the pools that would serve it are checked")
	strict := command.Flags().Bool("strict", false, "Fail on warnings, and on checks that could not be made, as well as on faults")

	var link *Link
	poolArgs := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) != 1 || !IsLink(args[0]) {
			return poolArgs(command, args)
		}
		parsed, err := ParseLink(args[0])
		link = &parsed
		return err
	}
	command.PreRunE = func(*cobra.Command, []string) error {
		if len(*labels) > 0 && link != nil {
			return errors.New("a job has its own labels: give either its URL or --labels")
		}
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
		request := Request{Labels: splitLabels(*labels), Link: link}
		if link == nil {
			request.Namespace, request.Pool = pools.Selected(opCtx.Namespace, args)
		} else if !pools.AllNamespaces {
			request.Namespace = *kubeFlags.Namespace
		}
		report, err := Examine(command.Context(), opCtx, request)
		if link != nil && request.Namespace == "" && !pools.AllNamespaces && apierrors.IsForbidden(err) {
			command.PrintErrf("note: you may not list the pools of every namespace, so only %q is searched\n", opCtx.Namespace)
			request.Namespace = opCtx.Namespace
			report, err = Examine(command.Context(), opCtx, request)
		}
		if err != nil {
			return err
		}
		if err := output.Report(command.OutOrStdout(), *format, report); err != nil {
			return err
		}
		if report.Count(verdict.Fault) > 0 || *strict && report.Count(verdict.Warning)+report.Count(verdict.Unchecked) > 0 {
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
