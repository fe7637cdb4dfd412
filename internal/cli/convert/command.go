package convert

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/render"
)

// NewCommand returns the convert command.
func NewCommand(kubeFlags *genericclioptions.ConfigFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "convert -f FILE",
		Short: "Turn ARC's resources and Helm values into pools",
		Long: `Turn the resources of actions-runner-controller (ARC) into pools, offline.

It reads RunnerDeployment and RunnerSet with their HorizontalRunnerAutoscaler,
AutoscalingRunnerSet, and values of the gha-runner-scale-set chart: as files, in
an umbrella chart, in a Flux HelmRelease or in an Argo CD Application. Every
input field is carried over, or named on stderr with what to do.`,
		Example: `  # Convert a RunnerDeployment and its autoscaler
  kubectl gar convert -f runners.yaml -f autoscaler.yaml > pool.yaml

  # Convert a Helm release
  helm get values ci -o yaml | kubectl gar convert -f - --name ci

  # Convert layered values, in the order that Helm gets them
  kubectl gar convert -f values.yaml -f values-prod.yaml --name ci -n ci

  # Convert what a cluster runs, and fail if any setting would be lost
  kubectl get runnerdeployments,hra -A -o yaml | kubectl gar convert -f - --strict --selectors-checked`,
	}
	files, format := flags.AddFiles(command), flags.AddOutput(command, output.YAML, output.JSON)
	var options Options
	set := command.Flags()
	set.StringVar(&options.Release, "name", "", "The Helm release's name, for values without runnerScaleSetName")
	set.IntVar(&options.MaxRunners, "max-runners", 0, fmt.Sprintf("The maxRunners of a pool that has no maximum (default %d, with a warning)", DefaultMaxRunners))
	set.StringVar(&options.CredentialsSecret, "credentials-secret", "", "The Secret for each RunnerDeployment and RunnerSet that names none")
	set.StringVar(&options.GitHubURL, "github-url", "", "The web address of the GitHub host of each RunnerDeployment and RunnerSet (default: the operator's)")
	set.BoolVar(&options.SelectorsChecked, "selectors-checked", false, "Nothing selects the labels that the pods lose, so report them as notes")
	strict := set.Bool("strict", false, "Print no pools, and fail, if there is any warning")

	command.PreRunE = func(*cobra.Command, []string) error {
		if set.Changed("max-runners") && options.MaxRunners < 1 {
			return errors.New("--max-runners must be at least 1")
		}
		return nil
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		objects, err := manifest.ReadPaths(*files, command.InOrStdin())
		if err != nil {
			return err
		}
		renderer, err := render.New(render.Options{RunnerImage: cluster.RunnerImage.Default, DockerImage: cluster.DockerImage.Default})
		if err != nil {
			return err
		}
		options.Namespace, options.Now = *kubeFlags.Namespace, time.Now()
		result, err := Convert(command.Context(), renderer, objects, options)
		for _, diagnostic := range result.Diagnostics {
			command.PrintErrln(output.Line(diagnostic.String()))
		}
		if err != nil {
			return err
		}
		if *strict && result.Warnings() > 0 {
			return fmt.Errorf("%s, and --strict allows none", output.Count(result.Warnings(), "warning"))
		}
		return output.Objects(command.OutOrStdout(), *format, result.Objects)
	}
	return command
}
